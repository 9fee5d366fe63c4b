//! The command line, and a module for each command. They translate and show; the engine decides.

mod ansible;
mod apply;
mod diff;
mod drift;
mod events;
mod history;
mod import;
mod init;
mod outputs;
mod plan;
mod sandbox;
mod selftest;
mod sim;
mod status;
mod stop;
mod validate;

use clap::{Args, CommandFactory, FromArgMatches, Parser, Subcommand};
use stackfleet_core::diagnostic::Problems;

use crate::args::{Global, Variables};
use crate::context::Context;
use crate::{Exit, output};

/// Plan and apply for AWS CloudFormation StackSets
#[derive(Parser)]
#[command(name = "stackfleet", version, max_term_width = 110)]
#[command(after_help = "Exit codes: 0 done; 1 any error or failure; 2 changes found, under --detailed-exitcode.\n\
                        To try it with no AWS account: stackfleet init && stackfleet --sandbox apply")]
pub struct Cli {
    #[command(flatten)]
    pub global: Global,
    #[command(subcommand)]
    pub command: Command,
}

impl Cli {
    /// The variables are not `global` to clap, which would let those after the command drop those before it.
    pub fn definition() -> clap::Command {
        fn with_variables(command: clap::Command) -> clap::Command {
            Variables::augment_args(command).mut_subcommands(with_variables)
        }
        Self::command().mut_subcommands(with_variables)
    }

    pub fn from_arguments() -> Result<Self, clap::Error> {
        let matches = Self::definition().try_get_matches()?;
        let mut cli = Self::from_arg_matches(&matches)?;
        let mut so_far = &matches;
        while let Some((_, after_command)) = so_far.subcommand() {
            so_far = after_command;
            let later = Variables::from_arg_matches(after_command)?;
            cli.global.variables.vars.extend(later.vars);
            cli.global.variables.var_files.extend(later.var_files);
        }
        // These work on the sandbox in any case, and in real time.
        if matches!(cli.command, Command::Sandbox(sandbox::Command::Load { .. } | sandbox::Command::Serve(_))) {
            cli.global.sandbox = false;
        }
        Ok(cli)
    }
}

#[derive(Subcommand)]
pub enum Command {
    /// Write a starter project, overwriting nothing
    Init,
    /// Check the manifest and its templates, with no AWS call
    Validate(validate::Args),
    /// Show what apply would do; reads only
    Plan(plan::Args),
    /// Plan, ask, make the changes, then read AWS again to confirm
    Apply(apply::Args),
    /// Show each instance's status, effective overrides and failure reason
    Status(status::Args),
    /// Delete the instances and stack sets that the manifest owns
    Destroy(apply::DestroyArgs),
    /// Stop the running and queued operations of stack sets, and wait for them; needs no manifest
    Stop(stop::Args),
    /// Run AWS's drift detection, and show which resources and properties have drifted
    Drift(drift::Args),
    /// Show which resources made a set's instances fail, from the stacks' events in their own accounts
    Events(events::Args),
    /// List a set's operations, newest first; needs no manifest
    History(history::Args),
    /// List the outputs of a set's stacks, by account and region
    Outputs(outputs::Args),
    /// Show which resources change between two template files, with no AWS call
    Diff(diff::Args),
    /// Print a manifest for live stack sets and ECS services, and write their templates; needs no manifest
    Import(import::Args),
    /// Fill the sandbox with your own organization, shape it, or serve it
    #[command(subcommand)]
    Sandbox(sandbox::Command),
    /// Serve the AWS simulator on loopback, for other clients
    Sim(sim::Args),
    /// Try stackfleet's assumptions about AWS on a real account, with stacks that cost nothing
    Selftest(selftest::Args),
    /// Answer one request of the Ansible module, from stdin
    #[command(hide = true)]
    Ansible,
    /// Print the manifest's JSON Schema, for editors
    Schema,
    /// Print a completion script for a shell
    Completions {
        /// The shell
        #[arg(ignore_case = true)]
        shell: clap_complete::Shell,
    },
}

pub async fn run(command: Command, context: &Context) -> Result<Exit, Problems> {
    match command {
        Command::Init => init::run(context),
        Command::Validate(args) => validate::run(&args, context),
        Command::Plan(args) => plan::run(args, context).await,
        Command::Apply(args) => apply::run(args, context).await,
        Command::Status(args) => status::run(args, context).await,
        Command::Destroy(args) => apply::destroy(args, context).await,
        Command::Stop(args) => stop::run(args, context).await,
        Command::Drift(args) => drift::run(args, context).await,
        Command::Events(args) => events::run(args, context).await,
        Command::History(args) => history::run(args, context).await,
        Command::Outputs(args) => outputs::run(args, context).await,
        Command::Diff(args) => diff::run(&args),
        Command::Import(args) => import::run(args, context).await,
        Command::Sandbox(command) => sandbox::run(command, context).await,
        Command::Sim(args) => sim::run(&args, context).await,
        Command::Selftest(args) => selftest::run(args, context).await,
        Command::Ansible => ansible::run().await,
        Command::Schema => output::print_json(&stackfleet_manifest::json_schema()).map(|()| Exit::Done),
        Command::Completions { shell } => {
            // Straight to a closed pipe, the generator would panic.
            let mut script = Vec::new();
            clap_complete::generate(shell, &mut Cli::definition(), "stackfleet", &mut script);
            output::print(&String::from_utf8_lossy(&script)).map(|()| Exit::Done)
        }
    }
}
