//! A run that would pass a wave by is refused before any write, whether or not the wave has a check.

use serde_json::Value;
use stackfleet_testkit::sim::AccountState;

use super::checks::*;
use crate::harness::*;

const ALL: &str = "{ous: [/X], regions: [r1]}";
const ALL_STRICT: &str = "{ous: [/X], regions: [r1], overrides: {Level: strict}}";
const IN_TWO_REGIONS: &str = "{ous: [/X], regions: [r1, r2]}";
const HOLD: &str = "hold: [{accounts: [@a], reason: broken}]";

/// `a` as the first wave, with a check and with none.
fn canary_waves() -> [String; 2] {
    [format!("waves: [{{accounts: [@a], {CHECK}}}]"), "waves: [{accounts: [@a]}]".to_owned()]
}

fn all_but_the_canary() -> String {
    format!("--accounts {},{}", id("b"), id("c"))
}

#[track_caller]
fn assert_wave_is_not_passed_by(project: &Project, wave: usize, flags: &str) {
    let words = format!("wave {wave} is not finished");
    let plan = project.plan(flags);
    let is_skip = |refusal: &&Value| refusal["code"] == "wave_skipped";
    let refusal = plan["refusals"].as_array().unwrap().iter().find(is_skip).expect("a wave_skipped refusal");
    assert_contains(refusal["message"].as_str().unwrap(), &words);
    assert_eq!(refusal["flag"], "--no-waves");
    project
        .run(&format!("apply --yes --allow-delete {flags}"))
        .fails()
        .says(&words)
        .says("--no-waves")
        .writes_nothing();
}

#[test]
fn an_inoperable_canary_refuses_a_changed_override() {
    for waves in canary_waves() {
        let project = deployed_to("a b c", ALL);
        project.aws.make_inoperable(SET, &id("a"), R1).unwrap();
        project.declare_short(&waves, ALL_STRICT);
        assert_wave_is_not_passed_by(&project, 1, "");
        assert_eq!(project.run("apply --yes --no-waves").succeeds().deployed(), ["update b r1", "update c r1"]);
    }
}

#[test]
fn a_held_canary_with_no_stack_refuses_the_other_creates() {
    for waves in canary_waves() {
        let project = with_accounts("a b c");
        project.declare_short(&format!("{waves}, {HOLD}"), ALL);
        assert_wave_is_not_passed_by(&project, 1, "");
        assert_eq!(project.run("apply --yes --no-waves").succeeds().deployed(), ["create b r1", "create c r1"]);
    }
}

#[test]
fn a_suspended_canary_refuses_a_changed_override() {
    for waves in canary_waves() {
        let project = deployed_to("a b c", ALL);
        project.aws.set_account_state(&id("a"), AccountState::Suspended).unwrap();
        project.declare_short(&waves, ALL_STRICT);
        assert_wave_is_not_passed_by(&project, 1, "");
    }
}

#[test]
fn a_held_canary_that_is_current_on_the_old_overrides_refuses() {
    for waves in canary_waves() {
        let project = deployed_to("a b c", ALL);
        project.declare_short(&format!("{waves}, {HOLD}"), ALL_STRICT);
        assert_wave_is_not_passed_by(&project, 1, "");
    }
}

#[test]
fn a_canary_outside_the_accounts_that_is_current_on_the_old_overrides_refuses() {
    for waves in canary_waves() {
        let project = deployed_to("a b c", ALL);
        project.declare_short(&waves, ALL_STRICT);
        assert_wave_is_not_passed_by(&project, 1, &all_but_the_canary());
    }
}

#[test]
fn a_first_region_outside_the_regions_refuses() {
    for keys in [CHECK, "tolerate: 0"] {
        let project = deployed_to("a b", IN_TWO_REGIONS);
        let targets = "{ous: [/X], regions: [r1, r2], overrides: {Level: strict}}";
        project.declare_short(&format!("waves: [{{regions: [r1], {keys}}}]"), targets);
        assert_wave_is_not_passed_by(&project, 1, &format!("--regions {R2}"));
    }
}

#[test]
fn a_canary_whose_delete_is_held_refuses_the_later_deletes() {
    for waves in canary_waves() {
        let project = deployed_to("a b c", IN_TWO_REGIONS);
        project.declare_short(&format!("{waves}, {HOLD}"), ALL);
        assert_wave_is_not_passed_by(&project, 1, "");
    }
}

#[test]
fn a_canary_whose_delete_is_outside_the_run_refuses_the_later_deletes() {
    for waves in canary_waves() {
        let project = deployed_to("a b c", IN_TWO_REGIONS);
        project.declare_short(&waves, ALL);
        assert_wave_is_not_passed_by(&project, 1, &all_but_the_canary());
    }
}

#[test]
fn the_refusal_names_the_wave_that_is_stuck() {
    let project = deployed_to("a b c", ALL);
    project.aws.make_inoperable(SET, &id("b"), R1).unwrap();
    project.declare_short("waves: [{accounts: [@a]}, {accounts: [@b]}]", ALL_STRICT);
    assert_wave_is_not_passed_by(&project, 2, "");
}

#[test]
fn a_canary_that_is_left_alone_but_as_declared_is_checked_and_refuses_nothing() {
    for (keys, flags) in [(HOLD, String::new()), (SELF_MANAGED, all_but_the_canary())] {
        let project = deployed_to("a b c", ALL);
        project.aws.set_overrides(SET, &id("a"), R1, &[("Level", "strict")]).unwrap();
        project.declare_short(&format!("waves: [{{accounts: [@a], {CHECK}}}], {keys}"), ALL_STRICT);
        assert_eq!(project.run(&format!("apply --yes {flags}")).succeeds().deployed(), ["update b r1", "update c r1"]);
        assert_eq!(take_checks(&project), ["deploy 1: a r1"]);
    }
}

#[test]
fn one_stuck_instance_beside_a_healthy_one_refuses_nothing() {
    let project = deployed_to("a b c", ALL);
    project.aws.make_inoperable(SET, &id("a"), R1).unwrap();
    project.declare_short(&format!("waves: [{{accounts: [@a, @b], {CHECK}}}]"), ALL_STRICT);
    assert_eq!(project.apply().succeeds().deployed(), ["update b r1", "update c r1"]);
    assert_eq!(take_checks(&project), ["deploy 1: b r1"]);
}

#[test]
fn a_stuck_wave_refuses_nothing_when_no_later_wave_has_work() {
    let project = deployed_to("a b c", ALL);
    project.aws.make_inoperable(SET, &id("c"), R1).unwrap();
    project.declare_short("waves: [{accounts: [@a, @b]}, {accounts: [@c]}]", ALL_STRICT);
    assert_eq!(project.apply().succeeds().deployed(), ["update a r1", "update b r1"]);
}
