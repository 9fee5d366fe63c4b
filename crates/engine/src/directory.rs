//! Reading as much of the organization as the sets need, and each part once.

use std::collections::{BTreeMap, BTreeSet};

use stackfleet_core::resolve::Selector;
use stackfleet_core::{
    Account, AccountId, AccountRef, Directory, ObservedSet, Options, Ou, OuId, OuRef, PermissionModel, Piece, Reach,
    SetSpec, Target, ValueSpec,
};
use tokio::time::Instant;

use crate::cloud::{Cloud, CloudResult, ErrorKind};
use crate::fan_out::fan_out;

/// Past this many accounts, lists of twenty a page cost fewer calls than a question about each.
const FEW_ACCOUNTS: usize = 20;

pub(crate) struct DirectoryReader {
    pub directory: Directory,
    pub started: Instant,
    ous_listed: BTreeSet<OuId>,
    accounts_listed: BTreeSet<OuId>,
    has_all_accounts: bool,
    /// Accounts and OUs that were asked about, found or not.
    asked: BTreeSet<String>,
}

fn all_targets(spec: &SetSpec) -> impl Iterator<Item = &Target> {
    let listed = if let Reach::Listed { targets, .. } = &spec.reach { &targets[..] } else { &[] };
    spec.targets.iter().chain(listed)
}

impl DirectoryReader {
    pub fn new() -> Self {
        Self::keeping_constants(&Directory::default())
    }

    /// For reading again. The root and the organization never change, and their calls have the lowest limits.
    pub fn keeping_constants(earlier: &Directory) -> Self {
        Self {
            directory: Directory {
                organization: earlier.organization.clone(),
                root: earlier.root.clone(),
                ..Directory::default()
            },
            started: Instant::now(),
            ous_listed: BTreeSet::new(),
            accounts_listed: BTreeSet::new(),
            has_all_accounts: false,
            asked: BTreeSet::new(),
        }
    }

    /// What resolving the set needs. A name that matches nothing is left for the resolver to report.
    pub async fn read_declared(
        &mut self,
        cloud: &dyn Cloud,
        spec: &SetSpec,
        model: PermissionModel,
        options: &Options,
    ) -> CloudResult<()> {
        let is_service_managed = model == PermissionModel::ServiceManaged;
        if is_service_managed && self.directory.organization.is_none() {
            self.directory.organization = Some(cloud.organization().await?);
        }
        let targeted = all_targets(spec).flat_map(|target| target.ous.iter().chain(&target.exclude_ous));
        for ou in targeted.chain(spec.waves.iter().flat_map(|wave| &wave.ous)).collect::<Vec<_>>() {
            if let Some(ou) = self.find(cloud, ou).await? {
                self.read_subtree(cloud, ou).await?;
            }
        }
        if names_any_account(spec, options) {
            self.read_all_accounts(cloud).await?;
        }
        for target in all_targets(spec).collect::<Vec<_>>() {
            let uses = |wanted: fn(&ValueSpec) -> bool| !spec.absent && target.overrides.values().any(wanted);
            let needs_tags =
                !target.account_tags.is_empty() || uses(|value| matches!(value, ValueSpec::AccountTag { .. }));
            let needs_names = uses(
                |value| matches!(value, ValueSpec::PerAccount(pieces) if pieces.iter().any(|piece| matches!(piece, Piece::AccountName))),
            );
            if needs_tags || needs_names {
                let accounts = Selector::new(&self.directory).candidates(target).accounts;
                self.describe(cloud, &accounts).await?;
                if needs_tags {
                    self.read_tags(cloud, &accounts).await?;
                }
            }
        }
        if is_service_managed {
            let selected =
                spec.targets.iter().flat_map(|target| Selector::new(&self.directory).target(target).accounts).collect();
            self.locate(cloud, selected).await?;
        }
        Ok(())
    }

    /// Where a service-managed set's cells and OU targets stand in the tree.
    pub async fn read_observed(
        &mut self,
        cloud: &dyn Cloud,
        spec: &SetSpec,
        observed: &ObservedSet,
    ) -> CloudResult<()> {
        if observed.definition.permission_model != PermissionModel::ServiceManaged {
            // A set that reads the organization anyway learns the names and states of the accounts that it is to leave.
            let deletes_any = matches!(spec.reach, Reach::Everything) && uses_organization(spec);
            let accounts = observed.cells.keys().map(|cell| cell.account).filter(|_| deletes_any).collect();
            return match self.describe(cloud, &accounts).await {
                Err(error) if error.kind == ErrorKind::Denied => Ok(()),
                described => described,
            };
        }
        let armed: BTreeSet<&OuId> = observed.armed.iter().map(|target| &target.ou).collect();
        let reported: BTreeSet<&OuId> = observed.cells.values().filter_map(|state| state.ou.as_ref()).collect();
        for ou in armed.union(&reported).copied().collect::<Vec<_>>() {
            self.read_lineage(cloud, ou.clone()).await?;
        }
        // Any other caller disarms only within its declared OUs, which are read already.
        if matches!(spec.reach, Reach::Everything) {
            for ou in armed {
                if self.directory.has_ou(ou) {
                    self.read_subtree(cloud, ou.clone()).await?;
                }
            }
        }
        let accounts = match &spec.reach {
            _ if spec.definition.is_some() => observed.cells.keys().map(|cell| cell.account).collect(),
            Reach::Listed { cells, .. } => cells.iter().map(|cell| cell.account).collect(),
            _ => BTreeSet::new(),
        };
        self.locate(cloud, accounts).await
    }

    pub async fn read_whole(&mut self, cloud: &dyn Cloud) -> CloudResult<()> {
        let root = self.root(cloud).await?;
        self.read_subtree(cloud, root).await
    }

    async fn root(&mut self, cloud: &dyn Cloud) -> CloudResult<OuId> {
        match &self.directory.root {
            Some(root) => Ok(root.clone()),
            None => Ok(self.directory.root.insert(cloud.root().await?).clone()),
        }
    }

    async fn find(&mut self, cloud: &dyn Cloud, ou: &OuRef) -> CloudResult<Option<OuId>> {
        match ou {
            OuRef::Id(id) => self.read_lineage(cloud, id.clone()).await?,
            OuRef::Path(names) => {
                self.root(cloud).await?;
                for depth in 0..names.len() {
                    let parent = self.directory.find_ou(&OuRef::Path(names[..depth].to_vec()));
                    self.list_ous(cloud, parent.into_iter().collect()).await?;
                }
            }
        }
        Ok(self.directory.find_ou(ou).ok())
    }

    async fn read_lineage(&mut self, cloud: &dyn Cloud, mut ou: OuId) -> CloudResult<()> {
        if ou.is_root() {
            return self.root(cloud).await.map(drop);
        }
        while !self.directory.has_ou(&ou) && self.asked.insert(ou.to_string()) {
            let Some(parent) = cloud.parent(ou.as_str()).await? else { break };
            if parent.is_root() {
                self.directory.root = Some(parent.clone());
            }
            self.directory.ous.insert(ou, Ou { name: None, parent: parent.clone() });
            ou = parent;
        }
        Ok(())
    }

    async fn list_ous(&mut self, cloud: &dyn Cloud, mut parents: Vec<OuId>) -> CloudResult<()> {
        parents.retain(|parent| self.ous_listed.insert(parent.clone()));
        let lists = fan_out(parents.clone(), |parent| async move { cloud.child_ous(&parent).await }).await?;
        for (parent, children) in parents.into_iter().zip(lists) {
            self.directory
                .ous
                .extend(children.into_iter().map(|(id, name)| (id, Ou { name: Some(name), parent: parent.clone() })));
        }
        Ok(())
    }

    pub async fn read_subtree(&mut self, cloud: &dyn Cloud, top: OuId) -> CloudResult<()> {
        let (mut level, mut parents) = (vec![top], Vec::new());
        loop {
            level.retain(|ou| self.accounts_listed.insert(ou.clone()));
            if level.is_empty() {
                break;
            }
            self.list_ous(cloud, level.clone()).await?;
            let below = self
                .directory
                .ous
                .iter()
                .filter(|(_, ou)| level.contains(&ou.parent))
                .map(|(id, _)| id.clone())
                .collect();
            parents.append(&mut std::mem::replace(&mut level, below));
        }
        let lists = fan_out(parents.clone(), |parent| async move { cloud.child_accounts(&parent).await }).await?;
        for (parent, accounts) in parents.into_iter().zip(lists) {
            for (id, account) in accounts {
                self.directory.accounts.entry(id).or_insert(account).parent = Some(parent.clone());
            }
        }
        self.has_all_accounts |= self.directory.root.as_ref().is_some_and(|root| self.accounts_listed.contains(root));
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
        if !self.has_all_accounts {
            self.add(earlier.accounts.iter().map(unplaced));
        }
    }

    async fn read_all_accounts(&mut self, cloud: &dyn Cloud) -> CloudResult<()> {
        if !self.has_all_accounts {
            self.add(cloud.all_accounts().await?);
            self.has_all_accounts = true;
        }
        Ok(())
    }

    async fn describe(&mut self, cloud: &dyn Cloud, accounts: &BTreeSet<AccountId>) -> CloudResult<()> {
        let unknown: Vec<AccountId> =
            accounts.iter().copied().filter(|id| !self.directory.accounts.contains_key(id)).collect();
        if self.has_all_accounts || unknown.len() > FEW_ACCOUNTS {
            return self.read_all_accounts(cloud).await;
        }
        let found = fan_out(unknown.clone(), |id| cloud.account(id)).await?;
        self.add(unknown.into_iter().zip(found).filter_map(|(id, account)| Some((id, account?))));
        Ok(())
    }

    async fn locate(&mut self, cloud: &dyn Cloud, mut accounts: BTreeSet<AccountId>) -> CloudResult<()> {
        accounts.retain(|id| self.directory.parent(*id).is_none() && self.asked.insert(id.to_string()));
        if accounts.len() > FEW_ACCOUNTS {
            return self.read_whole(cloud).await;
        }
        self.describe(cloud, &accounts).await?;
        accounts.retain(|id| self.directory.accounts.contains_key(id));
        let parents = fan_out(accounts.clone(), |id| async move { cloud.parent(&id.to_string()).await }).await?;
        for (id, parent) in accounts.into_iter().zip(parents) {
            if let Some(parent) = parent {
                self.read_lineage(cloud, parent.clone()).await?;
                self.directory.accounts.entry(id).and_modify(|account| account.parent = Some(parent));
            }
        }
        Ok(())
    }

    async fn read_tags(&mut self, cloud: &dyn Cloud, accounts: &BTreeSet<AccountId>) -> CloudResult<()> {
        let is_unread = |id: &AccountId| self.directory.accounts.get(id).is_some_and(|account| account.tags.is_none());
        let unread: Vec<AccountId> = accounts.iter().copied().filter(is_unread).collect();
        let tags = fan_out(unread.clone(), |id| cloud.account_tags(id)).await?;
        for (id, tags) in unread.into_iter().zip(tags) {
            self.directory.accounts.entry(id).and_modify(|account| account.tags = Some(tags));
        }
        Ok(())
    }
}

fn uses_organization(spec: &SetSpec) -> bool {
    spec.targets.iter().any(|target| !target.ous.is_empty() || !target.account_tags.is_empty())
}

/// A name must be unique in the whole organization, and tags alone select from all of it.
fn names_any_account(spec: &SetSpec, options: &Options) -> bool {
    let mut named = all_targets(spec)
        .flat_map(|target| target.accounts.iter().chain(&target.exclude_accounts))
        .chain(spec.holds.iter().flat_map(|hold| &hold.accounts))
        .chain(spec.waves.iter().flat_map(|wave| &wave.accounts))
        .chain(spec.outputs().map(|output| &output.account))
        .chain(&options.accounts);
    named.any(|account| matches!(account, AccountRef::Name(_)))
        || all_targets(spec)
            .any(|target| target.accounts.is_empty() && target.ous.is_empty() && !target.account_tags.is_empty())
}

/// The names of accounts and the paths of OUs, by id.
pub(crate) fn names(directory: &Directory) -> BTreeMap<String, String> {
    let accounts = directory.accounts.iter().map(|(id, account)| (id.to_string(), account.name.clone()));
    let ous = directory.ous.keys().chain(&directory.root).filter_map(|ou| Some((ou.to_string(), directory.path(ou)?)));
    accounts.chain(ous).collect()
}
