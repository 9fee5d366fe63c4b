//! Waves, their gates and their bakes.

use serde_json::{Value, json};
use stackfleet_testkit::sim::CellFailure;

use crate::support::*;

fn everyone() -> [String; 1] {
    [target(&[A, B, C], &[R1])]
}

/// A, B and C run the first edition. The second is declared, with A as the first wave.
fn with_canary(wave_keys: &str, keys: &[&str]) -> Fleet {
    let fleet = Fleet::deployed(&everyone(), &[]);
    fleet.edit_template(2);
    let waves = format!("waves: [{{accounts: ['{A}'], {wave_keys}}}]");
    fleet.declare(&everyone(), &[keys, &[&waves]].concat());
    fleet
}

fn accounts_by_write(fleet: &Fleet) -> Vec<Vec<String>> {
    let mut operations: Vec<(String, Vec<String>)> = Vec::new();
    for done in fleet.aws.deployments() {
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
    let fleet = with_canary("tolerate: 0", &[]);
    fleet.apply().succeeds();
    assert_eq!(accounts_by_write(&fleet), [vec![A], vec![B, C]]);
    assert_eq!(fleet.aws.writes().iter().filter(|call| call.text("TemplateBody").is_some()).count(), 1);
    assert_eq!(fleet.on_edition(2), [A, B, C]);
}

#[test]
fn percent_waves_are_cumulative_and_round_up() {
    let fleet = Fleet::new();
    fleet.declare(&[target(&accounts(9), &[R1])], &["waves: [{percent: 10}, {percent: 50}]"]);
    fleet.apply().succeeds();
    assert_eq!(accounts_by_write(&fleet).iter().map(Vec::len).collect::<Vec<_>>(), [1, 4, 4]);
}

#[test]
fn deletes_go_through_the_waves_too() {
    let fleet = Fleet::deployed(&[target(&[A, B], &[R1, R2])], &[]);
    fleet.write_script("check.sh", "echo $STACKFLEET_PHASE >> phases; exit 1");
    fleet.declare(&[target(&[A, B], &[R1])], &[&format!("waves: [{{accounts: ['{B}'], check: [./check.sh]}}]")]);
    fleet.run("apply --yes --allow-delete --format json").halts("gate_failed");
    assert_eq!(fleet.app().cell_keys(), [(A, R2), (A, R1), (B, R1)]);
    assert_eq!(fleet.read("phases"), "delete\n");
}

#[test]
fn a_wave_that_selects_nothing_is_an_error() {
    let fleet = Fleet::new();
    fleet.declare(&[target(&[A], &[R1])], &["waves: [{regions: [eu-west-1]}]"]);
    fleet.apply().fails().says("stackfleet.yaml:").says("wave");
    fleet.assert_no_write();
}

#[test]
fn a_check_gets_its_wave_and_runs_beside_the_manifest_with_no_shell() {
    let fleet = with_canary("check: [./check.sh, '$HOME; two words']", &[]);
    let script = "cp \"$STACKFLEET_CELLS_FILE\" cells.json; env > variables; echo \"given $1\"; echo aside >&2";
    fleet.write_script("check.sh", script);
    fleet.write("elsewhere/empty", "");
    let run =
        Run::of(fleet.command("-f ../stackfleet.yaml apply --yes --format json").current_dir(fleet.path("elsewhere")));
    assert_eq!(run.succeeds().says("app check | given $HOME; two words").says("aside").json()["succeeded"], true);

    let variables = fleet.read("variables");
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
    let file: Value = serde_json::from_str(&fleet.read("cells.json")).unwrap();
    assert_eq!([&file["format_version"], &file["stack_set"], &file["wave"]], [&json!(1), &json!("app"), &json!(1)]);
    assert_eq!(file["cells"], json!([{"account": A, "region": R1}]));
}

#[test]
fn a_failed_check_stops_the_later_waves_and_cannot_be_skipped_by_running_again() {
    let fleet = with_canary("check: [./check.sh]", &[]);
    fleet.write_script("check.sh", "exit 3");
    for _ in 0..2 {
        fleet.run("apply --yes --format json").halts("gate_failed").says("exit status: 3");
        assert_eq!(fleet.on_edition(2), [A]);
    }
    fleet.write_script("check.sh", "exit 0");
    fleet.apply().succeeds();
    assert_eq!(fleet.touched(), [A, B, C]);

    fleet.aws.clear_logs();
    fleet.write_script("check.sh", "exit 3");
    fleet.run("apply --yes --format json").halts("gate_failed");
    fleet.assert_no_write();
}

#[test]
fn a_check_that_cannot_start_is_a_failed_gate() {
    let fleet = with_canary("check: [no-such-program]", &[]);
    fleet.run("apply --yes --format json").halts("gate_failed").says("cannot run no-such-program");
    assert_eq!(fleet.on_edition(2), [A]);
}

#[test]
fn a_failed_cell_closes_the_gate_unless_the_wave_tolerates_it() {
    for (tolerate, reached) in [("tolerate: 0", vec![]), ("tolerate: 1", vec![B, C])] {
        let fleet = with_canary(tolerate, &["preferences: {failure_tolerance: 2}"]);
        fleet.aws.fail_cells(CellFailure::new("broken").account(A));
        fleet.apply().fails().prints("broken");
        assert_eq!(fleet.on_edition(2), reached);
    }
}

#[test]
fn a_bake_counts_from_the_end_of_its_operation() {
    let fleet = with_canary("bake: 1h", &[]);
    // Killing a run and starting it again does not get past the bake.
    for _ in 0..2 {
        fleet.start("apply --yes").wait_for_text("bakes");
    }
    std::thread::sleep(std::time::Duration::from_secs(1));
    assert_eq!(fleet.on_edition(2), [A]);

    // By now a shorter bake has passed, so it is not waited for.
    fleet.declare(&everyone(), &[&format!("waves: [{{accounts: ['{A}'], bake: 1s}}]")]);
    let run = fleet.apply().succeeds();
    assert!(!run.stderr.contains("bakes"), "{run}");
    assert_eq!(fleet.touched(), [A, B, C]);
}

#[test]
fn a_definition_replaced_between_waves_is_not_shipped() {
    let fleet = with_canary("check: [./check.sh]", &[]);
    fleet.write_script("check.sh", "echo checking; until [ -e go ]; do sleep 0.05; done");
    let mut apply = fleet.start("apply --yes --format json");
    apply.wait_for_text("check | checking");
    let theirs = json!({"StackSetName": "app", "TemplateBody": template(9), "Accounts": [A], "Regions": [R1]});
    fleet.aws.call("UpdateStackSet", theirs).unwrap();
    fleet.write("go", "");
    apply.finish().halts("definition_changed");
    assert_eq!(fleet.on_edition(1), [B, C]);
    assert_eq!(fleet.writes(), ["UpdateStackSet"]);
}

#[test]
fn a_halted_rollout_warns_that_new_accounts_get_the_new_template() {
    let fleet = Fleet::new();
    [A, B].iter().for_each(|account| fleet.aws.add_account(account, &format!("n{account}"), "/Work").unwrap());
    let targets = ["{ous: [/Work], regions: [us-east-1]}".to_owned()];
    let keys = ["permission_model: service_managed", "auto_deployment: {enabled: true}"];
    fleet.declare(&targets, &keys);
    fleet.apply().succeeds();
    fleet.edit_template(2);
    fleet.declare(&targets, &[&keys[..], &["waves: [{percent: 50, check: ['false']}]"]].concat());
    let run = fleet.run("apply --yes --format json").halts("gate_failed");
    assert!(run.json()["warnings"].to_string().contains("auto-deployment"), "{run}");
}
