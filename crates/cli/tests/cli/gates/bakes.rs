//! A bake is waited out once, however the run is repeated. Hours pass in the sandbox.

use crate::harness::*;

const WAVES: &str = "waves: [{accounts: [@a], bake: 4h, check: ['true']}]";
const ONE_REGION: &str = "{accounts: [@a, @b], regions: [r1]}";

/// It lasts long enough for any operation here, and for a quarter of the bake.
fn apply_for_an_hour(project: &Project) -> Run {
    project.run("--sandbox apply --yes --allow-delete --timeout 1h --format json")
}

fn in_the_sandbox(keys: &str, targets: &str) -> Project {
    let project = Project::new();
    project.declare_short(keys, targets);
    project.run("--sandbox apply --yes").succeeds();
    project
}

/// After two more hours, `left` instances still wait for `action`. A run with no timeout then finishes.
#[track_caller]
fn assert_it_is_waited_out(project: &Project, action: &str, left: usize) {
    for _ in 0..2 {
        apply_for_an_hour(project).halts("timed_out").says("bakes");
        assert_eq!(project.plan("--sandbox")["stack_sets"][0]["instances"][action], left);
    }
    project.run("--sandbox apply --yes --allow-delete").succeeds().says("bakes");
    project.assert_settled("--sandbox");
}

#[test]
fn a_bake_that_has_passed_is_not_waited_for_again_after_drift_detection() {
    let project = in_the_sandbox(WAVES, ONE_REGION);
    project.run("--sandbox drift").succeeds();
    apply_for_an_hour(&project).succeeds().never_says("bakes");
}

#[test]
fn a_bake_that_has_not_passed_is_still_waited_for_after_drift_detection() {
    let project = in_the_sandbox(SELF_MANAGED, ONE_REGION);
    project.declare_short(WAVES, "{accounts: [@a, @b], regions: [r1], overrides: {Level: strict}}");
    apply_for_an_hour(&project).halts("timed_out");
    project.run("--sandbox drift").succeeds();
    assert_it_is_waited_out(&project, "update", 1);
}

#[test]
fn the_bake_of_a_delete_is_waited_out_before_the_later_deletes() {
    let project = in_the_sandbox(SELF_MANAGED, "{accounts: [@a, @b], regions: [r1, r2]}");
    project.declare_short("waves: [{accounts: [@a], bake: 4h}]", ONE_REGION);
    apply_for_an_hour(&project).halts("timed_out");
    assert_it_is_waited_out(&project, "delete", 1);
}

#[test]
fn the_bake_of_the_last_delete_is_waited_out_before_the_deployments() {
    let project = in_the_sandbox(SELF_MANAGED, &format!("{ONE_REGION}, {{accounts: [@a], regions: [r2]}}"));
    let targets = "{accounts: [@a, @b], regions: [r1], overrides: {Level: strict}}";
    project.declare_short("waves: [{accounts: [@a], bake: 4h}]", targets);
    apply_for_an_hour(&project).halts("timed_out");
    assert_it_is_waited_out(&project, "update", 2);
}

#[test]
fn a_plan_promises_no_gate_that_the_run_will_not_have() {
    let project = Project::with_tree(&[("/X", "a b")]);
    project.declare_short(WAVES, ONE_REGION);
    project.run("plan").prints("then bake 4h");
    project.run("plan --no-waves").prints("with no waves, bakes or checks").never_prints("then bake");
    let waves = "waves: [{accounts: [@a], check: ['true']}]";
    project.declare_short(waves, "{accounts: [@a], regions: [r1]}, {accounts: [@b], regions: [r1, r2]}");
    project.converge();
    project.declare_short(waves, ONE_REGION);
    project.run("plan").prints("but no gate before the deletes");
}
