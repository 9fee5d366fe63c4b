//! Decides what happens to one resource in one cell.

use std::collections::{BTreeSet, HashMap};

use super::cause::Tracer;
use super::classes::{Probe, Varying};
use super::difference::{Differ, Difference, Finding, Step};
use super::equality::{Comparer, Purpose};
use super::evaluate::Evaluator;
use super::in_place;
use super::resource::{Resource, has_policy};
use super::value::{DoubtKind, Reference, Value};
use super::verdict::{Verdict, existence_cause, existence_note};
use crate::syntax::field;
use crate::template::NESTED_STACK;
use crate::{Action, Replacement, ResourceChange, TemplateError};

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
    pub replacement: Replacement,
    /// Those that replace the resource, or may.
    pub replacing_properties: BTreeSet<String>,
    updated_properties: BTreeSet<String>,
    resource_type: String,
}

impl Fate {
    pub fn of(change: Option<&ResourceChange>) -> Self {
        let Some(change) = change.filter(|change| change.action == Action::Modify) else { return Self::default() };
        let at_least = |effect| {
            let properties =
                change.properties.iter().filter(|property| !property.attribute && property.replacement >= effect);
            properties.filter_map(|property| property.path.split(['.', '[']).next()).map(str::to_owned).collect()
        };
        Self {
            replacement: if change.may_be_lost() { change.replacement } else { Replacement::No },
            replacing_properties: at_least(change.replacement.max(Replacement::Maybe)),
            updated_properties: at_least(Replacement::No),
            resource_type: change.resource_type.clone(),
        }
    }

    fn effect_on(&self, Reference { resource, attribute }: &Reference) -> Option<Finding> {
        // An update in place keeps the id, but may move an attribute. Those of a nested stack are its outputs.
        let moves = |attribute: &&str| {
            self.resource_type == NESTED_STACK
                || in_place::moves(&self.resource_type, attribute, &self.updated_properties)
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
        let evaluate = |side| Resource::evaluate(side, id, probe).map_err(|error| side.locate(error));
        let (old, new) = (self.old.map_or(Ok(None), evaluate)?, self.new.map_or(Ok(None), evaluate)?);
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
            None if action == Action::Add => ResourceChange::STACK_CREATED.to_owned(),
            None => ResourceChange::STACK_DELETED.to_owned(),
        };
        let iam = resource.is_iam() || has_policy(&resource.properties);
        ResourceChange {
            resource_type: resource.kind.to_owned(),
            action,
            cause,
            iam,
            unknown,
            properties: if action == Action::Add {
                super::addition::properties(&resource.properties)
            } else {
                Vec::new()
            },
            ..ResourceChange::default()
        }
    }

    pub fn differences<'v>(&self, old: &'v Value, new: &'v Value, tracer: &Tracer<'_>) -> Vec<Difference<'v>> {
        let probe = tracer.probe;
        let follow = |to: &Reference| probe.read(self.fates.get(&to.resource)?).effect_on(to);
        let comparer = Comparer { fleet: tracer.new.fleet, probe, purpose: Purpose::Property };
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
        verdict.note_type(old, new, tracer);
        verdict.note_existence(old, new);
        // `DependsOn` only orders the work: CloudFormation does not update a resource for it.
        let is_order = |difference: &Difference<'_>| difference.path.first() == Some(&Step::Key("DependsOn"));
        if properties.is_empty() && attributes.iter().all(is_order) && verdict.is_empty() {
            return Ok(None);
        }

        let triggers = if is_updated { verdict.triggers(new, tracer) } else { None };
        if in_place::rolls(new, &properties) {
            verdict.note_rolling();
        }
        for difference in &properties {
            let effect = triggers.as_ref().map_or(Replacement::Unknown, |triggers| difference.effect(triggers));
            let sources = [old, new].map(|side| field(side.node, "Properties"));
            verdict.note_difference(difference, Some(effect), sources, tracer)?;
        }
        for difference in &attributes {
            verdict.note_difference(difference, None, [Some(old.node), Some(new.node)], tracer)?;
        }
        if let Some(reason) = self.macro_doubt {
            verdict.note_macro(reason);
        }
        let iam = old.is_iam() || new.is_iam() || properties.iter().any(touches_policy);
        Ok(Some(verdict.finish(old, new, iam)))
    }
}

fn touches_policy(difference: &Difference<'_>) -> bool {
    difference.path.contains(&Step::Key("Statement")) || has_policy(difference.old) || has_policy(difference.new)
}
