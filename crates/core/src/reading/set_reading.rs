//! All that has been read for one set, and what the planner may ask for besides.

use std::collections::{BTreeMap, BTreeSet};
use std::sync::Arc;

use stackfleet_template::{ChildAddress, Schemas, Template};

use super::declaration_needs::CellFilter;
use super::neighbours::Neighbours;
use crate::diagnostic::Problem;
use crate::model::{
    Cell, CellStatus, DefinitionSpec, Detail, Directory, ObservedCell, ObservedDefinition, ObservedSet,
    PermissionModel, Region, SetName, SetSpec,
};
use crate::resolve::DesiredSet;

#[derive(Clone, Debug)]
pub struct SetReading {
    pub spec: Arc<SetSpec>,
    /// The declared one, if there is one.
    pub template: Option<Arc<Template>>,
    /// `None` when the set does not exist.
    pub observed: Option<ObservedSet>,
    /// Only some accounts' cells were listed.
    pub is_partial: bool,
    /// The cells of `observed` whose overrides have been read.
    pub overrides_read: Option<OverrideScope>,
    /// `None` where they may not be read.
    pub results: BTreeMap<ResultsQuery, Option<BTreeMap<Cell, Detail>>>,
    /// The ids that AWS shows for stacks whose create failed. `observed` has none for them, since there are no such stacks.
    pub failed_creates: BTreeMap<Cell, Box<str>>,
    pub schemas: Schemas,
    /// The resource types that the registry was asked about, whatever it said.
    pub types_asked: BTreeSet<String>,
    pub other_sets: OtherSets,
    /// Whether each region's bucket has the asset with this key.
    pub assets_present: BTreeMap<(Region, String), bool>,
    /// The nested templates of the live template, by key; `None` for one that cannot be read.
    pub nested_templates: BTreeMap<String, Option<Arc<Template>>>,
}

/// The results of an earlier operation: all of them, or only those with this status.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct ResultsQuery {
    pub operation_id: String,
    pub only: Option<Detail>,
}

/// A stack's outputs, or why they cannot be read.
pub type StackValues = Result<BTreeMap<String, String>, Problem>;

/// What has been read of other sets, for this one.
#[derive(Clone, Debug, Default)]
pub struct OtherSets {
    /// `None` for a set that does not exist.
    pub definitions: BTreeMap<SetName, Option<ObservedDefinition>>,
    /// `None` for a cell with no stack.
    pub outputs: BTreeMap<(SetName, Cell), Option<StackValues>>,
    /// Of dependents that are not in the run.
    pub cells: BTreeMap<SetName, Vec<(Cell, CellStatus)>>,
    /// Every account, for the names in the declarations of sets that are not in the run.
    pub accounts: Option<Directory>,
    /// For the forecast of the whole run.
    pub neighbours: Option<Neighbours>,
}

/// Something that the planner cannot go on without. Each says where in [`SetReading`] its answer goes.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, strum::IntoStaticStr)]
pub enum Need {
    /// `observed`, so that `is_partial` no longer holds.
    AllCells,
    /// `observed` and `overrides_read`.
    Overrides(OverrideScope),
    /// `results`.
    Results(ResultsQuery),
    /// `schemas` and `types_asked`.
    ResourceType(String),
    /// `other_sets.definitions`.
    Definition(SetName),
    /// `other_sets.outputs`, read as `role` in each cell's account.
    Outputs { set: SetName, cells: BTreeSet<Cell>, role: String },
    /// `other_sets.cells`, as far as these listings hold them.
    Cells { set: SetName, listings: Vec<CellFilter> },
    /// `other_sets.accounts`.
    AllAccounts,
    /// `other_sets.neighbours`: the definition of every set but these.
    Neighbours { except: BTreeSet<SetName> },
    /// `other_sets.neighbours`: the cells of one.
    NeighbourCells(SetName),
    /// `assets_present`.
    Assets { bucket_prefix: String, objects: Vec<(Region, String)> },
    /// `nested_templates`, from the bucket of any of these regions.
    NestedTemplate { address: ChildAddress, regions: Vec<Region> },
}

/// Which cells' overrides are needed. They may cost a call each, so no more are read than that.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum OverrideScope {
    /// Those of these cells, which are in order, that are CURRENT.
    Current(Arc<[Cell]>),
    /// The run's own cells, and those that may stand as evidence at a gate.
    Planned,
    All,
}

impl OverrideScope {
    pub fn covers(&self, desired: &DesiredSet, cell: &Cell, state: &ObservedCell) -> bool {
        match self {
            Self::Current(cells) => state.status == CellStatus::Current && cells.binary_search(cell).is_ok(),
            Self::Planned => desired.concerns(cell),
            Self::All => true,
        }
    }
}

impl SetReading {
    pub fn new(spec: Arc<SetSpec>, template: Option<Arc<Template>>, observed: Option<ObservedSet>) -> Self {
        Self {
            spec,
            template,
            observed,
            is_partial: false,
            overrides_read: None,
            results: BTreeMap::new(),
            failed_creates: BTreeMap::new(),
            schemas: Schemas::bundled(),
            types_asked: BTreeSet::new(),
            other_sets: OtherSets::default(),
            assets_present: BTreeMap::new(),
            nested_templates: BTreeMap::new(),
        }
    }

    /// The declared permission model; that of AWS where none is declared, or the set is to go.
    pub fn model(&self) -> PermissionModel {
        let declared = |definition: Option<&DefinitionSpec>| definition?.permission_model;
        let live = self.observed.as_ref().map(|observed| observed.definition.permission_model);
        let last_resort = declared(self.spec.ownership.definition.as_ref());
        declared(self.spec.deployed_definition()).or(live).or(last_resort).unwrap_or_default()
    }
}
