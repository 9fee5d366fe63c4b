//! A program that is still running.

use std::fs;
use std::process::{Child, Command};

use rustix::process::{Pid, Signal, kill_process};
use stackfleet_testkit::sim::{Origin, Simulator};
use stackfleet_testkit::wait_until;
use tempfile::NamedTempFile;

use super::Run;

/// Killed when dropped. Its output goes to files, which can be read while it runs.
pub struct Process {
    pub child: Child,
    line: String,
    stdout: NamedTempFile,
    stderr: NamedTempFile,
    aws: Simulator,
    /// The lengths of the simulator's logs at the start. They must not be cleared while it runs.
    earlier_calls: usize,
    earlier_deployments: usize,
}

impl Process {
    pub(super) fn start(command: &mut Command, aws: &Simulator) -> Self {
        let line = command.get_args().map(|argument| argument.to_string_lossy()).collect::<Vec<_>>().join(" ");
        let (earlier_calls, earlier_deployments) = (aws.call_count(), aws.deployment_count());
        let (stdout, stderr) = (NamedTempFile::new().unwrap(), NamedTempFile::new().unwrap());
        let child = command.stdout(stdout.reopen().unwrap()).stderr(stderr.reopen().unwrap()).spawn().unwrap();
        Self { child, line, stdout, stderr, aws: aws.clone(), earlier_calls, earlier_deployments }
    }

    pub fn has_ended(&mut self) -> bool {
        self.child.try_wait().unwrap().is_some()
    }

    pub fn so_far(&mut self) -> Run {
        let code = self.child.try_wait().unwrap().and_then(|status| status.code());
        let text = |file: &NamedTempFile| {
            let bytes = fs::read(file).unwrap();
            // Until it exits, the output may end in half a character.
            if code.is_some() { String::from_utf8(bytes).unwrap() } else { String::from_utf8_lossy(&bytes).into() }
        };
        let mut timeline = self.aws.deployments().split_off(self.earlier_deployments);
        timeline.retain(|deployment| deployment.origin == Origin::Client);
        let calls = self.aws.calls().split_off(self.earlier_calls);
        Run { line: self.line.clone(), code, stdout: text(&self.stdout), stderr: text(&self.stderr), calls, timeline }
    }

    /// On stdout or stderr.
    pub fn wait_for_text(&mut self, text: &str) {
        wait_until(text, || {
            let (ended, run) = (self.has_ended(), self.so_far());
            let is_shown = run.stdout.contains(text) || run.stderr.contains(text);
            assert!(is_shown || !ended, "it ended without showing {text:?}: {run}");
            is_shown
        });
    }

    pub fn signal(&self, signal: Signal) {
        kill_process(Pid::from_child(&self.child), signal).unwrap();
    }

    pub fn finish(mut self) -> Run {
        wait_until("the process ends", || self.has_ended());
        let run = self.so_far();
        // Shown only for a test that fails.
        println!("{run}");
        run
    }
}

impl Drop for Process {
    fn drop(&mut self) {
        // Either fails only if it has already ended.
        let _ = self.child.kill();
        let _ = self.child.wait();
    }
}
