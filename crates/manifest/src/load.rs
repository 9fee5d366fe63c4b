//! The two ways to load a manifest: as a draft, before AWS has told the built-in variables, and for a run.

use std::path::Path;

use stackfleet_core::diagnostic::{Notice, Problem, Problems};
use stackfleet_core::model::{Admin, CallAs, Region, ServiceId, SetName, SetSpec, partition_of};
use stackfleet_core::resolve::{check_template_size, forecast_offline};

use crate::{Inputs, Manifest, Needs};

/// A manifest in which placeholders may stand for built-in variables. It is good for validating and connecting, and
/// keeps its request to itself, so that no placeholder can be deployed.
#[derive(Debug)]
pub struct Draft {
    manifest: Manifest,
    needs: Needs,
}

impl Draft {
    /// Reads the manifest and the files that it names, and reports every fault that shows without AWS.
    pub fn load(path: &Path, inputs: &Inputs) -> Result<Self, Problems> {
        crate::read::manifest(path, inputs).map(|(manifest, needs)| Self { manifest, needs })
    }

    /// The manifest itself if it holds no placeholder, and else what to load it again with.
    pub fn resolved(self) -> Result<Manifest, Needs> {
        if self.needs == Needs::default() { Ok(self.manifest) } else { Err(self.needs) }
    }

    pub fn region(&self) -> Option<&Region> {
        self.manifest.region.as_ref()
    }

    pub fn call_as(&self) -> CallAs {
        self.manifest.call_as
    }

    pub fn admin(&self) -> &Admin {
        &self.manifest.request.admin
    }

    pub fn warnings(&self) -> &[Notice] {
        &self.manifest.warnings
    }

    /// The deployments that can be seen to fail with no AWS call.
    pub fn forecast(&self) -> Vec<Notice> {
        // What `regions: all` stands for is known only of AWS's usual partition.
        let is_usual = self.region().is_none_or(|region| partition_of(region) == "aws");
        let is_known = |set: &&SetSpec| is_usual || set.targets.iter().all(|target| !target.all_regions);
        let sets = Vec::from_iter(self.manifest.request.sets.iter().filter(is_known).cloned());
        forecast_offline(&sets, &|text| self.needs.may_stand_in(text))
    }

    /// As if every set were new. A run refuses a large template only where it must send it, so a live set that has one
    /// can be planned with no bucket.
    pub fn check_template_sizes(&self) -> Result<(), Problems> {
        let fault = |set: &SetSpec| Some(check_template_size(set, self.admin()).err()?.at(set.as_place()));
        Problems::check(self.manifest.request.sets.iter().filter(|set| !set.is_absent()).filter_map(fault).collect())
    }

    pub fn sets(&self) -> impl ExactSizeIterator<Item = &SetName> {
        self.manifest.request.sets.iter().map(|set| &set.name)
    }

    pub fn services(&self) -> impl ExactSizeIterator<Item = &ServiceId> {
        self.manifest.request.services.iter().map(|service| &service.id)
    }

    /// The stack sets, then the ECS services.
    pub fn declared_names(&self) -> Vec<String> {
        self.manifest.declared_names()
    }
}

impl Manifest {
    /// As [`Draft::load`], but `inputs` must hold every built-in variable and SSM variable that the manifest uses.
    pub fn load(path: &Path, inputs: &Inputs) -> Result<Self, Problems> {
        Draft::load(path, inputs)?.resolved().map_err(|_| {
            Problem::new(format!("{} uses a variable that was not read from AWS", path.display()))
                .hint("the file may have changed while it was being read: run again")
                .into()
        })
    }
}
