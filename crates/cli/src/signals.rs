//! Ctrl-C and SIGTERM. They are heard on a thread of their own, so also at the prompt and while a plan is computed.

use std::io;
use std::sync::OnceLock;
use std::time::{Duration, Instant};

use tokio_util::sync::CancellationToken;

use crate::{Exit, output};

/// `timeout` and some CI runners signal a process and then its group, which is one request and not two.
const ECHO: Duration = Duration::from_millis(250);

enum Reaction {
    /// The first signal cancels; the second leaves, and says what is left and what to do.
    Cancel(CancellationToken, Box<dyn Fn() -> String + Send + Sync>),
    /// A signal is the usual way to end.
    Finish,
}

static REACTION: OnceLock<Reaction> = OnceLock::new();

/// Call it just before the first write: until then a signal simply ends the process.
pub fn cancel_on_signal(token: CancellationToken, farewell: impl Fn() -> String + Send + Sync + 'static) {
    let _ = REACTION.set(Reaction::Cancel(token, Box::new(farewell)));
}

pub fn finish_on_signal() {
    let _ = REACTION.set(Reaction::Finish);
}

pub fn listen() -> io::Result<()> {
    let runtime = tokio::runtime::Builder::new_current_thread().enable_io().build()?;
    let [mut interrupt, mut terminate] = runtime.block_on(async { subscribe() })?;
    let listen = async move {
        let mut first: Option<Instant> = None;
        loop {
            tokio::select! {
                _ = interrupt.recv() => {}
                _ = terminate.recv() => {}
            }
            react(first.map(|first| first.elapsed()));
            first.get_or_insert_with(Instant::now);
        }
    };
    std::thread::Builder::new().name("signals".into()).spawn(move || runtime.block_on(listen)).map(drop)
}

#[cfg(unix)]
fn subscribe() -> io::Result<[tokio::signal::unix::Signal; 2]> {
    use tokio::signal::unix::{SignalKind, signal};
    Ok([signal(SignalKind::interrupt())?, signal(SignalKind::terminate())?])
}

#[cfg(windows)]
fn subscribe() -> io::Result<[tokio::signal::windows::CtrlC; 2]> {
    Ok([tokio::signal::windows::ctrl_c()?, tokio::signal::windows::ctrl_c()?])
}

fn react(since_first: Option<Duration>) {
    match (REACTION.get(), since_first) {
        (None, _) => leave(Exit::Failed, "\nInterrupted."),
        (Some(Reaction::Finish), _) => leave(Exit::Done, ""),
        (Some(Reaction::Cancel(token, _)), None) => {
            output::note(
                "\nInterrupted: asking AWS to stop, and waiting for the instances under way. \
                 Interrupt again to leave at once.",
            );
            token.cancel();
        }
        (Some(Reaction::Cancel(..)), Some(since_first)) if since_first < ECHO => {}
        (Some(Reaction::Cancel(_, farewell)), Some(_)) => {
            leave(Exit::Failed, &format!("\nLeaving at once.\n{}", farewell()))
        }
    }
}

/// The farewell of a command that can be resumed.
pub fn still_running(running: &[String]) -> String {
    let still: String = running.iter().map(|operation| format!("Still running in AWS: {operation}\n")).collect();
    format!("{still}`stackfleet stop SET` stops what runs; the same command again picks it up.")
}

fn leave(exit: Exit, message: &str) {
    output::show_live(&[]);
    output::note(message);
    std::process::exit(exit as i32);
}
