//! The OUs, and the accounts with their states, tags and regions.

use std::collections::{BTreeMap, BTreeSet};

use futures::{StreamExt, TryStreamExt, stream};
use stackfleet_core::diagnostic::{Problem, Problems};
use stackfleet_core::model::{AccountId, CloudError, Directory, ErrorKind, Region, may_be_disabled};
use stackfleet_engine::cloud::CloudResult;
use stackfleet_sim::{AccountState, CopiedAccount, CopiedOrganization, CopiedOu, Simulator};

use super::{Copied, Original, Progress, WIDTH};
use crate::translate::{by_aws_name, refused};

/// Whatever the plan needed has been read once already, so what is refused here is something that it can do without.
pub async fn copy(original: &Original<'_>) -> Result<Copied, Problems> {
    let (cloud, mut notes) = (original.cloud, Vec::new());
    original.begin("Reading the organization");
    let administrator = cloud.identity().await?.account;
    let found = unless_refused(cloud.organization().await, "The organization", &mut notes)?;
    let can_list = found.is_some() && unless_refused(cloud.root().await, "The tree of OUs", &mut notes)?.is_some();
    let directory = if can_list { original.engine.whole_directory().await? } else { Directory::default() };

    let tags = each_account(original, "Reading tags", directory.accounts.keys(), |id| cloud.account_tags(id)).await;
    let mut tags = unless_refused(tags, "The tags of accounts", &mut notes)?.unwrap_or_default();
    let inactive = directory.accounts.iter().filter(|(_, account)| !account.active).map(|(id, _)| id);
    let states =
        each_account(original, "Reading the states of inactive accounts", inactive, |id| cloud.account_state(id));
    let states = unless_refused(states.await, "Which inactive accounts are closed", &mut notes)?.unwrap_or_default();
    let accounts = directory.accounts.iter().filter_map(|(id, account)| {
        let known = states.get(id).and_then(by_aws_name);
        Some(CopiedAccount {
            id: id.to_string(),
            name: account.name.clone(),
            parent: account.parent.as_ref()?.to_string(),
            state: known.unwrap_or(if account.active { AccountState::Active } else { AccountState::Suspended }),
            tags: tags.remove(id).unwrap_or_default(),
        })
    });
    let ous = directory.ous.iter().map(|(id, ou)| CopiedOu {
        id: id.to_string(),
        name: ou.name.clone().unwrap_or_default(),
        parent: ou.parent.to_string(),
    });
    let organization = found.map(|found| CopiedOrganization {
        id: found.id,
        management: found.management_account.to_string(),
        root: directory.root.as_ref().map(ToString::to_string),
        ous: ous.collect(),
        accounts: accounts.collect(),
    });
    let simulator =
        Simulator::copy_of(organization, &administrator.to_string(), cloud.region().as_str()).map_err(refused)?;
    for (account, regions) in enabled_regions(original, administrator, &directory, &mut notes).await? {
        let regions = Vec::from_iter(regions.iter().map(Region::as_str));
        simulator.set_enabled_regions(&account.to_string(), &regions).map_err(refused)?;
    }
    Ok(Copied { simulator, accounts: directory.accounts.len(), ous: directory.ous.len(), sets: BTreeMap::new(), notes })
}

/// An instance needs its region in the administrator's account too, so with no opt-in region there, nobody else is asked.
async fn enabled_regions(
    original: &Original<'_>,
    administrator: AccountId,
    directory: &Directory,
    notes: &mut Vec<String>,
) -> Result<BTreeMap<AccountId, BTreeSet<Region>>, Problem> {
    let cloud = original.cloud;
    let Some(own) = unless_refused(cloud.enabled_regions(administrator).await, "Enabled regions", notes)? else {
        return Ok(BTreeMap::new());
    };
    let has_opted_in = own.iter().any(may_be_disabled);
    let asked =
        directory.accounts.iter().filter(|(id, account)| has_opted_in && account.active && **id != administrator);
    let members = each_account(original, "Reading regions", asked.map(|(id, _)| id), |id| cloud.enabled_regions(id));
    let mut regions = unless_refused(members.await, "The regions of member accounts", notes)?.unwrap_or_default();
    regions.insert(administrator, own);
    Ok(regions)
}

async fn each_account<'a, T, F: Future<Output = CloudResult<T>>>(
    original: &Original<'_>,
    step: &str,
    accounts: impl Iterator<Item = &'a AccountId>,
    read: impl Fn(AccountId) -> F,
) -> CloudResult<BTreeMap<AccountId, T>> {
    let (accounts, read) = (Vec::from_iter(accounts.copied()), &read);
    let reads = stream::iter(&accounts).map(|&id| async move { Ok::<_, CloudError>((id, read(id).await?)) });
    let (mut reads, mut answers) = (reads.buffer_unordered(WIDTH), BTreeMap::new());
    while let Some((id, answer)) = reads.try_next().await? {
        answers.insert(id, answer);
        (original.report)(Progress { step, done_of: Some((answers.len(), accounts.len())) });
    }
    Ok(answers)
}

fn unless_refused<T>(result: CloudResult<T>, what: &str, notes: &mut Vec<String>) -> Result<Option<T>, Problem> {
    match result {
        Err(CloudError { kind: ErrorKind::Denied | ErrorKind::Refused, problem }) => {
            notes.push(format!("{what} could not be copied: {}", problem.message));
            Ok(None)
        }
        result => Ok(Some(result?)),
    }
}
