//! Gates come from the manifest, whatever a saved plan has been edited to say.

use serde_json::{Value, json};
use stackfleet_testkit::sim::CellFailure;

use super::checks::*;
use crate::harness::*;

const ALL: &str = "{accounts: [@a, @b, @c], regions: [r1]}";
const ALL_STRICT: &str = "{accounts: [@a, @b, @c], regions: [r1], overrides: {Level: strict}}";
const APPLY: &str = "apply --yes --plan plan.json --format json";

/// Saves the plan, and edits its one set.
fn save_edited(project: &Project, flags: &str, edit: impl FnOnce(&mut Value)) {
    project.run(&format!("plan --out plan.json {flags}")).succeeds();
    let mut plan: Value = serde_json::from_str(&project.read("plan.json")).unwrap();
    let before = plan.clone();
    edit(&mut plan["stack_sets"][0]);
    assert_ne!(plan, before);
    project.write("plan.json", plan.to_string());
}

/// A changed override is declared, and the canary's check will fail.
fn with_a_bad_canary() -> Project {
    let project = deployed_to("a b c", ALL);
    project.declare_short(&format!("waves: [{{accounts: [@a], {CHECK}}}]"), ALL_STRICT);
    fail_checks_of(&project, "deploy", "a");
    project
}

#[track_caller]
fn assert_the_manifests_check_halts_it(project: &Project) {
    assert_eq!(project.run(APPLY).halts("gate_failed").deployed(), ["update a r1"]);
    assert_eq!(take_checks(project), ["deploy 1: a r1"]);
}

#[test]
fn an_edited_check_is_never_run() {
    for check in [json!(["touch", "ran"]), json!([])] {
        let project = with_a_bad_canary();
        save_edited(&project, "", |set| set["waves"][0]["check"] = check);
        assert_the_manifests_check_halts_it(&project);
        assert!(!project.path("ran").exists());
    }
}

#[test]
fn edited_gated_instances_are_not_what_the_check_gets() {
    for gated in [json!([]), json!([{"accounts": [id("b")], "regions": [R1]}])] {
        let project = with_a_bad_canary();
        save_edited(&project, "", |set| set["waves"][0]["gated"] = gated);
        assert_the_manifests_check_halts_it(&project);
    }
}

#[test]
fn an_edited_bake_is_not_shortened() {
    let project = Project::new();
    project.declare_short("waves: [{accounts: [@a], bake: 4h}]", ALL);
    save_edited(&project, "--sandbox", |set| set["waves"][0]["bake_seconds"] = json!(0));
    project.run(&format!("--sandbox {APPLY} --timeout 3h")).halts("timed_out").says("bakes");
    assert_eq!(project.plan("--sandbox")["stack_sets"][0]["instances"]["create"], 2);
}

#[test]
fn an_edited_tolerance_opens_no_gate() {
    let project = deployed_to("a b c", ALL);
    project.declare_short("waves: [{accounts: [@a, @b]}], preferences: {failure_tolerance: 3}", ALL_STRICT);
    project.aws.fail_cells(CellFailure::new("broken").account(&id("a")));
    save_edited(&project, "", |set| set["waves"][0]["tolerate"] = json!(3));
    assert_eq!(project.run(APPLY).halts("gate_failed").deployed(), ["update a r1", "update b r1"]);
}

/// The run may call such a plan stale, or go by the manifest's waves.
#[test]
fn waves_that_were_merged_or_removed_pass_no_gate_by() {
    let edits: [fn(&mut Value, Value); 3] = [
        |set, _| {
            set["waves"][0]["rectangles"] = set["cells"][0]["rectangles"].clone();
            set["operations"][1]["wave"] = json!(1);
        },
        |set, in_one_operation| {
            set["waves"][0]["rectangles"] = set["cells"][0]["rectangles"].clone();
            set["operations"] = in_one_operation;
            set["operations"][0]["wave"] = json!(1);
        },
        |set, in_one_operation| {
            set["waves"] = json!([]);
            set["operations"] = in_one_operation;
        },
    ];
    for edit in edits {
        let project = with_a_bad_canary();
        let in_one_operation = project.plan("--no-waves")["stack_sets"][0]["operations"].clone();
        save_edited(&project, "", |set| edit(set, in_one_operation));
        project.run(APPLY).fails();
        assert_eq!([project.deployed_value("b", "Level"), project.deployed_value("c", "Level")], ["basic"; 2]);
    }
}
