//! Taking over from Customizations for Control Tower (CfCT).
//!
//! A live set is the truth, and its entry in the configuration says what was meant. The two can differ for years, since
//! CfCT compares little. So each thing that was meant is written only where it gives exactly what is live, and every
//! other one gets a note. For a set that is not live, what was meant is all there is.
//!
//! [`configuration`] reads CfCT's manifest, and [`helpers`] its values. [`accounts`] and [`values`] decide what is
//! written, and [`write`] writes it.

mod accounts;
mod configuration;
mod files;
mod helpers;
mod targets;
mod values;
mod write;

use std::collections::{BTreeMap, BTreeSet};

use stackfleet_core::model::{AccountId, SetName, SsmParameter};

pub use self::configuration::Configuration;
pub(crate) use self::configuration::{Entry, SET_PREFIX};
pub(crate) use self::files::{Fetched, Origin, Sources};
pub(crate) use self::write::write;

/// Control Tower has enrolled the accounts in which this set has an instance.
pub(crate) const BASELINE_SET: &str = "AWSControlTowerBP-BASELINE-CONFIG";

/// What was read for a configuration, besides its live sets and the organization.
pub(crate) struct Findings<'a> {
    pub configuration: &'a Configuration,
    /// One for each entry.
    pub sources: Vec<Sources>,
    /// `None` where there is no such set.
    pub baseline: Option<BTreeSet<AccountId>>,
    /// Those that exist. None is decrypted.
    pub ssm: BTreeMap<String, SsmParameter>,
    /// Of the live sets that publish outputs from their one account, where they could be read.
    pub outputs: BTreeMap<SetName, BTreeMap<String, String>>,
}

/// How surely CfCT is installed where these are the sets. Its manifest's `region` only suggests where.
pub fn likeness_to_home(sets: &[SetName]) -> impl Ord + use<> {
    let has = |start: &str| sets.iter().any(|set| set.as_str().starts_with(start));
    (has(SET_PREFIX), has(BASELINE_SET))
}
