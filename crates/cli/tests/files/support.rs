use std::fs;
use std::path::PathBuf;
use std::process::{Command, Stdio};

use serde_json::Value;
use stackfleet_testkit::sim::Simulator;
use stackfleet_testkit::{SimServer, set_offline_environment};
use tempfile::TempDir;

pub const TEMPLATE: &str = "\
Parameters:
  Level: {Type: String, Default: basic}
  Label: {Type: String, Default: none}
  Token: {Type: String, NoEcho: true, Default: unset}
Resources:
  Topic:
    Type: AWS::SNS::Topic
    Properties: {DisplayName: !Sub '${Level}-${Label}'}
";
pub const REGIONS: [&str; 3] = ["us-east-1", "eu-west-1", "us-west-2"];
pub const ZONE: &str = "attribute:ecs.availability-zone";

pub fn account(number: usize) -> String {
    (200_000_000_000 + number).to_string()
}

/// Accounts 1 to 6 are in `/Workloads/Prod`, 7 to 9 in `/Workloads/Test`, 10 in `/Security`; `/Empty` has none.
pub fn organization() -> SimServer {
    let aws = SimServer::start();
    for number in 1..=10 {
        let ou = match number {
            ..=6 => "/Workloads/Prod",
            7..=9 => "/Workloads/Test",
            _ => "/Security",
        };
        aws.add_account(&account(number), &format!("app-{number}"), ou).unwrap();
    }
    aws.add_ou("/Empty").unwrap();
    aws
}

/// A folder, and the AWS that the program reaches from it.
pub struct Project {
    folder: TempDir,
    endpoint: String,
    environment: Vec<(String, String)>,
}

pub struct Run {
    pub code: i32,
    pub stdout: String,
    pub stderr: String,
}

impl Run {
    pub fn all(&self) -> String {
        format!("{}{}", self.stdout, self.stderr)
    }
}

impl Project {
    pub fn empty(endpoint: &str) -> Self {
        Self { folder: TempDir::new().unwrap(), endpoint: endpoint.to_owned(), environment: Vec::new() }
    }

    /// With a template, `t.yaml`.
    pub fn new(endpoint: &str, manifest: &str) -> Self {
        let project = Self::empty(endpoint);
        project.write("t.yaml", TEMPLATE);
        project.manifest(manifest);
        project
    }

    pub fn set_env(&mut self, name: &str, value: &str) {
        self.environment.push((name.to_owned(), value.to_owned()));
    }

    pub fn path(&self, name: &str) -> PathBuf {
        self.folder.path().join(name)
    }

    pub fn write(&self, name: &str, contents: impl AsRef<[u8]>) {
        fs::create_dir_all(self.path(name).parent().unwrap()).unwrap();
        fs::write(self.path(name), contents).unwrap();
    }

    pub fn read(&self, name: &str) -> String {
        fs::read_to_string(self.path(name)).unwrap()
    }

    pub fn manifest(&self, text: &str) {
        self.write("stackfleet.yaml", text);
    }

    /// `arguments` are separated by spaces.
    pub fn run(&self, arguments: &str) -> Run {
        let mut command = Command::new(env!("CARGO_BIN_EXE_stackfleet"));
        set_offline_environment(&mut command, &self.endpoint).envs(self.environment.iter().cloned());
        command.current_dir(self.folder.path()).args(arguments.split_whitespace()).stdin(Stdio::null());
        let output = command.output().unwrap();
        let text = |bytes| String::from_utf8(bytes).unwrap();
        Run { code: output.status.code().unwrap(), stdout: text(output.stdout), stderr: text(output.stderr) }
    }

    #[track_caller]
    fn expect(&self, code: i32, arguments: &str) -> Run {
        let run = self.run(arguments);
        let manifest = || fs::read_to_string(self.path("stackfleet.yaml")).unwrap_or_default();
        assert_eq!(run.code, code, "stackfleet {arguments}\n{}\n{}", run.all(), manifest());
        run
    }

    #[track_caller]
    pub fn succeed(&self, arguments: &str) -> Run {
        self.expect(0, arguments)
    }

    #[track_caller]
    pub fn fail(&self, arguments: &str) -> Run {
        self.expect(1, arguments)
    }

    /// Fails with these words, and writes nothing to AWS.
    #[track_caller]
    pub fn refuse(&self, aws: &Simulator, arguments: &str, words: &[&str]) {
        aws.clear_logs();
        assert_holds(&self.fail(arguments).all(), words);
        assert_eq!(writes(aws), [""; 0]);
    }

    #[track_caller]
    pub fn plan(&self, flags: &str) -> Value {
        serde_json::from_str(&self.succeed(&format!("plan --format json {flags}")).stdout).unwrap()
    }

    #[track_caller]
    pub fn assert_settled(&self, flags: &str) -> Run {
        self.succeed(&format!("plan --detailed-exitcode {flags}"))
    }

    /// Applies, checks that the next plan is empty, and gives the calls that wrote.
    #[track_caller]
    pub fn converge(&self, aws: &Simulator, flags: &str) -> Vec<String> {
        aws.clear_logs();
        self.succeed(&format!("apply --yes {flags}"));
        self.assert_settled(flags);
        writes(aws)
    }

    /// Imports into `stackfleet.yaml`, and checks that its plan is empty.
    #[track_caller]
    pub fn import(&self, arguments: &str) -> Run {
        let run = self.succeed(&format!("import {arguments}"));
        self.manifest(&run.stdout);
        self.assert_settled("");
        run
    }
}

pub fn writes(aws: &Simulator) -> Vec<String> {
    aws.writes().into_iter().map(|call| call.action).collect()
}

/// What a cell's stack really has for a parameter.
pub fn deployed(aws: &Simulator, set: &str, account: &str, region: &str, key: &str) -> String {
    aws.stack_set(set).unwrap().cell(account, region).unwrap().stack.as_ref().unwrap().parameters[key].clone()
}

#[track_caller]
pub fn assert_holds(text: &str, parts: &[&str]) {
    for part in parts {
        assert!(text.contains(part), "{part:?} is not in:\n{text}");
    }
}

#[track_caller]
pub fn assert_lacks(text: &str, parts: &[&str]) {
    for part in parts {
        assert!(!text.contains(part), "{part:?} is in:\n{text}");
    }
}
