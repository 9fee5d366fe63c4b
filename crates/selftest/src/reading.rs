//! What a probe has seen, and that in words.

use stackfleet_core::model::{CellStatus, ObservedCell, Values};
use stackfleet_engine::cloud::CloudResult;

pub fn describe_answer<T>(answer: &CloudResult<T>) -> String {
    answer.as_ref().map_or_else(|error| error.problem.message.clone(), |_| "AWS accepted it".to_owned())
}

/// One DescribeStackInstance.
pub struct Reading {
    pub cell: ObservedCell,
    pub overrides: Values,
}

impl Reading {
    pub fn is_current(&self) -> bool {
        self.cell.status == CellStatus::Current
    }

    pub fn carries(&self, operation_id: &str) -> bool {
        self.cell.last_operation.as_deref() == Some(operation_id)
    }

    pub fn value(&self, key: &str) -> Option<&str> {
        self.overrides.get(key)?.as_deref()
    }

    pub fn describe_status(&self) -> String {
        format!("the instance is {}", format!("{:?}/{:?}", self.cell.status, self.cell.detail).to_uppercase())
    }

    pub fn describe_overrides(&self) -> String {
        format!("the instance's overrides are {}", describe_values(&self.overrides))
    }

    pub fn describe_last_operation(&self, latest: &str) -> String {
        format!(
            "after operation {latest} the instance carries {}",
            self.cell.last_operation.as_deref().unwrap_or("none")
        )
    }
}

/// The self-test's own values are no secrets.
pub fn describe_values(values: &Values) -> String {
    let pairs =
        values.iter().map(|(key, value)| format!("{key}={}", value.as_deref().unwrap_or(stackfleet_core::model::MASK)));
    format!("[{}]", pairs.collect::<Vec<_>>().join(", "))
}
