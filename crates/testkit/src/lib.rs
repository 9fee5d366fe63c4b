//! Shared set-up for tests of the binaries.
//!
//! Internal to stackfleet: this API may change in any release.
