//! One run: what it is asked for, and with whose credentials.

use std::collections::BTreeSet;

use serde::{Deserialize, Serialize};

use super::declaration::SetSpec;
use super::ecs::ServiceSpec;
use super::ids::{AccountId, Region};
use super::observed::Identity;
use super::preferences::Amount;
use super::references::AccountRef;
use crate::diagnostic::WarningCode;

/// Everything that one run is about.
#[derive(Clone, Debug, Default)]
pub struct Request {
    pub admin: Admin,
    pub sets: Vec<SetSpec>,
    pub services: Vec<ServiceSpec>,
    pub options: Options,
    /// Stands for a set's `refuse` where there is no set to ask, as for an ECS service.
    pub default_refuse: BTreeSet<WarningCode>,
    /// Lists every cell even of a set where only a few accounts matter, so that the plan's `present` counts them all.
    pub counts_whole_sets: bool,
}

/// The administrator account. Its region and `call_as` belong to the connection.
#[derive(Clone, Debug, Default)]
pub struct Admin {
    /// Credentials for any other account are refused.
    pub account: Option<AccountId>,
    /// Where templates too large to send inline are uploaded.
    pub template_bucket: Option<String>,
    /// Local code and nested templates go to the buckets `PREFIX-REGION`.
    pub asset_bucket_prefix: Option<String>,
    /// The role in member accounts through which outputs, events and alarms are read.
    pub read_role: Option<String>,
    /// AWS documents no limit on the accounts that one call names; this imposes one.
    pub max_accounts_per_operation: Option<usize>,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum CallAs {
    #[default]
    #[serde(rename = "self")]
    Own,
    DelegatedAdmin,
}

impl CallAs {
    pub const API_NAMES: [(&str, Self); 2] = [("SELF", Self::Own), ("DELEGATED_ADMIN", Self::DelegatedAdmin)];
}

/// The choices of one run that shape its plan. A saved plan keeps them.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(default)]
pub struct Options {
    /// The sets and ECS services (`cluster/service`) to work on; none means all.
    pub only: Vec<String>,
    /// Narrows the run to these accounts; none means all.
    pub accounts: Vec<AccountRef>,
    /// Narrows the run to these regions; none means all.
    pub regions: Vec<Region>,
    /// Treats every chosen set as `state: absent`.
    pub destroy: bool,
    #[serde(flatten)]
    pub waivers: Waivers,
    /// The warnings that stay warnings, whatever `refuse` says.
    #[serde(skip_serializing_if = "BTreeSet::is_empty")]
    pub allow: BTreeSet<WarningCode>,
    #[serde(flatten)]
    pub forced: Forced,
    /// Replaces each set's `max_concurrent`, and implies soft mode.
    pub max_concurrent: Option<Amount>,
    /// Trusts neither operation ids nor the cache for overrides.
    pub refresh_full: bool,
    /// Set by the engine alone, while it tries to plan without reading other accounts: see `reading::narrowed`.
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    pub reads_narrowly: bool,
}

/// The safeguards that a run goes without.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(default)]
pub struct Waivers {
    pub update_definition: bool,
    pub all_at_once: bool,
    pub allow_replace: bool,
    pub no_waves: bool,
}

/// Work that a run does although nothing differs.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(default)]
pub struct Forced {
    pub resend_hidden: bool,
    pub detach_stuck: bool,
    /// Deploys every declared cell of the run again.
    pub redeploy: bool,
}

impl Options {
    pub fn is_narrowed(&self) -> bool {
        !self.accounts.is_empty() || !self.regions.is_empty()
    }

    pub fn without_waves(&self) -> Self {
        Self { waivers: Waivers { no_waves: true, ..self.waivers }, ..self.clone() }
    }

    /// For a plan that only asks what still differs. Forced work would never look done.
    pub fn for_comparing(&self) -> Self {
        Self { forced: Forced::default(), refresh_full: false, ..self.without_waves() }
    }
}

/// What all the sets of a run share.
#[derive(Clone, Debug)]
pub struct Run {
    pub request: Request,
    pub identity: Identity,
    /// The administrator's.
    pub region: Region,
    pub call_as: CallAs,
}
