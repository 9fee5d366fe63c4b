//! The calls of one set as they are gathered, and what every kind of call is built with.

use std::collections::{BTreeMap, BTreeSet, HashMap};

use super::address::Block;
use super::classify::{CellTask, Classified};
use super::definition::DefinitionDiff;
use super::input::SetInput;
use super::targets::Targets;
use super::versions::has_rival_variables;
use crate::diagnostic::{count, number};
use crate::model::{AccountId, Cell, CellStatus, Region};
use crate::operation_id::{Claim, IdRecord, OperationId, OperationKind, ValueLevel, VersionTag, Versions};
use crate::plan::{Api, Call, CallStep, Cause, MissingInput, Phase, SetChange, SetWrite};
use crate::resolve::{WantedValues, declared_versions};

pub(super) struct Sequence<'a> {
    pub input: &'a SetInput<'a>,
    pub definition: &'a DefinitionDiff,
    pub cells: &'a Classified<'a>,
    pub targets: Targets<'a>,
    pub calls: Vec<CallStep>,
    /// The versions of the set's hidden parameters after the steps so far.
    pub versions: Versions,
    /// The definition changes, and no cell may carry it.
    pub no_definition_target: bool,
    /// Steps look up each of their cells several times, and a search of all the tasks would be most of their cost.
    tasks_of: HashMap<AccountId, &'a [CellTask<'a>]>,
    /// The versioned values in each of the declared sets of overrides, and in any of them.
    declared_tags: Vec<Vec<VersionTag>>,
    all_tags: Vec<VersionTag>,
}

impl<'a> Sequence<'a> {
    pub fn new(input: &'a SetInput<'a>, definition: &'a DefinitionDiff, cells: &'a Classified<'a>) -> Self {
        let by_account = cells.tasks.chunk_by(|a, b| a.cell.account == b.cell.account);
        let tags_of =
            |wanted: &WantedValues| declared_versions(wanted, ValueLevel::Override).map(|(tag, _)| tag).collect();
        let declared_tags: Vec<Vec<VersionTag>> = input.desired.overrides.iter().map(tags_of).collect();
        Self {
            input,
            definition,
            cells,
            targets: Targets::new(input, &cells.tasks),
            calls: Vec::new(),
            versions: definition.parameters.versions_before.clone(),
            no_definition_target: false,
            tasks_of: by_account.map(|tasks| (tasks[0].cell.account, tasks)).collect(),
            all_tags: BTreeSet::from_iter(declared_tags.iter().flatten().copied()).into_iter().collect(),
            declared_tags,
        }
    }

    pub fn makes(&self, change: SetChange) -> bool {
        self.calls.iter().any(|call| call.change == Some(change))
    }

    /// The regions that the run creates cells in, and where no cell has been deployed yet.
    pub fn new_regions(&self) -> BTreeSet<&Region> {
        let creates = self.calls.iter().filter(|call| call.operation.api == Api::CreateStackInstances);
        let mut regions: BTreeSet<&Region> = creates.flat_map(|call| &call.regions).collect();
        for (cell, state) in self.input.observed.iter().flat_map(|observed| &observed.cells) {
            if regions.is_empty() {
                break;
            } else if state.stack_id.is_some() {
                regions.remove(&cell.region);
            }
        }
        regions
    }

    pub fn record(&self, kind: OperationKind) -> IdRecord {
        IdRecord { kind, claim: None, versions: self.versions.clone(), sequel: None, may_leave_no_trace: false }
    }

    pub fn task(&self, cell: &Cell) -> Option<&'a CellTask<'a>> {
        let tasks = *self.tasks_of.get(&cell.account)?;
        tasks.get(tasks.binary_search_by(|task| task.cell.region.cmp(&cell.region)).ok()?)
    }

    /// The cells that an untargeted operation may reach.
    pub fn existing_cells(&self) -> impl Iterator<Item = &'a Cell> + use<'a> {
        let cells = self.input.observed.into_iter().flat_map(|observed| &observed.cells);
        cells.filter(|(_, state)| state.status != CellStatus::Inoperable).map(|(cell, _)| cell)
    }

    /// The record of an operation that changes no override of `cells`, which are in order.
    pub fn keeping_record<'c>(&self, kind: OperationKind, cells: impl Iterator<Item = &'c Cell>) -> IdRecord {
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
        // A cell that is not CURRENT afterwards gets its hidden values again, whatever its id says.
        let ends_current = |cell: &&Cell| {
            let state = self.input.state(cell);
            let stays_behind =
                kind == OperationKind::Drift && state.is_some_and(|state| state.status != CellStatus::Current);
            !stays_behind && self.input.stuck(cell, state).is_none()
        };
        if !has_rival_variables(self.input.desired) {
            record.versions.extend(self.live_versions(cells.into_iter().filter(ends_current)));
        }
        record
    }

    /// For each versioned override that these cells declare, the lowest version among them, if all are known.
    pub fn live_versions<'c>(&self, cells: impl Iterator<Item = &'c Cell>) -> Versions {
        let desired = self.input.desired;
        let mut lowest = BTreeMap::new();
        for cell in cells.take_while(|_| !self.all_tags.is_empty()) {
            let state = self.input.state(cell);
            let tags = match (desired.selected.get(cell), state.and_then(|state| state.overrides.as_ref())) {
                (Some(own), _) => &self.declared_tags[own.overrides],
                (None, Some(live)) if live.values().all(Option::is_some) => continue,
                // Another owner's hidden value may go by the same tag.
                (None, _) => &self.all_tags,
            };
            let last = state
                .filter(|state| state.status == CellStatus::Current)
                .and_then(|state| state.last_operation.as_deref());
            let recorded = last.and_then(OperationId::parse).map(|id| id.record.versions).unwrap_or_default();
            for tag in tags {
                let live = recorded.get(tag).copied();
                lowest.entry(*tag).and_modify(|lowest: &mut Option<u32>| *lowest = (*lowest).min(live)).or_insert(live);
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
        call: Result<Call, Vec<MissingInput>>,
        record: IdRecord,
    ) -> CallStep {
        let phase = if api.deletes() { Phase::Delete } else { Phase::Deploy };
        let mut step = CallStep::untargeted(api, phase, call.map(SetWrite::Operation), record, String::new());
        step.address = Some(block.address());
        step.operation.accounts = block.rectangle.accounts.clone();
        step.operation.regions = block.rectangle.regions.clone();
        step.regions = block.rectangle.regions.iter().cloned().collect();
        step.operation.ous = block.ous.clone();
        step.operation.account_filter = block.filter;
        self.cover(&mut step, wave, block.rectangle.cells().collect());
        step
    }

    /// Gives a step its wave and cells, and their causes as its reason.
    pub fn cover(&self, step: &mut CallStep, wave: usize, cells: Vec<Cell>) {
        let mut causes: BTreeMap<Cause, usize> = BTreeMap::new();
        cells.iter().filter_map(|cell| self.task(cell)).for_each(|task| *causes.entry(task.cause).or_default() += 1);
        let described = causes.iter().map(|(cause, cells)| match causes.len() {
            1 => cause.describe().to_owned(),
            _ => format!("{} ({})", cause.describe(), number(*cells)),
        });
        step.operation.reason = described.collect::<Vec<_>>().join("; ");
        step.operation.wave = self.input.has_waves().then_some(wave + 1);
        step.operation.instances = cells.len();
        step.cells = cells;
    }

    /// Marks the step's cells whose overrides a later step sets.
    pub fn note_second_deployment(&self, step: &mut CallStep, why: &str) {
        step.again =
            step.cells.iter().filter(|cell| self.task(cell).is_some_and(CellTask::needs_list)).cloned().collect();
        step.operation.deployed_again = step.again.len();
        if !step.again.is_empty() {
            step.operation.reason += &format!("; {} deployed twice, since {why}", count(step.again.len(), "instance"));
        }
    }
}
