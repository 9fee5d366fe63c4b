//! The engine's way to AWS, through the official SDK.
//!
//! Internal to stackfleet: this API may change in any release.
