//! `stackfleet selftest` as a command. Its probes are tested beside their source, with the simulator's switches.

#![allow(clippy::expect_used, clippy::panic, clippy::unwrap_used)]

use std::process::{Command, Output, Stdio};

use serde_json::Value;
use stackfleet_testkit::sim::NewSet;
use stackfleet_testkit::{SimServer, wait_until};

fn selftest(sim: &SimServer, arguments: &[&str]) -> Command {
    let mut command = sim.command(env!("CARGO_BIN_EXE_stackfleet"));
    command.arg("selftest").args(arguments).stdin(Stdio::null()).stdout(Stdio::piped()).stderr(Stdio::piped());
    command
}

#[track_caller]
fn assert_ends(output: &Output, code: i32, words: &str) {
    let text = [&output.stdout, &output.stderr].map(|bytes| String::from_utf8_lossy(bytes)).concat();
    assert_eq!(output.status.code(), Some(code), "{text}");
    assert!(text.contains(words), "expected {words:?} in:\n{text}");
}

const REGIONS: &str = "--regions=us-east-1,eu-west-1";

#[test]
fn it_says_what_it_would_create_and_writes_nothing_without_consent() {
    let sim = SimServer::sample();
    let ou = sim.ou_id("/Workloads").unwrap();
    let output = selftest(&sim, &[REGIONS, "--ou", &ou]).output().unwrap();
    assert_ends(&output, 1, "add --yes");
    assert_ends(&output, 1, "with a stack in us-east-1 and in eu-west-1 of account 111111111111");
    assert_ends(&output, 1, "-ou: service-managed, with a stack in us-east-1 of account 200000000");

    let empty = sim.ou_id("/Onboarding").unwrap();
    let mistakes: [(&[&str], &str); 4] = [
        (&["--yes"], "--regions"),
        (&["--yes", "--regions=us-east-1,us-east-1"], "two different regions"),
        (&["--yes", REGIONS, "--ou", &empty], "no active member account"),
        (&["--yes", REGIONS, "--call-as=delegated_admin"], "add --ou"),
    ];
    for (arguments, words) in mistakes {
        assert_ends(&selftest(&sim, arguments).output().unwrap(), 1, words);
    }
    assert_eq!(sim.writes(), []);
}

#[test]
fn it_runs_to_the_end_on_the_sandbox_also_as_a_delegated_administrator() {
    let (sim, folder) = (SimServer::sample(), tempfile::TempDir::new().unwrap());
    let run = |more: &[&str]| {
        selftest(&sim, &["--sandbox", "--yes", REGIONS]).args(more).current_dir(&folder).output().unwrap()
    };
    assert_ends(&run(&[]), 0, "(0 unlike the simulator), 0 broken");

    let output = run(&["--call-as=delegated_admin", "--format=json", "--ou", &sim.ou_id("/Workloads").unwrap()]);
    assert_ends(&output, 0, "\"format_version\": 1");
    let report: Value = serde_json::from_slice(&output.stdout).unwrap();
    let held = report["findings"].as_array().unwrap().iter().filter(|finding| finding["verdict"] == "holds");
    assert_eq!(held.count(), 6);
    assert_eq!(sim.call_count(), 0);
}

/// Starts a self-test, and holds it at its first CreateStackInstances.
fn held_mid_way(sim: &SimServer) -> std::process::Child {
    sim.before_call("CreateStackInstances", |sim, _| sim.hold_operations());
    let child = selftest(sim, &["--yes", REGIONS]).spawn().unwrap();
    wait_until("instances are being created", || !sim.calls_of("CreateStackInstances").is_empty());
    child
}

#[test]
fn ctrl_c_stops_the_operation_and_removes_the_set() {
    let sim = SimServer::sample();
    sim.after_call("StopStackSetOperation", |sim, _| sim.release_operations());
    let child = held_mid_way(&sim);
    assert!(Command::new("sh").args(["-c", &format!("kill -INT {}", child.id())]).status().unwrap().success());
    let output = child.wait_with_output().unwrap();
    assert_ends(&output, 1, "the self-test was interrupted");
    assert_ends(&output, 1, "No stack set is left behind");
    assert_eq!(sim.stack_set_names(), [""; 0]);
    assert_eq!(sim.calls_of("CreateStackSet").len(), 1);
}

#[test]
fn clean_up_removes_what_a_killed_run_left_and_nothing_else() {
    let sim = SimServer::sample();
    let namesake = "stackfleet-selftest-of-my-own";
    sim.create_set(NewSet::new(namesake, "Resources: {Topic: {Type: AWS::SNS::Topic}}")).unwrap();
    let mut child = held_mid_way(&sim);
    child.kill().unwrap();
    child.wait().unwrap();
    sim.release_operations();

    assert_ends(&selftest(&sim, &["--clean-up"]).output().unwrap(), 1, "add --yes");
    assert_eq!(sim.stack_set_names().len(), 2);
    assert_ends(&selftest(&sim, &["--clean-up", "--yes"]).output().unwrap(), 0, "Deleted stackfleet-selftest-");
    assert_eq!(sim.stack_set_names(), [namesake]);
    assert_ends(&selftest(&sim, &["--clean-up"]).output().unwrap(), 0, "No self-test has left");
}
