//! The plan: one JSON document, from which every view is drawn. It holds no hidden value.
//!
//! Its fields are public and stored in saved plans: add to them, with a default, and never change one.

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};
use stackfleet_template::{AccessChange, ResourceChange};

use super::estimate::{EstimateBasis, Shortcut};
use super::fate::{CellAction, CellGroup, SetAction};
use super::field::Field;
use super::service::ServicePlan;
use super::step::Step;
use super::way_back::RollbackPlan;
use crate::diagnostic::{Notice, Problem, Refusal, Wording};
use crate::model::{AccountId, Alarm, CallAs, Options, OuId, OuTarget, Preferences, Rectangle, Region, SetName};

pub const FORMAT_VERSION: u32 = 1;

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Plan {
    pub format_version: u32,
    pub admin: Administrator,
    pub options: Options,
    pub warnings: Vec<Notice>,
    /// Why `apply` would write nothing.
    pub refusals: Vec<Refusal>,
    /// Dependencies first.
    pub stack_sets: Vec<SetPlan>,
    pub ecs_services: Vec<ServicePlan>,
    /// All that an apply does, each step after those that it waits for. It is never read back from a saved plan.
    #[serde(skip_deserializing)]
    pub steps: Vec<Step>,
    /// With bakes and dependencies, and without checks.
    #[serde(default)]
    pub estimate_seconds: u64,
    /// The one that saves most comes first.
    #[serde(default)]
    pub shortcuts: Vec<Shortcut>,
    /// The names of accounts and the paths of OUs, by id, as far as the run read them.
    pub names: BTreeMap<String, String>,
}

impl Plan {
    pub fn has_changes(&self) -> bool {
        self.stack_sets.iter().any(|set| set.action != SetAction::None)
            || self.ecs_services.iter().any(|service| service.action != SetAction::None)
    }

    pub fn totals(&self) -> Counts {
        self.stack_sets.iter().fold(Counts::default(), |sum, set| Counts {
            create: sum.create + set.instances.create,
            update: sum.update + set.instances.update,
            delete: sum.delete + set.instances.delete,
            unchanged: sum.unchanged + set.instances.unchanged,
        })
    }

    /// With its remedies in a front end's words.
    pub fn worded(mut self, wording: Wording) -> Self {
        let warnings = self.warnings.iter_mut().map(|notice| &mut notice.message);
        for message in warnings.chain(self.refusals.iter_mut().map(|refusal| &mut refusal.hint)) {
            *message = message.worded(wording);
        }
        self
    }

    /// Opens a saved plan of any format version up to this release's.
    pub fn from_json(text: &str) -> Result<Self, Problem> {
        #[derive(Deserialize)]
        struct Header {
            format_version: u32,
        }
        let damaged = |error: serde_json::Error| {
            Problem::new(format!("this is not a saved plan: {error}"))
                .hint("save one with `stackfleet plan --out FILE`")
        };
        let version = serde_json::from_str::<Header>(text).map_err(damaged)?.format_version;
        if version != FORMAT_VERSION {
            return Err(Problem::new(format!("the plan has format version {version}, which this release cannot read"))
                .hint("apply it with the release that saved it, or plan again"));
        }
        serde_json::from_str(text).map_err(damaged)
    }
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Administrator {
    pub account: AccountId,
    pub region: Region,
    pub call_as: CallAs,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct SetPlan {
    pub name: SetName,
    pub action: SetAction,
    /// `None` while the set does not exist.
    pub stack_set_id: Option<String>,
    pub depends_on: Vec<SetName>,
    /// Only cells in scope.
    pub instances: Counts,
    /// How many cells the set had when it was read.
    pub present: usize,
    /// How many cells the new definition does not reach in this run.
    pub left_outdated: usize,
    pub definition_changes: Vec<FieldChange>,
    /// Where the template is put before any other write, if it is too large to send inline.
    #[serde(default)]
    pub upload: Option<Upload>,
    /// The packaged code and nested templates that a region's bucket lacks. They too are put before any other write.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub asset_uploads: Vec<AssetUpload>,
    /// In execution order.
    pub operations: Vec<Operation>,
    /// Every cell in scope, once.
    pub cells: Vec<CellGroup>,
    /// OU targets that AWS starts to remember.
    pub arms: Vec<OuTarget>,
    /// OU targets that AWS forgets.
    pub disarms: Vec<OuTarget>,
    /// The declared waves. Cells that none selects follow as one more.
    pub waves: Vec<Wave>,
    pub preferences: Preferences,
    /// Without the wait for other sets. `None` in a plan that an earlier release saved.
    #[serde(default)]
    pub estimate_seconds: Option<u64>,
    /// `None` for a set with no operations.
    #[serde(default)]
    pub estimate_basis: Option<EstimateBasis>,
    /// What the operations do inside the stacks; what can hurt comes first.
    pub resource_changes: Vec<ResourceChange>,
    /// The statements that the deployed stacks gain and lose; those that widen access come first.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub access_changes: Vec<AccessChange>,
    /// With `on_failure: rollback`, if the run changes anything that the set already has.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub rollback: Option<RollbackPlan>,
    pub fingerprints: Fingerprints,
}

impl SetPlan {
    /// The groups of cells that are created, updated or deleted.
    pub fn changes(&self) -> impl Iterator<Item = &CellGroup> {
        self.cells.iter().filter(|group| group.action != CellAction::None)
    }
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Counts {
    pub create: usize,
    pub update: usize,
    pub delete: usize,
    pub unchanged: usize,
}

impl Counts {
    pub fn add(&mut self, action: CellAction, cells: usize) {
        *self.of(action) += cells;
    }

    pub(crate) fn remove(&mut self, action: CellAction) {
        *self.of(action) = self.of(action).saturating_sub(1);
    }

    fn of(&mut self, action: CellAction) -> &mut usize {
        match action {
            CellAction::Create => &mut self.create,
            CellAction::Update => &mut self.update,
            CellAction::Delete => &mut self.delete,
            CellAction::None => &mut self.unchanged,
        }
    }
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Upload {
    pub bucket: String,
    /// It follows from the content.
    pub key: String,
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct AssetUpload {
    /// The local file or folder.
    pub source: String,
    pub region: Region,
    pub bucket: String,
    /// It follows from the content.
    pub key: String,
}

/// For the template, `old` is absent and `new` says what differs.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct FieldChange {
    pub field: Field,
    pub old: Option<String>,
    pub new: Option<String>,
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Operation {
    pub api: Api,
    /// The accounts reached, however the call names them. Empty, like `regions`, for an untargeted call.
    pub accounts: Vec<AccountId>,
    pub regions: Vec<Region>,
    /// On a service-managed set: the OUs that the call names.
    pub ous: Vec<OuId>,
    pub account_filter: Option<AccountFilter>,
    /// The whole list that is sent; `None` leaves each cell's overrides as they are.
    pub overrides: Option<BTreeMap<String, String>>,
    /// On deletes.
    pub retain_stacks: Option<bool>,
    /// Counted from 1; `None` without waves.
    pub wave: Option<usize>,
    /// How many cells are deployed or deleted.
    pub instances: usize,
    /// How many of those a later operation deploys again.
    pub deployed_again: usize,
    pub reason: String,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub enum Api {
    CreateStackSet,
    UpdateStackSet,
    DeleteStackSet,
    CreateStackInstances,
    UpdateStackInstances,
    DeleteStackInstances,
    DetectStackSetDrift,
}

impl Api {
    pub fn deletes(self) -> bool {
        matches!(self, Self::DeleteStackSet | Self::DeleteStackInstances)
    }
}

impl std::fmt::Display for Api {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.pad(&format!("{self:?}"))
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "SCREAMING_SNAKE_CASE")]
pub enum AccountFilter {
    None,
    Intersection,
    Difference,
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Wave {
    pub number: usize,
    /// The wave's cells, changed or not.
    pub rectangles: Vec<Rectangle>,
    /// What the bake and the check are about once the wave is deployed: its cells that are then as declared, even those
    /// that are held, outside a narrowed run or another owner's.
    pub gated: Vec<Rectangle>,
    /// Likewise for its deletes: the cells that are then gone, even those that an earlier run deleted.
    #[serde(default)]
    pub gated_deletes: Vec<Rectangle>,
    pub bake_seconds: u64,
    pub check: Vec<String>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub check_every_seconds: Option<u64>,
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub alarms: Vec<Alarm>,
    pub tolerate: usize,
}

/// What a saved plan depends on, as digests.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Fingerprints {
    /// What was declared, with names and OUs resolved.
    pub inputs: String,
    /// The definition that AWS held.
    pub definition: String,
    /// The state of the cells that the plan touches.
    pub cells: String,
}
