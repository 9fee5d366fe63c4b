//! `stackfleet validate`.

use stackfleet_core::words::count;
use stackfleet_core::{Problem, Problems};
use stackfleet_manifest::Builtins;
use stackfleet_view::{notices_text, printable};

use crate::context::Context;
use crate::{Exit, output, project};

#[derive(clap::Args)]
pub struct Args {
    /// Stack sets or ECS services that must be declared; the whole manifest is checked in any case
    #[arg(value_name = "SET")]
    sets: Vec<String>,
}

pub fn run(args: &Args, context: &Context) -> Result<Exit, Problems> {
    let manifest = project::load(context, Builtins::default())?;
    let (sets, services) = (&manifest.request.sets, &manifest.request.services);
    let names = project::declared_names(&manifest.request);
    let unknown = args.sets.iter().filter(|name| !names.contains(name)).map(|name| {
        Problem::new(format!("the manifest does not declare {name:?}")).hint(format!("it has: {}", names.join(", ")))
    });
    Problems::check(unknown.collect())?;

    output::note(&notices_text(&manifest.warnings, output::stderr_style()));
    let mut declared = count(sets.len(), "stack set");
    if !services.is_empty() {
        declared = format!("{declared} and {}", count(services.len(), "ECS service"));
    }
    output::print(&format!("{} is valid: {declared}.\n", printable(&context.manifest_path().to_string_lossy())))?;
    Ok(Exit::Done)
}
