//! Tests of the built binary, against the loopback simulator and the sandbox.

#![cfg(unix)]
#![allow(clippy::expect_used, clippy::panic, clippy::unwrap_used)]

mod bad_input;
mod changes;
mod diff;
mod docs;
mod guards;
mod hidden;
mod interruption;
mod moto;
mod polling;
mod preferences;
mod reports;
mod sandbox;
mod saved_plans;
mod scale;
mod shell;
mod support;
mod terminal;
mod waves;
