//! `plan` in each format, `status`, `drift` and `outputs`.

use serde_json::json;

use crate::support::*;

#[test]
fn a_plan_has_the_documented_fields_and_writes_nothing() {
    let fleet = Fleet::deployed(&[target(&[A], &[R1])], &[]);
    fleet.edit_template(2);
    fleet.declare(&[target(&[A, B], &[R1])], &[]);
    let plan = fleet.run("plan --format json").succeeds().json();
    let app = &plan["stack_sets"][0];
    assert_eq!([&plan["format_version"], &app["name"], &app["action"]], [&json!(1), &json!("app"), &json!("update")]);
    assert_eq!(app["instances"], json!({"create": 1, "update": 1, "delete": 0, "unchanged": 0}));
    let create = &app["operations"][1];
    assert_eq!(
        [&create["api"], &create["accounts"], &create["regions"]],
        [&json!("CreateStackInstances"), &json!([B]), &json!([R1])]
    );
    assert_eq!(
        [&app["resource_changes"][0]["logical_id"], &app["resource_changes"][0]["replacement"]],
        ["Topic", "no"]
    );

    fleet.run("plan").succeeds().prints(create["reason"].as_str().unwrap());
    fleet.run("plan --format markdown").succeeds().prints("<details>");
    fleet.run("plan --format html").succeeds().prints("</html>");
    fleet.assert_no_write();
}

#[test]
fn a_warning_that_both_the_manifest_and_the_planner_give_shows_once() {
    let fleet = Fleet::new();
    fleet.write("template.yaml", &format!("Transform: AWS::Serverless-2016-10-31\n{}", template(1)));
    let app = set("app", &[], &["permission_model: service_managed", "capabilities: [CAPABILITY_AUTO_EXPAND]"]);
    fleet.declare_sets(&[app, set("other", &[], &["capabilities: [CAPABILITY_AUTO_EXPAND]"])]);
    fleet.run("validate").succeeds().says("transform");
    assert_eq!(fleet.run("plan --format json").warnings(), ["service_managed_transform"]);
    assert_eq!(fleet.run("plan other --format json").warnings(), [""; 0]);
}

#[test]
fn the_outcome_as_json_is_all_of_stdout() {
    let fleet = Fleet::new();
    fleet.declare(&[target(&[A], &[R1])], &[]);
    for changed in [true, false] {
        let outcome = fleet.run("apply --yes --format json").succeeds().json();
        assert_eq!([&outcome["format_version"], &outcome["succeeded"]], [&json!(1), &json!(true)]);
        assert_eq!(outcome["changed"], changed);
        assert_eq!(outcome["stack_sets"][0]["instances"]["create"], usize::from(changed));
    }
}

#[test]
fn status_shows_the_grid_and_on_request_the_undeclared_sets() {
    let fleet = Fleet::deployed(&[target(&[A], &[R1]), target_at_level(&[B], &[R1], "strict")], &[]);
    fleet.aws.create_set(stackfleet_testkit::sim::NewSet::new("forgotten", &template(1))).unwrap();
    fleet.run("status").succeeds().prints("strict").never_shows("forgotten");
    fleet.run("status --all").succeeds().prints("forgotten");
    fleet.run("status --format html").succeeds().prints("</html>");
    let status = fleet.run("status --format json").succeeds().json();
    let cell = &status["stack_sets"][0]["cells"][1];
    assert_eq!([&cell["account"], &cell["status"], &cell["overrides"]["Level"]], [B, "CURRENT", "strict"]);
    fleet.assert_no_write();
}

#[test]
fn drift_names_the_edited_cell_and_exits_2_only_on_request() {
    let fleet = Fleet::deployed(&[target(&[A, B], &[R1])], &[]);
    fleet.run("drift --detailed-exitcode").succeeds();
    fleet.aws.mark_drifted("app", A, R1).unwrap();
    fleet.run("drift --detailed-exitcode").exits(2).prints(A);
    let report = fleet.run("drift --format json").succeeds().json();
    assert_eq!(report["stack_sets"][0]["drifted"], json!([{"account": A, "region": R1}]));
    assert_eq!(report["stack_sets"][0]["in_sync"], 1);
    fleet.assert_converged();
}

#[test]
fn outputs_come_with_stack_ids_by_account_and_region() {
    let fleet = Fleet::deployed(&[target(&[A], &[R1]), target_at_level(&[A], &[R2], "strict")], &[]);
    let report = fleet.run("outputs app --format json").succeeds().json();
    for (index, (region, level)) in [(R2, "strict"), (R1, "basic")].into_iter().enumerate() {
        let stack = &report["stacks"][index];
        assert_eq!([&stack["region"], &stack["outputs"]["Level"]], [region, level]);
        assert_eq!(stack["stack_id"].as_str(), fleet.app().cell(A, region).unwrap().stack_id());
    }
    fleet.run("outputs app --regions eu-west-1").succeeds().prints("strict").never_shows("basic");
    fleet.aws.remove_role(A, "AWSCloudFormationStackSetExecutionRole").unwrap();
    fleet.run("outputs app").fails().prints("read_role");
}
