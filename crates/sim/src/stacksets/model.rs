//! A stack set and its cells.

use std::collections::{BTreeMap, BTreeSet, VecDeque};
use std::sync::Arc;

use serde::{Deserialize, Serialize};

pub(crate) use super::member_stack::{Region, Stack, Values};
use super::operation::Operation;
use super::wire_enum;
use crate::clock::Millis;
use crate::ids::{self, AccountId};
use crate::organization::OuId;

pub(crate) const MASK: &str = "****";

/// By region first, so that a listing of one region is a range.
pub(crate) type Grid = BTreeMap<Region, BTreeMap<AccountId, Cell>>;

wire_enum!(CellStatus { Current = "CURRENT", Outdated = "OUTDATED", Inoperable = "INOPERABLE" });
wire_enum!(DetailedStatus {
    Pending = "PENDING",
    Running = "RUNNING",
    Succeeded = "SUCCEEDED",
    Failed = "FAILED",
    Cancelled = "CANCELLED",
    Inoperable = "INOPERABLE",
    SkippedSuspendedAccount = "SKIPPED_SUSPENDED_ACCOUNT",
});
wire_enum!(DriftStatus { Drifted = "DRIFTED", InSync = "IN_SYNC", NotChecked = "NOT_CHECKED" });

/// What a deployment gives a stack.
#[derive(Clone, PartialEq, Serialize, Deserialize)]
pub(crate) struct Definition {
    pub template: Arc<str>,
    /// Every parameter of the template, defaults included.
    pub parameters: Values,
    /// The earlier values that a reused, transformed template has built in, where they differ.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub built_in: Option<Values>,
    pub hidden: BTreeSet<String>,
    pub tags: Values,
    pub capabilities: Vec<String>,
    pub administration_role_arn: String,
    pub execution_role_name: String,
}

impl Definition {
    pub fn effective(&self, overrides: &Values) -> Values {
        let values = self.built_in.as_ref().unwrap_or(&self.parameters);
        values.iter().map(|(key, value)| (key.clone(), overrides.get(key).unwrap_or(value).clone())).collect()
    }
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct AutoDeployment {
    pub enabled: bool,
    pub retain_stacks_on_account_removal: Option<bool>,
    /// The ARNs of other sets.
    pub depends_on: Vec<String>,
}

#[derive(Clone, Serialize, Deserialize)]
pub(crate) struct Cell {
    pub detailed: DetailedStatus,
    pub reason: Option<Arc<str>>,
    pub overrides: Arc<Values>,
    pub stack: Option<Stack>,
    /// The stack of a create that failed on a resource. It was deleted, but the cell still reports its id.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub failed_stack: Option<Box<Stack>>,
    pub ou: Option<OuId>,
    pub last_operation: Arc<str>,
    pub drift: DriftStatus,
    pub drift_checked: Option<Millis>,
    /// In a copy, until the cell changes: a status that does not follow from `detailed`.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub copied_status: Option<CellStatus>,
}

impl Cell {
    pub fn status(&self) -> CellStatus {
        self.copied_status.unwrap_or(match self.detailed {
            DetailedStatus::Succeeded => CellStatus::Current,
            DetailedStatus::Inoperable => CellStatus::Inoperable,
            _ => CellStatus::Outdated,
        })
    }

    pub fn is_inoperable(&self) -> bool {
        self.status() == CellStatus::Inoperable
    }

    /// Only a delete takes a cell out of INOPERABLE.
    pub fn show(&mut self, detailed: DetailedStatus, reason: Option<Arc<str>>) {
        if !self.is_inoperable() {
            (self.detailed, self.reason, self.copied_status) = (detailed, reason, None);
        }
    }
}

#[derive(Serialize, Deserialize)]
pub(crate) struct RetainedStack {
    pub account: AccountId,
    pub region: Region,
    pub stack: Stack,
}

/// A cell as it was until `at`, kept for stale reads.
pub(crate) struct Change {
    pub at: Millis,
    pub region: Region,
    pub account: AccountId,
    pub before: Option<Cell>,
}

#[derive(Serialize, Deserialize)]
pub(crate) struct StackSet {
    pub name: String,
    pub id: String,
    pub owner: AccountId,
    pub region: Region,
    pub deleted: bool,
    pub client_token: Option<String>,
    pub description: Option<String>,
    pub service_managed: bool,
    pub auto_deployment: Option<AutoDeployment>,
    pub managed_execution: bool,
    pub has_custom_execution_role: bool,
    /// Every definition that the set has had, since stacks may still hold an old one.
    pub definitions: Vec<Definition>,
    pub current: usize,
    pub cells: Grid,
    /// The armed regions of each targeted OU.
    pub targets: BTreeMap<OuId, BTreeSet<Region>>,
    pub retained: Vec<RetainedStack>,
    pub operations: Vec<Operation>,
    /// Indices into `operations`, in request order.
    pub unfinished: Vec<usize>,
    /// How long a cell takes, where the original of a copy has shown that.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub cell_time: Option<Millis>,
    #[serde(skip)]
    pub recent_changes: VecDeque<Change>,
}

impl StackSet {
    pub fn arn(&self) -> String {
        let Self { region, owner, id, .. } = self;
        format!("arn:{}:cloudformation:{region}:{owner}:stackset/{id}", ids::partition_of(region))
    }

    pub fn is_at(&self, owner: AccountId, region: &str) -> bool {
        self.owner == owner && &*self.region == region
    }

    pub fn answers_to(&self, name: &str) -> bool {
        (self.name == name && !self.deleted) || self.id == name || (name.starts_with("arn:") && self.arn() == name)
    }

    pub fn definition(&self) -> &Definition {
        &self.definitions[self.current]
    }

    pub fn permission_model(&self) -> &'static str {
        if self.service_managed { "SERVICE_MANAGED" } else { "SELF_MANAGED" }
    }

    pub fn cell(&self, account: AccountId, region: &str) -> Option<&Cell> {
        self.cells.get(region)?.get(&account)
    }

    pub fn cell_mut(&mut self, account: AccountId, region: &str) -> Option<&mut Cell> {
        self.cells.get_mut(region)?.get_mut(&account)
    }

    pub fn all_cells(&self) -> impl Iterator<Item = (&Region, AccountId, &Cell)> {
        self.cells.iter().flat_map(|(region, cells)| cells.iter().map(move |(account, cell)| (region, *account, cell)))
    }

    pub fn cell_count(&self) -> usize {
        self.cells.values().map(BTreeMap::len).sum()
    }

    pub fn stack_id(&self, stack: &Stack, account: AccountId, region: &str) -> String {
        if let Some(id) = &stack.imported_id {
            return id.to_string();
        }
        let (partition, name) = (ids::partition_of(region), &self.name);
        let (suffix, id) = (ids::uuid(stack.serial), ids::uuid(ids::scramble(stack.serial)));
        format!("arn:{partition}:cloudformation:{region}:{account}:stack/StackSet-{name}-{suffix}/{id}")
    }

    pub fn operation_index(&self, id: &str) -> Option<usize> {
        self.operations.iter().rposition(|operation| &*operation.id == id)
    }

    pub fn unfinished_operations(&self) -> impl Iterator<Item = &Operation> {
        self.unfinished.iter().map(|index| &self.operations[*index])
    }
}
