//! `plan --out`, then `apply --plan`: exactly that, or nothing.

use crate::harness::*;

/// A is deployed, and the saved plan changes its override and adds B.
fn planned() -> Project {
    let project = Project::deployed(&[target(&[A, C], &[R1])], &[]);
    project.declare(&[target_at_level(&[A, B], &[R1], "strict"), target(&[C], &[R1])], &[]);
    project.run("plan --out plan.json").succeeds();
    project
}

#[track_caller]
fn assert_stale(project: &Project) {
    project.aws.clear_logs();
    project.run("apply --yes --allow-delete --plan plan.json").fails().says("app").says("changed").says("hint:");
    project.assert_no_write();
}

#[test]
fn a_saved_plan_is_the_json_plan_and_applies_once() {
    let project = planned();
    assert_eq!(project.read("plan.json"), project.run("plan --format json").stdout);
    project.run("apply --yes --plan plan.json").succeeds();
    assert_eq!(project.touched(), [A, B]);
    project.assert_converged();
    assert_stale(&project);
}

#[test]
fn it_is_refused_when_the_manifest_has_changed() {
    let project = planned();
    project.declare(&[target_at_level(&[A, B], &[R1], "other"), target(&[C], &[R1])], &[]);
    assert_stale(&project);
}

#[test]
fn it_is_refused_when_the_template_has_changed() {
    let project = planned();
    project.edit_template(2);
    assert_stale(&project);
}

#[test]
fn it_is_refused_when_the_definition_in_aws_has_changed() {
    let project = planned();
    project.aws.replace_template("app", &template(9)).unwrap();
    assert_stale(&project);
}

#[test]
fn it_is_refused_when_a_cell_that_it_touches_has_changed() {
    let project = planned();
    project.aws.set_overrides("app", A, R1, &[("Level", "theirs")]).unwrap();
    assert_stale(&project);
}

#[test]
fn work_that_appeared_since_is_never_done() {
    let project = planned();
    project.aws.delete_instance("app", C, R1).unwrap();
    project.run("apply --yes --plan plan.json").fails();
    assert_eq!(project.app().cell(C, R1), None);
}

#[test]
fn it_keeps_its_own_flags_and_takes_no_others() {
    let project = planned();
    project.run(&format!("plan --accounts {B} --out plan.json")).succeeds();
    for flags in ["app", "--regions us-east-1", "--no-waves", "--redeploy", "--refresh full", "--max-concurrent 2"] {
        project.run(&format!("apply --yes --plan plan.json {flags}")).fails().says("--plan cannot be combined");
    }
    project.run("apply --yes --plan plan.json").succeeds();
    assert_eq!(project.touched(), [B]);
}

#[test]
fn its_deletes_still_need_consent() {
    let project = Project::deployed(&[target(&[A], &[R1])], &[]);
    project.run("plan --destroy --out plan.json").succeeds();
    project.run("apply --yes --plan plan.json").fails().says("--allow-delete");
    project.assert_no_write();
    project.run("apply --yes --allow-delete --plan plan.json").succeeds();
    assert_eq!(project.aws.stack_set("app"), None);
}

#[test]
fn it_is_refused_in_another_region() {
    let project = Project::new();
    project.declare(&[target(&[A], &[R1])], &[]);
    project.run("plan --out plan.json").succeeds();
    project.run("apply --yes --plan plan.json --admin-region eu-west-1").fails().says(R1);
    project.assert_no_write();
}

#[test]
fn a_file_that_is_no_plan_of_ours_is_refused() {
    let project = planned();
    let plan = project.read("plan.json");
    project.write("newer.json", plan.replacen("\"format_version\": 1", "\"format_version\": 2", 1));
    project.write("cut.json", &plan[..plan.len() / 2]);
    for (file, words) in
        [("newer.json", "format version 2"), ("cut.json", "not a saved plan"), ("gone.json", "cannot read")]
    {
        project.run(&format!("apply --yes --plan {file}")).fails().says(file).says(words);
    }
    project.run("plan --out stackfleet.yaml").fails().says("names the manifest");
    project.run("plan --out no/such/folder.json").fails().says("cannot save");
    project.assert_no_write();
}

#[test]
fn a_plan_saved_in_format_version_1_still_applies() {
    let project = Project::empty();
    project.copy_in(&stackfleet_testkit::repository_root().join("crates/cli/tests/cli/fixtures/plan-v1"));
    project.run("apply --yes --plan plan.json").succeeds();
    assert_eq!(project.app().cell_keys(), [(A, R1), (B, R2), (B, R1)]);
    assert_eq!(project.app().cell(B, R2).unwrap().overrides["Level"], "strict");
}
