//! No call reaches a cell outside the plan, and none deletes a declared one.

use std::collections::HashMap;

use super::input::AuditInput;
use crate::model::Cell;
use crate::plan::{Api, Call, Cause, CellAction, CellGroup, SetWrite};

pub(super) fn check_scope(input: &AuditInput<'_>, reached: &[Vec<Cell>]) -> Result<(), String> {
    let AuditInput { desired, options, shown, planned, .. } = input;
    let groups: HashMap<Cell, &CellGroup> =
        shown.changes().flat_map(|group| group.cells().map(move |cell| (cell, group))).collect();
    for (call, cells) in planned.calls.iter().zip(reached) {
        let api = call.operation.api;
        let sent = call.write.as_ref().ok();
        if sent.is_some_and(|write| write.api() != api || write.address() != call.address.as_ref()) {
            return Err(format!("{api} is not the call that would be sent"));
        }
        if api == Api::DeleteStackSet && (!cells.is_empty() || !desired.spec.removes_set()) {
            return Err(format!("{api} would delete a set that is to stay, or that still has instances"));
        }
        let retains = matches!(sent, Some(SetWrite::Operation(Call::DeleteInstances { retain_stacks: true, .. })));
        let sweeps = call.address.is_none() && options.waivers.all_at_once;
        for cell in cells {
            let group = groups.get(cell).filter(|group| (group.action == CellAction::Delete) == api.deletes());
            let is_detached =
                retains && options.forced.detach_stuck && group.is_some_and(|it| it.cause == Cause::Detached);
            let fault = match () {
                () if api.deletes() && !is_detached && desired.declared(cell).is_some() => "which is declared",
                () if group.is_none() => "which is not in the plan for that",
                () if api.deletes() && !is_detached && !desired.deletable.contains(cell) => "which is someone else's",
                () if api.deletes() && !retains && desired.spec.retain_stacks => "whose stack is to be retained",
                () if !sweeps && (desired.is_held(cell) || !desired.run.contains(cell)) => {
                    "which is held or outside the run"
                }
                () => continue,
            };
            return Err(format!("{api} would reach {cell}, {fault}"));
        }
    }
    Ok(())
}
