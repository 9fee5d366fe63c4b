//! A closed gate stays closed, however the run is repeated.

use stackfleet_testkit::sim::Failure;

use crate::harness::*;

const ALL: &str = "{accounts: [@a, @b, @c], regions: [r1]}";
const CLOSED: &str = "waves: [{accounts: [@a], check: ['false']}]";

/// `a` has the new template, and its check fails.
fn halted_after_the_canary() -> Project {
    let project = Project::with_tree(&[("/X", "a b c")]);
    project.declare_short(SELF_MANAGED, ALL);
    project.converge();
    project.declare_short(CLOSED, ALL);
    project.edit_template(2);
    assert_eq!(project.run("apply --yes").fails().deployed(), ["update a r1"]);
    project
}

#[test]
fn narrowing_the_run_or_holding_the_canary_does_not_skip_its_check() {
    let project = halted_after_the_canary();
    project.run(&format!("apply --yes --accounts {}", id("b"))).fails().shows("check of wave 1").writes_nothing();
    project.declare_short(&format!("{CLOSED}, hold: [{{accounts: [@a], reason: broken}}]"), ALL);
    project.run("apply --yes").fails().shows("check of wave 1").writes_nothing();
    assert_eq!(project.run("apply --yes --no-waves").succeeds().deployed(), ["update b r1", "update c r1"]);
}

#[test]
fn a_gated_wave_that_is_held_before_it_has_the_definition_is_not_passed_by() {
    let project = Project::with_tree(&[("/X", "a b c")]);
    project.declare_short(SELF_MANAGED, ALL);
    project.converge();
    let waves = "waves: [{accounts: [@a]}, {accounts: [@b], check: ['true']}]";
    project.declare_short(&format!("{waves}, hold: [{{accounts: [@b], reason: broken}}]"), ALL);
    project.edit_template(2);
    project.run("apply --yes").fails().shows("wave 2 is not finished").writes_nothing();
}

#[test]
fn a_canary_of_another_owner_is_checked_again() {
    let project = Project::with_tree(&[("/X", "a b c")]);
    let own = "{accounts: [@b, @c], regions: [r1]}";
    project.declare_short("ownership: shared", own);
    project.converge();
    project.aws.create_instances(SET, &[id("a")], &[R1], &[]).unwrap();
    project.declare_short(&format!("ownership: shared, {CLOSED}"), own);
    project.edit_template(2);
    assert_eq!(project.run("apply --yes").fails().deployed(), ["update a r1"]);
    project.run("apply --yes").fails().shows("check of wave 1").writes_nothing();
}

#[test]
fn a_halted_delete_takes_no_further_percentage_when_it_is_repeated() {
    let project = Project::with_tree(&[("/X", "a b c d e f g h")]);
    project.declare_short(SELF_MANAGED, "{ous: [/X], regions: [r1]}");
    project.converge();
    project.declare_short("waves: [{percent: 10}, {percent: 50, check: ['false']}]", "{accounts: [@h], regions: [r1]}");
    assert_eq!(project.run("apply --yes --allow-delete").fails().deployed().len(), 4);
    assert_eq!(project.run("apply --yes --allow-delete").fails().deployed(), NOTHING);
}

#[test]
fn managed_execution_does_not_change_behind_a_closed_gate() {
    let project = halted_after_the_canary();
    project.declare_short(&format!("{CLOSED}, managed_execution: true"), ALL);
    project.run("apply --yes").fails().shows("--all-at-once").writes_nothing();
}

#[test]
fn an_operation_whose_start_went_unanswered_is_adopted_and_the_next_wave_gets_its_own() {
    let mut project = Project::with_tree(&[("/X", "a b c")]);
    project.environment.insert("AWS_MAX_ATTEMPTS", "1".into());
    project.declare_short("waves: [{accounts: [@a]}, {accounts: [@b]}]", ALL);
    project.aws.fail_nth_call("CreateStackInstances", 1, Failure::LostReply);
    project.aws.fail_nth_call("DescribeStackSetOperation", 1, Failure::Dropped);
    let run = project.run("apply --yes --format json").succeeds();
    assert_eq!(run.deployed(), ["create a r1", "create b r1", "create c r1"]);
    assert_eq!(run.json()["stack_sets"][0]["instances"]["create"], 3);
}

#[test]
fn a_dependent_waits_out_the_last_bake() {
    let project = Project::with_tree(&[("/X", "a b c")]);
    project.declare_short_sets(&[
        ("first", "waves: [{percent: 100, bake: 1h}]", ALL),
        ("second", "depends_on: [first]", ALL),
    ]);
    project.run("apply --yes --timeout 20s --sandbox").fails();
    let run = project.run("apply --yes --timeout 30m --sandbox").fails();
    assert!(!run.stderr.contains("second: CreateStackSet"));
    project.run("apply --yes --sandbox").succeeds();
}
