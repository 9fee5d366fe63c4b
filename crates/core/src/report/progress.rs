//! What a run says while it goes.

use std::collections::BTreeMap;
use std::time::Duration;

use crate::model::{Cell, OperationStatus, Region, SetName};
use crate::plan::Api;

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
    /// Code and nested templates, counted once for each bucket. No operation starts before they are all there.
    Uploading {
        set: SetName,
        objects: usize,
    },
    /// CreateStackSet and DeleteStackSet have no operation id. `totals` counts the operation's cells by region.
    Started {
        set: SetName,
        api: Api,
        operation_id: Option<String>,
        wave: Option<usize>,
        totals: BTreeMap<Region, usize>,
    },
    /// Of all the run's operations on the set. `left` is an estimate for the whole run. Times are on the engine's clock.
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
        operation_id: Option<String>,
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
    /// Any bake is over. The outcome says why.
    GateClosed {
        set: SetName,
    },
    RollingBack {
        set: SetName,
        why: String,
    },
    /// `service` is `cluster/service`.
    ServiceUpdated {
        service: String,
    },
}

impl Event {
    pub fn operation_id(&self) -> Option<&str> {
        match self {
            Self::Waiting { operation_id, .. }
            | Self::Started { operation_id, .. }
            | Self::Finished { operation_id, .. } => operation_id.as_deref(),
            Self::Stopping { operation_id, .. } => Some(operation_id),
            _ => None,
        }
    }
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Tally {
    pub total: usize,
    pub succeeded: usize,
    pub failed: usize,
}
