//! Keeping the order of deletes between sets when a dependent's cell cannot go.

use std::collections::{BTreeMap, BTreeSet};

use crate::desired::DesiredSet;
use crate::{AccountId, AccountRef, Cause, Hold, ObservedSet, Region, SetPlan};

/// Holds for the cells that `desired` would delete in accounts where a dependent's stack should go first, and stays.
pub fn holds_for_dependent(
    desired: &DesiredSet,
    observed: &ObservedSet,
    dependent: &DesiredSet,
    its_plan: &SetPlan,
) -> Vec<Hold> {
    let stuck = its_plan.cells.iter().filter(|group| matches!(group.cause, Cause::Inoperable | Cause::Held));
    let lingering: BTreeSet<AccountId> = stuck
        .flat_map(|group| group.cells())
        .filter(|cell| dependent.declared(cell).is_none())
        .map(|cell| cell.account)
        .collect();
    let mut regions_of: BTreeMap<AccountId, Vec<Region>> = BTreeMap::new();
    for cell in observed.cells.keys().filter(|cell| lingering.contains(&cell.account)) {
        if desired.declared(cell).is_none() && desired.deletable.contains(cell) {
            regions_of.entry(cell.account).or_default().push(cell.region.clone());
        }
    }
    let hold = |(account, regions)| Hold {
        place: String::new(),
        accounts: vec![AccountRef::Id(account)],
        regions,
        reason: format!("{} depends on this set, and its stack there must go first", its_plan.name),
    };
    regions_of.into_iter().map(hold).collect()
}
