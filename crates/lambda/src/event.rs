//! CloudFormation's request.

use serde::Deserialize;
use serde_json::Value;
use stackfleet_core::diagnostic::Problem;
use stackfleet_core::model::Secrets;

use crate::properties::readable_overrides;

/// Not `Debug`: the response URL and the overrides are secrets. Only what an answer needs is required.
#[derive(Clone, Deserialize)]
#[serde(rename_all = "PascalCase")]
pub struct Event {
    #[serde(default)]
    pub request_type: String,
    #[serde(rename = "ResponseURL")]
    pub response_url: String,
    pub stack_id: String,
    pub request_id: String,
    pub logical_resource_id: String,
    #[serde(default)]
    pub physical_resource_id: Option<String>,
    #[serde(default)]
    pub resource_properties: Value,
    #[serde(default)]
    pub old_resource_properties: Value,
}

impl Event {
    pub fn read(payload: &Value) -> Result<Self, Problem> {
        // Serde's own message may quote the event.
        Self::deserialize(payload).map_err(|_| {
            Problem::new("the event is not a custom resource request, so it cannot be answered")
                .hint("it needs ResponseURL, StackId, RequestId and LogicalResourceId, as CloudFormation sends them")
        })
    }

    /// A stack that rolls back may quote the old values too.
    pub fn secrets(&self, is_hidden: impl Fn(&str) -> bool) -> Secrets {
        let both = [&self.resource_properties, &self.old_resource_properties];
        Secrets::among(both.into_iter().flat_map(readable_overrides), is_hidden)
    }

    pub fn log(&self, message: impl std::fmt::Display) {
        let line = format!("{} {} ({}): {message}", self.request_type, self.logical_resource_id, self.request_id);
        println!("{}", line.replace(char::is_control, " "));
    }
}
