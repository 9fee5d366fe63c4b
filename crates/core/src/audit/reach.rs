//! The cells that each call would reach, by AWS's rules.

use std::collections::HashSet;

use super::input::AuditInput;
use crate::model::{AccountId, Cell, CellStatus, Detail, Directory, ObservedCell, OuId, Region};
use crate::plan::{AccountFilter, Address, Api, SetChange};

/// One list for each call. A cell that an earlier call deletes is not reached again.
pub(super) fn reached_cells(input: &AuditInput<'_>) -> Vec<Vec<Cell>> {
    let mut gone: HashSet<Cell> = HashSet::new();
    let mut all = Vec::new();
    for call in &input.planned.calls {
        let existing = || {
            let cells = input.observed.iter().flat_map(|observed| &observed.cells);
            cells.filter(|(cell, _)| !gone.contains(cell))
        };
        let reached: Vec<Cell> = match (call.operation.api, call.address.as_ref()) {
            (api, Some(address)) => named_cells(input.directory, address, api, existing()),
            (Api::UpdateStackSet, None) if call.change == Some(SetChange::Definition) => existing()
                .filter(|(cell, state)| !is_skipped(input, cell, state))
                .map(|(cell, _)| cell.clone())
                .collect(),
            (Api::DeleteStackSet, None) => existing().map(|(cell, _)| cell.clone()).collect(),
            (_, None) => Vec::new(),
        };
        if call.operation.api.deletes() {
            gone.extend(reached.iter().cloned());
        }
        all.push(reached);
    }
    all
}

fn is_skipped(input: &AuditInput<'_>, cell: &Cell, state: &ObservedCell) -> bool {
    let account = input.directory.accounts.get(&cell.account);
    state.status == CellStatus::Inoperable
        || account.map_or(state.detail == Detail::SkippedSuspendedAccount, |account| !account.active)
}

/// An OU with no list of accounts stands for its members in a create. In any other call it stands for the cells under it,
/// whether their accounts are there now or AWS only reports them there.
fn named_cells<'a>(
    directory: &Directory,
    address: &Address,
    api: Api,
    existing: impl Iterator<Item = (&'a Cell, &'a ObservedCell)>,
) -> Vec<Cell> {
    let product = |accounts: &[AccountId], regions: &[Region]| {
        accounts.iter().flat_map(|account| regions.iter().map(|region| Cell::new(*account, region))).collect()
    };
    let (ous, excluded, regions) = match address {
        Address::Accounts { accounts, regions }
        | Address::Ous { filter: AccountFilter::Intersection, accounts, regions, .. } => {
            return product(accounts, regions);
        }
        Address::Ous { filter: AccountFilter::Difference, ous, accounts, regions } => (ous, &accounts[..], regions),
        Address::Ous { filter: AccountFilter::None, ous, regions, .. } => (ous, &[][..], regions),
    };
    let excluded: HashSet<&AccountId> = excluded.iter().collect();
    let is_under = |ou: Option<&OuId>| ou.is_some_and(|ou| directory.lineage(ou).any(|above| ous.contains(above)));
    if api == Api::CreateStackInstances {
        let members = directory.accounts.keys().filter(|id| is_under(directory.parent(**id)) && !excluded.contains(id));
        return product(
            &Vec::from_iter(members.copied().filter(|id| Some(*id) != directory.management_account())),
            regions,
        );
    }
    let named = existing.filter(|(cell, _)| regions.contains(&cell.region) && !excluded.contains(&cell.account));
    let under = named.filter(|(cell, state)| is_under(directory.parent(cell.account)) || is_under(state.ou.as_ref()));
    under.map(|(cell, _)| cell.clone()).collect()
}
