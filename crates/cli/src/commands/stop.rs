//! `stackfleet stop`.

use futures::future::join_all;
use stackfleet_aws::Connection;
use stackfleet_core::diagnostic::{Problem, Problems};
use stackfleet_core::model::{OperationStatus, OperationSummary, SetName};
use stackfleet_engine::{Engine, Host};
use stackfleet_manifest::Draft;
use stackfleet_view::printable;

use crate::context::Context;
use crate::progress::Progress;
use crate::{Exit, output, project};

#[derive(clap::Args)]
pub struct Args {
    /// The stack sets, by name, id or ARN; by default all that the manifest declares
    #[arg(value_name = "SET", value_parser = SetName::from_reference)]
    sets: Vec<SetName>,
}

pub async fn run(args: Args, context: &Context) -> Result<Exit, Problems> {
    let manifest = manifest(context)?;
    let named = !args.sets.is_empty();
    let sets = match &manifest {
        _ if named => args.sets,
        Some(manifest) => manifest.sets().cloned().collect(),
        None => return Err(Problem::new("no stack set is named").hint("write `stackfleet stop SET`").into()),
    };
    let cloud = context.connect(manifest.as_ref().map_or_else(Connection::default, project::connection)).await?;
    let mut host = Host { cache_dir: None, ..context.host() };
    Progress::attach(&mut host);
    let engine = Engine::new(cloud.clone(), host);
    if let Some(manifest) = manifest.as_ref().filter(|manifest| manifest.admin().account.is_some()) {
        engine.check_identity(manifest.admin()).await?;
    }

    // All at once, and each whatever becomes of the others.
    let stop = async |set: &SetName| {
        if !named && cloud.describe_set(set.as_str()).await?.is_none() {
            return output::print(&format!("{set}: the set does not exist.\n"));
        }
        output::print(&describe(set, &engine.stop(set).await?))
    };
    let results = join_all(sets.iter().map(stop)).await;
    Problems::check(results.into_iter().filter_map(Result::err).flat_map(|problems| problems.0).collect())?;
    Ok(Exit::Done)
}

/// A manifest says where the sets are. On a bad night it may be half edited, so `--admin-region` can stand in for it.
fn manifest(context: &Context) -> Result<Option<Draft>, Problems> {
    if context.flags.file.is_none() && !context.manifest_path().exists() {
        return Ok(None);
    }
    match project::load_draft(context) {
        Ok(manifest) => Ok(Some(manifest)),
        Err(_) if context.flags.admin_region.is_some() => {
            output::note("The manifest cannot be read, so it is ignored.");
            Ok(None)
        }
        Err(mut problems) => {
            let hint = "to stop without it, add --admin-region REGION, and --call-as if you are a delegate";
            problems.0.push(Problem::new("the manifest cannot say where the stack sets are").hint(hint));
            Err(problems)
        }
    }
}

fn describe(set: &SetName, operations: &[OperationSummary]) -> String {
    if operations.is_empty() {
        return format!("{set}: no operation is running.\n");
    }
    let line = |operation: &OperationSummary| {
        let end = match operation.status {
            OperationStatus::Stopped => "is stopped",
            OperationStatus::Succeeded => "succeeded before it could be stopped",
            OperationStatus::Failed => "failed before it could be stopped",
            _ => "was asked to stop",
        };
        format!("{set}: operation {} {end}.\n", printable(&operation.id))
    };
    operations.iter().map(line).collect()
}
