//! The attributes that describe a resource's instances.

use std::collections::{BTreeMap, BTreeSet};

use serde::Serialize;
use stackfleet_core::model::{Cell, ObservedCell, Region};

use super::fleet::Survey;
use crate::plugin::Value;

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

    /// Sets the attributes of a resource whose `stack_set_id` is known.
    pub fn write_to(&self, resource: &mut Value) {
        let set_id = resource.get("stack_set_id").as_str().unwrap_or_default();
        let is_wanted = *resource.get("summarize_instances") != Value::Bool(false);
        let summaries =
            self.0.iter().filter(|_| is_wanted).map(|(cell, observed)| summary(cell, observed, set_id)).collect();
        let mut stack_ids: BTreeMap<&Region, BTreeMap<String, Value>> = BTreeMap::new();
        for (cell, observed) in &self.0 {
            if let Some(id) = &observed.stack_id {
                stack_ids.entry(&cell.region).or_default().insert(cell.account.to_string(), Value::text(id));
            }
        }
        resource.set(SUMMARIES, Value::List(summaries));
        resource.set(
            STACK_IDS,
            Value::object(stack_ids.into_iter().map(|(region, ids)| (region.as_str(), Value::Map(ids)))),
        );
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

/// The stack that a state records for a cell.
pub fn recorded_stack<'a>(resource: &'a Value, cell: &Cell) -> Option<&'a str> {
    resource.get(STACK_IDS).get(cell.region.as_str()).get(&cell.account.to_string()).as_str()
}
