//! An instance that one resource drops and another declares changes hands. It is never left missing.
//!
//! A resource spares what it knows another to declare. One that declares what another may delete first takes part in
//! the apply, and so creates it again. There are two occasions to learn either:
//!
//! - The apply. Terraform plans a resource again just before it applies it, and that declares its cells. A resource
//!   waits for those that were started along with it before it deletes.
//! - The plan, which alone sees the resources that do not change. Only a refresh, or the plan of a destroy, can pass
//!   anything on to the apply. So of two resources that hold one cell, the one refreshed later waits for the other's
//!   plan, and then either stores the cell as spared or puts itself out of sync.
//!
//! Say B's account moves from the OU of `old` to that of `new`, which finds B as it should be and has nothing to do. If
//! `new` is planned first, the refresh of `old` stores that B is spared. Otherwise the refresh of `new` sees that B is
//! dropped, so `new` joins the apply and declares B there. Only if `old` also ends its apply before `new` is started,
//! as when `new` depends on it, is B deleted and created again.

use stackfleet_core::diagnostic::{Problem, Problems, count};
use stackfleet_engine::Prepared;
use tokio::time::Instant;

use super::scope::{Scope, set_id};
use super::targets::DeclaredTargets;
use crate::claims::Cells;
use crate::messages::{cell_list, refuse_contested};
use crate::plugin::{Diagnostics, Object};
use crate::session::Session;
use crate::survey::Survey;

/// Stores what others declare of the resource's cells. True if it must join the apply, since one of its own may go.
pub async fn after_refresh(session: &Session, set_id: &str, survey: &Survey, scope: &mut Scope) -> bool {
    session.claims.await_other_holders(set_id, &scope.cells).await;
    let declared = survey.cells(|cell| cell.declared);
    session.claims.with(set_id, |ledger| {
        scope.spared = ledger.declared(&scope.cells);
        !ledger.dropped(&declared).is_empty()
    })
}

/// For a plan that touches no cell.
pub fn declare_at_rest(session: &Session, set_id: &str, held: &Cells) -> Result<(), Problem> {
    refuse_contested(&session.claims.with(set_id, |ledger| ledger.purged(held)))?;
    refuse_lost(&session.claims.with(set_id, |ledger| {
        ledger.declare_at_rest(held);
        ledger.lost(held)
    }))
}

/// Gives the cells that another resource has dropped.
pub fn declare(
    session: &Session,
    set_id: &str,
    survey: &Survey,
    selection: &DeclaredTargets,
) -> Result<Cells, Problem> {
    let declared = survey.cells(|cell| cell.declared);
    refuse_contested(&session.claims.with(set_id, |ledger| ledger.purged(&declared)))?;
    Ok(session.claims.with(set_id, |ledger| {
        let dropped = ledger.dropped(&declared);
        ledger.declare(declared, selection.ou_targets());
        dropped
    }))
}

/// For a plan that deletes `cells`, or may. Gives those that another resource declares.
pub fn plan_to_drop(session: &Session, set_id: &str, cells: &Cells) -> Result<Cells, Problem> {
    let (lost, declared) = session.claims.with(set_id, |ledger| {
        ledger.note_dropped(cells);
        (ledger.lost(cells), ledger.declared(cells))
    });
    refuse_lost(&lost).map(|()| declared)
}

/// Only without a refresh can one resource drop what another has settled on.
fn refuse_lost(lost: &Cells) -> Result<(), Problem> {
    if lost.is_empty() {
        return Ok(());
    }
    let number = count(lost.len(), "stack instance");
    Err(Problem::new(format!("one resource would delete {number} that another declares:\n{}", cell_list(lost)))
        .hint("plan again, with a refresh, which hands them over"))
}

/// The resource with what its destroy is to spare. What its refresh stored does not count: before `terraform destroy`,
/// that follows a plan of resources which are about to go as well.
pub async fn plan_destroy(session: &Session, prior: &Object) -> Result<Object, Problems> {
    let Some(mut scope) = Scope::of(prior)? else { return Ok(prior.clone()) };
    let (claims, set_id) = (&session.claims, set_id(&prior.value));
    let planning = claims.begin_plan(set_id, &scope.cells);
    claims.with(set_id, |ledger| ledger.give_up(&scope.cells));
    drop(planning);
    claims.await_quiet(Instant::now()).await;
    scope.spared = claims.with(set_id, |ledger| ledger.declared(&scope.cells));
    Ok(Object { value: prior.value.clone(), private: scope.to_private() })
}

/// Just before an apply that was called at `since` deletes: takes out of `scope` what others declare by now. True if
/// there was any, so that `prepared` no longer holds.
pub async fn spare(
    session: &Session,
    set_id: &str,
    prepared: &Prepared,
    scope: &mut Scope,
    since: Instant,
) -> Result<bool, Problems> {
    let going = Survey::of(prepared).dropped();
    let disarms: Vec<_> = prepared.plan().stack_sets.iter().flat_map(|set| set.disarms.clone()).collect();
    if going.is_empty() && disarms.is_empty() {
        return Ok(false);
    }
    let quiet = async {
        session.claims.await_quiet(since).await;
        Ok(())
    };
    session.until_stopped(quiet).await?;
    let (cells, targets) =
        session.claims.with(set_id, |ledger| (ledger.give_up(&going), ledger.declared_targets(&disarms)));
    let spares_any = !cells.is_empty() || !targets.is_empty();
    scope.spared.extend(cells);
    scope.spared_targets = targets;
    Ok(spares_any)
}

pub fn report_spared(set: &impl std::fmt::Display, spared: &Cells, diagnostics: &mut Diagnostics) {
    if !spared.is_empty() {
        diagnostics.warn(
            format!("Stack instances of {set}: {} left to another resource", count(spared.len(), "instance")),
            format!("Another resource declares these, so they are not deleted.\n{}", cell_list(spared)),
        );
    }
}

pub fn report_contested(set: &impl std::fmt::Display, cells: &Cells, diagnostics: &mut Diagnostics) {
    if !cells.is_empty() {
        diagnostics.warn(
            format!("Stack instances of {set}: {} may change hands", count(cells.len(), "instance")),
            format!(
                "One resource drops these and another declares them.\n{}\n\nTheir stacks stay, unless the one that \
                 drops them is applied before the other is started: then they are deleted and created again. To rule \
                 that out, give the one that drops them a depends_on on the other, and destroy it only in a later apply.",
                cell_list(cells)
            ),
        );
    }
}
