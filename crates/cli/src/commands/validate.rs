//! `stackfleet validate`.

use stackfleet_core::diagnostic::{Problem, Problems, count};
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
    let draft = project::load_draft(context)?;
    let (sets, services) = (draft.sets().len(), draft.services().len());
    let names = draft.declared_names();
    let unknown = args.sets.iter().filter(|name| !names.contains(name)).map(|name| {
        Problem::new(format!("the manifest does not declare {name:?}")).hint(format!("it has: {}", names.join(", ")))
    });
    Problems::check(unknown.collect())?;

    output::note(&notices_text(draft.warnings(), output::stderr_style()));
    let mut declared = count(sets, "stack set");
    if services > 0 {
        declared = format!("{declared} and {}", count(services, "ECS service"));
    }
    output::print(&format!("{} is valid: {declared}.\n", printable(&context.manifest_path().to_string_lossy())))?;
    Ok(Exit::Done)
}
