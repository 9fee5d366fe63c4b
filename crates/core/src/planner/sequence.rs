//! From each cell's fate to the steps that bring it about, in order.

use std::collections::{BTreeMap, BTreeSet, HashMap};

use super::Input;
use super::address::Block;
use super::classify::{Classified, Task};
use super::definition::DefinitionDiff;
use super::step::{Lack, Part, Phase, Step, Work};
use super::targets::Targets;
use crate::call::Call;
use crate::desired::{WantedValues, versions};
use crate::operation_id::{Claim, Kind, Level, OperationId, Record, VersionTag, Versions};
use crate::words::{count, number};
use crate::{AccountId, Api, Cause, Cell, CellStatus, Problem};

pub(super) struct Sequence<'a> {
    pub input: &'a Input<'a>,
    pub definition: &'a DefinitionDiff,
    pub cells: &'a Classified<'a>,
    pub targets: Targets<'a>,
    pub has_waves: bool,
    pub steps: Vec<Step>,
    /// The versions of the set's hidden parameters after the steps so far.
    pub versions: Versions,
    /// The definition changes, and no cell may carry it.
    pub lacks_carrier: bool,
    /// Steps look up each of their cells several times, and a search of all the tasks would be most of their cost.
    tasks_of: HashMap<AccountId, &'a [Task<'a>]>,
    /// The versioned values in each of the declared sets of overrides, and in any of them.
    declared_tags: Vec<Vec<VersionTag>>,
    all_tags: Vec<VersionTag>,
}

impl<'a> Sequence<'a> {
    pub fn new(
        input: &'a Input<'a>,
        definition: &'a DefinitionDiff,
        cells: &'a Classified<'a>,
        has_waves: bool,
    ) -> Self {
        let by_account = cells.tasks.chunk_by(|a, b| a.cell.account == b.cell.account);
        let tags_of = |wanted: &WantedValues| versions(wanted, Level::Override).map(|(tag, _)| tag).collect();
        let declared_tags: Vec<Vec<VersionTag>> = input.desired.overrides.iter().map(tags_of).collect();
        Self {
            input,
            definition,
            cells,
            targets: Targets::new(input, &cells.tasks),
            has_waves,
            steps: Vec::new(),
            versions: definition.parameters.versions_before.clone(),
            lacks_carrier: false,
            tasks_of: by_account.map(|tasks| (tasks[0].cell.account, tasks)).collect(),
            all_tags: BTreeSet::from_iter(declared_tags.iter().flatten().copied()).into_iter().collect(),
            declared_tags,
        }
    }

    pub fn build(&mut self) -> Result<(), Problem> {
        self.add_deletes()?;
        match self.input.observed {
            _ if self.input.desired.spec.absent => return Ok(()),
            Some(_) => self.add_settings(),
            None => self.add_creation(),
        }
        self.add_deploys()
    }

    fn add_creation(&mut self) {
        self.versions = self.definition.parameters.versions_after.clone();
        let work = self.definition.new_set(self.input).map(Work::CreateSet);
        let step = Step::untargeted(
            Api::CreateStackSet,
            Phase::Deploy,
            work,
            self.record(Kind::Definition),
            "the set does not exist".into(),
        );
        self.steps.push(Step { part: Some(Part::Creation), ..step });
    }

    /// Settings go before everything else, unless one needs another set to be deployed first.
    fn add_settings(&mut self) {
        let has_deletes = !self.steps.is_empty();
        let mut position = 0;
        for (part, setting) in &self.definition.settings {
            let access = self.definition.held_access.clone();
            let work = setting.clone().map(|setting| Work::Operation(Call::UpdateSetting { setting, access }));
            let phase = if has_deletes && work.is_ok() { Phase::Delete } else { Phase::Deploy };
            let reason = format!("{} changes, which needs a call of its own", self.definition.summary(*part));
            let record = self.keeping_record(Kind::Setting, self.existing_cells());
            let step = Step { part: Some(*part), ..Step::untargeted(Api::UpdateStackSet, phase, work, record, reason) };
            if phase == Phase::Delete {
                self.steps.insert(position, step);
                position += 1;
            } else {
                self.steps.push(step);
            }
        }
    }

    pub fn record(&self, kind: Kind) -> Record {
        Record { kind, claim: None, versions: self.versions.clone() }
    }

    pub fn task(&self, cell: &Cell) -> Option<&'a Task<'a>> {
        let tasks = *self.tasks_of.get(&cell.account)?;
        tasks.get(tasks.binary_search_by(|task| task.cell.region.cmp(&cell.region)).ok()?)
    }

    /// The cells that an untargeted operation may reach.
    pub fn existing_cells(&self) -> impl Iterator<Item = &'a Cell> + use<'a> {
        let cells = self.input.observed.into_iter().flat_map(|observed| &observed.cells);
        cells.filter(|(_, state)| state.status != CellStatus::Inoperable).map(|(cell, _)| cell)
    }

    /// The record of an operation that changes no override of `cells`, which are in order.
    pub fn keeping_record<'c>(&self, kind: Kind, cells: impl Iterator<Item = &'c Cell>) -> Record {
        let cells: Vec<&Cell> = cells.collect();
        let known = |cell: &&'c Cell| {
            let is_reachable = self.task(cell).is_none_or(|task| task.cause != Cause::Suspended);
            (
                *cell,
                self.input
                    .state(cell)
                    .filter(|_| is_reachable)
                    .and_then(|state| self.input.desired.lasting_overrides(state)),
            )
        };
        let mut record = self.record(kind);
        record.claim = Claim::kept(&cells.iter().map(known).collect::<Vec<_>>());
        record.versions.extend(self.held_versions(cells.into_iter()));
        record
    }

    /// For each versioned override that these cells declare, the lowest version among them, if all are known.
    pub fn held_versions<'c>(&self, cells: impl Iterator<Item = &'c Cell>) -> Versions {
        let desired = self.input.desired;
        let mut lowest = BTreeMap::new();
        for cell in cells.take_while(|_| !self.all_tags.is_empty()) {
            let state = self.input.state(cell);
            let tags = match (desired.cells.get(cell), state.and_then(|state| state.overrides.as_ref())) {
                (Some(own), _) => &self.declared_tags[own.overrides],
                (None, Some(held)) if held.values().all(Option::is_some) => continue,
                // Another owner's hidden value may go by the same tag.
                (None, _) => &self.all_tags,
            };
            let last = state
                .filter(|state| state.status == CellStatus::Current)
                .and_then(|state| state.last_operation.as_deref());
            let recorded = last.and_then(OperationId::parse).map(|id| id.record.versions).unwrap_or_default();
            for tag in tags {
                let held = recorded.get(tag).copied();
                lowest.entry(*tag).and_modify(|lowest: &mut Option<u32>| *lowest = (*lowest).min(held)).or_insert(held);
            }
        }
        lowest.into_iter().filter_map(|(tag, version)| Some((tag, version?))).collect()
    }

    /// A step on the cells of `block`.
    pub fn targeted(
        &self,
        api: Api,
        wave: usize,
        block: &Block,
        call: Result<Call, Vec<Lack>>,
        record: Record,
    ) -> Step {
        let phase = if api.deletes() { Phase::Delete } else { Phase::Deploy };
        let mut step = Step::untargeted(api, phase, call.map(Work::Operation), record, String::new());
        step.operation.accounts = block.rectangle.accounts.clone();
        step.operation.regions = block.rectangle.regions.clone();
        step.regions = block.rectangle.regions.iter().cloned().collect();
        step.operation.ous = block.ous.clone();
        step.operation.account_filter = block.filter;
        self.cover(&mut step, wave, block.rectangle.cells().collect());
        step
    }

    /// Gives a step its wave and cells, and their causes as its reason.
    pub fn cover(&self, step: &mut Step, wave: usize, cells: Vec<Cell>) {
        let mut causes: BTreeMap<Cause, usize> = BTreeMap::new();
        cells.iter().filter_map(|cell| self.task(cell)).for_each(|task| *causes.entry(task.cause).or_default() += 1);
        let described = causes.iter().map(|(cause, cells)| match causes.len() {
            1 => cause.describe().to_owned(),
            _ => format!("{} ({})", cause.describe(), number(*cells)),
        });
        step.operation.reason = described.collect::<Vec<_>>().join("; ");
        step.operation.wave = self.has_waves.then_some(wave + 1);
        step.operation.instances = cells.len();
        step.cells = cells;
    }

    /// Marks the step's cells whose overrides a later step sets.
    pub fn note_second_deployment(&self, step: &mut Step, why: &str) {
        step.again = step.cells.iter().filter(|cell| self.task(cell).is_some_and(Task::needs_list)).cloned().collect();
        step.operation.deployed_again = step.again.len();
        if !step.again.is_empty() {
            step.operation.reason += &format!("; {} deployed twice, since {why}", count(step.again.len(), "instance"));
        }
    }
}
