//! What is uploaded, where and when.

use rustix::process::Signal;
use stackfleet_testkit::sim::{AccountState, CellFailure, Failure};

use super::*;

const BOTH_BUCKETS: [&str; 2] = ["acme-eu-west-1", "acme-us-east-1"];

fn deployed() -> Project {
    let project = with_template(FUNCTION);
    project.converge();
    project
}

#[test]
fn the_code_goes_to_each_region_first_and_the_template_changes_only_there() {
    let project = with_template(FUNCTION);
    let planned = project.plan("")["stack_sets"][0]["asset_uploads"].clone();
    let key = planned[0]["key"].as_str().unwrap();
    let run = project.converge();
    assert_eq!(run.actions(), ["PutObject", "PutObject", "CreateStackSet", "CreateStackInstances"]);
    assert_eq!(uploads(&run), BOTH_BUCKETS);
    let [first, second] = BOTH_BUCKETS.map(|bucket| project.aws.object(bucket, key).unwrap());
    assert!(first == second && first.starts_with(b"PK"));
    let address = format!(r#"{{"S3Bucket": {{"Fn::Sub": "acme-${{AWS::Region}}"}}, "S3Key": "{key}"}}"#);
    assert_eq!(*project.app().template, FUNCTION.replace("src", &address));
}

#[test]
fn a_second_apply_uploads_nothing_and_a_changed_file_is_one_upload_a_region_and_one_update() {
    let project = deployed();
    project.write("src/main.py", "one");
    project.apply().succeeds().writes_nothing();

    project.write("src/main.py", "two");
    let run = project.converge().says("app: uploading 2 objects");
    assert_eq!(run.actions(), ["PutObject", "PutObject", "UpdateStackSet"]);
    assert_eq!(uploads(&run), BOTH_BUCKETS);

    project.write("src/main.py", "one");
    assert_eq!(project.converge().actions(), ["UpdateStackSet"]);
}

#[test]
fn a_new_region_gets_the_code_and_two_sets_share_it() {
    let project = with_template(FUNCTION);
    declare(&project, SELF_MANAGED, "{accounts: [@a], regions: [r1]}");
    assert_eq!(uploads(&project.converge()), ["acme-us-east-1"]);
    project.declare_short_sets(&[(SET, SELF_MANAGED, TARGETS), ("other", SELF_MANAGED, TARGETS)]);
    project.write_manifest(&(project.read("stackfleet.yaml") + "admin: {asset_bucket_prefix: acme}\n"));
    assert_eq!(uploads(&project.converge()), ["acme-eu-west-1"]);
}

#[test]
fn a_missing_or_denied_bucket_names_the_fix_before_any_write() {
    let project = deployed();
    let apply = "apply --yes --allow-delete";
    declare(&project, SELF_MANAGED, "{accounts: [@a], regions: [r1, us-west-2]}");
    project.assert_refuses(apply, &["acme-us-west-2", "create it in us-west-2"]);

    declare(&project, SELF_MANAGED, "{accounts: [@a], regions: [r1]}");
    project.write("src/main.py", "two");
    project.aws.fail_every_call("ListObjectsV2", Failure::error("AccessDenied", "Access Denied"));
    project.assert_refuses(apply, &["acme-us-east-1", "s3:ListBucket"]);
}

#[test]
fn an_upload_that_fails_stops_the_run_before_any_operation() {
    let project = deployed();
    declare(&project, SELF_MANAGED, "{accounts: [@a], regions: [r1, r2]}");
    project.write("src/main.py", "two");
    project.aws.fail_nth_call("PutObject", 2, Failure::error("AccessDenied", "Access Denied"));
    let run = project.run("apply --yes --allow-delete").fails().shows("s3:PutObject");
    assert_eq!(run.actions(), ["PutObject"; 2]);
    assert_eq!(uploads(&project.converge()).len(), 1);
}

#[test]
fn a_run_that_is_killed_is_finished_with_no_further_upload() {
    let project = deployed();
    project.write("src/main.py", "two");
    project.aws.pause();
    let apply = project.start("apply --yes");
    project.wait_for_write("UpdateStackSet");
    apply.signal(Signal::KILL);
    apply.finish();
    project.aws.resume();
    project.converge().writes_nothing();
}

#[test]
fn a_saved_plan_is_stale_once_the_code_has_changed_but_not_once_it_is_uploaded() {
    let project = deployed();
    project.write("src/main.py", "two");
    project.run("plan --out plan.json").succeeds();
    project.write("src/main.py", "three");
    project.assert_refuses("apply --yes --plan plan.json", &["no longer holds"]);

    project.write("src/main.py", "two");
    project.aws.fail_nth_call("PutObject", 2, Failure::error("AccessDenied", "Access Denied"));
    project.run("apply --yes --plan plan.json").fails();
    assert_eq!(project.run("apply --yes --plan plan.json").succeeds().actions(), ["PutObject", "UpdateStackSet"]);
}

#[test]
fn a_region_that_is_held_gets_its_code_when_it_is_deployed() {
    let project = deployed();
    project.write("src/main.py", "two");
    project.aws.set_account_state(&id("b"), AccountState::Suspended).unwrap();
    declare(&project, "hold: [{regions: [r2], reason: frozen}]", TARGETS);
    assert_eq!(uploads(&project.converge()), ["acme-us-east-1"]);
    declare(&project, SELF_MANAGED, TARGETS);
    assert_eq!(project.converge().actions(), ["PutObject", "UpdateStackInstances"]);
}

#[test]
fn an_empty_ou_that_deploys_by_itself_has_the_code_waiting() {
    let project = with_template(FUNCTION);
    project.aws.add_ou("/Empty").unwrap();
    declare(&project, AUTO_DEPLOYING, "{ous: [/Empty], regions: [r2]}");
    for code in ["one", "two"] {
        project.write("src/main.py", code);
        assert_eq!(uploads(&project.converge()), ["acme-eu-west-1"]);
    }
}

#[test]
fn a_rollback_puts_the_earlier_code_back() {
    let project = deployed();
    let before = project.app().template;
    project.write("src/main.py", "two");
    declare(&project, "on_failure: rollback", TARGETS);
    project.aws.fail_cells(CellFailure::new("broken").account(&id("b")).once());
    let run = project.run("apply --yes --format json").fails();
    assert_eq!(run.json()["stack_sets"][0]["rolled_back"], true);
    assert!(project.app().cells.values().all(|cell| *cell.stack.as_ref().unwrap().template == *before));
    assert_eq!(project.converge().actions(), ["UpdateStackSet"]);
}

#[test]
fn a_set_is_destroyed_without_its_code() {
    let project = deployed();
    std::fs::remove_dir_all(project.path("src")).unwrap();
    project.assert_refuses("apply --yes", &["template.yaml:5:13", "cannot read"]);
    declare(&project, "state: absent", TARGETS);
    assert_eq!(project.converge().actions(), ["DeleteStackInstances", "DeleteStackSet"]);
}

#[test]
fn a_local_path_with_no_buckets_will_fail() {
    let project = with_template(FUNCTION);
    project.declare_short(SELF_MANAGED, TARGETS);
    project.assert_warns("will_fail");
    project.run("validate").shows("asset_bucket_prefix");
    project.declare_short("refuse: [will_fail]", TARGETS);
    project.assert_refuses("apply --yes", &["asset_bucket_prefix"]);
}

#[test]
fn a_large_package_does_not_swell_a_sandbox() {
    let project = with_template(FUNCTION);
    let mut rng = fastrand::Rng::with_seed(1);
    project.write("src/data", Vec::from_iter((0..2_200_000).map(|_| rng.u8(..))));
    declare(&project, SELF_MANAGED, "{accounts: [canary], regions: [r1, r2]}");
    project.apply_and_settle("--sandbox").shows("upload");
    assert!(project.read(".stackfleet/sandbox.json").len() < 100_000);
}

#[test]
fn the_owner_of_a_shared_set_uploads_for_the_regions_of_the_others_too() {
    let project = with_template(FUNCTION);
    declare(&project, "ownership: shared", "{accounts: [@a], regions: [r1]}");
    project.converge();
    project.aws.create_instances(SET, &[id("b")], &[R2], &[]).unwrap();
    project.write("src/main.py", "two");
    assert_eq!(uploads(&project.converge()), BOTH_BUCKETS);
}
