//! The one loop that follows an operation, whoever started it and whichever front end waits for it.

use std::time::Duration;

use stackfleet_core::diagnostic::Problem;
use stackfleet_core::model::{ErrorKind, OperationResults, OperationStatus, OperationSummary, Secrets, SetName};
use stackfleet_core::reading::PAGE;
use stackfleet_core::report::Event;
use stackfleet_core::rollout::{Halting, Interruption, Wait};
use tokio::time::Instant;
use tracing::debug;

use super::counter::Counter;
use super::results::{REREADS, ResultsListing, read_results};
use crate::clock::{GRACE, logged_sleep};
use crate::session::Session;

#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Starter {
    /// When the run is cancelled, AWS is asked to stop the operation, and the wait goes on.
    ThisRun,
    /// The operation is not ours to stop, so cancelling ends only the wait.
    SomeoneElse,
}

/// A tenth of the time so far: a short operation is noticed within a second, and an hour costs some 200 calls.
fn poll_interval(elapsed: Duration) -> Duration {
    (elapsed / 10).clamp(Duration::from_millis(100), Duration::from_secs(20))
}

pub(crate) fn not_shown(id: &str) -> Problem {
    Problem::new(format!("AWS accepted operation {id}, but does not show it"))
}

/// Gives the operation as it ended; `None` if AWS does not show it.
pub(crate) async fn follow(
    session: &Session,
    set: &SetName,
    id: &str,
    starter: Starter,
    mut counter: Option<&mut Counter<'_>>,
) -> Result<Option<OperationSummary>, Halting> {
    let Session { cloud, clock, .. } = session;
    let (mut since, mut is_stopping, mut misses) = (Instant::now(), false, 0);
    let ended = async {
        loop {
            let must_stop = |operation: &OperationSummary| {
                starter == Starter::ThisRun && clock.is_cancelled() && operation.status != OperationStatus::Stopping
            };
            match clock.within_grace(GRACE, cloud.describe_operation(set.as_str(), id)).await?? {
                Some(operation) if operation.status.is_final() => {
                    debug!("{set}: operation {id} has ended as {:?}", operation.status);
                    return Ok(Some(operation));
                }
                Some(operation) if must_stop(&operation) => {
                    if !std::mem::replace(&mut is_stopping, true) {
                        session.announce(Event::Stopping { set: set.clone(), operation_id: id.to_owned() });
                        since = Instant::now();
                    }
                    match clock.within_grace(GRACE, cloud.stop(set.as_str(), id)).await? {
                        Err(error) if error.kind == ErrorKind::Denied => return Err(error.into()),
                        // AWS refuses to stop what has just ended, and perhaps what is queued: the next look tells.
                        _ => {}
                    }
                }
                Some(operation) => {
                    if let Some(counter) = &mut counter {
                        clock.within_grace(GRACE, counter.update(&operation)).await?;
                    }
                }
                None if misses < REREADS => misses += 1,
                None => return Ok(None),
            }
            match starter {
                Starter::ThisRun if clock.has_timed_out() => return Err(Interruption::TimedOut.into()),
                Starter::ThisRun => {}
                Starter::SomeoneElse => clock.check_interrupted()?,
            }
            tokio::select! {
                biased;
                () = logged_sleep(set.as_str(), poll_interval(since.elapsed()), Wait::Operation) => {}
                () = clock.next_interruption() => {}
            }
        }
    };
    ended.await.map_err(|halting: Halting| halting.with_operation_running(id))
}

/// Follows an operation that this run has started, showing its progress, and reads its results.
pub(crate) async fn await_own_operation(
    session: &Session,
    mut counter: Counter<'_>,
    secrets: &Secrets,
    listing: ResultsListing,
) -> Result<(OperationSummary, Result<OperationResults, Halting>), Halting> {
    let (set, id) = (counter.set, counter.id);
    let ended = follow(session, set, id, Starter::ThisRun, Some(&mut counter)).await?;
    let operation = ended.ok_or_else(|| Halting::from(not_shown(id)).with_operation_running(id))?;
    let grace = GRACE + Duration::from_secs((counter.cells.len() / PAGE) as u64);
    let reading = read_results(&*session.cloud, set, &operation, secrets, listing);
    let results = session.clock.within_grace(grace, reading).await.and_then(|results| Ok(results?));
    if let Ok(results) = &results {
        counter.finish(&operation, results);
    }
    Ok((operation, results))
}
