//! The delete phase.

use std::collections::{BTreeMap, BTreeSet};

use super::address::{Block, Naming, blocks};
use super::classify::Task;
use super::sequence::Sequence;
use super::step::{Part, Phase, Step, Work};
use super::targets::targets_of;
use crate::call::Call;
use crate::operation_id::Kind;
use crate::words::some_of;
use crate::{Api, Cause, Cell, CellAction, OuTarget, Problem};

impl Sequence<'_> {
    pub fn add_deletes(&mut self) -> Result<(), Problem> {
        let Some(observed) = self.input.observed else { return Ok(()) };
        let desired = self.input.desired;
        let tasks: Vec<&Task<'_>> = self.cells.tasks.iter().filter(|task| task.action == CellAction::Delete).collect();
        let last_wave = tasks.iter().map(|task| task.wave).max().unwrap_or_default();
        let mut filtered: BTreeMap<(usize, bool), Vec<&Cell>> = BTreeMap::new();
        let mut unfiltered: BTreeMap<OuTarget, Vec<Cell>> = BTreeMap::new();
        for task in &tasks {
            let retain = desired.spec.retain_stacks || task.cause == Cause::Detached;
            let may_go_last = task.wave == last_wave && retain == desired.spec.retain_stacks;
            match self.targets.disarm_reaching(task).filter(|_| may_go_last) {
                Some(target) => unfiltered.entry(target).or_default().push(task.cell.clone()),
                None => filtered.entry((task.wave, retain)).or_default().push(task.cell),
            }
        }
        for ((wave, retain), cells) in filtered {
            for block in blocks(self.input, &cells, Naming::Reported)? {
                self.steps.push(self.delete(wave, &block, retain));
            }
        }
        let deletes_set = desired.spec.absent
            && desired.owns_definition()
            && desired.run.is_everything()
            && tasks.len() == observed.cells.len()
            && self.input.allows(Part::Deletion);
        if deletes_set {
            // The targets go with the set, so none needs a call for itself alone.
            self.targets.disarms.retain(|target| unfiltered.contains_key(target));
        }
        self.add_disarms(last_wave, unfiltered);
        if deletes_set {
            let step = Step::untargeted(
                Api::DeleteStackSet,
                Phase::Delete,
                Ok(Work::DeleteSet),
                self.record(Kind::Delete),
                "the set is to be absent".into(),
            );
            self.steps.push(Step { part: Some(Part::Deletion), ..step });
        }
        Ok(())
    }

    /// These come after every other delete, so that they reach no cell but their own.
    fn add_disarms(&mut self, wave: usize, mut cells_of: BTreeMap<OuTarget, Vec<Cell>>) {
        for block in self.targets.blocks(&self.targets.disarms) {
            let mut cells: Vec<Cell> =
                targets_of(&block).filter_map(|target| cells_of.remove(&target)).flatten().collect();
            cells.sort_unstable();
            let mut step = self.delete(wave, &block, self.input.desired.spec.retain_stacks);
            step.operation.accounts = BTreeSet::from_iter(cells.iter().map(|cell| cell.account)).into_iter().collect();
            self.cover(&mut step, wave, cells);
            let separator = if step.cells.is_empty() { "" } else { "; " };
            let ous = some_of(block.ous.iter().map(|ou| self.input.directory.label(ou)));
            step.operation.reason += &format!("{separator}stops targeting {ous}");
            self.steps.push(step);
        }
    }

    fn delete(&self, wave: usize, block: &Block, retain_stacks: bool) -> Step {
        let call = Call::DeleteInstances { address: block.address(), retain_stacks };
        let mut step = self.targeted(Api::DeleteStackInstances, wave, block, Ok(call), self.record(Kind::Delete));
        step.operation.retain_stacks = Some(retain_stacks);
        step
    }
}
