//! Tests of the built binary, against the loopback simulator and the sandbox. They are one program, since linking is slow.

#![cfg(unix)]
#![allow(clippy::expect_used, clippy::panic, clippy::unwrap_used)]

mod answers;
mod aws;
mod code;
mod commands;
mod docs;
mod explaining;
mod files;
mod gates;
mod harness;
mod import;
mod planning;
mod rollout;
mod sandbox;
mod sources;
