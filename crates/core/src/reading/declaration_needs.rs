//! What a declaration needs to have read before it can be resolved and planned.

use std::borrow::Cow;
use std::collections::{BTreeMap, BTreeSet};
use std::time::Duration;

use super::narrow::is_read_narrowly;
use super::region_needs::accounts_that_may_have_opted_out;
use crate::model::{
    AccountId, AccountRef, Cell, DeleteScope, Directory, ObservedDefinition, ObservedSet, Options, OuId, OuRef,
    PermissionModel, Piece, Region, SetSpec, Target, ValueSpec, WaveSpec,
};
use crate::resolve::Selector;

/// How much of the history a look for other clients' operations reads.
pub const RECENT_OPERATIONS: usize = 100;
/// How far back the history is read for a version, a gate, or the operation before a claim.
pub const OLDER_OPERATIONS: usize = 1000;
/// How far we take a listing to lag, where nothing in it shows that it does.
pub const READ_LAG: Duration = Duration::from_secs(1);
/// The rows in one page of AWS's listings.
pub const PAGE: usize = 100;
/// A caller that concerns no more accounts than this lists theirs alone.
pub(super) const FEW_ACCOUNTS: usize = 10;

/// Every kind of value and of ownership is matched in [`Self::of`] alone, so a new one must say there what it needs.
pub struct DeclarationNeeds<'a> {
    spec: &'a SetSpec,
    options: &'a Options,
    pub history_depth: usize,
    /// The OUs whose members are needed, at any depth. A narrow reading needs only to know which of its accounts they hold.
    pub subtrees: Vec<&'a OuRef>,
    /// A name must be unique in the whole organization, and tags alone select from all of it.
    pub all_accounts: bool,
    pub searches_by_tags: bool,
    /// What is needed of each account that the target may select.
    pub details: Vec<(Cow<'a, Target>, AccountDetail)>,
    /// The undeclared cells that may be deleted: what these select, and these; `None` for any cell.
    deletable: Option<(&'a [Target], Vec<&'a Cell>)>,
}

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum AccountDetail {
    Name,
    NameAndTags,
}

/// What the cells and OU targets that a set turned out to have need of the organization.
#[derive(Default)]
pub struct ObservedNeeds {
    /// These only enrich the plan, so reading them may be denied.
    pub names: BTreeSet<AccountId>,
    /// Likewise, the accounts to ask for their regions.
    pub regions: BTreeSet<AccountId>,
    pub ancestors: BTreeSet<OuId>,
    pub subtrees: BTreeSet<OuId>,
    pub parents: BTreeSet<AccountId>,
}

/// Narrows ListStackInstances.
#[derive(Clone, Debug, Default, PartialEq, Eq, PartialOrd, Ord)]
pub struct CellFilter {
    pub account: Option<AccountId>,
    pub region: Option<Region>,
}

impl CellFilter {
    /// A listing for each account; `None` if they are too many for that to save calls.
    pub fn by_account(accounts: BTreeSet<AccountId>) -> Option<Vec<Self>> {
        let filter = |account| Self { account: Some(account), region: None };
        (accounts.len() <= FEW_ACCOUNTS).then(|| accounts.into_iter().map(filter).collect())
    }
}

impl<'a> DeclarationNeeds<'a> {
    pub fn of(spec: &'a SetSpec, options: &'a Options) -> Self {
        let deletable = match &spec.ownership.delete_scope {
            DeleteScope::Everything => None,
            DeleteScope::Listed { targets, cells } => Some((&targets[..], cells.iter().collect())),
            DeleteScope::SelectedAccounts | DeleteScope::Nothing => Some(Default::default()),
        };
        let targets: Vec<&Target> =
            spec.targets.iter().chain(deletable.iter().flat_map(|(listed, _)| *listed)).collect();
        let mut named: Vec<&AccountRef> = options.accounts.iter().collect();
        named.extend(spec.holds.iter().flat_map(|hold| &hold.accounts));
        named.extend(spec.waves.iter().flat_map(|wave| &wave.accounts));
        named.extend(spec.waves.iter().flat_map(|wave| &wave.alarms).flat_map(|alarm| &alarm.account));
        let has_versions = spec.values().any(|(key, value)| spec.may_be_versioned(key, value));
        let mut needs = Self {
            spec,
            options,
            history_depth: if spec.waves.is_empty() && !has_versions { RECENT_OPERATIONS } else { OLDER_OPERATIONS },
            subtrees: Vec::new(),
            all_accounts: false,
            searches_by_tags: false,
            details: Vec::new(),
            deletable,
        };
        for value in spec.ownership.definition.iter().flat_map(|definition| definition.parameters.values()) {
            Self::add_value(value, &mut named);
        }
        for target in targets {
            named.extend(target.accounts.iter().chain(&target.exclude_accounts));
            needs.subtrees.extend(target.ous.iter().chain(&target.exclude_ous));
            let has_tags = !target.account_tags.is_empty();
            needs.searches_by_tags |= has_tags && target.accounts.is_empty() && target.ous.is_empty();
            let for_values = target.overrides.values().filter_map(|value| Self::add_value(value, &mut named)).max();
            let detail = for_values.filter(|_| !spec.is_absent()).max(has_tags.then_some(AccountDetail::NameAndTags));
            needs.details.extend(detail.map(|detail| (Cow::Borrowed(target), detail)));
        }
        needs.subtrees.extend(spec.waves.iter().flat_map(|wave| &wave.ous));
        for target in spec.waves.iter().filter_map(WaveSpec::tagged_accounts) {
            needs.searches_by_tags |= target.accounts.is_empty() && target.ous.is_empty();
            needs.details.push((Cow::Owned(target), AccountDetail::NameAndTags));
        }
        needs.all_accounts = named.iter().any(|account| matches!(account, AccountRef::Name(_)))
            || (needs.searches_by_tags && !is_read_narrowly(spec, options));
        needs
    }

    pub fn selector<'d>(&self, directory: &'d Directory) -> Selector<'d> {
        Selector::for_set(directory, self.spec, self.options)
    }

    /// Gives what the value needs of each account that gets it.
    fn add_value(value: &'a ValueSpec, named: &mut Vec<&'a AccountRef>) -> Option<AccountDetail> {
        let of_piece = |piece: &Piece| match piece {
            Piece::AccountName => Some(AccountDetail::Name),
            Piece::Text(_) | Piece::AccountId => None,
        };
        match value {
            ValueSpec::AccountTag { .. } => return Some(AccountDetail::NameAndTags),
            ValueSpec::PerAccount(pieces) => return pieces.iter().filter_map(of_piece).max(),
            ValueSpec::Output(output) => named.extend(&output.account),
            ValueSpec::AccountId(account) => named.push(account),
            ValueSpec::Env { .. } | ValueSpec::Ssm(_) | ValueSpec::Text(_) | ValueSpec::Previous => {}
        }
        None
    }

    /// The listings that between them hold every cell that matters, or every cell at all if `whole`.
    pub fn listings(&self, definition: &ObservedDefinition, directory: &Directory, whole: bool) -> Vec<CellFilter> {
        let mut selector = self.selector(directory);
        if let Some(listings) = selector.among.take().filter(|_| !whole).and_then(CellFilter::by_account) {
            return listings;
        }
        let mut accounts_in: BTreeMap<&Region, BTreeSet<AccountId>> = BTreeMap::new();
        let mut accounts = BTreeSet::new();
        for target in &self.spec.targets {
            let selected = selector.target(target).accounts;
            target
                .possible_regions(&directory.regions)
                .for_each(|region| accounts_in.entry(region).or_default().extend(&selected));
            accounts.extend(selected);
        }
        if let (false, None, Some((listed, cells))) = (whole, &self.spec.ownership.definition, &self.deletable)
            && self.spec.targets.iter().chain(*listed).all(|target| target.ous.is_empty())
        {
            accounts.extend(listed.iter().flat_map(|target| selector.target(target).accounts));
            accounts.extend(cells.iter().map(|cell| cell.account));
            if let Some(listings) = CellFilter::by_account(accounts) {
                return listings;
            }
        }
        // Regions are listed side by side, which is worth a part-filled last page each, up to a quarter more calls.
        let regions: BTreeSet<&Region> = definition.regions.iter().chain(accounts_in.keys().copied()).collect();
        let expected = |region: &&Region| accounts_in.get(region).map_or(0, BTreeSet::len);
        let pages_by_region: usize = regions.iter().map(|region| expected(region).div_ceil(PAGE).max(1)).sum();
        let pages_in_one = regions.iter().map(expected).sum::<usize>().div_ceil(PAGE);
        if definition.regions.is_empty() || pages_by_region * 4 > pages_in_one * 5 {
            return vec![CellFilter::default()];
        }
        regions.into_iter().map(|region| CellFilter { account: None, region: Some(region.clone()) }).collect()
    }

    pub fn for_observed(&self, observed: &ObservedSet) -> ObservedNeeds {
        let accounts = || observed.cells.keys().map(|cell| cell.account).collect();
        let deletes_any = self.deletable.is_none();
        let regions = accounts_that_may_have_opted_out(self.spec, observed);
        if observed.definition.permission_model != PermissionModel::ServiceManaged {
            // A set that reads the organization anyway learns the names and states of the accounts that it is to leave.
            let reads_organization = |target: &Target| !target.ous.is_empty() || !target.account_tags.is_empty();
            let names = (deletes_any && self.spec.targets.iter().any(reads_organization)).then(accounts);
            return ObservedNeeds { names: names.unwrap_or_default(), regions, ..ObservedNeeds::default() };
        }
        // A narrow reading disarms nothing.
        let may_disarm = !is_read_narrowly(self.spec, self.options);
        let armed = || observed.armed.iter().filter(|_| may_disarm).map(|target| &target.ou);
        let reported = observed.cells.values().filter_map(|state| state.ou.as_ref());
        ObservedNeeds {
            names: BTreeSet::new(),
            regions,
            ancestors: BTreeSet::from_iter(armed().chain(reported)).into_iter().cloned().collect(),
            // Any other caller disarms only within its declared OUs, which are read already.
            subtrees: armed().filter(|_| deletes_any).cloned().collect(),
            parents: match &self.spec.ownership.definition {
                Some(_) => accounts(),
                None => self.deletable.iter().flat_map(|(_, cells)| cells).map(|cell| cell.account).collect(),
            },
        }
    }
}
