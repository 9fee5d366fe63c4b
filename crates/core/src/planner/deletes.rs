//! The delete phase.

use std::collections::{BTreeMap, BTreeSet};

use super::address::{Block, Naming, blocks};
use super::classify::CellTask;
use super::sequence::Sequence;
use super::targets::targets_of;
use crate::diagnostic::{Problem, some_of};
use crate::model::{Cell, ObservedCell, OuTarget};
use crate::operation_id::{OperationKind, Sequel};
use crate::plan::{Api, Call, CallStep, Cause, CellAction, Phase, SetChange, SetWrite};

pub(super) fn add_deletes(sequence: &mut Sequence<'_>) -> Result<(), Problem> {
    let Some(observed) = sequence.input.observed else { return Ok(()) };
    let desired = sequence.input.desired;
    let tasks: Vec<&CellTask<'_>> =
        sequence.cells.tasks.iter().filter(|task| task.action == CellAction::Delete).collect();
    let last_wave = tasks.iter().map(|task| task.wave).max().unwrap_or_default();
    let mut filtered: BTreeMap<(usize, bool), Vec<&Cell>> = BTreeMap::new();
    let mut unfiltered: BTreeMap<OuTarget, Vec<Cell>> = BTreeMap::new();
    for task in &tasks {
        let retain = desired.spec.retain_stacks || task.cause == Cause::Detached;
        let may_go_last = task.wave == last_wave && retain == desired.spec.retain_stacks;
        match sequence.targets.disarm_reaching(task).filter(|_| may_go_last) {
            Some(target) => unfiltered.entry(target).or_default().push(task.cell.clone()),
            None => filtered.entry((task.wave, retain)).or_default().push(task.cell),
        }
    }
    for ((wave, retain), cells) in filtered {
        for block in blocks(sequence.input, &cells, Naming::Reported)? {
            sequence.calls.push(delete(sequence, wave, &block, retain));
        }
    }
    let deletes_set = desired.spec.removes_set()
        && desired.run.is_everything()
        && tasks.len() == observed.cells.len()
        && sequence.input.allows(SetChange::Deletion);
    if deletes_set {
        // The targets go with the set, so none needs a call for itself alone.
        sequence.targets.disarms.retain(|target| unfiltered.contains_key(target));
    }
    add_disarms(sequence, last_wave, unfiltered);
    if deletes_set {
        let step = CallStep::untargeted(
            Api::DeleteStackSet,
            Phase::Delete,
            Ok(SetWrite::DeleteSet),
            sequence.record(OperationKind::Delete),
            "the set is to be absent".into(),
        );
        sequence.calls.push(CallStep { change: Some(SetChange::Deletion), ..step });
    }
    Ok(())
}

/// These come after every other delete, so that they reach no cell but their own.
fn add_disarms(sequence: &mut Sequence<'_>, wave: usize, mut cells_of: BTreeMap<OuTarget, Vec<Cell>>) {
    for block in sequence.targets.blocks(&sequence.targets.disarms) {
        let mut cells: Vec<Cell> = targets_of(&block).filter_map(|target| cells_of.remove(&target)).flatten().collect();
        cells.sort_unstable();
        let mut step = delete(sequence, wave, &block, sequence.input.desired.spec.retain_stacks);
        step.operation.accounts = BTreeSet::from_iter(cells.iter().map(|cell| cell.account)).into_iter().collect();
        sequence.cover(&mut step, wave, cells);
        let separator = if step.cells.is_empty() { "" } else { "; " };
        let ous = some_of(block.ous.iter().map(|ou| sequence.input.directory.label(ou)));
        step.operation.reason += &format!("{separator}stops targeting {ous}");
        sequence.calls.push(step);
    }
}

fn delete(sequence: &Sequence<'_>, wave: usize, block: &Block, retain_stacks: bool) -> CallStep {
    let call = Call::DeleteInstances { address: block.address(), retain_stacks };
    let mut step =
        sequence.targeted(Api::DeleteStackInstances, wave, block, Ok(call), sequence.record(OperationKind::Delete));
    step.operation.retain_stacks = Some(retain_stacks);
    step
}

/// Has each delete's id say what is to follow it. Cells that are held or outside the run keep the removal open.
pub(super) fn record_sequels(sequence: &mut Sequence<'_>) {
    let input = sequence.input;
    let is_put_off = |(cell, state): (&Cell, &ObservedCell)| {
        input.desired.is_to_go(cell)
            && (input.desired.is_held(cell) || !input.desired.run.contains(cell))
            && input.stuck(cell, Some(state)).is_none()
    };
    let has_deletes = sequence.calls.iter().any(|call| call.operation.api == Api::DeleteStackInstances);
    let stays_open = has_deletes && input.observed.iter().flat_map(|observed| &observed.cells).any(is_put_off);
    let mut sequel = if stays_open { Sequel::MoreDeletes } else { Sequel::Nothing };
    for call in sequence.calls.iter_mut().rev() {
        let is_delete = call.operation.api == Api::DeleteStackInstances;
        call.record.sequel = is_delete.then_some(sequel);
        sequel = sequel.max(if is_delete && !call.cells.is_empty() { Sequel::MoreDeletes } else { Sequel::OtherCalls });
    }
}
