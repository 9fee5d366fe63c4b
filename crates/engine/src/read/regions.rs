//! Reading which regions accounts have enabled.

use std::collections::BTreeSet;

use futures::future::join_all;
use stackfleet_core::model::{AccountId, Directory};

use super::fan_out::fan_out;
use crate::cloud::{Cloud, CloudResult};

const ASKED_AT_ONCE: usize = 16;

pub(super) async fn read_administrators_regions(cloud: &dyn Cloud, directory: &mut Directory) -> CloudResult<()> {
    if directory.regions.administrator.is_none() {
        let own = cloud.identity().await?.account;
        let enabled = cloud.enabled_regions(own).await?;
        directory.regions.accounts.insert(own, enabled.clone());
        directory.regions.administrator = Some(enabled);
    }
    Ok(())
}

/// For targets that follow the answers, so each is needed.
pub(super) async fn read_regions(
    cloud: &dyn Cloud,
    directory: &mut Directory,
    accounts: BTreeSet<AccountId>,
) -> CloudResult<()> {
    let unread = unread(directory, accounts);
    let answers = fan_out(unread.clone(), |account| cloud.enabled_regions(account)).await?;
    directory.regions.accounts.extend(unread.into_iter().zip(answers));
    Ok(())
}

/// For instances that may be stuck. Without an answer they are tried like any other.
pub(super) async fn try_reading_regions(cloud: &dyn Cloud, directory: &mut Directory, accounts: BTreeSet<AccountId>) {
    // In batches, so that an error which every call would meet ends the reading.
    for batch in unread(directory, accounts).chunks(ASKED_AT_ONCE) {
        let answers = join_all(batch.iter().map(|account| cloud.enabled_regions(*account))).await;
        if answers.iter().all(Result::is_err) {
            return;
        }
        let answered = batch.iter().zip(answers).filter_map(|(account, answer)| Some((*account, answer.ok()?)));
        directory.regions.accounts.extend(answered);
    }
}

/// AWS does not answer for a suspended account.
fn unread(directory: &Directory, accounts: BTreeSet<AccountId>) -> Vec<AccountId> {
    let is_due =
        |id: &AccountId| !directory.regions.accounts.contains_key(id) && directory.is_active(*id) != Some(false);
    accounts.into_iter().filter(is_due).collect()
}
