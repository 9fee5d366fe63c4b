//! A small organization, a project directory, and the binary.
//!
//! Accounts are named `a`, `b` and so on. In a manifest `@a` stands for the account's quoted id, and `r1` and `r2` for
//! two regions. Cells are written the same way in what a test expects: `create a r1`.

use std::collections::BTreeMap;
use std::process::{Command, Stdio};

use serde_json::Value;
use stackfleet_testkit::SimServer;
use stackfleet_testkit::sim::{Call, Deployment, Origin, SetSnapshot};
use tempfile::TempDir;

pub const R1: &str = "us-east-1";
pub const R2: &str = "eu-west-1";

/// The set that most tests declare.
pub const SET: &str = "baseline";

pub const SELF_MANAGED: &str = "permission_model: self_managed";
pub const SERVICE_MANAGED: &str = "permission_model: service_managed";
pub const AUTO_DEPLOYING: &str = "permission_model: service_managed, auto_deployment: {enabled: true}";
pub const EVERY_MODEL: [&str; 3] = [SELF_MANAGED, SERVICE_MANAGED, AUTO_DEPLOYING];

pub const NOTHING: [&str; 0] = [];

pub const TEMPLATE: &str = "\
Parameters:
  Level: {Type: String, Default: basic}
Resources:
  Topic:
    Type: AWS::SNS::Topic
    Properties:
      DisplayName: !Sub first-${Level}
";

pub struct Fleet {
    pub aws: SimServer,
    directory: TempDir,
    pub environment: BTreeMap<&'static str, String>,
}

/// One run of the binary, with all that it did to the simulator.
pub struct Run {
    pub code: i32,
    pub stdout: String,
    pub stderr: String,
    pub calls: Vec<Call>,
    /// Sorted, such as `create a r1`. A cell that was deployed twice is there twice.
    pub deployed: Vec<String>,
    /// The same deployments, with their sets and times.
    pub timeline: Vec<Deployment>,
}

/// The id of the account with this one-letter name.
pub fn id(name: &str) -> String {
    assert_eq!(name.len(), 1, "{name} is not a one-letter name");
    format!("{:012}", u32::from(name.as_bytes()[0]))
}

fn cell_name(account: &str, region: &str) -> String {
    let letter = account.parse::<u8>().ok().filter(u8::is_ascii_lowercase).map(|letter| char::from(letter).to_string());
    format!("{} {}", letter.as_deref().unwrap_or(account), region.replace(R1, "r1").replace(R2, "r2"))
}

impl Fleet {
    /// Each OU's path with the names of its accounts, such as `("/X", "a b")`.
    pub fn new(tree: &[(&str, &str)]) -> Self {
        let fleet = Self { aws: SimServer::start(), directory: TempDir::new().unwrap(), environment: BTreeMap::new() };
        for (path, accounts) in tree {
            fleet.aws.add_ou(path).unwrap();
            accounts.split_whitespace().for_each(|name| fleet.join(name, path));
        }
        fleet.write("template.yaml", TEMPLATE);
        fleet
    }

    /// A new account, and whatever auto-deployment does about it.
    pub fn join(&self, name: &str, ou: &str) {
        self.aws.add_account(&id(name), name, ou).unwrap();
        self.aws.settle();
    }

    pub fn move_account(&self, name: &str, ou: &str) {
        self.aws.move_account(&id(name), ou).unwrap();
        self.aws.settle();
    }

    pub fn write(&self, file: &str, text: &str) {
        std::fs::write(self.directory.path().join(file), text).unwrap();
    }

    pub fn read(&self, file: &str) -> String {
        std::fs::read_to_string(self.directory.path().join(file)).unwrap()
    }

    pub fn forget_cache(&self) {
        std::fs::remove_dir_all(self.directory.path().join(".stackfleet")).unwrap();
    }

    pub fn edit_template(&self) {
        self.write("template.yaml", &TEMPLATE.replace("first", "second"));
    }

    /// Writes a manifest, all but its version.
    pub fn manifest(&self, file: &str, text: &str) {
        let text = text.replace("r1", R1).replace("r2", R2);
        let text = ('a'..='z')
            .fold(text, |text, name| text.replace(&format!("@{name}"), &format!("{:?}", id(&name.to_string()))));
        self.write(file, &format!("version: 1\n{text}\n"));
    }

    /// Declares [`SET`] alone. `keys` and `targets` are in YAML's flow style, without their outer brackets.
    pub fn declare(&self, keys: &str, targets: &str) {
        self.declare_sets(&[(SET, keys, targets)]);
    }

    pub fn declare_sets(&self, sets: &[(&str, &str, &str)]) {
        let entry = |(name, keys, targets): &(&str, &str, &str)| {
            format!("  {name}: {{template: template.yaml, {keys}, targets: [{targets}]}}\n")
        };
        self.manifest("stackfleet.yaml", &format!("stack_sets:\n{}", sets.iter().map(entry).collect::<String>()));
    }

    fn command(&self) -> Command {
        let mut command = self.aws.command(env!("CARGO_BIN_EXE_stackfleet"));
        command.current_dir(self.directory.path()).envs(&self.environment).env("NO_COLOR", "1").stdin(Stdio::null());
        command.env("XDG_CACHE_HOME", self.directory.path().join("cache"));
        command
    }

    pub fn run(&self, arguments: &str) -> Run {
        self.aws.clear_logs();
        let output = self.command().args(arguments.split_whitespace()).output().unwrap();
        let mut timeline = self.aws.deployments();
        timeline.retain(|deployment| deployment.origin == Origin::Client);
        let describe =
            |each: &Deployment| format!("{:?} {}", each.kind, cell_name(&each.account, &each.region)).to_lowercase();
        let mut deployed: Vec<String> = timeline.iter().map(describe).collect();
        deployed.sort();
        let run = Run {
            code: output.status.code().unwrap(),
            stdout: String::from_utf8(output.stdout).unwrap(),
            stderr: String::from_utf8(output.stderr).unwrap(),
            calls: self.aws.calls(),
            deployed,
            timeline,
        };
        // The test harness shows this only for a test that fails.
        println!("$ stackfleet {arguments}\n{}{}[exit {}]\n", run.stdout, run.stderr, run.code);
        run
    }

    /// Applies, and shows that nothing is left to do.
    pub fn converge(&self) -> Run {
        self.converge_with("")
    }

    /// Only `-f FILE` is also given to the plan that follows.
    pub fn converge_with(&self, arguments: &str) -> Run {
        let run = self.run(&format!("apply --yes --allow-delete {arguments}")).succeeds();
        let refused =
            run.writes().into_iter().filter(|call| !call.accepted).map(|call| &call.error).collect::<Vec<_>>();
        assert!(refused.is_empty(), "AWS refused a write: {refused:?}");
        self.assert_settled(if arguments.starts_with("-f") { arguments } else { "" });
        run
    }

    pub fn assert_settled(&self, arguments: &str) -> Run {
        let run = self.run(&format!("plan --detailed-exitcode {arguments}")).succeeds().writes_nothing();
        assert!(run.stdout.contains("No changes."));
        run
    }

    pub fn plan(&self, arguments: &str) -> Value {
        self.run(&format!("plan --format json {arguments}")).succeeds().writes_nothing().json()
    }

    /// The codes of the plan's warnings.
    pub fn warnings(&self) -> Vec<String> {
        let code = |warning: &Value| warning["code"].as_str().unwrap().to_owned();
        self.plan("")["warnings"].as_array().unwrap().iter().map(code).collect()
    }

    #[track_caller]
    pub fn assert_warns(&self, code: &str) {
        let warnings = self.warnings();
        assert!(warnings.iter().any(|given| given == code), "no warning {code} among {warnings:?}");
    }

    pub fn set(&self) -> SetSnapshot {
        self.aws.stack_set(SET).unwrap()
    }

    /// Sorted, such as `a r1`.
    pub fn cells(&self) -> Vec<String> {
        sorted(self.set().cell_keys().into_iter().map(|(account, region)| cell_name(account, region)))
    }

    /// The OU targets that AWS remembers, such as `/X r1`, named from among `paths`.
    pub fn armed(&self, paths: &[&str]) -> Vec<String> {
        let path_of = |ou: &str| paths.iter().find(|path| self.aws.ou_id(path).as_deref() == Some(ou)).copied();
        sorted(self.set().armed_targets.iter().map(|(ou, region)| cell_name(path_of(ou).unwrap_or(ou), region)))
    }

    pub fn stack_id(&self, account: &str) -> String {
        self.set().cell(&id(account), R1).unwrap().stack_id().unwrap().to_owned()
    }

    /// The value that the account's stack in `r1` really has.
    pub fn deployed_value(&self, account: &str, parameter: &str) -> String {
        self.set().cell(&id(account), R1).unwrap().stack.as_ref().unwrap().parameters[parameter].clone()
    }
}

fn sorted(items: impl Iterator<Item = String>) -> Vec<String> {
    let mut items: Vec<String> = items.collect();
    items.sort();
    items
}

impl Run {
    #[track_caller]
    pub fn succeeds(self) -> Self {
        assert_eq!(self.code, 0);
        self
    }

    #[track_caller]
    pub fn fails(self) -> Self {
        assert_eq!(self.code, 1);
        self
    }

    #[track_caller]
    pub fn writes_nothing(self) -> Self {
        assert_eq!(self.actions(), NOTHING);
        self
    }

    /// On either stream.
    #[track_caller]
    pub fn says(self, text: &str) -> Self {
        assert!(self.stdout.contains(text) || self.stderr.contains(text), "the output lacks {text:?}");
        self
    }

    #[track_caller]
    pub fn never_says(self, text: &str) -> Self {
        assert!(!self.stdout.contains(text) && !self.stderr.contains(text), "the output has {text:?}");
        self
    }

    pub fn json(&self) -> Value {
        serde_json::from_str(&self.stdout).unwrap()
    }

    pub fn writes(&self) -> Vec<&Call> {
        self.calls.iter().filter(|call| call.is_write()).collect()
    }

    /// The writes, in order.
    pub fn actions(&self) -> Vec<&str> {
        self.writes().into_iter().map(|call| call.action.as_str()).collect()
    }

    pub fn calls_of(&self, action: &str) -> Vec<&Call> {
        self.calls.iter().filter(|call| call.action == action).collect()
    }
}
