//! A Terraform working directory with a simulator of its own.

use std::fs;
use std::os::unix::fs::symlink;
use std::path::PathBuf;
use std::process::{Command, Output, Stdio};

use serde_json::Value;
use stackfleet_sim::{Call, NewSet, SetSnapshot, access_key_for};
use stackfleet_testkit::{SimServer, aws_provider_mirror, tool};
use tempfile::TempDir;

pub const PROVIDER: &str = env!("CARGO_BIN_EXE_terraform-provider-stackfleet");

pub const A: &str = "012345678901";
pub const B: &str = "222222222222";
pub const C: &str = "333333333333";
pub const D: &str = "444444444444";
pub const R1: &str = "eu-west-1";
pub const R2: &str = "eu-west-2";
pub const R3: &str = "eu-west-3";

pub const SET: &str = "audit";
pub const TEMPLATE: &str = "Parameters:
  Level: {Type: String, Default: basic}
  Token: {Type: String, Default: none, NoEcho: true}
Resources:
  Topic: {Type: AWS::SNS::Topic, Properties: {DisplayName: !Ref Level}}
";

pub const CREATE: &str = "CreateStackInstances";
pub const UPDATE: &str = "UpdateStackInstances";
pub const DELETE: &str = "DeleteStackInstances";

const REQUIRED_PROVIDERS: &str = r#"terraform {
  required_providers {
    stackfleet = { source = "registry.terraform.io/stackfleet/stackfleet" }
  }
}
"#;

/// The resource `name` on the set [`SET`].
pub fn resource(name: &str, arguments: &str) -> String {
    format!("resource \"stackfleet_stack_instances\" \"{name}\" {{\nstack_set_name = \"{SET}\"\n{arguments}\n}}\n")
}

pub fn cells_of(accounts: &[impl AsRef<str>], regions: &[impl AsRef<str>]) -> String {
    let accounts: Vec<&str> = accounts.iter().map(AsRef::as_ref).collect();
    let regions: Vec<&str> = regions.iter().map(AsRef::as_ref).collect();
    format!("accounts = {accounts:?}\nregions = {regions:?}\n")
}

/// The resource `main`, over accounts and regions.
pub fn grid(accounts: &[&str], regions: &[&str], more: &str) -> String {
    resource("main", &(cells_of(accounts, regions) + more))
}

pub struct Project {
    pub aws: SimServer,
    program: PathBuf,
    directory: TempDir,
    environment: Vec<(&'static str, String)>,
}

/// What one command printed and did.
pub struct Run {
    pub code: Option<i32>,
    pub stdout: String,
    /// Both streams, with each run of white space made one space, since Terraform wraps its messages.
    pub text: String,
    /// Every attempt, accepted or not.
    pub writes: Vec<Call>,
    /// How many cells were deployed or deleted.
    pub touched: usize,
}

impl Run {
    #[track_caller]
    pub fn exits(self, code: i32) -> Self {
        assert_eq!(self.code, Some(code), "{}", self.shown());
        self
    }

    #[track_caller]
    pub fn says(self, words: &str) -> Self {
        assert!(self.text.contains(words), "{words:?} is not in: {}", self.shown());
        self
    }

    #[track_caller]
    pub fn never_says(self, words: &str) -> Self {
        assert!(!self.text.contains(words), "{words:?} is in: {}", self.shown());
        self
    }

    /// The write calls in order, and how many cells they touched.
    #[track_caller]
    pub fn did(self, actions: &[&str], touched: usize) -> Self {
        let made: Vec<&str> = self.writes.iter().map(|call| call.action.as_str()).collect();
        assert_eq!((&made[..], self.touched), (actions, touched), "{}", self.shown());
        self
    }

    #[track_caller]
    pub fn wrote_nothing(self) -> Self {
        self.did(&[], 0)
    }

    fn shown(&self) -> String {
        let skipped = self.text.chars().count().saturating_sub(6000);
        self.text.chars().skip(skipped).collect()
    }
}

impl Project {
    /// Both providers are development overrides, which need no `init`.
    pub fn new(program: &str) -> Self {
        let directory = tempfile::tempdir().unwrap();
        let project = Self { aws: SimServer::start(), program: tool(program), directory, environment: Vec::new() };
        let plugins = project.path("plugins");
        fs::create_dir(&plugins).unwrap();
        symlink(PROVIDER, plugins.join("terraform-provider-stackfleet")).unwrap();
        let only_entry = |parent: PathBuf| fs::read_dir(parent).unwrap().next().unwrap().unwrap().path();
        let aws = only_entry(only_entry(aws_provider_mirror().join("registry.terraform.io/hashicorp/aws")));
        let overrides =
            format!("\"registry.terraform.io/stackfleet/stackfleet\" = {plugins:?}\n\"hashicorp/aws\" = {aws:?}");
        project.write("cli.tfrc", &format!("provider_installation {{\ndev_overrides {{\n{overrides}\n}}\n}}\n"));
        project.write("versions.tf", REQUIRED_PROVIDERS);
        project
    }

    pub fn path(&self, name: &str) -> PathBuf {
        self.directory.path().join(name)
    }

    pub fn write(&self, name: &str, contents: &str) {
        fs::write(self.path(name), contents).unwrap();
    }

    pub fn configure(&self, configuration: &str) -> &Self {
        self.write("main.tf", configuration);
        self
    }

    pub fn set_variable(&mut self, name: &'static str, value: &str) {
        self.environment.push((name, value.to_owned()));
    }

    pub fn act_as(&mut self, account: &str) {
        self.set_variable("AWS_ACCESS_KEY_ID", &access_key_for(account));
    }

    pub fn command(&self, arguments: &[&str]) -> Command {
        let mut command = self.aws.command(&self.program);
        for (name, _) in std::env::vars_os().filter(|(name, _)| name.to_string_lossy().starts_with("TF_")) {
            command.env_remove(name);
        }
        command.args(arguments).current_dir(&self.directory).stdin(Stdio::null());
        command.env("HOME", self.directory.path()).env("TF_CLI_CONFIG_FILE", self.path("cli.tfrc"));
        command.env("TF_CLI_ARGS", "-no-color").envs(self.environment.clone());
        command
    }

    pub fn run(&self, arguments: &[&str]) -> Run {
        self.aws.clear_logs();
        self.finished(self.command(arguments).output().unwrap())
    }

    pub fn finished(&self, output: Output) -> Run {
        let [stdout, stderr] = [output.stdout, output.stderr].map(|bytes| String::from_utf8(bytes).unwrap());
        let text = stdout.split_whitespace().chain(stderr.split_whitespace()).collect::<Vec<_>>().join(" ");
        Run {
            code: output.status.code(),
            stdout,
            text,
            writes: self.aws.writes(),
            touched: self.aws.deployment_count(),
        }
    }

    #[track_caller]
    pub fn plan(&self) -> Run {
        self.run(&["plan", "-detailed-exitcode", "-out=saved.tfplan"]).wrote_nothing()
    }

    pub fn apply(&self) -> Run {
        self.run(&["apply", "-auto-approve"])
    }

    pub fn apply_saved_plan(&self) -> Run {
        self.run(&["apply", "saved.tfplan"])
    }

    #[track_caller]
    pub fn destroy(&self) -> Run {
        self.run(&["destroy", "-auto-approve"]).exits(0)
    }

    /// Applies, and checks that the next plan is empty.
    #[track_caller]
    pub fn converge(&self) -> Run {
        let run = self.apply().exits(0);
        self.plan().exits(0);
        run
    }

    #[track_caller]
    pub fn change_to(&self, configuration: &str) -> Run {
        self.configure(configuration).converge()
    }

    /// The stored instance of the resource with this name; null if there is none.
    pub fn state_of(&self, name: &str) -> Value {
        let state = fs::read(self.path("terraform.tfstate")).unwrap_or_default();
        let state: Value = serde_json::from_slice(&state).unwrap_or_default();
        let resource = state["resources"].as_array().into_iter().flatten().find(|resource| resource["name"] == name);
        resource.map(|resource| resource["instances"][0].clone()).unwrap_or_default()
    }

    pub fn create_set(&self) {
        self.aws.create_set(NewSet::new(SET, TEMPLATE)).unwrap();
    }

    pub fn set(&self) -> SetSnapshot {
        self.aws.stack_set(SET).unwrap()
    }

    #[track_caller]
    pub fn assert_cells(&self, expected: &[(&str, &str)]) {
        assert_eq!(self.set().cell_keys(), expected);
    }
}
