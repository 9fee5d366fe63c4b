//! `plan` in each format, `status`, `drift` and `outputs`.

use serde_json::json;

use crate::harness::*;

#[test]
fn a_plan_has_the_documented_fields_and_writes_nothing() {
    let project = Project::deployed(&[target(&[A], &[R1])], &[]);
    project.edit_template(2);
    project.declare(&[target(&[A, B], &[R1])], &[]);
    let plan = project.run("plan --format json").succeeds().json();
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

    project.run("plan").succeeds().prints(create["reason"].as_str().unwrap());
    project.run("plan --format markdown").succeeds().prints("<details>");
    project.run("plan --format html").succeeds().prints("</html>");
    project.assert_no_write();
}

#[test]
fn a_warning_that_both_the_manifest_and_the_planner_give_shows_once() {
    let project = Project::new();
    project.write("template.yaml", format!("Transform: AWS::Serverless-2016-10-31\n{}", template(1)));
    let app = set("app", &[], &["permission_model: service_managed", "capabilities: [CAPABILITY_AUTO_EXPAND]"]);
    project.declare_sets(&[app, set("other", &[], &["capabilities: [CAPABILITY_AUTO_EXPAND]"])]);
    project.run("validate").succeeds().says("transform");
    assert_eq!(project.run("plan --format json").warnings(), ["service_managed_transform"]);
    assert_eq!(project.run("plan other --format json").warnings(), NOTHING);
}

#[test]
fn the_outcome_as_json_is_all_of_stdout() {
    let project = Project::new();
    project.declare(&[target(&[A], &[R1])], &[]);
    for changed in [true, false] {
        let outcome = project.run("apply --yes --format json").succeeds().json();
        assert_eq!([&outcome["format_version"], &outcome["succeeded"]], [&json!(1), &json!(true)]);
        assert_eq!(outcome["changed"], changed);
        assert_eq!(outcome["stack_sets"][0]["instances"]["create"], usize::from(changed));
    }
}

#[test]
fn status_shows_the_grid_and_on_request_the_undeclared_sets() {
    let project = Project::deployed(&[target(&[A], &[R1]), target_at_level(&[B], &[R1], "strict")], &[]);
    project.aws.create_set(stackfleet_testkit::sim::NewSet::new("forgotten", &template(1))).unwrap();
    project.run("status").succeeds().prints("strict").never_shows("forgotten");
    project.run("status --all").succeeds().prints("forgotten");
    project.run("status --format html").succeeds().prints("</html>");
    let status = project.run("status --format json").succeeds().json();
    let cell = &status["stack_sets"][0]["cells"][1];
    assert_eq!([&cell["account"], &cell["status"], &cell["overrides"]["Level"]], [B, "CURRENT", "strict"]);
    project.assert_no_write();
}

#[test]
fn drift_names_the_edited_cell_and_exits_2_only_on_request() {
    let project = Project::deployed(&[target(&[A, B], &[R1])], &[]);
    project.run("drift --detailed-exitcode").succeeds();
    project.aws.mark_drifted("app", A, R1).unwrap();
    project.run("drift --detailed-exitcode").exits(2).prints(A);
    let report = project.run("drift --format json").succeeds().json();
    assert_eq!(report["stack_sets"][0]["drifted"], json!([{"account": A, "region": R1}]));
    assert_eq!(report["stack_sets"][0]["in_sync"], 1);
    project.assert_converged();
}

#[test]
fn outputs_come_with_stack_ids_by_account_and_region() {
    let project = Project::deployed(&[target(&[A], &[R1]), target_at_level(&[A], &[R2], "strict")], &[]);
    let report = project.run("outputs app --format json").succeeds().json();
    for (index, (region, level)) in [(R2, "strict"), (R1, "basic")].into_iter().enumerate() {
        let stack = &report["stacks"][index];
        assert_eq!([&stack["region"], &stack["outputs"]["Level"]], [region, level]);
        assert_eq!(stack["stack_id"].as_str(), project.app().cell(A, region).unwrap().stack_id());
    }
    project.run("outputs app --regions eu-west-1").succeeds().prints("strict").never_shows("basic");
    project.aws.remove_role(A, "AWSCloudFormationStackSetExecutionRole").unwrap();
    project.run("outputs app").fails().prints("read_role");
}
