//! The accounts and regions that a resource declares. `Scope` stores them, so no field may be renamed.

use std::collections::BTreeSet;

use serde::{Deserialize, Serialize};
use stackfleet_core::model::{AccountId, AccountRef, OuId, OuRef, OuTarget, Region, Target};

/// How the listed accounts combine with the OUs. AWS's NONE is a union with no accounts.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Filter {
    #[default]
    Union,
    Intersection,
    Difference,
}

#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct DeclaredTargets {
    pub ous: BTreeSet<OuId>,
    pub filter: Filter,
    pub accounts: BTreeSet<AccountId>,
    pub regions: BTreeSet<Region>,
}

impl DeclaredTargets {
    pub fn ou_targets(&self) -> BTreeSet<OuTarget> {
        let in_regions = |ou: &OuId| {
            let ou = ou.clone();
            self.regions.iter().map(move |region| OuTarget { ou: ou.clone(), region: region.clone() })
        };
        self.ous.iter().flat_map(in_regions).collect()
    }

    pub fn target(&self) -> Target {
        let listed = || self.accounts.iter().copied().map(AccountRef::Id).collect();
        let ous = Target {
            ous: self.ous.iter().cloned().map(OuRef::Id).collect(),
            regions: self.regions.iter().cloned().collect(),
            ..Target::default()
        };
        match self.filter {
            Filter::Union => Target { accounts: listed(), ..ous },
            Filter::Intersection => Target { only_accounts: Some(self.accounts.clone()), ..ous },
            Filter::Difference => Target { exclude_accounts: listed(), ..ous },
        }
    }
}
