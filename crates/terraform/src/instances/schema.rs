//! The arguments are those of `aws_cloudformation_stack_instances`, and a few more.

use super::summaries;
use crate::plugin::Type::{Bool, Number, Text};
use crate::plugin::{Block, Nesting};

pub fn block() -> Block {
    Block::new("The stack instances of a CloudFormation stack set in many accounts and regions.")
        .required("stack_set_name", Text, "The stack set's name. Naming another set replaces the resource.")
        .defaulted("region", Text, "The set's home region. Defaults to the provider's. A change replaces the resource.")
        .defaulted("accounts", Text.set(), "Account ids. Without these or `deployment_targets`, the caller's account.")
        .defaulted("regions", Text.set(), "The regions to deploy to. Defaults to the set's home region.")
        .defaulted("call_as", Text, "`SELF` (the default) or `DELEGATED_ADMIN`.")
        .optional("parameter_overrides", Text.map(), "All the overrides of each instance; any other is removed.")
        .optional("retain_stacks", Bool, "Whether the stacks of deleted instances are kept.")
        .optional("detach_stuck", Bool, "Whether stuck instances are removed, with their stacks retained.")
        .optional("summarize_instances", Bool, "False leaves `stack_instance_summaries` empty, which shortens plans.")
        .optional("max_deletes", Number, "The most instances that one update may delete.")
        .block("deployment_targets", Nesting::AtMostOne, deployment_targets())
        .block("operation_preferences", Nesting::AtMostOne, operation_preferences())
        .block("timeouts", Nesting::Single, timeouts())
        .computed("id", Text, "The stack set's name.")
        .computed("stack_set_id", Text, "The stack set's id.")
        .computed("in_sync", Bool, "False when a refresh finds work to do.")
        .computed("announced_deletes", Text, "The latest deletes that a plan announced. It binds the apply to them.")
        .computed("stack_ids", Text.map().map(), "Stack ids by region, then by account.")
        .computed_records("stack_instance_summaries", &summaries::FIELDS, "The instances of this resource.")
}

fn deployment_targets() -> Block {
    Block::new("Accounts by organizational unit.")
        .optional("organizational_unit_ids", Text.set(), "Ids of OUs or of the root. Nested OUs are included.")
        .optional("accounts", Text.set(), "Account ids, which `account_filter_type` combines with the OUs.")
        .optional("accounts_url", Text, "An S3 object that lists the accounts, in place of `accounts`.")
        .optional("account_filter_type", Text, "`NONE`, `INTERSECTION`, `DIFFERENCE` or `UNION` (the default).")
}

fn operation_preferences() -> Block {
    Block::new("Sent with every operation, deletes too.")
        .optional("concurrency_mode", Text, "`STRICT_FAILURE_TOLERANCE` or `SOFT_FAILURE_TOLERANCE`.")
        .optional("failure_tolerance_count", Number, "How many accounts may fail in each region.")
        .optional("failure_tolerance_percentage", Number, "The same, as a percentage.")
        .optional("max_concurrent_count", Number, "How many accounts are deployed at once.")
        .optional("max_concurrent_percentage", Number, "The same, as a percentage.")
        .optional("region_concurrency_type", Text, "`SEQUENTIAL` or `PARALLEL`.")
        .optional("region_order", Text.list(), "The order in which regions are deployed.")
}

fn timeouts() -> Block {
    Block::new("How long to wait, such as `90m`. By default there is no limit.")
        .optional("create", Text, "For a create.")
        .optional("update", Text, "For an update.")
        .optional("delete", Text, "For a destroy.")
}
