//! `stackfleet sandbox clone`, `load` and `serve`.

use std::cell::RefCell;
use std::path::{Path, PathBuf};

use clap::{Subcommand, ValueHint};
use stackfleet_core::diagnostic::{Problem, Problems, count, number};
use stackfleet_manifest::scenario;
use stackfleet_sandbox::Progress;
use stackfleet_sim::{SandboxError, SandboxSlot, Simulator};
use stackfleet_view::notices_text;

use super::sim::{Port, serve};
use crate::context::Context;
use crate::{Exit, output, project};

#[derive(Subcommand)]
pub enum Command {
    /// Copy the real organization and the declared sets into the sandbox; reads only
    Clone {
        /// Replace the present sandbox without asking
        #[arg(long, visible_alias = "yes", short_alias = 'y')]
        force: bool,
    },
    /// Shape the sandbox from a file: accounts, failures, drift, alarms and SSM values
    Load {
        /// The scenario, in YAML or JSON
        #[arg(value_name = "FILE", value_hint = ValueHint::FilePath)]
        scenario: PathBuf,
    },
    /// Serve the sandbox on loopback, for other clients, and keep their changes
    Serve(Port),
}

pub async fn run(command: Command, context: &Context) -> Result<Exit, Problems> {
    match command {
        Command::Clone { force } => clone(force, context).await,
        Command::Load { scenario } => load(&scenario, context),
        Command::Serve(port) => {
            let sandbox = open(context)?;
            sandbox.follow_wall_clock();
            let region = home_region(&sandbox, context);
            serve(sandbox, port, &region, "The sandbox, until Ctrl-C. Its changes are kept.").await
        }
    }
}

fn unusable(error: SandboxError) -> Problem {
    Problem::new(error.to_string())
}

/// Not the context's, which would be saved even after an error.
fn open(context: &Context) -> Result<Simulator, Problem> {
    Simulator::open_sandbox(&context.sandbox_folder()?).map_err(unusable)
}

/// Where `--sandbox` looks for the manifest's sets.
fn home_region(sandbox: &Simulator, context: &Context) -> String {
    let declared = || project::load_draft(context).ok()?.region().cloned();
    let region = context.flags.admin_region.clone().or_else(declared);
    region.map_or_else(|| sandbox.home_region().to_owned(), String::from)
}

async fn clone(force: bool, context: &Context) -> Result<Exit, Problems> {
    if context.flags.sandbox {
        return Err(Problem::new("clone copies from the real AWS, not from the sandbox")
            .hint("leave out --sandbox")
            .into());
    }
    let draft = project::load_draft(context)?;
    let slot = SandboxSlot::lock(&context.sandbox_folder()?).map_err(unusable)?;
    let path = slot.path().display().to_string();
    let is_agreed = || output::can_ask() && output::confirm(&format!("This replaces the sandbox in {path}."));
    if slot.path().exists() && !force && !is_agreed() {
        return Err(Problem::new(format!("there is a sandbox in {path} already"))
            .hint("add --force to replace it")
            .into());
    }
    let (manifest, cloud) = project::resolve(context, draft).await?;
    let last_step = RefCell::new(String::new());
    let copied =
        stackfleet_sandbox::clone(&cloud, context.host(), &manifest, &|progress| show(&progress, &last_step)).await?;
    output::show_live(&[]);
    context.forget_sandbox_cache()?;
    slot.fill(&copied.simulator).map_err(unusable)?;

    copied.notes.iter().for_each(|note| output::note(note));
    let (accounts, ous) = (count(copied.accounts, "account"), count(copied.ous, "OU"));
    let (sets, instances) = (count(copied.sets.len(), "stack set"), count(copied.sets.values().sum(), "instance"));
    output::print(&format!("Copied {accounts} in {ous}, and {sets} with {instances}.\n"))?;
    output::note(&format!(
        "{path} describes your organization: its accounts, tags, templates and values, though no hidden one. Keep it \
         private.\nRehearse with `stackfleet --sandbox apply`."
    ));
    Ok(Exit::Done)
}

/// A terminal counts in place. A log gets each step, and each tenth of a long one.
fn show(Progress { step, done_of }: &Progress, last_step: &RefCell<String>) {
    let line = match done_of {
        Some((done, all)) => format!("{step}: {} of {}", number(*done), number(*all)),
        None => (*step).to_owned(),
    };
    let is_new = last_step.replace((*step).to_owned()) != *step;
    if output::can_show_live() {
        output::show_live(&[line]);
    } else if is_new {
        output::note(step);
    } else if done_of.is_some_and(|(done, all)| done % (all / 10).max(100) == 0) {
        output::note(&line);
    }
}

fn load(path: &Path, context: &Context) -> Result<Exit, Problems> {
    let scenario = scenario::read(path)?;
    let sandbox = open(context)?;
    stackfleet_sandbox::load(&sandbox, &scenario, &home_region(&sandbox, context))?;
    sandbox.save().map_err(unusable)?;
    if !scenario.warnings.is_empty() {
        output::note(&notices_text(&scenario.warnings, output::stderr_style()));
    }
    output::print(&format!("Loaded. The sandbox has {}.\n", count(sandbox.accounts().len(), "account")))?;
    Ok(Exit::Done)
}
