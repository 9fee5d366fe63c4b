//! Targets and waves: the parts of a declaration that select instances.

use std::time::Duration;

use stackfleet_core::model::{self, AccountRef, AlarmSpec, OuRef, WaveSpec};

use super::names::{account_id, parse_each, regions};
use super::value::Value;

pub struct Target(pub(super) model::Target);

/// `selection` mixes accounts and OU paths.
pub fn target(selection: &str, region_names: &str) -> Target {
    let (accounts, ous) = accounts_and_ous(selection);
    Target(model::Target { accounts, ous, regions: regions(region_names), ..Default::default() })
}

impl Target {
    pub fn except(mut self, selection: &str) -> Self {
        (self.0.exclude_accounts, self.0.exclude_ous) = accounts_and_ous(selection);
        self
    }

    pub fn only(mut self, accounts: &str) -> Self {
        self.0.only_accounts = Some(accounts.split_whitespace().map(account_id).collect());
        self
    }

    pub fn in_all_regions_but(mut self, names: &str) -> Self {
        (self.0.all_regions, self.0.exclude_regions) = (true, regions(names));
        self
    }

    pub fn tagged(mut self, key: &str, value: &str) -> Self {
        self.0.account_tags.insert(key.into(), value.into());
        self
    }

    pub fn overriding(mut self, key: &str, value: impl Into<Value>) -> Self {
        self.0.overrides.insert(key.into(), value.into().0);
        self
    }
}

pub struct Wave(pub(super) WaveSpec);

/// `selection` mixes accounts and OU paths; an empty one is all accounts.
pub fn wave(selection: &str) -> Wave {
    let (accounts, ous) = accounts_and_ous(selection);
    Wave(WaveSpec { accounts, ous, ..WaveSpec::default() })
}

impl Wave {
    pub fn regions(mut self, names: &str) -> Self {
        self.0.regions = regions(names);
        self
    }

    pub fn percent(mut self, percent: u32) -> Self {
        self.0.percent = Some(percent);
        self
    }

    pub fn bake_seconds(mut self, seconds: u64) -> Self {
        self.0.bake = Duration::from_secs(seconds);
        self
    }

    pub fn check(mut self, command: &str) -> Self {
        self.0.check = parse_each(command);
        self
    }

    pub fn alarm(mut self, name: &str) -> Self {
        self.0.alarms.push(AlarmSpec { name: name.into(), account: None, region: None });
        self
    }

    pub fn tolerate(mut self, failures: usize) -> Self {
        self.0.tolerate = failures;
        self
    }
}

fn accounts_and_ous(selection: &str) -> (Vec<AccountRef>, Vec<OuRef>) {
    let (ous, accounts): (Vec<_>, Vec<_>) = selection.split_whitespace().partition(|word| word.starts_with('/'));
    (parse_each(&accounts.join(" ")), parse_each(&ous.join(" ")))
}
