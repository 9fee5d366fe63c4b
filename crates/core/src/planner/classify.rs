//! What becomes of each cell.

use std::rc::Rc;

use itertools::{EitherOrBoth, Itertools};

use super::definition::Propagation;
use super::input::SetInput;
use super::overrides::{Comparer, Comparison};
use super::way_back::is_only_marked;
use crate::model::{Cell, CellStatus, Detail, ObservedCell, OperationAction, OperationStatus};
use crate::operation_id::OperationKind;
use crate::plan::{Cause, CellAction};

/// A cell in scope.
pub(super) struct CellTask<'a> {
    pub cell: &'a Cell,
    pub state: Option<&'a ObservedCell>,
    pub action: CellAction,
    pub cause: Cause,
    /// Counted from 0.
    pub wave: usize,
    /// It goes after the others of its wave: see [`put_reached_first`].
    pub can_wait: bool,
    /// `None` when the cell's overrides are not ours to set in this run.
    pub overrides: Option<Rc<Comparison>>,
}

impl CellTask<'_> {
    pub fn deploys(&self) -> bool {
        matches!(self.action, CellAction::Create | CellAction::Update)
    }

    pub fn needs_list(&self) -> bool {
        self.overrides.as_ref().is_some_and(|overrides| overrides.needs_list())
    }
}

#[derive(Default)]
pub(super) struct Classified<'a> {
    /// In the order of their cells.
    pub tasks: Vec<CellTask<'a>>,
    /// Existing cells that the run neither deploys nor deletes. Those that AWS would skip are left out.
    pub untouched: Vec<&'a Cell>,
    /// Held cells, and cells outside a narrowed run, that an untracked definition reaches all the same.
    pub swept_along: usize,
}

impl Classified<'_> {
    pub fn deletes(&self) -> usize {
        self.tasks.iter().filter(|task| task.action == CellAction::Delete).count()
    }
}

/// Gives each cell that exists or is declared its fate. The first rule that fits decides:
///
/// 1. An untracked change reaches every cell that AWS can deploy to, even one that is held or outside the run. AWS would
///    not mark such a cell OUTDATED, so it could never be found and finished later.
/// 2. Any other cell outside a narrowed run is not in the plan at all. Nor, in a rollback, is one with no stack.
/// 3. A held cell is reported and left alone, and so is one that AWS cannot deploy to, unless it is detached on request.
/// 4. A declared cell is created or updated if it differs. An undeclared one is deleted if it is ours to delete, and
///    otherwise gets only our new definition.
///
/// Last, an approval turns any action that it does not hold into `NotApproved`.
///
/// Say a shared set declares A and B, B is held, and C is another owner's. A new template updates A and C, and leaves B
/// OUTDATED. A new tag instead updates all three, which is why it needs `--all-at-once`.
pub(super) fn classify<'a>(
    input: &'a SetInput<'a>,
    propagation: Propagation,
    comparer: &mut Comparer<'a>,
) -> Classified<'a> {
    let desired = input.desired;
    let existing = input.observed.into_iter().flat_map(|observed| &observed.cells);
    let declared = desired.declared_cells();
    let mut result = Classified::default();
    for pair in existing.merge_join_by(declared, |(existing, _), (declared, _)| existing.cmp(declared)) {
        let (cell, state, declared) = match pair {
            EitherOrBoth::Both((cell, state), (_, declared)) => (cell, Some(state), Some(declared)),
            EitherOrBoth::Left((cell, state)) => (cell, Some(state), None),
            EitherOrBoth::Right((cell, declared)) => (cell, None, Some(declared)),
        };
        let stuck = input.stuck(cell, state);
        let in_run = desired.run.contains(cell);
        let is_held = desired.is_held(cell);
        let mut overrides = None;
        let mut fate = match declared {
            _ if propagation == Propagation::Untracked
                && state.is_some()
                && stuck.is_none()
                && (is_held || !in_run) =>
            {
                result.swept_along += 1;
                Some((CellAction::Update, Cause::DefinitionChanged))
            }
            _ if !in_run => None,
            _ if desired.spec.is_way_back && state.is_none_or(|state| state.stack_id.is_none()) => None,
            Some(_) if is_held => Some((CellAction::None, Cause::Held)),
            Some(declared) => Some(stuck.map(|cause| stuck_fate(input, state, cause)).unwrap_or_else(|| {
                declared_fate(input, propagation, state, overrides.insert(comparer.compare(declared.overrides, state)))
            })),
            None => state
                .and_then(|state| undeclared_fate(input, propagation, cell, state, stuck))
                .map(|fate| if is_held { (CellAction::None, Cause::Held) } else { fate }),
        };
        if let (Some((action, _)), Some(left)) = (fate, input.work_left)
            && action != CellAction::None
            && left.action(cell) != Some(action)
        {
            fate = Some((CellAction::None, Cause::NotApproved));
        }
        if let Some((CellAction::Delete, cause)) = &mut fate
            && input.approval().is_some_and(|approval| approval.detached.contains(cell))
        {
            *cause = Cause::Detached;
        }
        // In a disabled region AWS does not skip the cell: it tries, and fails.
        let is_skipped = stuck.is_some_and(|cause| cause != Cause::RegionDisabled);
        if state.is_some() && !is_skipped && fate.is_none_or(|(action, _)| action == CellAction::None) {
            result.untouched.push(cell);
        }
        result.tasks.extend(fate.map(|(action, cause)| CellTask {
            cell,
            state,
            action,
            cause,
            wave: 0,
            can_wait: false,
            overrides,
        }));
    }
    if propagation == Propagation::Tracked && !input.is_saved_by_first_release() {
        put_reached_first(&mut result.tasks);
    }
    result
}

/// A new definition over a halted rollout most likely mends or undoes it. So it goes first to the cells that have the
/// halted one, and then to those that were only marked OUTDATED, and still run what they did before.
fn put_reached_first(tasks: &mut [CellTask<'_>]) {
    let is_marked = |task: &CellTask<'_>| task.deploys() && task.state.is_some_and(is_only_marked);
    if tasks.iter().any(is_marked) {
        tasks.iter_mut().for_each(|task| task.can_wait = is_marked(task) || task.action == CellAction::Create);
    }
}

fn stuck_fate(input: &SetInput<'_>, state: Option<&ObservedCell>, cause: Cause) -> (CellAction, Cause) {
    if input.options.forced.detach_stuck && state.is_some() {
        (CellAction::Delete, Cause::Detached)
    } else {
        (CellAction::None, cause)
    }
}

fn declared_fate(
    input: &SetInput<'_>,
    propagation: Propagation,
    state: Option<&ObservedCell>,
    overrides: &Comparison,
) -> (CellAction, Cause) {
    let Some(state) = state else { return (CellAction::Create, Cause::Missing) };
    let is_current = state.status == CellStatus::Current;
    let cause = if !is_current && state.stack_id.is_none() {
        return (CellAction::Create, Cause::NeverDeployed);
    } else if overrides.pending {
        Cause::KnownAfterApply
    } else if overrides.differs {
        Cause::OverridesChanged
    } else if !overrides.send.is_empty() && (is_current || input.options.forced.resend_hidden) {
        Cause::HiddenValueResent
    } else if propagation != Propagation::None {
        Cause::DefinitionChanged
    } else if input.options.forced.redeploy {
        Cause::Redeploy
    } else if is_current {
        return (CellAction::None, Cause::InSync);
    } else if input.desired.spec.ownership.definition.is_none() && awaits_definition(input, state) {
        return (CellAction::None, Cause::AwaitingDefinition);
    } else {
        behind(state)
    };
    (CellAction::Update, cause)
}

/// `None` for a cell that is someone else's, and needs nothing of the definition's owner.
fn undeclared_fate(
    input: &SetInput<'_>,
    propagation: Propagation,
    cell: &Cell,
    state: &ObservedCell,
    stuck: Option<Cause>,
) -> Option<(CellAction, Cause)> {
    let spec = &input.desired.spec;
    if input.desired.deletable.contains(cell) {
        return Some(match stuck {
            // `regions: all` has dropped it, and nobody has asked for that: the account may enable the region again.
            Some(cause @ Cause::RegionDisabled) if !spec.is_absent() => stuck_fate(input, Some(state), cause),
            // Only a delete that retains the stack gets a stuck cell out.
            Some(cause) if !spec.retain_stacks => stuck_fate(input, Some(state), cause),
            _ => (CellAction::Delete, Cause::Undeclared),
        });
    }
    if spec.deployed_definition().is_none() || stuck.is_some() {
        return None;
    }
    if propagation != Propagation::None {
        return Some((CellAction::Update, Cause::DefinitionChanged));
    }
    let rollout_failed = state
        .last_operation
        .as_deref()
        .and_then(OperationKind::of)
        .is_some_and(|kind| kind.is_definition() || kind == OperationKind::Rollout);
    let is_ours = state.status != CellStatus::Current
        && state.stack_id.is_some()
        && (awaits_definition(input, state) || rollout_failed);
    is_ours.then(|| (CellAction::Update, behind(state)))
}

fn behind(state: &ObservedCell) -> Cause {
    if matches!(state.detail, Detail::Failed | Detail::FailedImport) { Cause::Failed } else { Cause::Outdated }
}

/// Whether a cell that is not CURRENT has only been passed over by a rollout, or is in the middle of one.
fn awaits_definition(input: &SetInput<'_>, state: &ObservedCell) -> bool {
    match state.detail {
        Detail::Failed | Detail::FailedImport => false,
        Detail::Cancelled => !was_cancelled_by_put(input, state),
        _ => true,
    }
}

/// A cancelled cell may keep the id of an earlier operation, so any operation since may have cancelled it. It is taken for
/// a create or update of overrides only if nothing else could have.
fn was_cancelled_by_put(input: &SetInput<'_>, state: &ObservedCell) -> bool {
    let mut put_ended_early = false;
    for entry in input.observed.iter().flat_map(|observed| &observed.history) {
        let is_own = state.last_operation.as_deref() == Some(&entry.id);
        let may_have_cancelled =
            entry.status != OperationStatus::Succeeded && entry.action != OperationAction::DetectDrift;
        match OperationKind::of(&entry.id) {
            Some(OperationKind::Put) => put_ended_early |= may_have_cancelled,
            Some(kind) if kind.is_definition() && !is_own => return false,
            _ if may_have_cancelled => return false,
            _ => {}
        }
        if is_own {
            break;
        }
    }
    put_ended_early
}
