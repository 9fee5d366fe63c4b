//! `vars_from_ssm`, `{ssm: …}` and `{account_id: …}`.

use stackfleet_testkit::sim::{Failure, SsmType};

use crate::harness::*;

const FROM_SSM: &str = "\
vars_from_ssm: {regions: /org/regions, accounts: /org/accounts}
stack_sets:
  app:
    template: template.yaml
    parameters: {Level: {ssm: /org/level}}
    targets: [{accounts: '${var.accounts}', regions: '${var.regions}'}]";

fn deployed() -> Project {
    let project = Project::with_tree(&[("/X", "a b")]);
    project.put_ssm("/org/regions", SsmType::StringList, "us-east-1, eu-west-1");
    project.put_ssm("/org/accounts", SsmType::String, "a,b");
    project.put_ssm("/org/level", SsmType::String, "010");
    project.write_short("stackfleet.yaml", FROM_SSM);
    assert_eq!(project.converge().deployed(), ["create a r1", "create a r2", "create b r1", "create b r2"]);
    project
}

#[test]
fn targets_and_values_follow_their_parameters() {
    let project = deployed();
    assert_eq!(project.deployed_value("a", "Level"), "010");
    project.put_ssm("/org/level", SsmType::String, "010");
    project.assert_settled("");

    project.put_ssm("/org/level", SsmType::String, "${var.regions}");
    project.put_ssm("/org/regions", SsmType::StringList, R1);
    project.converge();
    assert_eq!(project.cells(), ["a r1", "b r1"]);
    assert_eq!(project.deployed_value("b", "Level"), "${var.regions}");
}

#[test]
fn a_version_pins_a_value_and_a_flag_wins_over_ssm() {
    let project = deployed();
    project.put_ssm("/org/level", SsmType::String, "later");
    project.write_short("stackfleet.yaml", &FROM_SSM.replace("/org/level", "'/org/level:1'"));
    project.assert_settled("");
    project.write_short(
        "stackfleet.yaml",
        &FROM_SSM.replace("/org/regions", "/gone").replace("{ssm: /org/level}", "'010'"),
    );
    project.assert_settled("--var regions=us-east-1,eu-west-1");
}

#[test]
fn each_parameter_is_read_once_and_ten_at_a_time() {
    let project = Project::with_tree(&[("/X", "a")]);
    let mut sets = Vec::new();
    for number in 0..24 {
        project.put_ssm(&format!("/level/{}", number / 2), SsmType::String, "strict");
        let parameters = format!("parameters: {{Level: {{ssm: /level/{}}}}}", number / 2);
        sets.push(set(&format!("s{number}"), &[target(&[id("a")], &[R1])], &[&parameters]));
    }
    project.declare_sets(&sets);
    let names = |run: Run| {
        let mut sizes = Vec::from_iter(run.calls_of("GetParameters").iter().map(|call| call.texts("Names").len()));
        sizes.sort();
        sizes
    };
    assert_eq!(names(project.apply().succeeds()), [2, 10]);
    assert_eq!(names(project.assert_settled("s3")), [1]);
}

#[test]
fn a_missing_or_denied_parameter_names_the_fix_and_deletes_nothing() {
    let project = deployed();
    let apply = "apply --yes --allow-delete";
    for name in ["/org/regions", "/org/accounts", "/org/level"] {
        project.write_short("stackfleet.yaml", &FROM_SSM.replace(name, "/mistyped"));
        project.assert_refuses(apply, &["/mistyped does not exist in us-east-1", "create it"]);
    }
    project.aws.fail_every_call("GetParameters", Failure::error("AccessDeniedException", "not authorized"));
    project.write_short("stackfleet.yaml", FROM_SSM);
    project.assert_refuses(apply, &["ssm:GetParameters"]);
    project.declare_short("parameters: {Level: {ssm: /org/level}}", "");
    project.assert_refuses(apply, &["ssm:GetParameters"]);
    assert_eq!(project.cells().len(), 4);
}

#[test]
fn a_blank_list_of_targets_deletes_nothing() {
    let project = deployed();
    for name in ["/org/regions", "/org/accounts"] {
        project.put_ssm("/blank", SsmType::String, " ");
        project.write_short("stackfleet.yaml", &FROM_SSM.replace(name, "/blank"));
        project.assert_refuses("apply --yes --allow-delete", &["hint:"]);
    }
}

#[test]
fn a_saved_plan_is_stale_once_a_parameter_has_changed() {
    for (name, kind, value) in [("/org/level", SsmType::String, "other"), ("/org/regions", SsmType::StringList, R1)] {
        let project = deployed();
        project.edit_template(2);
        project.run("plan --out plan.json").succeeds();
        project.put_ssm(name, kind, value);
        project.assert_refuses("apply --yes --allow-delete --plan plan.json", &["no longer holds"]);
        project.run("plan --out plan.json").succeeds();
        project.run("apply --yes --allow-delete --plan plan.json").succeeds();
        project.assert_converged();
    }
}

#[test]
fn validate_reads_nothing_and_says_what_it_could_not_check() {
    let project = Project::new();
    project.write_short("stackfleet.yaml", FROM_SSM);
    assert!(project.run("validate").succeeds().says("from SSM is not checked").calls.is_empty());
}

#[test]
fn an_account_is_given_by_name() {
    let project = Project::with_tree(&[("/X", "a b")]);
    project.declare_short("parameters: {Level: {account_id: b}}", "{accounts: [@a], regions: [r1]}");
    project.converge();
    assert_eq!(project.deployed_value("a", "Level"), id("b"));
    project.declare_short("parameters: {Level: {account_id: nobody}}", "");
    project.assert_refuses("apply --yes --allow-delete", &["nobody"]);
}

#[test]
fn a_helper_of_control_tower_is_not_deployed_in_silence() {
    let project = Project::with_tree(&[("/X", "a")]);
    project.declare_short("parameters: {Level: '$[alfred_ssm_/org/level]'}", "{accounts: [@a], regions: [r1]}");
    project.run("validate").succeeds().says("{ssm:");
}

#[test]
fn status_and_destroy_do_without_a_value_that_is_gone() {
    let project = deployed();
    project.write_short("stackfleet.yaml", &FROM_SSM.replace("/org/level", "/gone"));
    assert!(project.run("status --format json").succeeds().warnings().contains(&"value_not_compared".into()));
    project.run("destroy --yes --allow-delete").succeeds();
    assert_eq!(project.aws.stack_set_names(), NOTHING);
}
