//! The part of an AWS organization that a run has read.

use std::collections::{BTreeMap, BTreeSet, VecDeque};

use super::ids::{AccountId, OuId};
use super::references::{AccountRef, OuRef};
use super::regions::EnabledRegions;
use crate::diagnostic::{Problem, some_of};

#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Directory {
    pub organization: Option<Organization>,
    pub root: Option<OuId>,
    /// Every OU here has its ancestors here too. The root is not among them.
    pub ous: BTreeMap<OuId, Ou>,
    pub accounts: BTreeMap<AccountId, Account>,
    /// Whether `accounts` has every account of the organization.
    pub has_all_accounts: bool,
    /// Accounts that were asked about, and are not in the organization.
    pub strangers: BTreeSet<AccountId>,
    pub regions: EnabledRegions,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Organization {
    pub id: String,
    pub management_account: AccountId,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Ou {
    /// `None` for an OU that was reached from below.
    pub name: Option<String>,
    pub parent: OuId,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Account {
    pub name: String,
    /// False when suspended, closed, closing or not yet activated.
    pub active: bool,
    /// `None` when not read.
    pub parent: Option<OuId>,
    /// `None` when not read.
    pub tags: Option<BTreeMap<String, String>>,
}

/// AWS nests OUs five deep; the bound only keeps a wrong answer from looping.
const MAX_DEPTH: usize = 32;

impl Directory {
    /// Whether Organizations was never asked, so that there may be no organization, or no permission to read it.
    pub fn is_unread(&self) -> bool {
        self.organization.is_none() && self.root.is_none() && self.ous.is_empty() && self.accounts.is_empty()
    }

    pub fn has_ou(&self, ou: &OuId) -> bool {
        self.root.as_ref() == Some(ou) || self.ous.contains_key(ou)
    }

    /// `ou`, then its ancestors up to the root.
    pub fn lineage<'a>(&'a self, ou: &'a OuId) -> impl Iterator<Item = &'a OuId> {
        std::iter::successors(Some(ou), |ou| self.ous.get(*ou).map(|ou| &ou.parent)).take(MAX_DEPTH)
    }

    /// The OUs that hold `account`, nearest first.
    pub fn ancestors(&self, account: AccountId) -> impl Iterator<Item = &OuId> {
        self.parent(account).into_iter().flat_map(|parent| self.lineage(parent))
    }

    pub fn parent(&self, account: AccountId) -> Option<&OuId> {
        self.accounts.get(&account)?.parent.as_ref()
    }

    /// Whether `inner` is `outer` or lies below it.
    pub fn covers(&self, outer: &OuId, inner: &OuId) -> bool {
        self.lineage(inner).any(|ou| ou == outer)
    }

    pub fn holds(&self, ou: &OuId, account: AccountId) -> bool {
        self.ancestors(account).any(|ancestor| ancestor == ou)
    }

    /// The accounts in `ou` and in the OUs below it.
    pub fn members(&self, ou: &OuId) -> BTreeSet<AccountId> {
        self.accounts.keys().copied().filter(|account| self.holds(ou, *account)).collect()
    }

    pub fn management_account(&self) -> Option<AccountId> {
        self.organization.as_ref().map(|organization| organization.management_account)
    }

    /// Whether the account is in the organization; `None` when too little was read to say.
    pub fn is_member(&self, account: AccountId) -> Option<bool> {
        let is_member = self.accounts.contains_key(&account) || self.management_account() == Some(account);
        (is_member || self.has_all_accounts || self.strangers.contains(&account)).then_some(is_member)
    }

    /// `None` when the account was not read.
    pub fn is_active(&self, account: AccountId) -> Option<bool> {
        self.accounts.get(&account).map(|account| account.active)
    }

    /// `/Workloads/Prod`, if every name on the way is known.
    pub fn path(&self, ou: &OuId) -> Option<String> {
        let below_root = self.lineage(ou).filter(|ou| !ou.is_root());
        let mut names = below_root.map(|ou| self.ous.get(ou)?.name.as_deref()).collect::<Option<Vec<_>>>()?;
        names.reverse();
        Some(format!("/{}", names.join("/")))
    }

    /// The OU's path, or else its id.
    pub fn label(&self, ou: &OuId) -> String {
        self.path(ou).unwrap_or_else(|| ou.to_string())
    }

    /// The names of accounts and the paths of OUs, by id.
    pub fn names(&self) -> BTreeMap<String, String> {
        let accounts = self.accounts.iter().map(|(id, account)| (id.to_string(), account.name.clone()));
        let ous = self.ous.keys().chain(&self.root).filter_map(|ou| Some((ou.to_string(), self.path(ou)?)));
        accounts.chain(ous).collect()
    }

    pub fn find_account(&self, account: &AccountRef) -> Result<AccountId, Problem> {
        let name = match account {
            AccountRef::Id(id) => return Ok(*id),
            AccountRef::Name(name) => name,
        };
        let named = self.accounts.iter().filter(|(_, account)| account.name == *name);
        match named.map(|(id, _)| *id).collect::<Vec<_>>()[..] {
            [id] => Ok(id),
            [] => {
                let similar = self.accounts.values().find(|account| account.name.eq_ignore_ascii_case(name));
                Err(Problem::new(format!("no account in the organization is named {name:?}")).hint(match similar {
                    Some(account) => format!("did you mean {:?}?", account.name),
                    None => "check the name in AWS Organizations, or write the account's 12-digit id".to_owned(),
                }))
            }
            ref several => Err(Problem::new(format!("{} accounts are named {name:?}", several.len()))
                .hint(format!("write the id of the one that you mean: {}", some_of(several)))),
        }
    }

    pub fn find_ou(&self, ou: &OuRef) -> Result<OuId, Problem> {
        let missing = || Problem::new(format!("the organization has no organizational unit {ou}"));
        let names = match ou {
            OuRef::Id(id) if self.has_ou(id) => return Ok(id.clone()),
            OuRef::Id(_) => return Err(missing().hint("check the id in AWS Organizations")),
            OuRef::Path(names) => names,
        };
        let (found, on_the_way) = self.follow_path(names);
        match (&found[..], on_the_way.last()) {
            ([id], _) => Ok((*id).clone()),
            ([], None) => Err(missing()),
            ([], Some(last)) => {
                let children = self.ous.values().filter(|child| child.parent == **last);
                let names: Vec<_> = children.filter_map(|child| child.name.as_deref()).collect();
                Err(missing().hint(match &names[..] {
                    [] => format!("{} holds no OU", self.label(last)),
                    _ => format!("{} holds: {}", self.label(last), names.join(", ")),
                }))
            }
            _ => Err(Problem::new(format!("{} organizational units match {ou}", found.len()))
                .hint(format!("write the id of one: {}", some_of(found)))),
        }
    }

    /// The OUs that a path fits, and those on the way whose children decide that, from the root down. A name may hold a
    /// slash, so `/CI/CD` fits both an OU named `CI/CD` and the OU `CD` in `CI`.
    pub fn follow_path(&self, names: &[String]) -> (Vec<&OuId>, Vec<&OuId>) {
        let (mut found, mut on_the_way) = (Vec::new(), Vec::new());
        let mut reached = VecDeque::from_iter(self.root.iter().map(|root| (root, names)));
        while let Some((current, rest)) = reached.pop_front() {
            if rest.is_empty() {
                found.push(current)
            } else {
                on_the_way.push(current)
            }
            for (id, child) in self.ous.iter().filter(|(_, child)| child.parent == *current) {
                let parts = child.name.iter().flat_map(|name| name.split('/')).filter(|part| !part.is_empty());
                let parts: Vec<String> = parts.map(String::from).collect();
                reached.extend(rest.strip_prefix(&parts[..]).filter(|_| !parts.is_empty()).map(|rest| (id, rest)));
            }
        }
        (found, on_the_way)
    }
}
