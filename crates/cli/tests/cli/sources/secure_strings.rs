//! A SecureString is never shown or stored, and goes out again when its version rises.

use std::fs;

use stackfleet_testkit::sim::{CellFailure, NewSsmParameter, Simulator, SsmType};

use crate::harness::*;

const AS_PARAMETER: &str = "parameters: {Token: {ssm: /token}}";
const BOTH: &str = "{accounts: [@a, @b], regions: [r1]}";

fn declared(keys: &str, targets: &str) -> Project {
    let project = Project::with_tree(&[("/X", "a b")]);
    project.write("template.yaml", TOKEN_TEMPLATE);
    project.put_ssm("/token", SsmType::SecureString, "hunter-one");
    project.declare_short(keys, targets);
    project
}

#[test]
fn it_reaches_the_stacks_and_nothing_else_and_rotates() {
    let in_overrides = "{accounts: [@a, @b], regions: [r1], overrides: {Token: {ssm: /token}}}";
    for (keys, targets) in [(AS_PARAMETER, BOTH), (SELF_MANAGED, in_overrides)] {
        let mut project = declared(keys, targets);
        project.environment.insert("STACKFLEET_LOG", "trace".into());
        for secret in ["hunter-one", "hunter-two"] {
            for line in ["plan -v --out plan.json", "plan --format html", "apply --yes --plan plan.json", "status"] {
                project.run(line).succeeds().never_shows("hunter");
            }
            assert_eq!([project.deployed_value("a", "Token"), project.deployed_value("b", "Token")], [secret; 2]);
            project.assert_converged();
            project.put_ssm("/token", SsmType::SecureString, "hunter-two");
        }
        for file in files_under(&project.path("")) {
            assert_lacks(&fs::read_to_string(file).unwrap(), "hunter");
        }
    }
}

#[test]
fn it_goes_to_no_place_that_would_show_it() {
    let project = declared("parameters: {Level: {ssm: /token}}", BOTH);
    project.apply().fails().writes_nothing().says("NoEcho").never_shows("hunter");
    let as_variable = "vars_from_ssm: {token: /token}\nstack_sets:\n  \
                       app: {template: template.yaml, description: '${var.token}', targets: []}";
    project.write_short("stackfleet.yaml", as_variable);
    project.apply().fails().writes_nothing().says("{ssm: /token}").never_shows("hunter");
}

#[test]
fn a_plan_saved_before_a_rotation_is_stale() {
    let project = declared(AS_PARAMETER, BOTH);
    project.run("plan --out plan.json").succeeds();
    project.put_ssm("/token", SsmType::SecureString, "hunter-two");
    project.assert_refuses("apply --yes --plan plan.json", &["no longer holds"]);
}

#[test]
fn an_instance_that_missed_a_rotation_catches_up() {
    let project = declared(AS_PARAMETER, BOTH);
    project.converge();
    project.put_ssm("/token", SsmType::SecureString, "hunter-two");
    project.declare_short(&format!("{AS_PARAMETER}, hold: [{{accounts: [@b], reason: frozen}}]"), BOTH);
    project.aws.fail_cells(CellFailure::new("cannot use hunter-two").once());
    project.apply().fails().never_shows("hunter");
    assert_eq!(project.converge().deployed(), ["update a r1"]);
    assert_eq!(project.deployed_value("b", "Token"), "hunter-one");

    project.declare_short(AS_PARAMETER, BOTH);
    assert_eq!(project.converge().deployed(), ["update b r1"]);
    assert_eq!(project.deployed_value("b", "Token"), "hunter-two");
}

#[test]
fn a_sandbox_keeps_no_secure_string() {
    let project = declared(AS_PARAMETER, "{accounts: [canary], regions: [r1]}");
    let open = || Simulator::open_sandbox(&project.path(".stackfleet")).unwrap();
    for _ in 0..2 {
        let sandbox = open();
        let (name, kind, value) = ("/token", SsmType::SecureString, "hunter-one");
        sandbox.put_ssm_parameter(NewSsmParameter { region: R1, name, kind, value, version: None });
        sandbox.save().unwrap();
        drop(sandbox);
        project.run("--sandbox plan --detailed-exitcode").exits(2);
        project.apply_and_settle("--sandbox");
        assert_lacks(&project.read(".stackfleet/sandbox.json"), "hunter");
    }
}

#[test]
fn it_is_masked_where_aws_quotes_it() {
    let project = declared(AS_PARAMETER, BOTH);
    project.aws.fail_cells(CellFailure::new("cannot use hunter-one").resource("Topic", "AWS::SNS::Topic"));
    project.apply().fails().shows("cannot use").never_shows("hunter");
    assert!(project.app().cells.values().any(|cell| format!("{cell:?}").contains("cannot use hunter-one")));
    for line in ["status", "events app"] {
        project.run(line).succeeds().shows("cannot use").never_shows("hunter");
    }
}

#[test]
fn a_rollback_says_that_it_cannot_put_the_old_one_back() {
    let project = declared(&format!("{AS_PARAMETER}, on_failure: rollback"), BOTH);
    project.converge();
    project.put_ssm("/token", SsmType::SecureString, "hunter-two");
    project.write("template.yaml", TOKEN_TEMPLATE.replace("${Level}-", "${Level}+"));
    project.assert_warns("rollback_incomplete");
    project.aws.fail_cells(CellFailure::new("broken").account(&id("b")).once());
    project.apply().fails().shows("Token").never_shows("hunter");
    project.converge();
    assert_eq!([project.deployed_value("a", "Token"), project.deployed_value("b", "Token")], ["hunter-two"; 2]);
}
