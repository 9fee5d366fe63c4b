//! The real binary, between a loopback Lambda and the simulator.

#![allow(clippy::unwrap_used, clippy::expect_used, clippy::panic)]

mod always_answers;
mod lifecycle;
mod organizations;
mod outputs;
mod ownership;
mod renaming;
mod runtime;
mod shipped_files;
mod stack;
