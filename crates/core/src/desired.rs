//! A declaration with its names, OUs and outputs resolved: what the planner compares with AWS.

use std::collections::{BTreeMap, BTreeSet};
use std::sync::Arc;

use stackfleet_template::Template;

use crate::operation_id::{Level, VersionTag};
use crate::{
    AccountId, Cell, CellStatus, HIDDEN, KNOWN_AFTER_APPLY, ObservedCell, OuId, OuTarget, OutputRef, PermissionModel,
    Region, Secret, SetName, SetSpec, Values,
};

#[derive(Clone, Debug)]
pub struct DesiredSet {
    pub spec: Arc<SetSpec>,
    /// The template that cells are to have: ours, or else the set's. `None` if neither can be read.
    pub template: Option<Arc<Template>>,
    pub model: PermissionModel,
    /// The declared ones only.
    pub parameters: WantedValues,
    /// What the targets select, even when the set is to be absent.
    pub cells: BTreeMap<Cell, DesiredCell>,
    /// The distinct sets of overrides.
    pub overrides: Vec<WantedValues>,
    /// The declared OUs of a service-managed set, and whether each is meant whole rather than for chosen accounts.
    pub ou_targets: BTreeMap<OuTarget, bool>,
    pub deletable: Deletable,
    /// The cells that this run is narrowed to.
    pub run: Area,
    pub holds: Vec<(Area, String)>,
    /// One for each of `spec.waves`. `accounts` leaves out the percentage.
    pub waves: Vec<Area>,
    /// `AutoDeployment.DependsOn`, for each set that the request declares.
    pub auto_deploy_after: BTreeMap<SetName, Precedence>,
    pub management_account_left_out: bool,
    /// Keys of `account_tags` that none of their target's accounts has.
    pub unknown_tags: BTreeSet<String>,
    /// The places of the targets whose `account_tags` select no account.
    pub empty_tag_targets: Vec<String>,
    /// Excluded ids that no target would select, and so may be mistyped.
    pub idle_exclusions: BTreeSet<AccountId>,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct DesiredCell {
    /// An index into [`DesiredSet::overrides`].
    pub overrides: usize,
    /// On a service-managed set: the OU under which the cell is created.
    pub ou: Option<OuId>,
}

/// How auto-deployment of this set is ordered against another.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Precedence {
    Unrelated,
    /// After the set with this ARN.
    After(String),
    /// After a set that this run has yet to create, or to switch on.
    Pending,
}

impl DesiredSet {
    /// `None` for a cell that should not be there.
    pub fn declared(&self, cell: &Cell) -> Option<&DesiredCell> {
        self.cells.get(cell).filter(|_| !self.spec.absent)
    }

    pub fn owns_definition(&self) -> bool {
        self.spec.definition.is_some()
    }

    pub fn is_hidden(&self, key: &str) -> bool {
        self.template.as_ref().is_some_and(|template| is_hidden(template, key))
    }

    /// Whether the template has this parameter. AWS may keep an override whose parameter is gone.
    pub fn has_parameter(&self, key: &str) -> bool {
        self.template.as_ref().is_none_or(|template| template.parameters().contains_key(key))
    }

    /// The overrides that a cell surely still has after a deployment that sends none. AWS does not say what a failed cell
    /// reports, nor what becomes of an override whose parameter goes or changes its secrecy.
    pub fn lasting_overrides<'a>(&self, state: &'a ObservedCell) -> Option<&'a Values> {
        let lasts = |(key, value): (&String, &Option<String>)| {
            self.has_parameter(key) && value.is_none() == self.is_hidden(key)
        };
        state.overrides.as_deref().filter(|values| state.status == CellStatus::Current && values.iter().all(lasts))
    }

    /// Whether anything waits on another set's apply.
    pub fn has_pending_values(&self) -> bool {
        let mut values = self.overrides.iter().chain([&self.parameters]).flat_map(BTreeMap::values);
        values.any(|value| matches!(value, Wanted::Pending(_)))
            || self.auto_deploy_after.values().any(|precedence| *precedence == Precedence::Pending)
    }
}

pub fn is_hidden(template: &Template, key: &str) -> bool {
    template.parameters().get(key).is_some_and(|parameter| parameter.no_echo)
}

pub type WantedValues = BTreeMap<String, Wanted>;

/// What AWS would report of these once they are sent.
pub fn read_back(wanted: &WantedValues) -> Values {
    wanted.iter().map(|(key, value)| (key.clone(), value.visible().map(String::from))).collect()
}

/// The declared versions of the hidden values.
pub(crate) fn versions(values: &WantedValues, level: Level) -> impl Iterator<Item = (VersionTag, u32)> {
    values.iter().filter_map(move |(key, value)| match value {
        Wanted::Hidden(hidden) => hidden.tagged_version(level, key),
        _ => None,
    })
}

#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Wanted {
    Visible(String),
    Hidden(HiddenValue),
    /// Whatever AWS holds.
    Previous,
    Pending(OutputRef),
}

impl Wanted {
    /// What AWS would show for it.
    pub fn visible(&self) -> Option<&str> {
        if let Self::Visible(text) = self { Some(text) } else { None }
    }

    pub fn shown(&self) -> &str {
        match self {
            Self::Visible(text) => text,
            Self::Hidden(_) | Self::Previous => HIDDEN,
            Self::Pending(_) => KNOWN_AFTER_APPLY,
        }
    }
}

#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct HiddenValue {
    /// The environment variable that it comes from.
    pub variable: Option<String>,
    pub version: Option<u32>,
    /// `None` when the variable is not set.
    pub value: Option<Secret>,
}

impl HiddenValue {
    pub fn tagged_version(&self, level: Level, key: &str) -> Option<(VersionTag, u32)> {
        Some((VersionTag::new(level, key, self.variable.as_deref()?), self.version?))
    }
}

/// Some accounts in some regions; `None` is all of them.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Area {
    pub accounts: Option<BTreeSet<AccountId>>,
    pub regions: Option<BTreeSet<Region>>,
}

impl Area {
    pub fn contains(&self, cell: &Cell) -> bool {
        self.accounts.as_ref().is_none_or(|accounts| accounts.contains(&cell.account)) && self.has_region(&cell.region)
    }

    pub fn has_region(&self, region: &Region) -> bool {
        self.regions.as_ref().is_none_or(|regions| regions.contains(region))
    }

    pub fn is_everything(&self) -> bool {
        *self == Self::default()
    }
}

/// [`crate::Reach`], resolved.
#[derive(Clone, Debug)]
pub enum Deletable {
    Everything,
    Accounts { accounts: BTreeSet<AccountId>, ous: BTreeSet<OuId> },
    Cells { cells: BTreeSet<Cell>, ou_targets: BTreeSet<OuTarget> },
}

impl Deletable {
    pub fn contains(&self, cell: &Cell) -> bool {
        match self {
            Self::Everything => true,
            Self::Accounts { accounts, .. } => accounts.contains(&cell.account),
            Self::Cells { cells, .. } => cells.contains(cell),
        }
    }

    /// Whether the target on exactly this OU may be disarmed.
    pub fn has_target(&self, ou: &OuId, region: &Region) -> bool {
        match self {
            Self::Everything => true,
            Self::Accounts { ous, .. } => ous.contains(ou),
            Self::Cells { ou_targets, .. } => ou_targets.contains(&OuTarget { ou: ou.clone(), region: region.clone() }),
        }
    }
}
