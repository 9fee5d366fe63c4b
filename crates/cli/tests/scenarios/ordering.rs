//! `depends_on`.

use stackfleet_testkit::sim::{CellFailure, Deployment, DeploymentKind};

use crate::fleet::*;

/// `app` needs `network`. It comes first by name and in the file, so that neither can explain the order of a run.
fn declare(fleet: &Fleet, model: &str, targets: &str) {
    fleet.declare_sets(&[("app", &format!("{model}, depends_on: [network]"), targets), ("network", model, targets)]);
}

#[track_caller]
fn assert_in_sequence(timeline: &[Deployment], expected: &[(&str, DeploymentKind)]) {
    assert_eq!(timeline.iter().map(|each| (each.set.as_str(), each.kind)).collect::<Vec<_>>(), expected);
    assert!(timeline.windows(2).all(|pair| pair[0].ended <= pair[1].started));
}

#[test]
fn a_new_account_gets_the_dependency_before_the_dependent() {
    let fleet = Fleet::new(&[("/X", "a b")]);
    declare(&fleet, SELF_MANAGED, "{accounts: [@a], regions: [r1]}");
    fleet.converge();
    declare(&fleet, SELF_MANAGED, "{accounts: [@a, @b], regions: [r1]}");
    let run = fleet.converge();
    assert_in_sequence(&run.timeline, &[("network", DeploymentKind::Create), ("app", DeploymentKind::Create)]);
}

#[test]
fn deletes_come_first_and_in_reverse_order() {
    use DeploymentKind::{Create, Delete};
    let fleet = Fleet::new(&[("/X", "a b")]);
    declare(&fleet, SELF_MANAGED, "{accounts: [@a], regions: [r1]}");
    fleet.converge();
    declare(&fleet, SELF_MANAGED, "{accounts: [@b], regions: [r1]}");
    let run = fleet.converge();
    assert_in_sequence(&run.timeline, &[("app", Delete), ("network", Delete), ("network", Create), ("app", Create)]);
    let run = fleet.run("destroy --yes --allow-delete").succeeds();
    assert_in_sequence(&run.timeline, &[("app", Delete), ("network", Delete)]);
}

#[test]
fn independent_sets_run_at_the_same_time() {
    let fleet = Fleet::new(&[("/X", "a")]);
    let target = "{accounts: [@a], regions: [r1]}";
    fleet.declare_sets(&[("one", SELF_MANAGED, target), ("two", SELF_MANAGED, target)]);
    // No operation ends until both have started, so a run that took them in turn would time out.
    fleet.aws.hold_operations();
    fleet.aws.after_call("CreateStackInstances", |aws, _| {
        if aws.calls_of("CreateStackInstances").len() == 2 {
            aws.release_operations();
        }
    });
    assert_eq!(fleet.converge_with("--timeout 2m").deployed, ["create a r1", "create a r1"]);
}

#[test]
fn a_failed_set_stops_only_its_dependents() {
    let fleet = Fleet::new(&[("/X", "a")]);
    let target = "{accounts: [@a], regions: [r1]}";
    fleet.declare_sets(&[
        ("network", SELF_MANAGED, target),
        ("app", "depends_on: [network]", target),
        ("dashboard", "depends_on: [app]", target),
        ("unrelated", SELF_MANAGED, target),
    ]);
    fleet.aws.fail_cells(CellFailure::new("The subnet quota is used up").set("network").once());
    let run = fleet.run("apply --yes").fails().says("The subnet quota is used up");
    let mut attempted: Vec<&str> = run.timeline.iter().map(|each| each.set.as_str()).collect();
    attempted.sort_unstable();
    assert_eq!(attempted, ["network", "unrelated"]);
    let sets: Vec<String> = fleet.converge().timeline.into_iter().map(|each| each.set).collect();
    assert_eq!(sets, ["network", "app", "dashboard"]);
}

#[test]
fn a_dependency_keeps_its_stack_while_the_dependents_delete_has_failed() {
    let fleet = Fleet::new(&[("/X", "a b")]);
    declare(&fleet, SELF_MANAGED, "{accounts: [@a, @b], regions: [r1]}");
    fleet.converge();
    declare(&fleet, SELF_MANAGED, "{accounts: [@a], regions: [r1]}");
    fleet.aws.fail_cells(CellFailure::new("The bucket is not empty").set("app"));
    for _ in 0..2 {
        fleet.run("apply --yes --allow-delete");
        assert!(fleet.aws.stack_set("app").unwrap().cell(&id("b"), R1).is_some());
        assert!(fleet.aws.stack_set("network").unwrap().cell(&id("b"), R1).is_some());
    }
}

#[test]
fn a_cycle_or_an_unknown_dependency_is_an_offline_error() {
    let fleet = Fleet::new(&[("/X", "a")]);
    let target = "{accounts: [@a], regions: [r1]}";
    fleet.declare_sets(&[("app", "depends_on: [network]", target), ("network", "depends_on: [app]", target)]);
    assert_eq!(fleet.run("apply --yes").fails().says("app").says("network").says("cycle").calls, []);
    fleet.declare_sets(&[("app", "depends_on: [netwrok]", target), ("network", SELF_MANAGED, target)]);
    assert_eq!(fleet.run("validate").fails().says("netwrok").calls, []);
}

#[test]
fn sets_that_both_auto_deploy_tell_aws_their_order() {
    let fleet = Fleet::new(&[("/X", "a")]);
    let target = "{ous: [/X], regions: [r1]}";
    let told = || fleet.aws.stack_set("app").unwrap().auto_deployment.unwrap().depends_on;
    declare(&fleet, AUTO_DEPLOYING, target);
    fleet.converge();
    assert_eq!(told(), [fleet.aws.stack_set("network").unwrap().arn]);

    fleet.assert_settled("app");

    fleet.declare_sets(&[("app", AUTO_DEPLOYING, target), ("network", AUTO_DEPLOYING, target)]);
    assert_eq!(fleet.converge().deployed, NOTHING);
    assert_eq!(told(), NOTHING);
}
