//! A loaded manifest, and what it is loaded with.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use stackfleet_core::{CallAs, Notice, Organization, Problems, Region, Request};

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

/// The built-ins that the manifest uses and that were not given. Placeholders stand in for them, so such a manifest
/// is good for validating and connecting, and must be loaded again before it is planned.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Needs {
    pub partition: bool,
    pub organization: bool,
}

#[derive(Clone, Debug)]
pub struct Manifest {
    /// With default `options`.
    pub request: Request,
    pub region: Option<Region>,
    pub call_as: CallAs,
    pub warnings: Vec<Notice>,
    pub needs: Needs,
    /// The manifest's folder, which its paths are relative to.
    pub directory: PathBuf,
}

impl Manifest {
    /// Reads the manifest and the files that it names, and reports every fault that shows without AWS.
    pub fn load(path: &Path, inputs: &Inputs) -> Result<Self, Problems> {
        crate::read::manifest(path, inputs)
    }
}
