//! What a manifest is loaded with.

use std::collections::BTreeMap;
use std::path::PathBuf;

use stackfleet_core::model::Organization;

/// Everything outside the files that a manifest can refer to. Not `Debug`, since any of it may be secret.
#[derive(Clone, Default)]
pub struct Inputs {
    /// `--var NAME=VALUE`; a later one wins.
    pub vars: Vec<(String, String)>,
    pub var_files: Vec<PathBuf>,
    pub env: BTreeMap<String, String>,
    pub builtins: Builtins,
}

/// The built-in variables that only AWS can tell.
#[derive(Clone, Debug, Default)]
pub struct Builtins {
    pub partition: Option<String>,
    pub organization: Option<Organization>,
}

/// The built-ins that the manifest uses and that were not given.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Needs {
    pub partition: bool,
    pub organization: bool,
}
