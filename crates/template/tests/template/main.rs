#![allow(clippy::unwrap_used, clippy::expect_used, clippy::panic)]

mod changes;
mod functions;
mod reading;
mod support;
mod unknowns;
