//! What one set takes from others: their outputs, and their place in the order of auto-deployment.

use std::collections::{BTreeMap, BTreeSet};

use super::outputs::OutputFinder;
use crate::diagnostic::{Problem, Refusal};
use crate::model::{Directory, PermissionModel, Request, SetName, SetSpec};
use crate::plan::SetPlan;
use crate::reading::{Need, SetReading};
use crate::resolve::{DesiredSet, Outputs, Precedence};

#[derive(Clone, Debug, Default)]
pub struct Links {
    pub outputs: Outputs,
    pub auto_deploy_after: BTreeMap<SetName, Precedence>,
    pub refusals: Vec<Refusal>,
}

/// A set that this run has yet to apply, with its plan if the one that is linked uses its outputs.
pub(super) struct Upcoming<'a> {
    pub spec: &'a SetSpec,
    pub planned: Option<(&'a DesiredSet, &'a SetPlan)>,
}

/// The links are whole only if nothing was added to `needs`. They lack the outputs that differ by instance, since the
/// instances are not yet known.
pub(super) fn find_links<'a>(
    request: &Request,
    reading: &SetReading,
    directory: &Directory,
    upcoming: &dyn Fn(&SetName) -> Option<Upcoming<'a>>,
    needs: &mut BTreeSet<Need>,
) -> Result<Links, Problem> {
    let (spec, mut links) = (&reading.spec, Links::default());
    let mut finder = OutputFinder::new(request, reading, directory, upcoming);
    for output in spec.outputs().filter(|_| !spec.is_absent()).filter_map(|output| output.of(None)) {
        finder.link(&output, &mut links)?;
    }
    needs.extend(finder.needs());
    let dependencies = spec.dependencies();
    for other in request.sets.iter().filter(|_| auto_deploys(spec) == Some(true)) {
        let declared = upcoming(&other.name).and_then(|set| auto_deploys(set.spec));
        let precedence = match reading.other_sets.definitions.get(&other.name) {
            _ if !dependencies.contains(&other.name) || declared == Some(false) => Precedence::Unrelated,
            Some(Some(live)) if live.auto_deployment.enabled => Precedence::After(live.arn.clone()),
            Some(_) if declared.is_some() => Precedence::Pending,
            Some(_) => Precedence::Unrelated,
            None => {
                needs.insert(Need::Definition(other.name.clone()));
                continue;
            }
        };
        links.auto_deploy_after.insert(other.name.clone(), precedence);
    }
    Ok(links)
}

/// `None` when the declaration has no say.
fn auto_deploys(spec: &SetSpec) -> Option<bool> {
    let definition = spec.ownership.definition.as_ref()?;
    if spec.removes_set() || definition.permission_model == Some(PermissionModel::SelfManaged) {
        return Some(false);
    }
    definition.auto_deployment.map(|auto| auto.enabled)
}
