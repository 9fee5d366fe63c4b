//! `STACKFLEET_LOG`: each call, wait and decision on stderr, and never a hidden value.

use std::time::Duration;

use stackfleet_testkit::sim::{CellFailure, Failure};

use crate::harness::*;

const APPLY: &str = "apply --yes --format json";

/// The log's own lines. The progress lines around them name calls and waits too.
fn log(run: &Run) -> String {
    let is_logged = |line: &&str| ["TRACE", "DEBUG", "INFO", "WARN"].iter().any(|level| line.contains(level));
    run.stderr.lines().filter(is_logged).collect::<Vec<_>>().join("\n")
}

fn logging_at(level: &str) -> Project {
    let mut project = Project::new();
    project.environment.insert("STACKFLEET_LOG", level.into());
    project.declare(&[target(&[A, B], &[R1])], &[]);
    project
}

#[test]
fn debug_names_each_call_and_wait_and_leaves_stdout_to_the_json() {
    let project = logging_at("debug");
    // The first look finds the operation running, so there is something to wait for.
    project.aws.hold_operations();
    project.aws.after_call("DescribeStackSetOperation", |aws, _| aws.release_operations());
    let run = project.run(APPLY).succeeds();
    assert_eq!(run.json()["succeeded"], true);
    assert_eq!(run.actions(), ["CreateStackSet", "CreateStackInstances"]);
    run.calls.iter().for_each(|call| assert_contains(&log(&run), &call.action));
    assert_contains(&log(&run), "waiting");
    assert_lacks(&log(&run), "planning again");
}

#[test]
fn debug_says_that_a_rival_made_it_plan_again() {
    let project = logging_at("debug");
    let mut is_first = true;
    project.aws.before_call("CreateStackInstances", move |aws, _| {
        if std::mem::take(&mut is_first) {
            aws.hold_operations();
            aws.start_long_operation(SET, Duration::from_secs(60)).unwrap();
        }
    });
    project.aws.after_call("CreateStackInstances", |aws, _| aws.release_operations());
    let run = project.run(APPLY).succeeds();
    assert!(!run.calls_of("CreateStackInstances")[0].accepted);
    assert_contains(&log(&run), "planning again");
}

#[test]
fn trace_holds_no_hidden_value_even_when_aws_quotes_it() {
    let mut project = logging_at("trace");
    project.environment.extend([("TOKEN", "hunter2-of-the-set".into()), ("CELL_TOKEN", "hunter2-of-one".into())]);
    project.write("template.yaml", TOKEN_TEMPLATE);
    let own = format!("{{accounts: ['{B}'], regions: [{R1}], overrides: {{Token: {{env: CELL_TOKEN}}}}}}");
    project.declare(&[target(&[A], &[R1]), own], &["parameters: {Token: {env: TOKEN}}"]);
    let fails_quietly = |reason: &str, action: &str| {
        let run = project.run(APPLY).fails().shows(reason).never_shows("hunter2");
        assert_eq!(run.json()["succeeded"], false);
        assert_contains(&log(&run), action);
    };

    let refusal = Failure::error("ValidationError", "hunter2-of-the-set is too short");
    project.aws.fail_nth_call("CreateStackSet", 1, refusal);
    fails_quietly("is too short", "CreateStackSet");

    project.aws.fail_cells(CellFailure::new("hunter2-of-one is not a valid name").account(B));
    fails_quietly("is not a valid name", "CreateStackInstances");
    for line in ["plan --format json", "status --format json --refresh full"] {
        assert_contains(&log(&project.run(line).succeeds().never_shows("hunter2")), "ListStackInstances");
    }
}

#[test]
fn nothing_is_logged_unless_it_is_asked_for() {
    let project = Project::new();
    project.declare(&[target(&[A], &[R1])], &[]);
    assert_eq!(log(&project.run(APPLY).succeeds()), "");
}
