//! Planning for a few accounts without reading the others.
//!
//! What becomes of an account's instances seldom depends on other accounts. So a run with `--accounts` first reads
//! *narrowly*: those accounts' places, tags and instances, and no OU's members. Its targets then select among those
//! accounts alone. Whenever the rest could matter, that plan is thrown away and everything is read.
//!
//! Say a target has `account_tags: {teir: prod}`, a slip for `tier`. Read narrowly, account A merely seems to have lost
//! its tag. But that plan deletes, so it does not stand, and the whole reading finds that no account has such a tag.

use super::declaration_needs::FEW_ACCOUNTS;
use crate::model::{Options, Request, SetSpec};
use crate::plan::{Plan, SetPlan};

/// The request with its reading narrowed, if that is worth a try.
pub fn narrowed(request: &Request) -> Option<Request> {
    let asked = &request.options;
    let may_suffice =
        (1..=FEW_ACCOUNTS).contains(&asked.accounts.len()) && !(asked.destroy || asked.waivers.update_definition);
    let options = Options { reads_narrowly: may_suffice, ..asked.clone() };
    request.sets.iter().any(|spec| is_read_narrowly(spec, &options)).then(|| Request { options, ..request.clone() })
}

/// Never a set with waves, whose gates stand on other accounts. Nor one with a versioned override, since what an
/// operation's id may record of it depends on every account's overrides.
pub fn is_read_narrowly(spec: &SetSpec, options: &Options) -> bool {
    let mut overrides = spec.targets.iter().flat_map(|target| &target.overrides);
    options.reads_narrowly
        && spec.waves.is_empty()
        && !spec.is_absent()
        && !overrides.any(|(key, value)| spec.may_be_versioned(key, value))
}

/// Whether a whole reading would give the same work. The guards on deletes weigh whole sets and organizations, a
/// definition reaches every instance, and how an OU is armed depends on its members.
pub fn narrow_plan_stands(plan: &Plan) -> bool {
    let keeps_to_its_accounts = |set: &SetPlan| {
        set.stack_set_id.is_some()
            && set.definition_changes.is_empty()
            && set.instances.delete == 0
            && set.arms.is_empty()
    };
    plan.refusals.is_empty() && plan.stack_sets.iter().all(keeps_to_its_accounts)
}
