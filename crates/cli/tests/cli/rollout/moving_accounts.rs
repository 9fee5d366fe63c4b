//! A call that names an OU alone reaches whoever is in it by then, which may not be whom the plan saw.

use crate::harness::*;

const ONLY_A: &str = "{accounts: [@a], regions: [r1]}";
const A_AND_Y: &str = "{accounts: [@a], regions: [r1]}, {ous: [/Y], regions: [r1]}";
const APPLY: &str = "apply --yes --allow-delete --format json";

fn tree() -> Project {
    Project::with_tree(&[("/X", "a"), ("/Y", "b"), ("/Y/Inner", "c")])
}

/// The set `earlier` has its call after the plan is made, and before `app` has any.
fn move_a_during_the_earlier_set(project: &Project, action: &str, to: &'static str) {
    project.aws.after_call(action, move |aws, call| {
        if call.text("StackSetName").is_some_and(|set| set.contains("earlier")) {
            aws.move_account(&id("a"), to).unwrap();
        }
    });
}

#[test]
fn a_declared_account_that_moves_into_a_dropped_ou_keeps_its_stack() {
    for to in ["/Y", "/Y/Inner"] {
        let project = tree();
        let declare = |app, earlier| {
            project.declare_short_sets(&[(SET, SERVICE_MANAGED, app), ("earlier", "depends_on: [app]", earlier)]);
        };
        declare(A_AND_Y, "{accounts: [@b], regions: [r1]}");
        project.converge();
        let stack = project.stack_id("a");
        declare(ONLY_A, "");
        move_a_during_the_earlier_set(&project, "DeleteStackInstances", to);
        assert_lacks(&project.run(APPLY).deployed().join(", "), "delete a");
        project.converge();
        assert_eq!((project.cells(), project.stack_id("a")), (vec!["a r1".into()], stack));
    }
}

#[test]
fn a_held_account_that_moves_into_an_ou_does_not_get_its_update() {
    let project = tree();
    project.declare_short(SERVICE_MANAGED, A_AND_Y);
    project.converge();
    let keys = format!("{SERVICE_MANAGED}, depends_on: [earlier], hold: [{{accounts: [@a], reason: frozen}}]");
    let targets = format!("{ONLY_A}, {{ous: [/Y], regions: [r1], overrides: {{Level: strict}}}}");
    project.declare_short_sets(&[(SET, &keys, &targets), ("earlier", SELF_MANAGED, "{accounts: [@b], regions: [r1]}")]);
    move_a_during_the_earlier_set(&project, "CreateStackInstances", "/Y");
    project.run(APPLY);
    assert_eq!(project.deployed_value("a", "Level"), "basic");
    project.apply().succeeds();
    assert_eq!(["a", "b"].map(|account| project.deployed_value(account, "Level")), ["basic", "strict"]);
}

#[test]
fn a_held_account_that_moves_into_a_new_ou_gets_no_stack() {
    let project = tree();
    let keys = format!("{AUTO_DEPLOYING}, depends_on: [earlier], hold: [{{accounts: [@a], reason: frozen}}]");
    project.declare_short_sets(&[
        (SET, &keys, "{ous: [/Y], regions: [r1]}"),
        ("earlier", SELF_MANAGED, "{accounts: [@b], regions: [r1]}"),
    ]);
    move_a_during_the_earlier_set(&project, "CreateStackInstances", "/Y");
    assert_lacks(&project.run(APPLY).deployed().join(", "), "create a");
    project.apply().succeeds();
    assert_eq!(project.cells(), ["b r1", "c r1"]);
}

#[test]
fn an_instance_that_a_delete_takes_beyond_the_plan_is_named() {
    let project = tree();
    project.declare_short(SERVICE_MANAGED, A_AND_Y);
    project.converge();
    project.declare_short(SERVICE_MANAGED, ONLY_A);
    project.aws.before_call("DeleteStackInstances", |aws, _| aws.move_account(&id("a"), "/Y").unwrap());
    let run = project.run(APPLY).fails();
    assert_eq!(run.deployed(), ["delete a r1", "delete b r1", "delete c r1"]);
    let halt = run.json()["stack_sets"][0]["halt"]["problem"]["message"].to_string();
    assert_contains(&halt, &id("a"));
    assert_contains(&halt, "delet");
    assert_lacks(&halt, &id("b"));
}
