//! Create and update.

use stackfleet_core::diagnostic::{Problem, Problems};
use stackfleet_core::plan::{CellAction, Plan};
use stackfleet_core::planner::no_such_set;
use stackfleet_engine::Prepared;

use super::connected::ConnectedSet;
use super::record::Record;
use super::shown;
use crate::deletes::{self, PLAN_AGAIN};
use crate::messages::{pass_on, wording};
use crate::plugin::{Change, Diagnostics, Object, Value};
use crate::session::Session;
use crate::survey::Survey;

pub async fn apply(session: &Session, change: Change<'_>, diagnostics: &mut Diagnostics) -> Result<Object, Problems> {
    let Change { prior, planned, config } = change;
    let is_create = prior.value.is_null();
    let mut set = ConnectedSet::connect(session, prior, planned, config).await?;
    let turn = session.take_turn(set.cloud.region(), set.name()).await?;
    set.find(session, prior, config, diagnostics).await?;
    set.prepare_change(prior, planned)?;
    let operations = &set.arguments.operations;
    let timeout = if is_create { operations.timeouts.create } else { operations.timeouts.update };
    let (engine, checks) = set.engine_to_apply(session, timeout);

    let prepared = session.until_stopped(turn.plan(&engine, &set.request()?)).await?;
    diagnostics.hide(prepared.secrets());
    checks.hide(prepared.secrets());
    let (plan, survey) = (prepared.plan().clone(), Survey::of(&prepared));
    let mut value = as_planned(planned, &plan)?;
    set.guard(&prepared, &survey)?;
    value.set(deletes::ATTRIBUTE, deletes::confirm(&survey, &set.refreshed(), &prior.value, planned)?);
    check_secrets(&prepared)?;
    let outcome = engine.apply(prepared, deletes::consent(&survey, &set.refreshed())?).await?;

    // From here on, AWS may have changed: an update must record that whatever else goes wrong.
    let has_passed = outcome.succeeded() || operations.tolerates(&outcome, &plan);
    let exists = outcome.stack_sets.iter().any(|set| set.stack_set_id.is_some());
    let mut record = set.record.clone().unwrap_or_default();
    note_apply(&mut record, &survey, outcome.succeeded());
    (record.is_unfinished, record.resend_hidden) = (!has_passed, set.resends_hidden && !has_passed);
    if outcome.succeeded() {
        pass_on(&outcome.warnings, wording, diagnostics);
    } else if has_passed {
        let summary = format!("Stack set {}: failures were tolerated", set.name());
        diagnostics.warn(summary, shown::failure(outcome, &plan).to_string());
    } else if is_create {
        // With a state, Terraform would taint the resource, and the next apply would delete every stack to replace it.
        let left = Problem::new(format!("The resource is not in the state, and stack set {} stays.", set.name()));
        let left = left.hint("apply again: that takes the set over, and finishes the rest");
        return Err(Problems([shown::failure(outcome, &plan)].into_iter().chain(exists.then_some(left)).collect()));
    } else {
        diagnostics.fail("Cannot apply", &shown::failure(outcome, &plan).into());
    }
    value.set("in_sync", Value::Bool(has_passed));
    if is_create {
        let live = set.cloud.describe_set(set.name().as_str()).await?.ok_or_else(|| no_such_set(set.name()))?;
        record.home = Some(set.address().home(None, &live).await?);
        value.set("stack_set_id", Value::Text(live.id));
        value.set("arn", Value::Text(live.arn));
    }
    Ok(Object { value, private: record.to_private() })
}

/// The planned values with this plan among them. It is read later still than Terraform's last, and must be the same.
fn as_planned(planned: &Value, plan: &Plan) -> Result<Value, Problem> {
    let mut value = planned.clone();
    for (name, now) in shown::attributes(plan) {
        if planned.get(name).is_known() && *planned.get(name) != now {
            return Err(Problem::new("the set or the organization has changed since the plan").hint(PLAN_AGAIN));
        }
        value.set(name, now);
    }
    Ok(value)
}

/// The engine's own words are of environment variables.
fn check_secrets(prepared: &Prepared) -> Result<(), Problem> {
    if prepared.missing_secrets().is_empty() {
        return Ok(());
    }
    Err(Problem::new("a hidden value with a version must be sent, and it is missing or empty")
        .hint("give a value for each key of parameter_versions and override_versions; nothing was changed"))
}

/// After a failure any of the cells may exist, which the next refresh settles.
fn note_apply(record: &mut Record, survey: &Survey, has_succeeded: bool) {
    let declared = survey.cells(|cell| cell.declared && (cell.status.is_some() || cell.action == CellAction::Create));
    record.cells.extend(declared.iter().cloned());
    if has_succeeded {
        record.cells = &record.cells - &survey.cells(|cell| cell.action == CellAction::Delete);
    }
    record.undeclared = &record.cells - &declared;
    (record.was_applied, record.was_busy) = (true, false);
}
