//! How calls name a group of cells: exactly those, in as few calls as AWS's rules allow.

use std::collections::{BTreeMap, BTreeSet};

use super::input::SetInput;
use crate::diagnostic::{Message, Problem, Remedy};
use crate::model::{AccountId, Cell, Directory, OuId, PermissionModel, Rectangle, partition};
use crate::plan::{AccountFilter, Address};

pub(super) const MAX_OUS: usize = 50;

/// The cells of one call.
pub(super) struct Block {
    pub rectangle: Rectangle,
    /// On a service-managed set.
    pub ous: Vec<OuId>,
    pub filter: Option<AccountFilter>,
    /// The accounts that DIFFERENCE leaves out.
    pub excluded: Vec<AccountId>,
}

impl Block {
    pub fn address(&self) -> Address {
        let Rectangle { accounts, regions } = self.rectangle.clone();
        match self.filter {
            None => Address::Accounts { accounts, regions },
            Some(filter) => {
                let accounts = if filter == AccountFilter::Intersection { accounts } else { self.excluded.clone() };
                Address::Ous { ous: self.ous.clone(), filter, accounts, regions }
            }
        }
    }
}

/// Which OU a cell is named by.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Naming {
    Declared,
    Reported,
}

pub(super) fn blocks(input: &SetInput<'_>, cells: &[&Cell], naming: Naming) -> Result<Vec<Block>, Problem> {
    let mut blocks = Vec::new();
    let mut rectangles = partition(cells.iter().copied());
    while let Some(mut rectangle) = rectangles.pop() {
        if let Some(most) =
            input.admin.max_accounts_per_operation.filter(|most| (1..rectangle.accounts.len()).contains(most))
        {
            rectangles
                .push(Rectangle { accounts: rectangle.accounts.split_off(most), regions: rectangle.regions.clone() });
        }
        if input.desired.model == PermissionModel::SelfManaged {
            blocks.push(Block { rectangle, ous: Vec::new(), filter: None, excluded: Vec::new() });
            continue;
        }
        let mut by_ou: BTreeMap<&OuId, Vec<Cell>> = BTreeMap::new();
        for cell in rectangle.cells() {
            by_ou.entry(ou_of(input, &cell, naming)?).or_default().push(cell);
        }
        let batches = batches(input.directory, by_ou.keys().copied().collect());
        if let [ous] = &batches[..] {
            let ous = ous.iter().copied().cloned().collect();
            blocks.push(Block { rectangle, ous, filter: Some(AccountFilter::Intersection), excluded: Vec::new() });
        } else {
            rectangles.extend(batches.iter().flat_map(|ous| partition(ous.iter().flat_map(|ou| &by_ou[ou]))));
        }
    }
    let preferences = &input.desired.spec.preferences;
    let rank = |block: &Block| block.rectangle.regions.iter().map(|region| preferences.region_rank(region)).min();
    blocks.sort_by(|a, b| (rank(a), &a.rectangle).cmp(&(rank(b), &b.rectangle)));
    Ok(blocks)
}

fn ou_of<'a>(input: &SetInput<'a>, cell: &Cell, naming: Naming) -> Result<&'a OuId, Problem> {
    let reported = input.state(cell).and_then(|state| state.ou.as_ref()).filter(|_| naming == Naming::Reported);
    let declared = || input.desired.selected.get(cell)?.ou.as_ref();
    reported.or_else(declared).or_else(|| input.directory.parent(cell.account)).ok_or_else(|| {
        Problem::new(format!("AWS names no OU for the instance {cell}, and its account is not in the organization"))
            .hint(Message::new("remove its stack instance by hand").or(Remedy::HoldFailingAccounts, ""))
    })
}

/// Splits OUs into lists that one call may name: at most 50, none within another. Inner OUs come first.
pub(super) fn batches<'a>(directory: &Directory, ous: BTreeSet<&'a OuId>) -> Vec<Vec<&'a OuId>> {
    let mut by_depth: BTreeMap<usize, Vec<&OuId>> = BTreeMap::new();
    for ou in &ous {
        by_depth.entry(directory.lineage(ou).filter(|above| ous.contains(above)).count()).or_default().push(ou);
    }
    by_depth.values().rev().flat_map(|layer| layer.chunks(MAX_OUS)).map(<[_]>::to_vec).collect()
}
