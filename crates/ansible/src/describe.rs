//! AWS's whole answers about a set, as Ansible's AWS modules return them: keys in snake case, absent fields left out.

use std::collections::BTreeMap;

use aws_sdk_cloudformation::types as sdk;
use aws_smithy_types::DateTime;
use aws_smithy_types::date_time::Format;
use serde_json::{Map, Value, json};
use stackfleet_aws::Aws;
use stackfleet_core::diagnostic::Problem;
use stackfleet_core::model::Secrets;
use stackfleet_core::report::SetOutcome;

use crate::protocol::Reply;

/// Adds the return values of community.aws to `reply`.
pub async fn describe(
    aws: &Aws,
    set: &str,
    outcome: Option<&SetOutcome>,
    secrets: &Secrets,
    reply: &mut Reply,
) -> Result<(), Problem> {
    let records = outcome.iter().flat_map(|outcome| &outcome.operations);
    let operations = records.filter_map(|record| record.operation_id.as_ref()).map(|id| aws.whole_operation(set, id));
    let (stack_set, mut instances, mut log, operations) = tokio::try_join!(
        aws.whole_set(set),
        aws.whole_instances(set),
        aws.whole_operations_log(set),
        futures::future::try_join_all(operations),
    )?;
    reply.set("stack_set", with_tags_as_map(&stack_set));
    instances.sort_by(|a, b| (&a.region, &a.account).cmp(&(&b.region, &b.account)));
    // AWS lists the newest first, which settles the order of two from the same millisecond.
    log.reverse();
    log.sort_by_key(|operation| operation.creation_timestamp);
    for (key, mut entries) in
        [("stack_instances", instances.whole()), ("operations_log", log.whole()), ("operations", operations.whole())]
    {
        for entry in entries.as_array_mut().into_iter().flatten() {
            if let Some(Value::String(reason)) = entry.get_mut("status_reason") {
                *reason = secrets.mask(reason);
            }
        }
        reply.set(key, entries);
    }
    Ok(())
}

fn with_tags_as_map(set: &sdk::StackSet) -> Value {
    let tags: BTreeMap<_, _> = set.tags().iter().filter_map(|tag| Some((tag.key()?, tag.value()))).collect();
    let mut whole = set.whole();
    whole["tags"] = json!(tags);
    whole
}

/// The SDK's types do not implement `Serialize`.
trait Whole {
    fn whole(&self) -> Value;
}

impl<T: Whole> Whole for Vec<T> {
    fn whole(&self) -> Value {
        self.iter().map(Whole::whole).collect()
    }
}

impl Whole for DateTime {
    /// As Python's `isoformat` writes it, since playbooks parse it with a fixed pattern.
    fn whole(&self) -> Value {
        let Ok(seconds) = DateTime::from_secs(self.secs()).fmt(Format::DateTime) else { return Value::Null };
        let seconds = seconds.trim_end_matches('Z');
        match self.subsec_nanos() / 1_000 {
            0 => format!("{seconds}+00:00").into(),
            micros => format!("{seconds}.{micros:06}+00:00").into(),
        }
    }
}

macro_rules! whole {
    (scalars $($kind:ty),*) => {$(
        impl Whole for $kind {
            fn whole(&self) -> Value {
                json!(self)
            }
        }
    )*};
    (enums $($kind:ident),*) => {$(
        impl Whole for sdk::$kind {
            fn whole(&self) -> Value {
                self.as_str().into()
            }
        }
    )*};
    (structs $($kind:ident { $($field:ident),* })*) => {$(
        impl Whole for sdk::$kind {
            fn whole(&self) -> Value {
                let mut fields = Map::new();
                $(fields.extend(self.$field.as_ref().map(|value| (stringify!($field).to_owned(), value.whole())));)*
                fields.into()
            }
        }
    )*};
}

whole! { scalars String, bool, i32 }

whole! {
    enums AccountFilterType, Capability, ConcurrencyMode, PermissionModels, RegionConcurrencyType, StackDriftStatus,
    StackInstanceDetailedStatus, StackInstanceStatus, StackSetDriftDetectionStatus, StackSetDriftStatus,
    StackSetOperationAction, StackSetOperationStatus, StackSetStatus
}

whole! {
    structs
    StackSet {
        stack_set_name, stack_set_id, description, status, template_body, parameters, capabilities, stack_set_arn,
        administration_role_arn, execution_role_name, stack_set_drift_detection_details, auto_deployment,
        permission_model, organizational_unit_ids, managed_execution, regions
    }
    Parameter { parameter_key, parameter_value, use_previous_value, resolved_value }
    AutoDeployment { enabled, retain_stacks_on_account_removal, depends_on }
    ManagedExecution { active }
    StackSetDriftDetectionDetails {
        drift_status, drift_detection_status, last_drift_check_timestamp, total_stack_instances_count,
        drifted_stack_instances_count, in_sync_stack_instances_count, in_progress_stack_instances_count,
        failed_stack_instances_count
    }
    StackInstanceSummary {
        stack_set_id, region, account, stack_id, status, status_reason, stack_instance_status, organizational_unit_id,
        drift_status, last_drift_check_timestamp, last_operation_id
    }
    StackInstanceComprehensiveStatus { detailed_status }
    StackSetOperation {
        operation_id, stack_set_id, action, status, operation_preferences, retain_stacks, administration_role_arn,
        execution_role_name, creation_timestamp, end_timestamp, deployment_targets, stack_set_drift_detection_details,
        status_reason, status_details
    }
    StackSetOperationSummary {
        operation_id, action, status, creation_timestamp, end_timestamp, status_reason, status_details,
        operation_preferences
    }
    StackSetOperationPreferences {
        region_concurrency_type, region_order, failure_tolerance_count, failure_tolerance_percentage,
        max_concurrent_count, max_concurrent_percentage, concurrency_mode
    }
    DeploymentTargets { accounts, accounts_url, organizational_unit_ids, account_filter_type }
    StackSetOperationStatusDetails { failed_stack_instances_count }
}
