//! Measures stackfleet and prints Markdown tables. scripts/bench builds and runs it; docs/reference/performance.md has the method.

mod changes;
mod clone;
mod fleet;
mod listing;
mod pace;
mod pager;
mod planner;
mod process;
mod provider;
mod rig;
mod scale;
mod table;
mod templates;
mod terraform;

use std::process::ExitCode;

use clap::{Parser, ValueEnum};

type Result<T = ()> = std::result::Result<T, Box<dyn std::error::Error>>;

/// Measures the `stackfleet` binary that lies beside this program
#[derive(Parser)]
#[command(bin_name = "scripts/bench")]
struct Args {
    /// What to measure; all of it by default
    sections: Vec<Section>,
    /// The accounts of the large fleet, each in 20 regions
    #[arg(long, default_value_t = 5000, value_parser = clap::value_parser!(u16).range(100..=5000))]
    accounts: u16,
    /// Compare with OpenTofu instead of Terraform
    #[arg(long)]
    opentofu: bool,
    /// Leave Terraform out of `pace`, where it runs in real time
    #[arg(long)]
    no_terraform: bool,
}

#[derive(Clone, Copy, PartialEq, ValueEnum)]
enum Section {
    /// Eleven changes to a 200 x 15 grid, by stackfleet and by Terraform
    Changes,
    /// The same changes by stackfleet's own provider, with the length of its plans and the size of its state
    Provider,
    /// Rollouts on a model of AWS: simulated time, and the plan's estimate
    Pace,
    /// The calls of rollouts on that model: polls, Organizations, and reads after failures
    Calls,
    /// Planning alone, in process
    Planner,
    /// The whole process on the large fleet: time, memory and calls
    Scale,
    /// `sandbox clone` of 2,000 accounts in 300 OUs with 100,000 instances, and a rehearsal there
    Clone,
    /// Listing under latency and throttling
    Listing,
    /// The change preview, alone and through the planner
    Preview,
}

fn main() -> ExitCode {
    let result = if process::is_launcher() { process::launch() } else { run(&Args::parse()) };
    if let Err(error) = result {
        eprintln!("error: {error}");
        return ExitCode::FAILURE;
    }
    ExitCode::SUCCESS
}

fn run(args: &Args) -> Result {
    let accounts = usize::from(args.accounts);
    let terraform = if args.opentofu { "tofu" } else { "terraform" };
    for section in if args.sections.is_empty() { Section::value_variants() } else { &args.sections } {
        match section {
            Section::Changes => changes::run(terraform)?,
            Section::Provider => provider::run(terraform)?,
            Section::Pace => pace::rollouts::run(Some(terraform).filter(|_| !args.no_terraform))?,
            Section::Calls => pace::calls::run()?,
            Section::Planner => planner::run(accounts)?,
            Section::Scale => scale::run(accounts)?,
            Section::Clone => clone::run()?,
            Section::Listing => listing::run(accounts)?,
            Section::Preview => planner::run_preview(accounts)?,
        }
    }
    Ok(())
}
