//! The deploy phase: the definition, then each wave's updates and creates.

use std::collections::{BTreeMap, BTreeSet};

use super::address::{Block, Naming, blocks};
use super::classify::Task;
use super::definition::Rollout;
use super::sequence::Sequence;
use super::step::{ArgumentList, Part, Phase, Step, Work};
use crate::call::Call;
use crate::desired::{Wanted, WantedValues, read_back};
use crate::operation_id::{Claim, Kind, Level, OperationId};
use crate::words::some_of;
use crate::{Api, Cell, CellAction, CellStatus, Detail, ObservedCell, OperationStatus, Problem};

const NEW_PARAMETER: &str = "a new parameter must reach an instance before it can be overridden there";

/// Within a wave, in this order.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Batch<'a> {
    /// Brings cells up to the definition, leaving their overrides.
    Rollout,
    Update(&'a WantedValues),
    Create(&'a WantedValues),
}

impl<'a> Sequence<'a> {
    pub fn add_deploys(&mut self) -> Result<(), Problem> {
        let tasks: Vec<&Task<'_>> = self.cells.tasks.iter().filter(|task| task.deploys()).collect();
        let parameter_in_flight = self.parameter_in_flight();
        let carried = self.add_definition(&tasks, parameter_in_flight)?;
        let mut batches: BTreeMap<(usize, Batch<'_>), Vec<&Cell>> = BTreeMap::new();
        let mut members = Vec::new();
        for task in tasks {
            let is_carried = carried.contains(task.cell);
            let mut add = |batch| members.push(((task.wave, batch), task.cell));
            if !is_carried && (task.overrides.is_none() || self.needs_parameter_first(task, parameter_in_flight)) {
                add(Batch::Rollout);
            }
            match &task.overrides {
                Some(overrides) if is_carried && !overrides.needs_list() => {}
                Some(overrides) if task.action == CellAction::Create => add(Batch::Create(&overrides.wanted)),
                Some(overrides) => add(Batch::Update(&overrides.wanted)),
                None => {}
            }
        }
        // Neighbours mostly share a batch, and a search for each would compare many lists of overrides.
        for alike in members.chunk_by(|a, b| a.0 == b.0) {
            batches.entry(alike[0].0).or_default().extend(alike.iter().map(|(_, cell)| *cell));
        }
        let mut calls = Vec::new();
        for ((wave, batch), cells) in batches {
            let is_create = matches!(batch, Batch::Create(_));
            for mut block in blocks(self.input, &cells, if is_create { Naming::Declared } else { Naming::Reported })? {
                if is_create && block.filter.is_some() {
                    self.targets.create(&mut block);
                }
                calls.push((wave, batch, block));
            }
        }
        let creates =
            calls.iter_mut().filter(|(_, batch, _)| matches!(batch, Batch::Create(_))).map(|(_, _, block)| block);
        let arming = self.targets.arm_rest(self.definition.auto_deployment.enabled, creates);
        for (wave, batch, block) in calls {
            self.steps.push(match batch {
                Batch::Rollout => self.rollout(wave, &block),
                Batch::Update(wanted) => self.put(Api::UpdateStackInstances, wave, &block, wanted),
                Batch::Create(wanted) => self.put(Api::CreateStackInstances, wave, &block, wanted),
            });
        }
        for block in arming {
            let mut step =
                self.put(Api::CreateStackInstances, self.input.desired.waves.len(), &block, &WantedValues::new());
            let ous = some_of(block.ous.iter().map(|ou| self.input.directory.label(ou)));
            step.operation.reason = format!("targets {ous} for accounts that join later");
            self.steps.push(step);
        }
        Ok(())
    }

    /// Whether some cells may still lack a parameter that an earlier run gave the set.
    fn parameter_in_flight(&self) -> bool {
        let Some(observed) = self.input.observed else { return false };

        let last_definition =
            observed.history.iter().filter_map(|entry| Kind::of(&entry.id)).find(|kind| kind.is_definition());
        last_definition == Some(Kind::DefinitionWithNewParameter)
            && observed.cells.values().any(|state| state.status == CellStatus::Outdated)
    }

    fn is_new_parameter(&self, key: &str) -> bool {
        let old = self.input.observed.and_then(|observed| observed.template.as_ref());
        self.definition.template_changes && old.is_none_or(|old| !old.parameters().contains_key(key))
    }

    fn needs_parameter_first(&self, task: &Task<'_>, parameter_in_flight: bool) -> bool {
        let (Some(state), Some(overrides), CellAction::Update) = (task.state, &task.overrides, task.action) else {
            return false;
        };
        let twice = self.input.approval.and_then(|approval| approval.twice.as_ref());
        let may_go_twice = twice.is_none_or(|cells| cells.contains(task.cell));
        let may_lack_any = parameter_in_flight
            && may_go_twice
            && state.status != CellStatus::Current
            && !self.was_only_cancelled(state, &overrides.wanted);
        overrides.added.iter().any(|key| may_lack_any || self.is_new_parameter(key))
    }

    /// Whether what AWS cancelled was the sending of these overrides, which a run makes only once the cell has their
    /// parameters. A cancelled cell may keep its earlier id, so then no other kind of operation may have fallen short.
    fn was_only_cancelled(&self, state: &ObservedCell, wanted: &WantedValues) -> bool {
        let (Detail::Cancelled, Some(observed), Some(last)) =
            (state.detail, self.input.observed, &state.last_operation)
        else {
            return false;
        };
        let definition = observed.history.iter().position(|entry| Kind::of(&entry.id).is_some_and(Kind::is_definition));
        let since = &observed.history[..definition.map_or(0, |index| index + 1)];
        let claim = Some(Claim::sent(&read_back(wanted)));
        let sends_these = |id: &str| OperationId::parse(id).is_some_and(|id| id.record.claim == claim);
        let mut cut_short = since.iter().filter(|entry| entry.status != OperationStatus::Succeeded);
        since.iter().any(|entry| entry.id == **last)
            && (sends_these(last)
                || (cut_short.clone().any(|entry| sends_these(&entry.id))
                    && cut_short.all(|entry| Kind::of(&entry.id) == Some(Kind::Put))))
    }

    /// Sends the definition, and gives the cells that it deploys.
    fn add_definition(&mut self, tasks: &[&'a Task<'a>], parameter_in_flight: bool) -> Result<BTreeSet<Cell>, Problem> {
        if self.definition.rollout == Rollout::None {
            return Ok(BTreeSet::new());
        }
        let staying = self.cells.tasks.iter().filter(|task| task.action != CellAction::Delete);
        let wave = staying.map(|task| task.wave).min().unwrap_or_default();
        let existing: Vec<&Task<'_>> = tasks.iter().copied().filter(|task| task.state.is_some()).collect();
        let in_wave = || existing.iter().filter(|task| task.wave == wave);
        let fit = in_wave().filter(|task| !task.needs_list() || self.needs_parameter_first(task, parameter_in_flight));
        let fit: Vec<&Cell> = fit.map(|task| task.cell).collect();
        let is_untracked = self.definition.rollout == Rollout::Untracked;
        let (block, why_twice) = if self.cells.bystanders.is_empty() && (is_untracked || fit.len() == existing.len()) {
            (None, if is_untracked { "this change must reach every instance at once" } else { NEW_PARAMETER })
        } else if let (false, Some(first)) = (is_untracked, in_wave().next()) {
            let (cells, why) =
                if fit.is_empty() { (vec![first.cell], "UpdateStackSet needs a target") } else { (fit, NEW_PARAMETER) };
            (
                blocks(self.input, &cells, Naming::Reported)?
                    .into_iter()
                    .rev()
                    .max_by_key(|block| block.rectangle.size()),
                why,
            )
        } else {
            self.lacks_carrier = true;
            return Ok(BTreeSet::new());
        };

        self.versions = self.definition.parameters.versions_after.clone();
        let mut keys = self.input.desired.template.iter().flat_map(|template| template.parameters().keys());
        let adds_parameter = parameter_in_flight || keys.any(|key| self.is_new_parameter(key));
        let kind = if adds_parameter { Kind::DefinitionWithNewParameter } else { Kind::Definition };
        let address = block.as_ref().map(Block::address);
        let call = self.definition.call(self.input).map(|definition| Call::UpdateSet { definition, address });
        let mut step = match &block {
            Some(block) => {
                let cells: Vec<Cell> = block.rectangle.cells().collect();
                let mut record = self.keeping_record(kind, cells.iter());
                record.claim = record.claim.map(|claim| claim.only_for(&cells));
                self.targeted(Api::UpdateStackSet, wave, block, call, record)
            }
            None => {
                let stays = |cell: &&Cell| self.task(cell).is_none_or(|task| task.action != CellAction::Delete);
                let record = self.keeping_record(kind, self.existing_cells().filter(stays));
                let mut step = Step::untargeted(
                    Api::UpdateStackSet,
                    Phase::Deploy,
                    call.map(Work::Operation),
                    record,
                    String::new(),
                );
                let all = self.input.observed.iter().flat_map(|observed| observed.cells.keys());
                step.regions = all.filter(stays).map(|cell| cell.region.clone()).collect();
                self.cover(&mut step, wave, existing.iter().map(|task| task.cell.clone()).collect());
                step
            }
        };
        step.part = Some(Part::Definition);
        step.operation.reason = format!("changes {}", self.definition.summary(Part::Definition));
        self.note_second_deployment(&mut step, why_twice);
        let carried = step.cells.iter().cloned().collect();
        self.steps.push(step);
        Ok(carried)
    }

    fn rollout(&self, wave: usize, block: &Block) -> Step {
        let record = self.keeping_record(Kind::Rollout, block.rectangle.cells().collect::<Vec<_>>().iter());
        let call = Call::UpdateInstances { address: block.address(), overrides: None };
        let mut step = self.targeted(Api::UpdateStackInstances, wave, block, Ok(call), record);
        self.note_second_deployment(&mut step, NEW_PARAMETER);
        step
    }

    /// Creates or updates cells with their full list of overrides. A hidden value is sent if any of the cells needs it.
    fn put(&self, api: Api, wave: usize, block: &Block, wanted: &WantedValues) -> Step {
        let cells: Vec<Cell> = block.rectangle.cells().collect();
        let comparisons = cells.iter().filter_map(|cell| self.task(cell)?.overrides.as_ref());
        let send: BTreeSet<&String> = comparisons.flat_map(|overrides| &overrides.send).collect();
        let mut record = self.record(Kind::Put);
        record.versions.extend(self.held_versions(cells.iter()));
        let mut arguments = ArgumentList::default();
        for (key, value) in wanted {
            match value {
                Wanted::Hidden(_) if !send.contains(key) => arguments.keep(key),
                Wanted::Hidden(hidden) => {
                    record.versions.extend(hidden.tagged_version(Level::Override, key));
                    arguments.send(key, value);
                }
                _ => arguments.send(key, value),
            }
        }
        record.claim = Some(Claim::sent(&read_back(wanted)));
        let address = block.address();
        let call = arguments.finish().map(|overrides| match api {
            Api::CreateStackInstances => Call::CreateInstances { address, overrides },
            _ => Call::UpdateInstances { address, overrides: Some(overrides) },
        });
        let mut step = self.targeted(api, wave, block, call, record);
        step.operation.overrides =
            Some(wanted.iter().map(|(key, value)| (key.clone(), value.shown().to_owned())).collect());
        step
    }
}
