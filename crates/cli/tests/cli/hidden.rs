//! A NoEcho value reaches AWS, and nothing else.

use stackfleet_testkit::sim::CellFailure;

use crate::support::*;

const SECRET: &str = "hunter2-of-the-set";
const OVERRIDE: &str = "hunter2-of-one-cell";

fn fleet() -> Fleet {
    let fleet = Fleet::new();
    write_template(&fleet, 1);
    let targets = [target(&[A], &[R1]), target_at_level(&[B], &[R1], "{env: CELL_TOKEN}")];
    fleet.declare(&targets, &["parameters: {Level: {env: TOKEN}}", "preferences: {failure_tolerance: 1}"]);
    fleet
}

fn write_template(fleet: &Fleet, edition: u32) {
    let hidden = template(edition).replace("Default: basic", if edition == 1 { "NoEcho: yes" } else { "NoEcho: true" });
    fleet.write("template.yaml", &hidden.replace("Value: !Ref Level", "Value: !Ref Topic"));
}

fn run(fleet: &Fleet, line: &str) -> Run {
    Run::of(fleet.command(line).env("TOKEN", SECRET).env("CELL_TOKEN", OVERRIDE)).never_shows("hunter2")
}

fn deployed_level(fleet: &Fleet, account: &str) -> String {
    fleet.app().cell(account, R1).unwrap().stack.as_ref().unwrap().parameters["Level"].clone()
}

#[test]
fn hidden_values_are_in_no_output_and_no_file() {
    let fleet = fleet();
    for edition in [1, 2] {
        write_template(&fleet, edition);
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
            run(&fleet, line).succeeds();
        }
    }
    for file in files_under(&fleet.path("")) {
        assert!(
            !String::from_utf8_lossy(&std::fs::read(&file).unwrap()).contains("hunter2"),
            "{file:?} holds a secret"
        );
    }
    assert_eq!([deployed_level(&fleet, A), deployed_level(&fleet, B)], [SECRET, OVERRIDE]);
    assert!(fleet.aws.calls().iter().all(|call| !call.input.to_string().contains("****")), "the mask was sent");
}

#[test]
fn a_failure_that_quotes_the_value_does_not_show_it() {
    let fleet = fleet();
    fleet.aws.fail_cells(CellFailure::new(&format!("{OVERRIDE} is not a valid name")).account(B));
    run(&fleet, "apply --yes").fails().prints("is not a valid name");
    for line in ["status", "status --format json", "status --format html", "plan --verbose"] {
        run(&fleet, line).succeeds();
    }
}

#[test]
fn plan_works_without_the_values_and_apply_names_the_missing_ones() {
    let fleet = fleet();
    fleet.run("plan --detailed-exitcode").exits(2);
    fleet.apply().fails().says("TOKEN").says("CELL_TOKEN");
    fleet.assert_no_write();
}

#[test]
fn a_new_value_alone_is_no_change_until_it_is_resent() {
    let fleet = fleet();
    run(&fleet, "apply --yes").succeeds();
    fleet.aws.clear_logs();
    let rotated = |line| Run::of(fleet.command(line).env("TOKEN", "rotated").env("CELL_TOKEN", OVERRIDE));
    rotated("apply --yes").succeeds().prints("not compared").prints("--resend-hidden");
    fleet.assert_no_write();
    rotated("apply --yes --resend-hidden").succeeds();
    assert_eq!([deployed_level(&fleet, A), deployed_level(&fleet, B)], ["rotated", OVERRIDE]);
}

#[test]
fn a_malformed_variable_is_not_echoed() {
    run(&fleet(), "plan --var hunter2").fails();
}
