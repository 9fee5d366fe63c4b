//! Accounts, regions, access keys and generated ids.

use std::fmt;

use serde::{Deserialize, Serialize};

use crate::error::{ApiError, Result};

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(transparent)]
pub(crate) struct AccountId(pub u64);

impl AccountId {
    pub fn parse(text: &str) -> Result<Self> {
        match text.parse() {
            Ok(number) if text.len() == 12 && text.bytes().all(|byte| byte.is_ascii_digit()) => Ok(Self(number)),
            _ => Err(ApiError::constraint(text, "accounts", "satisfy regular expression pattern: ^[0-9]{12}$")),
        }
    }
}

impl fmt::Display for AccountId {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{:012}", self.0)
    }
}

const USER_KEY: &str = "AKIASIM0";
const SESSION_KEY: &str = "ASIASIM0";

/// The access key that makes a caller this account. Any other key is the administrator's.
pub fn access_key_for(account: &str) -> String {
    format!("{USER_KEY}{account}")
}

pub(crate) fn session_key_for(account: AccountId) -> String {
    format!("{SESSION_KEY}{account}")
}

pub(crate) fn account_of_key(key: &str) -> Option<AccountId> {
    AccountId::parse(key.strip_prefix(USER_KEY).or_else(|| key.strip_prefix(SESSION_KEY))?).ok()
}

pub(crate) fn partition_of(region: &str) -> &'static str {
    const PARTITIONS: [(&str, &str); 7] = [
        ("us-gov-", "aws-us-gov"),
        ("cn-", "aws-cn"),
        ("us-iso-", "aws-iso"),
        ("us-isob-", "aws-iso-b"),
        ("eu-isoe-", "aws-iso-e"),
        ("us-isof-", "aws-iso-f"),
        ("eusc-", "aws-eusc"),
    ];
    PARTITIONS.iter().find(|(prefix, _)| region.starts_with(prefix)).map_or("aws", |(_, partition)| partition)
}

/// SplitMix64, written out so that stored serial numbers give the same ids in every release.
pub(crate) fn scramble(number: u64) -> u64 {
    let mut bits = number.wrapping_add(0x9e37_79b9_7f4a_7c15);
    bits = (bits ^ (bits >> 30)).wrapping_mul(0xbf58_476d_1ce4_e5b9);
    bits = (bits ^ (bits >> 27)).wrapping_mul(0x94d0_49bb_1331_11eb);
    bits ^ (bits >> 31)
}

pub(crate) fn hash(bytes: impl AsRef<[u8]>) -> u64 {
    bytes.as_ref().iter().fold(0, |sum, byte| scramble(sum ^ u64::from(*byte)))
}

pub(crate) fn uuid(serial: u64) -> String {
    let (high, low) = (scramble(serial), scramble(!serial));
    format!(
        "{:08x}-{:04x}-4{:03x}-a{:03x}-{:012x}",
        high >> 32,
        (high >> 16) & 0xffff,
        high & 0xfff,
        low >> 52,
        low & 0xffff_ffff_ffff
    )
}

pub(crate) fn is_word(text: &str) -> bool {
    text.bytes().all(|byte| byte.is_ascii_alphanumeric() || byte == b'-')
}
