//! Describing and listing operations and their results.

use serde_json::{Value, json};

use super::operation::{Lane, Operation, OperationStatus, ResultStatus, Task, Work};
use super::read_sets::{drift_details, merged};
use super::{filters, position};
use crate::clock::{Millis, timestamp};
use crate::error::Result;
use crate::wire::{Input, page};
use crate::world::{Caller, World};

impl World {
    pub(super) fn describe_operation(&self, caller: Caller, input: Input) -> Result<Value> {
        let at = self.find_operation(caller, input)?;
        let (set, operation) = (&self.state.sets[at.set], self.operation(at));
        let details = json!({
            "StackSetId": set.id,
            "RetainStacks": if let Work::Delete { retain } = operation.work { Some(retain) } else { None },
            "AdministrationRoleARN": set.definition().administration_role_arn,
            "ExecutionRoleName": set.definition().execution_role_name,
            "DeploymentTargets": operation.targets,
            "StackSetDriftDetectionDetails": operation.work.is_drift_detection().then(|| drift_details(set, Some(operation))),
        });
        Ok(json!({"StackSetOperation": merged(summary(operation, Millis::MAX), details)}))
    }

    /// Newest first.
    pub(super) fn list_operations(&mut self, caller: Caller, input: Input) -> Result<Value> {
        let size = self.page_size(caller, input, "MaxResults", 100)?;
        let moment = self.stale_moment(caller).unwrap_or(Millis::MAX);
        let first = position(input)?.unwrap_or(usize::MAX);
        let operations = self.state.sets[self.find_even_deleted(caller, input)?].operations.iter().enumerate();
        let operations = operations.take(first.saturating_add(1)).rev();
        let operations = operations.filter(|(_, operation)| operation.created.simulated <= moment);
        let (summaries, next) =
            page(operations, size, |(index, _)| index.to_string(), |(_, operation)| summary(operation, moment));
        Ok(json!({"Summaries": summaries, "NextToken": next}))
    }

    pub(super) fn list_results(&mut self, caller: Caller, input: Input) -> Result<Value> {
        let size = self.page_size(caller, input, "MaxResults", 100)?;
        let moment = self.stale_moment(caller).unwrap_or(Millis::MAX);
        let [wanted] = filters(input, ["OPERATION_RESULT_STATUS"])?;
        let first = position(input)?.unwrap_or(0);
        let status = |task: &Task| match task.ended {
            Some(ended) if ended > moment => ResultStatus::Running,
            _ => task.status,
        };
        let mut offset = 0;
        let tasks = self.operation(self.find_operation(caller, input)?).lanes.iter().flat_map(|lane| {
            let start = offset;
            offset += lane.tasks.len();
            (first.saturating_sub(start)..lane.tasks.len()).map(move |index| (start + index, lane, &lane.tasks[index]))
        });
        let tasks = tasks.filter(|(.., task)| wanted.is_none_or(|wanted| wanted == status(task).as_str()));
        let render = |(_, lane, task): (usize, &Lane, &Task)| {
            json!({
                "Account": task.account.to_string(),
                "Region": lane.region,
                "Status": status(task),
                "StatusReason": task.reason.as_ref().filter(|_| status(task) == task.status),
                "OrganizationalUnitId": task.ou.as_deref().unwrap_or_default(),
                "AccountGateResult": {"Status": "SKIPPED"},
            })
        };
        let (summaries, next) = page(tasks, size, |(position, ..)| position.to_string(), render);
        Ok(json!({"Summaries": summaries, "NextToken": next}))
    }
}

fn summary(operation: &Operation, moment: Millis) -> Value {
    let ended = operation.ended.filter(|ended| ended.simulated <= moment);
    let lags = ended.is_none() && operation.ended.is_some();
    json!({
        "OperationId": operation.id,
        "Action": operation.work.action(),
        "Status": if lags { OperationStatus::Running } else { operation.status },
        "CreationTimestamp": timestamp(operation.created.reported),
        "EndTimestamp": ended.map(|ended| timestamp(ended.reported.max(operation.created.reported))),
        "StatusDetails": {"FailedStackInstancesCount": operation.failed_count()},
        "OperationPreferences": operation.preferences,
    })
}
