//! `stackfleet validate`.

use stackfleet_core::diagnostic::{Problem, Problems, count};
use stackfleet_view::{forecast_text, notices_text, printable};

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
    draft.check_template_sizes()?;
    let (sets, services) = (draft.sets().len(), draft.services().len());
    let (names, warnings) = (draft.declared_names(), notices_text(draft.warnings(), output::stderr_style()));
    let forecast = forecast_text(&draft.forecast(), output::stderr_style());
    let needs = draft.resolved().err().unwrap_or_default();
    let unknown: Vec<&String> = args.sets.iter().filter(|name| !names.contains(name)).collect();
    if !unknown.is_empty() && names.iter().any(|name| needs.may_stand_in(name)) {
        output::note(
            "The names are not checked, since a declared one has a built-in variable that only AWS can fill in.",
        );
    } else {
        let problem = |name| {
            Problem::new(format!("the manifest does not declare {name:?}"))
                .hint(format!("it has: {}", names.join(", ")))
        };
        Problems::check(unknown.into_iter().map(problem).collect())?;
    }

    output::note(&(warnings + &forecast));
    if !needs.ssm.is_empty() {
        output::note("What uses a variable from SSM is not checked: `plan` does that, or give each one with --var.");
    }
    let mut declared = count(sets, "stack set");
    if services > 0 {
        declared = format!("{declared} and {}", count(services, "ECS service"));
    }
    output::print(&format!("{} is valid: {declared}.\n", printable(&context.manifest_path().to_string_lossy())))?;
    Ok(Exit::Done)
}
