//! What AWS reports.

use std::collections::{BTreeMap, BTreeSet};
use std::sync::Arc;

use serde::{Deserialize, Serialize};
use stackfleet_template::Template;

use super::declaration::{AutoDeployment, PermissionModel};
use super::ids::{AccountId, Cell, OuId, OuTarget, Region};
use super::operation::OperationSummary;

/// A whole reading of one set.
#[derive(Clone, Debug)]
pub struct ObservedSet {
    pub definition: ObservedDefinition,
    /// `definition.template_body`, parsed. `None` if it cannot be, as when AWS has garbled its non-ASCII text.
    pub template: Option<Arc<Template>>,
    pub cells: BTreeMap<Cell, ObservedCell>,
    pub armed: BTreeSet<OuTarget>,
    /// Recent operations, newest first.
    pub history: Vec<OperationSummary>,
}

impl ObservedSet {
    /// The definition and the history, without the cells and OU targets.
    pub fn head(&self) -> Self {
        let Self { definition, template, history, .. } = self;
        let (cells, armed) = Default::default();
        Self { definition: definition.clone(), template: template.clone(), cells, armed, history: history.clone() }
    }

    pub fn running(&self) -> Option<&OperationSummary> {
        self.unfinished().next()
    }

    pub fn unfinished(&self) -> impl Iterator<Item = &OperationSummary> {
        self.history.iter().filter(|operation| !operation.status.is_final())
    }
}

/// DescribeStackSet's answer.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct ObservedDefinition {
    pub id: String,
    pub arn: String,
    pub description: Option<String>,
    pub template_body: String,
    pub parameters: Values,
    pub tags: BTreeMap<String, String>,
    pub capabilities: BTreeSet<String>,
    pub permission_model: PermissionModel,
    pub administration_role_arn: Option<String>,
    pub execution_role_name: Option<String>,
    pub managed_execution: bool,
    pub auto_deployment: AutoDeployment,
    /// `AutoDeployment.DependsOn`: set ARNs.
    pub auto_deployment_after: BTreeSet<String>,
    /// Where the set has cells; empty if AWS did not say.
    pub regions: BTreeSet<Region>,
}

impl ObservedDefinition {
    /// Whether the parameter is NoEcho.
    pub fn hides(&self, parameter: &str) -> bool {
        self.parameters.get(parameter) == Some(&None)
    }

    /// The account in its ARN. For a delegated administrator's set, that is the management account.
    pub fn owner(&self) -> Option<&str> {
        self.arn.split(':').nth(4)
    }

    /// Those that a client can send: nobody but AWS can set or remove a tag under `aws:`.
    pub fn settable_tags(&self) -> impl Iterator<Item = (&String, &String)> + Clone {
        self.tags.iter().filter(|(key, _)| !key.starts_with("aws:"))
    }
}

/// Parameters or overrides as AWS holds them. `None` is a hidden value.
pub type Values = BTreeMap<String, Option<String>>;

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct ObservedCell {
    pub status: CellStatus,
    pub detail: Detail,
    pub reason: Option<Arc<str>>,
    /// Absent when no create has succeeded.
    pub stack_id: Option<Box<str>>,
    /// The OU that AWS reports for the cell: any ancestor of its account, now or when it was made.
    pub ou: Option<OuId>,
    pub last_operation: Option<Arc<str>>,
    pub drift: Drift,
    /// `None` until they are read: the listing does not hold them.
    pub overrides: Option<Arc<Values>>,
}

impl ObservedCell {
    pub fn has_outdated_stack(&self) -> bool {
        self.status == CellStatus::Outdated && self.stack_id.is_some()
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(rename_all = "SCREAMING_SNAKE_CASE")]
pub enum CellStatus {
    Current,
    Outdated,
    Inoperable,
    #[serde(other)]
    Unknown,
}

/// A cell's detailed status, or its result in one operation.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(rename_all = "SCREAMING_SNAKE_CASE")]
pub enum Detail {
    Pending,
    Running,
    Succeeded,
    Failed,
    Cancelled,
    Inoperable,
    SkippedSuspendedAccount,
    FailedImport,
    #[serde(other)]
    Unknown,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(rename_all = "SCREAMING_SNAKE_CASE")]
pub enum Drift {
    Drifted,
    InSync,
    NotChecked,
    #[serde(other)]
    Unknown,
}

/// The credentials in use.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Identity {
    pub account: AccountId,
    pub partition: String,
}
