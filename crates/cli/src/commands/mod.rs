//! A module for each command. They translate and show; the engine decides.

pub mod apply;
pub mod diff;
pub mod drift;
mod init;
pub mod outputs;
pub mod plan;
pub mod sim;
pub mod status;
pub mod stop;
pub mod validate;

use stackfleet_core::Problems;

use crate::args::{Cli, Command};
use crate::context::Context;
use crate::{Exit, output};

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
        Command::Outputs(args) => outputs::run(args, context).await,
        Command::Diff(args) => diff::run(&args),
        Command::Import(args) => crate::import::run(args, context).await,
        Command::Sim(args) => sim::run(&args, context).await,
        Command::Selftest(args) => crate::selftest::run(args, context).await,
        Command::Ansible => crate::ansible::run().await,
        Command::Schema => output::print_json(&stackfleet_manifest::json_schema()).map(|()| Exit::Done),
        Command::Completions { shell } => {
            // Straight to a closed pipe, the generator would panic.
            let mut script = Vec::new();
            clap_complete::generate(shell, &mut Cli::definition(), "stackfleet", &mut script);
            output::print(&String::from_utf8_lossy(&script)).map(|()| Exit::Done)
        }
    }
}
