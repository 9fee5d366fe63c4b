//! Waiting for operations that this run did not start.

use stackfleet_core::model::{Cell, OperationAction, OperationResults, OperationStatus, OperationSummary, SetName};
use stackfleet_core::operation_id::OperationId;
use stackfleet_core::plan::Api;
use stackfleet_core::reading::RECENT_OPERATIONS;
use stackfleet_core::report::Event;
use stackfleet_core::rollout::Halting;

use super::counter::Counter;
use super::follow::{Starter, follow};
use crate::read::read_history;
use crate::session::Session;

/// Waits until no operation runs or is queued. Tells whether someone stopped an operation of stackfleet's meanwhile.
pub(crate) async fn await_idle(session: &Session, set: &SetName) -> Result<bool, Halting> {
    let mut was_stopped = false;
    loop {
        let history = session.clock.unless_interrupted(read_history(&*session.cloud, set, RECENT_OPERATIONS)).await??;
        let Some(running) = history.iter().find(|entry| !entry.status.is_final()) else { return Ok(was_stopped) };
        session.announce(Event::Waiting { set: set.clone(), operation_id: Some(running.id.clone()) });
        let ended = await_foreign_operation(session, set, running).await?;
        was_stopped |= running.status != OperationStatus::Stopping
            && ended.status == OperationStatus::Stopped
            && OperationId::parse(&running.id).is_some();
    }
}

pub(crate) async fn await_foreign_operation(
    session: &Session,
    set: &SetName,
    operation: &OperationSummary,
) -> Result<OperationSummary, Halting> {
    let cells = session
        .clock
        .unless_interrupted(cells_to_show(session, set, operation))
        .await
        .map_err(|halting| halting.with_operation_running(&operation.id))?;
    let api = match operation.action {
        OperationAction::Create => Api::CreateStackInstances,
        OperationAction::Delete => Api::DeleteStackInstances,
        OperationAction::DetectDrift => Api::DetectStackSetDrift,
        OperationAction::Update | OperationAction::Unknown => Api::UpdateStackInstances,
    };
    let mut counter = (!cells.is_empty()).then(|| Counter::join(session, set, api, &operation.id, &cells));
    let ended = follow(session, set, &operation.id, Starter::SomeoneElse, counter.as_mut()).await?;
    let ended = ended.unwrap_or_else(|| OperationSummary { status: OperationStatus::Unknown, ..operation.clone() });
    if let Some(counter) = counter {
        counter.finish(&ended, &OperationResults::default());
    }
    Ok(ended)
}

/// The cells of an operation that an earlier run left, in order. They serve only to show progress.
async fn cells_to_show(session: &Session, set: &SetName, operation: &OperationSummary) -> Vec<Cell> {
    if session.host.progress.is_none() || OperationId::parse(&operation.id).is_none() {
        return Vec::new();
    }
    let results = session.cloud.list_results(set.as_str(), &operation.id, None).await.unwrap_or_default();
    let mut cells: Vec<Cell> = results.into_iter().map(|result| result.cell).collect();
    cells.sort_unstable();
    cells
}
