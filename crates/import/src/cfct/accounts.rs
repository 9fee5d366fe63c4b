//! Which accounts an entry means, by CfCT's rules.

use std::collections::{BTreeMap, BTreeSet};

use stackfleet_core::model::{AccountId, AccountRef, Directory, OuId};
use stackfleet_document::Node;

use super::Findings;
use super::configuration::Entry;
use super::helpers::as_read;
use crate::write::cover::AccountChoice;

#[derive(Default)]
pub(super) struct Meant {
    /// Their direct members.
    pub ous: Vec<OuId>,
    /// `Root`: the whole organization, less what Control Tower has not enrolled.
    pub enrolled: Option<AccountChoice>,
    /// Each with the name that it is written by, if the entry has that and it fits no other.
    pub listed: BTreeMap<AccountId, Option<String>>,
    pub notes: Vec<String>,
}

impl Meant {
    /// `deployed` are the accounts that have an instance.
    pub fn of(entry: &Entry, findings: &Findings, directory: &Directory, deployed: &BTreeSet<AccountId>) -> Self {
        let mut meant = Self::default();
        let is_enrolled = |id: &AccountId| match &findings.baseline {
            Some(baseline) => baseline.contains(id),
            None => directory.is_active(*id) == Some(true) && directory.management_account() != Some(*id),
        };
        let ous = Vec::from_iter(entry.ous.iter().map(shown));
        if ous.iter().any(|ou| ou == "Root") {
            meant.enrolled = Some(all_but(directory, &is_enrolled));
            meant
                .notes
                .extend((ous.len() > 1).then(|| "its other OUs are left out, as CfCT ignores them beside Root".into()));
        } else {
            ous.iter().for_each(|ou| meant.add_ou(ou, directory));
        }
        let is_kept = |id: &AccountId| match findings.configuration.is_first_version {
            true => directory.is_active(*id) == Some(true) && directory.ancestors(*id).count() == 2,
            false => is_enrolled(id) || directory.management_account() == Some(*id),
        };
        for node in &entry.accounts {
            for (id, name) in meant.find_accounts(node, directory, deployed) {
                if is_kept(&id) {
                    meant.listed.insert(id, name);
                } else {
                    let rule = if findings.configuration.is_first_version { "in a top-level OU" } else { "enrolled" };
                    meant
                        .notes
                        .push(format!("account {} is left out, as CfCT skips one that is not {rule}", shown(node)));
                }
            }
        }
        meant
    }

    /// What the targets that are written for it select. Unlike CfCT they keep suspended accounts, which get nothing.
    pub fn accounts(&self, directory: &Directory) -> BTreeSet<AccountId> {
        let is_in_ou = |id: &AccountId| directory.parent(*id).is_some_and(|parent| self.ous.contains(parent));
        let is_enrolled = |id: &AccountId| {
            self.enrolled.as_ref().is_some_and(|all| {
                !all.exclude_accounts.contains(id) && !directory.ancestors(*id).any(|ou| all.exclude_ous.contains(ou))
            })
        };
        let members = directory.accounts.keys().filter(|id| is_in_ou(id) || is_enrolled(id));
        members.chain(self.listed.keys()).copied().collect()
    }

    fn add_ou(&mut self, written: &str, directory: &Directory) {
        let names: Vec<&str> = match written.contains(':') {
            true => written.split(':').map(str::trim).filter(|name| !name.is_empty()).collect(),
            false => vec![written],
        };
        let child = |parent: &OuId, name: &&str| {
            let mut ous = directory.ous.iter();
            ous.find(|(_, ou)| ou.parent == *parent && ou.name.as_deref() == Some(name)).map(|(id, _)| id)
        };
        match directory.root.as_ref().and_then(|root| names.iter().try_fold(root, child)).filter(|ou| !ou.is_root()) {
            Some(ou) => self.ous.extend((!self.ous.contains(ou)).then(|| ou.clone())),
            None => self.notes.push(format!(
                "the OU {written:?} is left out: CfCT takes a top-level OU's exact name or a path such as A:B, and finds none"
            )),
        }
    }

    fn find_accounts(
        &mut self,
        node: &Node,
        directory: &Directory,
        deployed: &BTreeSet<AccountId>,
    ) -> Vec<(AccountId, Option<String>)> {
        let (written, read) = (shown(node), as_read(node).unwrap_or_default());
        let is_id = |text: &str| text.len() == 12 && text.bytes().all(|byte| byte.is_ascii_digit());
        if let Some(id) = read.parse().ok().filter(|_| is_id(&read)) {
            return vec![(id, None)];
        }
        let mut by_name: BTreeMap<&String, Vec<AccountId>> = BTreeMap::new();
        for (id, account) in directory.accounts.iter().filter(|(_, account)| account.active) {
            if account.name.to_lowercase() == read.to_lowercase() {
                by_name.entry(&account.name).or_default().push(*id);
            }
        }
        if by_name.is_empty() {
            let why = match is_id(&written) {
                true => "without quotes CfCT reads it as an octal number",
                false => "no active account has that name",
            };
            self.notes.push(format!("account {written:?} is left out: {why}"));
        }
        let mut found = Vec::new();
        for (name, namesakes) in by_name {
            let Some(id) = namesakes.iter().copied().max_by_key(|id| deployed.contains(id)) else { continue };
            if namesakes.len() > 1 {
                self.notes
                    .push(format!("several accounts are named {name:?}, and CfCT takes one of them: here it is {id}"));
            }
            let reads_back =
                name.trim().parse::<AccountRef>().and_then(|named| directory.find_account(&named)) == Ok(id);
            found.push((id, reads_back.then(|| name.clone())));
        }
        found
    }
}

fn shown(node: &Node) -> String {
    node.as_str().unwrap_or(node.kind()).to_owned()
}

/// An OU with accounts and none enrolled is most likely not registered, so those that join it later are left out too.
fn all_but(directory: &Directory, is_enrolled: &dyn Fn(&AccountId) -> bool) -> AccountChoice {
    let (enrolled, others): (Vec<AccountId>, Vec<AccountId>) =
        directory.accounts.keys().partition(|id| is_enrolled(id));
    let registered: BTreeSet<&OuId> = enrolled.iter().flat_map(|id| directory.ancestors(*id)).collect();
    let mut choice = AccountChoice { ous: directory.root.iter().cloned().collect(), ..AccountChoice::default() };
    for id in others {
        match directory.ancestors(id).filter(|ou| !ou.is_root() && !registered.contains(ou)).last() {
            Some(ou) => choice.exclude_ous.insert(ou.clone()),
            None => choice.exclude_accounts.insert(id),
        };
    }
    choice
}
