//! Keeps NoEcho overrides out of text from AWS that the engine has not cleared: it knows no values in a destroy, and
//! never sees the provider's own listing.

use stackfleet_core::model::{ObservedDefinition, Secret, Secrets};

use super::arguments::overrides;
use super::summaries::Instances;
use crate::plugin::Value;

pub fn secrets_of(resources: &[&Value], set: &ObservedDefinition) -> Secrets {
    let values = resources.iter().flat_map(|resource| overrides(resource));
    Secrets::among(values.map(|(key, text)| (key, Secret::new(text))), |key| set.hides(key))
}

pub fn mask_reasons(secrets: &Secrets, mut instances: Instances) -> Instances {
    for reason in instances.0.values_mut().filter_map(|observed| observed.reason.as_mut()) {
        *reason = secrets.mask(reason).into();
    }
    instances
}
