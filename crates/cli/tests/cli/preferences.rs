//! Concurrency and failure tolerance go on every operation, and mean the same however the work is split.

use stackfleet_testkit::sim::{CellFailure, Deployment};

use crate::support::*;

const FAST: &str = "preferences: {max_concurrent: 100%, concurrency_mode: soft, region_concurrency: parallel}";

fn overlap(one: &Deployment, other: &Deployment) -> bool {
    one.started < other.ended && other.started < one.ended
}

#[test]
fn creates_updates_and_deletes_all_carry_the_preferences() {
    let fleet = Fleet::new();
    fleet.declare(&[target(&[A], &[R1, R2])], &[FAST]);
    fleet.apply().succeeds();
    fleet.edit_template(2);
    fleet.apply().succeeds();
    fleet.declare(&[target_at_level(&[A], &[R1, R2], "strict")], &[FAST]);
    fleet.apply().succeeds();
    fleet.declare(&[], &[FAST]);
    fleet.run("apply --yes --allow-delete").succeeds();

    assert_eq!(
        fleet.writes()[1..],
        ["CreateStackInstances", "UpdateStackSet", "UpdateStackInstances", "DeleteStackInstances"]
    );
    for call in &fleet.aws.writes()[1..] {
        assert_eq!(call.text("OperationPreferences.MaxConcurrentPercentage"), Some("100"), "{}", call.action);
        assert_eq!(call.text("OperationPreferences.RegionConcurrencyType"), Some("PARALLEL"), "{}", call.action);
    }
    assert!(fleet.aws.deployments().chunks(2).all(|regions| overlap(&regions[0], &regions[1])));
}

#[test]
fn a_tolerated_failure_lets_the_others_deploy_and_still_exits_1() {
    let fleet = Fleet::new();
    fleet.aws.fail_cells(CellFailure::new("broken").set("app").account(A).region(R1));
    let app = set("app", &[target(&[A, B], &[R1, R2])], &["preferences: {failure_tolerance: 1}"]);
    fleet.declare_sets(&[app, set("other", &[target(&[A], &[R1])], &[])]);
    fleet.apply().fails().prints(A).prints("broken");
    assert_eq!(fleet.on_edition(1), [A, B, B]);
    fleet.run("plan other --detailed-exitcode").succeeds();
}

#[test]
fn splitting_the_work_does_not_multiply_the_tolerance() {
    let fleet = Fleet::new();
    fleet.aws.fail_cells(CellFailure::new("broken"));
    let targets =
        [(A, "one"), (B, "two"), (C, "three")].map(|(account, level)| target_at_level(&[account], &[R1], level));
    fleet.declare(&targets, &["preferences: {failure_tolerance: 1}"]);
    fleet.run("apply --yes --format json").halts("tolerance_exceeded");
    assert_eq!(fleet.aws.deployment_count(), 2);
}

#[test]
fn preferences_that_defeat_themselves_are_pointed_out() {
    let fleet = Fleet::new();
    fleet.declare(&[target(&accounts(20), &[R1])], &["preferences: {max_concurrent: 100%}"]);
    let run = fleet.run("plan --format json").succeeds();
    assert!(run.json()["warnings"].to_string().contains("soft"), "{run}");
    fleet.declare(&[target(&accounts(20), &[R1])], &[FAST]);
    assert_eq!(fleet.run("plan --format json").warnings(), [""; 0]);
}
