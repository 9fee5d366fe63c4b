//! The time and memory of one command.
//!
//! Linux starts a child's peak memory at its parent's, and this program holds a large simulator. So a command is started
//! by a fresh copy of this program, the launcher, which prints what the command used.

use std::process::{Command, Stdio};
use std::time::{Duration, Instant};

use serde::{Deserialize, Serialize};
use wait4::Wait4;

use crate::Result;

const LAUNCH: &str = "--launch";

#[derive(Clone, Copy, Serialize, Deserialize)]
pub struct Usage {
    pub exit_code: Option<i32>,
    pub wall: Duration,
    /// User and system time.
    pub cpu: Duration,
    pub peak_bytes: u64,
}

/// Measures `command`, with its environment and directory. An exit code other than `expected` is an error.
pub fn measure(command: &Command, expected: i32) -> Result<Usage> {
    let mut launcher = Command::new(std::env::current_exe()?);
    launcher.arg(LAUNCH).arg(command.get_program()).args(command.get_args());
    for (name, value) in command.get_envs() {
        match value {
            Some(value) => launcher.env(name, value),
            None => launcher.env_remove(name),
        };
    }
    if let Some(directory) = command.get_current_dir() {
        launcher.current_dir(directory);
    }
    let output = launcher.output()?;
    let usage = serde_json::from_slice::<Usage>(&output.stdout).ok();
    usage.filter(|usage| usage.exit_code == Some(expected)).ok_or_else(|| {
        let words: Vec<_> = [command.get_program()].into_iter().chain(command.get_args()).collect();
        format!("{words:?} did not exit with {expected}:\n{}", String::from_utf8_lossy(&output.stderr)).into()
    })
}

pub fn is_launcher() -> bool {
    std::env::args_os().nth(1).is_some_and(|first| first == LAUNCH)
}

pub fn launch() -> Result {
    let mut words = std::env::args_os().skip(2);
    let mut command = Command::new(words.next().ok_or("no command to launch")?);
    command.args(words).stdout(Stdio::from(std::io::stderr()));
    let start = Instant::now();
    let used = command.spawn()?.wait4()?;
    let usage = Usage {
        exit_code: used.status.code(),
        wall: start.elapsed(),
        cpu: used.rusage.utime + used.rusage.stime,
        peak_bytes: used.rusage.maxrss,
    };
    println!("{}", serde_json::to_string(&usage)?);
    Ok(())
}
