//! One of the self-test's sets, and the steps that probes and the clean-up take on it.

use std::collections::BTreeMap;
use std::sync::atomic::{AtomicUsize, Ordering};
use std::time::Duration;

use stackfleet_core::diagnostic::{Place, Problem};
use stackfleet_core::model::{
    Cell, CloudError, Detail, ErrorKind, ObservedCell, ObservedDefinition, OperationStatus, OperationSummary,
    Preferences, Secret, SetName,
};
use stackfleet_core::plan::{Argument, Arguments, Call, NewSet};
use stackfleet_core::reading::CellFilter;
use stackfleet_engine::cloud::{CloudResult, SharedCloud};
use stackfleet_engine::{Engine, Host};
use tokio::time::Instant;
use tokio_util::sync::CancellationToken;

use super::reading::Reading;

const LONGEST_OPERATION: Duration = Duration::from_secs(30 * 60);
const LONGEST_PAUSE: Duration = Duration::from_secs(5);
/// How long a read may show the past before it is believed.
const LONGEST_LAG: Duration = Duration::from_secs(20);

pub struct ProbeSet {
    pub cloud: SharedCloud,
    pub name: SetName,
    /// Looked at only between calls, so that no write is ever abandoned in flight.
    cancel: CancellationToken,
    /// Takes lines of progress.
    say: fn(&str),
    /// Makes operation ids differ from those of any other `ProbeSet` on the set.
    nonce: u64,
    ids_used: AtomicUsize,
    lagging_reads: AtomicUsize,
}

pub fn arguments(values: &[(&str, &str)]) -> Arguments {
    values.iter().map(|(key, value)| ((*key).to_owned(), Argument::Value(Secret::new(*value)))).collect()
}

pub fn interrupted() -> Problem {
    Problem::new("the self-test was interrupted")
}

impl ProbeSet {
    pub fn new(cloud: &SharedCloud, name: SetName, cancel: CancellationToken, say: fn(&str)) -> Self {
        let (ids_used, lagging_reads) = Default::default();
        Self { cloud: cloud.clone(), name, cancel, say, nonce: fastrand::u64(..), ids_used, lagging_reads }
    }

    pub fn set(&self) -> &str {
        self.name.as_str()
    }

    pub fn new_id(&self) -> String {
        format!("selftest-{:x}-{}", self.nonce, self.ids_used.fetch_add(1, Ordering::Relaxed))
    }

    pub fn lagging_reads(&self) -> usize {
        self.lagging_reads.load(Ordering::Relaxed)
    }

    pub fn announce(&self, step: &str) {
        (self.say)(&format!("{}: {step}", self.name));
    }

    fn carry_on(&self) -> Result<(), Problem> {
        if self.cancel.is_cancelled() { Err(interrupted()) } else { Ok(()) }
    }

    /// Waits a little longer each time, and tells whether `limit` leaves room for another try.
    async fn pause(&self, since: Instant, limit: Duration) -> Result<bool, Problem> {
        self.sleep(since.elapsed().clamp(Duration::from_millis(50), LONGEST_PAUSE)).await?;
        Ok(since.elapsed() < limit)
    }

    async fn sleep(&self, duration: Duration) -> Result<(), Problem> {
        self.cancel.run_until_cancelled(tokio::time::sleep(duration)).await.ok_or_else(interrupted)
    }

    pub async fn create(&self, set: &NewSet) -> Result<(), Problem> {
        self.carry_on()?;
        self.announce("creating the set");
        self.cloud.create_set(&self.name, set, &self.new_id()).await?;
        Ok(())
    }

    pub async fn definition(&self) -> Result<ObservedDefinition, Problem> {
        let definition = self.cloud.describe_set(self.set()).await?;
        definition.ok_or_else(|| Problem::new("the set has gone").at(Place::stack_set(self.set())))
    }

    /// The inner error is AWS's refusal of the request itself, which is an answer. Any other ends the probe.
    pub async fn attempt(
        &self,
        id: &str,
        call: &Call,
        preferences: &Preferences,
    ) -> Result<CloudResult<String>, Problem> {
        self.carry_on()?;
        self.announce(match call {
            Call::UpdateSet { .. } | Call::UpdateSetting { .. } => "updating the set",
            Call::CreateInstances { .. } => "creating instances",
            Call::UpdateInstances { .. } => "updating instances",
            Call::DeleteInstances { .. } => "deleting instances",
            Call::DetectDrift => "detecting drift",
        });
        answer(self.cloud.start(self.set(), id, call, preferences).await)
    }

    pub async fn start(&self, call: &Call) -> Result<String, Problem> {
        let id = self.new_id();
        match self.attempt(&id, call, &Preferences::default()).await? {
            // A retry after a lost reply may be refused because the first try was accepted.
            Err(_) if self.cloud.describe_operation(self.set(), &id).await?.is_some() => Ok(id),
            started => Ok(started?),
        }
    }

    pub async fn operation(&self, id: &str) -> Result<OperationSummary, Problem> {
        let operation = self.cloud.describe_operation(self.set(), id).await?;
        operation.ok_or_else(|| {
            Problem::new(format!("AWS accepted operation {id}, but does not know it")).at(Place::stack_set(self.set()))
        })
    }

    pub async fn finish(&self, id: &str) -> Result<OperationSummary, Problem> {
        let host = Host { cancel: self.cancel.clone(), timeout: Some(LONGEST_OPERATION), ..Host::default() };
        let ended = Engine::new(self.cloud.clone(), host).await_operation(&self.name, id).await;
        ended.or_else(|problems| {
            self.carry_on().and(Err(Problem { hint: None, ..problems.joined() }.at(Place::stack_set(&self.name))))
        })
    }

    pub async fn succeed(&self, id: &str) -> Result<(), Problem> {
        let operation = self.finish(id).await?;
        if operation.status == OperationStatus::Succeeded {
            return Ok(());
        }
        let results = self.cloud.list_results(self.set(), id, Some(Detail::Failed)).await?;
        let reason = results.into_iter().find_map(|result| Some(format!("{}: {}", result.cell, result.reason?)));
        let reason = reason.or(operation.reason).unwrap_or_else(|| "AWS gave no reason".to_owned());
        Err(Problem::new(format!("operation {id} did not succeed: {reason}"))
            .hint("the account needs the StackSets administration and execution roles; see docs/guides/smoke-test.md")
            .at(Place::stack_set(self.set())))
    }

    /// Starts an operation, sees it succeed, and gives its id.
    pub async fn run(&self, call: &Call) -> Result<String, Problem> {
        let id = self.start(call).await?;
        self.succeed(&id).await?;
        Ok(id)
    }

    pub async fn cells(&self) -> Result<BTreeMap<Cell, ObservedCell>, Problem> {
        Ok(self.cloud.list_cells(self.set(), &CellFilter::default()).await?.into_iter().collect())
    }

    /// Reads a cell until it is as `expected`, or for as long as a read may lag. Gives the last reading.
    pub async fn cell_once(&self, cell: &Cell, expected: impl Fn(&Reading) -> bool) -> Result<Reading, Problem> {
        let since = Instant::now();
        let mut is_first = true;
        loop {
            let found = self.cloud.describe_cell(self.set(), cell).await?;
            let reading = found.map(|(cell, overrides)| Reading { cell, overrides });
            let is_expected = reading.as_ref().is_some_and(&expected);
            if is_expected || !self.pause(since, LONGEST_LAG).await? {
                self.lagging_reads.fetch_add(usize::from(is_expected && !is_first), Ordering::Relaxed);
                return reading.ok_or_else(|| {
                    Problem::new(format!("AWS knows no instance in {cell}")).at(Place::stack_set(self.set()))
                });
            }
            is_first = false;
        }
    }

    /// For a question with no expected answer, to which a lagging read would give the wrong one.
    pub async fn settled_cell(&self, cell: &Cell) -> Result<Reading, Problem> {
        self.sleep(LONGEST_LAG).await?;
        self.cell_once(cell, |_| true).await
    }
}

/// See [`ProbeSet::attempt`].
pub fn answer<T>(result: CloudResult<T>) -> Result<CloudResult<T>, Problem> {
    match result {
        Err(CloudError { kind: ErrorKind::Denied | ErrorKind::NoAnswer | ErrorKind::NoSuchSet, problem }) => {
            Err(problem)
        }
        answer => Ok(answer),
    }
}
