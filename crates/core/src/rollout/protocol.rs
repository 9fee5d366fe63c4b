//! What the state machine asks of its driver, and what it is told. Sets and services go by their index in the plan.

use std::collections::{BTreeMap, BTreeSet};
use std::sync::Arc;
use std::time::{Duration, SystemTime};

use serde::Serialize;
use stackfleet_template::Template;
use strum::{Display, IntoStaticStr};

use super::halting::{Halting, Interruption};
use super::survey::{Survey, Surveyed};
use crate::diagnostic::{Problem, Problems};
use crate::model::{
    AccountId, AlarmState, Cell, CloudError, ObservedSet, OperationResults, OperationSummary, OuId, Preferences,
    Request, SetName,
};
use crate::plan::{CallStep, Counts, Phase, Plan, SetWrite, Upload};
use crate::report::{Event, ServiceOutcome, SetOutcome};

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

/// Tasks may all be under way at once. Each but the last five is answered by the [`Completion`] of the same name.
#[derive(Debug)]
pub enum Task {
    Upload {
        set: usize,
        upload: Upload,
    },
    /// The one with this index among the set's `asset_uploads`.
    UploadAsset {
        set: usize,
        index: usize,
    },
    /// A set has one action under way at a time.
    Act {
        set: usize,
        action: Action,
    },
    /// Waits for our operation to end, and asks AWS to stop it if the run is cancelled, or after a `Stop`.
    Follow {
        set: usize,
        operation_id: String,
        call: Arc<CallStep>,
        /// How many stacks' time it takes, and so how long.
        rounds: usize,
        expected: Duration,
    },
    /// Lists the failed cells of an operation that still runs, of which a poll has counted so many.
    ReadFailures {
        set: usize,
        operation_id: String,
        count: usize,
    },
    UpdateService {
        service: usize,
    },
    /// Plans and applies this as a run of its own. The set has no other work by then.
    RollBack {
        set: usize,
        way_back: Box<RollbackRequest>,
    },
    /// Reads a wave's alarms after a while, beside whatever else the set does. It takes the place of any earlier one.
    Watch {
        set: usize,
        stage: (Phase, usize),
        after: Duration,
        queries: Vec<AlarmQuery>,
    },
    /// Calls off the set's `Watch`, which then need not be answered.
    EndWatch {
        set: usize,
    },
    /// Has AWS stop all of the run's operations on the set, and cuts its bake or its check short.
    Stop {
        set: usize,
    },
    /// Of the whole run, from now.
    TimeLeft(Duration),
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
    UploadAsset {
        set: usize,
        index: usize,
        result: Result<(), Problem>,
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
    /// Comes during a `Follow`, whenever a poll shows more failed cells, and answers no task.
    FailuresCounted {
        set: usize,
        operation_id: String,
        count: usize,
    },
    /// With AWS's reasons. None if they cannot be read: the operation's end then tells.
    ReadFailures {
        set: usize,
        operation_id: String,
        failed: BTreeMap<Cell, String>,
    },
    UpdateService {
        service: usize,
        outcome: ServiceOutcome,
    },
    /// An error means that it wrote nothing.
    RollBack {
        set: usize,
        result: Result<Box<RolledBack>, Problems>,
    },
    /// A `Watch` that the run's interruption cuts short is not answered.
    Watch {
        set: usize,
        stage: (Phase, usize),
        readings: AlarmReadings,
    },
}

/// Each names the reply that it gets.
#[derive(Debug, IntoStaticStr)]
pub enum Action {
    /// `Waited`.
    Pause(Duration, Wait),
    /// Waits the longer, the more attempts have failed. `Waited`.
    BackOff(u32, Wait),
    /// Until these operations of other clients have ended. `Waited`.
    Await(Vec<OperationSummary>),
    /// The definition and the history. `Head`.
    ReadHead { history: HistoryReading, likely_template: Option<Arc<Template>> },
    /// The cells that each of these operations names. `Reach`.
    ReadReach(Vec<String>),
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
    /// `Alarms`.
    ReadAlarms(Vec<AlarmQuery>),
}

/// How much of a set's history is read.
#[derive(Clone, Copy, Debug)]
pub enum HistoryReading {
    /// So many operations, as they are listed.
    Newest(usize),
    /// At least so many, and every one that has not ended, each as it stands now.
    WithAllUnfinished(usize),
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
    #[strum(to_string = "before reading the alarms again")]
    Alarms,
}

#[derive(Debug, IntoStaticStr)]
pub enum Reply {
    /// What an activity is first called with. No driver sends it.
    Begin,
    Waited,
    /// `None` if the set does not exist.
    Head(Option<Box<ObservedSet>>),
    /// In the order asked. None where they cannot be read.
    Reach(Vec<Vec<Cell>>),
    Members(BTreeMap<OuId, BTreeSet<AccountId>>),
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
    Alarms(AlarmReadings),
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

#[derive(Debug)]
pub struct RollbackRequest {
    pub request: Request,
    /// The fingerprint of the definition that the first run has left.
    pub(super) definition: String,
}

impl RollbackRequest {
    /// Whether the plan that was made of it may be applied.
    pub fn check(&self, plan: &Plan) -> Result<(), Problem> {
        if plan.stack_sets.iter().any(|set| set.fingerprints.definition != self.definition) {
            return Err(Problem::new("someone else has changed the set's definition since the run halted"));
        }
        match plan.totals() {
            Counts { create: 0, delete: 0, .. } => Ok(()),
            _ => Err(Problem::internal("a rollback would create or delete an instance")),
        }
    }
}

#[derive(Debug)]
pub struct RolledBack {
    pub outcome: SetOutcome,
    /// The cells that it has finished.
    pub deployed: BTreeSet<Cell>,
}

/// The alarms to read in one account and region.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct AlarmQuery {
    pub place: Cell,
    /// `None` for the run's own credentials.
    pub role: Option<String>,
    pub names: Vec<String>,
}

/// For each query's place, the states of those of its alarms that exist, by name.
pub type AlarmReadings = BTreeMap<Cell, Result<BTreeMap<String, AlarmState>, Problem>>;

/// What an activity does after a reply.
pub(super) enum Next<T> {
    Do(Action),
    Done(T),
}
