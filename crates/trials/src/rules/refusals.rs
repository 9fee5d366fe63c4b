//! A plan is refused when a wave can give no evidence, and for no reason that the manual does not give.

use crate::attempt::SavedPlan;
use crate::declaration::SETS;
use crate::oracle::removal::removed;
use crate::oracle::waves::Rollout;
use crate::oracle::{Goal, expect};
use crate::record::{End, History, Phase, Run, Truth};

pub fn judge(history: &History, run: &Run) {
    if let (End::Error(error), None) = (&run.end, &run.attempt.faults) {
        let is_edited = run.attempt.saved_plan.is_some_and(|saved| saved != SavedPlan::AsWritten);
        let has_reason = if run.shown.is_some() { run.was_refused() || is_edited } else { has_idle_wave(history, run) };
        assert!(has_reason, "an error for no reason: {error}");
    }
    if run.was_refused() || matches!(run.end, End::Error(_)) {
        assert!(run.write_calls == 0, "a refused run wrote: {} calls", run.write_calls);
    }
    // Under faults, the plan may be of a moment before the truth's.
    let (Some((plan, truth)), None) = (&run.shown, &run.attempt.faults) else { return };
    for set in run.command.sets_in_run() {
        let refusals = plan.refusals.iter().filter(|refusal| refusal.subject == SETS[set]);
        let codes: Vec<String> = refusals.map(|refusal| refusal.code.to_string()).collect();
        let rollouts =
            [Phase::Delete, Phase::Deploy].map(|phase| Rollout::at(history, &run.command, truth, set, phase));
        let expectation = &rollouts[0].expectation;
        // A guest lists only its own part of the set, and a sweep passes waves by.
        let is_certain = run.command.owner_of(set).defines() && !expectation.is_uncertain() && !expectation.sweeps;
        let barren = rollouts.iter().find_map(barren_wave).or_else(|| dismantled_wave(&rollouts, true));
        if let (true, Some(barren)) = (is_certain, &barren) {
            let is_refused = codes.iter().any(|code| code == "wave_skipped");
            assert!(is_refused, "no refusal, though a wave can give no evidence: {}: {barren}", SETS[set]);
        }
        let has_waves = !run.command.waves_of(set).is_empty();
        let leaves_any = expectation.instances.values().any(|instance| instance.left_alone.is_some());
        for code in &codes {
            let has_reason = match code.as_str() {
                "wave_skipped" if is_certain => barren.is_some() || dismantled_wave(&rollouts, false).is_some(),
                "wave_skipped" => has_waves,
                "no_target_for_definition" => {
                    (expectation.changes_definition || expectation.declared.awaits_output) && (has_waves || leaves_any)
                }
                _ => false,
            };
            assert!(has_reason, "a refusal for no reason: {}: {:?}", SETS[set], plan.refusals);
        }
    }
}

/// A wave before the last with work, none of whose instances is done or due.
fn barren_wave(rollout: &Rollout<'_>) -> Option<String> {
    (0..rollout.last_wave_with_work()?).find_map(|wave| {
        let instances: Vec<_> = rollout.wave(wave).filter_map(|(_, instance)| instance).collect();
        let can_serve = !rollout.done(wave).is_empty() || instances.iter().any(|one| one.due == Some(rollout.phase));
        let reasons: Vec<_> = instances.iter().filter_map(|instance| instance.left_alone).collect();
        (!instances.is_empty() && !can_serve).then(|| format!("{:?} wave {} is {reasons:?}", rollout.phase, wave + 1))
    })
}

/// A wave with a check or a bake that loses all its instances, before one with deployments. It is open to judgement
/// whether that holds of a percentage, and of instances that are gone already or are not deleted in this run.
fn dismantled_wave([deletes, deploys]: &[Rollout<'_>; 2], beyond_doubt: bool) -> Option<String> {
    let is_dismantled = |index: &usize| {
        let wave = &deploys.waves[*index];
        let mut doomed = deletes.wave(*index).map(|(_, instance)| instance);
        // An earlier percentage may take among deletes an account that this wave names.
        let names_doomed = !beyond_doubt && deletes.members.keys().any(|key| wave.may_select(key));
        let is_plain = || deploys.waves[..=*index].iter().all(|wave| wave.percent.is_none());
        (wave.has_check || !wave.bake.is_zero())
            && deploys.wave(*index).next().is_none()
            && (names_doomed || doomed.any(|one| is_plain() && one.is_some_and(|one| one.due == Some(Phase::Delete))))
    };
    let index = (0..deploys.last_wave_with_work()?).find(is_dismantled)?;
    Some(format!("wave {} is being deleted", index + 1))
}

/// A wave that selects no instance is an error, unless its instances went in a removal that is unfinished.
fn has_idle_wave(history: &History, run: &Run) -> bool {
    let truth: &Truth = &run.after;
    run.command.sets_in_run().any(|set| {
        let expectation = expect(&run.command, truth, set);
        let instances = &expectation.instances;
        let is_removing = instances.values().any(|one| one.goal == Goal::Gone && one.due.is_some());
        let gone = if is_removing { removed(history, truth, set, &expectation) } else { Vec::new() };
        run.command.waves_of(set).iter().any(|wave| !instances.keys().chain(&gone).any(|key| wave.may_select(key)))
    })
}
