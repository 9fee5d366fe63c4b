//! `plan --out`, then `apply --plan`: exactly that, or nothing.

use crate::support::*;

/// A is deployed, and the saved plan changes its override and adds B.
fn planned() -> Fleet {
    let fleet = Fleet::deployed(&[target(&[A, C], &[R1])], &[]);
    fleet.declare(&[target_at_level(&[A, B], &[R1], "strict"), target(&[C], &[R1])], &[]);
    fleet.run("plan --out plan.json").succeeds();
    fleet
}

#[track_caller]
fn assert_stale(fleet: &Fleet) {
    fleet.aws.clear_logs();
    fleet.run("apply --yes --allow-delete --plan plan.json").fails().says("app").says("changed").says("hint:");
    fleet.assert_no_write();
}

#[test]
fn a_saved_plan_is_the_json_plan_and_applies_once() {
    let fleet = planned();
    assert_eq!(fleet.read("plan.json"), fleet.run("plan --format json").stdout);
    fleet.run("apply --yes --plan plan.json").succeeds();
    assert_eq!(fleet.touched(), [A, B]);
    fleet.assert_converged();
    assert_stale(&fleet);
}

#[test]
fn it_is_refused_when_the_manifest_has_changed() {
    let fleet = planned();
    fleet.declare(&[target_at_level(&[A, B], &[R1], "other"), target(&[C], &[R1])], &[]);
    assert_stale(&fleet);
}

#[test]
fn it_is_refused_when_the_template_has_changed() {
    let fleet = planned();
    fleet.edit_template(2);
    assert_stale(&fleet);
}

#[test]
fn it_is_refused_when_the_definition_in_aws_has_changed() {
    let fleet = planned();
    fleet.aws.replace_template("app", &template(9)).unwrap();
    assert_stale(&fleet);
}

#[test]
fn it_is_refused_when_a_cell_that_it_touches_has_changed() {
    let fleet = planned();
    fleet.aws.set_overrides("app", A, R1, &[("Level", "theirs")]).unwrap();
    assert_stale(&fleet);
}

#[test]
fn work_that_appeared_since_is_never_done() {
    let fleet = planned();
    fleet.aws.delete_instance("app", C, R1).unwrap();
    fleet.run("apply --yes --plan plan.json").fails();
    assert_eq!(fleet.app().cell(C, R1), None);
}

#[test]
fn it_keeps_its_own_flags_and_takes_no_others() {
    let fleet = planned();
    fleet.run(&format!("plan --accounts {B} --out plan.json")).succeeds();
    for flags in ["app", "--regions us-east-1", "--no-waves", "--redeploy", "--refresh full", "--max-concurrent 2"] {
        fleet.run(&format!("apply --yes --plan plan.json {flags}")).fails().says("--plan cannot be combined");
    }
    fleet.run("apply --yes --plan plan.json").succeeds();
    assert_eq!(fleet.touched(), [B]);
}

#[test]
fn its_deletes_still_need_consent() {
    let fleet = Fleet::deployed(&[target(&[A], &[R1])], &[]);
    fleet.run("plan --destroy --out plan.json").succeeds();
    fleet.run("apply --yes --plan plan.json").fails().says("--allow-delete");
    fleet.assert_no_write();
    fleet.run("apply --yes --allow-delete --plan plan.json").succeeds();
    assert_eq!(fleet.aws.stack_set("app"), None);
}

#[test]
fn it_is_refused_in_another_region() {
    let fleet = Fleet::new();
    fleet.declare(&[target(&[A], &[R1])], &[]);
    fleet.run("plan --out plan.json").succeeds();
    fleet.run("apply --yes --plan plan.json --admin-region eu-west-1").fails().says(R1);
    fleet.assert_no_write();
}

#[test]
fn a_file_that_is_no_plan_of_ours_is_refused() {
    let fleet = planned();
    let plan = fleet.read("plan.json");
    fleet.write("newer.json", &plan.replacen("\"format_version\": 1", "\"format_version\": 2", 1));
    fleet.write("cut.json", &plan[..plan.len() / 2]);
    for (file, words) in
        [("newer.json", "format version 2"), ("cut.json", "not a saved plan"), ("gone.json", "cannot read")]
    {
        fleet.run(&format!("apply --yes --plan {file}")).fails().says(file).says(words);
    }
    fleet.run("plan --out stackfleet.yaml").fails().says("names the manifest");
    fleet.run("plan --out no/such/folder.json").fails().says("cannot save");
    fleet.assert_no_write();
}

#[test]
fn a_plan_saved_in_format_version_1_still_applies() {
    let fleet = Fleet::empty();
    fleet.copy_in(&stackfleet_testkit::repository_root().join("crates/cli/tests/cli/fixtures/plan-v1"));
    fleet.run("apply --yes --plan plan.json").succeeds();
    assert_eq!(fleet.app().cell_keys(), [(A, R1), (B, R2), (B, R1)]);
    assert_eq!(fleet.app().cell(B, R2).unwrap().overrides["Level"], "strict");
}
