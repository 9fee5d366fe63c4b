//! `stackfleet plan`, and the file that it saves.

use std::collections::BTreeMap;
use std::fs;
use std::io::{self, IsTerminal};
use std::path::{Path, PathBuf};

use clap::{ValueEnum, ValueHint};
use serde::de::IgnoredAny;
use stackfleet_core::diagnostic::{Ground, Place, Problem, Problems, RefusalCode};
use stackfleet_core::model::Options;
use stackfleet_core::plan::Plan;
use stackfleet_engine::Engine;
use stackfleet_view::{plan_html, plan_markdown, plan_text};

use crate::args::PlanFlags;
use crate::context::Context;
use crate::project::Project;
use crate::{Exit, files, output};

#[derive(clap::Args)]
pub struct Args {
    /// How to print the plan
    #[arg(long, default_value = "text")]
    format: Format,
    /// Also save the plan as JSON, for `apply --plan`
    #[arg(long, value_name = "FILE", value_hint = ValueHint::FilePath)]
    out: Option<PathBuf>,
    /// Exit 2 if there are changes
    #[arg(long)]
    detailed_exitcode: bool,
    /// Exit 1 if the plan has a refusal; it is still printed and saved
    #[arg(long)]
    fail_on_refusal: bool,
    /// List every account, operation and property
    #[arg(short, long)]
    verbose: bool,
    /// Plan what destroy would do
    #[arg(long)]
    destroy: bool,
    #[command(flatten)]
    plan_flags: PlanFlags,
}

#[derive(Clone, Copy, ValueEnum)]
enum Format {
    Text,
    Json,
    Markdown,
    Html,
}

pub async fn run(args: Args, context: &Context) -> Result<Exit, Problems> {
    args.out.as_deref().map_or(Ok(()), |path| check_replaceable(path, context))?;
    let mut project = Project::open(context, Options { destroy: args.destroy, ..args.plan_flags.options() }).await?;
    project.request.counts_whole_sets = args.out.is_some() || matches!(args.format, Format::Json);
    let engine = Engine::new(project.cloud.clone(), context.host());
    let mut plan = engine.plan(&project.request).await?.into_plan();
    project.add_warnings(&mut plan.warnings);
    plan.refuse_warnings(&project.request);
    if let Some(path) = &args.out {
        save(&plan, path)?;
    }
    match args.format {
        Format::Text => output::print(&plan_text(&plan, output::stdout_style(args.verbose))),
        Format::Json => output::print_json(&plan),
        Format::Markdown => output::print(&plan_markdown(&plan)),
        Format::Html => output::print(&plan_html(&plan, context.drawn_from())?),
    }?;
    // A template that cannot be sent is a fault of the manifest, as it is to `validate`.
    let cannot_be_sent = plan.refusals.iter().any(|refusal| refusal.code == Ground::Own(RefusalCode::TemplateTooLarge));
    if cannot_be_sent || (args.fail_on_refusal && !plan.refusals.is_empty()) {
        // The plan may have gone into a file, and a job's log should say why the job failed.
        let is_shown = matches!(args.format, Format::Text) && io::stdout().is_terminal();
        return if is_shown {
            Ok(Exit::Failed)
        } else {
            Err(Problems(plan.refusals.iter().map(Problem::from).collect()))
        };
    }
    if let Some(path) = &args.out {
        output::note(&format!("Saved: `apply --plan {}` does exactly this.", path.display()));
    }
    Ok(if args.detailed_exitcode && plan.has_changes() { Exit::Changes } else { Exit::Done })
}

/// Only a saved plan, of whatever format version, is overwritten. Pipes and devices hold nothing to lose.
fn check_replaceable(path: &Path, context: &Context) -> Result<(), Problem> {
    if path.canonicalize().is_ok_and(|path| context.manifest_path().canonicalize().is_ok_and(|own| own == path)) {
        return Err(Problem::new("--out names the manifest").hint("save the plan elsewhere, such as plan.json"));
    }
    let is_plan = |bytes: Vec<u8>| {
        serde_json::from_str::<BTreeMap<String, IgnoredAny>>(&stackfleet_document::decode(&bytes))
            .is_ok_and(|fields| ["format_version", "options", "stack_sets"].iter().all(|key| fields.contains_key(*key)))
    };
    if path.metadata().is_ok_and(|file| file.is_file() && file.len() > 0) && !fs::read(path).is_ok_and(is_plan) {
        return Err(Problem::new(format!("--out would overwrite {}, which is not a saved plan", path.display()))
            .hint("save the plan elsewhere, or remove that file first"));
    }
    Ok(())
}

fn save(plan: &Plan, path: &Path) -> Result<(), Problem> {
    let mut json = Vec::new();
    output::write_json(&mut json, plan).and_then(|()| files::replace(path, &json)).map_err(|error| {
        Problem::new(format!("cannot save the plan to {}: {error}", path.display()))
            .hint("give --out a file in a folder that exists and that you can write to")
    })
}

pub fn open(path: &Path) -> Result<Plan, Problem> {
    let bytes = fs::read(path).map_err(|error| {
        Problem::new(format!("cannot read the plan {}: {error}", path.display()))
            .hint("save one with `stackfleet plan --out FILE`")
    })?;
    Plan::from_json(&stackfleet_document::decode(&bytes)).map_err(|problem| problem.at(Place::file(path.display())))
}
