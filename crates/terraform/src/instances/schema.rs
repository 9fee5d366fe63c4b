//! The arguments are those of `aws_cloudformation_stack_instances`, and a few more.

use super::summaries;
use crate::operations::Operations;
use crate::plugin::Type::{Bool, Text};
use crate::plugin::{Block, Nesting};

pub fn block() -> Block {
    Operations::add_to(Block::new("The stack instances of a CloudFormation stack set in many accounts and regions."))
        .required("stack_set_name", Text, "The stack set's name. Naming another set replaces the resource.")
        .defaulted("region", Text, "The set's home region. Defaults to the provider's. A change replaces the resource.")
        .defaulted("accounts", Text.set(), "Account ids. Without these or `deployment_targets`, the caller's account.")
        .defaulted("regions", Text.set(), "The regions to deploy to. Defaults to the set's home region.")
        .defaulted("call_as", Text, "`SELF` (the default) or `DELEGATED_ADMIN`.")
        .optional("parameter_overrides", Text.map(), "All the overrides of each instance; any other is removed.")
        .optional("summarize_instances", Bool, "False leaves `stack_instance_summaries` empty, which shortens plans.")
        .optional("short_plan", Bool, "True leaves `stack_ids` empty as well, so a plan has no line for an instance.")
        .block("deployment_targets", Nesting::AtMostOne, deployment_targets())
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
