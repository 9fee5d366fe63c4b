//! Parameter and override values, as they are declared.

use std::fmt;

use super::ids::{Cell, Region, SetName};
use super::references::AccountRef;
use super::secrets::Secret;
use super::ssm::SsmValue;

/// Shown in place of a hidden value.
pub const HIDDEN: &str = "(hidden)";
/// Shown in place of an output that does not exist yet, or may change.
pub const KNOWN_AFTER_APPLY: &str = "(known after apply)";

/// A parameter or override value. Whether it is hidden follows from the template's `NoEcho`, not from its form here.
#[derive(Clone, Debug)]
pub enum ValueSpec {
    Text(Secret),
    /// `value` is `None` when the variable is not set, which matters only if the value must be compared or sent.
    Env {
        name: String,
        value: Option<Secret>,
        version: Option<u32>,
    },
    /// Keeps what AWS holds.
    Previous,
    Ssm(SsmValue),
    /// The id of the account, which is usually given by name.
    AccountId(AccountRef),
    Output(OutputSpec),
    /// In overrides only.
    AccountTag {
        key: String,
        default: Option<Secret>,
    },
    /// In overrides only: text that holds the account's id or name.
    PerAccount(Vec<Piece>),
}

impl ValueSpec {
    /// The text, where it needs no resolving.
    pub fn written(&self) -> Option<&Secret> {
        match self {
            Self::Text(text) | Self::Env { value: Some(text), .. } => Some(text),
            Self::Ssm(SsmValue { answer: Some(Ok(parameter)), .. }) => Some(&parameter.value),
            _ => None,
        }
    }

    pub fn text(text: impl Into<String>) -> Self {
        Self::Text(Secret::new(text))
    }
}

#[derive(Clone, Debug)]
pub enum Piece {
    Text(Secret),
    AccountId,
    AccountName,
}

/// An output of another set. Without an account or a region, which only an override may be, it takes the instance's own.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct OutputSpec {
    pub stack_set: SetName,
    pub account: Option<AccountRef>,
    pub region: Option<Region>,
    pub key: String,
}

impl OutputSpec {
    pub fn differs_by_instance(&self) -> bool {
        self.account.is_none() || self.region.is_none()
    }

    /// The output that this instance takes. `None` if that hangs on the instance, and none is given.
    pub fn of(&self, instance: Option<&Cell>) -> Option<OutputRef> {
        Some(OutputRef {
            stack_set: self.stack_set.clone(),
            account: self.account.clone().or(instance.map(|cell| AccountRef::Id(cell.account)))?,
            region: self.region.as_ref().or(instance.map(|cell| &cell.region))?.clone(),
            key: self.key.clone(),
        })
    }
}

/// An output of one stack of another set.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct OutputRef {
    pub stack_set: SetName,
    pub account: AccountRef,
    pub region: Region,
    pub key: String,
}

impl fmt::Display for OutputRef {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "output {} of {} in {} {}", self.key, self.stack_set, self.account, self.region)
    }
}
