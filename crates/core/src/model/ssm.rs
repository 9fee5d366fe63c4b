//! Parameters of Systems Manager, in the administrator's account and region.

use super::ids::Region;
use super::secrets::Secret;
use crate::diagnostic::Problem;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum SsmKind {
    String,
    StringList,
    SecureString,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct SsmParameter {
    pub kind: SsmKind,
    /// Empty for a SecureString that was not decrypted.
    pub value: Secret,
    /// It rises with each new value.
    pub version: u32,
}

/// A value that is declared to come from a parameter.
#[derive(Clone, Debug)]
pub struct SsmValue {
    /// A name or an ARN, perhaps with `:version` or `:label`.
    pub name: String,
    /// For a hidden value that another tool has sent: the version that stands while no operation id records one.
    pub deployed_version: Option<u32>,
    /// `None` until it is read, which a run does once, before it plans.
    pub answer: Option<Result<SsmParameter, Problem>>,
}

impl SsmValue {
    pub fn named(name: impl Into<String>) -> Self {
        Self { name: name.into(), deployed_version: None, answer: None }
    }
}

pub fn no_such_ssm_parameter(name: &str, region: &Region) -> Problem {
    Problem::new(format!("the SSM parameter {name} does not exist in {region}"))
        .hint("create it in the administrator's account and that region, or correct its name, in which case matters")
}
