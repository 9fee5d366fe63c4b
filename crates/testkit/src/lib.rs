//! Shared set-up for tests of the binaries: loopback servers, an offline environment, and the installed tools.
//!
//! Internal to stackfleet: this API may change in any release.

// Only tests use this crate, and a panic is how they fail.
#![allow(clippy::expect_used, clippy::panic)]

mod environment;
mod moto;
mod server;
mod tools;

pub use environment::{REGION, set_offline_environment};
pub use moto::Moto;
pub use server::SimServer;
pub use stackfleet_sim as sim;
pub use tools::{aws_provider_mirror, node_modules, repository_root, search_path, tool};

use std::time::{Duration, Instant};

/// Waits for something that another process is doing. The limit is long, since it only ends a test that has failed.
pub fn wait_until(what: &str, mut done: impl FnMut() -> bool) {
    let start = Instant::now();
    while !done() {
        assert!(start.elapsed() < Duration::from_secs(300), "gave up waiting until {what}");
        std::thread::sleep(Duration::from_millis(20));
    }
}
