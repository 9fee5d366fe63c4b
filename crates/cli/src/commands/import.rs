//! `stackfleet import`.

use std::path::{Path, PathBuf};

use stackfleet_aws::Connection;
use stackfleet_core::diagnostic::{Problem, Problems};
use stackfleet_engine::cloud::SharedCloud;
use stackfleet_import::cfct::{Configuration, likeness_to_home};
use stackfleet_import::terraform::State;
use stackfleet_import::{Import, Imported, parse_names, templates_to_write};

use crate::context::Context;
use crate::{Exit, files, output};

#[derive(clap::Args)]
#[command(group = clap::ArgGroup::new("what").required(true))]
pub struct Args {
    /// Stack sets by name, and ECS services as CLUSTER/SERVICE
    #[arg(value_name = "NAME", group = "what")]
    names: Vec<String>,
    /// Every stack set in the region but those that an AWS service manages, and every ECS service that has placement
    #[arg(long, group = "what")]
    all: bool,
    /// The stack sets, instances and ECS services of a Terraform state file
    #[arg(long, value_name = "STATE", group = "what")]
    from_terraform: Option<PathBuf>,
    /// The stack sets of a Customizations for Control Tower configuration: its folder, or its manifest
    #[arg(long, value_name = "DIR", group = "what")]
    from_cfct: Option<PathBuf>,
    /// The S3 bucket to record for templates over 51,200 bytes
    #[arg(long, value_name = "BUCKET")]
    template_bucket: Option<String>,
}

pub async fn run(args: Args, context: &Context) -> Result<Exit, Problems> {
    let imported = match &args.from_cfct {
        Some(path) => {
            let configuration = Configuration::load(path)?;
            let import = Import::new(cfct_home(&configuration, context).await?, context.host()).await?;
            import.finish_from_cfct(&configuration, context.directory(), args.template_bucket).await?
        }
        None => from_aws(args, context).await?,
    };
    save_templates(context.directory(), imported.templates)?;
    imported.notes.iter().for_each(|note| output::note(&format!("note: {note}")));
    output::print(&imported.manifest)?;
    Ok(Exit::Done)
}

async fn from_aws(args: Args, context: &Context) -> Result<Imported, Problems> {
    let (sets, services) = parse_names(&args.names)?;
    let state = args.from_terraform.as_deref().map(State::load).transpose()?;
    let cloud = context.connect(state.as_ref().map_or_else(Connection::default, connection)).await?;
    let mut import = Import::new(cloud, context.host()).await?;
    match &state {
        Some(state) => import.add_from_state(state).await?,
        None if args.all => import.add_everything().await?,
        None => import.add_named(sets, services).await?,
    }
    Ok(import.finish(args.template_bucket))
}

/// The configuration's `region` is usually where CfCT runs, but need not be. In the wrong one every set would seem new,
/// so it is weighed against the region of the AWS configuration.
async fn cfct_home(configuration: &Configuration, context: &Context) -> Result<SharedCloud, Problems> {
    let named = context.connect(Connection { region: configuration.region.clone(), ..Connection::default() }).await?;
    let usual = context.connect(Connection::default()).await.ok();
    let Some(usual) = usual.filter(|usual| usual.region() != named.region()) else { return Ok(named) };
    let likeness = async |cloud: &SharedCloud| likeness_to_home(&cloud.list_sets().await.unwrap_or_default());
    Ok(if likeness(&named).await > likeness(&usual).await { named } else { usual })
}

fn save_templates(folder: &Path, templates: Vec<(String, String)>) -> Result<(), Problems> {
    for (path, body) in templates_to_write(folder, templates)? {
        files::create(&path, body.as_bytes()).map_err(|error| {
            Problem::new(format!("cannot write {}: {error}", path.display()))
                .hint("import in a folder that you can write to")
        })?;
    }
    Ok(())
}

/// The state settles the region only if all its sets live in one.
fn connection(state: &State) -> Connection {
    let homes = state.homes();
    let region = homes.first().filter(|_| homes.len() == 1).map(|home| (*home).clone());
    Connection { region, call_as: state.call_as(), ..Connection::default() }
}
