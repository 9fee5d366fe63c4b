#![allow(clippy::unwrap_used, clippy::expect_used, clippy::panic)]

mod account_lists;
mod docs;
mod faults;
mod fuzz;
mod limits;
mod reading;
mod support;
mod variables;
