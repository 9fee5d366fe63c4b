//! What a manifest is loaded with.

use std::collections::{BTreeMap, BTreeSet};
use std::path::PathBuf;

use stackfleet_core::model::{Organization, SsmParameter};

/// Everything outside the files that a manifest can refer to. Not `Debug`, since any of it may be secret.
#[derive(Clone, Default)]
pub struct Inputs {
    /// `--var NAME=VALUE`; a later one wins.
    pub vars: Vec<(String, String)>,
    pub var_files: Vec<PathBuf>,
    pub env: BTreeMap<String, String>,
    pub builtins: Builtins,
    /// For `vars_from_ssm`, by the parameters' names. None need be decrypted.
    pub ssm: BTreeMap<String, SsmParameter>,
}

/// The built-in variables that only AWS can tell.
#[derive(Clone, Debug, Default)]
pub struct Builtins {
    pub partition: Option<String>,
    pub organization: Option<Organization>,
}

/// What the manifest's variables need of AWS, and was not given.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Needs {
    pub partition: bool,
    pub organization: bool,
    /// A name may itself hold a variable, so the next load may need more.
    pub ssm: BTreeSet<String>,
}

impl Needs {
    /// Whether the text may be a placeholder's work. A draft has zeros for the organization's id and its management
    /// account, and `aws` for the partition.
    pub fn may_stand_in(&self, text: &str) -> bool {
        let of_organization = text.contains("000000000000") || text.contains("o-0000000000");
        (self.organization && of_organization)
            || (self.partition && text.contains("aws"))
            || (!self.ssm.is_empty() && text.contains(UNREAD_VARIABLE))
    }
}

/// Stands in a key for a variable whose SSM parameter is not read yet.
pub(crate) const UNREAD_VARIABLE: &str = "from-ssm";
