//! Reads what already runs, and writes a manifest whose plan is empty.
//!
//! Internal to stackfleet: this API may change in any release.

pub mod cfct;
mod live;
mod read;
mod templates;
pub mod terraform;
mod write;

pub use live::{Live, LiveSet, Part, Share};
pub use read::{Import, parse_names};
pub use templates::templates_to_write;
pub use write::{Imported, custom_administration_role, exact_targets, write};
