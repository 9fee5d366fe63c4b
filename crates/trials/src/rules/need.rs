//! Whatever is in a run's way, it touches nothing without approval or need, and claims no false success.

use std::collections::{BTreeMap, BTreeSet};

use stackfleet_core::plan::CellAction;
use stackfleet_sim::{Deployment, OperationAction, OperationStatus, Origin, ResultStatus};

use crate::declaration::{Command, Flags, Key, SECRET, SETS};
use crate::oracle::{Goal, Instance, Twice, expect};
use crate::record::{End, History, Phase, Run, key, set_index};

pub fn judge(history: &History, run: &Run) {
    let Some((plan, truth)) = &run.shown else { return };
    let outcome = if let End::Finished(outcome) = &run.end { Some(outcome) } else { None };
    let ids: Vec<_> = run.writes.iter().map(|write| &write.operation_id).collect();
    assert!(!format!("{plan:?}{outcome:?}{ids:?}").contains(SECRET), "a hidden value was shown: {plan:?}");

    for set in run.command.sets_in_run() {
        let groups = plan.stack_sets.iter().filter(|shown| shown.name.as_str() == SETS[set]).flat_map(|s| s.changes());
        let approved: BTreeSet<(Key, bool)> = groups
            .flat_map(|group| group.cells().map(|cell| (cell, group.action == CellAction::Delete)))
            .map(|(cell, deletes)| ((cell.account.to_string(), cell.region.to_string()), deletes))
            .collect();
        let made = || history.deployments.iter().filter(|done| done.set == SETS[set] && run.made(done));
        for done in made() {
            let is_approved = approved.contains(&(key(done), Phase::of(done.kind) == Phase::Delete));
            assert!(is_approved, "an instance was touched beyond the plan: {done:?}");
        }
        let is_upset = |done: &Deployment| done.origin == Origin::Outside;
        let carriers = require_need(history, &expect(&run.command, truth, set).instances, made(), is_upset);
        assert!(carriers <= 1, "several instances went twice to carry the definition: {carriers}");

        // A rival may change an output by deploying a stack that the run has left out.
        let may_be_overtaken =
            run.command.takes_output(set) && run.attempt.faults.is_some() && !run.command.flags.is_whole();
        if run.succeeded() && !may_be_overtaken {
            let expectation = expect(&run.command, &run.after, set);
            // A declared instance that was detached on request is missing now.
            let left: Vec<_> = expectation.due().filter(|_| !run.command.flags.detach_stuck).collect();
            let is_true = left.is_empty() && !expectation.changes_definition && !expectation.sweeps;
            assert!(is_true, "success was claimed with work left: {}: {left:?}", SETS[set]);
        }
    }
}

/// Nor is an instance deployed again because a run was cut short: the runs together do what one would have.
pub fn judge_across_runs(history: &History) {
    let Some((first, (_, truth))) = history.runs.iter().find_map(|run| Some((run, run.shown.as_ref()?))) else {
        return;
    };
    let flags = Flags { destroy: first.command.flags.destroy, ..Flags::default() };
    let whole = Command { flags, given: first.started, ..first.command.clone() };
    let is_alike = |run: &&Run| {
        !run.command.flags.detach_stuck
            && whole.declared_sets().all(|set| run.command.owner_of(set).held == whole.owner_of(set).held)
    };
    let runs: Vec<&Run> = history.runs.iter().take_while(is_alike).collect();
    // An output may take another value between two runs.
    for set in whole.declared_sets().filter(|set| !whole.takes_output(*set)) {
        let is_upset = |done: &Deployment| done.origin == Origin::Outside || done.result == ResultStatus::Failed;
        let expectation = expect(&whole, truth, set);
        // Whatever takes an override's version off the record between two runs makes it due again.
        let is_versioned = |done: &Deployment| {
            let overrides = expectation.declared.overrides.get(&key(done));
            whole.sets[set].definition.override_version.is_some()
                && overrides.is_some_and(|own| own.contains_key("Token"))
        };
        let ours =
            |done: &&Deployment| done.set == SETS[set] && !is_versioned(done) && runs.iter().any(|run| run.made(done));
        // A narrowed run's sweep also reaches the instances that a whole run would have deleted first.
        // So does one after a dependent's delete has failed, and so keeps them.
        let is_failed_delete = |done: &Deployment| Phase::of(done.kind) == Phase::Delete && is_upset(done);
        let deletes_all =
            runs.iter().all(|run| run.command.flags.is_whole()) && !history.deployments.iter().any(is_failed_delete);
        if !expectation.sweeps || deletes_all {
            require_need(history, &expectation.instances, history.deployments.iter().filter(ours), is_upset);
        }
    }
}

/// An instance is due again after each upset. A rival's redeployment is one: a lagging history can hide that it has ended.
/// Gives the number of instances that went twice only because UpdateStackSet needs a target.
fn require_need<'a>(
    history: &History,
    instances: &BTreeMap<Key, Instance>,
    deployments: impl Iterator<Item = &'a Deployment>,
    is_upset: impl Fn(&Deployment) -> bool,
) -> usize {
    let (mut successes, mut carriers) = (BTreeMap::<Key, usize>::new(), 0);
    for done in deployments {
        let instance = instances.get(&key(done)).expect("an instance was made that is not declared");
        let is_doomed = instance.due == Some(Phase::Delete) || (instance.is_optional && instance.goal == Goal::Gone);
        let is_right = is_doomed == (Phase::of(done.kind) == Phase::Delete) || instance.is_suspended;
        assert!(is_right, "an instance was deleted that should stay, or the reverse: {done:?}\n{instance:?}");

        let recent = history.deployments.iter().filter(|other| other.ended > history.runs[0].started);
        let upsets = recent.filter(|other| other.set == done.set && key(other) == key(done) && is_upset(other)).count();
        let is_due = instance.due.is_some() || instance.is_optional;
        // A rival's update takes the parameter's version off the record, and sending it again reaches every instance.
        let Run { command, started, .. } = &history.runs[0];
        let (set, last) = (set_index(&done.set), &history.runs[history.runs.len() - 1]);
        let operations = last.after.sets[set].iter().flat_map(|live| &live.operations);
        let rivals = operations.clone().filter(|one| {
            (one.origin, one.action) == (Origin::Outside, OperationAction::Update) && one.created >= *started
        });
        let is_versioned = command.sets[set].definition.parameter_version.is_some();
        let upsets = upsets + if is_versioned { 2 * rivals.count() } else { 0 };
        // Once a failure elsewhere has cancelled it, nothing shows that its stack has the new parameter already.
        let failed = operations.filter(|one| one.created >= *started && one.status == OperationStatus::Failed);
        let upsets = upsets + if instance.twice == Some(Twice::NewParameter) { failed.count() } else { 0 };
        let allowed = usize::from(is_due) + usize::from(is_due && instance.twice.is_some()) + upsets;
        let count = successes.entry(key(done)).or_default();
        *count += usize::from(done.result == ResultStatus::Succeeded);
        assert!(allowed > 0 && *count <= allowed, "an instance was touched without need: {done:?}\n{instance:?}");
        carriers += usize::from(*count == 2 + upsets && instance.twice == Some(Twice::CarriesDefinition));
    }
    carriers
}
