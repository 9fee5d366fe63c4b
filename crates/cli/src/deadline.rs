//! `--timeout`, counted from the command's start. The engine keeps it for its own work, and this for the rest.

use std::sync::mpsc::{self, RecvTimeoutError};
use std::time::{Duration, Instant};

use stackfleet_core::diagnostic::Problem;

use crate::context::Context;
use crate::{Exit, output};

pub struct Deadline {
    timeout: Option<Duration>,
    /// `None` in the sandbox, where a timeout is of simulated time, and that passes only in the engine.
    started: Option<Instant>,
}

/// Ends the process if the time runs out before it is dropped.
#[must_use]
pub struct Watch {
    _ends_on_drop: mpsc::Sender<()>,
}

impl Deadline {
    pub fn start(timeout: Option<Duration>, context: &Context) -> Self {
        Self { timeout, started: (!context.flags.sandbox).then(Instant::now) }
    }

    pub fn left(&self) -> Option<Duration> {
        let spent = self.started.map_or(Duration::ZERO, |started| started.elapsed());
        self.timeout.map(|timeout| timeout.saturating_sub(spent))
    }

    /// Only for steps before the first write. It is a thread, since a pipe or a prompt blocks the runtime.
    pub fn watch(&self, doing: &'static str) -> Watch {
        let (sender, dropped) = mpsc::channel();
        if let Some(left) = self.started.and(self.left()) {
            std::thread::spawn(move || {
                if dropped.recv_timeout(left) == Err(RecvTimeoutError::Timeout) {
                    let problem = Problem::new(format!("the run timed out while {doing}, and had started nothing"));
                    output::report(&problem.hint("run it again, with a longer --timeout if need be").into());
                    std::process::exit(Exit::Failed as i32);
                }
            });
        }
        Watch { _ends_on_drop: sender }
    }

    pub fn watch_opening(&self) -> Watch {
        self.watch("reading the manifest and connecting to AWS")
    }
}
