//! Accounts, regions, overrides and preferences on a self-managed set.

use serde_json::json;
use stackfleet_sim::{MANAGEMENT_ACCOUNT, NewSet};

use crate::project::*;

on_both_tools!(
    a_resource_lives_from_its_defaults_to_its_sets_end,
    overrides_change_and_hidden_ones_stay_hidden,
    preferences_go_with_every_operation,
    resources_share_a_set,
    values_may_be_unknown_until_apply,
    only_another_set_replaces_the_resource,
);

#[test]
fn changes_to_200_accounts_cost_the_fewest_operations_with_terraform() {
    changes_cost_the_fewest_operations(Project::new("terraform"), 200);
}

/// The same changes on fewer accounts, since the large grid is the slowest test here.
#[test]
fn changes_to_20_accounts_cost_the_fewest_operations_with_tofu() {
    changes_cost_the_fewest_operations(Project::new("tofu"), 20);
}

fn changes_cost_the_fewest_operations(project: Project, size: usize) {
    project.create_set();
    let accounts: Vec<String> = (0..=size).map(|number| format!("5000000{number:05}")).collect();
    let regions = [
        "ap-northeast-1",
        "ap-northeast-2",
        "ap-northeast-3",
        "ap-south-1",
        "ap-southeast-1",
        "ap-southeast-2",
        "ca-central-1",
        "eu-central-1",
        "eu-north-1",
        "eu-west-1",
        "eu-west-2",
        "eu-west-3",
        "sa-east-1",
        "us-east-1",
        "us-east-2",
        "us-west-1",
        "us-west-2",
    ];
    let fleet = |accounts: &[String], regions: &[&str], level: &str, concurrent: u32| {
        let rest = format!(
            "parameter_overrides = {{ Level = {level:?} }}\noperation_preferences {{ max_concurrent_count = {concurrent} }}"
        );
        // Terraform spends most of its time here on the summaries, so only the first steps have them.
        let summaries = format!("\nsummarize_instances = {}", accounts[0] == "500000000000" && accounts.len() == size);
        resource("main", &(cells_of(accounts, regions) + &rest + &summaries))
    };

    project.change_to(&fleet(&accounts[..size], &regions[..15], "one", 50)).did(&[CREATE], 15 * size);
    // The calls of the empty plan that followed.
    assert!(project.aws.call_count() <= 45, "{} calls", project.aws.call_count());
    project
        .change_to(&fleet(&accounts[..size], &regions[..16], "one", 50))
        .says(&format!("{size} to create, 0 to update, 0 to delete"))
        .did(&[CREATE], size);
    project.change_to(&fleet(&accounts, &regions[..16], "one", 50)).did(&[CREATE], 16);
    project
        .change_to(&fleet(&accounts, &regions[1..], "one", 50))
        .says(&format!("{0} to create, 0 to update, {0} to delete", size + 1))
        .did(&[DELETE, CREATE], 2 * (size + 1));
    project.change_to(&fleet(&accounts[1..], &regions[1..], "one", 50)).did(&[DELETE], 16);
    project.change_to(&fleet(&accounts[1..], &regions[1..], "one", 100)).wrote_nothing();

    project.aws.delete_instance(SET, &accounts[7], R1).unwrap();
    project.converge().says("1 to create, 0 to update, 0 to delete").did(&[CREATE], 1);
    project.aws.set_overrides(SET, &accounts[8], R2, &[("Level", "by hand")]).unwrap();
    project.converge().says("0 to create, 1 to update, 0 to delete").did(&[UPDATE], 1);
    project.change_to(&fleet(&accounts[1..], &regions[1..], "two", 100)).did(&[UPDATE], 16 * size);

    assert_eq!(project.state_of("main")["attributes"]["stack_instance_summaries"], json!([]));
    let set = project.set();
    let declared =
        accounts[1..].iter().flat_map(|account| regions[1..].iter().map(|region| (account.as_str(), *region)));
    assert_eq!(set.cell_keys(), declared.collect::<Vec<_>>());
    assert!(set.cells.values().all(|cell| cell.stack.as_ref().unwrap().parameters["Level"] == "two"));
}

fn a_resource_lives_from_its_defaults_to_its_sets_end(project: Project) {
    project.create_set();
    project.change_to(&resource("main", "")).says("1 to create, 0 to update, 0 to delete");
    project.assert_cells(&[(MANAGEMENT_ACCOUNT, "us-east-1")]);

    project.change_to(&grid(&[A, B], &[R1, R2, R3], "")).did(&[DELETE, CREATE], 7);
    project.change_to(&grid(&[A], &[R1, R2, R3], "")).did(&[DELETE], 3);
    project.change_to(&grid(&[A], &[R1, R2], "")).did(&[DELETE], 1);
    let (set, state) = (project.set(), project.state_of("main")["attributes"].clone());
    let stack = |region| set.cell(A, region).unwrap().stack_id().unwrap();
    assert_eq!(state["stack_set_id"], set.id);
    assert_eq!(state["stack_ids"], json!({R1: {A: stack(R1)}, R2: {A: stack(R2)}}));
    let summary = json!({
        "account_id": A, "region": R1, "stack_set_id": set.id, "stack_id": stack(R1), "organizational_unit_id": "",
        "status": "CURRENT", "detailed_status": "SUCCEEDED", "status_reason": "", "drift_status": "NOT_CHECKED",
    });
    assert_eq!(state["stack_instance_summaries"][0], summary);

    project.aws.replace_template(SET, &TEMPLATE.replace("Topic:", "Alerts:")).unwrap();
    project.plan().exits(0);

    project.aws.delete_set(SET).unwrap();
    project.apply().exits(1).says("1 to add").says("there is no stack set audit in us-east-1").wrote_nothing();
    project.create_set();
    project.converge().did(&[CREATE], 2);
    project.destroy().says("2 to delete").did(&[DELETE], 2);
    project.assert_cells(&[]);
}

fn overrides_change_and_hidden_ones_stay_hidden(mut project: Project) {
    project.create_set();
    project.set_variable("TF_LOG_PROVIDER", "INFO");
    let with = |overrides: &str| {
        grid(&[A], &[R1, R2], &format!("parameter_overrides = {{ {overrides} }}"))
            + &resource("other", &(cells_of(&[B], &[R1]) + "parameter_overrides = { Level = \"other\" }"))
    };
    let overrides = || json!(project.set().cell(A, R2).unwrap().overrides);

    project.change_to(&with(r#"Level = "one", Token = sensitive("first-secret")"#)).never_says("first-secret");
    project
        .change_to(&with(r#"Level = "one", Token = sensitive("second-secret")"#))
        .says("0 to create, 2 to update, 0 to delete")
        .says("UpdateStackInstances ended")
        .never_says("-secret")
        .did(&[UPDATE], 2);
    assert_eq!(overrides(), json!({"Level": "one", "Token": "second-secret"}));
    project.change_to(&with(r#"Level = "two", Token = sensitive("second-secret")"#)).did(&[UPDATE], 2);
    assert_eq!(overrides(), json!({"Level": "two", "Token": "second-secret"}));
    let state = project.state_of("main").to_string();
    assert_eq!(state.matches("second-secret").count(), 1, "only parameter_overrides holds it: {state}");

    project.configure(&with(r#"Levle = "two""#)).apply().exits(1).says("no parameter \"Levle\"").wrote_nothing();
    project.change_to(&with("")).did(&[UPDATE], 2);
    assert_eq!(overrides(), json!({}));
}

fn preferences_go_with_every_operation(project: Project) {
    project.create_set();
    let preferences = format!(
        r#"operation_preferences {{
          concurrency_mode = "SOFT_FAILURE_TOLERANCE"
          failure_tolerance_count = 1
          max_concurrent_percentage = 100
          region_concurrency_type = "SEQUENTIAL"
          region_order = ["{R2}", "{R1}"]
        }}
        "#
    );
    let created = project.change_to(&grid(&[A, B], &[R1, R2], &preferences)).did(&[CREATE], 4);
    let ordered = json!({
        "ConcurrencyMode": "SOFT_FAILURE_TOLERANCE", "FailureToleranceCount": "1", "MaxConcurrentPercentage": "100",
        "RegionConcurrencyType": "SEQUENTIAL", "RegionOrder": [R2, R1],
    });
    assert_eq!(created.writes[0].input["OperationPreferences"], ordered);

    let retaining = r#"retain_stacks = true
        operation_preferences {
          concurrency_mode = "STRICT_FAILURE_TOLERANCE"
          failure_tolerance_percentage = 100
          max_concurrent_count = 2
          region_concurrency_type = "PARALLEL"
        }"#;
    let deleted = project.change_to(&grid(&[A], &[R1, R2], retaining));
    let destroyed = project.destroy();
    for run in [deleted.did(&[DELETE], 2), destroyed.did(&[DELETE], 2)] {
        let sent = ["ConcurrencyMode", "MaxConcurrentCount", "RegionConcurrencyType"]
            .map(|key| &run.writes[0].input["OperationPreferences"][key]);
        assert_eq!(sent, ["STRICT_FAILURE_TOLERANCE", "2", "PARALLEL"]);
    }
    project.assert_cells(&[]);
    assert_eq!(project.set().retained_stacks.len(), 4);
}

fn resources_share_a_set(project: Project) {
    project.create_set();
    project.aws.create_instances(SET, &[A], &[R3], &[("Level", "someone else's")]).unwrap();
    let shares: [(&str, &[&str]); 5] = [(A, &[R1]), (A, &[R2]), (B, &[R1, R2]), (C, &[R1]), (D, &[R1])];
    let resources: Vec<String> = (shares.iter().enumerate())
        .map(|(index, (account, regions))| resource(&format!("share{index}"), &cells_of(&[account], regions)))
        .collect();
    project.change_to(&resources.concat()).did(&[CREATE; 5], 6);
    project.change_to(&resources[1..].concat()).did(&[DELETE], 1);
    project.destroy().did(&[DELETE; 4], 5);
    project.assert_cells(&[(A, R3)]);
}

fn values_may_be_unknown_until_apply(project: Project) {
    project.create_set();
    let configuration = |accounts: &[&str], level: &str| {
        format!(
            r#"resource "terraform_data" "later" {{
              input = {{ name = "{SET}", accounts = {accounts:?}, level = "{level}", limits = [2] }}
            }}
            resource "stackfleet_stack_instances" "main" {{
              stack_set_name = terraform_data.later.output.name
              regions = ["{R1}"]
              deployment_targets {{ accounts = terraform_data.later.output.accounts }}
              parameter_overrides = {{ Level = "level-${{terraform_data.later.output.level}}" }}
              dynamic "operation_preferences" {{
                for_each = terraform_data.later.output.limits
                content {{ max_concurrent_count = operation_preferences.value }}
              }}
            }}"#
        )
    };
    project.change_to(&configuration(&[A, B], "one")).says("counted at apply").did(&[CREATE], 2);
    project
        .change_to(&configuration(&[A, C], "one"))
        .says("Any of this resource's 2 instances may be deleted")
        .never_says("must be replaced")
        .did(&[DELETE, CREATE], 2);
    project.assert_cells(&[(A, R1), (C, R1)]);
    // Here every unknown value turns out to be what it was.
    project.change_to(&configuration(&[C, A], "one")).wrote_nothing();
}

fn only_another_set_replaces_the_resource(project: Project) {
    project.create_set();
    let other = project.aws.create_set(NewSet::new("other", TEMPLATE)).unwrap();
    let abroad = project.aws.in_region(R3);
    abroad.create_set(NewSet::new("other", TEMPLATE)).unwrap();
    project.aws.create_instances("other", &[B], &[R1], &[]).unwrap();
    let on = |set: &str, more: &str| grid(&[A], &[R1], more).replace(SET, set);

    project.change_to(&grid(&[A, B], &[R1], ""));
    project.change_to(&on("other", "")).says("must be replaced").says("2 to delete").did(&[DELETE, CREATE], 3);
    project.change_to(&on(&other, "region = \"us-east-1\"")).never_says("must be replaced").wrote_nothing();
    project.change_to(&on("other", &format!("region = {R3:?}"))).says("must be replaced").did(&[DELETE, CREATE], 2);
    project.assert_cells(&[]);
    assert_eq!(project.aws.stack_set("other").unwrap().cell_keys(), [(B, R1)]);
    assert_eq!(abroad.stack_set("other").unwrap().cell_keys(), [(A, R1)]);
}
