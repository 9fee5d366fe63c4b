//! Resolves, observes, guards, executes and confirms.
//!
//! Internal to stackfleet: this API may change in any release.

pub mod cloud;
