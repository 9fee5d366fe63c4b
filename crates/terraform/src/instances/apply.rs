//! Create, update and destroy.

use std::collections::BTreeSet;

use stackfleet_core::diagnostic::{Problem, Problems, count};
use stackfleet_core::model::{Cell, Secrets};
use stackfleet_core::plan::CellAction;
use stackfleet_core::reading::CellFilter;
use stackfleet_core::report::Outcome;
use tokio::time::Instant;

use super::fleet::ConnectedResource;
use super::scope::Scope;
use super::secrets::{self, mask_reasons, secrets_of};
use super::summaries::{Instances, SUMMARIES};
use super::{hand_over, messages, scope};
use crate::deletes;
use crate::messages::{cell_list, pass_on, standing};
use crate::plugin::{Diagnostics, Object, Value};
use crate::session::Session;
use crate::survey::Survey;

pub async fn apply(
    session: &Session,
    prior: &Object,
    planned: &Value,
    diagnostics: &mut Diagnostics,
) -> Result<Object, Problems> {
    // The plan keeps the summaries only when it touches no cell.
    if planned.get(SUMMARIES).is_known() {
        return Ok(Object { value: planned.clone(), private: prior.private.clone() });
    }
    let (is_create, called) = (prior.value.is_null(), Instant::now());
    let fleet = ConnectedResource::connect(session, planned).await?;
    let mut turn = session.take_turn(fleet.cloud.region(), &fleet.arguments.set).await?;
    let timeouts = &fleet.arguments.operations.timeouts;
    let engine = session.engine(&fleet.cloud, if is_create { timeouts.create } else { timeouts.update });

    let definition = fleet.find_set(session, prior).await?.ok_or_else(|| fleet.missing_set())?;
    let secrets = secrets_of(&[&prior.value, planned], &definition);
    diagnostics.hide(secrets.clone());
    if scope::is_of_another_set(prior, &definition) {
        let problem = Problem::new(format!("stack set {} was replaced by another of that name", fleet.arguments.set));
        return Err(problem.hint("plan again, with a refresh").into());
    }
    let selection = fleet.selection().await?;
    let mut scope = Scope::of(prior)?.unwrap_or_default().noting_new_secrets(&prior.value, planned, &definition);
    let home = Some(fleet.address().home(scope.home.as_ref(), &definition).await?);
    let mut prepared = session.until_stopped(turn.plan(&engine, &fleet.request(&selection, &scope))).await?;
    let mut survey = Survey::of(&prepared);
    scope.guard(prepared.plan(), &fleet.arguments)?;
    let announced = deletes::confirm(&survey, &scope.refreshed(), &prior.value, planned)?;

    let dropped_by_others = hand_over::declare(session, &definition.id, &survey, &selection)?;
    let inherited = secrets::inherited(&survey, &scope, planned, &definition);
    let resends = !scope.resend_hidden && secrets::are_due(&fleet, prior, &inherited, &dropped_by_others).await?;
    scope.resend_hidden |= resends;
    if hand_over::spare(session, &definition.id, &prepared, &mut scope, called).await? || resends {
        prepared = session.until_stopped(turn.plan(&engine, &fleet.request(&selection, &scope))).await?;
        let first = std::mem::replace(&mut survey, Survey::of(&prepared));
        deletes::confirm_again(&survey, &first)?;
    }
    hand_over::report_spared(&fleet.arguments.set, &(&scope.spared - &survey.cells(|_| true)), diagnostics);
    if definition.managed_execution {
        turn.share(&prepared);
    }
    let plan = prepared.plan().clone();
    let outcome = engine.apply(prepared, deletes::consent(&survey, &scope.refreshed())?).await?;
    pass_on(&outcome.warnings, messages::wording, diagnostics);
    let is_tolerated = fleet.arguments.operations.tolerates(&outcome, &plan);

    // From here on, cells may have changed: an update must record that whatever else goes wrong.
    let in_scope = survey.cells(|_| true);
    let listing = list(&fleet, &in_scope, &secrets).await;
    let cells = listing.as_ref().map_or(in_scope, Instances::cells);
    match failures(&outcome) {
        Ok(()) => scope = Scope::default(),
        // The earlier selections stay, since a delete may be among the failures. A retry sends the hidden values.
        Err(problems) if is_tolerated => {
            scope.resend_hidden = false;
            diagnostics.warn(
                format!("Stack instances of {}: failures were tolerated", fleet.arguments.set),
                problems.to_string(),
            );
        }
        // With a state, Terraform would taint the resource, and the next apply would delete every stack to replace it.
        Err(mut problems) if is_create => {
            problems.0.extend(left_behind(&cells));
            return Err(problems);
        }
        Err(problems) => diagnostics.fail("Cannot apply", &problems),
    }
    scope.add(selection);

    let mut value = planned.clone();
    if !planned.get("stack_set_id").is_known() {
        value.set("stack_set_id", Value::Text(definition.id));
    }
    value.set(deletes::ATTRIBUTE, announced);
    value.set("in_sync", Value::Bool(outcome.succeeded() || is_tolerated));
    let instances = listing.unwrap_or_else(|problem| {
        diagnostics
            .warn("The instances' summaries are from before the apply, until the next refresh", problem.to_string());
        mask_reasons(&secrets, Instances::of(&survey))
    });
    let stacks = instances.write_to(&mut value);
    Ok(Object { value, private: Scope { cells, home, stacks, ..scope }.to_private() })
}

pub async fn destroy(session: &Session, prior: &Object, diagnostics: &mut Diagnostics) -> Result<(), Problems> {
    let Some(mut scope) = Scope::of(prior)? else { return Ok(()) };
    let called = Instant::now();
    let fleet = ConnectedResource::connect(session, &prior.value).await?;
    let mut turn = session.take_turn(fleet.cloud.region(), &fleet.arguments.set).await?;
    let definition = fleet.find_set(session, prior).await?;
    let Some(definition) = definition.filter(|found| !scope::is_of_another_set(prior, found)) else { return Ok(()) };
    diagnostics.hide(secrets_of(&[&prior.value], &definition));
    let engine = session.engine(&fleet.cloud, fleet.arguments.operations.timeouts.delete);
    let mut prepared = session.until_stopped(turn.plan(&engine, &fleet.request_to_destroy(&scope))).await?;
    if hand_over::spare(session, &definition.id, &prepared, &mut scope, called).await? {
        let first = Survey::of(&prepared);
        prepared = session.until_stopped(turn.plan(&engine, &fleet.request_to_destroy(&scope))).await?;
        deletes::confirm_again(&Survey::of(&prepared), &first)?;
    }
    hand_over::report_spared(&fleet.arguments.set, &scope.spared, diagnostics);
    pass_on(standing(&prepared.plan().warnings), messages::wording, diagnostics);
    let survey = Survey::of(&prepared);
    if definition.managed_execution {
        turn.share(&prepared);
    }
    let outcome = engine.apply(prepared, deletes::consent(&survey, &scope.refreshed())?).await?;
    pass_on(&outcome.warnings, messages::wording, diagnostics);
    failures(&outcome)?;
    let stuck = survey.cells(|cell| cell.status.is_some() && cell.action != CellAction::Delete);
    if stuck.is_empty() {
        return Ok(());
    }
    let message = format!("{} cannot be deleted:\n{}", count(stuck.len(), "stack instance"), cell_list(&stuck));
    Err(Problem::new(message).hint("apply detach_stuck = true to remove them and keep their stacks").into())
}

fn failures(outcome: &Outcome) -> Result<(), Problems> {
    outcome.to_result().map_err(|problems| problems.worded(messages::wording))
}

async fn list(fleet: &ConnectedResource, in_scope: &BTreeSet<Cell>, secrets: &Secrets) -> Result<Instances, Problem> {
    let listed = fleet.cloud.list_cells(fleet.arguments.set.as_str(), &CellFilter::default()).await?;
    Ok(mask_reasons(secrets, Instances(listed.into_iter().filter(|(cell, _)| in_scope.contains(cell)).collect())))
}

fn left_behind(cells: &BTreeSet<Cell>) -> Option<Problem> {
    let message = format!(
        "The resource is not in the state, and leaves {} in the set:\n{}",
        count(cells.len(), "stack instance"),
        cell_list(cells)
    );
    (!cells.is_empty()).then(|| Problem::new(message).hint("apply again: it adopts these, and finishes the rest"))
}
