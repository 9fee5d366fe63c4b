//! Names an exact set of cells by few targets: OUs less exclusions where that is shorter, and accounts elsewhere.

use std::collections::{BTreeMap, BTreeSet};

use stackfleet_core::model::{AccountId, Cell, Directory, OuId, OuTarget, Region, partition};

/// An OU that AWS does not hold as a target stands in for at least this many accounts.
const MIN_ACCOUNTS_FOR_OU: usize = 5;
/// And for this many for each exclusion that it takes.
const ACCOUNTS_PER_EXCLUSION: usize = 4;

/// The organization from the root down.
pub struct Tree<'a> {
    pub directory: &'a Directory,
    children: BTreeMap<&'a OuId, Vec<&'a OuId>>,
    members: BTreeMap<&'a OuId, Vec<AccountId>>,
}

impl<'a> Tree<'a> {
    pub fn new(directory: &'a Directory) -> Self {
        let mut tree = Self { directory, children: BTreeMap::new(), members: BTreeMap::new() };
        for (id, ou) in &directory.ous {
            tree.children.entry(&ou.parent).or_default().push(id);
        }
        for (id, parent) in directory.accounts.keys().filter_map(|id| Some((*id, directory.parent(*id)?))) {
            tree.members.entry(parent).or_default().push(id);
        }
        tree
    }

    fn children(&self, ou: &OuId) -> &[&'a OuId] {
        self.children.get(ou).map_or(&[], Vec::as_slice)
    }

    fn members(&self, ou: &OuId) -> &[AccountId] {
        self.members.get(ou).map_or(&[], Vec::as_slice)
    }
}

/// What a target selects.
#[derive(Clone, Debug, Default, PartialEq, Eq, PartialOrd, Ord)]
pub struct AccountChoice {
    pub ous: BTreeSet<OuId>,
    pub accounts: BTreeSet<AccountId>,
    pub exclude_ous: BTreeSet<OuId>,
    pub exclude_accounts: BTreeSet<AccountId>,
}

pub type Block = (AccountChoice, BTreeSet<Region>);

pub struct Rules<'a> {
    pub tree: &'a Tree<'a>,
    /// The OU targets that AWS holds. Each stays named, or keeps a named cell, so that no plan removes it.
    pub armed: &'a BTreeSet<OuTarget>,
    /// Whether naming this OU in this region is no change.
    pub may_name: &'a dyn Fn(&OuId, &Region) -> bool,
    /// Accounts that get no cell even when an OU selects them, and so need no exclusion.
    pub passed_over: &'a BTreeSet<AccountId>,
}

pub fn cover(cells: &BTreeSet<Cell>, rules: &Rules) -> Vec<Block> {
    let mut by_region: BTreeMap<&Region, BTreeSet<AccountId>> =
        rules.armed.iter().map(|target| (&target.region, BTreeSet::new())).collect();
    for cell in cells {
        by_region.entry(&cell.region).or_default().insert(cell.account);
    }
    let mut regions_of: BTreeMap<AccountChoice, BTreeSet<Region>> = BTreeMap::new();
    let mut listed = BTreeSet::new();
    for (region, accounts) in by_region {
        let column = Column::new(rules, region, &accounts);
        let mut named = Vec::new();
        rules.tree.directory.root.iter().for_each(|root| column.choose(root, &mut named));
        let ous: BTreeSet<_> = named.iter().flat_map(|selection| &selection.ous).collect();
        let is_named = |account: AccountId| rules.tree.directory.ancestors(account).any(|ou| ous.contains(ou));
        listed
            .extend(accounts.iter().filter(|account| !is_named(**account)).map(|account| Cell::new(*account, region)));
        for selection in named {
            regions_of.entry(selection).or_default().insert(region.clone());
        }
    }

    // Nothing that one selection excludes is wanted in its regions, so those with equal regions can merge.
    let mut merged: BTreeMap<BTreeSet<Region>, AccountChoice> = BTreeMap::new();
    for (selection, regions) in regions_of {
        let all = merged.entry(regions).or_default();
        all.ous.extend(selection.ous);
        all.exclude_ous.extend(selection.exclude_ous);
        all.exclude_accounts.extend(selection.exclude_accounts);
    }
    for rectangle in partition(&listed) {
        merged.entry(rectangle.regions.into_iter().collect()).or_default().accounts.extend(rectangle.accounts);
    }
    let mut blocks: Vec<Block> = merged.into_iter().map(|(regions, selection)| (selection, regions)).collect();
    blocks.sort_by_key(|(selection, regions)| (selection.ous.is_empty(), std::cmp::Reverse(regions.len())));
    blocks
}

/// One region's share of the cells.
struct Column<'a> {
    rules: &'a Rules<'a>,
    region: &'a Region,
    accounts: &'a BTreeSet<AccountId>,
    /// The OUs with a wanted account or an armed OU at or below them, and how many wanted accounts that is.
    wanted: BTreeMap<&'a OuId, usize>,
}

impl<'a> Column<'a> {
    fn new(rules: &'a Rules<'a>, region: &'a Region, accounts: &'a BTreeSet<AccountId>) -> Self {
        let directory = rules.tree.directory;
        let armed = rules.armed.iter().filter(|target| target.region == *region);
        let mut wanted: BTreeMap<_, _> =
            armed.flat_map(|target| directory.lineage(&target.ou)).map(|ou| (ou, 0)).collect();
        for ou in accounts.iter().flat_map(|account| directory.ancestors(*account)) {
            *wanted.entry(ou).or_default() += 1;
        }
        Self { rules, region, accounts, wanted }
    }

    fn choose(&self, ou: &OuId, named: &mut Vec<AccountChoice>) {
        let Some(&wanted) = self.wanted.get(ou) else { return };
        let is_armed = self.rules.armed.contains(&OuTarget { ou: ou.clone(), region: self.region.clone() });
        let most_exclusions = if is_armed {
            // With no cell to keep it, a target that is not named would be removed.
            Some(if wanted == 0 { usize::MAX } else { wanted })
        } else {
            self.is_worth_naming(ou, wanted).then_some(wanted / ACCOUNTS_PER_EXCLUSION)
        };
        let mut selection = AccountChoice { ous: [ou.clone()].into(), ..AccountChoice::default() };
        if most_exclusions.is_some_and(|most| self.exclude(ou, most, &mut selection)) {
            named.push(selection);
        } else {
            self.rules.tree.children(ou).iter().for_each(|child| self.choose(child, named));
        }
    }

    /// An OU that was never a target claims future accounts too, so it must be mostly covered, and the narrowest.
    fn is_worth_naming(&self, ou: &OuId, wanted: usize) -> bool {
        let fits_in_child = self.rules.tree.children(ou).iter().any(|child| self.wanted.get(child) == Some(&wanted));
        let holds_unwanted_ou = || {
            self.rules.tree.children(ou).iter().any(|child| !self.wanted.contains_key(child) && self.has_members(child))
        };
        wanted >= MIN_ACCOUNTS_FOR_OU
            && !fits_in_child
            && (self.rules.may_name)(ou, self.region)
            && !holds_unwanted_ou()
    }

    fn candidates(&self, ou: &OuId) -> impl Iterator<Item = &AccountId> {
        self.rules.tree.members(ou).iter().filter(|account| !self.rules.passed_over.contains(account))
    }

    fn has_members(&self, ou: &OuId) -> bool {
        self.candidates(ou).next().is_some() || self.rules.tree.children(ou).iter().any(|child| self.has_members(child))
    }

    /// Adds what `ou` holds and is not wanted. False once that takes more than `most` exclusions.
    fn exclude(&self, ou: &OuId, most: usize, selection: &mut AccountChoice) -> bool {
        let unwanted = self.candidates(ou).filter(|account| !self.accounts.contains(account));
        selection.exclude_accounts.extend(unwanted.take(most.saturating_add(1)));
        for child in self.rules.tree.children(ou) {
            if !self.wanted.contains_key(child) {
                selection.exclude_ous.extend(self.has_members(child).then(|| (*child).clone()));
            } else if !self.exclude(child, most, selection) {
                return false;
            }
        }
        selection.exclude_accounts.len() + selection.exclude_ous.len() <= most
    }
}
