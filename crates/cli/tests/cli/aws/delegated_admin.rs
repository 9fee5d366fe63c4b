//! Acting from a member account that administers StackSets for the organization.

use stackfleet_testkit::sim::{Service, access_key_for};

use crate::harness::*;

fn delegate_fleet() -> Project {
    let mut project = Project::with_tree(&[("/X", "a b"), ("/X/Nested", "c"), ("/Empty", ""), ("/Tools", "d")]);
    project.aws.add_delegated_administrator(&id("d")).unwrap();
    project.environment.insert("AWS_ACCESS_KEY_ID", access_key_for(&id("d")));
    project
}

fn declare(project: &Project, keys: &str, targets: &str) {
    let set = format!("{SET}: {{template: template.yaml, {keys}, targets: [{targets}]}}");
    project.write_short("stackfleet.yaml", &format!("admin: {{call_as: delegated_admin}}\nstack_sets:\n  {set}"));
}

#[test]
fn a_delegate_creates_edits_and_destroys_with_every_call_saying_so() {
    let project = delegate_fleet();
    let mut runs = Vec::new();
    let mut step = |targets: &str, expected: &[&str]| {
        declare(&project, AUTO_DEPLOYING, targets);
        let run = project.converge();
        assert_eq!(run.deployed(), expected);
        runs.push(run);
    };
    step("{ous: [/X], exclude_accounts: [b], regions: [r1]}", &["create a r1", "create c r1"]);
    step("{ous: [/X, /Empty], regions: [r1]}", &["create b r1"]);
    step("{ous: [/X], exclude_ous: [/X/Nested], regions: [r1]}", &["delete c r1"]);
    project.edit_template(2);
    let overridden = "{accounts: [a], regions: [r1]}, {accounts: [b], regions: [r1], overrides: {Level: 2}}";
    step(overridden, &["update a r1", "update b r1"]);
    for command in ["plan --refresh full", "status --all", "drift", "destroy --yes --allow-delete"] {
        runs.push(project.run(command).succeeds());
    }
    assert_eq!(project.aws.stack_set_names(), NOTHING);
    for call in runs.iter().flat_map(|run| &run.calls).filter(|call| call.service == Service::CloudFormation) {
        assert_eq!(call.text("CallAs"), Some("DELEGATED_ADMIN"), "{}", call.action);
    }
}

#[test]
fn the_management_account_is_left_out_for_a_delegate_too() {
    let project = delegate_fleet();
    declare(&project, AUTO_DEPLOYING, "{ous: [/], regions: [r1]}");
    assert_eq!(project.converge().deployed(), ["create a r1", "create b r1", "create c r1", "create d r1"]);
}

#[test]
fn an_account_that_is_no_delegate_is_told_so_and_creates_nothing() {
    let mut project = delegate_fleet();
    project.environment.insert("AWS_ACCESS_KEY_ID", access_key_for(&id("a")));
    declare(&project, SERVICE_MANAGED, "{ous: [/X], regions: [r1]}");
    project.run("apply --yes").fails().writes_nothing().shows("delegated administrator");
}

#[test]
fn a_delegate_cannot_declare_a_self_managed_set() {
    let project = delegate_fleet();
    declare(&project, SELF_MANAGED, "{accounts: [@a], regions: [r1]}");
    project.run("apply --yes").fails().writes_nothing().shows("service_managed");
}
