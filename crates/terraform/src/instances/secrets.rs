//! Keeps NoEcho overrides out of text from AWS that the engine has not cleared: it knows no values in a destroy, and
//! never sees the provider's own listing.

use stackfleet_core::{ObservedDefinition, Problems, redact};

use super::arguments::hidden;
use super::summaries::Instances;
use crate::plugin::Value;

pub struct Secrets<'a>(Vec<&'a str>);

impl<'a> Secrets<'a> {
    pub fn of(resources: &[&'a Value], set: &ObservedDefinition) -> Self {
        let values = resources.iter().flat_map(|resource| hidden(resource, set)).map(|(_, text)| text);
        Self(values.collect())
    }

    pub fn mask_reasons(&self, mut instances: Instances) -> Instances {
        for reason in instances.0.values_mut().filter_map(|observed| observed.reason.as_mut()) {
            *reason = redact(reason, self.0.iter().copied()).into();
        }
        instances
    }

    pub fn mask_all(&self, problems: Problems) -> Problems {
        problems.redacted(self.0.iter().copied())
    }
}
