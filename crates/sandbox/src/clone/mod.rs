//! Copies what a manifest's plans read into a simulator. It makes no write call.
//!
//! The manifest is planned first, on the original. That plan's readings tell which other sets, outputs, results and
//! objects matter, so this module need not know the planner's reasons.

mod organization;
mod sets;
mod sources;

use std::collections::BTreeMap;

use stackfleet_core::diagnostic::Problems;
use stackfleet_core::model::{Request, Secrets};
use stackfleet_engine::cloud::{Cloud, SharedCloud};
use stackfleet_engine::{Engine, Host};
use stackfleet_manifest::Manifest;
use stackfleet_sim::Simulator;

/// Reads in flight at once. The connection keeps to AWS's rates.
const WIDTH: usize = 16;

/// What is being read, and for a long list how much of it is done.
pub struct Progress<'a> {
    pub step: &'a str,
    pub done_of: Option<(usize, usize)>,
}

pub struct Copied {
    pub simulator: Simulator,
    pub accounts: usize,
    pub ous: usize,
    /// The number of instances of each set.
    pub sets: BTreeMap<String, usize>,
    /// Where the copy differs from the original.
    pub notes: Vec<String>,
}

/// The real side of a copy.
struct Original<'a> {
    cloud: &'a dyn Cloud,
    engine: Engine,
    /// To keep out of AWS's reasons.
    secrets: Secrets,
    report: &'a dyn Fn(Progress),
}

impl Original<'_> {
    fn begin(&self, step: &str) {
        (self.report)(Progress { step, done_of: None });
    }
}

pub async fn clone(
    cloud: &SharedCloud,
    host: Host,
    manifest: &Manifest,
    report: &dyn Fn(Progress),
) -> Result<Copied, Problems> {
    let engine = Engine::new(cloud.clone(), host);
    let mut original = Original { cloud: &**cloud, engine, secrets: Secrets::default(), report };
    original.begin("Planning, to learn what the manifest reads");
    let request = Request { counts_whole_sets: true, ..manifest.request.clone() };
    let prepared = original.engine.plan(&request).await?;
    original.secrets = prepared.secrets();
    let mut readings = prepared.into_readings();
    let wanted = sets::wanted(&mut readings);

    let mut copied = organization::copy(&original).await?;
    for (name, wanted) in wanted {
        sets::copy(&original, &name, wanted, &mut copied).await?;
    }
    original.begin("Reading the values that the sets use");
    sources::copy(&original, manifest, &readings, &copied.simulator).await?;
    Ok(copied)
}
