//! Where a resource was made, so that another shell's account or region is not taken for a change. It is stored in the
//! private data of both resources, under `home`.

use serde::{Deserialize, Serialize};
use stackfleet_core::diagnostic::Problem;
use stackfleet_core::model::{AccountId, Region};

pub const OTHER_CREDENTIALS: &str =
    "to forget the resource and leave AWS as it is, use `state rm` or a `removed` block";

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Home {
    pub region: Region,
    /// That of the credentials.
    pub account: AccountId,
    /// Whose the set or the service is: for a delegated administrator, the management account.
    pub owner: AccountId,
}

impl Home {
    /// `None` for a state from before homes were stored. Private data that is damaged is its resource's to report.
    pub fn stored_in(private: &[u8]) -> Option<Self> {
        Self::deserialize(serde_json::from_slice::<serde_json::Value>(private).ok()?.get("home")?).ok()
    }

    pub fn is_not_seen_by(&self, caller: AccountId, subject: &str) -> Problem {
        let Self { account, owner, .. } = self;
        let (through, fix) = match account == owner {
            true => (String::new(), format!("use credentials for account {owner}")),
            false => (
                format!(" and was reached through its delegated administrator {account}"),
                format!("use credentials for account {account}, with call_as = \"DELEGATED_ADMIN\""),
            ),
        };
        Problem::new(format!("{subject} is in account {owner}{through}, but the credentials are for account {caller}"))
            .hint(format!("{fix}; {OTHER_CREDENTIALS}"))
    }

    /// Terraform plans the create of a replacement with no state, so the state's region cannot hold for it.
    pub fn check_replacement(&self, ambient: &Region) -> Result<(), Problem> {
        let Self { region, .. } = self;
        if region == ambient {
            return Ok(());
        }
        Err(Problem::new(format!(
            "the resource is in {region}, but its replacement would be in {ambient}, which only the environment names"
        ))
        .hint(format!(
            "write region = \"{region}\" in the resource or the provider block, or the region that is meant"
        )))
    }
}
