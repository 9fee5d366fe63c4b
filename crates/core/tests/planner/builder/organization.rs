//! The organization that a run reads.

use std::collections::BTreeMap;

use stackfleet_core::model::{self, Account, Directory, Ou, OuId};

use super::names::{account_id, numbered_accounts, regions};

#[derive(Clone)]
pub struct Organization(pub(super) Directory);

impl Default for Organization {
    /// ```text
    /// /          management
    /// /Prod      a b
    /// /Prod/Eu   c
    /// /Dev       d e
    /// /Empty
    /// ```
    fn default() -> Self {
        let organization = model::Organization { id: "o-test".into(), management_account: account_id("management") };
        Self(Directory { organization: Some(organization), root: Some(ou_id("/")), ..Directory::default() })
            .place("management", "/")
            .place("a b", "/Prod")
            .place("c", "/Prod/Eu")
            .place("d e", "/Dev")
            .place("", "/Empty")
    }
}

impl Organization {
    /// With so many numbered accounts besides.
    pub fn numbering(count: usize) -> Self {
        Self::default().place(&numbered_accounts(count), "/Many")
    }

    /// Adds or moves accounts. The OU is added if it is new.
    pub fn place(mut self, accounts: &str, path: &str) -> Self {
        if let Some((parent, name)) = path.rsplit_once('/').filter(|_| path != "/") {
            self.0.ous.insert(ou_id(path), Ou { name: Some(name.into()), parent: ou_id(parent) });
        }
        for name in accounts.split_whitespace() {
            let account =
                Account { name: name.into(), active: true, parent: Some(ou_id(path)), tags: Some(BTreeMap::new()) };
            self.0.accounts.insert(account_id(name), account);
        }
        self
    }

    pub fn tag(self, accounts: &str, key: &str, value: &str) -> Self {
        self.edit(accounts, |account| account.tags.get_or_insert_default().extend([(key.into(), value.into())]))
    }

    pub fn suspend(self, accounts: &str) -> Self {
        self.edit(accounts, |account| account.active = false)
    }

    /// As if the account was asked, and has just these.
    pub fn enabled_regions(mut self, account: &str, names: &str) -> Self {
        self.0.regions.accounts.insert(account_id(account), regions(names).into_iter().collect());
        self
    }

    pub fn administrators_regions(mut self, names: &str) -> Self {
        self.0.regions.administrator = Some(regions(names).into_iter().collect());
        self
    }

    pub fn rename(self, account: &str, name: &str) -> Self {
        self.edit(account, |account| account.name = name.into())
    }

    fn edit(mut self, accounts: &str, edit: impl Fn(&mut Account)) -> Self {
        accounts.split_whitespace().for_each(|name| edit(self.0.accounts.get_mut(&account_id(name)).unwrap()));
        self
    }

    pub(super) fn path(&self, ou: &str) -> String {
        self.0.label(&ou.parse().unwrap())
    }
}

pub(super) fn ou_id(path: &str) -> OuId {
    let name = path.replace('/', "").to_lowercase();
    if name.is_empty() { "r-test".into() } else { format!("ou-test-{name}") }.parse().unwrap()
}
