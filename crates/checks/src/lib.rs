//! Runs the `check` of a wave.
//!
//! Internal to stackfleet: this API may change in any release.

use std::collections::{BTreeSet, VecDeque};
use std::io::{self, BufRead, BufReader, PipeReader, Read, Write};
use std::path::{Path, PathBuf};
use std::process::{Command, ExitStatus, Stdio};
use std::sync::{OnceLock, mpsc};
use std::time::Duration;

use async_trait::async_trait;
use stackfleet_core::model::Secrets;
use stackfleet_engine::{Check, Checks};
use stackfleet_view::printable;
use tokio::sync::watch;

/// How long output is still awaited after the check has ended. A process that it left behind may never close it.
const LAST_OUTPUT: Duration = Duration::from_secs(1);
const LONGEST_LINE: u64 = 64 << 10;
/// Linux starts no program with a variable of over 128 KiB.
const MOST_LISTED_ACCOUNTS: usize = 10_000;
const QUOTED_LINES: usize = 10;

pub struct Programs {
    directory: PathBuf,
    sandbox: bool,
    /// Without it the output goes to the log, and a failure quotes its end.
    show: Option<fn(&str)>,
    secrets: OnceLock<Secrets>,
}

impl Programs {
    pub fn showing_output(directory: &Path, sandbox: bool, show: fn(&str)) -> Self {
        Self { directory: directory.to_owned(), sandbox, show: Some(show), secrets: OnceLock::new() }
    }

    /// For a front end with no terminal of its own. Checks run in the working directory.
    pub fn quoting_failures() -> Self {
        Self { directory: ".".into(), sandbox: false, show: None, secrets: OnceLock::new() }
    }

    /// They are known once the run is planned. A check inherits the variables that hold them, and may print one.
    pub fn hide(&self, secrets: Secrets) {
        self.secrets.get_or_init(|| secrets);
    }
}

#[async_trait]
impl Checks for Programs {
    async fn run(&self, check: &Check) -> Result<(), String> {
        let Some((program, arguments)) = check.command.split_first() else { return Ok(()) };
        let cannot_run = |error| format!("cannot run {program}: {error}");
        let mut cells_file =
            tempfile::Builder::new().prefix("stackfleet-").suffix(".json").tempfile().map_err(cannot_run)?;
        serde_json::to_vec_pretty(check)
            .map_err(io::Error::from)
            .and_then(|json| cells_file.write_all(&json))
            .map_err(cannot_run)?;
        let mut command = self.command(program, check, cells_file.path()).map_err(cannot_run)?;
        command.args(arguments);
        let (kept, last_lines) = watch::channel(VecDeque::new());
        let relay = Relay {
            label: format!("{} check | ", check.stack_set),
            secrets: self.secrets.get().cloned().unwrap_or_default(),
            show: self.show,
            kept,
        };
        let status = run_to_end(command, relay).await.map_err(cannot_run)?;
        let quoted: String = last_lines.borrow().iter().map(|line| format!("\n{line}")).collect();
        if status.success() { Ok(()) } else { Err(format!("{program} ended with {status}{quoted}")) }
    }
}

impl Programs {
    fn command(&self, program: &str, check: &Check, cells_file: &Path) -> io::Result<Command> {
        // Platforms differ on whether a relative program is looked for before or after the change of directory.
        let mut command = match program.contains(std::path::is_separator) {
            true => Command::new(std::path::absolute(self.directory.join(program))?),
            false => Command::new(program),
        };
        let accounts: BTreeSet<String> = check.cells.iter().map(|cell| cell.account.to_string()).collect();
        let regions: BTreeSet<&str> = check.cells.iter().map(|cell| cell.region.as_str()).collect();
        match accounts.len() {
            ..=MOST_LISTED_ACCOUNTS => command.env("STACKFLEET_ACCOUNTS", Vec::from_iter(accounts).join(",")),
            _ => command.env_remove("STACKFLEET_ACCOUNTS"),
        };
        command
            .current_dir(&self.directory)
            .env("STACKFLEET_SET", check.stack_set.as_str())
            .env("STACKFLEET_WAVE", check.wave.to_string())
            .env("STACKFLEET_PHASE", check.phase.to_string())
            .env("STACKFLEET_CELLS_FILE", cells_file)
            .env("STACKFLEET_CELL_COUNT", check.cells.len().to_string())
            .env("STACKFLEET_REGIONS", Vec::from_iter(regions).join(","))
            .env("STACKFLEET_SANDBOX", self.sandbox.to_string());
        Ok(command)
    }
}

/// Dropping the future kills the program and what it started.
async fn run_to_end(mut command: Command, relay: Relay) -> io::Result<ExitStatus> {
    let (reader, writer) = io::pipe()?;
    command.stdin(Stdio::null()).stdout(writer.try_clone()?).stderr(writer);
    // In a group of its own it does not hear the terminal's Ctrl-C, which would look like a failed check.
    #[cfg(unix)]
    std::os::unix::process::CommandExt::process_group(&mut command, 0);
    let mut child = command.spawn()?;
    let mut group = KillOnDrop(Some(child.id()));
    // The command holds the writing end open.
    drop(command);
    let (output_ended, end_of_output) = mpsc::channel();
    std::thread::spawn(move || {
        relay.pass_on(reader);
        output_ended.send(())
    });
    // A blocking task also keeps the sandbox's paused clock from running ahead.
    let waiting = tokio::task::spawn_blocking(move || {
        let status = child.wait();
        let _ = end_of_output.recv_timeout(LAST_OUTPUT);
        status
    });
    let status = waiting.await?;
    group.0.take();
    status
}

/// Holds the id of a process that leads its group.
struct KillOnDrop(Option<u32>);

impl Drop for KillOnDrop {
    fn drop(&mut self) {
        // Elsewhere the check shares our console, and so hears the Ctrl-C itself.
        #[cfg(unix)]
        if let Some(group) = self.0.and_then(|id| rustix::process::Pid::from_raw(id.try_into().ok()?)) {
            // It fails only if the group has already ended.
            let _ = rustix::process::kill_process_group(group, rustix::process::Signal::KILL);
        }
    }
}

/// Where a check's output goes.
struct Relay {
    label: String,
    secrets: Secrets,
    show: Option<fn(&str)>,
    kept: watch::Sender<VecDeque<String>>,
}

impl Relay {
    fn pass_on(&self, reader: PipeReader) {
        let (mut reader, mut bytes) = (BufReader::new(reader), Vec::new());
        while reader.by_ref().take(LONGEST_LINE).read_until(b'\n', &mut bytes).is_ok_and(|length| length > 0) {
            let text = anstream::adapter::strip_str(&String::from_utf8_lossy(&bytes)).to_string();
            let line = format!("{}{}", self.label, printable(self.secrets.mask(&text).trim_end()));
            match self.show {
                Some(show) => show(&line),
                None => self.log_and_keep(line),
            }
            bytes.clear();
        }
    }

    fn log_and_keep(&self, line: String) {
        tracing::info!("{line}");
        self.kept.send_modify(|lines| {
            lines.push_back(line);
            lines.drain(..lines.len().saturating_sub(QUOTED_LINES));
        });
    }
}
