//! Shared set-up for tests of the binaries: loopback servers, an offline environment, and the installed tools.
//!
//! Internal to stackfleet: this API may change in any release.

// Only tests use this crate, and a panic is how they fail.
#![allow(clippy::expect_used, clippy::panic)]

mod environment;
mod moto;
mod server;
mod silence;
mod tools;
mod waiting;

pub use environment::{REGION, set_offline_environment};
pub use moto::Moto;
pub use server::SimServer;
pub use silence::Silence;
pub use stackfleet_sim as sim;
pub use tools::{aws_provider_mirror, node_modules, repository_root, search_path, tool};
pub use waiting::{wait_until, with_enough_seconds};
