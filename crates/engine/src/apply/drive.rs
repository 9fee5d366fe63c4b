//! The loop between the state machine and its tasks.

use futures::future::{AbortHandle, Abortable, join_all};
use futures::stream::{FuturesUnordered, StreamExt};
use stackfleet_core::diagnostic::Problems;
use stackfleet_core::model::{Secrets, count_by_region};
use stackfleet_core::plan::{Consent, Plan};
use stackfleet_core::planner::SetDraft;
use stackfleet_core::report::Outcome;
use stackfleet_core::rollout::{Completion, Rollout, RolloutInput, Task};
use tokio::sync::{Mutex, mpsc};
use tracing::debug;

use super::explain::explain_failures;
use super::rollback::roll_back;
use super::services::update_service;
use super::set_worker::{SetStore, SetWorker};
use crate::commands::Prepared;
use crate::operation::{OwnOperations, SetTallies};
use crate::session::Session;

pub(crate) async fn drive(session: &Session, prepared: Prepared, consent: Consent) -> Result<Outcome, Problems> {
    let run = prepared.run.clone();
    let (rollout, secrets) = run_to_end(session, prepared, consent, session.host.nonce).await?;
    let mut outcome = rollout.finish(session.clock.now())?;
    join_all(outcome.stack_sets.iter_mut().map(|set| explain_failures(session, &run.request.admin, set, &secrets)))
        .await;
    for set in &outcome.stack_sets {
        debug!(
            "{}: the run has ended, with {}",
            set.name,
            set.halt.as_ref().map_or("no halt".into(), |halt| format!("{:?}", halt.kind))
        );
    }
    Ok(outcome)
}

/// Gives the state machine once it has no task left, and the hidden values that the run has come to know.
pub(super) async fn run_to_end(
    session: &Session,
    prepared: Prepared,
    consent: Consent,
    nonce: u64,
) -> Result<(Rollout, Secrets), Problems> {
    let mut secrets = vec![prepared.secrets()];
    let Prepared { plan, run, mut sets, directory, read_at } = prepared;
    let input = RolloutInput { run: &run, plan: &plan, directory: &directory, read_at, consent, nonce };
    let cells =
        |draft: &SetDraft| count_by_region(draft.planned.iter().flat_map(|it| &it.calls).flat_map(|it| &it.cells));
    let totals: Vec<_> = sets.iter().map(cells).collect();
    let mut rollout = Rollout::new(&input, &mut sets)?;
    let (reporter, mut reports) = mpsc::unbounded_channel();
    let own_operations = |set| {
        let reporter = reporter.clone();
        OwnOperations::reporting_failures(move |id, count| {
            // The receiver outlives every task.
            let _ = reporter.send(Completion::FailuresCounted { set, operation_id: id.to_owned(), count });
        })
    };
    let worker = |(set, (draft, totals)): (usize, (SetDraft, _))| SetWorker {
        session,
        run: &run,
        name: draft.name().clone(),
        operations: own_operations(set),
        tallies: SetTallies::new(totals),
        store: Mutex::new(SetStore { draft, directory: directory.clone() }),
    };
    let workers: Vec<SetWorker<'_>> = sets.into_iter().zip(totals).enumerate().map(worker).collect();

    let mut under_way = FuturesUnordered::new();
    let mut watches: Vec<Option<AbortHandle>> = vec![None; workers.len()];
    let mut tasks = rollout.begin(session.clock.now());
    loop {
        for task in tasks.drain(..) {
            match task {
                // At once, so that events keep their order.
                Task::Announce(event) => session.announce(event),
                Task::TimeLeft(left) => session.set_time_left(left),
                Task::Stop { set } => workers[set].operations.stop.cancel(),
                Task::EndWatch { set } => watches[set].take().iter().for_each(AbortHandle::abort),
                task => {
                    let (handle, registration) = AbortHandle::new_pair();
                    if let Task::Watch { set, .. } = task {
                        watches[set].replace(handle).iter().for_each(AbortHandle::abort);
                    }
                    under_way.push(Abortable::new(Box::pin(perform(session, &plan, &workers, task)), registration));
                }
            }
        }
        let next = tokio::select! {
            biased;
            Some(report) = reports.recv() => Some(Some(report)),
            next = under_way.next() => next.map(Result::unwrap_or_default),
        };
        match next {
            Some(Some(completion)) => tasks = rollout.handle(completion, session.clock.now()),
            Some(None) => {}
            None => break,
        }
    }
    // A value that waited for another set's output is known only to the draft as it is now.
    for worker in &workers {
        secrets.push(worker.store.lock().await.draft.secrets());
    }
    Ok((rollout, secrets.into_iter().collect()))
}

async fn perform(session: &Session, plan: &Plan, workers: &[SetWorker<'_>], task: Task) -> Option<Completion> {
    match task {
        Task::Upload { set, upload } => Some(Completion::Upload { set, result: workers[set].upload(&upload).await }),
        Task::UploadAsset { set, index } => {
            let result = workers[set].upload_asset(&plan.stack_sets[set].asset_uploads[index]).await;
            Some(Completion::UploadAsset { set, index, result })
        }
        Task::Act { set, action } => Some(Completion::Act { set, result: workers[set].act(action).await }),
        Task::Follow { set, operation_id, call, rounds, expected } => {
            let result = workers[set].follow(&operation_id, &call, rounds, expected).await.map(Box::new);
            Some(Completion::Follow { set, operation_id, result })
        }
        Task::ReadFailures { set, operation_id, count } => {
            let failed = workers[set].read_failures(&operation_id, count).await;
            Some(Completion::ReadFailures { set, operation_id, failed })
        }
        Task::UpdateService { service } => Some(Completion::UpdateService {
            service,
            outcome: update_service(session, &plan.ecs_services[service]).await,
        }),
        Task::RollBack { set, way_back } => {
            Some(Completion::RollBack { set, result: roll_back(session, *way_back).await.map(Box::new) })
        }
        Task::Watch { set, stage, after, queries } => {
            Some(Completion::Watch { set, stage, readings: workers[set].watch(after, queries).await? })
        }
        Task::RememberOverrides { set, operation_id, cells } => {
            workers[set].remember_overrides(operation_id.into(), cells).await;
            None
        }
        Task::Announce(_) | Task::TimeLeft(_) | Task::Stop { .. } | Task::EndWatch { .. } => None,
    }
}
