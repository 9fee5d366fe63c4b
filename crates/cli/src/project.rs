//! The manifest, loaded, with the connection that it names.

use std::path::Path;

use stackfleet_aws::Connection;
use stackfleet_core::{Notice, Options, Problem, Problems, Request};
use stackfleet_engine::cloud::SharedCloud;
use stackfleet_manifest::{Builtins, Inputs, Manifest};

use crate::args::assignments;
use crate::context::Context;

pub struct Project {
    pub request: Request,
    pub cloud: SharedCloud,
    warnings: Vec<Notice>,
}

impl Project {
    pub async fn open(context: &Context, options: Options) -> Result<Self, Problems> {
        let mut manifest = load(context, Builtins::default())?;
        let cloud = context.connect(connection(&manifest)).await?;
        let mut builtins = Builtins::default();
        if manifest.needs.partition {
            builtins.partition = Some(cloud.identity().await?.partition);
        }
        if manifest.needs.organization {
            builtins.organization = Some(cloud.organization().await?);
        }
        if manifest.needs.partition || manifest.needs.organization {
            manifest = load(context, builtins)?;
        }
        let mut left_out = declared_names(&manifest.request);
        if let Some(file) = options.only.iter().find(|name| !left_out.contains(name) && Path::new(name).is_file()) {
            let hint = format!("for a saved plan, write `apply --plan {file}`; for a manifest, `-f {file}`");
            return Err(Problem::new(format!("{file:?} is not declared, but it is a file")).hint(hint).into());
        }
        left_out.retain(|name| !options.only.is_empty() && !options.only.contains(name));
        let warnings = manifest.warnings.into_iter().filter(|warning| !left_out.contains(&warning.subject)).collect();
        Ok(Self { request: Request { options, ..manifest.request }, cloud, warnings })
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

/// The stack sets, then the ECS services.
pub fn declared_names(request: &Request) -> Vec<String> {
    let services = request.services.iter().map(|service| service.id.name());
    request.sets.iter().map(|set| set.name.to_string()).chain(services).collect()
}

pub fn connection(manifest: &Manifest) -> Connection {
    Connection { region: manifest.region.clone(), call_as: manifest.call_as, ..Connection::default() }
}

/// Makes no AWS call.
pub fn load(context: &Context, builtins: Builtins) -> Result<Manifest, Problems> {
    let path = context.manifest_path();
    if path.try_exists().is_ok_and(|exists| !exists) {
        return Err(Problem::new(format!("there is no manifest {}", path.display()))
            .hint("name one with -f FILE, or start one with `stackfleet init` or `stackfleet import`")
            .into());
    }
    let variables = &context.flags.variables;
    let env = std::env::vars_os().filter_map(|(name, value)| name.into_string().ok().zip(value.into_string().ok()));
    let inputs = Inputs {
        vars: assignments("--var", &variables.vars)?,
        var_files: variables.var_files.clone(),
        env: env.collect(),
        builtins,
    };
    Manifest::load(path, &inputs)
}
