//! Waiting for other processes, so that a slow machine makes a test slower and never changes its result.

use std::time::{Duration, Instant};

/// Waits for something that another process is doing. The limit is long, since it only ends a test that has failed.
pub fn wait_until(what: &str, mut done: impl FnMut() -> bool) {
    let start = Instant::now();
    while !done() {
        assert!(start.elapsed() < Duration::from_secs(300), "gave up waiting until {what}");
        std::thread::sleep(Duration::from_millis(20));
    }
}

/// For a timer in another process that must run out, but only after `what` has happened. No length is right on every
/// machine, so `attempt` is given ever more seconds for as long as it answers `None`: the timer ran out too soon.
pub fn with_enough_seconds<T>(what: &str, attempt: impl FnMut(u64) -> Option<T>) -> T {
    let found = [1, 2, 4, 8, 16, 32, 64].into_iter().find_map(attempt);
    found.unwrap_or_else(|| panic!("the time always ran out before {what}"))
}
