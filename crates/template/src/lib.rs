//! Parses, evaluates and compares CloudFormation templates.
//!
//! Internal to stackfleet: this API may change in any release.
