//! The regions that AWS has.

/// Each area, with the numbers of its regions.
const AREAS: &[(&str, &[u8])] = &[
    ("af-south", &[1]),
    ("ap-east", &[1, 2]),
    ("ap-northeast", &[1, 2, 3]),
    ("ap-south", &[1, 2]),
    ("ap-southeast", &[1, 2, 3, 4, 5, 6, 7]),
    ("ca-central", &[1]),
    ("ca-west", &[1]),
    ("cn-north", &[1]),
    ("cn-northwest", &[1]),
    ("eu-central", &[1, 2]),
    ("eu-isoe-west", &[1]),
    ("eu-north", &[1]),
    ("eu-south", &[1, 2]),
    ("eu-west", &[1, 2, 3]),
    ("eusc-de-east", &[1]),
    ("il-central", &[1]),
    ("me-central", &[1]),
    ("me-south", &[1]),
    ("mx-central", &[1]),
    ("sa-east", &[1]),
    ("us-east", &[1, 2]),
    ("us-gov-east", &[1]),
    ("us-gov-west", &[1]),
    ("us-iso-east", &[1]),
    ("us-iso-west", &[1]),
    ("us-isob-east", &[1]),
    ("us-isob-west", &[1]),
    ("us-isof-east", &[1]),
    ("us-isof-south", &[1]),
    ("us-west", &[1, 2]),
];

/// Those of the commercial partition that an account need not enable.
#[rustfmt::skip]
const ENABLED_BY_DEFAULT: [&str; 17] = [
    "ap-northeast-1", "ap-northeast-2", "ap-northeast-3", "ap-south-1", "ap-southeast-1", "ap-southeast-2", "ca-central-1",
    "eu-central-1", "eu-north-1", "eu-west-1", "eu-west-2", "eu-west-3", "sa-east-1", "us-east-1", "us-east-2",
    "us-west-1", "us-west-2",
];

pub(crate) fn all() -> impl Iterator<Item = String> {
    AREAS.iter().flat_map(|(area, numbers)| numbers.iter().map(move |number| format!("{area}-{number}")))
}

pub(crate) fn is_opt_in(name: &str) -> bool {
    crate::ids::partition_of(name) == "aws" && !ENABLED_BY_DEFAULT.contains(&name)
}

pub(crate) fn exists(name: &str) -> bool {
    let Some((area, number)) = name.rsplit_once('-') else { return false };
    AREAS.iter().any(|(known, numbers)| *known == area && numbers.iter().any(|known| known.to_string() == number))
}
