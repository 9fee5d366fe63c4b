//! Keeps NoEcho overrides out of text from AWS that the engine has not cleared: it knows no values in a destroy, and
//! never sees the provider's own listing.

use stackfleet_core::{MASK, ObservedDefinition, Problem, Problems};

use super::arguments::overrides;
use crate::plugin::Value;

/// Masking a shorter value would garble the text, and show what the value is.
const SHORTEST: usize = 3;

/// The hidden overrides of a resource, by key.
pub fn hidden<'a>(resource: &'a Value, set: &ObservedDefinition) -> impl Iterator<Item = (&'a String, &'a str)> {
    overrides(resource).filter(|(key, _)| set.parameters.get(*key).is_some_and(Option::is_none))
}

pub struct Secrets<'a>(Vec<&'a str>);

impl<'a> Secrets<'a> {
    pub fn of(resources: &[&'a Value], set: &ObservedDefinition) -> Self {
        let values = resources.iter().flat_map(|resource| hidden(resource, set)).map(|(_, text)| text);
        let mut values: Vec<&str> = values.filter(|text| text.len() >= SHORTEST).collect();
        values.sort_by_key(|text| std::cmp::Reverse(text.len()));
        Self(values)
    }

    pub fn mask(&self, text: &str) -> String {
        self.0.iter().fold(text.to_owned(), |text, secret| text.replace(secret, MASK))
    }

    pub fn mask_all(&self, problems: Problems) -> Problems {
        let mask = |problem: Problem| Problem { message: self.mask(&problem.message), ..problem };
        Problems(problems.0.into_iter().map(mask).collect())
    }
}
