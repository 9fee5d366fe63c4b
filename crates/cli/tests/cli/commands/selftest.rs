//! `stackfleet selftest` as a command. Its probes are tested beside their source, with the simulator's switches.

use rustix::process::Signal;
use stackfleet_testkit::SimServer;
use stackfleet_testkit::sim::NewSet;

use crate::harness::*;

const SELFTEST: &str = "selftest --regions=us-east-1,eu-west-1";

fn sample() -> Project {
    Project::on(&SimServer::sample())
}

#[test]
fn it_says_what_it_would_create_and_writes_nothing_without_consent() {
    let project = sample();
    let ou = project.aws.ou_id("/Workloads").unwrap();
    project
        .run(&format!("{SELFTEST} --ou {ou}"))
        .fails()
        .shows("add --yes")
        .shows("with a stack in us-east-1 and in eu-west-1 of account 111111111111")
        .shows("-ou: service-managed, with a stack in us-east-1 of account 200000000");

    let empty = project.aws.ou_id("/Onboarding").unwrap();
    for (line, words) in [
        ("selftest --yes", "--regions"),
        ("selftest --yes --regions=us-east-1,us-east-1", "two different regions"),
        (&format!("{SELFTEST} --yes --ou {empty}"), "no active member account"),
        (&format!("{SELFTEST} --yes --call-as=delegated_admin"), "add --ou"),
    ] {
        project.run(line).fails().shows(words);
    }
    project.assert_no_write();
}

#[test]
fn it_runs_to_the_end_on_the_sandbox_also_as_a_delegated_administrator() {
    let project = sample();
    project.run(&format!("{SELFTEST} --sandbox --yes")).succeeds().shows("(0 unlike the simulator), 0 broken");

    let ou = project.aws.ou_id("/Workloads").unwrap();
    let run = project.run(&format!("{SELFTEST} --sandbox --yes --call-as=delegated_admin --format=json --ou {ou}"));
    let report = run.succeeds().prints("\"format_version\": 1").json();
    let held = report["findings"].as_array().unwrap().iter().filter(|finding| finding["verdict"] == "holds");
    assert_eq!(held.count(), 7);
    assert_eq!(project.aws.call_count(), 0);
}

/// Starts a self-test, and holds it at its first CreateStackInstances.
fn held_mid_way(project: &Project) -> Process {
    project.aws.before_call("CreateStackInstances", |aws, _| aws.hold_operations());
    let selftest = project.start(&format!("{SELFTEST} --yes"));
    project.wait_for_write("CreateStackInstances");
    selftest
}

#[test]
fn ctrl_c_stops_the_operation_and_removes_the_set() {
    let project = sample();
    project.aws.after_call("StopStackSetOperation", |aws, _| aws.release_operations());
    let selftest = held_mid_way(&project);
    selftest.signal(Signal::INT);
    selftest.finish().fails().shows("the self-test was interrupted").shows("No stack set is left behind");
    assert_eq!(project.aws.stack_set_names(), NOTHING);
    assert_eq!(project.aws.calls_of("CreateStackSet").len(), 1);
}

#[test]
fn clean_up_removes_what_a_killed_run_left_and_nothing_else() {
    let project = sample();
    let namesake = "stackfleet-selftest-of-my-own";
    project.aws.create_set(NewSet::new(namesake, "Resources: {Topic: {Type: AWS::SNS::Topic}}")).unwrap();
    let selftest = held_mid_way(&project);
    selftest.signal(Signal::KILL);
    selftest.finish();
    project.aws.release_operations();

    project.run("selftest --clean-up").fails().shows("add --yes");
    assert_eq!(project.aws.stack_set_names().len(), 2);
    project.run("selftest --clean-up --yes").succeeds().shows("Deleted stackfleet-selftest-");
    assert_eq!(project.aws.stack_set_names(), [namesake]);
    project.run("selftest --clean-up").succeeds().shows("No self-test has left");
}
