//! Waves, their gates and their bakes.

use serde_json::{Value, json};
use stackfleet_testkit::sim::CellFailure;

use crate::harness::*;

fn everyone() -> [String; 1] {
    [target(&[A, B, C], &[R1])]
}

/// A, B and C run the first edition. The second is declared, with A as the first wave.
fn with_canary(wave_keys: &str, keys: &[&str]) -> Project {
    let project = Project::deployed(&everyone(), &[]);
    project.edit_template(2);
    let waves = format!("waves: [{{accounts: ['{A}'], {wave_keys}}}]");
    project.declare(&everyone(), &[keys, &[&waves]].concat());
    project
}

fn accounts_by_write(project: &Project) -> Vec<Vec<String>> {
    let mut operations: Vec<(String, Vec<String>)> = Vec::new();
    for done in project.aws.deployments() {
        match operations.last_mut().filter(|(id, _)| *id == done.operation_id) {
            Some((_, accounts)) => accounts.push(done.account),
            None => operations.push((done.operation_id, vec![done.account])),
        }
    }
    operations.iter_mut().for_each(|(_, accounts)| accounts.sort());
    operations.into_iter().map(|(_, accounts)| accounts).collect()
}

#[test]
fn the_definition_is_sent_once_and_the_waves_go_in_order() {
    let project = with_canary("tolerate: 0", &[]);
    project.apply().succeeds();
    assert_eq!(accounts_by_write(&project), [vec![A], vec![B, C]]);
    assert_eq!(project.aws.writes().iter().filter(|call| call.text("TemplateBody").is_some()).count(), 1);
    assert_eq!(project.on_edition(2), [A, B, C]);
}

#[test]
fn percent_waves_are_cumulative_and_round_up() {
    let project = Project::new();
    project.declare(&[target(&accounts(9), &[R1])], &["waves: [{percent: 10}, {percent: 50}]"]);
    project.apply().succeeds();
    assert_eq!(accounts_by_write(&project).iter().map(Vec::len).collect::<Vec<_>>(), [1, 4, 4]);
}

#[test]
fn deletes_go_through_the_waves_too() {
    let project = Project::deployed(&[target(&[A, B], &[R1, R2])], &[]);
    project.write_script("check.sh", "echo $STACKFLEET_PHASE >> phases; exit 1");
    project.declare(&[target(&[A, B], &[R1])], &[&format!("waves: [{{accounts: ['{B}'], check: [./check.sh]}}]")]);
    project.run("apply --yes --allow-delete --format json").halts("gate_failed");
    assert_eq!(project.app().cell_keys(), [(A, R2), (A, R1), (B, R1)]);
    assert_eq!(project.read("phases"), "delete\n");
}

#[test]
fn a_wave_that_selects_nothing_is_an_error() {
    let project = Project::new();
    project.declare(&[target(&[A], &[R1])], &["waves: [{regions: [eu-west-1]}]"]);
    project.apply().fails().says("stackfleet.yaml:").says("wave");
    project.assert_no_write();
}

#[test]
fn a_check_gets_its_wave_and_runs_beside_the_manifest_with_no_shell() {
    let project = with_canary("check: [./check.sh, '$HOME; two words']", &[]);
    let script = "cp \"$STACKFLEET_CELLS_FILE\" cells.json; env > variables; echo \"given $1\"; echo aside >&2";
    project.write_script("check.sh", script);
    project.write("elsewhere/empty", "");
    let run = project.run_command(
        project.command("-f ../stackfleet.yaml apply --yes --format json").current_dir(project.path("elsewhere")),
    );
    assert_eq!(run.succeeds().says("app check | given $HOME; two words").says("aside").json()["succeeded"], true);

    let variables = project.read("variables");
    for expected in [
        "SET=app",
        "WAVE=1",
        "PHASE=deploy",
        "CELL_COUNT=1",
        "ACCOUNTS=300000000001",
        "REGIONS=us-east-1",
        "SANDBOX=false",
    ] {
        assert!(variables.lines().any(|line| line == format!("STACKFLEET_{expected}")), "{expected} is not set");
    }
    let file: Value = serde_json::from_str(&project.read("cells.json")).unwrap();
    assert_eq!([&file["format_version"], &file["stack_set"], &file["wave"]], [&json!(1), &json!("app"), &json!(1)]);
    assert_eq!(file["cells"], json!([{"account": A, "region": R1}]));
}

#[test]
fn a_failed_check_stops_the_later_waves_and_cannot_be_skipped_by_running_again() {
    let project = with_canary("check: [./check.sh]", &[]);
    project.write_script("check.sh", "exit 3");
    for _ in 0..2 {
        project.run("apply --yes --format json").halts("gate_failed").says("exit status: 3");
        assert_eq!(project.on_edition(2), [A]);
    }
    project.write_script("check.sh", "exit 0");
    project.apply().succeeds();
    assert_eq!(project.touched(), [A, B, C]);

    project.aws.clear_logs();
    project.write_script("check.sh", "exit 3");
    project.run("apply --yes --format json").halts("gate_failed");
    project.assert_no_write();
}

#[test]
fn a_check_that_cannot_start_is_a_failed_gate() {
    let project = with_canary("check: [no-such-program]", &[]);
    project.run("apply --yes --format json").halts("gate_failed").says("cannot run no-such-program");
    assert_eq!(project.on_edition(2), [A]);
}

#[test]
fn a_failed_cell_closes_the_gate_unless_the_wave_tolerates_it() {
    for (tolerate, reached) in [("tolerate: 0", vec![]), ("tolerate: 1", vec![B, C])] {
        let project = with_canary(tolerate, &["preferences: {failure_tolerance: 2}"]);
        project.aws.fail_cells(CellFailure::new("broken").account(A));
        project.apply().fails().prints("broken");
        assert_eq!(project.on_edition(2), reached);
    }
}

#[test]
fn killing_a_run_and_starting_it_again_does_not_get_past_the_bake() {
    let project = with_canary("bake: 24h", &[]);
    for _ in 0..2 {
        project.start("apply --yes").wait_for_text("bakes");
    }
    assert_eq!(project.on_edition(2), [A]);

    project.declare(&everyone(), &[&format!("waves: [{{accounts: ['{A}']}}]")]);
    project.apply().succeeds().never_says("bakes");
    assert_eq!(project.touched(), [A, B, C]);
}

#[test]
fn a_bake_counts_from_the_end_of_its_operation() {
    let project = Project::new();
    let declare =
        |bake: &str| project.declare(&everyone(), &[&format!("waves: [{{accounts: ['{A}'], bake: {bake}}}]")]);
    declare("1h");
    project.run("--sandbox apply --yes --timeout 30m --format json").halts("timed_out").says("bakes");

    // By now a shorter bake has passed, so it is not waited for.
    declare("20m");
    let outcome = project.run("--sandbox apply --yes --format json").succeeds().never_says("bakes").json();
    assert_eq!(outcome["stack_sets"][0]["instances"]["create"], 2);
}

#[test]
fn a_definition_replaced_between_waves_is_not_shipped() {
    let project = with_canary("check: [./check.sh]", &[]);
    project.write_script("check.sh", "echo checking; until [ -e go ]; do sleep 0.05; done");
    let mut apply = project.start("apply --yes --format json");
    apply.wait_for_text("check | checking");
    let theirs = json!({"StackSetName": "app", "TemplateBody": template(9), "Accounts": [A], "Regions": [R1]});
    project.aws.call("UpdateStackSet", theirs).unwrap();
    project.write("go", "");
    apply.finish().halts("definition_changed");
    assert_eq!(project.on_edition(1), [B, C]);
    assert_eq!(project.accepted_writes(), ["UpdateStackSet"]);
}

#[test]
fn a_halted_rollout_warns_that_new_accounts_get_the_new_template() {
    let project = Project::new();
    [A, B].iter().for_each(|account| project.aws.add_account(account, &format!("n{account}"), "/Work").unwrap());
    let targets = ["{ous: [/Work], regions: [us-east-1]}".to_owned()];
    let keys = ["permission_model: service_managed", "auto_deployment: {enabled: true}"];
    project.declare(&targets, &keys);
    project.apply().succeeds();
    project.edit_template(2);
    project.declare(&targets, &[&keys[..], &["waves: [{percent: 50, check: ['false']}]"]].concat());
    let run = project.run("apply --yes --format json").halts("gate_failed");
    assert!(run.json()["warnings"].to_string().contains("auto-deployment"), "{run}");
}
