//! The attributes that describe a resource's instances.

use std::collections::{BTreeMap, BTreeSet};

use base64::Engine;
use base64::engine::general_purpose::STANDARD;
use serde::Serialize;
use sha2::{Digest, Sha256};
use stackfleet_core::model::{Cell, ObservedCell, Region};

use crate::plugin::Value;
use crate::survey::Survey;

pub const SUMMARIES: &str = "stack_instance_summaries";
pub const STACK_IDS: &str = "stack_ids";

pub const FIELDS: [&str; 9] = [
    "account_id",
    "region",
    "stack_set_id",
    "stack_id",
    "organizational_unit_id",
    "status",
    "detailed_status",
    "status_reason",
    "drift_status",
];

/// The cells that exist.
pub struct Instances(pub BTreeMap<Cell, ObservedCell>);

impl Instances {
    pub fn of(survey: &Survey) -> Self {
        let existing = survey.0.iter().filter_map(|report| {
            let observed = ObservedCell {
                status: report.status?,
                detail: report.detailed_status?,
                reason: report.reason.as_deref().map(Into::into),
                stack_id: report.stack_id.as_deref().map(Into::into),
                ou: report.ou.clone(),
                last_operation: None,
                drift: report.drift_status?,
                overrides: None,
            };
            Some((Cell::new(report.account, &report.region), observed))
        });
        Self(existing.collect())
    }

    pub fn cells(&self) -> BTreeSet<Cell> {
        self.0.keys().cloned().collect()
    }

    /// Sets the attributes of a resource whose `stack_set_id` is known. Gives what its private data must hold instead.
    pub fn write_to(&self, resource: &mut Value) -> StackDigests {
        if *resource.get("short_plan") == Value::Bool(true) {
            Self(BTreeMap::new()).write_attributes(resource);
            let digest =
                |(cell, observed): (&Cell, &ObservedCell)| Some((cell.clone(), digest(observed.stack_id.as_ref()?)));
            return StackDigests(self.0.iter().filter_map(digest).collect());
        }
        self.write_attributes(resource);
        StackDigests::default()
    }

    pub fn summaries(&self, set_id: &str) -> Value {
        Value::List(self.0.iter().map(|(cell, observed)| summary(cell, observed, set_id)).collect())
    }

    pub fn stack_ids(&self) -> Value {
        let mut stack_ids: BTreeMap<&Region, BTreeMap<String, Value>> = BTreeMap::new();
        for (cell, observed) in &self.0 {
            if let Some(id) = &observed.stack_id {
                stack_ids.entry(&cell.region).or_default().insert(cell.account.to_string(), Value::text(id));
            }
        }
        Value::object(stack_ids.into_iter().map(|(region, ids)| (region.as_str(), Value::Map(ids))))
    }

    fn write_attributes(&self, resource: &mut Value) {
        let summaries = match resource.get("summarize_instances") {
            Value::Bool(false) => Value::List(Vec::new()),
            _ => self.summaries(resource.get("stack_set_id").as_str().unwrap_or_default()),
        };
        resource.set(SUMMARIES, summaries);
        resource.set(STACK_IDS, self.stack_ids());
    }
}

/// What AWS leaves out is an empty string, as in hashicorp/aws.
fn summary(cell: &Cell, observed: &ObservedCell, set_id: &str) -> Value {
    let texts: [String; FIELDS.len()] = [
        cell.account.to_string(),
        cell.region.to_string(),
        set_id.to_owned(),
        observed.stack_id.as_deref().unwrap_or_default().to_owned(),
        observed.ou.as_ref().map(ToString::to_string).unwrap_or_default(),
        api_name(observed.status),
        api_name(observed.detail),
        observed.reason.as_deref().unwrap_or_default().to_owned(),
        api_name(observed.drift),
    ];
    Value::object(FIELDS.into_iter().zip(texts.map(Value::Text)))
}

fn api_name(status: impl Serialize) -> String {
    serde_json::json!(status).as_str().unwrap_or_default().to_owned()
}

/// Enough of each stack's id to tell that another stack has taken its place.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct StackDigests(BTreeMap<Cell, [u8; 4]>);

const NO_STACK: [u8; 4] = [0; 4];

fn digest(stack_id: &str) -> [u8; 4] {
    let hash = Sha256::digest(stack_id);
    [hash[0], hash[1], hash[2], hash[3]]
}

impl StackDigests {
    pub fn encode(&self, cells: &BTreeSet<Cell>) -> String {
        let digests =
            cells.iter().filter(|_| !self.0.is_empty()).flat_map(|cell| self.0.get(cell).unwrap_or(&NO_STACK));
        STANDARD.encode(Vec::from_iter(digests.copied()))
    }

    pub fn decode(text: &str, cells: &BTreeSet<Cell>) -> Self {
        let bytes = STANDARD.decode(text).unwrap_or_default();
        let digests = cells.iter().cloned().zip(bytes.as_chunks().0.iter().copied());
        Self(digests.filter(|(_, digest)| *digest != NO_STACK).collect())
    }

    /// Whether a state records a stack for the cell, and that is not `stack_id`.
    pub fn record_another(&self, state: &Value, cell: &Cell, stack_id: Option<&str>) -> bool {
        let whole = state.get(STACK_IDS).get(cell.region.as_str()).get(&cell.account.to_string()).as_str();
        whole.map(digest).or(self.0.get(cell).copied()).is_some_and(|recorded| Some(recorded) != stack_id.map(digest))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn stored_digests_tell_a_replaced_stack_from_its_own_and_from_none() {
        let cells =
            ["111111111111", "222222222222"].map(|id| Cell::new(id.parse().unwrap(), &"eu-west-1".parse().unwrap()));
        let all = BTreeSet::from(cells.clone());
        let stored = StackDigests([(cells[1].clone(), digest("first"))].into()).encode(&all);
        let is_replaced = |cell, id| StackDigests::decode(&stored, &all).record_another(&Value::Null, cell, Some(id));
        assert_eq!([is_replaced(&cells[1], "first"), is_replaced(&cells[1], "second")], [false, true]);
        assert!(!is_replaced(&cells[0], "second"));
    }
}
