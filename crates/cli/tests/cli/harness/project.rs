//! A folder, the simulated AWS that it reaches, and programs started in it.

use std::collections::BTreeMap;
use std::ffi::OsStr;
use std::fs;
use std::os::unix::fs::PermissionsExt;
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};

use stackfleet_testkit::{Moto, SimServer, wait_until};
use tempfile::TempDir;

use super::{Process, Run};

pub const BINARY: &str = env!("CARGO_BIN_EXE_stackfleet");

pub struct Project {
    pub aws: SimServer,
    /// Given to every program that the project starts.
    pub environment: BTreeMap<&'static str, String>,
    folder: TempDir,
}

impl Project {
    /// An empty folder, with an AWS of its own.
    pub fn empty() -> Self {
        Self::on(&SimServer::start())
    }

    pub fn on(aws: &SimServer) -> Self {
        Self { aws: aws.clone(), environment: BTreeMap::new(), folder: TempDir::new().unwrap() }
    }

    /// Calls go to moto from now on, so the simulator's logs and a [`Run`]'s stay empty.
    pub fn using_moto(mut self, moto: &Moto) -> Self {
        self.environment.insert("AWS_ENDPOINT_URL", moto.endpoint().to_owned());
        self
    }

    // Files

    pub fn path(&self, name: &str) -> PathBuf {
        self.folder.path().join(name)
    }

    pub fn write(&self, name: &str, contents: impl AsRef<[u8]>) {
        fs::create_dir_all(self.path(name).parent().unwrap()).unwrap();
        fs::write(self.path(name), contents).unwrap();
    }

    pub fn write_manifest(&self, text: &str) {
        self.write("stackfleet.yaml", text);
    }

    pub fn write_script(&self, name: &str, body: &str) {
        self.write(name, format!("#!/bin/sh\n{body}\n"));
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

    pub fn forget_cache(&self) {
        fs::remove_dir_all(self.path(".stackfleet")).unwrap();
    }

    // Programs

    pub fn program(&self, program: impl AsRef<OsStr>) -> Command {
        let mut command = self.aws.command(program);
        for name in ["NO_COLOR", "CLICOLOR", "CLICOLOR_FORCE", "STACKFLEET_LOG"] {
            command.env_remove(name);
        }
        command.current_dir(self.folder.path()).envs(&self.environment).stdin(Stdio::null());
        command
    }

    /// The binary, with `line` split at spaces.
    pub fn command(&self, line: &str) -> Command {
        let mut command = self.program(BINARY);
        command.args(line.split_whitespace());
        command
    }

    pub fn start_command(&self, command: &mut Command) -> Process {
        Process::start(command, &self.aws)
    }

    pub fn run_command(&self, command: &mut Command) -> Run {
        self.start_command(command).finish()
    }

    pub fn start(&self, line: &str) -> Process {
        self.start_command(&mut self.command(line))
    }

    pub fn run(&self, line: &str) -> Run {
        self.start(line).finish()
    }

    // What all runs have done since the simulator's logs were cleared

    pub fn accepted_writes(&self) -> Vec<String> {
        self.aws.writes().into_iter().filter(|call| call.accepted).map(|call| call.action).collect()
    }

    pub fn wait_for_write(&self, action: &str) {
        wait_until(action, || self.accepted_writes().iter().any(|write| write == action));
    }

    /// The account of each deployment or delete, sorted.
    pub fn touched(&self) -> Vec<String> {
        let mut accounts: Vec<String> = self.aws.deployments().into_iter().map(|done| done.account).collect();
        accounts.sort();
        accounts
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
