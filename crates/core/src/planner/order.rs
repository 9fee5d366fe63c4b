//! Which step waits for which: within a set, and across a run.

use std::collections::BTreeSet;
use std::sync::Arc;

use crate::model::SetName;
use crate::plan::{CallStep, Gate, Phase, PlannedSet, ServicePlan, SetAction, SetChange, Step, StepId};
use crate::resolve::Dependencies;

/// One set's calls and gates. Each waits for the one before it, but calls that `overlap` wait for what is before their batch.
pub(super) fn steps_of_set(name: &SetName, calls: &[CallStep], gates: &[Arc<Gate>], overlap: bool) -> Vec<Step> {
    let mut ids = Vec::new();
    for phase in [Phase::Delete, Phase::Deploy] {
        let mut gates = gates.iter().filter(|gate| gate.phase == phase).peekable();
        let gate_id = |gate: &Arc<Gate>| StepId::Gate(name.clone(), phase, gate.wave);
        for (index, call) in calls.iter().enumerate().filter(|(_, call)| call.phase == phase) {
            // The set goes last, since its history is the only record of a gate that is still closed.
            let wave = if call.change == Some(SetChange::Deletion) { Some(usize::MAX) } else { call.operation.wave };
            ids.extend(std::iter::from_fn(|| gates.next_if(|gate| Some(gate.wave) < wave)).map(gate_id));
            ids.push(StepId::Call(name.clone(), index));
        }
        ids.extend(gates.map(gate_id));
        if phase == Phase::Deploy || !ids.is_empty() {
            ids.push(StepId::End(name.clone(), phase));
        }
    }
    let are_together = |a: &StepId, b: &StepId| {
        overlap && matches!((a, b), (StepId::Call(_, a), StepId::Call(_, b)) if calls[*a].batch == calls[*b].batch)
    };
    let (mut steps, mut before) = (Vec::new(), &ids[..0]);
    for together in ids.chunk_by(are_together) {
        steps.extend(together.iter().map(|id| Step { id: id.clone(), waits_for: before.to_vec() }));
        before = together;
    }
    steps
}

/// Uploads; then every set's deletes, dependents first; then every set's deployments, dependencies first. No step comes
/// before one that it waits for. `sets` has dependencies first.
pub(super) fn steps_of_run(
    sets: &[&PlannedSet],
    services: &[ServicePlan],
    dependencies: &Dependencies<'_>,
) -> Vec<Step> {
    let mut steps = Vec::new();
    let uploads = sets.iter().filter(|set| set.plan.upload.is_some()).map(|set| StepId::Upload(set.plan.name.clone()));
    let of_assets = sets.iter().flat_map(|PlannedSet { plan, .. }| {
        (0..plan.asset_uploads.len()).map(|index| StepId::AssetUpload(plan.name.clone(), index))
    });
    steps.extend(uploads.chain(of_assets).map(|id| Step { id, waits_for: Vec::new() }));
    let all_uploads = add_barrier(&mut steps, StepId::AllUploads, |_| true);

    let split = |set: &PlannedSet| {
        set.steps.iter().position(|step| matches!(step.id, StepId::End(_, Phase::Delete))).map_or(0, |end| end + 1)
    };
    let deleting: BTreeSet<&SetName> = sets.iter().filter(|set| split(set) > 0).map(|set| &set.plan.name).collect();
    for set in sets.iter().rev().filter(|set| split(set) > 0) {
        let first = dependencies.nearest_dependents(&set.plan.name, |name| deleting.contains(name));
        let ends = first.into_iter().map(|name| StepId::End(name.clone(), Phase::Delete));
        add_chain(&mut steps, &set.steps[..split(set)], all_uploads.iter().cloned().chain(ends));
    }
    let all_deletes = add_barrier(&mut steps, StepId::AllDeletes, |id| matches!(id, StepId::End(..)));

    let in_run: BTreeSet<&SetName> = sets.iter().map(|set| &set.plan.name).collect();
    for set in sets {
        let first = dependencies.nearest_dependencies(&set.plan.name, |name| in_run.contains(name));
        let ends = first.into_iter().map(|name| StepId::End(name.clone(), Phase::Deploy));
        add_chain(&mut steps, &set.steps[split(set)..], all_uploads.iter().chain(&all_deletes).cloned().chain(ends));
    }
    let updated = services.iter().enumerate().filter(|(_, service)| service.action != SetAction::None);
    let mut before = all_uploads;
    for (index, _) in updated {
        let waits_for = Vec::from_iter(before.replace(StepId::Service(index)));
        steps.push(Step { id: StepId::Service(index), waits_for });
    }
    steps
}

/// Adds a step that waits for those so far that `is_awaited`, if there are any, and gives its id.
fn add_barrier(steps: &mut Vec<Step>, id: StepId, is_awaited: impl Fn(&StepId) -> bool) -> Option<StepId> {
    let waits_for: Vec<StepId> = steps.iter().map(|step| &step.id).filter(|id| is_awaited(id)).cloned().collect();
    waits_for.first()?;
    steps.push(Step { id: id.clone(), waits_for });
    Some(id)
}

fn add_chain(steps: &mut Vec<Step>, chain: &[Step], first_waits_for: impl Iterator<Item = StepId>) {
    let (start, awaited) = (steps.len(), Vec::from_iter(first_waits_for));
    steps.extend_from_slice(chain);
    let first = steps[start..].chunk_by_mut(|a, b| a.waits_for == b.waits_for).next();
    first.into_iter().flatten().for_each(|step| step.waits_for.extend_from_slice(&awaited));
}
