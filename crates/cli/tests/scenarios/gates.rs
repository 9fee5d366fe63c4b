//! A closed gate stays closed, however the run is repeated.

use stackfleet_testkit::sim::Failure;

use crate::fleet::{Fleet, NOTHING, R1, SELF_MANAGED, SET, id};

const ALL: &str = "{accounts: [@a, @b, @c], regions: [r1]}";
const CLOSED: &str = "waves: [{accounts: [@a], check: ['false']}]";

/// `a` has the new template, and its check fails.
fn halted_after_the_canary() -> Fleet {
    let fleet = Fleet::new(&[("/X", "a b c")]);
    fleet.declare(SELF_MANAGED, ALL);
    fleet.converge();
    fleet.declare(CLOSED, ALL);
    fleet.edit_template();
    assert_eq!(fleet.run("apply --yes").fails().deployed, ["update a r1"]);
    fleet
}

#[test]
fn narrowing_the_run_or_holding_the_canary_does_not_skip_its_check() {
    let fleet = halted_after_the_canary();
    fleet.run(&format!("apply --yes --accounts {}", id("b"))).fails().says("check of wave 1").writes_nothing();
    fleet.declare(&format!("{CLOSED}, hold: [{{accounts: [@a], reason: broken}}]"), ALL);
    fleet.run("apply --yes").fails().says("check of wave 1").writes_nothing();
    assert_eq!(fleet.run("apply --yes --no-waves").succeeds().deployed, ["update b r1", "update c r1"]);
}

#[test]
fn a_gated_wave_that_is_held_before_it_has_the_definition_is_not_passed_by() {
    let fleet = Fleet::new(&[("/X", "a b c")]);
    fleet.declare(SELF_MANAGED, ALL);
    fleet.converge();
    let waves = "waves: [{accounts: [@a]}, {accounts: [@b], check: ['true']}]";
    fleet.declare(&format!("{waves}, hold: [{{accounts: [@b], reason: broken}}]"), ALL);
    fleet.edit_template();
    fleet.run("apply --yes").fails().says("wave 2 is not finished").writes_nothing();
}

#[test]
fn a_canary_of_another_owner_is_checked_again() {
    let fleet = Fleet::new(&[("/X", "a b c")]);
    let own = "{accounts: [@b, @c], regions: [r1]}";
    fleet.declare("ownership: shared", own);
    fleet.converge();
    fleet.aws.create_instances(SET, &[id("a")], &[R1], &[]).unwrap();
    fleet.declare(&format!("ownership: shared, {CLOSED}"), own);
    fleet.edit_template();
    assert_eq!(fleet.run("apply --yes").fails().deployed, ["update a r1"]);
    fleet.run("apply --yes").fails().says("check of wave 1").writes_nothing();
}

#[test]
fn a_halted_delete_takes_no_further_percentage_when_it_is_repeated() {
    let fleet = Fleet::new(&[("/X", "a b c d e f g h")]);
    fleet.declare(SELF_MANAGED, "{ous: [/X], regions: [r1]}");
    fleet.converge();
    fleet.declare("waves: [{percent: 10}, {percent: 50, check: ['false']}]", "{accounts: [@h], regions: [r1]}");
    assert_eq!(fleet.run("apply --yes --allow-delete").fails().deployed.len(), 4);
    assert_eq!(fleet.run("apply --yes --allow-delete").fails().deployed, NOTHING);
}

#[test]
fn managed_execution_does_not_change_behind_a_closed_gate() {
    let fleet = halted_after_the_canary();
    fleet.declare(&format!("{CLOSED}, managed_execution: true"), ALL);
    fleet.run("apply --yes").fails().says("--all-at-once").writes_nothing();
}

#[test]
fn an_operation_whose_start_went_unanswered_is_adopted_and_the_next_wave_gets_its_own() {
    let mut fleet = Fleet::new(&[("/X", "a b c")]);
    fleet.environment.insert("AWS_MAX_ATTEMPTS", "1".into());
    fleet.declare("waves: [{accounts: [@a]}, {accounts: [@b]}]", ALL);
    fleet.aws.fail_nth_call("CreateStackInstances", 1, Failure::LostReply);
    fleet.aws.fail_nth_call("DescribeStackSetOperation", 1, Failure::Dropped);
    let run = fleet.run("apply --yes --format json").succeeds();
    assert_eq!(run.deployed, ["create a r1", "create b r1", "create c r1"]);
    assert_eq!(run.json()["stack_sets"][0]["instances"]["create"], 3);
}

#[test]
fn a_dependent_waits_out_the_last_bake() {
    let fleet = Fleet::new(&[("/X", "a b c")]);
    fleet.declare_sets(&[("first", "waves: [{percent: 100, bake: 1h}]", ALL), ("second", "depends_on: [first]", ALL)]);
    fleet.run("apply --yes --timeout 20s --sandbox").fails();
    let run = fleet.run("apply --yes --timeout 30m --sandbox").fails();
    assert!(!run.stderr.contains("second: CreateStackSet"));
    fleet.run("apply --yes --sandbox").succeeds();
}
