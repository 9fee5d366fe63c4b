//! Reading: which of the resource's cells exist, and whether they are as its arguments say.

use stackfleet_core::diagnostic::{ProblemKind, Problems};
use stackfleet_core::model::Cell;
use stackfleet_engine::{Engine, Prepared};

use super::fleet::ConnectedResource;
use super::scope::{Scope, is_of_another_set, set_id};
use super::secrets::{inherited, mask_reasons, secrets_of};
use super::summaries::Instances;
use super::targets::DeclaredTargets;
use super::{hand_over, messages};
use crate::messages::{pass_on, standing};
use crate::plugin::{Diagnostics, Object, Value};
use crate::session::Session;
use crate::survey::Survey;

pub async fn refresh(session: &Session, current: &Object, diagnostics: &mut Diagnostics) -> Result<Object, Problems> {
    // A moved resource may not know its home region until the configuration says.
    if !session.is_configured() || current.value.get("region").is_null() {
        return Ok(current.clone());
    }
    let fleet = ConnectedResource::connect(session, &current.value).await?;
    let mut value = current.value.clone();
    let definition = match fleet.find_set(session, current).await {
        Ok(found) => found.filter(|found| !is_of_another_set(current, found)),
        // The plan then reads the set, with the configuration's `call_as`.
        Err(problems) if fleet.address().is_seen_otherwise(session, set_id(&current.value)).await => {
            let summary = format!("Stack instances of {}: not refreshed until call_as changes", fleet.arguments.set);
            diagnostics.warn(summary, problems.to_string());
            value.set("in_sync", Value::Bool(false));
            return Ok(Object { value, private: current.private.clone() });
        }
        Err(problems) => return Err(problems),
    };
    let Some(definition) = definition else { return Ok(Object::default()) };
    let secrets = secrets_of(&[&current.value], &definition);
    diagnostics.hide(secrets.clone());
    value.set("stack_set_id", Value::text(&definition.id));
    let Some(mut scope) = Scope::of(current)? else { return Ok(Object { value, private: Vec::new() }) };
    scope.home = Some(fleet.address().home(scope.home.as_ref(), &definition).await?);
    scope.spared.clear();

    let engine = session.engine(&fleet.cloud, None);
    let (prepared, in_sync) = match compare(&engine, &fleet, &mut scope, &current.value).await {
        Ok((prepared, selection)) => {
            scope.resend_hidden |= !inherited(&Survey::of(&prepared), &scope, &value, &definition).is_empty();
            let in_sync = !prepared.plan().has_changes() && !scope.resend_hidden;
            // Otherwise the plan follows, and gives the same warnings.
            if in_sync {
                pass_on(standing(&prepared.plan().warnings), messages::wording, diagnostics);
                scope.selections.clear();
            }
            scope.add(selection);
            (prepared, in_sync)
        }
        // An OU, an account list or a parameter may be gone. An error here would block the very change that mends it.
        Err(problems) => {
            let prepared = engine.plan(&fleet.request_to_destroy(&scope)).await?;
            let cause = match problems.0.first().map(|problem| problem.kind) {
                Some(ProblemKind::Denied) => "cannot be checked with these credentials",
                Some(ProblemKind::Unanswered) => "cannot be checked, since AWS does not answer",
                Some(ProblemKind::Invalid | ProblemKind::Internal) | None => "do not hold",
            };
            let summary = format!("Stack instances of {}: the last applied arguments {cause}", fleet.arguments.set);
            diagnostics.warn(summary, problems.worded(messages::wording).to_string());
            (prepared, false)
        }
    };
    let survey = Survey::of(&prepared);
    let instances = mask_reasons(&secrets, Instances::of(&survey));
    scope.stacks = instances.write_to(&mut value);
    scope.cells = instances.cells();
    let may_lose_cells = hand_over::after_refresh(session, &definition.id, &survey, &mut scope).await;
    value.set("in_sync", Value::Bool(in_sync && !may_lose_cells));
    Ok(Object { value, private: scope.to_private() })
}

/// Plans the state's own arguments, and drops from `scope` the cells that have passed to someone else.
async fn compare(
    engine: &Engine,
    fleet: &ConnectedResource,
    scope: &mut Scope,
    state: &Value,
) -> Result<(Prepared, DeclaredTargets), Problems> {
    let selection = fleet.selection().await?;
    let prepared = engine.plan(&fleet.request(&selection, scope)).await?;
    // When an account moves between two targeted OUs, auto-deployment replaces its stack with one for the new OU.
    let replaced = Survey::of(&prepared).cells(|report| {
        let cell = Cell::new(report.account, &report.region);
        !report.declared && scope.stacks.record_another(state, &cell, report.stack_id.as_deref())
    });
    if replaced.is_empty() {
        return Ok((prepared, selection));
    }
    scope.cells.retain(|cell| !replaced.contains(cell));
    Ok((engine.plan(&fleet.request(&selection, scope)).await?, selection))
}
