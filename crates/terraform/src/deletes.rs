//! Holds an apply to the deletes that its plan announced.
//!
//! A provider cannot pass anything from the plan that was shown to the apply, except in planned values, which Terraform
//! will not let change. So the cells to delete go into `announced_deletes`, as a count and a digest. They are counted
//! from the refreshed state, not from AWS as it is now, so that a cell which has gone meanwhile does not stop the apply.

use std::collections::BTreeSet;

use sha2::{Digest, Sha256};
use stackfleet_core::diagnostic::{Problem, count, some_of};
use stackfleet_core::model::Cell;
use stackfleet_core::plan::{CellAction, Consent};

use crate::plugin::Value;
use crate::survey::Survey;

pub const ATTRIBUTE: &str = "announced_deletes";

pub const PLAN_AGAIN: &str = "nothing was changed: plan again, with a refresh";

/// What the last refresh saw.
pub struct Refreshed<'a> {
    pub cells: &'a BTreeSet<Cell>,
    /// Those of them that go unless they are declared.
    pub deletable: BTreeSet<Cell>,
}

/// To delete what was checked, and no more.
pub fn consent(survey: &Survey, refreshed: &Refreshed) -> Result<Consent, Problem> {
    Ok(Consent { allow_delete: true, max_deletes: Some(checked(survey, refreshed)?.len()) })
}

/// The cells that the plan deletes, all of which the last refresh saw.
fn checked(survey: &Survey, refreshed: &Refreshed) -> Result<BTreeSet<Cell>, Problem> {
    let deletes = survey.cells(|cell| cell.action == CellAction::Delete);
    let unseen: Vec<&Cell> = deletes.difference(refreshed.cells).collect();
    if unseen.is_empty() {
        return Ok(deletes);
    }
    let (number, names) = (count(unseen.len(), "stack instance"), some_of(unseen));
    Err(Problem::new(format!("this would delete {number} that the last refresh did not see: {names}")).hint(PLAN_AGAIN))
}

/// The attribute's new value. It keeps the old one while nothing is deleted, and else never repeats it.
pub fn announcement(survey: &Survey, refreshed: &Refreshed, prior: &Value) -> Result<Value, Problem> {
    let mut cells = checked(survey, refreshed)?;
    let (declared, present) = (survey.cells(|cell| cell.declared), survey.cells(|cell| cell.status.is_some()));
    cells
        .extend(refreshed.deletable.iter().filter(|cell| !declared.contains(cell) && !present.contains(cell)).cloned());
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
pub fn confirm(survey: &Survey, refreshed: &Refreshed, prior: &Value, planned: &Value) -> Result<Value, Problem> {
    let now = announcement(survey, refreshed, prior)?;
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
