//! Reads YAML and JSON into a tree of raw text with source positions.
//!
//! Internal to stackfleet: this API may change in any release.
