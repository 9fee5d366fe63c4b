//! Holds an apply to the deletes that its plan announced.
//!
//! A provider cannot pass anything from the plan that was shown to the apply, except in planned values, which Terraform
//! will not let change. So the cells to delete go into `announced_deletes`, as a count and a digest. They are counted
//! from the refreshed state, not from AWS as it is now, so that a cell which has gone meanwhile does not stop the apply.

use std::collections::BTreeSet;

use sha2::{Digest, Sha256};
use stackfleet_core::diagnostic::{Problem, Problems, count, some_of};
use stackfleet_core::model::Cell;
use stackfleet_core::plan::{CellAction, Consent, Plan, guard_refusals};

use super::arguments::Arguments;
use super::fleet::Survey;
use super::scope::Scope;
use crate::plugin::Value;

pub const ATTRIBUTE: &str = "announced_deletes";

const PLAN_AGAIN: &str = "nothing was changed: plan again, with a refresh";

/// The cells that the plan deletes, all of which the last refresh saw.
pub fn checked(survey: &Survey, scope: &Scope) -> Result<BTreeSet<Cell>, Problem> {
    let deletes = survey.cells(|cell| cell.action == CellAction::Delete);
    let unseen: Vec<&Cell> = deletes.difference(&scope.cells).collect();
    if unseen.is_empty() {
        return Ok(deletes);
    }
    let (number, names) = (count(unseen.len(), "stack instance"), some_of(unseen));
    Err(Problem::new(format!("this would delete {number} that the last refresh did not see: {names}")).hint(PLAN_AGAIN))
}

/// The attribute's new value. It keeps the old one while nothing is deleted, and else never repeats it.
pub fn announcement(survey: &Survey, scope: &Scope, prior: &Value) -> Result<Value, Problem> {
    let mut cells = checked(survey, scope)?;
    let (declared, present) = (survey.cells(|cell| cell.declared), survey.cells(|cell| cell.status.is_some()));
    cells.extend(scope.deletable().into_iter().filter(|cell| !declared.contains(cell) && !present.contains(cell)));
    let before = prior.get(ATTRIBUTE);
    if cells.is_empty() {
        return Ok(before.clone());
    }
    let mut digest = Sha256::new_with_prefix(before.as_str().unwrap_or_default());
    for cell in &cells {
        digest.update(format!("\n{cell}"));
    }
    Ok(Value::Text(format!("{} ({})", count(cells.len(), "stack instance"), hex::encode(&digest.finalize()[..8]))))
}

/// The same, for the apply, whose reading is later still than Terraform's last plan.
pub fn confirm(survey: &Survey, scope: &Scope, prior: &Value, planned: &Value) -> Result<Value, Problem> {
    let now = announcement(survey, scope, prior)?;
    if *planned.get(ATTRIBUTE) == Value::Unknown || *planned.get(ATTRIBUTE) == now {
        return Ok(now);
    }
    Err(not_announced())
}

/// Holds a second reading of the apply to the deletes that were confirmed on the first.
pub fn confirm_again(survey: &Survey, first: &Survey) -> Result<(), Problem> {
    let [now, confirmed] = [survey, first].map(|survey| survey.cells(|cell| cell.action == CellAction::Delete));
    if now.is_subset(&confirmed) { Ok(()) } else { Err(not_announced()) }
}

fn not_announced() -> Problem {
    Problem::new("the stack instances to delete are no longer those that the plan announced").hint(PLAN_AGAIN)
}

/// Refuses a mass delete that no edit of the configuration asks for, such as from an account list that was cut short or
/// an OU that was emptied, unless `max_deletes` allows it.
pub fn guard(plan: &Plan, arguments: &Arguments, scope: &Scope) -> Result<(), Problems> {
    let is_edited = arguments.accounts_url.is_none() && scope.selections != std::slice::from_ref(&arguments.selection);
    let consent = match arguments.max_deletes {
        None if is_edited => Consent::ANY_DELETE,
        max_deletes => Consent { allow_delete: true, max_deletes },
    };
    Problems::check(guard_refusals(plan, consent).iter().map(Problem::from).collect())
}
