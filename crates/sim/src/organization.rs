//! The tree of OUs and accounts.

use std::collections::{BTreeMap, BTreeSet};
use std::sync::Arc;

use serde::{Deserialize, Serialize};

use crate::error::{ApiError, Result};
use crate::ids::{self, AccountId};

const FIRST_NEW_ACCOUNT: AccountId = AccountId(700_000_000_001);

/// The id of an OU, or of the root.
pub(crate) type OuId = Arc<str>;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "SCREAMING_SNAKE_CASE")]
pub enum AccountState {
    PendingActivation,
    Active,
    Suspended,
    PendingClosure,
    Closed,
}

#[derive(Serialize, Deserialize)]
pub(crate) struct Account {
    pub name: String,
    pub parent: OuId,
    pub state: AccountState,
    pub tags: BTreeMap<String, String>,
    /// `None` for a made-up one.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub email: Option<String>,
}

#[derive(Default, Serialize, Deserialize)]
pub(crate) struct Ou {
    pub name: String,
    pub parent: Option<OuId>,
    pub children: BTreeSet<OuId>,
    pub members: BTreeSet<AccountId>,
    #[serde(default, skip_serializing_if = "BTreeMap::is_empty")]
    pub tags: BTreeMap<String, String>,
}

#[derive(Serialize, Deserialize)]
pub(crate) struct Organization {
    pub id: String,
    pub root: OuId,
    pub management: AccountId,
    /// The root is one of them.
    pub ous: BTreeMap<OuId, Ou>,
    pub accounts: BTreeMap<AccountId, Account>,
    pub delegated_administrators: BTreeSet<AccountId>,
    pub trusted_access: bool,
}

impl Organization {
    pub fn new(id: &str, management: AccountId) -> Self {
        let root: OuId = format!("r-{:04x}", ids::hash(id) & 0xffff).into();
        let mut organization = Self {
            id: id.to_owned(),
            ous: [(root.clone(), Ou { name: "Root".to_owned(), ..Ou::default() })].into(),
            root: root.clone(),
            management,
            accounts: BTreeMap::new(),
            delegated_administrators: BTreeSet::new(),
            trusted_access: true,
        };
        organization.add_account(management, "management", root);
        organization
    }

    /// By id, or by a path such as `/Workloads/Prod`.
    pub fn find_ou(&self, place: &str) -> Option<OuId> {
        if !place.starts_with('/') {
            return self.ous.get_key_value(place).map(|(id, _)| id.clone());
        }
        steps(place).try_fold(self.root.clone(), |parent, name| self.child(&parent, name))
    }

    /// Like `find_ou`, but makes whatever a path lacks.
    pub fn ensure_ou(&mut self, place: &str) -> Result<OuId> {
        if !place.starts_with('/') {
            return self.find_ou(place).ok_or_else(|| unknown_ou(place));
        }
        Ok(steps(place).fold(self.root.clone(), |parent, name| self.ensure_child(&parent, name)))
    }

    pub fn ensure_child(&mut self, parent: &OuId, name: &str) -> OuId {
        self.child(parent, name).unwrap_or_else(|| {
            let suffix = ids::hash(format!("{parent}/{name}")) >> 16;
            let id: OuId = format!("ou-{}-{suffix:012x}", self.root.trim_start_matches("r-")).into();
            self.ous.insert(id.clone(), Ou { name: name.to_owned(), parent: Some(parent.clone()), ..Ou::default() });
            self.ous.entry(parent.clone()).or_default().children.insert(id.clone());
            id
        })
    }

    pub fn child(&self, parent: &str, name: &str) -> Option<OuId> {
        let is_named = |id: &&OuId| self.ous.get(*id).is_some_and(|ou| ou.name == name);
        self.ous.get(parent)?.children.iter().find(is_named).cloned()
    }

    pub fn add_account(&mut self, id: AccountId, name: &str, parent: OuId) {
        self.insert(
            id,
            Account { name: name.to_owned(), parent, state: AccountState::Active, tags: BTreeMap::new(), email: None },
        );
    }

    pub fn insert(&mut self, id: AccountId, account: Account) {
        self.ous.entry(account.parent.clone()).or_default().members.insert(id);
        self.accounts.insert(id, account);
    }

    pub fn remove(&mut self, id: AccountId) -> Result<Account> {
        let account = self.accounts.remove(&id).ok_or_else(unknown_account)?;
        self.ous.entry(account.parent.clone()).or_default().members.remove(&id);
        Ok(account)
    }

    /// It must be empty.
    pub fn remove_ou(&mut self, id: &str) {
        let parent = self.ous.remove(id).and_then(|ou| ou.parent);
        if let Some(parent) = parent.and_then(|parent| self.ous.get_mut(&parent)) {
            parent.children.remove(id);
        }
    }

    /// An id that no member has.
    pub fn free_account_id(&self) -> AccountId {
        let taken = self.accounts.range(FIRST_NEW_ACCOUNT..).map(|(id, _)| id.0);
        let in_a_row = taken.zip(FIRST_NEW_ACCOUNT.0..).take_while(|(id, next)| id == next).count();
        AccountId(FIRST_NEW_ACCOUNT.0 + in_a_row as u64)
    }

    /// The OU itself, then each one above it up to the root.
    pub fn lineage<'a>(&'a self, ou: &'a OuId) -> impl Iterator<Item = &'a OuId> {
        std::iter::successors(Some(ou), |id| self.ous.get(*id)?.parent.as_ref()).take(self.ous.len())
    }

    pub fn is_within(&self, ou: &OuId, ancestor: &str) -> bool {
        self.lineage(ou).any(|id| &**id == ancestor)
    }

    pub fn parent_of(&self, account: AccountId) -> Option<&OuId> {
        self.accounts.get(&account).map(|account| &account.parent)
    }

    pub fn path(&self, ou: &OuId) -> String {
        let mut names: Vec<&str> = self.lineage(ou).filter_map(|id| Some(self.ous.get(id)?.name.as_str())).collect();
        names.pop();
        names.reverse();
        format!("/{}", names.join("/"))
    }

    /// An account outside the organization counts as active.
    pub fn state_of(&self, account: AccountId) -> AccountState {
        self.accounts.get(&account).map_or(AccountState::Active, |account| account.state)
    }

    pub fn is_usable(&self, account: AccountId) -> bool {
        matches!(self.state_of(account), AccountState::Active | AccountState::PendingClosure)
    }
}

fn steps(path: &str) -> impl Iterator<Item = &str> {
    path.split('/').filter(|name| !name.is_empty())
}

pub(crate) fn unknown_ou(place: &str) -> ApiError {
    ApiError::new("OrganizationalUnitNotFoundException", format!("We can't find the organizational unit {place}."))
}

pub(crate) fn unknown_account() -> ApiError {
    ApiError::new("AccountNotFoundException", "You specified an account that doesn't exist.")
}

pub(crate) fn unknown_parent() -> ApiError {
    ApiError::new("ParentNotFoundException", "We can't find a root or OU with the ParentId that you specified.")
}

pub(crate) fn unknown_target() -> ApiError {
    ApiError::new("TargetNotFoundException", "We can't find the resource that you specified.")
}
