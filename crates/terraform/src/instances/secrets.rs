//! NoEcho overrides: when they are due although no reading shows it, and keeping them out of text from AWS that the
//! engine has not cleared. It knows no values in a destroy, and never sees the provider's own listing.

use std::collections::BTreeSet;

use stackfleet_core::diagnostic::Problems;
use stackfleet_core::model::{Cell, ObservedDefinition, Secret, Secrets};
use stackfleet_core::operation_id::OperationKind;
use stackfleet_core::reading::OLDER_OPERATIONS;

use super::arguments::{hidden, overrides};
use super::fleet::ConnectedResource;
use super::scope::Scope;
use super::summaries::Instances;
use crate::plugin::{Object, Value};
use crate::survey::Survey;

/// A parameter that has left the template may have been NoEcho, and an old failure may still quote its value.
pub fn secrets_of(resources: &[&Value], set: &ObservedDefinition) -> Secrets {
    let values = resources.iter().flat_map(|resource| overrides(resource));
    let is_shown = |key: &str| set.parameters.get(key).is_some_and(Option::is_some);
    Secrets::among(values.map(|(key, text)| (key, Secret::new(text))), |key| !is_shown(key))
}

/// The declared cells that are new to the resource, and hold someone else's value for one of its hidden overrides.
pub fn inherited(survey: &Survey, scope: &Scope, resource: &Value, set: &ObservedDefinition) -> BTreeSet<Cell> {
    let keys: Vec<&String> = hidden(resource, set).map(|(key, _)| key).collect();
    &survey.cells(|cell| cell.declared && keys.iter().any(|key| cell.overrides.contains_key(*key))) - &scope.cells
}

/// Whether the hidden values must be sent for the sake of `inherited`, of which other resources have `dropped` some.
///
/// Moving in from another tool deploys nothing, so an import or a move takes the values to be right, and so does a
/// create on a set where stackfleet has never sent any. Otherwise they may be those of another resource, or of a create
/// that failed.
pub async fn are_due(
    fleet: &ConnectedResource,
    prior: &Object,
    inherited: &BTreeSet<Cell>,
    dropped: &BTreeSet<Cell>,
) -> Result<bool, Problems> {
    if inherited.is_empty() {
        return Ok(false);
    }
    if Scope::of(prior)?.is_some() || !inherited.is_disjoint(dropped) {
        return Ok(true);
    }
    if !prior.value.is_null() {
        return Ok(false);
    }
    let history = fleet.cloud.list_operations(fleet.arguments.set.as_str(), OLDER_OPERATIONS).await?;
    Ok(history.iter().any(|operation| OperationKind::of(&operation.id) == Some(OperationKind::Put)))
}

pub fn mask_reasons(secrets: &Secrets, mut instances: Instances) -> Instances {
    for reason in instances.0.values_mut().filter_map(|observed| observed.reason.as_mut()) {
        *reason = secrets.mask(reason).into();
    }
    instances
}
