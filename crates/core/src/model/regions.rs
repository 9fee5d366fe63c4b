//! AWS's partitions, the regions that this release knows, and those that accounts have enabled.

use std::collections::{BTreeMap, BTreeSet};

use super::ids::{AccountId, Cell, Region};

/// A region that starts with none of these is in the partition `aws`.
const PARTITIONS: [(&str, &str); 7] = [
    ("cn-", "aws-cn"),
    ("us-gov-", "aws-us-gov"),
    ("eusc-", "aws-eusc"),
    ("us-iso-", "aws-iso"),
    ("us-isob-", "aws-iso-b"),
    ("eu-isoe-", "aws-iso-e"),
    ("us-isof-", "aws-iso-f"),
];

/// As in botocore 1.45.8.
const KNOWN: &str = "af-south-1 ap-east-1 ap-east-2 ap-northeast-1 ap-northeast-2 ap-northeast-3 ap-south-1 ap-south-2 \
    ap-southeast-1 ap-southeast-2 ap-southeast-3 ap-southeast-4 ap-southeast-5 ap-southeast-6 ap-southeast-7 \
    ca-central-1 ca-west-1 eu-central-1 eu-central-2 eu-north-1 eu-south-1 eu-south-2 eu-west-1 eu-west-2 eu-west-3 \
    il-central-1 me-central-1 me-south-1 me-west-1 mx-central-1 sa-east-1 sa-west-1 us-east-1 us-east-2 us-west-1 \
    us-west-2 cn-north-1 cn-northwest-1 eusc-de-east-1 us-iso-east-1 us-iso-west-1 us-isob-east-1 us-isob-west-1 \
    eu-isoe-west-1 us-isof-east-1 us-isof-south-1 us-gov-east-1 us-gov-west-1";

/// Those of the partition `aws` that opened before March 2019. Every later one is opt-in.
const ENABLED_BY_DEFAULT: &str = "ap-northeast-1 ap-northeast-2 ap-northeast-3 ap-south-1 ap-southeast-1 ap-southeast-2 \
    ca-central-1 eu-central-1 eu-north-1 eu-west-1 eu-west-2 eu-west-3 sa-east-1 us-east-1 us-east-2 us-west-1 us-west-2";

pub fn partition_of(region: &Region) -> &'static str {
    PARTITIONS.iter().find(|(prefix, _)| region.as_str().starts_with(prefix)).map_or("aws", |(_, partition)| partition)
}

/// A region that is not known may be mistyped, or newer than this release.
pub fn is_known_region(region: &Region) -> bool {
    KNOWN.split_whitespace().any(|known| known == region.as_str())
}

/// Whether each account must enable the region before it can be used.
pub fn is_opt_in_region(region: &Region) -> bool {
    may_be_disabled(region) && is_known_region(region)
}

/// [`is_opt_in_region`] for a region that AWS has named, which may be newer than this release.
pub fn may_be_disabled(region: &Region) -> bool {
    partition_of(region) == "aws" && !ENABLED_BY_DEFAULT.split_whitespace().any(|enabled| enabled == region.as_str())
}

/// In the partition `aws`.
pub fn regions_enabled_by_default() -> impl Iterator<Item = Region> {
    ENABLED_BY_DEFAULT.split_whitespace().filter_map(|name| name.parse().ok())
}

/// The enabled regions of those accounts that were asked. A stack instance needs its region in both.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct EnabledRegions {
    pub administrator: Option<BTreeSet<Region>>,
    pub accounts: BTreeMap<AccountId, BTreeSet<Region>>,
}

impl EnabledRegions {
    /// False where nobody was asked.
    pub fn is_disabled(&self, Cell { account, region }: &Cell) -> bool {
        let mut lists = self.administrator.iter().chain(self.accounts.get(account));
        lists.any(|enabled| !enabled.contains(region)) && may_be_disabled(region)
    }

    /// Likewise false.
    pub fn is_enabled(&self, cell: &Cell) -> bool {
        self.accounts.contains_key(&cell.account) && !self.is_disabled(cell)
    }
}
