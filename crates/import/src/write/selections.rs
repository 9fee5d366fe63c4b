//! Which selections name exactly the cells of a live set.

use std::collections::{BTreeMap, BTreeSet};

use stackfleet_core::model::{
    AccountId, AccountRef, Cell, Directory, Hold, ObservedCell, OuId, OuRef, OuTarget, PermissionModel, Region, Target,
    ValueSpec, Values,
};

use super::cover::{Block, Rules, Tree, cover};
use crate::live::LiveSet;

pub const STRANDED: &str = "no longer in the organization";

pub struct Selections<'a> {
    tree: &'a Tree<'a>,
    passed_over: BTreeSet<AccountId>,
    /// Those that can be declared.
    pub cells: Vec<(&'a Cell, &'a ObservedCell)>,
    /// Together they select `cells`.
    pub base: Vec<Block>,
    /// A service-managed set cannot declare an account that has left the organization, so these are held.
    pub stranded: BTreeSet<AccountId>,
}

impl<'a> Selections<'a> {
    pub fn of(set: &'a LiveSet, tree: &'a Tree<'a>) -> Self {
        let (part, directory) = (set.share.part.as_ref(), tree.directory);
        let service_managed = set.observed.definition.permission_model == PermissionModel::ServiceManaged;
        let ours =
            set.observed.cells.iter().filter(|(cell, _)| part.is_none_or(|it| it.accounts.contains(&cell.account)));
        let (stranded, cells): (Vec<_>, Vec<_>) =
            ours.partition(|(cell, _)| service_managed && !directory.accounts.contains_key(&cell.account));

        let with_cells: BTreeSet<_> = set.observed.cells.keys().map(|cell| cell.account).collect();
        let inactive = directory.accounts.iter().filter(|(_, account)| !account.active).map(|(id, _)| *id);
        let management = directory.management_account().filter(|_| service_managed);
        let passed_over = inactive.chain(management).filter(|account| !with_cells.contains(account)).collect();

        let is_ours = |ou: &OuId| part.is_none_or(|part| directory.lineage(ou).any(|above| part.ous.contains(above)));
        let armed: BTreeSet<_> = set.observed.armed.iter().filter(|target| is_ours(&target.ou)).cloned().collect();
        let may_name = |ou: &OuId, region: &Region| {
            let is_armed = |above: &OuId| armed.contains(&OuTarget { ou: above.clone(), region: region.clone() });
            is_ours(ou) && (!service_managed || directory.lineage(ou).any(is_armed))
        };
        let rules = Rules { tree, armed: &armed, may_name: &may_name, passed_over: &passed_over };
        let base = cover(&cells.iter().map(|(cell, _)| (*cell).clone()).collect(), &rules);
        Self { tree, passed_over, cells, base, stranded: stranded.iter().map(|(cell, _)| cell.account).collect() }
    }

    /// Some of the cells, to give them overrides. It selects no account, present or future, that `base` does not.
    pub fn layer(&self, cells: &BTreeSet<Cell>) -> Vec<Block> {
        let is_declared = |ou: &OuId, region: &Region| {
            self.base.iter().any(|(selection, regions)| {
                regions.contains(region) && self.tree.directory.lineage(ou).any(|above| selection.ous.contains(above))
            })
        };
        let Self { tree, passed_over, .. } = self;
        cover(cells, &Rules { tree, armed: &BTreeSet::new(), may_name: &is_declared, passed_over })
    }
}

/// The OU's path, if reading that back gives this OU and no other; else its id.
pub fn ou_reference(directory: &Directory, ou: &OuId) -> OuRef {
    let path = directory.path(ou).and_then(|path| path.trim().parse::<OuRef>().ok());
    path.filter(|path| directory.find_ou(path).as_ref() == Ok(ou)).unwrap_or_else(|| OuRef::Id(ou.clone()))
}

/// Targets and holds under which a plan of the set is empty. A hidden override keeps its previous value.
pub fn exact_targets(set: &LiveSet, directory: &Directory) -> (Vec<Target>, Vec<Hold>) {
    let tree = Tree::new(directory);
    let selections = Selections::of(set, &tree);
    let mut cells_with: BTreeMap<Values, BTreeSet<Cell>> = BTreeMap::new();
    for (cell, state) in &selections.cells {
        let shown = set.overrides_in(state).map(|(key, value)| (key.to_owned(), value.map(str::to_owned)));
        cells_with.entry(shown.collect()).or_default().insert((*cell).clone());
    }
    let mut shared = cells_with.keys().next().cloned().unwrap_or_default();
    shared.retain(|key, value| cells_with.keys().all(|overrides| overrides.get(key) == Some(value)));

    let mut targets: Vec<Target> = selections.base.iter().map(|block| target(block, &shared, directory)).collect();
    for (mut overrides, cells) in cells_with {
        overrides.retain(|key, _| !shared.contains_key(key));
        if !overrides.is_empty() {
            targets.extend(selections.layer(&cells).iter().map(|block| target(block, &overrides, directory)));
        }
    }
    let hold = Hold { accounts: by_id(&selections.stranded), reason: STRANDED.into(), ..Hold::default() };
    (targets, Vec::from_iter(Some(hold).filter(|hold| !hold.accounts.is_empty())))
}

fn target((selection, regions): &Block, overrides: &Values, directory: &Directory) -> Target {
    let named = |ous: &BTreeSet<OuId>| ous.iter().map(|ou| ou_reference(directory, ou)).collect();
    let value = |text: &Option<String>| text.as_ref().map_or(ValueSpec::Previous, ValueSpec::text);
    Target {
        ous: named(&selection.ous),
        accounts: by_id(&selection.accounts),
        exclude_ous: named(&selection.exclude_ous),
        exclude_accounts: by_id(&selection.exclude_accounts),
        regions: regions.iter().cloned().collect(),
        overrides: overrides.iter().map(|(key, text)| (key.clone(), value(text))).collect(),
        ..Target::default()
    }
}

fn by_id(accounts: &BTreeSet<AccountId>) -> Vec<AccountRef> {
    accounts.iter().copied().map(AccountRef::Id).collect()
}
