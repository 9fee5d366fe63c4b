//! Reads, checks and writes `stackfleet.yaml`.
//!
//! Internal to stackfleet: this API may change in any release.

pub mod accounts;
pub mod import;
mod item;
mod keys;
pub mod limits;
mod manifest;
mod read;
mod reader;
mod reference;
mod schema;
mod variables;

pub use manifest::{Builtins, Inputs, Manifest, Needs};
pub use read::parse_duration;
pub use reference::reference_markdown;
pub use schema::json_schema;
