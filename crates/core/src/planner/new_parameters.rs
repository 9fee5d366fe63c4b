//! Which cells must get the definition before their overrides.
//!
//! AWS takes an override only for a parameter that the cell's own stack has. So a cell that is to override a new parameter
//! goes twice: once for the template, and once for the override. Within one run the two templates show which parameters
//! are new. After a kill they do not, since the set already holds the new one; so the definition's operation id says
//! that it added a parameter, and a later run assumes that any cell still OUTDATED may lack it.
//!
//! Say the template gains `Extra`, which B overrides, and the run is killed after wave 1. B is OUTDATED, and the newest
//! definition's id is marked. The next run brings B up to the definition, and only then sends `Extra`.

use super::classify::CellTask;
use super::sequence::Sequence;
use crate::model::{CellStatus, Detail, ObservedCell, OperationStatus};
use crate::operation_id::{Claim, OperationId, OperationKind};
use crate::plan::CellAction;
use crate::resolve::{WantedValues, read_back};

pub(super) const NEW_PARAMETER: &str = "a new parameter must reach an instance before it can be overridden there";

/// Whether some cells may still lack a parameter that an earlier run gave the set.
pub(super) fn parameter_in_flight(sequence: &Sequence<'_>) -> bool {
    let Some(observed) = sequence.input.observed else { return false };

    let last_definition =
        observed.history.iter().filter_map(|entry| OperationKind::of(&entry.id)).find(|kind| kind.is_definition());
    last_definition == Some(OperationKind::DefinitionWithNewParameter)
        && observed.cells.values().any(|state| state.status == CellStatus::Outdated)
}

pub(super) fn is_new_parameter(sequence: &Sequence<'_>, key: &str) -> bool {
    let old = sequence.input.observed.and_then(|observed| observed.template.as_ref());
    sequence.definition.template_changes && old.is_none_or(|old| !old.parameters().contains_key(key))
}

pub(super) fn needs_parameter_first(sequence: &Sequence<'_>, task: &CellTask<'_>, parameter_in_flight: bool) -> bool {
    let (Some(state), Some(overrides), CellAction::Update) = (task.state, &task.overrides, task.action) else {
        return false;
    };
    let may_go_twice = sequence.input.work_left.is_none_or(|left| left.may_go_twice(task.cell));
    let may_lack_any = parameter_in_flight
        && may_go_twice
        && state.status != CellStatus::Current
        && !was_only_cancelled(sequence, state, &overrides.wanted);
    overrides.added.iter().any(|key| may_lack_any || is_new_parameter(sequence, key))
}

/// Whether what AWS cancelled was the sending of these overrides, which a run makes only once the cell has their
/// parameters. A cancelled cell may keep its earlier id, so then no other kind of operation may have fallen short.
fn was_only_cancelled(sequence: &Sequence<'_>, state: &ObservedCell, wanted: &WantedValues) -> bool {
    let (Detail::Cancelled, Some(observed), Some(last)) =
        (state.detail, sequence.input.observed, &state.last_operation)
    else {
        return false;
    };
    let definition = observed
        .history
        .iter()
        .position(|entry| OperationKind::of(&entry.id).is_some_and(OperationKind::is_definition));
    let since = &observed.history[..definition.map_or(0, |index| index + 1)];
    let claim = Some(Claim::sent(&read_back(wanted)));
    let sends_these = |id: &str| OperationId::parse(id).is_some_and(|id| id.record.claim == claim);
    let mut cut_short = since.iter().filter(|entry| entry.status != OperationStatus::Succeeded);
    since.iter().any(|entry| entry.id == **last)
        && (sends_these(last)
            || (cut_short.clone().any(|entry| sends_these(&entry.id))
                && cut_short.all(|entry| OperationKind::of(&entry.id) == Some(OperationKind::Put))))
}
