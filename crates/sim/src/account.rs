//! Account Management: which regions each account has enabled.
//!
//! An account whose regions nobody has set may use any, and counts as having enabled those in which it has an instance.

use std::collections::BTreeSet;

use serde_json::{Value, json};

use crate::error::{ApiError, Result};
use crate::ids::{self, AccountId};
use crate::wire::{Input, page};
use crate::world::{Caller, State, World};
use crate::{Simulator, regions};

const PAGE: usize = 50;

impl World {
    pub fn account_management(&mut self, caller: Caller, action: &str, input: Input) -> Result<Value> {
        if action != "ListRegions" {
            return Err(ApiError::not_simulated(action));
        }
        let account = self.account_asked_about(caller, input)?;
        let size = self.page_size(caller, input, "MaxResults", PAGE)?;
        let names: BTreeSet<String> = regions::all().chain(self.added_regions.iter().cloned()).collect();
        let with_status = |name: String| match regions::is_opt_in(&name) {
            false => (name, "ENABLED_BY_DEFAULT"),
            true if self.state.has_opted_in(account, &name) => (name, "ENABLED"),
            true => (name, "DISABLED"),
        };
        let (first, wanted) = (input.text("NextToken").unwrap_or_default(), input.texts("RegionOptStatusContains"));
        let listed = names
            .into_iter()
            .filter(|name| ids::partition_of(name) == caller.partition() && name.as_str() >= first)
            .map(with_status)
            .filter(|(_, status)| wanted.as_ref().is_none_or(|wanted| wanted.contains(status)));
        let describe = |(name, status)| json!({"RegionName": name, "RegionOptStatus": status});
        let (listed, token) = page(listed, size, |(name, _)| name.clone(), describe);
        Ok(json!({"Regions": listed, "NextToken": token}))
    }

    /// Only the management account may name another, and a delegate for StackSets is none for this service. A copy
    /// answers what its administrator could ask of the original.
    fn account_asked_about(&self, caller: Caller, input: Input) -> Result<AccountId> {
        let Some(named) = input.text("AccountId").map(AccountId::parse).transpose()? else { return Ok(caller.account) };
        let organization = &self.state.organization;
        let is_member = organization.accounts.contains_key(&named) && organization.is_usable(named);
        let was_copied = caller.account == self.state.usual_caller() && self.state.opted_in.contains_key(&named);
        if !(caller.account == organization.management || was_copied) || named == caller.account || !is_member {
            let message = format!("Account {} may not perform this operation on account {named}.", caller.account);
            return Err(ApiError { status: 403, ..ApiError::new("AccessDeniedException", message) });
        }
        Ok(named)
    }
}

impl State {
    fn has_opted_in(&self, account: AccountId, region: &str) -> bool {
        let is_in_use = || {
            self.sets.iter().any(|set| match set.owner == account {
                true => set.cells.get(region).is_some_and(|cells| !cells.is_empty()),
                false => set.cell(account, region).is_some(),
            })
        };
        self.opted_in.get(&account).map_or_else(is_in_use, |chosen| chosen.contains(region))
    }

    pub fn has_opted_out(&self, account: AccountId, region: &str) -> bool {
        self.opted_in.get(&account).is_some_and(|chosen| !chosen.contains(region)) && regions::is_opt_in(region)
    }
}

impl Simulator {
    /// The account has these opt-in regions from now on, and no others. Those that AWS enables by default stay, named or
    /// not. As on AWS, its instances in a region that it loses remain, and operations fail on them.
    pub fn set_enabled_regions(&self, account: &str, enabled: &[&str]) -> Result<()> {
        let chosen = enabled.iter().filter(|name| regions::is_opt_in(name)).map(|name| (*name).to_owned());
        self.world().state.opted_in.insert(AccountId::parse(account)?, chosen.collect());
        Ok(())
    }
}
