//! A project folder with a simulated AWS of its own, and the binary run in it.

use std::fs;
use std::os::unix::fs::PermissionsExt;
use std::path::{Path, PathBuf};
use std::process::{Child, Command, Stdio};

use rustix::process::{Pid, Signal, kill_process};
use serde_json::Value;
use stackfleet_testkit::sim::SetSnapshot;
use stackfleet_testkit::{SimServer, wait_until};
use tempfile::{NamedTempFile, TempDir};

pub const BINARY: &str = env!("CARGO_BIN_EXE_stackfleet");

pub const A: &str = "300000000001";
pub const B: &str = "300000000002";
pub const C: &str = "300000000003";
pub const R1: &str = "us-east-1";
pub const R2: &str = "eu-west-1";
pub const REGIONS: [&str; 17] = [
    R1,
    R2,
    "us-east-2",
    "us-west-1",
    "us-west-2",
    "ca-central-1",
    "sa-east-1",
    "eu-west-2",
    "eu-west-3",
    "eu-central-1",
    "eu-north-1",
    "ap-south-1",
    "ap-northeast-1",
    "ap-northeast-2",
    "ap-northeast-3",
    "ap-southeast-1",
    "ap-southeast-2",
];

/// Editions differ in a property that updates in place.
pub fn template(edition: u32) -> String {
    format!(
        "Parameters:
  Level: {{Type: String, Default: basic}}
Resources:
  Topic:
    Type: AWS::SNS::Topic
    Properties:
      DisplayName: !Sub edition-{edition}-${{Level}}
Outputs:
  Level: {{Value: !Ref Level}}
"
    )
}

/// The first three are A, B and C.
pub fn accounts(count: usize) -> Vec<String> {
    (1..=count).map(|number| format!("3{number:011}")).collect()
}

fn list(items: &[impl AsRef<str>]) -> String {
    format!("{:?}", items.iter().map(AsRef::as_ref).collect::<Vec<_>>())
}

pub fn target(accounts: &[impl AsRef<str>], regions: &[&str]) -> String {
    format!("{{accounts: {}, regions: {}}}", list(accounts), list(regions))
}

pub fn target_at_level(accounts: &[impl AsRef<str>], regions: &[&str], level: &str) -> String {
    format!("{{accounts: {}, regions: {}, overrides: {{Level: {level}}}}}", list(accounts), list(regions))
}

/// An entry of `stack_sets`, with `keys` as further lines.
pub fn set(name: &str, targets: &[String], keys: &[&str]) -> String {
    let keys: String = keys.iter().map(|line| format!("    {line}\n")).collect();
    format!("  {name}:\n    template: template.yaml\n    targets: [{}]\n{keys}", targets.join(", "))
}

pub struct Fleet {
    pub aws: SimServer,
    folder: TempDir,
}

impl Fleet {
    /// With the first edition in template.yaml, and no manifest.
    pub fn new() -> Self {
        let fleet = Self::empty();
        fleet.edit_template(1);
        fleet
    }

    pub fn empty() -> Self {
        Self { aws: SimServer::start(), folder: TempDir::new().unwrap() }
    }

    /// With the set `app` deployed, and the logs cleared.
    pub fn deployed(targets: &[String], keys: &[&str]) -> Self {
        let fleet = Self::new();
        fleet.declare(targets, keys);
        fleet.apply().succeeds();
        fleet.aws.clear_logs();
        fleet
    }

    pub fn path(&self, name: &str) -> PathBuf {
        self.folder.path().join(name)
    }

    pub fn write(&self, name: &str, text: &str) {
        fs::create_dir_all(self.path(name).parent().unwrap()).unwrap();
        fs::write(self.path(name), text).unwrap();
    }

    pub fn write_script(&self, name: &str, body: &str) {
        self.write(name, &format!("#!/bin/sh\n{body}\n"));
        fs::set_permissions(self.path(name), fs::Permissions::from_mode(0o755)).unwrap();
    }

    pub fn read(&self, name: &str) -> String {
        fs::read_to_string(self.path(name)).unwrap()
    }

    pub fn copy_in(&self, folder: &Path) {
        for file in files_under(folder).iter().filter(|file| !file.to_string_lossy().contains("/.stackfleet/")) {
            let copy = self.folder.path().join(file.strip_prefix(folder).unwrap());
            fs::create_dir_all(copy.parent().unwrap()).unwrap();
            fs::copy(file, copy).unwrap();
        }
    }

    pub fn edit_template(&self, edition: u32) {
        self.write("template.yaml", &template(edition));
    }

    /// Writes a manifest with the one set `app`.
    pub fn declare(&self, targets: &[String], keys: &[&str]) {
        self.declare_sets(&[set("app", targets, keys)]);
    }

    pub fn declare_sets(&self, sets: &[String]) {
        self.write("stackfleet.yaml", &format!("version: 1\nstack_sets:\n{}", sets.concat()));
    }

    pub fn program(&self, program: &str) -> Command {
        let mut command = self.aws.command(program);
        command.current_dir(self.folder.path()).stdin(Stdio::null());
        command.env_remove("NO_COLOR").env_remove("CLICOLOR").env_remove("CLICOLOR_FORCE");
        command
    }

    /// `line` is split at spaces.
    pub fn command(&self, line: &str) -> Command {
        let mut command = self.program(BINARY);
        command.args(line.split_whitespace());
        command
    }

    pub fn run(&self, line: &str) -> Run {
        Run::of(&mut self.command(line))
    }

    pub fn start(&self, line: &str) -> Process {
        Process::start(&mut self.command(line))
    }

    pub fn apply(&self) -> Run {
        self.run("apply --yes")
    }

    pub fn app(&self) -> SetSnapshot {
        self.aws.stack_set("app").expect("the set exists")
    }

    /// The accepted writes since the logs were cleared.
    pub fn writes(&self) -> Vec<String> {
        self.aws.writes().into_iter().filter(|call| call.accepted).map(|call| call.action).collect()
    }

    /// The account of each deployment or delete since the logs were cleared, sorted.
    pub fn touched(&self) -> Vec<String> {
        let mut accounts: Vec<String> = self.aws.deployments().into_iter().map(|done| done.account).collect();
        accounts.sort();
        accounts
    }

    /// The account of each cell of `app` whose stack runs this edition.
    pub fn on_edition(&self, edition: u32) -> Vec<String> {
        let cells = self.app().cells.into_iter();
        let runs_it = |template_body: &str| template_body == template(edition);
        cells
            .filter(|(_, cell)| cell.stack.as_ref().is_some_and(|stack| runs_it(&stack.template)))
            .map(|(key, _)| key.0)
            .collect()
    }

    pub fn wait_for_write(&self, action: &str) {
        wait_until(action, || self.writes().iter().any(|write| write == action));
    }

    #[track_caller]
    pub fn assert_converged(&self) {
        self.run("plan --detailed-exitcode --refresh full").succeeds();
    }

    #[track_caller]
    pub fn assert_no_write(&self) {
        let attempts: Vec<String> = self.aws.writes().into_iter().map(|call| call.action).collect();
        assert!(attempts.is_empty(), "these writes were sent: {attempts:?}");
    }
}

pub fn files_under(folder: &Path) -> Vec<PathBuf> {
    let paths = fs::read_dir(folder).unwrap().map(|entry| entry.unwrap().path());
    paths.flat_map(|path| if path.is_dir() { files_under(&path) } else { vec![path] }).collect()
}

pub struct Run {
    pub code: Option<i32>,
    pub stdout: String,
    pub stderr: String,
}

impl std::fmt::Display for Run {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        write!(f, "exit {:?}\n--- stdout\n{}\n--- stderr\n{}", self.code, self.stdout, self.stderr)
    }
}

impl Run {
    pub fn of(command: &mut Command) -> Self {
        Process::start(command).finish()
    }

    #[track_caller]
    pub fn exits(self, code: i32) -> Self {
        assert_eq!(self.code, Some(code), "{self}");
        self
    }

    #[track_caller]
    pub fn succeeds(self) -> Self {
        self.exits(0)
    }

    #[track_caller]
    pub fn fails(self) -> Self {
        self.exits(1)
    }

    /// On stdout.
    #[track_caller]
    pub fn prints(self, text: &str) -> Self {
        assert!(self.stdout.contains(text), "{text:?} is not on stdout: {self}");
        self
    }

    /// On stderr.
    #[track_caller]
    pub fn says(self, text: &str) -> Self {
        assert!(self.stderr.contains(text), "{text:?} is not on stderr: {self}");
        self
    }

    #[track_caller]
    pub fn never_shows(self, text: &str) -> Self {
        assert!(!self.stdout.contains(text) && !self.stderr.contains(text), "{text:?} is shown: {self}");
        self
    }

    #[track_caller]
    pub fn json(&self) -> Value {
        serde_json::from_str(&self.stdout).unwrap_or_else(|error| panic!("stdout is not JSON ({error}): {self}"))
    }

    /// Why the first set of an `apply --format json` halted.
    #[track_caller]
    pub fn halts(self, kind: &str) -> Self {
        assert_eq!(self.json()["stack_sets"][0]["halt"]["kind"], kind, "{self}");
        self.fails()
    }

    /// The warning codes of a JSON document.
    pub fn warnings(&self) -> Vec<String> {
        let json = self.json();
        json["warnings"].as_array().unwrap().iter().map(|warning| warning["code"].as_str().unwrap().into()).collect()
    }
}

/// Killed when dropped. Its output goes to files, which can be read while it runs.
pub struct Process {
    pub child: Child,
    stdout: NamedTempFile,
    stderr: NamedTempFile,
}

impl Process {
    pub fn start(command: &mut Command) -> Self {
        let (stdout, stderr) = (NamedTempFile::new().unwrap(), NamedTempFile::new().unwrap());
        let child = command.stdout(stdout.reopen().unwrap()).stderr(stderr.reopen().unwrap()).spawn().unwrap();
        Self { child, stdout, stderr }
    }

    pub fn so_far(&mut self) -> Run {
        let code = self.child.try_wait().unwrap().and_then(|status| status.code());
        let text = |file: &NamedTempFile| String::from_utf8_lossy(&fs::read(file).unwrap()).into_owned();
        Run { code, stdout: text(&self.stdout), stderr: text(&self.stderr) }
    }

    pub fn has_ended(&mut self) -> bool {
        self.child.try_wait().unwrap().is_some()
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
        self.so_far()
    }
}

impl Drop for Process {
    fn drop(&mut self) {
        // Either fails only if it has already ended.
        let _ = self.child.kill();
        let _ = self.child.wait();
    }
}
