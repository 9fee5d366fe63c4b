//! Applies a run through the state machine, on a fake AWS with a fake clock.
//!
//! Each write, bake, check and new plan adds a line to a log, such as `app: CreateStackInstances a:us b:us`. Tests read
//! that log, and script their faults by it.

mod applied;
mod aws;
mod driver;
mod faults;
mod operations;

pub use applied::Applied;
pub use aws::Aws;
