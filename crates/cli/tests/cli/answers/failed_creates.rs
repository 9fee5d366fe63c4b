//! A create that fails on a resource keeps its StackId, though nothing is deployed.

use stackfleet_testkit::sim::CellFailure;

use crate::harness::*;

fn name_topic(project: &Project, name: &str) {
    project.write(
        "template.yaml",
        format!("Resources:\n  Topic: {{Type: AWS::SNS::Topic, Properties: {{TopicName: {name}}}}}\n"),
    );
}

/// A protected set, whose create has failed in `a`.
fn failed_once() -> Project {
    let project = Project::with_tree(&[("/X", "a b")]);
    name_topic(&project, "taken");
    project.declare_short("protect: true", "{accounts: [@a], regions: [r1]}");
    fail_to_apply(&project);
    project
}

fn fail_to_apply(project: &Project) {
    project.aws.fail_cells(CellFailure::new("ResourceStatusReason:The topic already exists").once());
    assert_eq!(project.apply().fails().shows("already exists").deployed(), ["create a r1"]);
}

#[test]
fn it_is_retried_by_a_create() {
    let project = failed_once();
    assert_eq!(project.apply_and_settle("").actions(), ["CreateStackInstances"]);
}

#[test]
fn protect_lets_the_rename_through_that_mends_it() {
    let project = failed_once();
    name_topic(&project, "free");
    assert_eq!(project.apply_and_settle("").deployed(), ["create a r1"]);
}

#[test]
fn a_second_failure_through_a_template_edit_changes_nothing() {
    for last_name in ["also-taken", "free"] {
        let project = failed_once();
        name_topic(&project, "also-taken");
        fail_to_apply(&project);
        project.forget_cache();
        name_topic(&project, last_name);
        let run = project.apply_and_settle("");
        assert_eq!(run.deployed(), ["create a r1"]);
        if last_name == "also-taken" {
            assert_eq!(run.actions(), ["CreateStackInstances"]);
        }
    }
}

#[test]
fn a_stack_whose_update_failed_is_still_protected() {
    let project = failed_once();
    project.converge();
    project.write("template.yaml", format!("Description: edited\n{}", project.read("template.yaml")));
    project.aws.fail_cells(CellFailure::new("broken").once());
    project.apply().fails();
    name_topic(&project, "other");
    project.assert_refuses("apply --yes", &["--allow-replace"]);
}

#[test]
fn a_stack_is_still_protected_after_a_repeated_create_failed_on_it() {
    let project = failed_once();
    project.converge();
    project.aws.fail_cells(CellFailure::new("broken").once());
    project.aws.create_instances(SET, &[id("a")], &[R1], &[]).unwrap();
    name_topic(&project, "other");
    project.assert_refuses("apply --yes", &["--allow-replace"]);
}
