//! Time, cancellation, and waiting for operations.

use std::time::Duration;

use stackfleet_core::operation_id::OperationId;
use stackfleet_core::report::{Event, Halt, HaltKind};
use stackfleet_core::terms::CLI;
use stackfleet_core::{Api, Cell, OperationAction, OperationStatus, OperationSummary, Problem, Problems, SetName};
use tokio::time::{Instant, sleep, sleep_until};

use crate::Engine;
use crate::cloud::CloudError;
use crate::operation::Results;
use crate::progress::Watcher;

/// How much of the history a look for other clients' operations reads.
pub(crate) const RECENT_OPERATIONS: usize = 100;

/// Why work on a set cannot go on.
#[derive(Debug)]
pub(crate) struct Stop {
    pub kind: HaltKind,
    pub problems: Problems,
}

impl Stop {
    pub fn new(kind: HaltKind, problem: Problem) -> Self {
        Self { kind, problems: problem.into() }
    }
}

impl From<Problems> for Stop {
    fn from(problems: Problems) -> Self {
        Self { kind: HaltKind::Error, problems }
    }
}

impl From<Problem> for Stop {
    fn from(problem: Problem) -> Self {
        Self::new(HaltKind::Error, problem)
    }
}

impl From<CloudError> for Stop {
    fn from(error: CloudError) -> Self {
        error.problem.into()
    }
}

impl From<Stop> for Problems {
    fn from(stop: Stop) -> Self {
        stop.problems
    }
}

impl From<Stop> for Halt {
    fn from(Stop { kind, problems }: Stop) -> Self {
        let problem = match &problems.0[..] {
            [only] => only.clone(),
            _ => Problem::new(problems.to_string()),
        };
        Self { kind, problem }
    }
}

/// A tenth of the time so far: a short operation is noticed within a second, and an hour costs some 200 calls.
pub(crate) fn poll_interval(elapsed: Duration) -> Duration {
    (elapsed / 10).clamp(Duration::from_millis(100), Duration::from_secs(20))
}

pub(crate) fn still_running(mut stop: Stop, operation_id: &str) -> Stop {
    for problem in &mut stop.problems.0 {
        problem.message += &format!("; operation {operation_id} may still be running");
        problem
            .hint
            .get_or_insert_with(|| format!("{}: it waits for the operation and finishes the rest", CLI.run_again));
    }
    stop
}

impl Engine {
    pub fn timed_out(&self) -> bool {
        self.deadline.is_some_and(|deadline| Instant::now() >= deadline)
    }

    pub(crate) fn emit(&self, event: Event) {
        if let Some(progress) = &self.host.progress {
            progress(event);
        }
    }

    pub(crate) fn check_interrupted(&self) -> Result<(), Stop> {
        if self.host.cancel.is_cancelled() {
            return Err(Stop::new(HaltKind::Cancelled, Problem::new("the run was interrupted")));
        }
        self.check_deadline()
    }

    pub(crate) fn check_deadline(&self) -> Result<(), Stop> {
        if self.timed_out() { Err(Stop::new(HaltKind::TimedOut, Problem::new("the run timed out"))) } else { Ok(()) }
    }

    pub(crate) async fn deadline_passes(&self) {
        match self.deadline {
            Some(deadline) => sleep_until(deadline).await,
            None => std::future::pending().await,
        }
    }

    /// Runs `work` until the run is cancelled or times out. Only for work that is safe to drop.
    pub(crate) async fn unless_interrupted<T>(&self, work: impl Future<Output = T>) -> Result<T, Stop> {
        let mut work = std::pin::pin!(work);
        loop {
            self.check_interrupted()?;
            tokio::select! {
                biased;
                result = &mut work => return Ok(result),
                () = self.host.cancel.cancelled() => {}
                () = self.deadline_passes() => {}
            }
        }
    }

    pub(crate) async fn pause(&self, duration: Duration) -> Result<(), Stop> {
        self.unless_interrupted(sleep(duration)).await
    }

    /// Doubles up to a minute, spread by the nonce so that rivals do not retry in step.
    pub(crate) async fn back_off(&self, attempt: u32) -> Result<(), Stop> {
        let spread = 0.5 + fastrand::Rng::with_seed(self.host.nonce.wrapping_add(attempt.into())).f64();
        self.pause(Duration::from_millis(250 << attempt.min(8)).mul_f64(spread)).await
    }

    /// The newest operations. The listing lags, so one that it shows as unfinished is looked up.
    pub(crate) async fn history(&self, set: &str, at_least: usize) -> Result<Vec<OperationSummary>, CloudError> {
        let mut history = self.cloud.list_operations(set, at_least).await?;
        for entry in history.iter_mut().filter(|entry| !entry.status.is_final()) {
            match self.cloud.describe_operation(set, &entry.id).await? {
                Some(fresh) => *entry = fresh,
                None => entry.status = OperationStatus::Unknown,
            }
            if !entry.status.is_final() {
                break;
            }
        }
        Ok(history)
    }

    /// Waits until no operation runs or is queued. Tells whether someone stopped an operation of stackfleet's meanwhile.
    pub(crate) async fn wait_until_idle(&self, set: &SetName) -> Result<bool, Stop> {
        let mut was_stopped = false;
        loop {
            let history = self.history(set.as_str(), RECENT_OPERATIONS).await?;
            let Some(running) = history.iter().find(|entry| !entry.status.is_final()) else { return Ok(was_stopped) };
            self.emit(Event::Waiting { set: set.clone(), operation_id: Some(running.id.clone()) });
            let ended = self.wait_for(set, running).await?;
            was_stopped |= running.status != OperationStatus::Stopping
                && ended.status == OperationStatus::Stopped
                && OperationId::parse(&running.id).is_some();
        }
    }

    /// Waits for an operation that is not ours to stop.
    pub(crate) async fn wait_for(&self, set: &SetName, operation: &OperationSummary) -> Result<OperationSummary, Stop> {
        let cells = self.cells_to_show(set, operation).await;
        let api = match operation.action {
            OperationAction::Create => Api::CreateStackInstances,
            OperationAction::Delete => Api::DeleteStackInstances,
            OperationAction::DetectDrift => Api::DetectStackSetDrift,
            OperationAction::Update | OperationAction::Unknown => Api::UpdateStackInstances,
        };
        let mut watcher = (!cells.is_empty()).then(|| Watcher::join(set, api, &operation.id, &cells));
        let started = Instant::now();
        let ended = loop {
            self.pause(poll_interval(started.elapsed())).await.map_err(|stop| still_running(stop, &operation.id))?;
            let fresh = self.cloud.describe_operation(set.as_str(), &operation.id).await?;
            let fresh =
                fresh.unwrap_or_else(|| OperationSummary { status: OperationStatus::Unknown, ..operation.clone() });
            match &mut watcher {
                _ if fresh.status.is_final() => break fresh,
                Some(watcher) => watcher.update(self, &fresh).await,
                None => {}
            }
        };
        if let Some(watcher) = watcher {
            watcher.finish(self, &ended, &Results::default());
        }
        Ok(ended)
    }

    /// The cells of an operation that an earlier run left, in order. They serve only to show progress.
    async fn cells_to_show(&self, set: &SetName, operation: &OperationSummary) -> Vec<Cell> {
        if self.host.progress.is_none() || OperationId::parse(&operation.id).is_none() {
            return Vec::new();
        }
        let results = self.cloud.list_results(set.as_str(), &operation.id, None).await.unwrap_or_default();
        let mut cells: Vec<Cell> = results.into_iter().map(|result| result.cell).collect();
        cells.sort_unstable();
        cells
    }
}
