//! `stop` works when little else does, and never reports on a set that it did not look at.

use stackfleet_testkit::SimServer;
use stackfleet_testkit::sim::{Failure, NewSet, OperationStatus, Simulator};

use crate::harness::*;

const OF_THE_ORGANIZATION: &str = "app-111111111111";
const MANAGEMENT_ONLY: &str = "admin: {account: '${org.management_account}'}";

/// Makes a set whose operation runs until someone stops it.
fn keep_busy(aws: &Simulator, set: &str, region: &str) {
    aws.create_set(NewSet::new(set, &template(1))).unwrap();
    aws.hold_operations();
    let instances = serde_json::json!({"StackSetName": set, "Accounts": accounts(3), "Regions": [region]});
    aws.start("CreateStackInstances", instances).unwrap();
}

fn declare(project: &Project, admin: &str, names: &[&str]) {
    let sets: String = names.iter().map(|name| set(name, &[], &[])).collect();
    project.write_manifest(&format!("version: 1\n{admin}\nstack_sets:\n{sets}"));
    project.aws.after_call("StopStackSetOperation", |aws, _| {
        aws.pause();
        aws.release_operations();
        aws.settle();
    });
}

fn busy(admin: &str, declared: &[&str], running: &str) -> Project {
    let project = Project::new();
    declare(&project, admin, declared);
    keep_busy(&project.aws, running, R1);
    project
}

fn deny_the_organization(project: &Project) {
    project.aws.fail_every_call("DescribeOrganization", Failure::error("AccessDeniedException", "not for you"));
}

#[track_caller]
fn assert_stopped(project: &Project, set: &str) {
    assert_eq!(project.aws.operations(set)[0].status, OperationStatus::Stopped);
}

#[test]
fn a_built_in_in_a_sets_name_is_filled_in() {
    let id = Project::empty().aws.organization_id();
    for (declared, name) in
        [("app-${org.management_account}", OF_THE_ORGANIZATION), ("${org.id}-app", &format!("{id}-app"))]
    {
        let project = busy("", &[declared], name);
        project.run("stop").succeeds().prints(name).never_shows("0000000000");
        assert_stopped(&project, name);
    }
}

#[test]
fn the_partition_in_a_sets_name_is_that_of_the_credentials() {
    let project = Project::new();
    declare(&project, "admin: {region: us-gov-west-1}", &["app-${partition}"]);
    keep_busy(&project.aws.in_region("us-gov-west-1"), "app-aws-us-gov", "us-gov-west-1");
    project.run("stop").succeeds();
    assert_stopped(&project, "app-aws-us-gov");
}

#[test]
fn a_built_in_as_the_admin_account_is_filled_in_and_still_guards() {
    for line in ["stop", "stop app"] {
        let project = busy(MANAGEMENT_ONLY, &[SET], SET);
        project.aws.add_account(A, "member", "/").unwrap();
        let key = stackfleet_testkit::sim::access_key_for(A);
        let as_member = project.run_command(project.command("stop").env("AWS_ACCESS_KEY_ID", key));
        as_member.fails().says(A).says("111111111111").writes_nothing();
        project.run(line).succeeds();
        assert_stopped(&project, SET);
    }
}

#[test]
fn a_named_set_is_stopped_though_the_organization_is_denied() {
    let project = busy(MANAGEMENT_ONLY, &["app-${org.management_account}"], OF_THE_ORGANIZATION);
    deny_the_organization(&project);
    project.run(&format!("stop {OF_THE_ORGANIZATION}")).succeeds().says("admin.account is not checked");
    assert_stopped(&project, OF_THE_ORGANIZATION);
}

#[test]
fn a_named_set_is_stopped_though_organizations_never_answers() {
    let (project, organizations) = (busy(MANAGEMENT_ONLY, &[SET], SET), SimServer::start());
    let _silence = organizations.fall_silent_at("*");
    let mut stop = project.command("stop app");
    stop.env("AWS_ENDPOINT_URL_ORGANIZATIONS", organizations.endpoint());
    project.run_command(&mut stop).succeeds().says("admin.account is not checked");
    assert_stopped(&project, SET);
}

#[test]
fn names_that_cannot_be_filled_in_are_an_error_and_the_other_sets_are_stopped() {
    let project = busy("", &["app-${org.management_account}", SET], SET);
    deny_the_organization(&project);
    project.run("stop").fails().says("were not stopped").says("stackfleet stop SET").never_shows("000000000000");
    assert_stopped(&project, SET);
}

#[test]
fn a_built_in_elsewhere_is_not_asked_for() {
    let project = busy("defaults: {tags: {org: '${org.id}'}}", &[SET], SET);
    assert!(project.run("stop").succeeds().calls_of("DescribeOrganization").is_empty());
    assert_stopped(&project, SET);
}

#[test]
fn a_named_set_is_stopped_though_the_manifest_is_not_yaml() {
    let project = busy("", &[SET], SET);
    project.write_manifest("version: [");
    project.run("stop").fails().says("stackfleet stop SET").writes_nothing();
    project.run("stop app").succeeds().says("The manifest cannot be read").says(R1);
    assert_stopped(&project, SET);
}

#[test]
fn a_broken_manifest_still_says_where_the_sets_are() {
    let project = Project::empty();
    declare(&project, "admin: {region: eu-west-1, account: '999999999999'}", &[SET]);
    keep_busy(&project.aws.in_region(R2), SET, R1);
    project.run("validate").fails().says("template.yaml");
    project.run("stop app").fails().says("999999999999").writes_nothing();
    declare(&project, "admin: {region: eu-west-1}", &[SET]);
    project.run("stop app").succeeds().says(R2);
    assert_stopped(&project, SET);
}

#[test]
fn validate_does_not_hold_a_name_against_its_placeholder() {
    let project = Project::new();
    declare(&project, "", &["app-${org.management_account}"]);
    project.run(&format!("validate {OF_THE_ORGANIZATION}")).succeeds().shows("not checked").never_shows("000000000000");
}
