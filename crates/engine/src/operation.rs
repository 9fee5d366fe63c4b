//! Starting one operation exactly once, and seeing it to its end.

use std::collections::{BTreeMap, BTreeSet};
use std::time::Duration;

use stackfleet_core::call::Call;
use stackfleet_core::report::Event;
use stackfleet_core::{Cell, Detail, OperationStatus, OperationSummary, Preferences, Problem};
use tokio::time::{Instant, sleep};

use crate::Engine;
use crate::cloud::{CloudError, CloudResult, ErrorKind};
use crate::fan_out::fan_out;
use crate::fleet::Fleet;
use crate::progress::Watcher;
use crate::waiting::{Stop, poll_interval, still_running};

/// How often a lagging list of results is read, and a lagging operation looked for.
const REREADS: u32 = 5;

/// What became of an operation's cells.
#[derive(Default)]
pub(crate) struct Results {
    pub failed: BTreeMap<Cell, String>,
    /// `None` when the operation succeeded, and so reached every cell.
    succeeded: Option<BTreeSet<Cell>>,
}

impl Results {
    pub fn is_done(&self, cell: &Cell) -> bool {
        !self.failed.contains_key(cell) && self.succeeded.as_ref().is_none_or(|succeeded| succeeded.contains(cell))
    }
}

impl Engine {
    /// Gives the operation's id. An error means that it has not started, unless its kind is `NoAnswer`.
    ///
    /// When a reply is lost the call is sent again, and AWS may answer the repeat with any error at all. So after every
    /// error the id is looked up.
    pub(crate) async fn start(
        &self,
        set: &str,
        id: &str,
        call: &Call,
        preferences: &Preferences,
    ) -> CloudResult<String> {
        let error = match self.cloud.start(set, id, call, preferences).await {
            Ok(id) => return Ok(id),
            Err(error) => error,
        };
        match self.cloud.describe_operation(set, id).await {
            Ok(Some(_)) => Ok(id.to_owned()),
            Err(lookup) if lookup.kind == ErrorKind::NoAnswer => Err(CloudError { kind: ErrorKind::NoAnswer, ..error }),
            _ => Err(error),
        }
    }

    /// Waits for our operation. On cancellation it asks AWS to stop it, and goes on waiting.
    pub(crate) async fn watch(
        &self,
        fleet: &Fleet,
        id: &str,
        watcher: &mut Watcher<'_>,
    ) -> Result<OperationSummary, Stop> {
        self.poll(fleet, id, watcher).await.map_err(|stop| still_running(stop, id))
    }

    async fn poll(&self, fleet: &Fleet, id: &str, watcher: &mut Watcher<'_>) -> Result<OperationSummary, Stop> {
        let set = fleet.name();
        let mut since = Instant::now();
        let (mut is_stopping, mut misses) = (false, 0);
        loop {
            match self.cloud.describe_operation(set.as_str(), id).await? {
                Some(operation) if operation.status.is_final() => return Ok(operation),
                Some(operation) if self.host.cancel.is_cancelled() && operation.status != OperationStatus::Stopping => {
                    if !std::mem::replace(&mut is_stopping, true) {
                        self.emit(Event::Stopping { set: set.clone(), operation_id: id.to_owned() });
                        since = Instant::now();
                    }
                    match self.cloud.stop(set.as_str(), id).await {
                        Err(error) if error.kind == ErrorKind::Denied => return Err(error.into()),
                        // AWS refuses to stop what has just ended, and perhaps what is queued: the next look tells.
                        _ => {}
                    }
                }
                Some(operation) => watcher.update(self, &operation).await,
                None if misses < REREADS => misses += 1,
                None => return Err(Problem::new("AWS accepted an operation that it does not show").into()),
            }
            self.check_deadline()?;
            tokio::select! {
                biased;
                () = sleep(poll_interval(since.elapsed())) => {}
                () = self.host.cancel.cancelled(), if !self.host.cancel.is_cancelled() => {}
                () = self.deadline_passes() => {}
            }
        }
    }

    /// An operation that SUCCEEDED may hold failed cells.
    pub(crate) async fn results(&self, fleet: &Fleet, operation: &OperationSummary) -> CloudResult<Results> {
        let set = fleet.name().as_str();
        let has_succeeded = operation.status == OperationStatus::Succeeded;
        if has_succeeded && operation.failed_cells == Some(0) {
            return Ok(Results::default());
        }
        let mut listed = Vec::new();
        for attempt in 1..=REREADS {
            listed = self.cloud.list_results(set, &operation.id, None).await?;
            let failed = listed.iter().filter(|result| result.status == Detail::Failed).count();
            let is_lagging = listed.iter().any(|result| matches!(result.status, Detail::Pending | Detail::Running))
                || operation.failed_cells.is_some_and(|count| failed < count);
            if !is_lagging || attempt == REREADS {
                break;
            }
            sleep(Duration::from_millis(250 << attempt)).await;
        }
        let mut results = Results::default();
        let mut succeeded = BTreeSet::new();
        for result in listed {
            match result.status {
                Detail::Succeeded => drop(succeeded.insert(result.cell)),
                Detail::Failed => drop(
                    results
                        .failed
                        .insert(result.cell, fleet.redact(result.reason.as_deref().unwrap_or("AWS gave no reason"))),
                ),
                _ => {}
            }
        }
        // Results have no status for a suspended account, so more of them than AWS counts may read FAILED.
        if operation.failed_cells.is_none_or(|count| results.failed.len() > count) {
            let cells: Vec<Cell> = results.failed.keys().cloned().collect();
            let states =
                fan_out(cells.clone(), |cell| async move { self.cloud.describe_cell(set, &cell).await }).await?;
            for (cell, state) in cells.into_iter().zip(states) {
                if state.is_some_and(|(state, _)| state.detail == Detail::SkippedSuspendedAccount) {
                    results.failed.remove(&cell);
                    succeeded.insert(cell);
                }
            }
        }
        results.succeeded = (!has_succeeded).then_some(succeeded);
        Ok(results)
    }
}
