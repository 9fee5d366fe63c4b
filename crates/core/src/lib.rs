//! Ids, cells, the plan document and the pure planner.
//!
//! Internal to stackfleet: this API may change in any release.
