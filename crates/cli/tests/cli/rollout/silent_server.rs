//! A timeout or one signal ends a run whose server never answers, wherever it is, and the run says what may still go on.

use std::fs::File;
use std::process::Stdio;

use rustix::process::Signal;
use serde_json::json;
use stackfleet_testkit::{tool, wait_until, with_enough_seconds};

use crate::harness::*;

const APPLY: &str = "apply --yes";
const DESTROY: &str = "destroy --yes --allow-delete";

/// A command, the first call that gets no answer, and whether an operation has been started by then.
const POINTS: [(&str, &str, bool); 11] = [
    (APPLY, "DescribeOrganization", false),
    (APPLY, "GetCallerIdentity", false),
    (APPLY, "DescribeStackSet", false),
    (APPLY, "ListStackInstances", false),
    (APPLY, "UpdateStackSet", true),
    (APPLY, "DescribeStackSetOperation", true),
    (DESTROY, "DescribeOrganization", false),
    (DESTROY, "DeleteStackInstances", true),
    ("drift", "DescribeOrganization", false),
    ("drift", "GetCallerIdentity", false),
    ("drift", "DetectStackSetDrift", true),
];

/// An edit is due, the manifest has a built-in, and no operation will end.
fn edited() -> Project {
    let project = Project::deployed(&[target(&[A, B], &[R1])], &["tags: {org: '${org.id}'}"]);
    project.edit_template(2);
    project.aws.hold_operations();
    project
}

/// Side by side, since each spends its seconds waiting.
fn at_every_point(end: impl Fn(&str, &str) -> (Project, Run) + Sync) {
    std::thread::scope(|scope| {
        for (line, action, has_started) in POINTS {
            let end = &end;
            let check = move || {
                let (project, run) = end(line, action);
                if has_started {
                    run.fails().shows(&project.app().operations[1].id);
                } else {
                    run.fails().writes_nothing();
                }
            };
            std::thread::Builder::new().name(format!("{line} at {action}")).spawn_scoped(scope, check).unwrap();
        }
    });
}

#[test]
fn a_timeout_ends_the_run() {
    at_every_point(|line, action| {
        with_enough_seconds(action, |seconds| {
            let project = edited();
            let silence = project.aws.fall_silent_at(action);
            let run = project.run(&format!("{line} --timeout {seconds}s"));
            silence.has_begun().then(|| (project, run.shows("the run timed out")))
        })
    });
}

#[test]
fn one_signal_ends_the_run() {
    at_every_point(|line, action| {
        let project = edited();
        let silence = project.aws.fall_silent_at(action);
        let process = project.start(line);
        wait_until(action, || silence.has_begun());
        process.signal(Signal::TERM);
        let run = process.finish().says("Interrupted");
        (project, run)
    });
}

#[test]
fn one_signal_ends_the_run_though_the_request_to_stop_gets_no_answer() {
    let project = edited();
    let silence = project.aws.fall_silent_at("StopStackSetOperation");
    let mut apply = project.start("apply --yes --format json");
    apply.wait_for_text("started");
    project.wait_for_write("UpdateStackSet");
    apply.signal(Signal::TERM);
    apply.finish().halts("cancelled").says(&project.app().operations[1].id);
    assert!(silence.has_begun());
}

#[test]
fn one_signal_ends_a_command_that_has_no_timeout() {
    for line in ["plan", "status", "outputs app", "stop app", "import app"] {
        let project = edited();
        let silence = project.aws.fall_silent_at("*");
        let process = project.start(line);
        wait_until("the first call", || silence.has_begun());
        process.signal(Signal::TERM);
        process.finish().fails().says("Interrupted").writes_nothing();
    }
}

#[test]
fn a_timeout_ends_a_run_whose_input_never_comes() {
    let project = edited();
    project.run_command(project.program("mkfifo").arg("pipe")).succeeds();
    for line in ["apply --yes --var-file pipe", "apply --yes --plan pipe"] {
        project.run(&format!("{line} --timeout 1s")).fails().says("had started nothing").writes_nothing();
    }
}

#[test]
fn a_timeout_ends_a_run_that_nobody_approves() {
    let project = edited();
    let on_a_terminal = "import os, pty, sys; sys.exit(os.waitstatus_to_exitcode(pty.spawn(sys.argv[1:])))";
    let run = with_enough_seconds("the question", |seconds| {
        let mut command = project.program(tool("python"));
        command.args(["-c", on_a_terminal, BINARY, "apply", "--timeout", &format!("{seconds}s")]);
        Some(project.run_command(command.stdin(Stdio::piped()))).filter(|run| run.stdout.contains("Type yes"))
    });
    run.fails().prints("timed out while waiting for approval").writes_nothing();
}

#[test]
fn ansibles_wait_timeout_ends_the_task() {
    for action in ["*", "UpdateStackSet"] {
        let run = with_enough_seconds(action, |seconds| {
            let project = edited();
            let task = json!({"name": SET, "template_body": template(2), "accounts": [A, B, C], "regions": [R1],
                "wait_timeout": seconds});
            let request = json!({"protocol": 1, "check_mode": false, "diff": false, "connection": {}, "task": task});
            project.write("request.json", request.to_string());
            let silence = project.aws.fall_silent_at(action);
            let request = File::open(project.path("request.json")).unwrap();
            Some(project.run_command(project.command("ansible").stdin(request))).filter(|_| silence.has_begun())
        });
        assert_contains(run.fails().json()["result"]["msg"].as_str().unwrap(), "timed out");
    }
}
