//! What the state machine asks of its driver, and what it is told. Sets and services go by their index in the plan.

use std::sync::Arc;
use std::time::{Duration, SystemTime};

use serde::Serialize;
use stackfleet_template::Template;
use strum::{Display, IntoStaticStr};

use super::halting::{Halting, Interruption};
use super::survey::{Survey, Surveyed};
use crate::diagnostic::Problem;
use crate::model::{
    Cell, CloudError, Directory, ObservedSet, OperationResults, OperationSummary, OuId, Preferences, SetName,
};
use crate::plan::{CallStep, Phase, SetWrite, Upload};
use crate::report::{Event, ServiceOutcome};

/// When something is told to the machine, which has no clock of its own.
#[derive(Clone, Copy, Debug)]
pub struct Now {
    /// By AWS's clock.
    pub time: SystemTime,
    /// Since the run began.
    pub elapsed: Duration,
    pub interruption: Option<Interruption>,
}

impl Now {
    pub fn check_interrupted(self) -> Result<(), Halting> {
        self.interruption.map_or(Ok(()), |interruption| Err(interruption.into()))
    }
}

/// Tasks may all be under way at once. Each but the last two is answered by the [`Completion`] of the same name.
#[derive(Debug)]
pub enum Task {
    Upload {
        set: usize,
        upload: Upload,
    },
    /// A set has one action under way at a time.
    Act {
        set: usize,
        action: Action,
    },
    /// Waits for our operation to end, and asks AWS to stop it if the run is cancelled.
    Follow {
        set: usize,
        operation_id: String,
        call: Arc<CallStep>,
    },
    UpdateService {
        service: usize,
    },
    /// The overrides that were read for these cells still hold under this operation's id, and are worth caching.
    RememberOverrides {
        set: usize,
        operation_id: String,
        cells: Vec<Cell>,
    },
    Announce(Event),
}

#[derive(Debug)]
pub enum Completion {
    /// With the template's address.
    Upload {
        set: usize,
        result: Result<String, Problem>,
    },
    Act {
        set: usize,
        result: Result<Reply, Halting>,
    },
    Follow {
        set: usize,
        operation_id: String,
        result: Result<Box<EndedOperation>, Halting>,
    },
    UpdateService {
        service: usize,
        outcome: ServiceOutcome,
    },
}

/// Each names the reply that it gets.
#[derive(Debug, IntoStaticStr)]
pub enum Action {
    /// `Waited`.
    Pause(Duration, Wait),
    /// Waits the longer, the more attempts have failed. `Waited`.
    BackOff(u32, Wait),
    /// Until no operation runs on the set. `Waited`.
    AwaitIdle,
    /// The definition and this much of the history. `Head`.
    ReadHead { depth: usize, likely_template: Option<Arc<Template>> },
    /// The accounts under these OUs. `Members`.
    ReadMembers(Vec<OuId>),
    /// `Surveyed`.
    Survey(Box<Survey>),
    /// `Accepted`, or `TurnedDown`.
    Write { id: String, write: Box<SetWrite>, preferences: Preferences },
    /// Whether AWS has the operation of a call that it did not answer. `Accepted`, `NotFound`, or `TurnedDown`.
    FindWrite(String),
    /// `Operations`.
    DescribeOperations(Vec<String>),
    /// The cells that this operation deployed, or tried to. `Cells`.
    ReadResults(String),
    /// `Checked`.
    Check(Check),
}

/// What a pause is for.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Display)]
pub enum Wait {
    #[strum(to_string = "for a wave to bake")]
    Bake,
    #[strum(to_string = "for AWS's listings to catch up")]
    ListingLag,
    #[strum(to_string = "for an operation")]
    Operation,
    #[strum(to_string = "before trying again")]
    Retry,
}

#[derive(Debug, IntoStaticStr)]
pub enum Reply {
    /// What an activity is first called with. No driver sends it.
    Begin,
    Waited,
    /// `None` if the set does not exist.
    Head(Option<Box<ObservedSet>>),
    Members(Directory),
    Surveyed(Surveyed),
    /// With the id of the operation, or of the set that was created.
    Accepted(Option<String>),
    NotFound,
    TurnedDown(CloudError),
    /// Those that AWS knows.
    Operations(Vec<OperationSummary>),
    Cells(Vec<Cell>),
    /// `Err` says how the check failed.
    Checked(Result<(), String>),
}

impl Reply {
    pub(super) fn unexpected(&self) -> Halting {
        Problem::internal(format!("the rollout did not expect the reply {}", <&str>::from(self))).into()
    }
}

#[derive(Debug)]
pub struct EndedOperation {
    pub summary: OperationSummary,
    pub results: Result<OperationResults, Halting>,
    /// The recent history just after it, if the call [keeps overrides](CallStep::keeps_overrides) and it could be read.
    pub history: Option<Vec<OperationSummary>>,
}

/// A wave's check. Its JSON is what the check's command is given.
#[derive(Clone, Debug, Serialize)]
pub struct Check {
    pub format_version: u32,
    pub stack_set: SetName,
    pub wave: usize,
    pub phase: Phase,
    pub cells: Vec<Cell>,
    pub command: Vec<String>,
}

/// What an activity does after a reply.
pub(super) enum Next<T> {
    Do(Action),
    Done(T),
}
