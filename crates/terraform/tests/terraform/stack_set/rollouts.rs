//! Previews, waves, gates and rollbacks.

use std::collections::BTreeSet;
use std::fs;
use std::os::unix::process::CommandExt;
use std::process::{Command, Stdio};

use serde_json::{Value, json};
use stackfleet_sim::{AccountState, AlarmName, AlarmState, CellFailure};
use stackfleet_testkit::wait_until;

use super::*;

on_both_tools!(
    a_template_edit_is_previewed_stops_at_its_canary_and_finishes,
    a_closed_last_gate_is_tried_again_and_a_failed_create_is_not_tainted,
    an_alarm_rolls_a_change_back,
    a_killed_apply_is_finished_past_held_and_suspended_accounts,
    failures_within_the_tolerance_may_be_warnings,
    a_value_known_after_apply_is_planned_then,
);

const CANARY: &str =
    "wave {\naccounts = [\"canary\"]\ncheck = [\"sh\", \"-c\", \"cat verdict; grep -q good verdict\"]\n}\n";

fn a_template_edit_is_previewed_stops_at_its_canary_and_finishes(project: Project) {
    prepare(&project);
    project.write("verdict", "good");
    let fleet = target(&[A, B, C], &[R1, R2], "") + CANARY;
    project.change_to(&stack_set(&fleet)).did(&[CREATE_SET, CREATE, CREATE], 6);

    edit_template(&project);
    project.plan().exits(2).says("0 to create, 6 to update, 0 to delete").says("replaces AWS::SNS::Topic Topic");
    project.run(&["show", "saved.tfplan"]).says("replaces AWS::SNS::Topic Topic");
    let shown: Value = serde_json::from_str(&project.run(&["show", "-json", "saved.tfplan"]).stdout).unwrap();
    let planned = shown["resource_changes"][0]["change"]["after"]["plan_json"].as_str().unwrap();
    let change = &serde_json::from_str::<Value>(planned).unwrap()["resource_changes"][0];
    assert_eq!(json!([change["logical_id"], change["replacement"], change["instances"]]), json!(["Topic", "yes", 6]));

    project.write("verdict", "the login page is down");
    project.apply_saved_plan().exits(1).says("the login page is down").did(&[UPDATE_SET], 2);
    let mut deployed = project.aws.deployments();
    assert_eq!(project.state_of("main")["status"], Value::Null);
    project.apply().exits(1).says("the login page is down").wrote_nothing();

    project.write("verdict", "good");
    project.apply().exits(0);
    deployed.extend(project.aws.deployments());
    assert_eq!(
        (deployed.len(), BTreeSet::from_iter(deployed.iter().map(|it| (&it.account, &it.region))).len()),
        (6, 6)
    );
    project.plan().exits(0);
    project.destroy().says("6 to delete").did(&[DELETE, DELETE, DELETE_SET], 6);
}

fn a_closed_last_gate_is_tried_again_and_a_failed_create_is_not_tainted(project: Project) {
    prepare(&project);
    let with =
        |level: &str| stack_set(&(target(&[A], &[R1], "") + CANARY + &format!("parameters = {{ Level = {level:?} }}")));
    project.write("verdict", "bad");
    project.configure(&with("one")).apply().exits(1).says("not in the state").did(&[CREATE_SET, CREATE], 1);
    assert_eq!(project.state_of("main"), Value::Null);
    project.write("verdict", "good");
    project.converge().says("takes it over").wrote_nothing();

    project.write("verdict", "bad");
    project.configure(&with("two")).apply().exits(1).did(&[UPDATE_SET], 1);
    project.apply().exits(1).says("passes each wave's gate").wrote_nothing();
    project.write("verdict", "good");
    project.converge().never_says("must be replaced").wrote_nothing();
}

fn an_alarm_rolls_a_change_back(project: Project) {
    prepare(&project);
    let alarm = AlarmName { account: D, region: R3, name: "errors" };
    project.aws.set_alarm(alarm, Some(AlarmState::Ok)).unwrap();
    project.aws.tag_account(A, "ring", "0").unwrap();
    let wave = format!(
        "wave {{\naccount_tags = {{ ring = 0 }}\nalarm {{\nname = \"errors\"\naccount = \"media\"\nregion = {R3:?}\n}}\n}}\n"
    );
    let with = |level: &str| {
        stack_set(&format!(
            "{}{wave}on_failure = \"rollback\"\nparameters = {{ Level = {level:?} }}",
            target(&[A, B], &[R1], "")
        ))
    };
    project.change_to(&with("one"));
    project.aws.after_call(UPDATE_SET, move |aws, _| aws.set_alarm(alarm, Some(AlarmState::Alarm)).unwrap());
    project.configure(&with("two")).apply().exits(1).says("errors").says("rollback");
    assert_eq!([value_in(&project, A, "Level"), value_in(&project, B, "Level")], ["one", "one"]);
    project.plan().exits(2).says("2 to update");

    project.aws.clear_hooks();
    project.aws.set_alarm(alarm, Some(AlarmState::Ok)).unwrap();
    project.change_to(&with("one")).wrote_nothing();
}

fn a_killed_apply_is_finished_past_held_and_suspended_accounts(project: Project) {
    prepare(&project);
    let fleet = target(&[A, B, C, D], &[R1], "") + "wave { accounts = [\"canary\"] }\n";
    project.change_to(&stack_set(&fleet));
    project.aws.set_account_state(D, AccountState::Suspended).unwrap();
    edit_template(&project);
    project.configure(&stack_set(&(fleet + "hold {\naccounts = [\"search\"]\nreason = \"frozen\"\n}")));

    project.aws.hold_operations();
    project.aws.clear_logs();
    let mut command = project.command(&["apply", "-auto-approve"]);
    let mut apply = command.stdout(Stdio::null()).stderr(Stdio::null()).process_group(0).spawn().unwrap();
    wait_until("the operation has started", || project.set().is_busy());
    assert!(Command::new("sh").args(["-c", &format!("kill -KILL -{}", apply.id())]).status().unwrap().success());
    apply.wait().unwrap();
    let _ = fs::remove_file(project.path(".terraform.tfstate.lock.info"));

    project.plan().exits(2).says("an operation is under way").says("frozen");
    project.aws.release_operations();
    project.aws.settle();
    project.apply_saved_plan().exits(0);
    assert_eq!(Vec::from_iter(project.aws.deployments().into_iter().map(|it| it.account)), [B]);
    project.plan().exits(0).says("suspended");
}

fn failures_within_the_tolerance_may_be_warnings(project: Project) {
    prepare(&project);
    project.aws.fail_cells(CellFailure::new("denied by an SCP").account(B));
    let with = |more: &str| {
        stack_set(&format!(
            "{}operation_preferences {{ failure_tolerance_count = 1 }}\n{more}",
            target(&[A, B, C], &[R1], "")
        ))
    };
    project.configure(&with("")).apply().exits(1).says("denied by an SCP");
    project
        .configure(&with("tolerated_failures = \"warn\""))
        .apply()
        .exits(0)
        .says("denied by an SCP")
        .did(&[CREATE], 1);
    project.aws.fail_cells(CellFailure::new("no quota").account(C));
    edit_template(&project);
    project.apply().exits(1).says("no quota");
    project.aws.clear_faults();
    project.converge();
}

fn a_value_known_after_apply_is_planned_then(project: Project) {
    prepare(&project);
    let with = |level: &str, accounts: &[&str]| {
        format!("resource \"terraform_data\" \"level\" {{ input = {level:?} }}\n")
            + &stack_set(&(target(accounts, &[R1], "") + "parameters = { Level = terraform_data.level.output }"))
    };
    project.change_to(&with("one", &[A, B])).says("parameters is known after apply").did(&[CREATE_SET, CREATE], 2);
    edit_template(&project);
    let changed = project.change_to(&with("two", &[A]));
    changed.says(&format!("It deletes 1 instance, and no other: - {B}")).says("replaces").did(&[DELETE, UPDATE_SET], 2);
    assert_eq!(value_in(&project, A, "Level"), "two");
}
