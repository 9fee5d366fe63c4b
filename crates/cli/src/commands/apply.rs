//! `stackfleet apply` and `stackfleet destroy`.

use std::io::{self, IsTerminal};
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::time::Duration;

use clap::ValueHint;
use serde::Serialize;
use stackfleet_checks::Programs;
use stackfleet_core::diagnostic::{Problem, Problems, count};
use stackfleet_core::model::Options;
use stackfleet_core::plan::{Consent, FORMAT_VERSION, Plan, guard_refusals};
use stackfleet_core::report::Outcome;
use stackfleet_engine::Engine;
use stackfleet_manifest::parse_duration;
use stackfleet_view::{Style, outcome_text, plan_text};

use crate::args::{PlanFlags, RolloutFlags, TextOrJson};
use crate::context::Context;
use crate::deadline::Deadline;
use crate::progress::Progress;
use crate::project::Project;
use crate::{Exit, output};

#[derive(clap::Args)]
pub struct Args {
    #[command(flatten)]
    execution: Execution,
    /// Do exactly this plan, saved by `plan --out`, or refuse if it is stale
    #[arg(long, value_name = "FILE", value_hint = ValueHint::FilePath)]
    plan: Option<PathBuf>,
    #[command(flatten)]
    plan_flags: PlanFlags,
}

#[derive(clap::Args)]
pub struct DestroyArgs {
    #[command(flatten)]
    execution: Execution,
    #[command(flatten)]
    rollout: RolloutFlags,
}

#[derive(clap::Args)]
struct Execution {
    /// Do not ask; needed where there is no terminal
    #[arg(short, long)]
    yes: bool,
    /// With --yes, let the plan delete instances
    #[arg(long)]
    allow_delete: bool,
    /// The most instances that the plan may delete; needed above 10 instances and a fifth of a set
    #[arg(long, value_name = "N")]
    max_deletes: Option<usize>,
    /// End this long after the start (90s, 45m, 2h); a running operation goes on, and the next run picks it up
    #[arg(long, value_name = "DURATION", value_parser = parse_duration)]
    timeout: Option<Duration>,
    /// How to print the outcome; with json, the plan goes to stderr
    #[arg(long, default_value = "text")]
    format: TextOrJson,
    /// List every account, operation and property
    #[arg(short, long)]
    verbose: bool,
}

#[derive(Serialize)]
struct OutcomeDocument<'a> {
    format_version: u32,
    succeeded: bool,
    changed: bool,
    #[serde(flatten)]
    outcome: &'a Outcome,
}

pub async fn run(args: Args, context: &Context) -> Result<Exit, Problems> {
    let options = args.plan_flags.options();
    if args.plan.is_some() && options != (Options { allow: options.allow.clone(), ..Options::default() }) {
        return Err(Problem::new("--plan cannot be combined with set names or with flags that shape a plan")
            .hint("the saved plan keeps its own: give them to `stackfleet plan --out FILE` instead")
            .into());
    }
    execute(&args.execution, options, args.plan.as_deref(), context).await
}

pub async fn destroy(args: DestroyArgs, context: &Context) -> Result<Exit, Problems> {
    execute(&args.execution, Options { destroy: true, ..args.rollout.options() }, None, context).await
}

async fn execute(
    flags: &Execution,
    options: Options,
    saved: Option<&Path>,
    context: &Context,
) -> Result<Exit, Problems> {
    let deadline = Deadline::start(flags.timeout, context);
    let opening = deadline.watch_opening();
    let mut saved = saved.map(super::plan::open).transpose()?;
    saved.iter_mut().for_each(|saved| saved.allow(&options.allow));
    let project = Project::open(context, saved.as_ref().map_or(options, |saved| saved.options.clone())).await?;
    drop(opening);
    // Whether or not there are changes, so that a pipeline does not pass until the day that it matters.
    if !flags.yes && !output::can_ask() {
        return Err(Problem::new("there is no terminal to ask for approval")
            .hint("review the changes with `stackfleet plan`, then add --yes")
            .into());
    }
    let mut host = context.host();
    let (progress, cancel) = (Progress::attach(&mut host, flags.verbose), host.cancel.clone());
    let checks = Arc::new(Programs::showing_output(context.directory(), context.flags.sandbox, output::note));
    host.checks = Some(checks.clone());
    host.timeout = deadline.left();
    let engine = Engine::new(project.cloud.clone(), host);

    let prepared = match &saved {
        Some(saved) => engine.plan_saved(&project.request, saved).await?,
        None => engine.plan_when_idle(&project.request).await?,
    };
    progress.clear();
    checks.hide(prepared.secrets());
    let mut plan = prepared.plan().clone();
    project.add_warnings(&mut plan.warnings);
    plan.refuse_warnings(&project.request);
    // The refusals follow as errors. Without them, though, a plan with no change would read as all being well.
    let refusals = if plan.has_changes() { std::mem::take(&mut plan.refusals) } else { plan.refusals.clone() };
    flags.show_plan(&plan)?;
    plan.refusals = refusals;
    let consent = flags.consent(&plan, prepared.missing_secrets(), &deadline)?;

    progress.cancel_on_signal(cancel);
    let outcome = engine.apply(prepared, consent).await?;
    progress.clear();
    flags.show_outcome(&outcome, &plan)?;
    Ok(if outcome.succeeded() { Exit::Done } else { Exit::Failed })
}

impl Execution {
    fn show_plan(&self, plan: &Plan) -> Result<(), Problems> {
        // Nobody should be asked to approve a plan that went into a file.
        if self.format == TextOrJson::Json || !(self.yes || io::stdout().is_terminal()) {
            output::note(&plan_text(plan, Style { verbose: self.verbose, ..output::stderr_style() }));
            return Ok(());
        }
        output::print(&plan_text(plan, output::stdout_style(self.verbose)))
    }

    /// Gives every reason to refuse before it asks.
    fn consent(&self, plan: &Plan, missing_secrets: Vec<Problem>, deadline: &Deadline) -> Result<Consent, Problems> {
        // A typed "yes" stands for --allow-delete.
        let consent = Consent { allow_delete: self.allow_delete || !self.yes, max_deletes: self.max_deletes };
        Problems::check(guard_refusals(plan, consent).iter().map(Problem::from).chain(missing_secrets).collect())?;
        if self.yes || !plan.has_changes() {
            return Ok(consent);
        }
        let _asking = deadline.watch("waiting for approval");
        if output::confirm(&question(plan)) {
            return Ok(consent);
        }
        Err(Problem::new("the plan was not approved, so nothing was changed").into())
    }

    fn show_outcome(&self, outcome: &Outcome, plan: &Plan) -> Result<(), Problems> {
        let succeeded = outcome.succeeded();
        match self.format {
            TextOrJson::Text => {
                output::print(&format!("\n{}", outcome_text(outcome, plan, output::stdout_style(self.verbose))))
            }
            TextOrJson::Json => {
                output::note(&outcome_text(outcome, plan, Style { verbose: self.verbose, ..output::stderr_style() }));
                let changed = outcome.changed();
                output::print_json(&OutcomeDocument { format_version: FORMAT_VERSION, succeeded, changed, outcome })
            }
        }
    }
}

fn question(plan: &Plan) -> String {
    let place = format!("from account {} in {}", plan.admin.account, plan.admin.region);
    match plan.totals().delete {
        0 => format!("Apply this plan {place}?"),
        deletes => format!("Apply this plan {place}, and DELETE {}?", count(deletes, "instance")),
    }
}
