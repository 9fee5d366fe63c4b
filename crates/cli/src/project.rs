//! The manifest, loaded, with the connection that it names.

use std::path::Path;

use stackfleet_aws::Connection;
use stackfleet_core::diagnostic::{Notice, Place, Problem, Problems};
use stackfleet_core::model::{Options, Request, no_such_ssm_parameter};
use stackfleet_engine::cloud::SharedCloud;
use stackfleet_manifest::{Draft, Inputs, Manifest, Needs};

use crate::args::assignments;
use crate::context::Context;

pub struct Project {
    pub request: Request,
    pub cloud: SharedCloud,
    warnings: Vec<Notice>,
}

impl Project {
    pub async fn open(context: &Context, options: Options) -> Result<Self, Problems> {
        let (manifest, cloud) = resolve(context, load_draft(context)?).await?;
        let mut left_out = manifest.declared_names();
        if let Some(file) = options.only.iter().find(|name| !left_out.contains(name) && Path::new(name).is_file()) {
            let hint = format!("for a saved plan, write `apply --plan {file}`; for a manifest, `-f {file}`");
            return Err(Problem::new(format!("{file:?} is not declared, but it is a file")).hint(hint).into());
        }
        left_out.retain(|name| !options.only.is_empty() && !options.only.contains(name));
        let warnings = manifest.warnings.into_iter().filter(|warning| !left_out.contains(&warning.subject)).collect();
        Ok(Self { request: Request { options, ..manifest.request }, cloud, warnings })
    }

    /// For a command that can do without a manifest. One that is there must load.
    pub async fn open_if_any(context: &Context, options: Options) -> Result<Self, Problems> {
        if context.has_manifest() {
            return Self::open(context, options).await;
        }
        let cloud = context.connect(Connection::default()).await?;
        Ok(Self { request: Request { options, ..Request::default() }, cloud, warnings: Vec::new() })
    }

    /// Adds the manifest's own warnings, except those that the engine has given too.
    pub fn add_warnings(&self, warnings: &mut Vec<Notice>) {
        for warning in &self.warnings {
            if !warnings.contains(warning) {
                warnings.push(warning.clone());
            }
        }
    }
}

/// Connects as the manifest says, and reads what it still needs.
pub async fn resolve(context: &Context, draft: Draft) -> Result<(Manifest, SharedCloud), Problems> {
    let cloud = context.connect(connection(&draft)).await?;
    let manifest = match draft.resolved() {
        Ok(manifest) => manifest,
        Err(needs) => load_with_builtins(context, &cloud, needs).await?,
    };
    Ok((manifest, cloud))
}

/// Reads what the manifest's variables need of AWS, and loads it again. An SSM parameter's name may hold a variable, so
/// that can take a few rounds.
pub async fn load_with_builtins(
    context: &Context,
    cloud: &SharedCloud,
    mut needs: Needs,
) -> Result<Manifest, Problems> {
    let mut inputs = inputs(context)?;
    loop {
        meet(needs, cloud, &mut inputs).await?;
        match Draft::load(context.manifest_path(), &inputs)?.resolved() {
            Ok(manifest) => return Ok(manifest),
            Err(more) => needs = more,
        }
    }
}

async fn meet(needs: Needs, cloud: &SharedCloud, inputs: &mut Inputs) -> Result<(), Problems> {
    if needs.partition {
        inputs.builtins.partition = Some(cloud.identity().await?.partition);
    }
    if needs.organization {
        inputs.builtins.organization = Some(cloud.organization().await?);
    }
    if !needs.ssm.is_empty() {
        let at_key = |problem: Problem| problem.at(Place::argument("vars_from_ssm"));
        inputs.ssm.extend(cloud.ssm_parameters(&needs.ssm, false).await.map_err(|error| at_key(error.problem))?);
        let missing = needs.ssm.iter().filter(|name| !inputs.ssm.contains_key(*name));
        Problems::check(missing.map(|name| at_key(no_such_ssm_parameter(name, cloud.region()))).collect())?;
    }
    Ok(())
}

pub fn connection(draft: &Draft) -> Connection {
    Connection { region: draft.region().cloned(), call_as: draft.call_as(), ..Connection::default() }
}

/// Makes no AWS call.
pub fn load_draft(context: &Context) -> Result<Draft, Problems> {
    let path = context.manifest_path();
    if path.try_exists().is_ok_and(|exists| !exists) {
        return Err(Problem::new(format!("there is no manifest {}", path.display()))
            .hint("name one with -f FILE, or start one with `stackfleet init` or `stackfleet import`")
            .into());
    }
    Draft::load(path, &inputs(context)?)
}

fn inputs(context: &Context) -> Result<Inputs, Problem> {
    let variables = &context.flags.variables;
    let env = std::env::vars_os().filter_map(|(name, value)| name.into_string().ok().zip(value.into_string().ok()));
    Ok(Inputs {
        vars: assignments("--var", &variables.vars)?,
        var_files: variables.var_files.clone(),
        env: env.collect(),
        ..Inputs::default()
    })
}
