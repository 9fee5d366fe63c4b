//! A declaration with its names, OUs and outputs resolved: what the planner compares with AWS.

use std::collections::{BTreeMap, BTreeSet};
use std::sync::Arc;

use stackfleet_template::Template;

use crate::diagnostic::{Place, Problem};
use crate::model::{
    AccountId, Alarm, Cell, CellStatus, HIDDEN, KNOWN_AFTER_APPLY, ObservedCell, OuId, OuTarget, OutputRef,
    PermissionModel, Region, Secret, Secrets, SetName, SetSpec, Values,
};
use crate::operation_id::{ValueLevel, VersionTag};

#[derive(Clone, Debug)]
pub struct DesiredSet {
    pub spec: Arc<SetSpec>,
    /// The template that cells are to have: ours, or else the set's. `None` if neither can be read.
    pub template: Option<Arc<Template>>,
    pub model: PermissionModel,
    /// The declared ones only.
    pub parameters: WantedValues,
    /// What the targets select, even when the set is to be absent.
    pub selected: BTreeMap<Cell, DesiredCell>,
    /// The distinct sets of overrides.
    pub overrides: Vec<WantedValues>,
    /// The named OUs of a service-managed set, and whether each is meant whole rather than for chosen accounts.
    pub selected_targets: BTreeMap<OuTarget, bool>,
    pub deletable: Deletable,
    /// The cells that this run is narrowed to.
    pub run: Area,
    pub holds: Vec<(Area, String)>,
    /// One for each of `spec.waves`. `accounts` leaves out the percentage.
    pub waves: Vec<Area>,
    /// Likewise.
    pub wave_alarms: Vec<Vec<Alarm>>,
    /// `AutoDeployment.DependsOn`, for each set that the request declares.
    pub auto_deploy_after: BTreeMap<SetName, Precedence>,
    pub management_account_left_out: bool,
    /// Keys of `account_tags` that none of their target's accounts has.
    pub unknown_tags: BTreeSet<String>,
    /// The places of the targets whose `account_tags` select no account.
    pub empty_tag_targets: Vec<Option<Place>>,
    /// Excluded ids that no target would select, and so may be mistyped.
    pub idle_exclusions: BTreeSet<AccountId>,
    /// The outputs that differ by instance and were not given, each with the cell whose overrides lack it.
    pub unlinked_outputs: Vec<(Cell, OutputRef)>,
    /// Why some values are left as AWS holds them, in a run that only looks.
    pub unresolved: Vec<Problem>,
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
    /// The cells that should be there: none, if the set is to be absent.
    pub fn declared_cells(&self) -> &BTreeMap<Cell, DesiredCell> {
        static NONE: BTreeMap<Cell, DesiredCell> = BTreeMap::new();
        if self.spec.is_absent() { &NONE } else { &self.selected }
    }

    /// The OU targets that should be there, as in `selected_targets`.
    pub fn declared_targets(&self) -> &BTreeMap<OuTarget, bool> {
        static NONE: BTreeMap<OuTarget, bool> = BTreeMap::new();
        if self.spec.is_absent() { &NONE } else { &self.selected_targets }
    }

    /// `None` for a cell that should not be there.
    pub fn declared(&self, cell: &Cell) -> Option<&DesiredCell> {
        self.declared_cells().get(cell)
    }

    /// Whether the cell should not be there, and is ours to delete.
    pub fn is_to_go(&self, cell: &Cell) -> bool {
        self.declared(cell).is_none() && self.deletable.contains(cell)
    }

    /// Whether the run has a say in the cell, or may take it for evidence at a gate.
    pub fn concerns(&self, cell: &Cell) -> bool {
        match self.declared(cell) {
            Some(_) => self.run.contains(cell) || self.waves.iter().any(|wave| wave.contains(cell)),
            None => self.run.contains(cell) && self.deletable.contains(cell),
        }
    }

    pub fn is_held(&self, cell: &Cell) -> bool {
        self.holds.iter().any(|(area, _)| area.contains(cell))
    }

    /// The hidden values that are resolved, and those that are only written down, as for a set that is to be absent.
    pub fn secrets(&self) -> Secrets {
        let resolved =
            self.overrides.iter().chain([&self.parameters]).flatten().filter_map(|(key, value)| match value {
                Wanted::Hidden(hidden) => Some((key, hidden.value.clone()?)),
                _ => None,
            });
        let written = self.spec.values().filter_map(|(key, value)| Some((key, value.written()?.clone())));
        Secrets::among(resolved.chain(written), |key| self.is_hidden(key))
    }

    /// The keys whose values wait on another set's apply.
    pub fn pending_keys(&self) -> BTreeSet<(ValueLevel, String)> {
        let overrides = self.overrides.iter().flatten().map(|entry| (ValueLevel::Override, entry));
        let all = overrides.chain(self.parameters.iter().map(|entry| (ValueLevel::Parameter, entry)));
        all.filter(|(_, (_, value))| matches!(value, Wanted::Pending(_)))
            .map(|(level, (key, _))| (level, key.clone()))
            .collect()
    }

    pub fn is_hidden(&self, key: &str) -> bool {
        self.template.as_ref().is_some_and(|template| is_no_echo(template, key))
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
        !self.pending_keys().is_empty()
            || self.auto_deploy_after.values().any(|precedence| *precedence == Precedence::Pending)
    }
}

pub fn is_no_echo(template: &Template, key: &str) -> bool {
    template.parameters().get(key).is_some_and(|parameter| parameter.no_echo)
}

pub type WantedValues = BTreeMap<String, Wanted>;

/// What AWS would report of these once they are sent.
pub fn read_back(wanted: &WantedValues) -> Values {
    wanted.iter().map(|(key, value)| (key.clone(), value.visible().map(String::from))).collect()
}

/// The declared versions of the hidden values.
pub(crate) fn declared_versions(values: &WantedValues, level: ValueLevel) -> impl Iterator<Item = (VersionTag, u32)> {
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

#[derive(Clone, Debug, Default, PartialEq, Eq, PartialOrd, Ord)]
pub struct HiddenValue {
    /// The environment variable that it comes from, or `ssm:` and a parameter's name.
    pub variable: Option<String>,
    pub version: Option<u32>,
    /// The version that AWS is declared to hold, where no operation id says.
    pub deployed_version: Option<u32>,
    /// `None` when the variable is not set, or is empty.
    pub value: Option<Secret>,
}

impl HiddenValue {
    pub fn tagged_version(&self, level: ValueLevel, key: &str) -> Option<(VersionTag, u32)> {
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

/// A `DeleteScope`, resolved.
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
