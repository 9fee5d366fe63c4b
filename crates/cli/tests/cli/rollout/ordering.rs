//! `depends_on`.

use stackfleet_testkit::sim::{CellFailure, Deployment, DeploymentKind};

use crate::harness::*;

/// `app` needs `network`. It comes first by name and in the file, so that neither can explain the order of a run.
fn declare(project: &Project, model: &str, targets: &str) {
    project.declare_short_sets(&[
        ("app", &format!("{model}, depends_on: [network]"), targets),
        ("network", model, targets),
    ]);
}

#[track_caller]
fn assert_in_sequence(timeline: &[Deployment], expected: &[(&str, DeploymentKind)]) {
    assert_eq!(timeline.iter().map(|each| (each.set.as_str(), each.kind)).collect::<Vec<_>>(), expected);
    assert!(timeline.windows(2).all(|pair| pair[0].ended <= pair[1].started));
}

#[test]
fn a_new_account_gets_the_dependency_before_the_dependent() {
    let project = Project::with_tree(&[("/X", "a b")]);
    declare(&project, SELF_MANAGED, "{accounts: [@a], regions: [r1]}");
    project.converge();
    declare(&project, SELF_MANAGED, "{accounts: [@a, @b], regions: [r1]}");
    let run = project.converge();
    assert_in_sequence(&run.timeline, &[("network", DeploymentKind::Create), ("app", DeploymentKind::Create)]);
}

#[test]
fn deletes_come_first_and_in_reverse_order() {
    use DeploymentKind::{Create, Delete};
    let project = Project::with_tree(&[("/X", "a b")]);
    declare(&project, SELF_MANAGED, "{accounts: [@a], regions: [r1]}");
    project.converge();
    declare(&project, SELF_MANAGED, "{accounts: [@b], regions: [r1]}");
    let run = project.converge();
    assert_in_sequence(&run.timeline, &[("app", Delete), ("network", Delete), ("network", Create), ("app", Create)]);
    let run = project.run("destroy --yes --allow-delete").succeeds();
    assert_in_sequence(&run.timeline, &[("app", Delete), ("network", Delete)]);
}

#[test]
fn independent_sets_run_at_the_same_time() {
    let project = Project::with_tree(&[("/X", "a")]);
    let target = "{accounts: [@a], regions: [r1]}";
    project.declare_short_sets(&[("one", SELF_MANAGED, target), ("two", SELF_MANAGED, target)]);
    // No operation ends until both have started, so a run that took them in turn would never end.
    project.aws.hold_operations();
    project.aws.after_call("CreateStackInstances", |aws, _| {
        if aws.calls_of("CreateStackInstances").len() == 2 {
            aws.release_operations();
        }
    });
    assert_eq!(project.converge().deployed(), ["create a r1", "create a r1"]);
}

#[test]
fn a_failed_set_stops_only_its_dependents() {
    let project = Project::with_tree(&[("/X", "a")]);
    let target = "{accounts: [@a], regions: [r1]}";
    project.declare_short_sets(&[
        ("network", SELF_MANAGED, target),
        ("app", "depends_on: [network]", target),
        ("dashboard", "depends_on: [app]", target),
        ("unrelated", SELF_MANAGED, target),
    ]);
    project.aws.fail_cells(CellFailure::new("The subnet quota is used up").set("network").once());
    let run = project.run("apply --yes").fails().shows("The subnet quota is used up");
    let mut attempted: Vec<&str> = run.timeline.iter().map(|each| each.set.as_str()).collect();
    attempted.sort_unstable();
    assert_eq!(attempted, ["network", "unrelated"]);
    let sets: Vec<String> = project.converge().timeline.into_iter().map(|each| each.set).collect();
    assert_eq!(sets, ["network", "app", "dashboard"]);
}

#[test]
fn a_dependency_keeps_its_stack_while_the_dependents_delete_has_failed() {
    let project = Project::with_tree(&[("/X", "a b")]);
    declare(&project, SELF_MANAGED, "{accounts: [@a, @b], regions: [r1]}");
    project.converge();
    declare(&project, SELF_MANAGED, "{accounts: [@a], regions: [r1]}");
    project.aws.fail_cells(CellFailure::new("The bucket is not empty").set("app"));
    for _ in 0..2 {
        project.run("apply --yes --allow-delete");
        assert!(project.aws.stack_set("app").unwrap().cell(&id("b"), R1).is_some());
        assert!(project.aws.stack_set("network").unwrap().cell(&id("b"), R1).is_some());
    }
}

#[test]
fn a_cycle_or_an_unknown_dependency_is_an_offline_error() {
    let project = Project::with_tree(&[("/X", "a")]);
    let target = "{accounts: [@a], regions: [r1]}";
    project.declare_short_sets(&[("app", "depends_on: [network]", target), ("network", "depends_on: [app]", target)]);
    assert_eq!(project.run("apply --yes").fails().shows("app").shows("network").shows("cycle").calls, []);
    project.declare_short_sets(&[("app", "depends_on: [netwrok]", target), ("network", SELF_MANAGED, target)]);
    assert_eq!(project.run("validate").fails().shows("netwrok").calls, []);
}

#[test]
fn sets_that_both_auto_deploy_tell_aws_their_order() {
    let project = Project::with_tree(&[("/X", "a")]);
    let target = "{ous: [/X], regions: [r1]}";
    let told = || project.aws.stack_set("app").unwrap().auto_deployment.unwrap().depends_on;
    declare(&project, AUTO_DEPLOYING, target);
    project.converge();
    assert_eq!(told(), [project.aws.stack_set("network").unwrap().arn]);

    project.assert_settled("app");

    project.declare_short_sets(&[("app", AUTO_DEPLOYING, target), ("network", AUTO_DEPLOYING, target)]);
    assert_eq!(project.converge().deployed(), NOTHING);
    assert_eq!(told(), NOTHING);
}
