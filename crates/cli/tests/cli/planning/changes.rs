//! Each change touches what differs, and nothing else.

use std::collections::BTreeMap;

use serde_json::json;
use stackfleet_testkit::sim::{CellFailure, CellStatus, Failure};

use crate::harness::*;

/// Applies a grid, checks that AWS then holds exactly that, and gives the operations and cells that it took.
fn apply_grid(project: &Project, accounts: &[String], regions: &[&str], level: &str, keys: &[&str]) -> (usize, usize) {
    project.declare(&[target_at_level(accounts, regions, level)], keys);
    project.aws.clear_logs();
    project.run("apply --yes --allow-delete").succeeds();
    let (app, template) = (project.app(), project.read("template.yaml"));
    assert_eq!(app.cells.len(), accounts.len() * regions.len());
    for (account, region) in accounts.iter().flat_map(|account| regions.iter().map(move |region| (account, region))) {
        let cell = app.cell(account, region).unwrap();
        let stack = cell.stack.as_ref().unwrap();
        assert_eq!(
            (cell.status, &*stack.template, &*stack.parameters["Level"]),
            (CellStatus::Current, &*template, level)
        );
    }
    (
        project.accepted_writes().iter().filter(|action| *action != "CreateStackSet").count(),
        project.aws.deployment_count(),
    )
}

#[test]
fn eleven_changes_to_a_grid_of_200_by_15_each_take_the_least_work() {
    let project = Project::new();
    let (mut accounts, mut regions) = (accounts(200), REGIONS[..15].to_vec());
    let apply =
        |accounts: &[String], regions: &[&str], level, keys| apply_grid(&project, accounts, regions, level, keys);
    let fast = &["preferences: {max_concurrent: 100%, concurrency_mode: soft, region_concurrency: parallel}"][..];
    let slower = &["preferences: {max_concurrent: 50%, concurrency_mode: soft, region_concurrency: parallel}"][..];

    assert_eq!(apply(&accounts, &regions, "one", fast), (1, 3000), "create");
    assert_eq!(apply(&accounts, &regions, "one", fast), (0, 0), "no change");
    assert!(project.aws.call_count() <= 45, "no change took {} calls", project.aws.call_count());
    regions.push(REGIONS[15]);
    assert_eq!(apply(&accounts, &regions, "one", fast), (1, 200), "add a region");
    accounts.push("400000000001".into());
    assert_eq!(apply(&accounts, &regions, "one", fast), (1, 16), "add an account");
    regions[3] = REGIONS[16];
    assert_eq!(apply(&accounts, &regions, "one", fast), (2, 402), "swap a region");
    accounts.remove(7);
    assert_eq!(apply(&accounts, &regions, "one", fast), (1, 16), "remove an account");
    assert_eq!(apply(&accounts, &regions, "one", slower), (0, 0), "preferences only");
    project.aws.delete_instance("app", B, R2).unwrap();
    assert_eq!(apply(&accounts, &regions, "one", slower), (1, 1), "someone deleted an instance");
    project.aws.set_overrides("app", C, R1, &[("Level", "theirs")]).unwrap();
    assert_eq!(apply(&accounts, &regions, "one", slower), (1, 1), "someone changed an override");
    project.edit_template(2);
    assert_eq!(apply(&accounts, &regions, "one", slower), (1, 3200), "edit the template");
    project.edit_template(3);
    // UpdateStackSet needs a target, so one cell goes twice.
    assert_eq!(apply(&accounts, &regions, "two", slower), (2, 3201), "edit the template and the overrides");
    project.run("plan --detailed-exitcode").succeeds();
}

#[test]
fn removing_the_last_override_clears_it() {
    let project = Project::deployed(&[target_at_level(&[A, B], &[R1], "strict")], &[]);
    project.declare(&[target(&[A], &[R1]), target_at_level(&[B], &[R1], "strict")], &[]);
    project.apply().succeeds();
    let cell = project.app().cell(A, R1).unwrap().clone();
    assert_eq!(cell.overrides, BTreeMap::new());
    assert_eq!(cell.stack.unwrap().parameters["Level"], "basic");
    assert_eq!(project.touched(), [A]);
    project.assert_converged();
}

#[test]
fn an_uneven_grid_never_names_a_missing_cell() {
    let uneven = |level| [target_at_level(&[A, B], &[R1], level), target_at_level(&[B, C], &[R2], level)];
    let project = Project::deployed(&uneven("one"), &[]);
    let cells = project.app().cells;
    project.declare(&uneven("two"), &[]);
    project.apply().succeeds();
    project.declare(&[], &[]);
    project.run("apply --yes --allow-delete").succeeds();

    assert_eq!(project.accepted_writes().len(), 4);
    for call in project.aws.writes() {
        for account in [call.texts("Accounts"), call.texts("DeploymentTargets.Accounts")].concat() {
            for region in call.texts("Regions") {
                assert!(
                    cells.contains_key(&(account.into(), region.into())),
                    "{} names {account} {region}",
                    call.action
                );
            }
        }
    }
    assert_eq!(project.touched(), [A, A, B, B, B, B, C, C]);
    assert!(project.app().cells.is_empty());
}

#[test]
fn the_same_definition_written_another_way_is_no_change() {
    let keys = ["tags: {a: '1', b: '2'}", "capabilities: [CAPABILITY_IAM, CAPABILITY_NAMED_IAM]"];
    let project = Project::deployed(&[target(&[A], &[R1])], &keys);
    let twin = json!({
        "Outputs": {"Level": {"Value": {"Ref": "Level"}}},
        "Resources": {"Topic": {"Properties": {"DisplayName": {"Fn::Sub": "edition-1-${Level}"}}, "Type": "AWS::SNS::Topic"}},
        "Parameters": {"Level": {"Default": "basic", "Type": "String"}},
    });
    project.write("template.yaml", format!("{twin:#}").replace('\n', "\r\n"));
    let keys = [
        "tags: {b: '2', a: '1'}",
        "capabilities: [CAPABILITY_NAMED_IAM, CAPABILITY_IAM]",
        "parameters: {Level: basic}",
    ];
    project.declare(&[target(&[A], &[R1])], &keys);
    project.apply().succeeds();
    project.assert_no_write();
}

#[test]
fn a_large_template_goes_through_the_bucket_and_needs_one() {
    let project = Project::new();
    let large = format!("{}Metadata:\n  Padding: {}\n", template(1), "x".repeat(60_000));
    project.write("template.yaml", &large);
    project.declare(&[target(&[A], &[R1])], &[]);
    for line in ["validate", "plan", "apply --yes"] {
        project.run(line).fails().shows("51,200").shows("template_bucket");
    }
    project.assert_no_write();

    project.aws.create_bucket("templates");
    project.write_manifest(&format!("admin: {{template_bucket: templates}}\n{}", project.read("stackfleet.yaml")));
    project.run("plan").succeeds();
    project.assert_no_write();
    project.apply().succeeds();
    assert_eq!(project.accepted_writes(), ["PutObject", "CreateStackSet", "CreateStackInstances"]);
    assert_eq!(project.app().template, large);
    project.aws.clear_logs();
    project.apply().succeeds();
    project.assert_no_write();
}

#[test]
fn a_lost_reply_runs_nothing_twice() {
    let project = Project::new();
    project.aws.fail_nth_call("CreateStackSet", 1, Failure::LostReply);
    project.aws.fail_nth_call("CreateStackInstances", 1, Failure::LostReplyAs500);
    project.declare(&[target(&[A, B], &[R1])], &[]);
    project.apply().succeeds();
    assert_eq!(project.app().operations.len(), 1);
    assert_eq!(project.touched(), [A, B]);
}

#[test]
fn failed_cells_are_grouped_by_cause_and_only_they_are_tried_again() {
    let project = Project::new();
    for (account, reason) in [(A, "Denied by an SCP"), (B, "Denied by an SCP"), (C, "Topic already exists")] {
        project.aws.fail_cells(CellFailure::new(reason).account(account).once());
    }
    project.declare(&[target(&accounts(5), &[R1])], &["preferences: {failure_tolerance: 3}"]);
    let run = project.run("apply --yes --format json").fails().says("Denied by an SCP");
    let failures = &run.json()["stack_sets"][0]["failures"];
    assert_eq!(failures[0]["reason"], "Denied by an SCP");
    assert_eq!(failures[0]["cells"], json!([{"account": A, "region": R1}, {"account": B, "region": R1}]));
    assert_eq!(failures[1]["cells"], json!([{"account": C, "region": R1}]));
    assert_eq!(run.json()["succeeded"], false);
    project.run("status").succeeds().prints("Topic already exists");

    project.aws.clear_logs();
    project.apply().succeeds();
    assert_eq!(project.touched(), [A, B, C]);
}

#[test]
fn a_held_cell_is_reported_and_never_touched() {
    let project = Project::deployed(&[target(&[A, B], &[R1])], &[]);
    project.edit_template(2);
    project.declare(&[target(&[A, B], &[R1])], &[&format!("hold: [{{accounts: ['{B}'], reason: broken SCP}}]")]);
    project.apply().succeeds().prints("broken SCP");
    assert_eq!(project.touched(), [A]);
    project.assert_converged();
}

#[test]
fn redeploy_forces_the_chosen_cells() {
    let project = Project::deployed(&[target_at_level(&[A, B], &[R1, R2], "strict")], &[]);
    project.run(&format!("apply --yes --redeploy --accounts {B} --regions {R2}")).succeeds();
    assert_eq!(project.touched(), [B]);
    assert_eq!(project.aws.deployments()[0].region, R2);
    project.assert_converged();
}

#[test]
fn variables_come_from_the_manifest_then_files_then_flags() {
    let project = Project::new();
    let app = set(
        "app",
        &[target(&[A], &[R1])],
        &["parameters: {Level: '${var.a}-${var.b}-${var.c}-${partition}-${org.id}'}"],
    );
    project.write_manifest(&format!("version: 1\nvars: {{a: own, b: own, c: own}}\nstack_sets:\n{app}"));
    project.write("test.yaml", "b: file\nc: file\n");
    project.run("validate").succeeds();
    assert_eq!(project.aws.call_count(), 0);
    project.run("--var c=flag=1 apply --yes --var-file test.yaml").succeeds();
    assert_eq!(project.app().parameters["Level"], format!("own-file-flag=1-aws-{}", project.aws.organization_id()));
}

#[test]
fn variables_on_both_sides_of_the_command_all_count() {
    let project = Project::new();
    let app = set("app", &[target(&[A], &[R1])], &["parameters: {Level: '${var.a}-${var.b}-${var.c}'}"]);
    project.write_manifest(&format!("version: 1\nvars: {{a: own, b: own, c: own}}\nstack_sets:\n{app}"));
    project.run("--var a=before --var c=before apply --yes --var b=after --var c=after").succeeds();
    assert_eq!(project.app().parameters["Level"], "before-after-after");
}
