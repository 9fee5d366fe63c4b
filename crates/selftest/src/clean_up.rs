//! Removing the self-test's sets, in whatever state they are.

use std::time::Duration;

use stackfleet_core::diagnostic::Problem;
use stackfleet_core::model::{Detail, SetName};
use stackfleet_core::plan::{AccountFilter, Address, Call};
use stackfleet_engine::cloud::SharedCloud;
use tokio_util::sync::CancellationToken;

use super::probe_set::ProbeSet;
use super::template::MARK;

pub const PREFIX: &str = "stackfleet-selftest-";

/// Listings may lag, so a first try can miss an operation or a cell.
const TRIES: usize = 4;
const BETWEEN_TRIES: Duration = Duration::from_secs(5);

/// The sets of earlier runs. A name alone is not proof enough to delete one.
pub async fn leftovers(cloud: &SharedCloud) -> Result<Vec<SetName>, Problem> {
    let mut found = Vec::new();
    for name in cloud.list_sets().await?.into_iter().filter(|name| name.as_str().starts_with(PREFIX)) {
        if cloud.describe_set(name.as_str()).await?.is_some_and(|set| set.template_body.contains(MARK)) {
            found.push(name);
        }
    }
    Ok(found)
}

/// A set that does not exist counts as removed.
pub async fn remove(cloud: &SharedCloud, name: &SetName, say: fn(&str)) -> Result<(), Problem> {
    let probe_set = ProbeSet::new(cloud, name.clone(), CancellationToken::new(), say);
    for _ in 1..TRIES {
        if try_to_remove(&probe_set).await.is_ok() {
            return Ok(());
        }
        tokio::time::sleep(BETWEEN_TRIES).await;
    }
    try_to_remove(&probe_set).await
}

async fn try_to_remove(probe_set: &ProbeSet) -> Result<(), Problem> {
    if probe_set.cloud.describe_set(probe_set.set()).await?.is_none() {
        return Ok(());
    }
    probe_set.announce("cleaning up");
    let mut unfinished = probe_set.cloud.list_operations(probe_set.set(), usize::MAX).await?;
    unfinished.retain(|operation| !operation.status.is_final());
    for operation in &unfinished {
        // Only to save time: an operation that cannot be stopped ends by itself.
        probe_set.cloud.stop(probe_set.set(), &operation.id).await.ok();
    }
    for operation in &unfinished {
        probe_set.finish(&operation.id).await?;
    }
    for (cell, observed) in probe_set.cells().await? {
        let (accounts, regions) = (vec![cell.account], vec![cell.region]);
        let address = match observed.ou {
            Some(ou) => Address::Ous { ous: vec![ou], filter: AccountFilter::Intersection, accounts, regions },
            None => Address::Accounts { accounts, regions },
        };
        // A retaining delete needs no role in the account. But a cell listed as unfinished may have a stack by now.
        let has_no_stack = observed.stack_id.is_none() && !matches!(observed.detail, Detail::Pending | Detail::Running);
        probe_set.run(&Call::DeleteInstances { address, retain_stacks: has_no_stack }).await?;
    }
    Ok(probe_set.cloud.delete_set(probe_set.set()).await?)
}
