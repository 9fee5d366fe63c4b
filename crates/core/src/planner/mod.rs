//! The planner: desired and observed state go in, and the steps between them come out.
//!
//! It compares the definition, gives each cell a fate, sorts the cells into waves, and groups them into calls.

mod address;
mod classify;
mod definition;
mod deletes;
mod deploys;
mod fingerprints;
mod hidden;
mod order;
mod overrides;
mod parameters;
mod preview;
mod refusals;
mod sequence;
mod step;
mod targets;
mod warnings;
mod waves;

use std::collections::BTreeMap;

use stackfleet_template::Schemas;

use self::classify::Task;
pub use self::definition::{DEFAULT_ADMINISTRATION_ROLE, DEFAULT_EXECUTION_ROLE};
use self::definition::{DefinitionDiff, Rollout};
pub use self::fingerprints::definition as definition_fingerprint;
pub use self::order::{deletes_under, holds_for_dependent};
use self::overrides::Comparer;
use self::sequence::Sequence;
pub use self::step::{Lack, Part, Phase, Step, Work};
pub use self::warnings::nothing_selected;
use crate::approval::Approval;
use crate::desired::{DesiredSet, HiddenValue};
use crate::operation_id::{Kind, Level, Record};
use crate::{
    Admin, Cause, Cell, CellAction, CellGroup, ConcurrencyMode, Counts, Directory, Identity, Notice, ObservedCell,
    ObservedSet, Options, Preferences, Problem, Refusal, SetAction, SetPlan, partition,
};

#[derive(Clone, Copy)]
pub struct Input<'a> {
    pub desired: &'a DesiredSet,
    /// `None` when the set does not exist.
    pub observed: Option<&'a ObservedSet>,
    pub directory: &'a Directory,
    pub identity: &'a Identity,
    pub admin: &'a Admin,
    pub options: &'a Options,
    pub schemas: &'a Schemas,
    /// When planning again: nothing beyond it is planned.
    pub approval: Option<&'a Approval>,
}

impl<'a> Input<'a> {
    fn state(&self, cell: &Cell) -> Option<&'a ObservedCell> {
        self.observed?.cells.get(cell)
    }

    /// Whether a hidden value is sent although it cannot be seen to differ.
    fn resends(&self, level: Level, key: &str, hidden: &HiddenValue) -> bool {
        let was_awaited = self.approval.is_some_and(|approval| approval.awaited.contains(&(level, key.to_owned())));
        self.options.resend_hidden || (was_awaited && hidden.variable.is_none())
    }

    fn allows(&self, part: Part) -> bool {
        self.approval.is_none_or(|approval| approval.allows(part))
    }
}

#[derive(Clone, Debug)]
pub struct Planned {
    pub plan: SetPlan,
    /// One for each of `plan.operations`.
    pub steps: Vec<Step>,
    pub warnings: Vec<Notice>,
    pub refusals: Vec<Refusal>,
}

pub fn plan(input: &Input<'_>) -> Result<Planned, Problem> {
    let desired = input.desired;
    let spec = &desired.spec;
    if input.observed.is_none() && !spec.absent && !(desired.owns_definition() && input.allows(Part::Creation)) {
        return Err(no_such_set(&spec.name));
    }
    let definition = DefinitionDiff::new(input)?;
    let mut comparer = Comparer::new(input, definition.parameters.doubts.clone());
    let mut cells = classify::classify(input, definition.rollout, &mut comparer);
    let waves = waves::assign(input, definition.rollout, &mut cells)?;
    let mut sequence = Sequence::new(input, &definition, &cells, !waves.is_empty());
    sequence.build()?;
    let preview = preview::compute(input, &definition, &cells)?;
    let preferences = preferences(input);
    let warnings = warnings::collect(&sequence, &preview, &comparer.doubts, &preferences);
    let refusals = refusals::collect(&sequence, &preview, &comparer.nothing_to_keep);

    let Sequence { steps, targets, .. } = sequence;
    let has_part = |part| steps.iter().any(|step| step.part == Some(part));
    let action = match () {
        () if has_part(Part::Creation) => SetAction::Create,
        () if has_part(Part::Deletion) => SetAction::Delete,
        () if steps.is_empty() && definition.changes.is_empty() => SetAction::None,
        () => SetAction::Update,
    };
    let groups = cell_groups(&cells.tasks);
    let plan = SetPlan {
        name: spec.name.clone(),
        action,
        stack_set_id: input.observed.map(|observed| observed.definition.id.clone()),
        depends_on: spec.dependencies().into_iter().cloned().collect(),
        instances: counts(&groups),
        present: input.observed.map_or(0, |observed| observed.cells.len()),
        left_outdated: if definition.rollout == Rollout::None { 0 } else { cells.bystanders.len() },
        definition_changes: definition.changes.clone(),
        operations: steps.iter().map(|step| step.operation.clone()).collect(),
        cells: groups,
        arms: targets.arms.into_iter().collect(),
        disarms: targets.disarms.into_iter().collect(),
        waves,
        preferences,
        resource_changes: preview.changes,
        fingerprints: fingerprints::compute(input, &cells.tasks),
    };
    Ok(Planned { plan, steps, warnings, refusals })
}

pub fn no_such_set(name: &crate::SetName) -> Problem {
    Problem::new(format!("stack set {name} does not exist")).hint(
        "check the name, the administrator account, its region and call_as, or have the set's owner create it first",
    )
}

/// Which of the set's template, parameters, description, tags, capabilities and roles are not as declared.
pub fn differing_fields(input: &Input<'_>) -> Result<Vec<String>, Problem> {
    Ok(DefinitionDiff::new(input)?.differing)
}

/// What the id of a drift detection should say, so that what earlier ids said is not lost when it takes their place.
pub fn drift_record(input: &Input<'_>) -> Result<Record, Problem> {
    let definition = DefinitionDiff::new(input)?;
    let cells = classify::classify(input, Rollout::None, &mut Comparer::new(input, Default::default()));
    let sequence = Sequence::new(input, &definition, &cells, false);
    Ok(sequence.keeping_record(Kind::Drift, sequence.existing_cells()))
}

fn preferences(input: &Input<'_>) -> Preferences {
    let declared = input.desired.spec.preferences.clone();
    match input.options.max_concurrent {
        Some(amount) => {
            Preferences { max_concurrent: Some(amount), concurrency_mode: Some(ConcurrencyMode::Soft), ..declared }
        }
        None => declared,
    }
}

fn cell_groups(tasks: &[Task<'_>]) -> Vec<CellGroup> {
    let mut groups: BTreeMap<(CellAction, Cause), Vec<&Cell>> = BTreeMap::new();
    tasks.iter().for_each(|task| groups.entry((task.action, task.cause)).or_default().push(task.cell));
    let group = |((action, cause), cells): (_, Vec<&Cell>)| CellGroup {
        action,
        cause,
        count: cells.len(),
        rectangles: partition(cells),
    };
    groups.into_iter().map(group).collect()
}

fn counts(groups: &[CellGroup]) -> Counts {
    let mut counts = Counts::default();
    groups.iter().for_each(|group| counts.add(group.action, group.count));
    counts
}
