//! Plan and apply for AWS CloudFormation StackSets.

mod args;
mod commands;
mod context;
mod deadline;
mod files;
mod output;
mod progress;
mod project;
#[cfg(test)]
mod reference;
mod signals;

use std::process::ExitCode;

use stackfleet_core::diagnostic::{Problem, Problems};

use crate::commands::Cli;
use crate::context::Context;

/// The exit codes.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Exit {
    Done = 0,
    Failed = 1,
    /// Only under `--detailed-exitcode`.
    Changes = 2,
}

fn main() -> ExitCode {
    let exit = match Cli::from_arguments() {
        Ok(cli) => run(cli).unwrap_or_else(|problems| {
            output::report(&problems);
            Exit::Failed
        }),
        // clap would exit 2, which a pipeline reads as "changes pending".
        Err(error) => {
            let _ = error.print();
            if error.use_stderr() { Exit::Failed } else { Exit::Done }
        }
    };
    ExitCode::from(exit as u8)
}

fn run(cli: Cli) -> Result<Exit, Problems> {
    output::start_log();
    let cannot_start = |error| Problem::new(format!("cannot start: {error}"));
    signals::listen().map_err(cannot_start)?;
    let runtime = if cli.global.sandbox {
        output::note("Sandbox: AWS is simulated here, and so are all times. Nothing real is read or changed.");
        // A paused clock jumps over every wait, so that rollouts and bakes take no real time.
        tokio::runtime::Builder::new_current_thread().enable_all().start_paused(true).build()
    } else {
        tokio::runtime::Builder::new_multi_thread().enable_all().build()
    };
    let runtime = runtime.map_err(cannot_start)?;
    let context = Context::new(cli.global);
    let result = runtime.block_on(async {
        let result = commands::run(cli.command, &context).await;
        output::show_live(&[]);
        match (result, context.save_sandbox()) {
            (Err(Problems(problems)), Err(unsaved)) => Err(Problems([problems, vec![unsaved]].concat())),
            (result, saved) => saved.map_err(Problems::from).and(result),
        }
    });
    // A name lookup that hangs must not hold up the exit.
    runtime.shutdown_background();
    result
}
