//! Changing the organization as someone else. An OU is named by its id, or by a path such as `/Workloads/Prod`; `/` is
//! the root.

use std::collections::{BTreeMap, BTreeSet};

use crate::error::{ApiError, Result};
use crate::ids::AccountId;
use crate::organization::{Account, OuId, unknown_account};
use crate::{AccountState, Simulator};

impl Simulator {
    /// Makes the OU and any that are missing above it. Gives its id.
    pub fn add_ou(&self, path: &str) -> Result<String> {
        self.world().state.organization.ensure_ou(path).map(|id| id.to_string())
    }

    /// Makes the OU if it is missing. Auto-deployment starts, and takes its usual time: see [`Self::settle`].
    pub fn add_account(&self, id: &str, name: &str, ou: &str) -> Result<()> {
        let (mut world, id) = (self.world(), AccountId::parse(id)?);
        if world.state.organization.accounts.contains_key(&id) {
            return Err(ApiError::new("DuplicateAccountException", format!("{id} is already in the organization")));
        }
        let parent = world.state.organization.ensure_ou(ou)?;
        world.state.organization.add_account(id, name, parent.clone());
        world.auto_deploy(id, None, Some(&parent));
        Ok(())
    }

    pub fn move_account(&self, id: &str, ou: &str) -> Result<()> {
        let (mut world, id) = (self.world(), AccountId::parse(id)?);
        let to = world.state.organization.ensure_ou(ou)?;
        world.move_account(id, &to)
    }

    /// The account leaves the organization, and service-managed sets lose their role in it.
    pub fn remove_account(&self, id: &str) -> Result<()> {
        self.world().remove_account(AccountId::parse(id)?)
    }

    pub fn set_account_state(&self, id: &str, state: AccountState) -> Result<()> {
        self.edit_account(id, |account| account.state = state)
    }

    pub fn tag_account(&self, id: &str, key: &str, value: &str) -> Result<()> {
        self.edit_account(id, |account| drop(account.tags.insert(key.to_owned(), value.to_owned())))
    }

    pub fn untag_account(&self, id: &str, key: &str) -> Result<()> {
        self.edit_account(id, |account| drop(account.tags.remove(key)))
    }

    fn edit_account(&self, id: &str, edit: impl FnOnce(&mut Account)) -> Result<()> {
        self.world().state.organization.accounts.get_mut(&AccountId::parse(id)?).map(edit).ok_or_else(unknown_account)
    }

    /// The account joins the root first, if it is not a member.
    pub fn add_delegated_administrator(&self, id: &str) -> Result<()> {
        let account = AccountId::parse(id)?;
        if self.edit_account(id, |_| {}).is_err() {
            self.add_account(id, &format!("delegate-{id}"), "/")?;
        }
        self.world().state.organization.delegated_administrators.insert(account);
        Ok(())
    }

    pub fn set_trusted_access(&self, enabled: bool) {
        self.world().state.organization.trusted_access = enabled;
    }

    /// An id that no member has.
    pub fn free_account_id(&self) -> String {
        self.world().state.organization.free_account_id().to_string()
    }

    pub fn rename_account(&self, id: &str, name: &str) -> Result<()> {
        self.edit_account(id, |account| name.clone_into(&mut account.name))
    }

    pub fn set_account_tags(&self, id: &str, tags: BTreeMap<String, String>) -> Result<()> {
        self.edit_account(id, |account| account.tags = tags)
    }

    /// The sets of the one before go to it, and it is the caller from now on.
    pub fn set_management_account(&self, id: &str) -> Result<()> {
        let (state, id) = (&mut self.world().state, AccountId::parse(id)?);
        let before = std::mem::replace(&mut state.organization.management, id);
        state.sets.iter_mut().filter(|set| set.owner == before).for_each(|set| set.owner = id);
        state.administrator.iter_mut().filter(|caller| caller.account == before).for_each(|caller| caller.account = id);
        Ok(())
    }

    /// Removes every OU that holds no account, unless it is one of these ids or lies above one.
    pub fn remove_empty_ous_except(&self, kept: &BTreeSet<String>) {
        let state = &mut self.world().state;
        let organization = &state.organization;
        let needed = organization.ous.iter().filter(|(id, ou)| kept.contains(&***id) || !ou.members.is_empty());
        let needed: BTreeSet<&OuId> = needed.flat_map(|(id, _)| organization.lineage(id)).collect();
        let unused: Vec<OuId> = organization.ous.keys().filter(|id| !needed.contains(id)).cloned().collect();
        for id in unused {
            state.organization.remove_ou(&id);
            state.sets.iter_mut().for_each(|set| drop(set.targets.remove(&id)));
        }
    }
}
