//! Planning the way back, from the reading that the way forward is planned on.
//!
//! A rollback passes no gate, so it may give a cell only what that cell has run before. Two cases would break that, and in
//! both the cells are held:
//!
//! - An earlier rollout is unfinished. The definition that this run replaces has then not passed its gates, and what the
//!   OUTDATED cells run is no longer known. They are left alone.
//! - The run sends a new hidden parameter, which cannot be taken back. The old template would carry it to every cell, so
//!   only those that the run has reached go back.
//!
//! Say a template and a password change together, and the canary's alarm fires. The canary gets the old template, and
//! keeps the new password. The others stay OUTDATED, with the old template and the old password.

mod definition;
mod overrides;
mod projection;

use std::collections::BTreeSet;
use std::sync::Arc;

use self::definition::earlier_definition;
use self::overrides::{EarlierOverrides, earlier_overrides};
use self::projection::preview_way_back;
use super::classify::{CellTask, Classified};
use super::definition::{DefinitionDiff, Propagation};
use super::input::SetInput;
use crate::diagnostic::{Notice, WarningCode, count};
use crate::model::{
    Cell, CellStatus, Detail, Forced, ObservedCell, ObservedSet, OnFailure, Options, Ownership, SetSpec,
    count_by_region,
};
use crate::plan::{CellAction, RollbackPlan, WayBack, holds_on};

pub(super) struct PlannedWayBack {
    pub way_back: Arc<WayBack>,
    pub shown: RollbackPlan,
}

/// `None` unless the set rolls back, and the run changes something that it already has.
pub(super) fn plan_way_back(
    input: &SetInput<'_>,
    definition: &DefinitionDiff,
    cells: &Classified<'_>,
) -> Option<PlannedWayBack> {
    let (spec, observed) = (&input.desired.spec, input.observed?);
    if spec.on_failure != OnFailure::Rollback || spec.is_absent() {
        return None;
    }
    let changes_definition = definition.propagation != Propagation::None;
    let updated = || cells.tasks.iter().filter(|task| task.action == CellAction::Update);
    let is_behind = |task: &&CellTask<'_>| task.state.is_some_and(|state| state.status != CellStatus::Current);
    let gets_something_new = |task: &&CellTask<'_>| task.needs_list() || is_behind(task);
    let changed: Option<BTreeSet<Cell>> =
        (!changes_definition).then(|| updated().filter(gets_something_new).map(|task| task.cell.clone()).collect());
    if changed.as_ref().is_some_and(BTreeSet::is_empty) {
        return None;
    }

    let mut not_restored = Vec::new();
    let is_unfinished = has_unfinished_rollout(input, observed);
    let behind = updated().filter(is_behind).count();
    if behind > 0 && (is_unfinished || !changes_definition) {
        let behind = count(behind, "OUTDATED instance");
        not_restored.push(format!("{behind}, since what an earlier run replaced is no longer known"));
    }
    let stacks = || observed.cells.iter().filter(|(_, state)| state.stack_id.is_some());
    let outdated = || stacks().filter(|(_, state)| state.status != CellStatus::Current).map(|(cell, _)| cell);
    let (mut only_if_reached, mut lose_override) = (Vec::new(), Vec::new());
    let declaration = earlier_definition(input, definition, &mut not_restored).and_then(|earlier| {
        let EarlierOverrides { targets, incomplete } =
            earlier_overrides(input, cells, earlier.spec.is_some(), &mut not_restored);
        lose_override = incomplete;
        if earlier.spec.is_none() && targets.is_empty() {
            return Err("nothing that the run changes can be put back".to_owned());
        }
        only_if_reached = match earlier.keeps_new_secret {
            true => stacks().map(|(cell, _)| cell.clone()).collect(),
            false => outdated().cloned().collect(),
        };
        // The second run lists its regions, and so would not ask which are disabled.
        let disabled = observed.cells.keys().filter(|cell| input.directory.regions.is_disabled(cell));
        let left_alone = BTreeSet::from_iter(outdated().filter(|_| is_unfinished).chain(disabled));
        Ok(SetSpec {
            place: spec.place.clone(),
            ownership: Ownership { definition: earlier.spec, ..Ownership::default() },
            targets,
            holds: spec.holds.iter().cloned().chain(holds_on(left_alone)).collect(),
            preferences: spec.preferences.clone(),
            protect: spec.protect,
            is_way_back: true,
            ..SetSpec::new(spec.name.clone())
        })
    });
    let way_back = WayBack {
        declaration,
        options: Options {
            only: Vec::new(),
            forced: Forced::default(),
            reads_narrowly: false,
            ..input.options.clone()
        },
        only_if_reached,
        lose_override,
        changed,
        cells_by_region: count_by_region(cells.tasks.iter().filter(|task| task.deploys()).map(|task| task.cell)),
        not_restored,
    };
    let shown = preview_way_back(input, definition, cells, &way_back);
    Some(PlannedWayBack { way_back: Arc::new(way_back), shown })
}

/// Whether a cell that could have the set's definition has only been marked for it.
fn has_unfinished_rollout(input: &SetInput<'_>, observed: &ObservedSet) -> bool {
    let could_have_it = |cell, state| !input.desired.is_held(cell) && input.stuck(cell, Some(state)).is_none();
    observed.cells.iter().any(|(cell, state)| is_only_marked(state) && could_have_it(cell, state))
}

/// Whether a rollout has passed the cell's stack by, so that it runs what it did before.
pub(super) fn is_only_marked(state: &ObservedCell) -> bool {
    state.has_outdated_stack() && matches!(state.detail, Detail::Pending | Detail::Cancelled)
}

pub(super) fn way_back_warnings(spec: &SetSpec, shown: &RollbackPlan) -> Vec<Notice> {
    let warning = |code, lead: &str, what: &[String]| {
        (!what.is_empty()).then(|| Notice::new(code, &spec.name, format!("{lead}: {}", what.join("; "))))
    };
    let blocked =
        warning(WarningCode::RollbackBlocked, "a failure would halt the run, and not roll it back", &shown.obstacles);
    let incomplete = warning(WarningCode::RollbackIncomplete, "a rollback would not restore", &shown.not_restored);
    blocked.into_iter().chain(incomplete).collect()
}
