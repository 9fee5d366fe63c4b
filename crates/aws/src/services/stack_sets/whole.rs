//! AWS's whole answers about a set, in the SDK's types, for a front end that hands on more than the planner reads.
//! Nothing is masked: a status reason may quote a hidden value.

use aws_sdk_cloudformation::types as sdk;
use stackfleet_engine::cloud::CloudResult;

use super::{PAGE_SIZE, about_set, action};
use crate::Aws;

impl Aws {
    /// DescribeStackSet.
    pub async fn whole_set(&self, set: &str) -> CloudResult<sdk::StackSet> {
        let action = action("DescribeStackSet", set);
        let reply = self.0.caller.call(action, || about_set!(self, describe_stack_set, set).send()).await?;
        reply.stack_set.ok_or_else(|| action.bad_reply("it holds no stack set"))
    }

    /// ListStackInstances, every page.
    pub async fn whole_instances(&self, set: &str) -> CloudResult<Vec<sdk::StackInstanceSummary>> {
        let request = about_set!(self, list_stack_instances, set).max_results(PAGE_SIZE);
        let mut instances = Vec::new();
        let send = |token| request.clone().set_next_token(token).send();
        let paging = self.0.caller.pages(action("ListStackInstances", set), send, |page| {
            instances.extend(page.summaries.into_iter().flatten());
            Ok(page.next_token)
        });
        paging.await?;
        Ok(instances)
    }

    /// ListStackSetOperations, every page.
    pub async fn whole_operations_log(&self, set: &str) -> CloudResult<Vec<sdk::StackSetOperationSummary>> {
        let request = about_set!(self, list_stack_set_operations, set).max_results(PAGE_SIZE);
        let mut operations = Vec::new();
        let send = |token| request.clone().set_next_token(token).send();
        let paging = self.0.caller.pages(action("ListStackSetOperations", set), send, |page| {
            operations.extend(page.summaries.into_iter().flatten());
            Ok(page.next_token)
        });
        paging.await?;
        Ok(operations)
    }

    /// DescribeStackSetOperation.
    pub async fn whole_operation(&self, set: &str, operation_id: &str) -> CloudResult<sdk::StackSetOperation> {
        let action = action("DescribeStackSetOperation", set);
        let send = || about_set!(self, describe_stack_set_operation, set).operation_id(operation_id).send();
        let operation = self.0.caller.call(action, send).await?.stack_set_operation;
        operation.ok_or_else(|| action.bad_reply("it holds no operation"))
    }
}
