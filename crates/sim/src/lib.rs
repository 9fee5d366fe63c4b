//! A simulated AWS behind the SDK's HTTP layer.
//!
//! Internal to stackfleet: this API may change in any release.
