//! Starting an operation exactly once, following it to its end, and reading its results.

mod counter;
mod follow;
mod foreign;
mod results;
mod start;

pub(crate) use self::counter::Counter;
pub(crate) use self::follow::{Starter, await_own_operation, follow, not_shown};
pub(crate) use self::foreign::{await_foreign_operation, await_idle};
pub(crate) use self::results::ResultsListing;
pub(crate) use self::start::start_operation;
