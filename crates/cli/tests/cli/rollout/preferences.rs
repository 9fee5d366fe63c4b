//! Concurrency and failure tolerance go on every operation, and mean the same however the work is split.

use stackfleet_testkit::sim::{CellFailure, Deployment};

use crate::harness::*;

const FAST: &str = "preferences: {max_concurrent: 100%, concurrency_mode: soft, region_concurrency: parallel}";

fn overlap(one: &Deployment, other: &Deployment) -> bool {
    one.started < other.ended && other.started < one.ended
}

#[test]
fn creates_updates_and_deletes_all_carry_the_preferences() {
    let project = Project::new();
    project.declare(&[target(&[A], &[R1, R2])], &[FAST]);
    project.apply().succeeds();
    project.edit_template(2);
    project.apply().succeeds();
    project.declare(&[target_at_level(&[A], &[R1, R2], "strict")], &[FAST]);
    project.apply().succeeds();
    project.declare(&[], &[FAST]);
    project.run("apply --yes --allow-delete").succeeds();

    assert_eq!(
        project.accepted_writes()[1..],
        ["CreateStackInstances", "UpdateStackSet", "UpdateStackInstances", "DeleteStackInstances"]
    );
    for call in &project.aws.writes()[1..] {
        assert_eq!(call.text("OperationPreferences.MaxConcurrentPercentage"), Some("100"), "{}", call.action);
        assert_eq!(call.text("OperationPreferences.RegionConcurrencyType"), Some("PARALLEL"), "{}", call.action);
    }
    assert!(project.aws.deployments().chunks(2).all(|regions| overlap(&regions[0], &regions[1])));
}

#[test]
fn a_tolerated_failure_lets_the_others_deploy_and_still_exits_1() {
    let project = Project::new();
    project.aws.fail_cells(CellFailure::new("broken").set("app").account(A).region(R1));
    let app = set("app", &[target(&[A, B], &[R1, R2])], &["preferences: {failure_tolerance: 1}"]);
    project.declare_sets(&[app, set("other", &[target(&[A], &[R1])], &[])]);
    project.apply().fails().prints(A).prints("broken");
    assert_eq!(project.on_edition(1), [A, B, B]);
    project.run("plan other --detailed-exitcode").succeeds();
}

#[test]
fn splitting_the_work_does_not_multiply_the_tolerance() {
    let project = Project::new();
    project.aws.fail_cells(CellFailure::new("broken"));
    let targets =
        [(A, "one"), (B, "two"), (C, "three")].map(|(account, level)| target_at_level(&[account], &[R1], level));
    project.declare(&targets, &["preferences: {failure_tolerance: 1}"]);
    project.run("apply --yes --format json").halts("tolerance_exceeded");
    assert_eq!(project.aws.deployment_count(), 2);
}

#[test]
fn preferences_that_defeat_themselves_are_pointed_out() {
    let project = Project::new();
    project.declare(&[target(&accounts(20), &[R1])], &["preferences: {max_concurrent: 100%}"]);
    let run = project.run("plan --format json").succeeds();
    assert!(run.json()["warnings"].to_string().contains("soft"), "{run}");
    project.declare(&[target(&accounts(20), &[R1])], &[FAST]);
    assert_eq!(project.run("plan --format json").warnings(), NOTHING);
}
