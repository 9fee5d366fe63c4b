//! Which of a request's sets and services a run works on.

use std::sync::Arc;

use super::dependencies::dependency_order;
use crate::diagnostic::{Problem, Problems};
use crate::model::{Presence, Request, ServiceSpec, SetSpec};

/// The sets of this run, dependencies first.
pub fn chosen_sets(request: &Request) -> Result<Vec<Arc<SetSpec>>, Problems> {
    let options = &request.options;
    let sets = request.sets.iter().map(|set| set.name.to_string());
    let declared: Vec<String> = sets.chain(request.services.iter().map(|service| service.id.name())).collect();
    let unknown = |name: &String| {
        Problem::new(format!("{name:?} is not declared")).hint(match &declared[..] {
            [] => "the manifest declares nothing".to_owned(),
            _ => format!("the manifest declares {}", declared.join(", ")),
        })
    };
    Problems::check(options.only.iter().filter(|name| !declared.contains(name)).map(unknown).collect())?;
    let is_chosen = |set: &&SetSpec| options.only.is_empty() || options.only.contains(&set.name.to_string());
    let as_run = |set: &SetSpec| {
        Arc::new(SetSpec { presence: if options.destroy { Presence::Absent } else { set.presence }, ..set.clone() })
    };
    Ok(dependency_order(&request.sets)?.into_iter().filter(is_chosen).map(as_run).collect())
}

/// A service has no cells, so a narrowed run takes it only by name; and its placement is never destroyed.
pub fn chosen_services(request: &Request) -> Vec<&ServiceSpec> {
    let options = &request.options;
    let is_whole_run = options.only.is_empty() && !options.is_narrowed();
    let is_chosen =
        |service: &&ServiceSpec| !options.destroy && (is_whole_run || options.only.contains(&service.id.name()));
    request.services.iter().filter(is_chosen).collect()
}
