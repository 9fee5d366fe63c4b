//! Which checks run, and what they are given.

use stackfleet_core::report::HaltKind;

use crate::declaration::{SETS, check_command};
use crate::oracle::waves::Rollout;
use crate::oracle::{Goal, expect};
use crate::record::{CheckCall, End, History, Phase, Run};

pub fn judge(history: &History, run: &Run) {
    run.checks.iter().for_each(|check| judge_call(history, run, check));
    if !run.succeeded() {
        return;
    }
    for set in run.command.sets_in_run() {
        let rollout = Rollout::at(history, &run.command, &run.after, set, Phase::Deploy);
        for wave in (0..rollout.waves.len()).filter(|wave| rollout.waves[*wave].has_check) {
            let is_finished = rollout.wave(wave).filter_map(|(_, one)| one).any(|one| one.must_be_checked(false));
            let was_checked = run.checks.iter().any(|one| (one.set, one.phase, one.wave) == (set, Phase::Deploy, wave));
            let place = format!("{} wave {}", SETS[set], wave + 1);
            assert!(was_checked || !is_finished, "an apply succeeded without a finished wave's check: {place}");
        }
    }
}

fn judge_call(history: &History, run: &Run, check: &CheckCall) {
    let CheckCall { set, wave, phase, instances: given, .. } = check;
    let place = format!("{} {phase:?} wave {}", SETS[*set], wave + 1);
    let is_declared = run.command.waves_of(*set).get(*wave).is_some_and(|wave| wave.has_check);
    let is_declared = is_declared && check.command == check_command(*wave);
    assert!(is_declared, "a check ran that the manifest does not declare: {place}: {:?}", check.command);
    assert!(!given.is_empty(), "a check was given no instances: {place}");

    // Both bounds follow from the truth alone, so a repeated run must give the same instances as the first.
    let rollout = Rollout::at(history, &run.command, &check.before, *set, *phase);
    let done = rollout.done(*wave);
    let strays: Vec<_> = given.iter().filter(|key| !done.contains(key)).collect();
    assert!(strays.is_empty(), "a check was given instances that its wave has not done: {place}: {strays:?}");
    // No plan can know whether an instance that it leaves alone suits an output that is yet to come, or holds the
    // hidden value that is sent again.
    let planned = run.shown.as_ref().map(|(_, truth)| expect(&run.command, truth, *set));
    let was_unknown = planned.is_some_and(|planned| planned.declared.awaits_output || planned.changes_definition);
    let guards_work = rollout.last_wave_with_work() > Some(*wave) && !was_unknown;
    let is_needed =
        |key: &&&_| rollout.expectation.instances.get(*key).is_none_or(|one| one.must_be_checked(guards_work));
    let missing: Vec<_> = done.iter().filter(is_needed).filter(|key| !given.contains(key)).collect();
    assert!(missing.is_empty(), "a check was not given all of its wave: {place}: {missing:?}");

    if let (Phase::Delete, Some((plan, truth))) = (phase, &run.shown) {
        let has_calls =
            plan.stack_sets.iter().any(|shown| shown.name.as_str() == SETS[*set] && !shown.operations.is_empty());
        let loses_any =
            |other: usize| expect(&run.command, truth, other).instances.values().any(|one| one.goal == Goal::Gone);
        let mut concerned = run.command.sets_in_run().filter(|other| other == set || run.command.depends(*set, *other));
        let is_awaited = has_calls || run.command.is_absent(*set) || concerned.any(loses_any);
        assert!(is_awaited, "a finished removal was checked again, though nothing waited for it: {place}");
    }
    if let (true, End::Finished(outcome)) = (check.failed, &run.end) {
        let own = outcome.stack_sets.iter().find(|outcome| outcome.name.as_str() == SETS[*set]).unwrap();
        let halt = own.halt.as_ref().map(|halt| halt.kind);
        assert!(halt == Some(HaltKind::GateFailed), "a failed check did not halt its set: {place}: {halt:?}");
    }
}
