//! Reading as much of the organization as the sets need, and each part once.

use std::collections::BTreeSet;

use stackfleet_core::model::{
    Account, AccountId, Directory, ErrorKind, Options, Ou, OuId, OuRef, PermissionModel, SetSpec,
};
use stackfleet_core::reading::{
    AccountDetail, DeclarationNeeds, ObservedNeeds, accounts_with_possible_opt_ins, is_read_narrowly,
    needs_administrators_regions,
};

use super::fan_out::fan_out;
use super::regions::{read_administrators_regions, read_regions, try_reading_regions};
use crate::cloud::{Cloud, CloudResult};

/// Past this many accounts, lists of twenty a page cost fewer calls than a question about each.
const FEW_ACCOUNTS: usize = 20;

pub(crate) struct DirectoryReader<'a> {
    cloud: &'a dyn Cloud,
    pub directory: Directory,
    ous_listed: BTreeSet<OuId>,
    accounts_listed: BTreeSet<OuId>,
    /// Accounts and OUs that were asked about, found or not.
    asked: BTreeSet<String>,
}

/// The whole tree with its names, and without tags.
pub(crate) async fn read_whole_organization(cloud: &dyn Cloud) -> CloudResult<Directory> {
    let mut reader = DirectoryReader::new(cloud);
    reader.directory.organization = Some(cloud.organization().await?);
    reader.read_whole().await?;
    Ok(reader.directory)
}

impl<'a> DirectoryReader<'a> {
    pub fn new(cloud: &'a dyn Cloud) -> Self {
        Self::keeping_constants(cloud, &Directory::default())
    }

    /// For reading again. The root and the organization never change, and their calls have the lowest limits.
    /// Regions are read once a run.
    pub fn keeping_constants(cloud: &'a dyn Cloud, earlier: &Directory) -> Self {
        Self {
            directory: Directory {
                organization: earlier.organization.clone(),
                root: earlier.root.clone(),
                regions: earlier.regions.clone(),
                ..Directory::default()
            },
            cloud,
            ous_listed: BTreeSet::new(),
            accounts_listed: BTreeSet::new(),
            asked: BTreeSet::new(),
        }
    }

    /// What resolving the set needs. A name that matches nothing is left for the resolver to report.
    pub async fn read_declared(
        &mut self,
        spec: &SetSpec,
        model: PermissionModel,
        options: &Options,
    ) -> CloudResult<()> {
        let is_service_managed = model == PermissionModel::ServiceManaged;
        if is_service_managed && self.directory.organization.is_none() {
            self.directory.organization = Some(self.cloud.organization().await?);
        }
        let needs = DeclarationNeeds::of(spec, options);
        for ou in &needs.subtrees {
            if let Some(ou) = self.find(ou).await?.filter(|_| !is_read_narrowly(spec, options)) {
                self.read_subtree(ou).await?;
            }
        }
        if needs.all_accounts {
            self.read_all_accounts().await?;
        }
        match needs.selector(&self.directory).among {
            Some(accounts) if !needs.subtrees.is_empty() => self.locate(accounts).await?,
            Some(accounts) if needs.searches_by_tags => self.describe(&accounts).await?,
            _ => {}
        }
        for (target, detail) in &needs.details {
            let accounts = needs.selector(&self.directory).candidates(target).accounts;
            self.describe(&accounts).await?;
            if *detail == AccountDetail::NameAndTags {
                self.read_tags(&accounts).await?;
            }
        }
        if is_service_managed {
            let selected = spec
                .targets
                .iter()
                .flat_map(|target| needs.selector(&self.directory).target(target).accounts)
                .collect();
            self.locate(selected).await?;
        }
        if needs_administrators_regions(spec) {
            read_administrators_regions(self.cloud, &mut self.directory).await?;
            let accounts = accounts_with_possible_opt_ins(spec, model, &self.directory, options);
            // To leave out the suspended ones.
            self.describe_if_allowed(&accounts).await?;
            read_regions(self.cloud, &mut self.directory, accounts).await?;
        }
        Ok(())
    }

    pub async fn read_observed(&mut self, needs: ObservedNeeds) -> CloudResult<()> {
        self.describe_if_allowed(&needs.names).await?;
        for ou in needs.ancestors {
            self.read_lineage(ou).await?;
        }
        for ou in needs.subtrees {
            if self.directory.has_ou(&ou) {
                self.read_subtree(ou).await?;
            }
        }
        self.locate(needs.parents).await?;
        try_reading_regions(self.cloud, &mut self.directory, needs.regions).await;
        Ok(())
    }

    /// Tells whether it was.
    async fn describe_if_allowed(&mut self, accounts: &BTreeSet<AccountId>) -> CloudResult<bool> {
        match self.describe(accounts).await {
            Err(error) if error.kind == ErrorKind::Denied => Ok(false),
            described => described.map(|()| true),
        }
    }

    /// Learns whether these accounts are in the organization. That only enriches a warning, so it may be denied.
    pub async fn read_membership(&mut self, accounts: BTreeSet<AccountId>) -> CloudResult<()> {
        if self.describe_if_allowed(&accounts).await? {
            let Directory { accounts: members, strangers, .. } = &mut self.directory;
            strangers.extend(accounts.into_iter().filter(|id| !members.contains_key(id)));
        }
        Ok(())
    }

    async fn read_whole(&mut self) -> CloudResult<()> {
        let root = self.root().await?;
        self.read_subtree(root).await
    }

    async fn root(&mut self) -> CloudResult<OuId> {
        match &self.directory.root {
            Some(root) => Ok(root.clone()),
            None => Ok(self.directory.root.insert(self.cloud.root().await?).clone()),
        }
    }

    async fn find(&mut self, ou: &OuRef) -> CloudResult<Option<OuId>> {
        match ou {
            OuRef::Id(id) => self.read_lineage(id.clone()).await?,
            OuRef::Path(names) => {
                self.root().await?;
                loop {
                    let (_, on_the_way) = self.directory.follow_path(names);
                    let unlisted: Vec<OuId> =
                        on_the_way.into_iter().filter(|ou| !self.ous_listed.contains(ou)).cloned().collect();
                    if unlisted.is_empty() {
                        break;
                    }
                    self.list_ous(unlisted).await?;
                }
            }
        }
        Ok(self.directory.find_ou(ou).ok())
    }

    async fn read_lineage(&mut self, mut ou: OuId) -> CloudResult<()> {
        if ou.is_root() {
            return self.root().await.map(drop);
        }
        while !self.directory.has_ou(&ou) && self.asked.insert(ou.to_string()) {
            let Some(parent) = self.cloud.parent(ou.as_str()).await? else { break };
            if parent.is_root() {
                self.directory.root = Some(parent.clone());
            }
            self.directory.ous.insert(ou, Ou { name: None, parent: parent.clone() });
            ou = parent;
        }
        Ok(())
    }

    async fn list_ous(&mut self, mut parents: Vec<OuId>) -> CloudResult<()> {
        parents.retain(|parent| self.ous_listed.insert(parent.clone()));
        let cloud = self.cloud;
        let lists = fan_out(parents.clone(), |parent| async move { cloud.child_ous(&parent).await }).await?;
        for (parent, children) in parents.into_iter().zip(lists) {
            self.directory
                .ous
                .extend(children.into_iter().map(|(id, name)| (id, Ou { name: Some(name), parent: parent.clone() })));
        }
        Ok(())
    }

    pub async fn read_subtree(&mut self, top: OuId) -> CloudResult<()> {
        let (mut level, mut parents) = (vec![top], Vec::new());
        loop {
            level.retain(|ou| self.accounts_listed.insert(ou.clone()));
            if level.is_empty() {
                break;
            }
            self.list_ous(level.clone()).await?;
            let below = self
                .directory
                .ous
                .iter()
                .filter(|(_, ou)| level.contains(&ou.parent))
                .map(|(id, _)| id.clone())
                .collect();
            parents.append(&mut std::mem::replace(&mut level, below));
        }
        let cloud = self.cloud;
        let lists = fan_out(parents.clone(), |parent| async move { cloud.child_accounts(&parent).await }).await?;
        for (parent, accounts) in parents.into_iter().zip(lists) {
            for (id, account) in accounts {
                self.directory.accounts.entry(id).or_insert(account).parent = Some(parent.clone());
            }
        }
        self.directory.has_all_accounts |=
            self.directory.root.as_ref().is_some_and(|root| self.accounts_listed.contains(root));
        Ok(())
    }

    fn add(&mut self, accounts: impl IntoIterator<Item = (AccountId, Account)>) {
        for (id, account) in accounts {
            self.directory.accounts.entry(id).or_insert(account);
        }
    }

    /// Takes over the accounts that this reading did not need, and another set of the run had read.
    pub fn keep_others(&mut self, earlier: &Directory) {
        let unplaced = |(id, account): (&AccountId, &Account)| (*id, Account { parent: None, ..account.clone() });
        if !self.directory.has_all_accounts {
            self.add(earlier.accounts.iter().map(unplaced));
        }
    }

    async fn read_all_accounts(&mut self) -> CloudResult<()> {
        if !self.directory.has_all_accounts {
            self.add(self.cloud.all_accounts().await?);
            self.directory.has_all_accounts = true;
        }
        Ok(())
    }

    async fn describe(&mut self, accounts: &BTreeSet<AccountId>) -> CloudResult<()> {
        let unknown: Vec<AccountId> =
            accounts.iter().copied().filter(|id| !self.directory.accounts.contains_key(id)).collect();
        if self.directory.has_all_accounts || unknown.len() > FEW_ACCOUNTS {
            return self.read_all_accounts().await;
        }
        let cloud = self.cloud;
        let found = fan_out(unknown.clone(), |id| cloud.account(id)).await?;
        self.add(unknown.into_iter().zip(found).filter_map(|(id, account)| Some((id, account?))));
        Ok(())
    }

    async fn locate(&mut self, mut accounts: BTreeSet<AccountId>) -> CloudResult<()> {
        accounts.retain(|id| self.directory.parent(*id).is_none() && self.asked.insert(id.to_string()));
        if accounts.len() > FEW_ACCOUNTS {
            return self.read_whole().await;
        }
        self.describe(&accounts).await?;
        accounts.retain(|id| self.directory.accounts.contains_key(id));
        let cloud = self.cloud;
        let parents = fan_out(accounts.clone(), |id| async move { cloud.parent(&id.to_string()).await }).await?;
        for (id, parent) in accounts.into_iter().zip(parents) {
            if let Some(parent) = parent {
                self.read_lineage(parent.clone()).await?;
                self.directory.accounts.entry(id).and_modify(|account| account.parent = Some(parent));
            }
        }
        Ok(())
    }

    async fn read_tags(&mut self, accounts: &BTreeSet<AccountId>) -> CloudResult<()> {
        let is_unread = |id: &AccountId| self.directory.accounts.get(id).is_some_and(|account| account.tags.is_none());
        let unread: Vec<AccountId> = accounts.iter().copied().filter(is_unread).collect();
        let cloud = self.cloud;
        let tags = fan_out(unread.clone(), |id| cloud.account_tags(id)).await?;
        for (id, tags) in unread.into_iter().zip(tags) {
            self.directory.accounts.entry(id).and_modify(|account| account.tags = Some(tags));
        }
        Ok(())
    }
}
