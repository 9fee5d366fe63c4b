//! Decides what happens to one resource in one cell.

use std::collections::{BTreeSet, HashMap};

use stackfleet_document::Node;

use super::cause::{TEMPLATE, Tracer};
use super::classes::{Probe, Varying};
use super::difference::{Differ, Difference, Finding, Step};
use super::display;
use super::equality::{Accounts, Comparer};
use super::evaluate::Evaluator;
use super::resource::{Resource, has_policy};
use super::value::{Doubt, DoubtKind, Reference, Value};
use crate::schemas::{Trigger, is_custom};
use crate::syntax::{INLINE_MACRO, field, same};
use crate::template::NESTED_STACK;
use crate::{Action, Disposal, PropertyChange, Replacement, ResourceChange, TemplateError};

pub enum Stop {
    Failed(TemplateError),
    /// These resources must be judged first.
    Needs(Vec<String>),
}

impl From<TemplateError> for Stop {
    fn from(error: TemplateError) -> Self {
        Self::Failed(error)
    }
}

/// As much of a resource's change as matters to those that refer to it.
#[derive(Default, PartialEq, Eq, Hash)]
pub struct Fate {
    replacement: Replacement,
    updated_properties: BTreeSet<String>,
}

impl Fate {
    pub fn of(change: Option<&ResourceChange>) -> Self {
        let Some(change) = change.filter(|change| change.action == Action::Modify) else { return Self::default() };
        let properties = change.properties.iter().filter(|property| !property.attribute);
        Self {
            replacement: if change.is_destructive() { change.replacement } else { Replacement::No },
            updated_properties: properties
                .filter_map(|property| property.path.split(['.', '[']).next())
                .map(str::to_owned)
                .collect(),
        }
    }

    fn effect_on(&self, Reference { resource, attribute }: &Reference) -> Option<Finding> {
        // An update in place keeps the id, but moves an attribute that mirrors a property or counts versions.
        let moves = |attribute: &&str| {
            self.updated_properties.contains(attribute.split('.').next().unwrap_or(attribute))
                || (attribute.contains("Version") && !self.updated_properties.is_empty())
        };
        let (certainty, cause) = match (self.replacement, attribute.as_deref().filter(moves)) {
            (Replacement::Yes, _) => (Replacement::Yes, format!("{resource} is replaced")),
            (Replacement::No, None) => return None,
            (Replacement::No, Some(attribute)) => (Replacement::Maybe, format!("{resource}.{attribute} may change")),
            (unsure, _) => (unsure, format!("{resource} may be replaced")),
        };
        let doubt = (certainty == Replacement::Unknown)
            .then(|| DoubtKind::Concealed.because(format!("what happens to {resource} is unknown")));
        Some(Finding { certainty, cause: Some(cause), doubt, is_incidental: false })
    }
}

pub struct Judge<'a> {
    pub old: Option<&'a Evaluator<'a>>,
    pub new: Option<&'a Evaluator<'a>>,
    /// Set if a macro may rewrite any resource.
    pub macro_doubt: Option<&'a str>,
    pub fates: HashMap<String, Varying<Fate>>,
}

impl Judge<'_> {
    /// The change, without its cells; `None` if the resource stays as it is.
    pub fn judge(&self, id: &str, probe: &Probe) -> Result<Option<ResourceChange>, Stop> {
        let old = self.old.map_or(Ok(None), |side| Resource::evaluate(side, id, probe))?;
        let new = self.new.map_or(Ok(None), |side| Resource::evaluate(side, id, probe))?;
        if let Some((side, resource)) = self.new.zip(new.as_ref()) {
            let is_pending =
                |name: &&str| !self.fates.contains_key(*name) && side.declared("Resources", name).is_some();
            let pending: Vec<_> = resource.dependencies().into_iter().filter(is_pending).map(str::to_owned).collect();
            if !pending.is_empty() {
                return Err(Stop::Needs(pending));
            }
        }
        let change = match (old, new, self.old.zip(self.new)) {
            (Some(old), Some(new), Some(sides)) => {
                self.modification(&old, &new, &Tracer { old: sides.0, new: sides.1, probe })?
            }
            (Some(old), ..) => Some(ResourceChange {
                old_resource: Some(old.when_removed()),
                ..self.one_sided(id, Action::Remove, &old)
            }),
            (_, Some(new), _) => Some(self.one_sided(id, Action::Add, &new)),
            _ => None,
        };
        Ok(change.map(|change| ResourceChange { logical_id: id.to_owned(), ..change }))
    }

    fn one_sided(&self, id: &str, action: Action, resource: &Resource<'_>) -> ResourceChange {
        let mut unknown = Vec::from_iter(existence_note(resource));
        if action == Action::Add {
            let faults = resource.properties.doubts().into_iter().filter(|doubt| doubt.kind == DoubtKind::Broken);
            unknown.extend(faults.map(|doubt| doubt.reason));
        }
        if resource.kind.starts_with("Fn::") {
            unknown.extend(resource.properties.doubt().map(|doubt| doubt.reason));
        }
        let cause = match self.old.zip(self.new) {
            Some((old, new)) => existence_cause(old.declared("Resources", id), new.declared("Resources", id)),
            None if action == Action::Add => "the instance is created".to_owned(),
            None => "the instance is deleted".to_owned(),
        };
        let iam = resource.is_iam() || has_policy(&resource.properties);
        ResourceChange {
            resource_type: resource.kind.to_owned(),
            action,
            cause,
            iam,
            unknown,
            ..ResourceChange::default()
        }
    }

    fn differences<'v>(&self, old: &'v Value, new: &'v Value, tracer: &Tracer<'_>) -> Vec<Difference<'v>> {
        let probe = tracer.probe;
        let follow = |to: &Reference| probe.read(self.fates.get(&to.resource)?).effect_on(to);
        let comparer = Comparer { fleet: tracer.new.fleet, probe, accounts: Accounts::Named };
        let mut differ = Differ { comparer, follow: &follow, found: Vec::new() };
        differ.walk(&mut Vec::new(), old, new);
        differ.found
    }

    fn modification(
        &self,
        old: &Resource<'_>,
        new: &Resource<'_>,
        tracer: &Tracer<'_>,
    ) -> Result<Option<ResourceChange>, TemplateError> {
        let mut properties = self.differences(&old.properties, &new.properties, tracer);
        let mut attributes = self.differences(&old.attributes, &new.attributes, tracer);
        let is_updated = properties.iter().any(|difference| !difference.finding.is_incidental);
        properties.retain(|_| is_updated);
        attributes.retain(|difference| is_updated || !difference.finding.is_incidental);

        let mut verdict = Verdict::default();
        verdict.note_type(old, new);
        verdict.note_existence(old, new);
        if properties.is_empty() && attributes.is_empty() && verdict.causes.is_empty() {
            return Ok(None);
        }

        let triggers = if is_updated { verdict.triggers(new.kind, tracer) } else { None };
        for difference in &properties {
            let effect = triggers.as_ref().map_or(Replacement::Unknown, |triggers| difference.effect(triggers));
            let sources = [old, new].map(|side| field(side.node, "Properties"));
            verdict.note_difference(difference, Some(effect), sources, tracer)?;
        }
        for difference in &attributes {
            verdict.note_difference(difference, None, [Some(old.node), Some(new.node)], tracer)?;
        }
        if let Some(reason) = self.macro_doubt {
            verdict.may_be_lost(reason.to_owned());
            verdict.replacement = Replacement::Unknown;
        }
        let iam = old.is_iam() || new.is_iam() || properties.iter().any(touches_policy);
        Ok(Some(verdict.finish(old, new, iam)))
    }
}

fn touches_policy(difference: &Difference<'_>) -> bool {
    difference.path.contains(&Step::Key("Statement")) || has_policy(difference.old) || has_policy(difference.new)
}

fn existence_note(resource: &Resource<'_>) -> Option<String> {
    let condition = resource.exists.as_opaque()?;
    Some(format!("it exists only where condition {} holds: {}", condition.shown, condition.doubt.reason))
}

fn existence_cause(old: Option<&Node>, new: Option<&Node>) -> String {
    let [old, new] = [old, new].map(|resource| resource.and_then(|resource| field(resource, "Condition")));
    match new.and_then(|name| name.as_str()) {
        Some(name) if same(old, new) => format!("condition {name}"),
        _ => TEMPLATE.to_owned(),
    }
}

/// The findings about a resource that exists, or may exist, both before and after.
#[derive(Default)]
struct Verdict {
    replacement: Replacement,
    may_be_replaced: bool,
    may_be_removed: bool,
    causes: BTreeSet<String>,
    unknown: BTreeSet<String>,
    properties: Vec<PropertyChange>,
}

impl Verdict {
    fn doubt(&mut self, reason: String) {
        self.replacement = self.replacement.max(Replacement::Unknown);
        self.unknown.insert(reason);
    }

    fn may_be_lost(&mut self, reason: String) {
        self.doubt(reason);
        self.may_be_replaced = true;
    }

    fn note_type(&mut self, old: &Resource<'_>, new: &Resource<'_>) {
        if old.kind != new.kind {
            (self.replacement, self.may_be_replaced) = (Replacement::Yes, true);
            let cause = "its type changes, which CloudFormation refuses: give it a new logical id".to_owned();
            self.causes.insert(cause.clone());
            let (old, new) = (Some(old.kind.to_owned()), Some(new.kind.to_owned()));
            let path = "Type".to_owned();
            self.properties.push(PropertyChange {
                path,
                attribute: true,
                old,
                new,
                replacement: Replacement::Yes,
                cause,
                varies: false,
            });
        } else if new.kind == NESTED_STACK {
            self.causes.insert("a nested stack is updated with its parent".to_owned());
            self.may_be_lost("the template of a nested stack is not read".to_owned());
        }
    }

    fn note_existence(&mut self, old: &Resource<'_>, new: &Resource<'_>) {
        let drifts = |doubt: Doubt| doubt.kind == DoubtKind::DriftsWithStack;
        if old.exists != new.exists || new.exists.doubt().is_some_and(drifts) {
            self.causes.insert(existence_cause(Some(old.node), Some(new.node)));
            self.replacement = self.replacement.max(Replacement::Unknown);
            self.may_be_removed = new.exists.as_truth().is_none();
        }
        self.unknown.extend(existence_note(new).or_else(|| existence_note(old)));
    }

    /// `None` if there is no telling which properties replace this type.
    fn triggers(&mut self, kind: &str, tracer: &Tracer<'_>) -> Option<Vec<Trigger>> {
        let reason = match tracer.new.fleet.question.schemas.triggers(kind) {
            _ if is_custom(kind) => "the provider of a custom resource decides whether to replace it".to_owned(),
            // Their own doubts say why.
            _ if kind == NESTED_STACK || kind.starts_with("Fn::") => return None,
            Some(triggers) => return Some(triggers),
            None => format!("there is no schema for {kind}"),
        };
        self.may_be_lost(reason);
        None
    }

    /// `effect` is what the schema says of a property; an attribute has none.
    fn note_difference(
        &mut self,
        difference: &Difference<'_>,
        effect: Option<Replacement>,
        [old_source, new_source]: [Option<&Node>; 2],
        tracer: &Tracer<'_>,
    ) -> Result<(), TemplateError> {
        let Finding { certainty, cause, doubt, .. } = &difference.finding;
        // A macro or a loop in place of all the properties can change even a type that nothing is known to replace.
        let is_whole = difference.path.is_empty();
        let replacement = if is_whole { Replacement::Unknown } else { effect.unwrap_or_default().min(*certainty) };
        self.replacement = self.replacement.max(replacement);
        self.may_be_replaced |= replacement != Replacement::No;
        match doubt {
            Some(doubt) if doubt.kind > DoubtKind::Untold || replacement != Replacement::No => {
                self.doubt(doubt.reason.clone())
            }
            None if replacement == Replacement::Unknown && self.unknown.is_empty() => {
                self.doubt(format!("what {} holds is not known", difference.path_text()));
            }
            _ => {}
        }
        let causes = match cause {
            Some(cause) => BTreeSet::from([cause.clone()]),
            None => tracer.trace(old_source, new_source, &difference.path)?,
        };
        let (old, new) = display::pair(difference.old, difference.new);
        let path = if is_whole { "Properties".to_owned() } else { difference.path_text() };
        let attribute = is_whole || effect.is_none();
        self.properties.push(PropertyChange {
            path,
            attribute,
            old,
            new,
            replacement,
            cause: listed(&causes),
            varies: false,
        });
        self.causes.extend(causes);
        Ok(())
    }

    fn finish(mut self, old: &Resource<'_>, new: &Resource<'_>, iam: bool) -> ResourceChange {
        let disposals =
            [self.may_be_replaced.then(|| new.when_replaced()), self.may_be_removed.then(|| old.when_removed())];
        let is_opaque = matches!(new.kind, NESTED_STACK | INLINE_MACRO);
        self.properties.sort_by_key(|property| std::cmp::Reverse(property.replacement));
        ResourceChange {
            resource_type: new.kind.to_owned(),
            replacement: self.replacement,
            cause: listed(&self.causes),
            old_resource: disposals
                .into_iter()
                .flatten()
                .min()
                .map(|worst| if is_opaque { Disposal::Unknown } else { worst }),
            iam,
            unknown: self.unknown.into_iter().collect(),
            properties: self.properties,
            ..ResourceChange::default()
        }
    }
}

fn listed(causes: &BTreeSet<String>) -> String {
    causes.iter().map(String::as_str).collect::<Vec<_>>().join(", ")
}
