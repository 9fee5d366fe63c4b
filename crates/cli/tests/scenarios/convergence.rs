//! A run changes all that differs, and nothing else.

use stackfleet_testkit::sim::{NewSet, Quotas};

use crate::fleet::*;

#[test]
fn a_second_apply_writes_nothing_whatever_roles_aws_filled_in() {
    for model in EVERY_MODEL {
        let fleet = Fleet::new(&[("/X", "a b")]);
        fleet.declare(model, "{ous: [/X], regions: [r1, r2]}");
        fleet.converge();
        assert_ne!(fleet.set().administration_role_arn, "");
        fleet.run("apply --yes").succeeds().writes_nothing().says("No changes.");
    }
}

#[test]
fn a_stack_lands_in_the_declared_account_and_not_in_the_callers() {
    let fleet = Fleet::new(&[("/X", "b")]);
    fleet.declare(SELF_MANAGED, "{accounts: [@b], regions: [r1]}");
    fleet.converge().says("in the new stacks: AWS::SNS::Topic Topic");
    assert_eq!(fleet.cells(), ["b r1"]);
}

#[test]
fn an_account_added_later_gets_one_create() {
    let fleet = Fleet::new(&[("/X", "a b")]);
    fleet.declare(SELF_MANAGED, "{accounts: [@a], regions: [r1]}");
    fleet.converge();
    fleet.declare(SELF_MANAGED, "{accounts: [@a, @b], regions: [r1]}");
    let run = fleet.converge();
    assert_eq!(run.actions(), ["CreateStackInstances"]);
    assert_eq!(run.deployed, ["create b r1"]);
}

#[test]
fn a_new_target_waits_for_the_template_update_and_gets_the_new_template_once() {
    for model in [SELF_MANAGED, AUTO_DEPLOYING] {
        let fleet = Fleet::new(&[("/X", "a"), ("/Y", "b")]);
        fleet.declare(model, "{ous: [/X], regions: [r1]}");
        fleet.converge();
        fleet.edit_template();
        fleet.declare(model, "{ous: [/X], regions: [r1]}, {ous: [/Y], regions: [r2]}");
        let run = fleet.converge();
        assert_eq!(run.actions(), ["UpdateStackSet", "CreateStackInstances"]);
        assert_eq!(run.deployed, ["create b r2", "update a r1"]);
        assert!(run.timeline[0].ended <= run.timeline[1].started);
        assert!(fleet.set().cells.values().all(|cell| cell.stack.as_ref().unwrap().template.contains("second")));
    }
}

#[test]
fn two_entries_with_one_name_are_refused_before_any_call() {
    let fleet = Fleet::new(&[("/X", "a")]);
    let entry = |region: &str| {
        format!("  vpc: {{template: template.yaml, targets: [{{accounts: [@a], regions: [{region}]}}]}}\n")
    };
    fleet.manifest("stackfleet.yaml", &format!("stack_sets:\n{}{}", entry("r1"), entry("r2")));
    let run = fleet.run("apply --yes --allow-delete").fails().says("vpc").says("stackfleet.yaml:4").says("line 3");
    assert_eq!(run.calls, []);
}

#[test]
fn a_set_taken_out_of_the_manifest_is_kept_and_listed_as_undeclared() {
    let fleet = Fleet::new(&[("/X", "a")]);
    let target = "{accounts: [@a], regions: [r1]}";
    fleet.declare_sets(&[(SET, SELF_MANAGED, target), ("forgotten", SELF_MANAGED, target)]);
    fleet.converge();
    fleet.declare(SELF_MANAGED, target);
    fleet.converge().writes_nothing();
    assert_eq!(fleet.aws.stack_set("forgotten").unwrap().cells.len(), 1);
    fleet.run("status --all").succeeds().says("1 undeclared stack set").says("forgotten");
    assert_eq!(fleet.run("status --all --format json").json()["undeclared"], serde_json::json!(["forgotten"]));
}

#[test]
fn new_content_at_the_same_template_url_is_an_update() {
    let fleet = Fleet::new(&[("/X", "a")]);
    let url = fleet.aws.put_object("templates", "baseline.yaml", TEMPLATE);
    let set = format!("{SET}: {{template_url: {url:?}, targets: [{{accounts: [@a], regions: [r1]}}]}}");
    fleet.manifest("stackfleet.yaml", &format!("stack_sets:\n  {set}"));
    fleet.converge();
    fleet.aws.put_object("templates", "baseline.yaml", TEMPLATE.replace("first", "second"));
    assert_eq!(fleet.converge().deployed, ["update a r1"]);
    assert!(fleet.set().template.contains("second"));
}

#[test]
fn a_set_made_by_hand_is_taken_over_without_a_write() {
    let fleet = Fleet::new(&[("/X", "a b")]);
    fleet.aws.create_set(NewSet::new(SET, TEMPLATE).service_managed(true)).unwrap();
    fleet.aws.create_ou_instances(SET, &["/X"], &[R1, R2]).unwrap();
    fleet.declare(AUTO_DEPLOYING, "{ous: [/X], regions: [r1, r2]}");
    fleet.assert_settled("");
}

#[test]
fn a_transform_on_a_service_managed_set_is_warned_of_offline() {
    let fleet = Fleet::new(&[("/X", "a")]);
    fleet.write("template.yaml", &format!("Transform: AWS::Serverless-2016-10-31\n{TEMPLATE}"));
    let declare = |model| {
        fleet.declare(&format!("{model}, capabilities: [CAPABILITY_AUTO_EXPAND]"), "{ous: [/X], regions: [r1]}")
    };
    declare(SERVICE_MANAGED);
    let run = fleet.run("validate").succeeds().says("warning").says("transform");
    assert_eq!(run.calls, []);
    declare(SELF_MANAGED);
    fleet.run("validate").succeeds().never_says("warning");
}

#[test]
fn a_limit_on_the_accounts_of_one_operation_splits_it() {
    let fleet = Fleet::new(&[("/X", "a b c")]);
    fleet.aws.set_quotas(Quotas { inline_accounts: 2, ..Quotas::default() });
    fleet.declare(SELF_MANAGED, "{ous: [/X], regions: [r1]}");
    fleet.run("apply --yes").fails();
    fleet.write("stackfleet.yaml", &(fleet.read("stackfleet.yaml") + "admin: {max_accounts_per_operation: 2}\n"));
    assert_eq!(fleet.converge().actions(), ["CreateStackInstances"; 2]);
}
