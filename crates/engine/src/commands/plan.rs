//! From a request to a plan. Nothing here writes to AWS.

use std::sync::Arc;
use std::time::Duration;

use futures::future::join_all;
use stackfleet_core::diagnostic::{Problem, Problems};
use stackfleet_core::model::{Directory, OperationSummary, Options, Request, Run, Secrets, SetName, SetSpec};
use stackfleet_core::plan::{Plan, check_saved_plan};
use stackfleet_core::planner::{DraftContext, Planning, RunInput, SetDraft, accounts_to_place, no_such_set, plan_run};
use stackfleet_core::reading::{CellFilter, DeclarationNeeds, Need, SetReading, narrow_plan_stands, narrowed};
use stackfleet_core::report::Status;
use stackfleet_core::resolve::{chosen_services, chosen_sets};
use stackfleet_core::rollout::{
    Halting, HistoryReading, may_plan_beside, operations_in_the_way, results_of_unfinished,
};

use crate::operation::await_operations;
use crate::read::{
    DirectoryReader, checked_identity, fan_out, meet_needs, read_head, read_sets_and_organization, read_ssm_values,
};
use crate::session::Session;

/// A plan, with what applying it needs.
pub struct Prepared {
    pub(crate) plan: Plan,
    pub(crate) run: Arc<Run>,
    /// In the order of `plan.stack_sets`.
    pub(crate) sets: Vec<SetDraft>,
    pub(crate) directory: Arc<Directory>,
    /// How far into the run the reading began.
    pub(crate) read_at: Duration,
}

impl Prepared {
    pub fn plan(&self) -> &Plan {
        &self.plan
    }

    pub fn into_plan(self) -> Plan {
        self.plan
    }

    /// The reading behind the plan. Cells out of the plan's scope may be missing, or show no overrides.
    pub fn status(&self) -> Status {
        Status::of(&self.plan, &self.sets)
    }

    /// All that was read for each set.
    pub fn into_readings(self) -> Vec<SetReading> {
        self.sets.into_iter().map(|draft| draft.reading).collect()
    }

    /// The declared hidden values, to keep out of what a front end reads from AWS by itself.
    pub fn secrets(&self) -> Secrets {
        self.sets.iter().map(SetDraft::secrets).collect()
    }

    /// The hidden values that applying would have to send, and does not have.
    pub fn missing_secrets(&self) -> Vec<Problem> {
        self.sets.iter().flat_map(SetDraft::missing_secrets).collect()
    }
}

#[derive(Clone, Copy)]
pub(crate) enum ReadMode<'a> {
    /// What a plan depends on, even while an operation runs.
    AsItStands,
    /// Likewise, once no operation is in its way.
    ForApply { saved: Option<&'a Plan> },
    /// Only for looking: every cell and its overrides, in scope or not.
    Whole,
    /// Likewise, once no operation runs.
    WholeWhenIdle,
}

pub(crate) async fn prepare_saved(session: &Session, request: &Request, saved: &Plan) -> Result<Prepared, Problems> {
    let request = Request { options: saved.options.clone(), ..request.clone() };
    let prepared = prepare(session, request, ReadMode::ForApply { saved: Some(saved) }).await?;
    check_saved_plan(saved, &prepared.plan)?;
    Ok(prepared)
}

pub(crate) async fn prepare(session: &Session, mut request: Request, mode: ReadMode<'_>) -> Result<Prepared, Problems> {
    request.options.reads_narrowly = false;
    let (cloud, mut specs) = (&*session.cloud, chosen_sets(&request)?);
    let identity = session.clock.unless_interrupted(checked_identity(session, &request.admin)).await??;
    session.clock.unless_interrupted(read_ssm_values(cloud, &mut specs)).await?;
    let run = Arc::new(Run { request, identity, region: cloud.region().clone(), call_as: cloud.call_as() });
    loop {
        let drafts = specs.iter().map(|spec| async {
            let draft = begin_draft(session, spec.clone(), &run.request.options, mode).await;
            draft.map_err(|halting| halting.problems.at(spec.as_place()))
        });
        let sets = Problems::gather(join_all(drafts).await)?;
        let read_at = session.clock.now().elapsed;
        let planning = async {
            match plan_narrowly(session, &run, &sets, mode, read_at).await {
                Some(prepared) => Ok(prepared),
                None => read_and_plan(session, run.clone(), sets, mode, read_at).await,
            }
        };
        let mut prepared = session.clock.unless_interrupted(Box::pin(planning)).await??;
        let context = DraftContext::new(&prepared.run, &prepared.directory, &prepared.run.request.options);
        let waits = prepared.sets.iter_mut().filter(|_| matches!(mode, ReadMode::ForApply { .. }));
        let waits = waits.map(|set| await_those_in_the_way(session, set, context));
        if !Problems::gather(join_all(waits).await)?.contains(&true) {
            return Ok(prepared);
        }
    }
}

/// `None` if everything must be read after all. An error may come of what was left unread; if it does not, the whole
/// reading meets it again.
async fn plan_narrowly(
    session: &Session,
    run: &Run,
    sets: &[SetDraft],
    mode: ReadMode<'_>,
    read_at: Duration,
) -> Option<Prepared> {
    let may_try = match mode {
        // A saved plan's fingerprints are of what it read.
        ReadMode::ForApply { saved: Some(saved) } => saved.options.reads_narrowly,
        ReadMode::AsItStands | ReadMode::ForApply { saved: None } => true,
        ReadMode::Whole | ReadMode::WholeWhenIdle => false,
    };
    let request = Request { counts_whole_sets: false, ..narrowed(&run.request).filter(|_| may_try)? };
    let sets = sets.iter().map(|set| SetDraft::new(set.reading.clone())).collect();
    let planned = read_and_plan(session, Arc::new(Run { request, ..run.clone() }), sets, mode, read_at).await;
    let mut prepared = planned.ok().filter(|prepared| narrow_plan_stands(&prepared.plan))?;
    for (shown, set) in prepared.plan.stack_sets.iter_mut().zip(&prepared.sets) {
        if run.request.counts_whole_sets && set.reading.is_partial {
            shown.present = session.cloud.list_cells(shown.name.as_str(), &CellFilter::default()).await.ok()?.len();
        }
    }
    Some(prepared)
}

async fn begin_draft(
    session: &Session,
    spec: Arc<SetSpec>,
    options: &Options,
    mode: ReadMode<'_>,
) -> Result<SetDraft, Halting> {
    let template = session.clock.unless_interrupted(session.templates.declared(&*session.cloud, &spec)).await??;
    let history = HistoryReading::WithAllUnfinished(DeclarationNeeds::of(&spec, options).history_depth);
    loop {
        let head = read_head(session, &spec.name, template.as_ref(), history);
        let head = session.clock.unless_interrupted(head).await??;
        if head.is_none() && spec.needs_existing_set() {
            return Err(no_such_set(&spec.name).into());
        }
        let must_wait = head.iter().filter(|head| match mode {
            ReadMode::AsItStands | ReadMode::Whole => false,
            ReadMode::ForApply { .. } => !may_plan_beside(&spec, options, head),
            ReadMode::WholeWhenIdle => true,
        });
        let awaited: Vec<OperationSummary> = must_wait.flat_map(|head| head.unfinished().cloned()).collect();
        if awaited.is_empty() {
            return Ok(SetDraft::new(SetReading::new(spec, template, head)));
        }
        await_unless_stopped(session, &spec.name, &awaited).await?;
    }
}

/// Tells whether there were any, so that the plan no longer holds.
async fn await_those_in_the_way(
    session: &Session,
    set: &mut SetDraft,
    context: DraftContext<'_>,
) -> Result<bool, Problems> {
    set.needs = results_of_unfinished(set).map(Need::Results).collect();
    if set.needs.is_empty() {
        return Ok(false);
    }
    let place = set.reading.spec.as_place();
    let waiting = async {
        session.clock.unless_interrupted(meet_needs(session, set, context)).await??;
        let awaited = operations_in_the_way(set);
        if !awaited.is_empty() {
            await_unless_stopped(session, set.name(), &awaited).await?;
        }
        Ok(!awaited.is_empty())
    };
    waiting.await.map_err(|halting: Halting| halting.problems.at(place))
}

async fn await_unless_stopped(
    session: &Session,
    set: &SetName,
    operations: &[OperationSummary],
) -> Result<(), Halting> {
    if await_operations(session, set, operations).await? {
        let problem =
            Problem::new("someone stopped the operation that this run was waiting for, so it starts no other");
        return Err(problem.hint("find out why, then run the command again").into());
    }
    Ok(())
}

async fn read_and_plan(
    session: &Session,
    run: Arc<Run>,
    mut sets: Vec<SetDraft>,
    mode: ReadMode<'_>,
    read_at: Duration,
) -> Result<Prepared, Problems> {
    let only_looks = matches!(mode, ReadMode::Whole | ReadMode::WholeWhenIdle);
    let saved = if let ReadMode::ForApply { saved } = mode { saved } else { None };
    let mut reader = DirectoryReader::new(&*session.cloud);
    read_sets_and_organization(session, &run, &mut sets, &mut reader, only_looks || run.request.counts_whole_sets)
        .await?;
    let specs = chosen_services(&run.request);
    let observed = fan_out(0..specs.len(), |index| session.cloud.describe_service(&specs[index].id)).await?;
    let services: Vec<_> = specs.into_iter().zip(observed).collect();
    let mut has_placed_accounts = only_looks;
    loop {
        let directory = &reader.directory;
        let input = RunInput { run: &run, directory, services: &services, saved, only_looks };
        if let Planning::Done(plan) = plan_run(input, &mut sets)? {
            // Only a plan shows which accounts gain access, and its warnings are to say whether they are strangers.
            let accounts = accounts_to_place(&plan, directory);
            if accounts.is_empty() || std::mem::replace(&mut has_placed_accounts, true) {
                return Ok(Prepared { plan, run, sets, directory: Arc::new(reader.directory), read_at });
            }
            reader.read_membership(accounts).await?;
            sets.iter_mut().for_each(|set| set.planned = None);
            continue;
        }
        let context = DraftContext::new(&run, directory, &run.request.options);
        let reads = sets.iter_mut().filter(|set| !set.needs.is_empty()).map(|set| async {
            let read = meet_needs(session, set, context).await;
            read.map_err(|problems| problems.at(set.reading.spec.as_place()))
        });
        Problems::gather(join_all(reads).await)?;
    }
}
