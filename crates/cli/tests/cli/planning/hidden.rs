//! A NoEcho value reaches AWS, and nothing else.

use stackfleet_testkit::sim::CellFailure;

use crate::harness::*;

const SECRET: &str = "hunter2-of-the-set";
const OVERRIDE: &str = "hunter2-of-one-cell";

fn project() -> Project {
    let project = Project::new();
    write_template(&project, 1);
    let targets = [target(&[A], &[R1]), target_at_level(&[B], &[R1], "{env: CELL_TOKEN}")];
    project.declare(&targets, &["parameters: {Level: {env: TOKEN}}", "preferences: {failure_tolerance: 1}"]);
    project
}

fn write_template(project: &Project, edition: u32) {
    let hidden = template(edition).replace("Default: basic", if edition == 1 { "NoEcho: yes" } else { "NoEcho: true" });
    project.write("template.yaml", hidden.replace("Value: !Ref Level", "Value: !Ref Topic"));
}

fn run(project: &Project, line: &str) -> Run {
    project.run_command(project.command(line).env("TOKEN", SECRET).env("CELL_TOKEN", OVERRIDE)).never_shows("hunter2")
}

fn deployed_level(project: &Project, account: &str) -> String {
    project.app().cell(account, R1).unwrap().stack.as_ref().unwrap().parameters["Level"].clone()
}

#[test]
fn hidden_values_are_in_no_output_and_no_file() {
    let project = project();
    for edition in [1, 2] {
        write_template(&project, edition);
        for line in [
            "validate",
            "plan --verbose --out plan.json",
            "plan --format json",
            "plan --format markdown",
            "plan --format html",
            "apply --yes --verbose --plan plan.json",
            "apply --yes --resend-hidden --format json",
            "status --verbose",
            "status --format json --refresh full",
            "status --format html",
            "--sandbox apply --yes",
        ] {
            run(&project, line).succeeds();
        }
    }
    for file in files_under(&project.path("")) {
        assert!(
            !String::from_utf8_lossy(&std::fs::read(&file).unwrap()).contains("hunter2"),
            "{file:?} holds a secret"
        );
    }
    assert_eq!([deployed_level(&project, A), deployed_level(&project, B)], [SECRET, OVERRIDE]);
    assert!(project.aws.calls().iter().all(|call| !call.input.to_string().contains("****")), "the mask was sent");
}

#[test]
fn a_failure_that_quotes_the_value_does_not_show_it() {
    let project = project();
    project.aws.fail_cells(CellFailure::new(&format!("{OVERRIDE} is not a valid name")).account(B));
    run(&project, "apply --yes").fails().prints("is not a valid name");
    for line in ["status", "status --format json", "status --format html", "plan --verbose"] {
        run(&project, line).succeeds();
    }
}

#[test]
fn plan_works_without_the_values_and_apply_names_the_missing_ones() {
    let project = project();
    project.run("plan --detailed-exitcode").exits(2);
    project.apply().fails().says("TOKEN").says("CELL_TOKEN");
    project.assert_no_write();
}

#[test]
fn a_new_value_alone_is_no_change_until_it_is_resent() {
    let project = project();
    run(&project, "apply --yes").succeeds();
    project.aws.clear_logs();
    let rotated = |line| project.run_command(project.command(line).env("TOKEN", "rotated").env("CELL_TOKEN", OVERRIDE));
    rotated("apply --yes").succeeds().prints("not compared").prints("--resend-hidden");
    project.assert_no_write();
    rotated("apply --yes --resend-hidden").succeeds();
    assert_eq!([deployed_level(&project, A), deployed_level(&project, B)], ["rotated", OVERRIDE]);
}

#[test]
fn a_malformed_variable_is_not_echoed() {
    run(&project(), "plan --var hunter2").fails();
}
