//! The program behind the module, given the module's JSON directly: much quicker than a playbook.

use std::collections::BTreeMap;
use std::fs;

use serde_json::{Value, json};
use stackfleet_testkit::sim::{CellFailure, Failure, NewSet, access_key_for};
use stackfleet_testkit::{SimServer, with_enough_seconds};

use crate::support::{PROGRAM, assert_holds, list};

const TEMPLATE: &str = include_str!("playbooks/audit-role.yaml");
pub const SET: &str = "audit-role";
pub const A: &str = "200000000301";
pub const B: &str = "200000000302";
pub const REGION: &str = "us-east-1";

/// The module's return values, with `failed` and `warnings` among them.
fn send(mut command: std::process::Command, request: &str) -> Value {
    command.arg("ansible");
    let output = assert_cmd::Command::from_std(command).write_stdin(request).output().unwrap();
    assert_eq!(String::from_utf8_lossy(&output.stderr), "");
    let reply: Value = serde_json::from_slice(&output.stdout).unwrap();
    assert_eq!(reply["protocol"], 1);
    assert_eq!(reply["failed"], !output.status.success());
    with(reply["result"].clone(), json!({"failed": reply["failed"], "warnings": reply["warnings"]}))
}

fn with(mut base: Value, more: Value) -> Value {
    base.as_object_mut().unwrap().extend(more.as_object().unwrap().clone());
    base
}

/// `task` is laid over a task for accounts A and B in one region, and `more` over the whole request.
fn request(task: Value, more: Value) -> String {
    let usual = json!({"name": SET, "template_body": TEMPLATE, "capabilities": ["CAPABILITY_NAMED_IAM"],
        "accounts": [A, B], "regions": [REGION]});
    with(json!({"protocol": 1, "check_mode": false, "diff": false, "connection": {}, "task": with(usual, task)}), more)
        .to_string()
}

pub fn run(sim: &SimServer, task: Value) -> Value {
    send(sim.command(PROGRAM), &request(task, json!({})))
}

pub fn check(sim: &SimServer, task: Value) -> Value {
    let writes = sim.writes().len();
    let result = send(sim.command(PROGRAM), &request(task, json!({"check_mode": true})));
    assert_eq!(sim.writes().len(), writes);
    result
}

#[track_caller]
pub fn passes(result: Value, changed: bool) -> Value {
    assert_eq!((&result["failed"], &result["changed"]), (&json!(false), &json!(changed)), "{}", result["msg"]);
    result
}

#[track_caller]
pub fn fails(result: Value, changed: bool, words: &str) -> Value {
    assert_eq!((&result["failed"], &result["changed"]), (&json!(true), &json!(changed)), "{}", result["msg"]);
    assert_holds(&result["msg"], words);
    result
}

fn fleet(accounts: usize) -> (SimServer, Vec<String>) {
    let sim = SimServer::sample();
    let accounts: Vec<String> = (0..accounts).map(|index| format!("200000000{}", 301 + index)).collect();
    sim.create_set(NewSet::new(SET, TEMPLATE)).unwrap();
    sim.create_instances(SET, &accounts, &[REGION], &[]).unwrap();
    sim.clear_logs();
    (sim, accounts)
}

fn cells(sim: &SimServer) -> usize {
    sim.stack_set(SET).unwrap().cells.len()
}

fn overrides(sim: &SimServer, account: &str) -> BTreeMap<String, String> {
    sim.stack_set(SET).unwrap().cell(account, REGION).unwrap().overrides.clone()
}

#[test]
fn purging_many_instances_needs_max_deletes_in_check_mode_too() {
    let (sim, _) = fleet(20);
    let purge = json!({"purge_instances": true, "parameters": {"Level": "strict"}});
    fails(check(&sim, purge.clone()), false, "add max_deletes: 18");
    fails(run(&sim, purge.clone()), false, "add max_deletes: 18");
    fails(run(&sim, with(purge.clone(), json!({"max_deletes": 17}))), false, "more than the 17 allowed");
    fails(run(&sim, with(purge.clone(), json!({"state": "absent"}))), false, "add max_deletes: 20");
    fails(run(&sim, with(purge.clone(), json!({"accounts": [], "max_deletes": 20}))), false, "no account is selected");
    assert_eq!(sim.writes(), []);

    passes(run(&sim, with(purge.clone(), json!({"max_deletes": 18, "purge_stacks": false}))), true);
    let set = sim.stack_set(SET).unwrap();
    assert_eq!((set.cell_keys(), set.retained_stacks.len()), (vec![(A, REGION), (B, REGION)], 18));
    passes(run(&sim, purge), false);
}

#[test]
fn absent_deletes_only_what_it_names_and_fails_if_the_set_must_stay() {
    let (sim, accounts) = fleet(20);
    fails(run(&sim, json!({"state": "absent", "accounts": [], "regions": []})), false, "purge_instances: true");
    fails(check(&sim, json!({"state": "absent"})), true, "would be left in place, with 18 instances");
    fails(run(&sim, json!({"state": "absent"})), true, "was left in place, with 18 instances");
    assert_eq!(cells(&sim), 18);
    passes(run(&sim, json!({"state": "absent", "accounts": accounts})), true);
    assert!(sim.stack_set(SET).is_none());

    sim.create_set(NewSet::new(SET, TEMPLATE)).unwrap();
    passes(run(&sim, json!({"state": "absent", "accounts": [], "regions": []})), true);
    assert!(sim.stack_set(SET).is_none());
}

#[test]
fn overrides_that_are_not_given_stay_unless_purged() {
    let (sim, _) = fleet(3);
    let outsider = "200000000303";
    for account in [A, outsider] {
        sim.set_overrides(SET, account, REGION, &[("Days", "90"), ("Token", "theirs")]).unwrap();
    }
    passes(run(&sim, json!({})), false);
    let task = json!({"parameter_overrides": {"Level": "high"},
        "targets": [{"accounts": [B], "parameter_overrides": {"Level": "highest"}}]});
    passes(run(&sim, task.clone()), true);
    assert_eq!(json!(overrides(&sim, A)), json!({"Days": "90", "Token": "theirs", "Level": "high"}));
    assert_eq!(json!(overrides(&sim, B)), json!({"Level": "highest"}));
    passes(run(&sim, task.clone()), false);
    passes(run(&sim, with(task, json!({"purge_overrides": true}))), true);
    assert_eq!(json!(overrides(&sim, A)), json!({"Level": "high"}));
    assert_eq!(overrides(&sim, outsider).len(), 2);
}

#[test]
fn what_a_task_leaves_out_stays_as_it_is() {
    let sim = SimServer::sample();
    let role = "arn:aws:iam::111111111111:role/fleet-admin";
    let first = json!({"description": "Audit", "tags": {"owner": "security"}, "administration_role_arn": role,
        "execution_role_name": "fleet-exec", "parameters": {"Days": "30", "Token": "first"}});
    passes(run(&sim, first), true);
    let before = sim.stack_set(SET).unwrap();
    let later = json!({"template_body": null, "capabilities": [], "tags": {},
        "parameters": {"Level": "strict", "Days": null, "Token": null}});
    passes(run(&sim, later.clone()), true);
    passes(run(&sim, later), false);
    let after = sim.stack_set(SET).unwrap();
    assert_eq!(json!(after.parameters), with(json!(before.parameters), json!({"Level": "strict"})));
    assert_eq!(
        (after.description, after.tags, after.capabilities),
        (before.description, before.tags, before.capabilities)
    );
    assert_eq!((&*after.administration_role_arn, &*after.execution_role_name), (role, "fleet-exec"));
}

#[test]
fn capabilities_left_out_are_missed_in_check_mode_as_aws_would_miss_them() {
    let sim = SimServer::sample();
    fails(check(&sim, json!({"capabilities": []})), false, "CAPABILITY_NAMED_IAM");
    sim.create_set(NewSet::new(SET, "Resources: {Topic: {Type: AWS::SNS::Topic}}")).unwrap();
    fails(check(&sim, json!({"capabilities": []})), false, "CAPABILITY_NAMED_IAM");
}

#[test]
fn a_hidden_value_is_sent_again_only_on_request() {
    let sim = SimServer::sample();
    passes(run(&sim, json!({"parameters": {"Token": "first"}})), true);
    let unnoticed = passes(run(&sim, json!({"parameters": {"Token": "second"}})), false);
    assert_holds(&unnoticed["warnings"], "resend_hidden: true");
    passes(run(&sim, json!({"parameters": {"Token": "second"}, "resend_hidden": true})), true);
    assert_eq!(sim.stack_set(SET).unwrap().parameters["Token"], "second");
}

#[test]
fn a_hidden_value_that_aws_quotes_is_in_no_return_value() {
    let sim = SimServer::sample();
    sim.fail_cells(CellFailure::new("not authorized to use hunter2"));
    let reply = run(&sim, json!({"parameters": {"Token": "hunter2"}}));
    assert_holds(&reply["stack_instances"], "not authorized to use ****");
    assert!(!reply.to_string().contains("hunter2") && !reply.to_string().contains("on hold"), "{reply}");
}

#[test]
fn a_delegated_administrator_targets_organizational_units() {
    let sim = SimServer::sample();
    let connection = json!({"connection": {"call_as": "delegated_admin", "access_key": access_key_for("200000000203"),
        "secret_key": "any"}});
    let task = json!({"permission_model": "service_managed", "accounts": [], "organizational_units": ["/Security"],
        "exclude_accounts": ["audit"], "regions": [REGION, "eu-west-1"], "region_concurrency": "parallel"});
    let run = |task: Value| send(sim.command(PROGRAM), &request(task, connection.clone()));
    let created = passes(run(task.clone()), true);
    assert_eq!(list(&created["stack_instances"]).len(), 4);
    assert_eq!(created["operations"][0]["operation_preferences"]["region_concurrency_type"], "PARALLEL");
    assert_eq!(
        created["operations"][0]["deployment_targets"]["organizational_unit_ids"],
        json!([sim.ou_id("/Security")])
    );
    passes(run(task.clone()), false);
    passes(run(with(task, json!({"state": "absent"}))), true);
    assert!(sim.stack_set(SET).is_none());
}

#[test]
fn a_failed_instance_fails_the_task_unless_it_is_tolerated() {
    let sim = SimServer::sample();
    sim.fail_cells(CellFailure::new("denied by a service control policy").account(A));
    let failed = fails(run(&sim, json!({})), true, "denied by a service control policy");
    assert_eq!(failed["operations"][0]["status"], "FAILED");
    assert_eq!(failed["failures"][0]["cells"], json!([{"account": A, "region": REGION}]));

    let tolerated = passes(run(&sim, json!({"failure_tolerance": {"fail_count": 1}})), true);
    assert_holds(&tolerated["warnings"], "denied by a service control policy");
    assert!(sim.stack_set(SET).unwrap().cell(B, REGION).unwrap().stack.is_some());
}

#[test]
fn a_failure_names_its_resource_or_else_the_command_that_would() {
    let sim = SimServer::sample();
    sim.fail_cells(CellFailure::new("over quota").resource("Topic", "AWS::SNS::Topic").in_validation());
    let explained = fails(run(&sim, json!({})), true, "AWS::SNS::Topic Topic: over quota");
    assert_eq!(explained["failures"][0]["resources"][0]["logical_id"], "Topic");

    sim.fail_every_call("AssumeRole", stackfleet_testkit::sim::Failure::error("AccessDenied", "no"));
    let unexplained = fails(run(&sim, json!({})), true, "aws cloudformation describe-events");
    assert_holds(&unexplained["msg"], "or name a role in read_role");
}

#[test]
fn a_timeout_is_a_warning_only_when_nothing_is_left_to_start() {
    let (sim, _) = fleet(1);
    sim.hold_operations();
    let task = json!({"parameters": {"Level": "strict"}});
    let time_out_during = |action: &str| {
        with_enough_seconds(action, |seconds| {
            let result = run(&sim, with(task.clone(), json!({"wait_timeout": seconds})));
            (!sim.calls_of(action).is_empty()).then_some(result)
        })
    };
    fails(time_out_during("UpdateStackSet"), true, "timed out");
    sim.release_operations();
    sim.settle();
    sim.hold_operations();
    let unfinished = passes(time_out_during("CreateStackInstances"), true);
    assert_eq!(unfinished["operations"][0]["status"], "RUNNING");
    assert_holds(&unfinished["warnings"], "timed out");
    sim.release_operations();
    passes(run(&sim, with(task, json!({"wait_timeout": 900}))), false);
    assert_eq!((sim.writes().len(), cells(&sim)), (2, 2));
}

#[test]
fn a_change_is_reported_even_if_describing_it_fails() {
    let (sim, _) = fleet(1);
    sim.after_call("CreateStackInstances", |sim, _| {
        sim.fail_every_call("ListStackSetOperations", Failure::error("AccessDenied", "not allowed"));
    });
    fails(run(&sim, json!({})), true, "ListStackSetOperations");
}

#[test]
fn a_named_profile_wins_over_keys_in_the_environment() {
    let (sim, folder) = (SimServer::sample(), tempfile::TempDir::new().unwrap());
    let config = folder.path().join("config");
    let profile = format!(
        "[profile other]\nregion = eu-west-2\naws_access_key_id = {}\naws_secret_access_key = any\n",
        access_key_for(B)
    );
    fs::write(&config, profile).unwrap();
    let mut command = sim.command(PROGRAM);
    command.env("AWS_CONFIG_FILE", config).env_remove("AWS_REGION").env_remove("AWS_DEFAULT_REGION");
    command.env_remove("AWS_ENDPOINT_URL");
    let connection =
        json!({"profile": "other", "access_key": "", "endpoint_url": sim.endpoint(), "validate_certs": false});
    let result = passes(send(command, &request(json!({}), json!({"connection": connection}))), true);
    assert_holds(&result["stack_set"]["stack_set_arn"], &format!("eu-west-2:{B}"));
    assert_holds(&result["warnings"], "aws_ca_bundle");
}

#[test]
fn bad_arguments_are_named_and_nothing_is_written() {
    let sim = SimServer::sample();
    let tasks = [
        (json!({"regions": []}), "regions: no region is given"),
        (json!({"regions": ["useast1"]}), "regions: \"useast1\" is not a region"),
        (json!({"accounts": ["12345678901"]}), "lost its leading zeros"),
        (json!({"accounts": ["nobody"]}), "nobody"),
        (json!({"targets": [{"regions": [REGION]}]}), "targets[0]: no account is selected"),
        (json!({"targets": [{"organizational_units": ["Prod"]}]}), "targets[0].organizational_units: \"Prod\""),
        (json!({"template_body": null}), "template"),
        (json!({"template_body": "Resources: ["}), "template_body: line 1"),
        (json!({"template": "/nonexistent.yaml"}), "template: cannot read /nonexistent.yaml"),
        (json!({"capabilities": ["CAPABILITY_IAM"]}), "CAPABILITY_NAMED_IAM"),
        (json!({"parameters": {"level": "x"}}), "did you mean Level?"),
        (json!({"parameters": {"Level": null}}), "Level"),
        (json!({"failure_tolerance": {"fail_percentage": 101}}), "failure_tolerance.fail_percentage: 101"),
        (json!({"max_deletes": -1}), "max_deletes: -1"),
        (json!({"wait_timeout": 0}), "wait_timeout: 0"),
        (json!({"from_the_future": 1}), "does not know the argument from_the_future"),
    ];
    for (task, words) in tasks {
        fails(check(&sim, task), false, words);
    }
    let others = [
        (json!({"protocol": 2}), "protocol 2"),
        (
            json!({"connection": {"profile": "p", "access_key": "k", "secret_key": "s"}}),
            "both a profile and access keys",
        ),
        (json!({"connection": {"access_key": "k"}}), "incomplete"),
    ];
    for (more, words) in others {
        fails(send(sim.command(PROGRAM), &request(json!({}), more)), false, words);
    }
    let misplaced = fails(run(&sim, json!({"parameters": "a-secret"})), false, "unreadable");
    assert!(!misplaced.to_string().contains("a-secret"));
    assert_eq!(sim.writes(), []);
}

#[test]
fn purging_down_to_an_empty_ou_meets_the_mass_delete_guard() {
    let (sim, _) = fleet(20);
    sim.add_ou("/Empty").unwrap();
    let purge = json!({"accounts": [], "organizational_units": ["/Empty"], "purge_instances": true});
    fails(run(&sim, purge.clone()), false, "add max_deletes: 20");
    assert_eq!(sim.writes(), []);
    passes(run(&sim, with(purge, json!({"max_deletes": 20}))), true);
    assert_eq!(cells(&sim), 0);
}

#[test]
fn absent_with_a_mistyped_exclusion_deletes_nothing() {
    let (sim, _) = fleet(2);
    fails(run(&sim, json!({"state": "absent", "exclude_accounts": ["paymnets"]})), false, "paymnets");
    assert_eq!(sim.writes(), []);
}
