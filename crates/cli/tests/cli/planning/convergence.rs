//! A run changes all that differs, and nothing else.

use stackfleet_testkit::sim::{NewSet, Quotas};

use crate::harness::*;

#[test]
fn a_second_apply_writes_nothing_whatever_roles_aws_filled_in() {
    for model in EVERY_MODEL {
        let project = Project::with_tree(&[("/X", "a b")]);
        project.declare_short(model, "{ous: [/X], regions: [r1, r2]}");
        project.converge();
        assert_ne!(project.app().administration_role_arn, "");
        project.run("apply --yes").succeeds().writes_nothing().shows("No changes.");
    }
}

#[test]
fn a_stack_lands_in_the_declared_account_and_not_in_the_callers() {
    let project = Project::with_tree(&[("/X", "b")]);
    project.declare_short(SELF_MANAGED, "{accounts: [@b], regions: [r1]}");
    project.converge().shows("in the new stacks: AWS::SNS::Topic Topic");
    assert_eq!(project.cells(), ["b r1"]);
}

#[test]
fn an_account_added_later_gets_one_create() {
    let project = Project::with_tree(&[("/X", "a b")]);
    project.declare_short(SELF_MANAGED, "{accounts: [@a], regions: [r1]}");
    project.converge();
    project.declare_short(SELF_MANAGED, "{accounts: [@a, @b], regions: [r1]}");
    let run = project.converge();
    assert_eq!(run.actions(), ["CreateStackInstances"]);
    assert_eq!(run.deployed(), ["create b r1"]);
}

#[test]
fn a_new_target_waits_for_the_template_update_and_gets_the_new_template_once() {
    for model in [SELF_MANAGED, AUTO_DEPLOYING] {
        let project = Project::with_tree(&[("/X", "a"), ("/Y", "b")]);
        project.declare_short(model, "{ous: [/X], regions: [r1]}");
        project.converge();
        project.edit_template(2);
        project.declare_short(model, "{ous: [/X], regions: [r1]}, {ous: [/Y], regions: [r2]}");
        let run = project.converge();
        assert_eq!(run.actions(), ["UpdateStackSet", "CreateStackInstances"]);
        assert_eq!(run.deployed(), ["create b r2", "update a r1"]);
        assert!(run.timeline[0].ended <= run.timeline[1].started);
        assert!(project.app().cells.values().all(|cell| cell.stack.as_ref().unwrap().template.contains("edition-2")));
    }
}

#[test]
fn two_entries_with_one_name_are_refused_before_any_call() {
    let project = Project::with_tree(&[("/X", "a")]);
    let entry = |region: &str| {
        format!("  vpc: {{template: template.yaml, targets: [{{accounts: [@a], regions: [{region}]}}]}}\n")
    };
    project.write_short("stackfleet.yaml", &format!("stack_sets:\n{}{}", entry("r1"), entry("r2")));
    let run = project.run("apply --yes --allow-delete").fails().shows("vpc").shows("stackfleet.yaml:4").shows("line 3");
    assert_eq!(run.calls, []);
}

#[test]
fn a_set_taken_out_of_the_manifest_is_kept_and_listed_as_undeclared() {
    let project = Project::with_tree(&[("/X", "a")]);
    let target = "{accounts: [@a], regions: [r1]}";
    project.declare_short_sets(&[(SET, SELF_MANAGED, target), ("forgotten", SELF_MANAGED, target)]);
    project.converge();
    project.declare_short(SELF_MANAGED, target);
    project.converge().writes_nothing();
    assert_eq!(project.aws.stack_set("forgotten").unwrap().cells.len(), 1);
    project.run("status --all").succeeds().shows("1 undeclared stack set").shows("forgotten");
    assert_eq!(project.run("status --all --format json").json()["undeclared"], serde_json::json!(["forgotten"]));
}

#[test]
fn new_content_at_the_same_template_url_is_an_update() {
    let project = Project::with_tree(&[("/X", "a")]);
    let url = project.aws.put_object("templates", "baseline.yaml", template(1));
    let set = format!("{SET}: {{template_url: {url:?}, targets: [{{accounts: [@a], regions: [r1]}}]}}");
    project.write_short("stackfleet.yaml", &format!("stack_sets:\n  {set}"));
    project.converge();
    project.aws.put_object("templates", "baseline.yaml", template(2));
    assert_eq!(project.converge().deployed(), ["update a r1"]);
    assert!(project.app().template.contains("edition-2"));
}

#[test]
fn a_set_made_by_hand_is_taken_over_without_a_write() {
    let project = Project::with_tree(&[("/X", "a b")]);
    project.aws.create_set(NewSet::new(SET, &template(1)).service_managed(true)).unwrap();
    project.aws.create_ou_instances(SET, &["/X"], &[R1, R2]).unwrap();
    project.declare_short(AUTO_DEPLOYING, "{ous: [/X], regions: [r1, r2]}");
    project.assert_settled("");
}

#[test]
fn a_transform_on_a_service_managed_set_is_warned_of_offline() {
    let project = Project::with_tree(&[("/X", "a")]);
    project.write("template.yaml", format!("Transform: AWS::Serverless-2016-10-31\n{}", template(1)));
    let declare = |model| {
        project.declare_short(&format!("{model}, capabilities: [CAPABILITY_AUTO_EXPAND]"), "{ous: [/X], regions: [r1]}")
    };
    declare(SERVICE_MANAGED);
    let run = project.run("validate").succeeds().shows("warning").shows("transform");
    assert_eq!(run.calls, []);
    declare(SELF_MANAGED);
    project.run("validate").succeeds().never_shows("warning");
}

#[test]
fn a_limit_on_the_accounts_of_one_operation_splits_it() {
    let project = Project::with_tree(&[("/X", "a b c")]);
    project.aws.set_quotas(Quotas { inline_accounts: 2, ..Quotas::default() });
    project.declare_short(SELF_MANAGED, "{ous: [/X], regions: [r1]}");
    project.run("apply --yes").fails();
    project.write_manifest(&(project.read("stackfleet.yaml") + "admin: {max_accounts_per_operation: 2}\n"));
    assert_eq!(project.converge().actions(), ["CreateStackInstances"; 2]);
}
