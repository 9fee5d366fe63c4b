//! `wait_timeout`, counted from the task's start. The engine keeps it for its own work, and this for the rest.

use std::time::{Duration, Instant};

use stackfleet_core::diagnostic::Problem;

/// A task that has timed out still returns what is running, if AWS answers this soon.
const LAST_READS: Duration = Duration::from_secs(5);

pub struct Deadline {
    timeout: Option<Duration>,
    started: Instant,
}

impl Deadline {
    pub fn start(timeout: Option<Duration>) -> Self {
        Self { timeout, started: Instant::now() }
    }

    pub fn left(&self) -> Option<Duration> {
        self.timeout.map(|timeout| timeout.saturating_sub(self.started.elapsed()))
    }

    pub async fn connecting<T>(&self, work: impl Future<Output = T>) -> Result<T, Problem> {
        within(self.left(), work).await.ok_or_else(|| {
            Problem::new("the task timed out while connecting to AWS, and had started nothing")
                .hint("run it again, with a longer wait_timeout if need be")
        })
    }

    pub async fn describing<T>(&self, work: impl Future<Output = T>) -> Result<T, Problem> {
        within(self.left().map(|left| left.max(LAST_READS)), work).await.ok_or_else(|| {
            Problem::new("the task timed out while reading the stack set, so some return values are missing")
                .hint("raise wait_timeout")
        })
    }
}

async fn within<T>(limit: Option<Duration>, work: impl Future<Output = T>) -> Option<T> {
    match limit {
        Some(limit) => tokio::time::timeout(limit, work).await.ok(),
        None => Some(work.await),
    }
}
