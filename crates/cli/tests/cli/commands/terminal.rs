//! The prompt and the live view, on a pseudo-terminal.

use std::io::Write;
use std::process::Stdio;
use std::time::Duration;

use stackfleet_testkit::sim::CellFailure;
use stackfleet_testkit::tool;

use crate::harness::*;

const ON_A_TERMINAL: &str = "import os, pty, sys; sys.exit(os.waitstatus_to_exitcode(pty.spawn(sys.argv[1:])))";
const PROMPT: &str = "Type yes to go on";
const CTRL_C: &str = "\x03";
const CTRL_D: &str = "\x04";

/// Everything on the screen arrives as stdout.
fn on_terminal(project: &Project, line: &str) -> Process {
    let mut command = project.program(tool("python"));
    command.args(["-c", ON_A_TERMINAL, "sh", "-c", &format!("exec \"$0\" {line}"), BINARY]);
    project.start_command(command.env("TERM", "xterm").stdin(Stdio::piped()))
}

fn answer(project: &Project, line: &str, keys: &str) -> Run {
    let mut terminal = on_terminal(project, line);
    terminal.wait_for_text(PROMPT);
    terminal.child.stdin.as_mut().unwrap().write_all(keys.as_bytes()).unwrap();
    terminal.finish()
}

#[test]
fn only_a_typed_yes_approves_and_it_covers_deletes() {
    let project = Project::deployed(&[target(&[A, B], &[R1])], &[]);
    project.declare(&[target(&[A], &[R1])], &[]);
    for keys in ["no\n", "y\n", "\n", CTRL_D, CTRL_C] {
        answer(&project, "apply", keys).fails().prints("DELETE 1 instance");
        project.assert_no_write();
    }
    answer(&project, "apply", "yes\n").succeeds().prints("\x1b[");
    assert_eq!(project.app().cell_keys(), [(A, R1)]);
    on_terminal(&project, "apply").finish().succeeds().never_shows(PROMPT);
}

#[test]
fn a_refusal_comes_before_the_question() {
    let project = Project::deployed(&[target(&accounts(12), &[R1])], &[]);
    on_terminal(&project, "destroy").finish().fails().prints("--max-deletes 12").never_shows(PROMPT);
    project.assert_no_write();
}

#[test]
fn the_plan_is_on_the_screen_even_when_stdout_goes_to_a_file() {
    let project = Project::new();
    project.declare(&[target(&[A], &[R1])], &[]);
    answer(&project, "apply > outcome.txt", "yes\n").succeeds().prints("1 to create");
    assert!(project.read("outcome.txt").contains("Apply complete"));
}

#[test]
fn counts_by_region_failures_and_the_time_left_show_while_it_runs() {
    let project = Project::new();
    project.declare(
        &[target(&accounts(20), &[R1, R2])],
        &["preferences: {failure_tolerance: 1, region_concurrency: parallel}"],
    );
    project.aws.fail_cells(CellFailure::new("Denied by an SCP").account(A).region(R2));
    project.aws.pause();
    let mut terminal = on_terminal(&project, "apply --yes");
    project.wait_for_write("CreateStackInstances");
    project.aws.advance(Duration::from_secs(200));
    for text in ["failed: Denied by an SCP", "█", " left"] {
        terminal.wait_for_text(text);
    }
    project.aws.resume();
    terminal.finish().fails().prints("of 20 done");
}
