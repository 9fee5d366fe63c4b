//! Reads YAML and JSON into a tree of raw text with source positions.
//!
//! Nothing is converted: `1.10`, `010` and `no` stay the text that was typed.
//!
//! Internal to stackfleet: this API may change in any release.

mod dash;
mod error;
pub mod limits;
mod load;
mod node;
mod text;

pub use error::Error;
pub use load::{Repeat, parse, parse_unique, parse_with_repeats};
pub use node::{Entry, Node, Position, Value};
pub use text::{Decoded, decode, read_file};
