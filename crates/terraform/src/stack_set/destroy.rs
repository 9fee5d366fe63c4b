//! Destroying: the instances that the resource owns, through its waves, and then the set.

use stackfleet_core::diagnostic::{Problem, Problems, count};
use stackfleet_core::model::SetName;
use stackfleet_core::plan::{CellAction, Consent, Plan, SetAction, guard_refusals};
use tokio::time::Instant;

use super::arguments::Share;
use super::connected::ConnectedSet;
use super::record::Record;
use super::shown;
use crate::deletes;
use crate::messages::{cell_list, counts, pass_on, refuse_contested, wording};
use crate::operations::Operations;
use crate::plugin::{Diagnostics, Field, Object, Value};
use crate::session::Session;
use crate::survey::Survey;

pub fn declared_by_another(set: &SetName) -> Problem {
    Problem::new(format!("one resource would delete stack set {set}, and another declares it"))
        .hint("to rename a resource, add a `moved` block")
}

/// `None` if the resource's set is gone.
async fn connect(
    session: &Session,
    prior: &Object,
    diagnostics: &mut Diagnostics,
) -> Result<Option<ConnectedSet>, Problems> {
    let mut set = ConnectedSet::connect(session, prior, &prior.value, &Value::Null).await?;
    set.find(session, prior, &Value::Null, diagnostics).await?;
    Ok(Some(set).filter(|set| set.is_as_in_state))
}

/// Gives the private data for the destroy. Terraform has asked for just this, so no number of deletes need be stated.
pub async fn plan(session: &Session, prior: &Object, diagnostics: &mut Diagnostics) -> Result<Vec<u8>, Problems> {
    if prior.value.is_null() || !session.is_configured() {
        return Ok(prior.private.clone());
    }
    let Some(set) = connect(session, prior, diagnostics).await? else { return Ok(prior.private.clone()) };
    session.claims.await_quiet(Instant::now()).await;
    if !doom(session, &set) {
        report_spared(set.name(), diagnostics);
        return Ok(Record { is_spared: true, ..set.record.unwrap_or_default() }.to_private());
    }
    announce(session, &set, Consent::ANY_DELETE, diagnostics).await?;
    Ok(prior.private.clone())
}

/// A new name or region is a small edit that deletes every stack, so it meets the guard on mass deletes.
pub async fn plan_replacement(
    session: &Session,
    prior: &Object,
    planned: &Value,
    diagnostics: &mut Diagnostics,
) -> Result<(), Problems> {
    if !session.is_configured() {
        return Ok(());
    }
    let Some(set) = connect(session, prior, diagnostics).await? else { return Ok(()) };
    if !doom(session, &set) {
        return Err(declared_by_another(set.name()).into());
    }
    let max_deletes = Operations::read(&Field::root(planned), &mut Diagnostics::default()).max_deletes;
    announce(session, &set, Consent { allow_delete: true, max_deletes }, diagnostics).await
}

/// False if another resource declares the set.
fn doom(session: &Session, set: &ConnectedSet) -> bool {
    set.arguments.share == Share::Attached
        || session.owners.note(set.cloud.region(), set.name(), |said| said.is_doomed = !said.is_declared).is_doomed
}

fn report_spared(set: &SetName, diagnostics: &mut Diagnostics) {
    let detail = "Another resource declares the set, so neither it nor any instance is deleted.";
    diagnostics.warn(format!("Stack set {set}: left to another resource"), detail);
}

async fn announce(
    session: &Session,
    set: &ConnectedSet,
    consent: Consent,
    diagnostics: &mut Diagnostics,
) -> Result<(), Problems> {
    let prepared = session.engine(&set.cloud, None).plan(&set.request_to_destroy()?).await?;
    refuse(prepared.plan(), consent)?;
    let going = Survey::of(&prepared).cells(|cell| cell.action == CellAction::Delete);
    if let Some(live) = &set.live {
        refuse_contested(&session.claims.with(&live.id, |ledger| {
            ledger.note_purged(&going);
            ledger.declared(&going)
        }))?;
    }
    for planned in &prepared.plan().stack_sets {
        diagnostics.warn(format!("Stack set {}: {}", set.name(), counts(planned)), shown::text(prepared.plan()));
    }
    Ok(())
}

fn refuse(plan: &Plan, consent: Consent) -> Result<(), Problems> {
    let mut problems: Vec<Problem> = guard_refusals(plan, consent).iter().map(Problem::from).collect();
    if !plan.refusals.is_empty() {
        let note = Problem::new("a destroy goes by the arguments in the state");
        problems.push(note.hint("apply any change of them first"));
    }
    Problems::check(problems)
}

pub async fn destroy(session: &Session, prior: &Object, diagnostics: &mut Diagnostics) -> Result<(), Problems> {
    let Some(set) = connect(session, prior, diagnostics).await? else { return Ok(()) };
    let is_declared = session.owners.note(set.cloud.region(), set.name(), |_| {}).is_declared;
    if set.record.as_ref().is_some_and(|it| it.is_spared) || (is_declared && set.arguments.share != Share::Attached) {
        report_spared(set.name(), diagnostics);
        return Ok(());
    }
    let turn = session.take_turn(set.cloud.region(), set.name()).await?;
    let (engine, checks) = set.engine_to_apply(session, set.arguments.operations.timeouts.delete);
    let prepared = session.until_stopped(turn.plan(&engine, &set.request_to_destroy()?)).await?;
    checks.hide(prepared.secrets());
    let (plan, survey) = (prepared.plan().clone(), Survey::of(&prepared));
    refuse(&plan, Consent::ANY_DELETE)?;
    if let Some(live) = &set.live {
        let going = survey.cells(|cell| cell.action == CellAction::Delete);
        refuse_contested(&session.claims.with(&live.id, |ledger| ledger.declared(&going)))?;
    }
    let outcome = engine.apply(prepared, deletes::consent(&survey, &set.refreshed())?).await?;
    if !outcome.succeeded() {
        return Err(shown::failure(outcome, &plan).into());
    }
    pass_on(&outcome.warnings, wording, diagnostics);
    Ok(check_gone(&set, &plan, &survey)?)
}

/// The resource stays in the state while anything of its own is left. A shared set may outlive it.
fn check_gone(set: &ConnectedSet, plan: &Plan, survey: &Survey) -> Result<(), Problem> {
    let left = survey.cells(|cell| cell.status.is_some() && cell.action != CellAction::Delete);
    if !left.is_empty() && !set.arguments.spec.targets.is_empty() {
        let message = format!("{} cannot be deleted:\n{}", count(left.len(), "stack instance"), cell_list(&left));
        return Err(Problem::new(message).hint("first apply it with no hold on them, or with detach_stuck = true"));
    }
    if set.arguments.share == Share::Full && plan.stack_sets.iter().any(|set| set.action != SetAction::Delete) {
        let problem = Problem::new(format!("stack set {} has instances that the resource does not own", set.name()));
        return Err(problem.hint("delete those first; to forget the set and leave it, use a `removed` block"));
    }
    Ok(())
}
