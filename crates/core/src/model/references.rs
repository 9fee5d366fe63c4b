//! Accounts and OUs as users name them.

use std::fmt;
use std::str::FromStr;

use serde::{Deserialize, Serialize};

use super::ids::{AccountId, OuId};
use crate::diagnostic::Problem;

#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(try_from = "String", into = "String")]
pub enum AccountRef {
    Id(AccountId),
    Name(String),
}

impl FromStr for AccountRef {
    type Err = Problem;

    fn from_str(text: &str) -> Result<Self, Problem> {
        if text.is_empty() || AccountId::is_meant(text) {
            text.parse().map(Self::Id)
        } else {
            Ok(Self::Name(text.into()))
        }
    }
}

impl TryFrom<String> for AccountRef {
    type Error = Problem;

    fn try_from(text: String) -> Result<Self, Problem> {
        text.parse()
    }
}

impl From<AccountRef> for String {
    fn from(account: AccountRef) -> String {
        account.to_string()
    }
}

impl fmt::Display for AccountRef {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Id(id) => id.fmt(f),
            Self::Name(name) => f.write_str(name),
        }
    }
}

#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum OuRef {
    Id(OuId),
    /// Names from the root down; none is the root itself.
    Path(Vec<String>),
}

impl FromStr for OuRef {
    type Err = Problem;

    fn from_str(text: &str) -> Result<Self, Problem> {
        if text.starts_with('/') {
            return Ok(Self::Path(text.split('/').filter(|name| !name.is_empty()).map(String::from).collect()));
        }
        text.parse().map(Self::Id).map_err(|_| {
            Problem::new(format!("{text:?} is neither the id nor the path of an organizational unit"))
                .hint("write a path from the root, such as /Workloads/Prod, or an id such as ou-ab12-cd34ef56")
        })
    }
}

impl fmt::Display for OuRef {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Id(id) => id.fmt(f),
            Self::Path(names) => write!(f, "/{}", names.join("/")),
        }
    }
}
