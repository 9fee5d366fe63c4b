//! A loaded manifest.

use std::collections::BTreeSet;
use std::path::PathBuf;

use stackfleet_core::diagnostic::Notice;
use stackfleet_core::model::{CallAs, Region, Request};
use stackfleet_core::resolve::unread_ssm_parameters;

/// A manifest with no placeholder in it, whose request is fit for the engine.
#[derive(Clone, Debug)]
pub struct Manifest {
    /// With default `options`.
    pub request: Request,
    pub region: Option<Region>,
    pub call_as: CallAs,
    pub warnings: Vec<Notice>,
    /// The manifest's folder, which its paths are relative to.
    pub directory: PathBuf,
    /// Those that it was loaded with.
    pub(crate) ssm_variables: BTreeSet<String>,
}

impl Manifest {
    /// Every SSM parameter that a run of all its sets reads, for variables and for values.
    pub fn ssm_parameters(&self) -> BTreeSet<String> {
        &self.ssm_variables | &unread_ssm_parameters(&self.request.sets)
    }

    /// The stack sets, then the ECS services.
    pub fn declared_names(&self) -> Vec<String> {
        let services = self.request.services.iter().map(|service| service.id.name());
        self.request.sets.iter().map(|set| set.name.to_string()).chain(services).collect()
    }
}
