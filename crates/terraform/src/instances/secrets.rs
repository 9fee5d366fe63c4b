//! Keeps NoEcho overrides out of text from AWS that the engine has not cleared: it knows no values in a destroy, and
//! never sees the provider's own listing.

use stackfleet_core::{ObservedDefinition, Problem, Problems, redact};

use super::arguments::overrides;
use crate::plugin::Value;

/// The hidden overrides of a resource, by key.
pub fn hidden<'a>(resource: &'a Value, set: &ObservedDefinition) -> impl Iterator<Item = (&'a String, &'a str)> {
    overrides(resource).filter(|(key, _)| set.parameters.get(*key).is_some_and(Option::is_none))
}

pub struct Secrets<'a>(Vec<&'a str>);

impl<'a> Secrets<'a> {
    pub fn of(resources: &[&'a Value], set: &ObservedDefinition) -> Self {
        let values = resources.iter().flat_map(|resource| hidden(resource, set)).map(|(_, text)| text);
        Self(values.collect())
    }

    pub fn mask(&self, text: &str) -> String {
        redact(text, self.0.iter().copied())
    }

    pub fn mask_all(&self, problems: Problems) -> Problems {
        let mask = |problem: Problem| Problem { message: self.mask(&problem.message), ..problem };
        Problems(problems.0.into_iter().map(mask).collect())
    }
}
