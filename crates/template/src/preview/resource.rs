//! One resource as it stands in one cell, on one side of the change.

use std::collections::{BTreeMap, BTreeSet};

use stackfleet_document::Node;

use super::classes::Probe;
use super::evaluate::{Evaluator, unexpanded};
use super::value::{Piece, Value};
use crate::syntax::{INLINE_MACRO, LOOP_PREFIX, field};
use crate::template::{default_deletion_policy, type_of};
use crate::{Disposal, TemplateError};

/// The type reported for a loop whose resources are not known.
const LOOP_TYPE: &str = "Fn::ForEach";

/// Types outside IAM whose whole purpose is to grant or limit access.
const PERMISSION_TYPES: [&str; 8] = [
    "AWS::Events::EventBusPolicy",
    "AWS::Lambda::LayerVersionPermission",
    "AWS::Lambda::Permission",
    "AWS::Organizations::Policy",
    "AWS::RAM::ResourceShare",
    "AWS::S3::BucketPolicy",
    "AWS::SNS::TopicPolicy",
    "AWS::SQS::QueuePolicy",
];

pub struct Resource<'a> {
    pub node: &'a Node,
    pub kind: &'a str,
    /// True, or an undecided condition.
    pub exists: Value,
    pub properties: Value,
    /// A map of everything beside `Type`, `Condition` and `Properties`.
    pub attributes: Value,
}

impl<'a> Resource<'a> {
    /// `None` if the template has no such resource, or its condition is false.
    pub fn evaluate(evaluator: &'a Evaluator<'a>, id: &str, probe: &Probe) -> Result<Option<Self>, TemplateError> {
        let Some(node) = evaluator.declared("Resources", id) else { return Ok(None) };
        let exists = field(node, "Condition").map_or(Ok(true.into()), |name| evaluator.condition(name, probe))?;
        if exists.as_truth() == Some(false) {
            return Ok(None);
        }
        let mut properties = Value::Absent;
        let mut attributes = BTreeMap::new();
        for entry in
            node.as_map().unwrap_or_default().iter().filter(|entry| !matches!(&*entry.key, "Type" | "Condition"))
        {
            match (&*entry.key, evaluator.value(&entry.value, probe)?) {
                (_, Value::Absent) => {}
                ("Properties", value) => properties = value,
                (key @ ("DeletionPolicy" | "UpdateReplacePolicy"), value) => {
                    attributes.extend([(key.to_owned(), evaluator.settled(value, probe))])
                }
                ("DependsOn", value) => {
                    attributes.extend(unordered(value).map(|names| ("DependsOn".to_owned(), names)))
                }
                (key, value) => attributes.extend([(key.to_owned(), value)]),
            }
        }
        let mut kind = type_of(node).unwrap_or(INLINE_MACRO);
        if id.starts_with(LOOP_PREFIX) {
            (kind, properties) = (LOOP_TYPE, unexpanded(id, evaluator.value(node, probe)?));
        } else if let Some(call) = attributes.remove(INLINE_MACRO) {
            properties = unexpanded(INLINE_MACRO, Value::List(vec![call, properties]));
        } else if properties.is_absent() {
            properties = Value::Map(BTreeMap::new());
        }
        Ok(Some(Self { node, kind, exists, properties, attributes: Value::Map(attributes) }))
    }

    fn attribute(&self, name: &str) -> Option<&Value> {
        if let Value::Map(attributes) = &self.attributes { attributes.get(name) } else { None }
    }

    /// The resources that CloudFormation deploys ahead of this one.
    pub fn dependencies(&self) -> BTreeSet<&str> {
        let references = [&self.properties, &self.attributes].into_iter().flat_map(Value::references);
        let mut names: BTreeSet<_> = references.map(|reference| &*reference.resource).collect();
        if let Some(Value::List(explicit)) = self.attribute("DependsOn") {
            names.extend(explicit.iter().filter_map(Value::as_literal));
        }
        names
    }

    pub fn when_removed(&self) -> Disposal {
        self.disposal("DeletionPolicy", default_deletion_policy(self.node))
    }

    pub fn when_replaced(&self) -> Disposal {
        self.disposal("UpdateReplacePolicy", "Delete")
    }

    fn disposal(&self, policy: &str, default: &str) -> Disposal {
        match self.attribute(policy).map_or(Some(default), Value::as_literal) {
            _ if self.kind == LOOP_TYPE => Disposal::Unknown,
            Some("Delete") => Disposal::Deleted,
            Some("Retain" | "RetainExceptOnCreate") => Disposal::Retained,
            Some("Snapshot") => Disposal::Snapshot,
            _ => Disposal::Unknown,
        }
    }

    pub fn is_iam(&self) -> bool {
        ["AWS::IAM::", "AWS::SSO::", "AWS::RolesAnywhere::"].iter().any(|prefix| self.kind.starts_with(prefix))
            || ["::ResourcePolicy", "InlinePolicy"].iter().any(|suffix| self.kind.ends_with(suffix))
            || PERMISSION_TYPES.contains(&self.kind)
    }
}

/// Whether a value is, or holds, a policy document.
pub fn has_policy(value: &Value) -> bool {
    match value {
        Value::Map(entries) => entries.contains_key("Statement") || entries.values().any(has_policy),
        Value::List(items) => items.iter().any(has_policy),
        Value::Text(pieces) => {
            pieces.iter().any(|piece| matches!(piece, Piece::Literal(text) if text.contains("\"Statement\"")))
        }
        Value::Absent => false,
    }
}

/// `DependsOn` is a set, whether written as one name or as a list.
fn unordered(value: Value) -> Option<Value> {
    let mut names = if let Value::List(names) = value { names } else { vec![value] };
    names.sort_by(|a, b| a.as_literal().cmp(&b.as_literal()));
    names.dedup();
    (!names.is_empty()).then_some(Value::List(names))
}
