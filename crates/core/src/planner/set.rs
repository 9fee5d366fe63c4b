//! The plan of one set.

use std::collections::BTreeMap;
use std::sync::Arc;

use super::access::wider_access;
use super::batches::{has_managed_execution, number_batches};
use super::classify::{CellTask, classify};
use super::definition::{DefinitionDiff, Propagation};
use super::deletes::{add_deletes, record_sequels};
use super::deploys::add_deploys;
use super::fingerprints::fingerprints_of;
use super::gates::plan_gates;
use super::input::SetInput;
use super::order::steps_of_set;
use super::overrides::Comparer;
use super::preview::preview_changes;
use super::refusals::collect_refusals;
use super::removal::EarlierDeletes;
use super::sequence::Sequence;
use super::set_calls::{add_creation, add_record_of_versions, add_settings};
use super::versions::can_carry_versions;
use super::warnings::collect_warnings;
use super::waves::{WaveAreas, describe_waves};
use super::way_back::{plan_way_back, way_back_warnings};
use crate::diagnostic::Problem;
use crate::model::{Cell, ObservedCell, SetName, partition};
use crate::operation_id::{IdRecord, OperationKind};
use crate::plan::{Cause, CellAction, CellGroup, Counts, Field, PlannedSet, SetAction, SetChange, SetPlan};

pub fn plan_set(input: &SetInput<'_>, earlier: &EarlierDeletes) -> Result<PlannedSet, Problem> {
    let desired = input.desired;
    let spec = &desired.spec;
    let may_create = spec.deployed_definition().is_some() && input.allows(SetChange::Creation);
    if input.observed.is_none() && !spec.is_absent() && !may_create {
        return Err(no_such_set(&spec.name));
    }
    let definition = DefinitionDiff::new(input)?;
    let mut comparer = Comparer::new(input, definition.parameters.uncompared.clone());
    comparer.changes_definition = definition.propagation != Propagation::None;
    comparer.resends_versions = definition.may_reach_every_cell() && !can_carry_versions(input);
    let mut cells = classify(input, definition.propagation, &mut comparer);
    let areas = WaveAreas::new(input, earlier)?;
    areas.assign(input, &mut cells.tasks);
    let mut sequence = Sequence::new(input, &definition, &cells);
    add_calls(&mut sequence)?;
    let gates = plan_gates(&sequence, &areas, earlier);
    let preview = preview_changes(input, &definition, &cells)?;
    let preferences = input.preferences();
    let mut warnings = collect_warnings(&sequence, &preview, &comparer.uncompared, &preferences, earlier);
    warnings.extend(wider_access(&spec.name, &preview.access));
    let way_back = input.forecasts.then(|| plan_way_back(input, &definition, &cells)).flatten();
    let (way_back, rollback) = way_back.map(|planned| (planned.way_back, planned.shown)).unzip();
    warnings.extend(rollback.iter().flat_map(|shown| way_back_warnings(spec, shown)));
    let refusals = collect_refusals(&sequence, &preview, &gates, &comparer.nothing_to_keep, &warnings);

    let action = match () {
        () if sequence.makes(SetChange::Creation) => SetAction::Create,
        () if sequence.makes(SetChange::Deletion) => SetAction::Delete,
        () if sequence.calls.is_empty() && definition.changes.is_empty() => SetAction::None,
        () => SetAction::Update,
    };
    let has_managed_execution = has_managed_execution(&sequence);
    let Sequence { calls, targets, .. } = sequence;
    let groups = cell_groups(&cells.tasks);
    let plan = SetPlan {
        name: spec.name.clone(),
        action,
        stack_set_id: input.observed.map(|observed| observed.definition.id.clone()),
        depends_on: spec.dependencies().into_iter().cloned().collect(),
        instances: counts(&groups),
        present: input.observed.map_or(0, |observed| observed.cells.len()),
        left_outdated: if definition.propagation == Propagation::None { 0 } else { cells.untouched.len() },
        definition_changes: definition.changes.clone(),
        upload: definition.upload(input),
        asset_uploads: Vec::new(),
        operations: calls.iter().map(|call| call.operation.clone()).collect(),
        cells: groups,
        arms: targets.arms.into_iter().collect(),
        disarms: targets.disarms.into_iter().collect(),
        waves: describe_waves(input, &cells.tasks, &gates.gates),
        preferences,
        estimate_seconds: None,
        estimate_basis: None,
        resource_changes: preview.changes,
        access_changes: preview.access,
        rollback,
        fingerprints: fingerprints_of(input, &cells.tasks),
    };
    let mut states = input.observed.iter().flat_map(|observed| observed.cells.values());
    Ok(PlannedSet {
        plan,
        steps: steps_of_set(&spec.name, &calls, &gates.gates, has_managed_execution),
        has_managed_execution,
        calls: calls.into_iter().map(Arc::new).collect(),
        gates: gates.gates,
        way_back,
        warnings,
        refusals,
        forecast: preview.forecast,
        awaited: desired.pending_keys(),
        has_outdated_stacks: states.any(ObservedCell::has_outdated_stack),
    })
}

fn add_calls(sequence: &mut Sequence<'_>) -> Result<(), Problem> {
    add_deletes(sequence)?;
    if !sequence.input.desired.spec.is_absent() {
        if sequence.input.observed.is_some() {
            add_settings(sequence)
        } else {
            add_creation(sequence)
        }
        add_deploys(sequence)?;
        add_record_of_versions(sequence);
    }
    record_sequels(sequence);
    number_batches(&mut sequence.calls, !sequence.input.desired.spec.waves.is_empty());
    Ok(())
}

pub fn no_such_set(name: &SetName) -> Problem {
    Problem::new(format!("stack set {name} does not exist")).hint(
        "check the name, the administrator account, its region and call_as, or have the set's owner create it first",
    )
}

/// Which of the set's template, parameters, description, tags, capabilities and roles are not as declared.
pub fn differing_fields(input: &SetInput<'_>) -> Result<Vec<Field>, Problem> {
    Ok(DefinitionDiff::new(input)?.differing)
}

/// What the id of a drift detection should say, so that what earlier ids said is not lost when it takes their place.
pub fn drift_record(input: &SetInput<'_>) -> Result<IdRecord, Problem> {
    let definition = DefinitionDiff::new(input)?;
    let cells = classify(input, Propagation::None, &mut Comparer::new(input, Default::default()));
    let sequence = Sequence::new(input, &definition, &cells);
    Ok(sequence.keeping_record(OperationKind::Drift, sequence.existing_cells()))
}

fn cell_groups(tasks: &[CellTask<'_>]) -> Vec<CellGroup> {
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
