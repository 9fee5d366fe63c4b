//! The terminal: results on stdout; progress, questions and errors on stderr.

use std::io::{self, BufWriter, IsTerminal, Write};
use std::sync::{Mutex, MutexGuard, PoisonError};
use std::time::Duration;

use anstream::{AutoStream, ColorChoice};
use indicatif::{ProgressBar, ProgressStyle};
use serde::Serialize;
use stackfleet_core::diagnostic::{Problem, Problems};
use stackfleet_engine::logging;
use stackfleet_view::{Style, problems_text};
use tracing::level_filters::LevelFilter;

/// The lines that are redrawn in place at the foot of the terminal. All other output goes above them.
static LIVE: Mutex<Option<ProgressBar>> = Mutex::new(None);

fn live() -> MutexGuard<'static, Option<ProgressBar>> {
    LIVE.lock().unwrap_or_else(PoisonError::into_inner)
}

fn above_live<T>(write: impl FnOnce() -> T) -> T {
    match &*live() {
        Some(lines) => lines.suspend(write),
        None => write(),
    }
}

pub fn start_log() {
    let level = std::env::var_os(logging::VARIABLE).unwrap_or_default();
    if !level.is_empty() && !logging::start(&level.to_string_lossy()) {
        let levels = "error, warn, info, debug or trace";
        note(&format!("note: {} is {level:?}, so nothing is logged; set it to {levels}", logging::VARIABLE));
    }
}

/// Not while the log is on: its lines come from any thread, and would land in the middle of a redraw.
pub fn can_show_live() -> bool {
    LevelFilter::current() == LevelFilter::OFF
        && io::stderr().is_terminal()
        && std::env::var_os("TERM").is_none_or(|name| name != "dumb")
}

/// Replaces the live lines; none removes them.
pub fn show_live(lines: &[String]) {
    let mut live = live();
    if lines.is_empty() {
        live.take().inspect(|lines| lines.finish_and_clear());
        return;
    }
    let bar = live.get_or_insert_with(|| {
        let style = ProgressStyle::with_template("{msg}").unwrap_or_else(|_| ProgressStyle::default_spinner());
        let bar = ProgressBar::new_spinner().with_style(style);
        // Drawing is rate-limited, so without a tick the latest lines might never show.
        bar.enable_steady_tick(Duration::from_millis(250));
        bar
    });
    bar.set_message(lines.join("\n"));
}

/// Honours NO_COLOR, CLICOLOR and CLICOLOR_FORCE.
pub fn stdout_style(verbose: bool) -> Style {
    Style { color: AutoStream::choice(&io::stdout()) != ColorChoice::Never, verbose }
}

pub fn stderr_style() -> Style {
    Style { color: AutoStream::choice(&io::stderr()) != ColorChoice::Never, verbose: false }
}

pub fn print(text: &str) -> Result<(), Problems> {
    to_stdout(|stdout| stdout.write_all(text.as_bytes()))
}

pub fn print_json(value: &impl Serialize) -> Result<(), Problems> {
    to_stdout(|stdout| write_json(stdout, value))
}

pub fn write_json(target: &mut dyn Write, value: &impl Serialize) -> io::Result<()> {
    let mut target = BufWriter::new(target);
    serde_json::to_writer_pretty(&mut target, value)?;
    writeln!(target)?;
    target.flush()
}

/// A reader that has seen enough, as `head` does, is no error: a rollout goes on, and the exit code keeps its meaning.
fn to_stdout(write: impl FnOnce(&mut dyn Write) -> io::Result<()>) -> Result<(), Problems> {
    let written = above_live(|| {
        let mut stdout = io::stdout().lock();
        write(&mut stdout).and_then(|()| stdout.flush())
    });
    match written {
        Err(error) if error.kind() != io::ErrorKind::BrokenPipe => {
            Err(Problem::new(format!("cannot write the output: {error}")).into())
        }
        _ => Ok(()),
    }
}

/// Writes whole lines to stderr, or nothing for an empty text.
pub fn note(text: &str) {
    if !text.is_empty() {
        to_stderr(&format!("{}\n", text.trim_end_matches('\n')));
    }
}

fn to_stderr(text: &str) {
    // There is nowhere left to report a failure.
    let _ = above_live(|| io::stderr().write_all(text.as_bytes()));
}

pub fn report(problems: &Problems) {
    note(&problems_text(problems, stderr_style()));
}

pub fn can_ask() -> bool {
    io::stdin().is_terminal() && io::stderr().is_terminal()
}

/// Whether the answer is "yes". It blocks the runtime, which also keeps the sandbox's clock still.
pub fn confirm(question: &str) -> bool {
    to_stderr(&format!("\n{question} Type yes to go on: "));
    let mut answer = String::new();
    let _ = io::stdin().read_line(&mut answer);
    if !answer.ends_with('\n') {
        to_stderr("\n");
    }
    answer.trim().eq_ignore_ascii_case("yes")
}
