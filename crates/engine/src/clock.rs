//! Time, the deadline, and cancellation.

use std::sync::Arc;
use std::time::{Duration, SystemTime};

use stackfleet_core::rollout::{Halting, Interruption, Now, Wait};
use tokio::time::{Instant, sleep, sleep_until};
use tokio_util::sync::CancellationToken;
use tracing::debug;

use crate::host::Host;

/// How long a call may still take once the run is interrupted.
pub(crate) const GRACE: Duration = Duration::from_secs(5);

pub(crate) struct Clock {
    aws_time: Arc<dyn Fn() -> SystemTime + Send + Sync>,
    started: Instant,
    deadline: Option<Instant>,
    cancel: CancellationToken,
    /// Spreads the backoff, so that rivals do not retry in step.
    nonce: u64,
}

impl Clock {
    pub fn new(host: &Host) -> Self {
        let started = Instant::now();
        let deadline = host.timeout.and_then(|timeout| started.checked_add(timeout));
        Self { aws_time: host.clock.clone(), started, deadline, cancel: host.cancel.clone(), nonce: host.nonce }
    }

    pub fn now(&self) -> Now {
        Now { time: (self.aws_time)(), elapsed: self.started.elapsed(), interruption: self.interruption() }
    }

    pub fn is_cancelled(&self) -> bool {
        self.cancel.is_cancelled()
    }

    pub fn has_timed_out(&self) -> bool {
        self.deadline.is_some_and(|deadline| Instant::now() >= deadline)
    }

    fn interruption(&self) -> Option<Interruption> {
        let timed_out = self.has_timed_out().then_some(Interruption::TimedOut);
        self.is_cancelled().then_some(Interruption::Cancelled).or(timed_out)
    }

    pub fn check_interrupted(&self) -> Result<(), Halting> {
        self.interruption().map_or(Ok(()), |interruption| Err(interruption.into()))
    }

    /// Ends when the run times out, or is cancelled from now on.
    pub async fn next_interruption(&self) {
        let timeout = async {
            match self.deadline {
                Some(deadline) => sleep_until(deadline).await,
                None => std::future::pending().await,
            }
        };
        tokio::select! {
            biased;
            () = self.cancel.cancelled(), if !self.is_cancelled() => {}
            () = timeout => {}
        }
    }

    /// Runs `work` until the run is cancelled or times out. Only for work that is safe to drop.
    pub async fn unless_interrupted<T>(&self, work: impl Future<Output = T>) -> Result<T, Halting> {
        let mut work = std::pin::pin!(work);
        loop {
            self.check_interrupted()?;
            tokio::select! {
                biased;
                result = &mut work => return Ok(result),
                () = self.cancel.cancelled() => {}
                () = self.next_interruption() => {}
            }
        }
    }

    /// For work that should be finished even if the run is interrupted. It is dropped only when it has taken `grace` since,
    /// so that a server that never answers cannot hold the run.
    pub async fn within_grace<T>(&self, grace: Duration, work: impl Future<Output = T>) -> Result<T, Halting> {
        let mut work = std::pin::pin!(work);
        match self.unless_interrupted(&mut work).await {
            Err(halting) => tokio::time::timeout(grace, work).await.map_err(|_| halting),
            done => done,
        }
    }

    /// `subject` is the set or service that waits.
    pub async fn pause(&self, subject: &str, duration: Duration, wait: Wait) -> Result<(), Halting> {
        self.unless_interrupted(logged_sleep(subject, duration, wait)).await
    }

    /// Doubles up to a minute.
    pub async fn back_off(&self, subject: &str, attempt: u32, wait: Wait) -> Result<(), Halting> {
        let spread = 0.5 + fastrand::Rng::with_seed(self.nonce.wrapping_add(attempt.into())).f64();
        self.pause(subject, Duration::from_millis(250 << attempt.min(8)).mul_f64(spread), wait).await
    }
}

/// Every wait of the engine goes through this. By itself it is for those that are short, and no interruption cuts.
pub(crate) async fn logged_sleep(subject: &str, duration: Duration, wait: Wait) {
    debug!("{subject}: waiting {duration:.1?} {wait}");
    sleep(duration).await;
}
