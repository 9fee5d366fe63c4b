use std::collections::BTreeMap;
use std::fs;
use std::path::{Path, PathBuf};
use std::process::{Command, Output, Stdio};

use serde_json::Value;
use stackfleet_testkit::{SimServer, repository_root, search_path, tool};
use tempfile::TempDir;

pub const PROGRAM: &str = env!("CARGO_BIN_EXE_stackfleet");
pub const MODULE: &str = "stackfleet.aws.cloudformation_stack_set";

pub fn playbooks() -> PathBuf {
    repository_root().join("crates/cli/tests/ansible/playbooks")
}

/// An Ansible installation with the checkout's collection, whose AWS is the sample organization.
pub struct Ansible {
    pub sim: SimServer,
    pub home: TempDir,
}

impl Ansible {
    pub fn new() -> Self {
        let ansible = Self::without_collection();
        let namespace = ansible.home.path().join("collections/ansible_collections/stackfleet");
        fs::create_dir_all(&namespace).unwrap();
        std::os::unix::fs::symlink(repository_root().join("ansible"), namespace.join("aws")).unwrap();
        ansible
    }

    pub fn without_collection() -> Self {
        let home = TempDir::new().unwrap();
        fs::write(home.path().join("ansible.cfg"), "").unwrap();
        Self { sim: SimServer::sample(), home }
    }

    pub fn command(&self, name: &str) -> Command {
        let (mut command, home) = (self.sim.command(tool(name)), self.home.path());
        for (name, _) in std::env::vars_os().filter(|(name, _)| name.to_string_lossy().starts_with("ANSIBLE_")) {
            command.env_remove(name);
        }
        let (program_folder, tools) = (Path::new(PROGRAM).parent().unwrap().to_owned(), search_path());
        let path = std::env::join_paths([program_folder].into_iter().chain(std::env::split_paths(&tools))).unwrap();
        command.current_dir(home).stdin(Stdio::null()).env("PATH", path).env("LC_ALL", "C.UTF-8");
        command.env("ANSIBLE_HOME", home).env("ANSIBLE_CONFIG", home.join("ansible.cfg"));
        command.env("ANSIBLE_REMOTE_TMP", home.join("tmp")).env("ANSIBLE_PIPELINING", "true");
        command.env("ANSIBLE_NO_TARGET_SYSLOG", "true");
        command
    }

    pub fn playbook(&self, playbook: &Path) -> Command {
        let mut command = self.command("ansible-playbook");
        command.arg(playbook);
        command
    }

    pub fn play(&self, name: &str) -> Tasks {
        Tasks::of(&mut self.playbook(&playbooks().join(name)))
    }

    /// The writes that the simulator saw, for each run of the program. Each asks once who is calling.
    pub fn writes_by_run(&self) -> Vec<Vec<String>> {
        let mut runs: Vec<Vec<String>> = Vec::new();
        for call in self.sim.calls() {
            if call.action == "GetCallerIdentity" {
                runs.push(Vec::new());
            } else if call.is_write() {
                runs.last_mut().unwrap().push(call.action);
            }
        }
        runs
    }
}

/// Its stdout and stderr, once it has succeeded.
pub fn succeed(command: &mut Command) -> (String, String) {
    let Output { status, stdout, stderr } = command.output().unwrap();
    let (stdout, stderr) = (String::from_utf8(stdout).unwrap(), String::from_utf8(stderr).unwrap());
    assert!(status.success(), "{command:?} failed\n{stdout}\n{stderr}");
    (stdout, stderr)
}

/// The results of a playbook's tasks, by name.
pub struct Tasks(pub BTreeMap<String, Value>);

impl Tasks {
    pub fn of(playbook: &mut Command) -> Self {
        let (stdout, _) = succeed(playbook.env("ANSIBLE_STDOUT_CALLBACK", "ansible.posix.json"));
        let output: Value = serde_json::from_str(&stdout).unwrap_or_else(|error| panic!("{error}\n{stdout}"));
        let tasks = list(&output["plays"]).iter().flat_map(|play| list(&play["tasks"]));
        Self(tasks.map(|task| (text(&task["task"]["name"]).to_owned(), task["hosts"]["localhost"].clone())).collect())
    }

    pub fn get(&self, name: &str) -> &Value {
        self.0.get(name).unwrap_or_else(|| panic!("no task {name:?} ran"))
    }

    #[track_caller]
    pub fn assert_changed(&self, expected: &[(&str, bool)]) {
        for (name, changed) in expected {
            let result = self.get(name);
            assert_eq!(result["changed"], *changed, "{name}: {}", result["msg"]);
            assert_ne!(result["failed"], true, "{name}: {}", result["msg"]);
        }
    }

    #[track_caller]
    pub fn assert_fails(&self, name: &str, words: &str) {
        assert_eq!(self.get(name)["failed"], true, "{name}");
        assert_holds(&self.get(name)["msg"], words);
    }
}

#[track_caller]
pub fn assert_holds(value: &Value, words: &str) {
    let text = value.as_str().map_or_else(|| value.to_string(), str::to_owned);
    assert!(text.contains(words), "expected {words:?} in: {text}");
}

#[track_caller]
pub fn list(value: &Value) -> &[Value] {
    value.as_array().unwrap_or_else(|| panic!("not a list: {value}"))
}

#[track_caller]
pub fn text(value: &Value) -> &str {
    value.as_str().unwrap_or_else(|| panic!("not a text: {value}"))
}
