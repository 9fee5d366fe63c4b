//! Parameters and overrides. Any of them may be hidden, so no message here quotes one.

use std::collections::{BTreeMap, BTreeSet};

use stackfleet_core::diagnostic::Problem;
use stackfleet_core::model::{ObservedDefinition, Secret, Secrets, ValueSpec};

use crate::plugin::Type::{Number, Text};
use crate::plugin::{Block, Diagnostics, Field, Value};

/// The arguments that give one level's values.
pub struct Level {
    pub plain: &'static str,
    pub write_only: &'static str,
    pub versions: &'static str,
    pub kept: &'static str,
}

pub const PARAMETERS: Level =
    Level { plain: "parameters", write_only: "parameters_wo", versions: "parameter_versions", kept: "keep_parameters" };
pub const OVERRIDES: Level =
    Level { plain: "overrides", write_only: "overrides_wo", versions: "override_versions", kept: "keep_overrides" };

impl Level {
    pub fn arguments(&self) -> [&'static str; 4] {
        [self.plain, self.write_only, self.versions, self.kept]
    }

    pub fn add_to(&self, block: Block, description: &str) -> Block {
        block
            .optional(self.plain, Text.map(), description)
            .write_only(self.write_only, Text.map(), "NoEcho values that no plan or state holds. Each needs a version.")
            .optional(self.versions, Number.map(), "A version for each of these NoEcho values. Raise it to send one.")
            .optional(self.kept, Text.set(), "The keys that keep the value which AWS holds.")
    }

    /// `config` is the same block of the configuration. Versions count within their `source`, or else within their key.
    pub fn read(
        &self,
        block: &Field,
        config: &Value,
        source: Option<&str>,
        diagnostics: &mut Diagnostics,
    ) -> BTreeMap<String, ValueSpec> {
        let [plain, write_only, versions, kept] = self.arguments().map(|name| block.get(name));
        let write_only = Field { value: config.get(self.write_only), ..write_only };
        let mut values: BTreeMap<String, ValueSpec> = plain
            .entries()
            .map(|(key, entry)| (key.clone(), entry.string().map_or(ValueSpec::Previous, ValueSpec::text)))
            .collect();
        for (key, entry) in write_only.entries() {
            if values.contains_key(key) {
                entry.reject(self.given_twice(key), diagnostics);
            } else if versions.value.get(key).is_null() {
                let problem = Problem::new(format!("{key} has no version, so a new value would go unnoticed"));
                entry.reject(problem.hint(format!("add {} = {{ {key} = 1 }}", self.versions)), diagnostics);
            }
        }
        for (key, entry) in versions.entries() {
            let text = write_only.value.get(key).as_str().or(plain.value.get(key).as_str());
            let version = entry.whole_number(1..=u32::MAX, diagnostics);
            let name = source.unwrap_or(key).to_owned();
            values.insert(key.clone(), ValueSpec::Env { name, value: text.map(Secret::new), version });
        }
        for key in kept.strings::<Vec<_>>(diagnostics) {
            if values.insert(key.clone(), ValueSpec::Previous).is_some() {
                kept.reject(self.given_twice(&key), diagnostics);
            }
        }
        values
    }

    fn given_twice(&self, key: &str) -> Problem {
        let Self { plain, write_only, kept, .. } = self;
        Problem::new(format!("{key} is given twice"))
            .hint(format!("keep it in one of {plain}, {write_only} and {kept}"))
    }

    /// The values that have no version.
    fn unversioned<'a>(&self, block: &'a Value) -> impl Iterator<Item = (&'a String, &'a Value)> {
        let versions = block.get(self.versions);
        block.get(self.plain).entries().filter(|(key, _)| versions.get(key).is_null())
    }
}

fn levels(resource: &Value) -> impl Iterator<Item = (&'static Level, &Value)> {
    [(&PARAMETERS, resource)].into_iter().chain(resource.get("target").items().iter().map(|block| (&OVERRIDES, block)))
}

/// A parameter that has left the template may have been NoEcho, and an old failure may still quote its value.
pub fn secrets_of(resources: &[&Value], set: &ObservedDefinition) -> Secrets {
    let maps = resources.iter().flat_map(|resource| levels(resource));
    let entries =
        maps.flat_map(|(level, block)| block.get(level.plain).entries().chain(block.get(level.write_only).entries()));
    let values = entries.filter_map(|(key, value)| Some((key, Secret::new(value.as_str()?))));
    Secrets::among(values, |key| !set.parameters.get(key).is_some_and(Option::is_some))
}

pub fn has_unversioned_secret(resource: &Value, set: &ObservedDefinition) -> bool {
    levels(resource).any(|(level, block)| level.unversioned(block).any(|(key, _)| set.hides(key)))
}

/// Whether a hidden value with no version may have to reach an instance that has another. AWS does not show those
/// values, so only the state can tell.
///
/// A parameter is due when its text changes. An override is due when the targets change at all, unless every one of
/// them, old and new, has the same text for it. Say `staging` and `prod` have a token each, and an account moves from
/// one list to the other: no text has changed, and yet that account needs the other token.
pub fn may_have_new_secret(before: &Value, after: &Value, set: &ObservedDefinition) -> bool {
    let is_new = |(key, text): (&String, &Value)| set.hides(key) && before.get(PARAMETERS.plain).get(key) != text;
    let (old_targets, new_targets) = (before.get("target").items(), after.get("target").items());
    let has_rivals = |key: &String| {
        let gives = |target: &&Value| {
            [OVERRIDES.plain, OVERRIDES.versions].iter().any(|map| !target.get(map).get(key).is_null())
                || target.get(OVERRIDES.kept).items().contains(&Value::text(key))
        };
        let texts =
            old_targets.iter().chain(new_targets).filter(gives).map(|it| it.get(OVERRIDES.plain).get(key).as_str());
        texts.collect::<BTreeSet<_>>().len() > 1
    };
    let mut overridden = new_targets.iter().flat_map(|target| OVERRIDES.unversioned(target)).map(|(key, _)| key);
    PARAMETERS.unversioned(after).any(is_new)
        || (old_targets != new_targets && overridden.any(|key| set.hides(key) && has_rivals(key)))
}

#[cfg(test)]
mod tests {
    use super::*;

    fn resource(token: &str, targets: &[(&str, &str)]) -> Value {
        let target = |(account, token): &(&str, &str)| {
            Value::object([("accounts", Value::texts([account])), ("overrides", Value::text_map([("Token", token)]))])
        };
        let targets = Value::List(targets.iter().map(target).collect());
        Value::object([("parameters", Value::text_map([("Token", token)])), ("target", targets)])
    }

    #[test]
    fn a_hidden_value_is_due_when_it_changes_or_an_account_may_have_moved_to_another() {
        let set = ObservedDefinition { parameters: [("Token".to_owned(), None)].into(), ..Default::default() };
        let one = resource("set", &[("a", "staging")]);
        let two = resource("set", &[("a", "staging"), ("b", "prod")]);
        for (before, after, is_due) in [
            (&one, resource("new", &[("a", "staging")]), true),
            (&one, resource("set", &[("a", "new")]), true),
            (&one, resource("set", &[("a", "staging"), ("b", "staging")]), false),
            (&two, resource("set", &[("b", "staging"), ("a", "prod")]), true),
            (&two, two.clone(), false),
        ] {
            assert_eq!(may_have_new_secret(before, &after, &set), is_due, "{after:?}");
            assert!(!may_have_new_secret(before, &after, &ObservedDefinition::default()));
        }
    }
}
