//! What becomes of each cell.

use std::rc::Rc;

use itertools::{EitherOrBoth, Itertools};

use super::Input;
use super::definition::Rollout;
use super::overrides::{Comparer, Comparison};
use crate::operation_id::Kind;
use crate::{Cause, Cell, CellAction, CellStatus, Detail, ObservedCell, OperationAction, OperationStatus};

/// A cell in scope.
pub(super) struct Task<'a> {
    pub cell: &'a Cell,
    pub state: Option<&'a ObservedCell>,
    pub action: CellAction,
    pub cause: Cause,
    /// Counted from 0.
    pub wave: usize,
    /// `None` when the cell's overrides are not ours to set in this run.
    pub overrides: Option<Rc<Comparison>>,
}

impl Task<'_> {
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
    pub tasks: Vec<Task<'a>>,
    /// Existing cells that the run neither deploys nor deletes. Stuck ones, which AWS skips, are left out.
    pub bystanders: Vec<&'a Cell>,
    /// Cells outside a narrowed run that a whole run would deploy.
    pub put_off: Vec<&'a Cell>,
    /// Held cells, and cells outside a narrowed run, that an untracked definition reaches all the same.
    pub swept_along: usize,
    /// An unfinished wave that narrowing or a hold would let the run pass by, counted from 0.
    pub skipped_wave: Option<usize>,
}

pub(super) fn classify<'a>(input: &'a Input<'a>, rollout: Rollout, comparer: &mut Comparer<'a>) -> Classified<'a> {
    let desired = input.desired;
    let existing = input.observed.into_iter().flat_map(|observed| &observed.cells);
    let declared = desired.cells.iter().filter(|_| !desired.spec.absent);
    let mut result = Classified::default();
    for pair in existing.merge_join_by(declared, |(existing, _), (declared, _)| existing.cmp(declared)) {
        let (cell, state, declared) = match pair {
            EitherOrBoth::Both((cell, state), (_, declared)) => (cell, Some(state), Some(declared)),
            EitherOrBoth::Left((cell, state)) => (cell, Some(state), None),
            EitherOrBoth::Right((cell, declared)) => (cell, None, Some(declared)),
        };
        let stuck = stuck(input, cell, state);
        let in_run = desired.run.contains(cell);
        let is_held = desired.holds.iter().any(|(area, _)| area.contains(cell));
        let mut overrides = None;
        let mut fate = match declared {
            _ if rollout == Rollout::Untracked && state.is_some() && stuck.is_none() && (is_held || !in_run) => {
                result.swept_along += 1;
                Some((CellAction::Update, Cause::DefinitionChanged))
            }
            declared if !in_run => {
                let is_behind =
                    rollout != Rollout::None || state.is_none_or(|state| state.status != CellStatus::Current);
                result.put_off.extend((declared.is_some() && is_behind && !is_held && stuck.is_none()).then_some(cell));
                None
            }
            Some(_) if is_held => Some((CellAction::None, Cause::Held)),
            Some(declared) => Some(stuck.map(|cause| stuck_fate(input, state, cause)).unwrap_or_else(|| {
                declared_fate(input, rollout, state, overrides.insert(comparer.compare(declared.overrides, state)))
            })),
            None => state
                .and_then(|state| undeclared_fate(input, rollout, cell, state, stuck))
                .map(|fate| if is_held { (CellAction::None, Cause::Held) } else { fate }),
        };
        if let (Some((action, _)), Some(approval)) = (fate, input.approval)
            && action != CellAction::None
            && approval.action(cell) != Some(action)
        {
            fate = Some((CellAction::None, Cause::NotApproved));
        }
        if let Some((CellAction::Delete, cause)) = &mut fate
            && input.approval.is_some_and(|approval| approval.detached.contains(cell))
        {
            *cause = Cause::Detached;
        }
        if state.is_some() && stuck.is_none() && fate.is_none_or(|(action, _)| action == CellAction::None) {
            result.bystanders.push(cell);
        }
        result.tasks.extend(fate.map(|(action, cause)| Task { cell, state, action, cause, wave: 0, overrides }));
    }
    result
}

/// Why AWS cannot deploy to the cell, if it cannot. The organization knows better than an old operation's result.
pub(super) fn stuck(input: &Input<'_>, cell: &Cell, state: Option<&ObservedCell>) -> Option<Cause> {
    if state.is_some_and(|state| state.status == CellStatus::Inoperable) {
        return Some(Cause::Inoperable);
    }
    let was_skipped =
        state.is_some_and(|state| state.detail == Detail::SkippedSuspendedAccount) && !input.options.redeploy;
    input.directory.is_active(cell.account).map_or(was_skipped, |active| !active).then_some(Cause::Suspended)
}

fn stuck_fate(input: &Input<'_>, state: Option<&ObservedCell>, cause: Cause) -> (CellAction, Cause) {
    if input.options.detach_stuck && state.is_some() {
        (CellAction::Delete, Cause::Detached)
    } else {
        (CellAction::None, cause)
    }
}

fn declared_fate(
    input: &Input<'_>,
    rollout: Rollout,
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
    } else if !overrides.send.is_empty() && (is_current || input.options.resend_hidden) {
        Cause::HiddenValueResent
    } else if rollout != Rollout::None {
        Cause::DefinitionChanged
    } else if input.options.redeploy {
        Cause::Redeploy
    } else if is_current {
        return (CellAction::None, Cause::InSync);
    } else if !input.desired.owns_definition() && awaits_definition(input, state) {
        return (CellAction::None, Cause::AwaitingDefinition);
    } else {
        behind(state)
    };
    (CellAction::Update, cause)
}

/// `None` for a cell that is someone else's, and needs nothing of the definition's owner.
fn undeclared_fate(
    input: &Input<'_>,
    rollout: Rollout,
    cell: &Cell,
    state: &ObservedCell,
    stuck: Option<Cause>,
) -> Option<(CellAction, Cause)> {
    let spec = &input.desired.spec;
    if input.desired.deletable.contains(cell) {
        return Some(match stuck {
            // Only a delete that retains the stack gets a stuck cell out.
            Some(cause) if !spec.retain_stacks => stuck_fate(input, Some(state), cause),
            _ => (CellAction::Delete, Cause::Undeclared),
        });
    }
    if spec.absent || spec.definition.is_none() || stuck.is_some() {
        return None;
    }
    if rollout != Rollout::None {
        return Some((CellAction::Update, Cause::DefinitionChanged));
    }
    let rollout_failed = state
        .last_operation
        .as_deref()
        .and_then(Kind::of)
        .is_some_and(|kind| kind.is_definition() || kind == Kind::Rollout);
    let is_ours = state.status != CellStatus::Current
        && state.stack_id.is_some()
        && (awaits_definition(input, state) || rollout_failed);
    is_ours.then(|| (CellAction::Update, behind(state)))
}

fn behind(state: &ObservedCell) -> Cause {
    if matches!(state.detail, Detail::Failed | Detail::FailedImport) { Cause::Failed } else { Cause::Outdated }
}

/// Whether a cell that is not CURRENT has only been passed over by a rollout, or is in the middle of one.
fn awaits_definition(input: &Input<'_>, state: &ObservedCell) -> bool {
    match state.detail {
        Detail::Failed | Detail::FailedImport => false,
        Detail::Cancelled => !was_cancelled_by_put(input, state),
        _ => true,
    }
}

/// A cancelled cell may keep the id of an earlier operation, so any operation since may have cancelled it. It is taken for
/// a create or update of overrides only if nothing else could have.
fn was_cancelled_by_put(input: &Input<'_>, state: &ObservedCell) -> bool {
    let mut put_ended_early = false;
    for entry in input.observed.iter().flat_map(|observed| &observed.history) {
        let is_own = state.last_operation.as_deref() == Some(&entry.id);
        let may_have_cancelled =
            entry.status != OperationStatus::Succeeded && entry.action != OperationAction::DetectDrift;
        match Kind::of(&entry.id) {
            Some(Kind::Put) => put_ended_early |= may_have_cancelled,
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
