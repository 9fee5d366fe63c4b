//! Reads, checks and writes stackfleet.yaml.
//!
//! Internal to stackfleet: this API may change in any release.
