//! The arguments of `aws_cloudformation_stack_set`, and those of a set in the manifest.

use super::values::{OVERRIDES, PARAMETERS};
use super::{shown, targets};
use crate::deletes;
use crate::operations::Operations;
use crate::plugin::Type::{Bool, Number, Text};
use crate::plugin::{Block, Nesting};

/// Those that no configuration gives.
pub const COMPUTED: [&str; 7] = ["id", "arn", "stack_set_id", "in_sync", deletes::ATTRIBUTE, shown::TEXT, shown::JSON];

pub fn block() -> Block {
    let resource = Block::new("A CloudFormation stack set with its instances, rolled out in guarded waves.");
    Operations::add_to(definition(resource))
        .required("name", Text, "The set's name. Another name replaces the resource.")
        .defaulted("region", Text, "The set's home region. Defaults to the provider's. A change replaces the resource.")
        .defaulted("call_as", Text, "`SELF` (the default) or `DELEGATED_ADMIN`.")
        .optional("ownership", Text, "`full` (the default), `shared` or `attached`.")
        .optional("refuse", Text.set(), "The codes of the warnings that fail a plan.")
        .optional("allow", Text.set(), "Codes that stay warnings, whatever `refuse` says.")
        .optional("on_failure", Text, "`halt` (the default) or `rollback`.")
        .optional("no_waves", Bool, "Goes without waves, bakes, checks and alarms.")
        .optional("all_at_once", Bool, "Lets a change that AWS does not track pass waves and holds.")
        .optional("read_role", Text, "The role in member accounts through which alarms and events are read.")
        .block("target", Nesting::List, target())
        .block("wave", Nesting::List, wave())
        .block("hold", Nesting::List, hold())
        .computed("id", Text, "The set's name.")
        .computed("arn", Text, "The set's ARN.")
        .computed("stack_set_id", Text, "The set's id.")
        .computed("in_sync", Bool, "False when a refresh finds work to do, or a gate has yet to open.")
        .computed(deletes::ATTRIBUTE, Text, "The latest deletes that a plan announced. It binds the apply to them.")
        .computed(shown::TEXT, Text, "What the apply does, in the words of `stackfleet plan`.")
        .computed_unshown(shown::JSON, "The same as JSON, for policy checks.")
}

fn definition(resource: Block) -> Block {
    let auto_deployment = Block::new("For a service-managed set: what AWS does as accounts join and leave its OUs.")
        .optional("enabled", Bool, "Whether AWS deploys to accounts that join.")
        .optional("retain_stacks_on_account_removal", Bool, "Whether an account that leaves keeps its stacks.")
        .optional("depends_on_stack_sets", Text.list(), "The ARNs of the sets that AWS deploys first.");
    let managed_execution = Block::new("Left out, it stays as it is.").optional(
        "active",
        Bool,
        "Whether AWS runs disjoint operations together, and queues the others.",
    );
    PARAMETERS
        .add_to(resource, "The template's parameters. Those left out take its defaults.")
        .optional("template_body", Text, "The template. Without it or `template_url`, the set keeps what it has.")
        .optional("template_url", Text, "The template's address in S3. It is read and compared.")
        .optional("template_bucket", Text, "Where a template over 51,200 bytes is uploaded.")
        .optional("description", Text, "Left out, it stays as it is.")
        .optional("capabilities", Text.set(), "What the template may do, such as `CAPABILITY_NAMED_IAM`.")
        .optional("tags", Text.map(), "Tags for the set, its stacks and their resources.")
        .computed("tags_all", Text.map(), "`tags`, laid over the provider's `default_tags`.")
        .defaulted("permission_model", Text, "`SELF_MANAGED` (the default) or `SERVICE_MANAGED`.")
        .optional("administration_role_arn", Text, "For a self-managed set. Defaults to AWS's usual role.")
        .defaulted("execution_role_name", Text, "For a self-managed set. Defaults to AWS's usual role.")
        .block("auto_deployment", Nesting::AtMostOne, auto_deployment)
        .block("managed_execution", Nesting::AtMostOne, managed_execution)
}

fn accounts(description: &'static str) -> Block {
    Block::new(description)
        .optional("accounts", Text.set(), "Account ids, or names in the organization.")
        .optional("ous", Text.set(), "OUs by id or by path, such as `/Workloads/Prod`, with all below them.")
        .optional("account_tags", Text.map(), "Only the accounts with all of these tags.")
}

fn target() -> Block {
    OVERRIDES
        .add_to(accounts("Instances that the set has."), "Values that replace the set's. A later target's value wins.")
        .optional(
            targets::NAME,
            Text,
            "Tells this target's hidden values from another's. `override_versions` needs it.",
        )
        .optional("accounts_file", Text, "A file that lists accounts.")
        .optional("exclude_accounts", Text.set(), "Accounts that this target passes over.")
        .optional("exclude_ous", Text.set(), "OUs that this target passes over.")
        .optional("nested", Bool, "False leaves out the accounts of the OUs below `ous`.")
        .required("regions", Text.set(), "The regions in which each account has an instance, or `[\"all\"]`.")
        .optional("exclude_regions", Text.set(), "Regions that this target passes over.")
}

fn wave() -> Block {
    let alarm = Block::new("An alarm in one account or region.")
        .required("name", Text, "The alarm's name.")
        .optional("account", Text, "An id or a name. Defaults to each of the wave's accounts.")
        .optional("region", Text, "Defaults to each of the wave's regions.");
    accounts("Instances that go before those of later waves. The rest go last.")
        .optional("percent", Number, "This share of the set's accounts, with those of earlier waves.")
        .optional("regions", Text.set(), "Only these regions.")
        .optional("bake", Text, "How long to wait once the wave is deployed, such as `30m`.")
        .optional("check", Text.list(), "A program and its arguments, which must succeed after the bake.")
        .optional("check_every", Text, "How often the check also runs through the bake.")
        .optional("alarms", Text.set(), "CloudWatch alarms in each of the wave's accounts and regions.")
        .optional("tolerate", Number, "How many of the wave's instances may fail.")
        .block("alarm", Nesting::List, alarm)
}

fn hold() -> Block {
    Block::new("Instances that are reported and never touched.")
        .optional("accounts", Text.set(), "Ids or names. Defaults to all.")
        .optional("regions", Text.set(), "Defaults to all.")
        .optional("reason", Text, "Shown in the plan.")
}
