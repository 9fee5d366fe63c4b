//! What every call goes through: the limits, the retries, the log, and the reading of a failure.

mod caller;
mod fault;
mod limiter;

pub(crate) use caller::{Answer, Caller};
pub(crate) use fault::{Action, Cause, Fault, Service, unless_missing};
