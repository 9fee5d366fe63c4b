//! Fills the sandbox: with a copy of a real organization, or from a scenario that a user wrote.
//!
//! Internal to stackfleet: this API may change in any release.

mod clone;
mod load;
mod translate;

pub use self::clone::{Copied, Progress, clone};
pub use self::load::load;
