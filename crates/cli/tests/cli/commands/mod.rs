//! Each command's flags, output and exit codes.

mod bad_input;
mod diff;
mod logging;
mod preview;
mod reports;
mod sandbox;
mod saved_plans;
mod selftest;
mod shell;
mod terminal;
mod visibility;
