//! Whom to ask which regions are enabled. It is a call for each account, so only those are asked whose answer can matter.

use std::collections::BTreeSet;

use crate::model::{
    AccountId, CellStatus, DeleteScope, Detail, Directory, ObservedSet, Options, PermissionModel, SetSpec,
    may_be_disabled,
};
use crate::resolve::Selector;

pub fn needs_administrators_regions(spec: &SetSpec) -> bool {
    let listed = match &spec.ownership.delete_scope {
        DeleteScope::Listed { targets, .. } => &targets[..],
        _ => &[],
    };
    spec.targets.iter().chain(listed).any(|target| target.all_regions)
}

/// The accounts to which `regions: all` may give an opt-in region. The administrator's regions are read already: while it
/// has no such region, or the target excludes them all, there are none.
pub fn accounts_with_possible_opt_ins(
    spec: &SetSpec,
    model: PermissionModel,
    directory: &Directory,
    options: &Options,
) -> BTreeSet<AccountId> {
    let mut selector = Selector::for_set(directory, spec, options);
    let run = selector.run_area(options);
    let mut accounts = BTreeSet::new();
    for target in spec.targets.iter().filter(|target| target.all_regions && !spec.is_absent()) {
        if target.possible_regions(&directory.regions).any(|region| may_be_disabled(region) && run.has_region(region)) {
            accounts.extend(selector.target(target).accounts);
        }
    }
    let skipped = directory.management_account().filter(|_| model == PermissionModel::ServiceManaged);
    accounts.retain(|id| Some(*id) != skipped && run.accounts.as_ref().is_none_or(|chosen| chosen.contains(id)));
    accounts
}

/// The accounts that may have disabled a region in which they have an instance. A set that lists its regions asks only
/// after a failure there.
pub(super) fn accounts_that_may_have_opted_out(spec: &SetSpec, observed: &ObservedSet) -> BTreeSet<AccountId> {
    let follows_regions = needs_administrators_regions(spec);
    let doubtful = observed.cells.iter().filter(|(cell, state)| {
        let has_failed = state.status != CellStatus::Current && state.detail == Detail::Failed;
        (follows_regions || has_failed) && may_be_disabled(&cell.region)
    });
    doubtful.map(|(cell, _)| cell.account).collect()
}
