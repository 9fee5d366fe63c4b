//! What a run may still do. Planning again under an approval can only shrink the work.

use std::collections::{BTreeMap, BTreeSet};

use crate::operation_id::{Level, Versions};
use crate::planner::{Part, Planned, Step};
use crate::{Cause, Cell, CellAction, CellGroup, KNOWN_AFTER_APPLY, OuTarget, SetAction, SetPlan, Wave};

#[derive(Clone, Debug)]
pub struct Approval {
    cells: BTreeMap<Cell, CellAction>,
    parts: BTreeSet<Part>,
    /// These keep their stacks, even if their accounts come back to life.
    pub detached: BTreeSet<Cell>,
    /// Once a run is under way: the cells that are still to be deployed twice. AWS's listing alone would suggest more.
    pub(crate) twice: Option<BTreeSet<Cell>>,
    /// The keys whose values were known only after apply. A hidden one cannot be compared once it is known, so it is sent.
    pub(crate) awaited: BTreeSet<(Level, String)>,
    pub(crate) arms: BTreeSet<OuTarget>,
    pub(crate) disarms: BTreeSet<OuTarget>,
    /// Cells stay in the waves that were shown, though a percentage of what is left would move them.
    pub(crate) waves: Vec<Wave>,
    /// What this run has sent. A set that it has just created has no history to show them.
    pub(crate) versions: Versions,
}

impl Approval {
    pub fn of(plan: &SetPlan) -> Self {
        let mut cells = BTreeMap::new();
        for group in plan.changes() {
            cells.extend(group.cells().map(|cell| (cell, group.action)));
        }
        let parts = match plan.action {
            SetAction::Create => BTreeSet::from([Part::Creation]),
            SetAction::Delete => BTreeSet::from([Part::Deletion]),
            _ => plan.definition_changes.iter().map(|change| Part::of_field(&change.field)).collect(),
        };
        let awaited_parameters = plan
            .definition_changes
            .iter()
            .filter(|change| change.new.as_deref() == Some(KNOWN_AFTER_APPLY))
            .filter_map(|change| Some((Level::Parameter, change.field.strip_prefix("parameters.")?.to_owned())));
        let overrides = plan.operations.iter().flat_map(|operation| operation.overrides.iter().flatten());
        let awaited_overrides =
            overrides.filter(|(_, value)| *value == KNOWN_AFTER_APPLY).map(|(key, _)| (Level::Override, key.clone()));
        Self {
            cells,
            parts,
            detached: plan
                .changes()
                .filter(|group| group.cause == Cause::Detached)
                .flat_map(CellGroup::cells)
                .collect(),
            twice: None,
            awaited: awaited_parameters.chain(awaited_overrides).collect(),
            arms: plan.arms.iter().cloned().collect(),
            disarms: plan.disarms.iter().cloned().collect(),
            waves: plan.waves.clone(),
            versions: Versions::new(),
        }
    }

    pub fn for_run(planned: &Planned) -> Self {
        let twice = planned.steps.iter().flat_map(|step| &step.again).cloned().collect();
        Self { twice: Some(twice), ..Self::of(&planned.plan) }
    }

    pub fn action(&self, cell: &Cell) -> Option<CellAction> {
        self.cells.get(cell).copied()
    }

    pub fn allows(&self, part: Part) -> bool {
        self.parts.contains(&part)
    }

    /// The cell has been done, or has failed: either way this run leaves it alone from now on.
    pub fn settle(&mut self, cell: &Cell) -> Option<CellAction> {
        self.cells.remove(cell)
    }

    /// The cell has the definition, and its overrides are still to be set.
    pub fn settle_half(&mut self, cell: &Cell) {
        if let Some(twice) = &mut self.twice {
            twice.remove(cell);
        }
    }

    /// AWS has accepted the step.
    pub fn started(&mut self, step: &Step) {
        if let Some(part) = step.part {
            self.parts.remove(&part);
        }
        self.versions.extend(step.record.versions.iter().filter(|(tag, _)| tag.level == Level::Parameter));
    }
}
