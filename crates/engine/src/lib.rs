//! Reads, waits and writes. All deciding is `stackfleet_core`'s.
//!
//! Internal to stackfleet: this API may change in any release.

mod apply;
mod assets;
mod cache;
mod clock;
pub mod cloud;
mod commands;
mod host;
pub mod logging;
mod once_each;
mod operation;
mod read;
mod session;

use stackfleet_core::diagnostic::{Problem, Problems};
use stackfleet_core::model::{Admin, Directory, Identity, ObservedSet, OperationSummary, Request, SetName};
use stackfleet_core::plan::{Consent, Plan};
use stackfleet_core::report::{DriftReport, EventsReport, HistoryReport, Outcome, OutputsReport, Status};
pub use stackfleet_core::rollout::Check;

use self::cloud::SharedCloud;
use self::commands::ReadMode;
pub use self::commands::{Prepared, StatusExtras};
pub use self::host::{Checks, Host};
use self::operation::Starter;
use self::session::Session;

/// The front ends' way in, for one run. Its operation ids start from the host's nonce, so a second apply needs a second
/// engine.
pub struct Engine(Session);

impl Engine {
    pub fn new(cloud: SharedCloud, host: Host) -> Self {
        Self(Session::new(cloud, host))
    }

    pub async fn plan(&self, request: &Request) -> Result<Prepared, Problems> {
        commands::prepare(&self.0, request.clone(), ReadMode::AsItStands).await
    }

    /// Plans once no operation is in the way, so that the plan is what is left after an interrupted run.
    pub async fn plan_when_idle(&self, request: &Request) -> Result<Prepared, Problems> {
        commands::prepare(&self.0, request.clone(), ReadMode::ForApply { saved: None }).await
    }

    /// Prepares exactly the saved plan, with its options, or says why it no longer holds.
    pub async fn plan_saved(&self, request: &Request, saved: &Plan) -> Result<Prepared, Problems> {
        commands::prepare_saved(&self.0, request, saved).await
    }

    /// An error means that no set or service was written. An empty plan writes nothing, but its waves' checks run.
    pub async fn apply(&self, prepared: Prepared, consent: Consent) -> Result<Outcome, Problems> {
        apply::drive(&self.0, prepared, consent).await
    }

    pub async fn status(&self, request: &Request, extras: StatusExtras) -> Result<Status, Problems> {
        commands::read_status(&self.0, request, extras).await
    }

    /// AWS checks a whole set at a time; the report keeps to the run's accounts and regions.
    pub async fn drift(&self, request: &Request) -> Result<DriftReport, Problems> {
        commands::detect_drift(&self.0, request).await
    }

    /// The outputs of each of the set's stacks, within the run's accounts and regions.
    pub async fn outputs(&self, request: &Request, set: &SetName) -> Result<OutputsReport, Problems> {
        commands::read_outputs(&self.0, request, set).await
    }

    /// The failed resources of the set's failed instances, or of any instance in the accounts that the run names.
    pub async fn events(&self, request: &Request, set: &SetName) -> Result<EventsReport, Problems> {
        commands::read_events(&self.0, request, set).await
    }

    /// The set's operations, or the newest `limit` of them. The request need not declare the set.
    pub async fn history(
        &self,
        request: &Request,
        set: &SetName,
        limit: Option<usize>,
    ) -> Result<HistoryReport, Problems> {
        commands::read_operations(&self.0, request, set, limit).await
    }

    /// Gives the operations that were running or queued, as they ended. Cells under way finish, and nothing is undone.
    pub async fn stop(&self, set: &SetName) -> Result<Vec<OperationSummary>, Problems> {
        commands::stop_operations(&self.0, set).await
    }

    /// Waits for an operation to end. If the run is cancelled or times out first, the operation goes on.
    pub async fn await_operation(&self, set: &SetName, operation_id: &str) -> Result<OperationSummary, Problems> {
        let ended = operation::follow(&self.0, set, operation_id, Starter::SomeoneElse, None).await?;
        Ok(ended.ok_or_else(|| operation::not_shown(operation_id))?)
    }

    /// Refuses credentials for another account than the declared one.
    pub async fn check_identity(&self, admin: &Admin) -> Result<Identity, Problem> {
        read::checked_identity(&self.0, admin).await
    }

    /// The set with every cell's overrides; `None` if it does not exist.
    pub async fn read_live(&self, set: &SetName) -> Result<Option<ObservedSet>, Problems> {
        Ok(read::read_whole_set(&self.0, set).await?)
    }

    /// The whole tree with its names, and without tags.
    pub async fn whole_directory(&self) -> Result<Directory, Problems> {
        Ok(read::read_whole_organization(&*self.0.cloud).await?)
    }

    pub fn timed_out(&self) -> bool {
        self.0.clock.has_timed_out()
    }
}

/// Servers run the engine on several threads. This fails to compile if one of its futures is not `Send`.
fn _futures_are_send(engine: &Engine, request: &Request, prepared: Prepared, set: &SetName) {
    fn send(_: impl Send) {}
    send(engine.plan_saved(request, prepared.plan()));
    send(engine.apply(prepared, Consent::default()));
    send((
        engine.status(request, StatusExtras::default()),
        engine.events(request, set),
        engine.history(request, set, None),
    ));
    send((engine.drift(request), engine.outputs(request, set), engine.stop(set)));
    send((engine.read_live(set), engine.whole_directory(), engine.await_operation(set, "")));
}
