//! What a front end declares. Names, OUs and outputs are not yet resolved.

use std::collections::{BTreeMap, BTreeSet};
use std::fmt;
use std::str::FromStr;
use std::sync::Arc;
use std::time::Duration;

use serde::{Deserialize, Serialize};
use stackfleet_template::Template;

use crate::ecs::ServiceSpec;
use crate::{AccountId, Cell, OuId, Preferences, Problem, Region, SetName};

/// Everything that one run is about.
#[derive(Clone, Debug, Default)]
pub struct Request {
    pub admin: Admin,
    pub sets: Vec<SetSpec>,
    pub services: Vec<ServiceSpec>,
    pub options: Options,
}

/// The administrator account. Its region and `call_as` belong to the connection.
#[derive(Clone, Debug, Default)]
pub struct Admin {
    /// Credentials for any other account are refused.
    pub account: Option<AccountId>,
    /// Where templates too large to send inline are uploaded.
    pub template_bucket: Option<String>,
    /// The role in member accounts through which stack outputs are read.
    pub read_role: Option<String>,
    /// AWS documents no limit on the accounts that one call names; this imposes one.
    pub max_accounts_per_operation: Option<usize>,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum CallAs {
    #[default]
    #[serde(rename = "self")]
    Own,
    DelegatedAdmin,
}

impl CallAs {
    pub const API_NAMES: [(&str, Self); 2] = [("SELF", Self::Own), ("DELEGATED_ADMIN", Self::DelegatedAdmin)];
}

/// The choices of one run that shape its plan. A saved plan keeps them.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(default)]
pub struct Options {
    /// The sets and ECS services (`cluster/service`) to work on; none means all.
    pub only: Vec<String>,
    /// Narrows the run to these accounts; none means all.
    pub accounts: Vec<AccountRef>,
    /// Narrows the run to these regions; none means all.
    pub regions: Vec<Region>,
    /// Treats every chosen set as `state: absent`.
    pub destroy: bool,
    pub update_definition: bool,
    pub all_at_once: bool,
    pub allow_replace: bool,
    pub resend_hidden: bool,
    pub detach_stuck: bool,
    pub no_waves: bool,
    /// Deploys every declared cell of the run again, changed or not.
    pub redeploy: bool,
    /// Replaces each set's `max_concurrent`, and implies soft mode.
    pub max_concurrent: Option<crate::Amount>,
    /// Trusts neither operation ids nor the cache for overrides.
    pub refresh_full: bool,
}

#[derive(Clone, Debug)]
pub struct SetSpec {
    pub name: SetName,
    /// Where the set is declared, for errors; may be empty.
    pub place: String,
    /// Deletes the cells within `reach`, and the set itself if `definition` is owned and no cell is left.
    pub absent: bool,
    /// `None` when someone else owns the definition. The set must then exist, unless `absent`.
    pub definition: Option<DefinitionSpec>,
    /// The declared cells: the only ones that are ever created or overridden.
    pub targets: Vec<Target>,
    /// The cells that may be deleted when they are not declared.
    pub reach: Reach,
    /// Leaves overrides that the targets do not name, instead of clearing them.
    pub keep_other_overrides: bool,
    pub holds: Vec<Hold>,
    pub preferences: Preferences,
    pub waves: Vec<WaveSpec>,
    pub depends_on: Vec<SetName>,
    pub retain_stacks: bool,
    pub protect: bool,
}

impl SetSpec {
    /// A set that owns nothing and declares nothing.
    pub fn new(name: SetName) -> Self {
        Self {
            name,
            place: String::new(),
            absent: false,
            definition: None,
            targets: Vec::new(),
            reach: Reach::Nothing,
            keep_other_overrides: false,
            holds: Vec::new(),
            preferences: Preferences::default(),
            waves: Vec::new(),
            depends_on: Vec::new(),
            retain_stacks: false,
            protect: false,
        }
    }

    /// Every parameter and override value, with its key.
    pub fn values(&self) -> impl Iterator<Item = (&String, &ValueSpec)> {
        let parameters = self.definition.iter().flat_map(|definition| &definition.parameters);
        parameters.chain(self.targets.iter().flat_map(|target| &target.overrides))
    }

    pub fn outputs(&self) -> impl Iterator<Item = &OutputRef> {
        self.values().filter_map(|(_, value)| match value {
            ValueSpec::Output(output) => Some(output),
            _ => None,
        })
    }

    /// `depends_on`, and the sets whose outputs this one uses.
    pub fn dependencies(&self) -> BTreeSet<&SetName> {
        self.depends_on.iter().chain(self.outputs().map(|output| &output.stack_set)).collect()
    }
}

/// Which undeclared cells, and which OU targets, a caller may remove.
#[derive(Clone, Debug)]
pub enum Reach {
    Everything,
    /// Any region of the accounts that the targets select.
    SelectedAccounts,
    /// What these targets select, and these cells. An OU id that is gone selects nothing.
    Listed {
        targets: Vec<Target>,
        cells: BTreeSet<Cell>,
    },
    Nothing,
}

/// A field that is `None` is not managed: whatever AWS holds is kept.
#[derive(Clone, Debug, Default)]
pub struct DefinitionSpec {
    pub template: TemplateSource,
    pub description: Option<String>,
    /// Those left out take the template's defaults.
    pub parameters: BTreeMap<String, ValueSpec>,
    pub tags: Option<BTreeMap<String, String>>,
    pub capabilities: Option<BTreeSet<String>>,
    /// A new set is self-managed unless this says otherwise.
    pub permission_model: Option<PermissionModel>,
    pub administration_role_arn: Option<Role>,
    pub execution_role_name: Option<Role>,
    pub managed_execution: Option<bool>,
    /// Ignored on a self-managed set.
    pub auto_deployment: Option<AutoDeployment>,
}

#[derive(Clone, Debug, Default)]
pub enum TemplateSource {
    Body(Arc<Template>),
    /// An S3 address, read and compared like a file.
    Url(String),
    /// Whatever the set has.
    #[default]
    Previous,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Role {
    /// The role that AWS uses when none is named.
    Default,
    Named(String),
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum PermissionModel {
    #[default]
    SelfManaged,
    ServiceManaged,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct AutoDeployment {
    pub enabled: bool,
    pub retain_stacks_on_account_removal: bool,
}

/// Selects `accounts` and the members of `ous`, narrowed by `account_tags` (alone: the whole organization), less the
/// exclusions, in each of `regions`. Where targets overlap, the later one wins for each override key.
#[derive(Clone, Debug, Default)]
pub struct Target {
    /// Where the target is declared, for errors; may be empty.
    pub place: String,
    pub accounts: Vec<AccountRef>,
    pub ous: Vec<OuRef>,
    pub account_tags: BTreeMap<String, String>,
    /// Narrows the selection to these accounts, as AWS's INTERSECTION filter does.
    pub only_accounts: Option<BTreeSet<AccountId>>,
    pub exclude_accounts: Vec<AccountRef>,
    pub exclude_ous: Vec<OuRef>,
    pub regions: Vec<Region>,
    pub overrides: BTreeMap<String, ValueSpec>,
}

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
    Output(OutputRef),
    /// In overrides only.
    AccountTag {
        key: String,
        default: Option<Secret>,
    },
    /// In overrides only: text that holds the account's id or name.
    PerAccount(Vec<Piece>),
}

impl ValueSpec {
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

/// Text that may be hidden. It cannot be printed or serialized by accident.
#[derive(Clone, PartialEq, Eq, PartialOrd, Ord)]
pub struct Secret(Arc<str>);

impl Secret {
    pub fn new(text: impl Into<String>) -> Self {
        Self(text.into().into())
    }

    pub fn expose(&self) -> &str {
        &self.0
    }
}

impl fmt::Debug for Secret {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("Secret(…)")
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

/// Cells that are reported and never touched. An empty list stands for all accounts, or all regions.
#[derive(Clone, Debug, Default)]
pub struct Hold {
    pub place: String,
    pub accounts: Vec<AccountRef>,
    pub regions: Vec<Region>,
    pub reason: String,
}

/// Selects `accounts`, the members of `ous` and `percent` of the set's accounts (none of the three: all accounts), in
/// `regions` (none: all). A cell belongs to the first wave that selects it.
#[derive(Clone, Debug, Default)]
pub struct WaveSpec {
    pub place: String,
    pub accounts: Vec<AccountRef>,
    pub ous: Vec<OuRef>,
    pub percent: Option<u32>,
    pub regions: Vec<Region>,
    pub bake: Duration,
    /// A program and its arguments; empty for none.
    pub check: Vec<String>,
    pub tolerate: usize,
}
