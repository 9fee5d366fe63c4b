//! What a run tells its front end: progress while it goes, and the outcome, status, drift or outputs at its end.
//!
//! The serialized types are public JSON: add to them, and never change a field.

use std::collections::BTreeMap;
use std::time::Duration;

use serde::{Deserialize, Serialize};

use crate::ecs::ServicePlan;
use crate::plan::{Administrator, Api, Cause, CellAction, CellGroup, Counts, Notice};
use crate::words::{count, some_of};
use crate::{
    AccountId, AutoDeployment, Cell, CellStatus, Detail, Drift, OperationStatus, OuId, OuTarget, PermissionModel,
    Problem, Region, SetName,
};

#[derive(Clone, Debug, PartialEq)]
pub enum Event {
    /// An operation that this run did not start holds the set.
    Waiting {
        set: SetName,
        operation_id: Option<String>,
    },
    /// The set changed since it was read.
    Replanning {
        set: SetName,
    },
    /// CreateStackSet and DeleteStackSet have no operation id. `totals` counts the operation's cells by region.
    Started {
        set: SetName,
        api: Api,
        operation_id: Option<String>,
        wave: Option<usize>,
        totals: BTreeMap<Region, usize>,
    },
    /// `elapsed` and `left` are on the engine's clock; `left` is an estimate.
    Progress {
        set: SetName,
        regions: BTreeMap<Region, Tally>,
        elapsed: Duration,
        left: Option<Duration>,
    },
    /// Sent once for each cell, as soon as it is known.
    CellFailed {
        set: SetName,
        cell: Cell,
        reason: String,
    },
    /// We have asked AWS to stop the operation.
    Stopping {
        set: SetName,
        operation_id: String,
    },
    Finished {
        set: SetName,
        api: Api,
        status: OperationStatus,
        failed: usize,
        elapsed: Duration,
    },
    Baking {
        set: SetName,
        wave: usize,
        left: Duration,
    },
    Checking {
        set: SetName,
        wave: usize,
        command: Vec<String>,
    },
    CheckPassed {
        set: SetName,
        wave: usize,
    },
    /// `service` is `cluster/service`.
    ServiceUpdated {
        service: String,
    },
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Tally {
    pub total: usize,
    pub succeeded: usize,
    pub failed: usize,
}

/// The end of an apply.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Outcome {
    pub stack_sets: Vec<SetOutcome>,
    pub ecs_services: Vec<ServiceOutcome>,
    /// Those that the plan did not already give.
    pub warnings: Vec<Notice>,
}

impl Outcome {
    /// Everything in scope is as declared, apart from cells that are held, stuck or waiting for another owner.
    pub fn succeeded(&self) -> bool {
        self.stack_sets.iter().all(SetOutcome::succeeded) && self.ecs_services.iter().all(|s| s.error.is_none())
    }

    pub fn changed(&self) -> bool {
        self.stack_sets.iter().any(|set| !set.operations.is_empty()) || self.ecs_services.iter().any(|s| s.updated)
    }
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct SetOutcome {
    pub name: SetName,
    /// `None` when the set does not exist.
    pub stack_set_id: Option<String>,
    /// The writes that were made, in order.
    pub operations: Vec<OperationRecord>,
    /// The cells that were done. `unchanged` is the plan's.
    pub instances: Counts,
    /// Grouped by cause, the most common first.
    pub failures: Vec<FailureGroup>,
    /// What a new plan would still do, the failed cells aside. Empty if the set could not be read again.
    pub remaining: Vec<CellGroup>,
    /// Why the set's work ended early, or did not converge.
    pub halt: Option<Halt>,
}

impl SetOutcome {
    pub fn succeeded(&self) -> bool {
        self.halt.is_none() && self.failures.is_empty()
    }

    /// The failures and the halt, for a front end that shows plain errors.
    pub fn problems(&self) -> Vec<Problem> {
        let failure = |group: &FailureGroup| Problem {
            place: None,
            message: format!(
                "{} failed ({}): {}",
                count(group.cells.len(), "instance"),
                some_of(&group.cells),
                group.reason
            ),
            hint: group.hint.clone(),
        };
        self.failures.iter().map(failure).chain(self.halt.iter().map(|halt| halt.problem.clone())).collect()
    }
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct OperationRecord {
    pub api: Api,
    pub operation_id: Option<String>,
    /// Not final if the run ended first.
    pub status: OperationStatus,
    pub instances: usize,
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct FailureGroup {
    /// AWS's reason, with each cell's own account and region written `<account>` and `<region>`.
    pub reason: String,
    pub hint: Option<String>,
    pub cells: Vec<Cell>,
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Halt {
    pub kind: HaltKind,
    pub problem: Problem,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum HaltKind {
    ToleranceExceeded,
    GateFailed,
    /// By someone else.
    Stopped,
    Cancelled,
    /// An operation may still run; the same request picks it up.
    TimedOut,
    DefinitionChanged,
    DependencyFailed,
    /// Work appeared that was not approved, or AWS does not show what was done.
    NotConverged,
    Error,
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct ServiceOutcome {
    pub name: String,
    pub updated: bool,
    pub error: Option<Problem>,
}

/// The grid as it stands.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Status {
    pub format_version: u32,
    pub admin: Administrator,
    pub stack_sets: Vec<SetStatus>,
    /// On request: sets that exist and are not declared.
    pub undeclared: Vec<SetName>,
    pub ecs_services: Vec<ServicePlan>,
    /// The names of accounts and the paths of OUs, by id, as far as the run read them.
    pub names: BTreeMap<String, String>,
    pub warnings: Vec<Notice>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct SetStatus {
    pub name: SetName,
    /// `None` when the set does not exist.
    pub stack_set_id: Option<String>,
    pub permission_model: PermissionModel,
    pub auto_deployment: AutoDeployment,
    /// The set's own values, which hold wherever a cell has no override.
    pub parameters: BTreeMap<String, String>,
    pub targets: Vec<OuTarget>,
    pub running_operation: Option<String>,
    /// Those that exist, and those that are declared and missing.
    pub cells: Vec<CellReport>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct CellReport {
    pub account: AccountId,
    pub region: Region,
    /// `None` when the cell does not exist.
    pub status: Option<CellStatus>,
    pub detailed_status: Option<Detail>,
    pub drift_status: Option<Drift>,
    pub reason: Option<String>,
    pub stack_id: Option<String>,
    pub ou: Option<OuId>,
    pub last_operation_id: Option<String>,
    pub overrides: BTreeMap<String, String>,
    pub declared: bool,
    /// What an apply would do.
    pub action: CellAction,
    /// `None` for a cell that is out of scope.
    pub cause: Option<Cause>,
}

/// The result of drift detection.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct DriftReport {
    pub format_version: u32,
    pub stack_sets: Vec<SetDrift>,
    pub names: BTreeMap<String, String>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct SetDrift {
    pub name: SetName,
    pub in_sync: usize,
    pub drifted: Vec<Cell>,
    /// Cells whose drift AWS did not establish.
    pub unknown: Vec<Cell>,
    pub failures: Vec<FailureGroup>,
    pub error: Option<Problem>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct OutputsReport {
    pub format_version: u32,
    pub stack_set: SetName,
    pub stacks: Vec<StackOutputs>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct StackOutputs {
    pub account: AccountId,
    pub region: Region,
    pub stack_id: String,
    pub outputs: BTreeMap<String, String>,
    /// Why the outputs could not be read.
    pub error: Option<Problem>,
}
