//! What a front end declares of one set. Names, OUs and outputs are not yet resolved.

use std::collections::{BTreeMap, BTreeSet};
use std::sync::Arc;
use std::time::Duration;

use serde::{Deserialize, Serialize};
use stackfleet_template::Template;

use super::alarm::AlarmSpec;
use super::asset::Asset;
use super::ids::{AccountId, Cell, Region, SetName};
use super::preferences::Preferences;
use super::references::{AccountRef, OuRef};
use super::regions::EnabledRegions;
use super::values::{OutputSpec, ValueSpec};
use crate::diagnostic::{Place, Problem, WarningCode};

#[derive(Clone, Debug)]
pub struct SetSpec {
    pub name: SetName,
    /// Where the set is declared.
    pub place: Option<Place>,
    pub presence: Presence,
    pub ownership: Ownership,
    /// The declared cells: the only ones that are ever created or overridden.
    pub targets: Vec<Target>,
    pub holds: Vec<Hold>,
    pub preferences: Preferences,
    pub waves: Vec<WaveSpec>,
    pub depends_on: Vec<SetName>,
    pub retain_stacks: bool,
    pub protect: bool,
    /// The warnings that keep a plan from being applied.
    pub refuse: BTreeSet<WarningCode>,
    pub on_failure: OnFailure,
    /// A rollback's declaration, which deploys only where there is a stack.
    pub is_way_back: bool,
}

impl SetSpec {
    /// A set that owns nothing and declares nothing.
    pub fn new(name: SetName) -> Self {
        Self {
            name,
            place: None,
            presence: Presence::Present,
            ownership: Ownership::default(),
            targets: Vec::new(),
            holds: Vec::new(),
            preferences: Preferences::default(),
            waves: Vec::new(),
            depends_on: Vec::new(),
            retain_stacks: false,
            protect: false,
            refuse: BTreeSet::new(),
            on_failure: OnFailure::Halt,
            is_way_back: false,
        }
    }

    /// The set by its name, and by where it is declared.
    pub fn as_place(&self) -> Place {
        Place::StackSet { name: self.name.to_string(), declared: self.place.clone().map(Box::new) }
    }

    pub fn is_absent(&self) -> bool {
        self.presence == Presence::Absent
    }

    /// The definition that the set is to have; `None` if it is someone else's, or the set is to be absent.
    pub fn deployed_definition(&self) -> Option<&DefinitionSpec> {
        self.ownership.definition.as_ref().filter(|_| !self.is_absent())
    }

    /// Whether the set itself goes once it has no cell.
    pub fn removes_set(&self) -> bool {
        self.is_absent() && self.ownership.definition.is_some()
    }

    /// Whether someone else must have created the set.
    pub fn needs_existing_set(&self) -> bool {
        !self.is_absent() && self.ownership.definition.is_none()
    }

    /// Every parameter and override value, with its key.
    pub fn values(&self) -> impl Iterator<Item = (&String, &ValueSpec)> {
        let parameters = self.ownership.definition.iter().flat_map(|definition| &definition.parameters);
        parameters.chain(self.targets.iter().flat_map(|target| &target.overrides))
    }

    pub fn values_mut(&mut self) -> impl Iterator<Item = &mut ValueSpec> {
        let parameters = self.ownership.definition.iter_mut().flat_map(|definition| definition.parameters.values_mut());
        parameters.chain(self.targets.iter_mut().flat_map(|target| target.overrides.values_mut()))
    }

    /// Whether the value is hidden and has a version, as far as the declaration alone shows.
    pub fn may_be_versioned(&self, key: &str, value: &ValueSpec) -> bool {
        match (value, self.ownership.definition.as_ref().map(|definition| &definition.template)) {
            (ValueSpec::Env { version, .. }, _) => version.is_some(),
            (ValueSpec::Ssm(_), Some(TemplateSource::Body(template))) => {
                template.parameters().get(key).is_some_and(|parameter| parameter.no_echo)
            }
            (value, _) => matches!(value, ValueSpec::Ssm(_)),
        }
    }

    pub fn outputs(&self) -> impl Iterator<Item = &OutputSpec> {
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

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Presence {
    Present,
    /// Nothing is declared, so all that is owned goes.
    Absent,
}

/// What follows a closed gate or an exceeded tolerance.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum OnFailure {
    Halt,
    Rollback,
}

/// What of a set is the caller's to change. It is all that tells the front ends apart; the default owns nothing.
#[derive(Clone, Debug, Default)]
pub struct Ownership {
    /// `None` when someone else owns the definition.
    pub definition: Option<DefinitionSpec>,
    pub delete_scope: DeleteScope,
    pub other_overrides: OtherOverrides,
}

/// What becomes of a declared cell's overrides that the targets do not name.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum OtherOverrides {
    #[default]
    Cleared,
    Kept,
}

/// Which undeclared cells, and which OU targets, a caller may remove.
#[derive(Clone, Debug, Default)]
pub enum DeleteScope {
    Everything,
    /// Any region of the accounts that the targets select.
    SelectedAccounts,
    /// What these targets select, and these cells. An OU id that is gone selects nothing.
    Listed {
        targets: Vec<Target>,
        cells: BTreeSet<Cell>,
    },
    #[default]
    Nothing,
}

/// A field that is `None` is not managed: whatever AWS holds is kept.
#[derive(Clone, Debug, Default)]
pub struct DefinitionSpec {
    pub template: TemplateSource,
    /// What the template names in the buckets of [`Admin::asset_bucket_prefix`](super::Admin::asset_bucket_prefix).
    pub assets: Vec<Asset>,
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

/// The most that AWS accepts as an inline template.
pub const MAX_INLINE_TEMPLATE_BYTES: usize = 51_200;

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
/// exclusions, in each of its regions. Where targets overlap, the later one wins for each override key.
#[derive(Clone, Debug, Default)]
pub struct Target {
    /// Where the target is declared.
    pub place: Option<Place>,
    pub accounts: Vec<AccountRef>,
    pub ous: Vec<OuRef>,
    /// Leaves out the accounts of the OUs below `ous`.
    pub direct_members_only: bool,
    pub account_tags: BTreeMap<String, String>,
    /// Narrows the selection to these accounts, as AWS's INTERSECTION filter does.
    pub only_accounts: Option<BTreeSet<AccountId>>,
    pub exclude_accounts: Vec<AccountRef>,
    pub exclude_ous: Vec<OuRef>,
    pub regions: Vec<Region>,
    /// In place of `regions`: those that are enabled both in the account and in the administrator's.
    pub all_regions: bool,
    pub exclude_regions: Vec<Region>,
    pub overrides: BTreeMap<String, ValueSpec>,
}

impl Target {
    /// Whether these are the word `all`, which must stand alone.
    pub fn means_all_regions(written: &[impl AsRef<str>]) -> Result<bool, Problem> {
        let has_all = written.iter().any(|region| region.as_ref().trim().eq_ignore_ascii_case("all"));
        if has_all && written.len() > 1 {
            let hint = "write `all` alone, and leave regions out with exclude_regions";
            return Err(Problem::new("`all` is not one of a list").hint(hint));
        }
        Ok(has_all)
    }

    pub fn check_some_region_is_left(regions: &[Region], excluded: &[Region]) -> Result<(), Problem> {
        if regions.is_empty() || regions.iter().any(|region| !excluded.contains(region)) {
            return Ok(());
        }
        let hint = "that would delete instances: exclude fewer, or remove the target";
        Err(Problem::new("`exclude_regions` leaves this target no region").hint(hint))
    }

    /// The regions that it has in any account.
    pub fn possible_regions<'a>(&'a self, enabled: &'a EnabledRegions) -> impl Iterator<Item = &'a Region> {
        let listed = self.regions.iter().filter(|_| !self.all_regions);
        let all = enabled.administrator.iter().flatten().filter(|_| self.all_regions);
        listed.chain(all).filter(|region| !self.exclude_regions.contains(region))
    }

    /// An account that was not asked for its regions, as a suspended one is not, has every possible one. So nothing of
    /// it is ever deleted for want of an answer.
    pub fn cells_of<'a>(&'a self, account: AccountId, enabled: &'a EnabledRegions) -> impl Iterator<Item = Cell> {
        let cells = self.possible_regions(enabled).map(move |region| Cell::new(account, region));
        cells.filter(|cell| !(self.all_regions && enabled.is_disabled(cell)))
    }
}

/// Cells that are reported and never touched. An empty list stands for all accounts, or all regions.
#[derive(Clone, Debug, Default)]
pub struct Hold {
    pub place: Option<Place>,
    pub accounts: Vec<AccountRef>,
    pub regions: Vec<Region>,
    pub reason: String,
}

/// Selects what a target with its `accounts`, `ous` and `account_tags` would, and `percent` of the set's accounts (none of
/// the four: all accounts), in `regions` (none: all). A cell belongs to the first wave that selects it.
#[derive(Clone, Debug, Default)]
pub struct WaveSpec {
    pub place: Option<Place>,
    pub accounts: Vec<AccountRef>,
    pub ous: Vec<OuRef>,
    pub account_tags: BTreeMap<String, String>,
    pub percent: Option<u32>,
    pub regions: Vec<Region>,
    pub bake: Duration,
    /// A program and its arguments; empty for none.
    pub check: Vec<String>,
    /// How often the check also runs during the bake.
    pub check_every: Option<Duration>,
    pub alarms: Vec<AlarmSpec>,
    pub tolerate: usize,
}

impl WaveSpec {
    /// Whether anything but the deployment's own success must vouch for it.
    pub fn is_watched(&self) -> bool {
        !self.check.is_empty() || !self.alarms.is_empty()
    }

    /// The target that selects the same accounts, if the wave goes by tags.
    pub fn tagged_accounts(&self) -> Option<Target> {
        let Self { place, accounts, ous, account_tags, .. } = self;
        (!account_tags.is_empty()).then(|| Target {
            place: place.clone(),
            accounts: accounts.clone(),
            ous: ous.clone(),
            account_tags: account_tags.clone(),
            ..Target::default()
        })
    }
}
