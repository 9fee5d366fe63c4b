//! Which accounts a target, a hold or a wave names.

use std::collections::BTreeSet;

use super::desired::Area;
use crate::diagnostic::{Place, Problem};
use crate::model::{AccountId, AccountRef, Alarm, Directory, Options, OuId, OuRef, Region, SetSpec, Target, WaveSpec};
use crate::reading::is_read_narrowly;

pub struct TargetSelection {
    pub accounts: BTreeSet<AccountId>,
    pub ous: Vec<OuId>,
}

/// Looks names up, and collects those that match nothing or several things.
pub struct Selector<'a> {
    pub directory: &'a Directory,
    pub problems: Vec<Problem>,
    /// Keys of `account_tags` that none of their target's accounts has.
    pub unknown_tags: BTreeSet<String>,
    /// In a narrow reading, the accounts among which targets select. The directory need know no other.
    pub among: Option<BTreeSet<AccountId>>,
}

impl<'a> Selector<'a> {
    pub fn new(directory: &'a Directory) -> Self {
        Self { directory, problems: Vec::new(), unknown_tags: BTreeSet::new(), among: None }
    }

    /// For a set's targets. A name in `--accounts` that matches nothing is left for [`Self::run_area`] to report.
    pub fn for_set(directory: &'a Directory, spec: &SetSpec, options: &Options) -> Self {
        let run_accounts = || Self::new(directory).run_area(options).accounts.unwrap_or_default();
        Self { among: is_read_narrowly(spec, options).then(run_accounts), ..Self::new(directory) }
    }

    /// Otherwise an OU may have members that the directory lacks, so a call must never name it without a list of accounts.
    pub fn sees_all(&self) -> bool {
        self.among.is_none()
    }

    fn keep<T>(&mut self, found: Result<T, Problem>, place: &Option<Place>) -> Option<T> {
        found.map_err(|problem| self.problems.push(problem.at(place.clone()))).ok()
    }

    fn ous(&mut self, ous: &[OuRef], place: &Option<Place>) -> Vec<OuId> {
        ous.iter().filter_map(|ou| self.keep(self.directory.find_ou(ou), place)).collect()
    }

    /// The named accounts, and the members of the OUs.
    fn accounts(&mut self, accounts: &[AccountRef], ous: &[OuId], place: &Option<Place>) -> BTreeSet<AccountId> {
        let directory = self.directory;
        let named = accounts.iter().filter_map(|account| self.keep(directory.find_account(account), place));
        named.chain(ous.iter().flat_map(|ou| directory.members(ou))).collect()
    }

    /// What the target would select if it had no `account_tags`: the accounts whose tags must be read.
    pub fn candidates(&mut self, target: &Target) -> TargetSelection {
        let ous = self.ous(&target.ous, &target.place);
        let mut accounts: BTreeSet<AccountId> =
            if target.accounts.is_empty() && target.ous.is_empty() && !target.account_tags.is_empty() {
                self.directory.accounts.keys().copied().collect()
            } else if target.direct_members_only {
                let directory = self.directory;
                let is_member = |id: &AccountId| directory.parent(*id).is_some_and(|parent| ous.contains(parent));
                let members = directory.accounts.keys().copied().filter(is_member);
                members.chain(self.accounts(&target.accounts, &[], &target.place)).collect()
            } else {
                self.accounts(&target.accounts, &ous, &target.place)
            };
        let excluded_ous = self.ous(&target.exclude_ous, &target.place);
        let excluded = self.accounts(&target.exclude_accounts, &excluded_ous, &target.place);
        let limits = || target.only_accounts.iter().chain(&self.among);
        accounts.retain(|id| !excluded.contains(id) && limits().all(|only| only.contains(id)));
        TargetSelection { accounts, ous }
    }

    pub fn target(&mut self, target: &Target) -> TargetSelection {
        let mut selection = self.candidates(target);
        if !target.account_tags.is_empty() && !selection.accounts.is_empty() {
            let tags = || selection.accounts.iter().filter_map(|id| self.directory.accounts.get(id)?.tags.as_ref());
            let unknown = target.account_tags.keys().filter(|key| !tags().any(|tags| tags.contains_key(*key)));
            self.unknown_tags.extend(unknown.cloned());
            selection.accounts.retain(|id| {
                let Some(tags) = self.directory.accounts.get(id).and_then(|account| account.tags.as_ref()) else {
                    self.problems.push(not_in_organization(*id).at(target.place.clone()));
                    return false;
                };
                target.account_tags.iter().all(|(key, value)| tags.get(key) == Some(value))
            });
        }
        selection
    }

    /// The cells that a run is narrowed to.
    pub fn run_area(&mut self, options: &Options) -> Area {
        self.area(&options.accounts, &[], &options.regions, &Some(Place::argument("--accounts")))
    }

    /// Without its percentage.
    pub fn wave(&mut self, wave: &WaveSpec) -> Area {
        match wave.tagged_accounts() {
            Some(target) => Area {
                accounts: Some(self.target(&target).accounts),
                ..self.area(&[], &[], &wave.regions, &wave.place)
            },
            None => self.area(&wave.accounts, &wave.ous, &wave.regions, &wave.place),
        }
    }

    pub fn alarms(&mut self, wave: &WaveSpec) -> Vec<Alarm> {
        let mut alarms = Vec::new();
        for Alarm { name, account, region } in &wave.alarms {
            let found = account.as_ref().map(|account| self.directory.find_account(account)).transpose();
            let found = self.keep(found, &wave.place);
            alarms.extend(found.map(|account| Alarm { name: name.clone(), account, region: region.clone() }));
        }
        alarms
    }

    /// An empty list stands for all.
    pub fn area(&mut self, accounts: &[AccountRef], ous: &[OuRef], regions: &[Region], place: &Option<Place>) -> Area {
        let found = self.ous(ous, place);
        Area {
            accounts: (!accounts.is_empty() || !ous.is_empty()).then(|| self.accounts(accounts, &found, place)),
            regions: (!regions.is_empty()).then(|| regions.iter().cloned().collect()),
        }
    }
}

pub(super) fn not_in_organization(account: AccountId) -> Problem {
    Problem::new(format!("account {account} is not in the organization")).hint("check the id, or remove it")
}
