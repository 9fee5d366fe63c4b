//! Adds up the findings about one resource into its replacement, causes and doubts.

use std::collections::BTreeSet;

use stackfleet_document::Node;

use super::cause::Tracer;
use super::difference::{Difference, Finding};
use super::in_place;
use super::resource::Resource;
use super::value::display;
use super::value::{Doubt, DoubtKind};
use crate::change::TEMPLATE;
use crate::schemas::{Trigger, is_custom};
use crate::syntax::{INLINE_MACRO, field, same};
use crate::template::NESTED_STACK;
use crate::{Disposal, PropertyChange, Replacement, ResourceChange, TemplateError};

pub fn existence_note(resource: &Resource<'_>) -> Option<String> {
    let condition = resource.exists.as_opaque()?;
    Some(format!("it exists only where condition {} holds: {}", condition.shown, condition.doubt.reason))
}

pub fn existence_cause(old: Option<&Node>, new: Option<&Node>) -> String {
    let [old, new] = [old, new].map(|resource| resource.and_then(|resource| field(resource, "Condition")));
    match new.and_then(|name| name.as_str()) {
        Some(name) if same(old, new) => format!("condition {name}"),
        _ => TEMPLATE.to_owned(),
    }
}

/// The findings about a resource that exists, or may exist, both before and after.
#[derive(Default)]
pub struct Verdict {
    replacement: Replacement,
    may_be_replaced: bool,
    may_be_removed: bool,
    children_unknown: bool,
    causes: BTreeSet<String>,
    unknown: BTreeSet<String>,
    properties: Vec<PropertyChange>,
}

impl Verdict {
    pub fn is_empty(&self) -> bool {
        self.causes.is_empty()
    }

    /// A macro can undo even a sure replacement.
    pub fn note_macro(&mut self, reason: &str) {
        self.may_be_lost(reason.to_owned());
        self.replacement = Replacement::Unknown;
    }

    fn doubt(&mut self, reason: String) {
        self.replacement = self.replacement.max(Replacement::Unknown);
        self.unknown.insert(reason);
    }

    fn may_be_lost(&mut self, reason: String) {
        self.doubt(reason);
        self.may_be_replaced = true;
    }

    pub fn note_type(&mut self, old: &Resource<'_>, new: &Resource<'_>, tracer: &Tracer<'_>) {
        let knows_children = || {
            let sides = [(tracer.old, old), (tracer.new, new)];
            sides.iter().all(|(side, stack)| side.template().is_some_and(|parent| parent.knows_all_of(stack.node)))
        };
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
        } else if new.kind == NESTED_STACK && !knows_children() {
            self.causes.insert("a nested stack is updated with its parent".to_owned());
            self.unknown.insert("the template of a nested stack is not read, so its children are unknown".to_owned());
            self.children_unknown = true;
        }
    }

    pub fn note_rolling(&mut self) {
        self.causes.insert("its instances roll".to_owned());
    }

    pub fn note_existence(&mut self, old: &Resource<'_>, new: &Resource<'_>) {
        let drifts = |doubt: Doubt| doubt.kind == DoubtKind::DriftsWithStack;
        if old.exists != new.exists || new.exists.doubt().is_some_and(drifts) {
            self.causes.insert(existence_cause(Some(old.node), Some(new.node)));
            self.replacement = self.replacement.max(Replacement::Unknown);
            self.may_be_removed = new.exists.as_truth().is_none();
        }
        self.unknown.extend(existence_note(new).or_else(|| existence_note(old)));
    }

    /// `None` if there is no telling which properties replace this type.
    pub fn triggers(&mut self, resource: &Resource<'_>, tracer: &Tracer<'_>) -> Option<Vec<Trigger>> {
        let kind = resource.kind;
        let reason = match tracer.new.fleet.input.schemas.triggers(kind) {
            _ if is_custom(kind) => "the provider of a custom resource decides whether to replace it".to_owned(),
            // Their own doubts say why.
            _ if kind.starts_with("Fn::") => return None,
            Some(mut triggers) => {
                in_place::refine(&mut triggers, resource);
                return Some(triggers);
            }
            None => format!("there is no schema for {kind}"),
        };
        self.may_be_lost(reason);
        None
    }

    /// `effect` is what the schema says of a property; an attribute has none.
    pub fn note_difference(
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

    pub fn finish(mut self, old: &Resource<'_>, new: &Resource<'_>, iam: bool) -> ResourceChange {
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
            may_be_removed: self.may_be_removed,
            children_unknown: self.children_unknown,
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
