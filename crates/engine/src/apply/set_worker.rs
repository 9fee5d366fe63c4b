//! Doing the tasks of one set.

use std::collections::BTreeMap;
use std::sync::Arc;
use std::time::Duration;

use stackfleet_core::diagnostic::{Problem, Problems, count};
use stackfleet_core::model::{Cell, Detail, Directory, ErrorKind, Preferences, Run, SetName};
use stackfleet_core::plan::{AssetUpload, CallStep, SetWrite, Upload};
use stackfleet_core::planner::{DraftContext, Planning, SetDraft};
use stackfleet_core::reading::{RECENT_OPERATIONS, SetReading};
use stackfleet_core::rollout::{
    Action, AlarmQuery, AlarmReadings, EndedOperation, Halting, Reply, Survey, Surveyed, Wait,
};
use tokio::sync::Mutex;
use tracing::{debug, trace};

use crate::clock::GRACE;
use crate::cloud::CloudResult;
use crate::operation::{
    Counter, OwnOperations, ResultsListing, SetTallies, await_operations, await_own_operation, read_failures,
    start_operation,
};
use crate::read::{
    DirectoryReader, fan_out, meet_needs, read_cells, read_declared_cells, read_head, read_sets_and_organization,
    settle_doubts,
};
use crate::session::Session;

pub(super) struct SetWorker<'a> {
    pub session: &'a Session,
    pub run: &'a Run,
    pub name: SetName,
    pub operations: OwnOperations,
    pub tallies: SetTallies,
    pub store: Mutex<SetStore>,
}

/// The last reading. It can be large, so it stays here and the state machine sees only what is worked out from it.
pub(super) struct SetStore {
    pub draft: SetDraft,
    pub directory: Arc<Directory>,
}

impl SetWorker<'_> {
    pub async fn act(&self, action: Action) -> Result<Reply, Halting> {
        let sent = match &action {
            Action::Write { id, write, .. } if matches!(**write, SetWrite::Operation(_)) => Some(id.clone()),
            _ => None,
        };
        match (self.session.clock.within_grace(GRACE, Box::pin(self.perform(action))).await, sent) {
            (Err(halting), Some(id)) => Err(halting.with_operation_running(&id)),
            (reply, _) => reply?,
        }
    }

    async fn perform(&self, action: Action) -> Result<Reply, Halting> {
        let (Session { cloud, clock, .. }, name) = (self.session, self.name.as_str());
        trace!("{name}: next is {}", <&str>::from(&action));
        Ok(match action {
            Action::Pause(duration, Wait::Bake) => {
                let bake = self.operations.stop.run_until_cancelled(clock.pause(name, duration, Wait::Bake));
                bake.await.transpose().map(|_| Reply::Waited)?
            }
            Action::Pause(duration, wait) => clock.pause(name, duration, wait).await.map(|()| Reply::Waited)?,
            Action::BackOff(attempt, wait) => clock.back_off(name, attempt, wait).await.map(|()| Reply::Waited)?,
            Action::Await(operations) => {
                await_operations(self.session, &self.name, &operations).await.map(|_| Reply::Waited)?
            }
            Action::ReadHead { history, likely_template } => {
                Reply::Head(read_head(self.session, &self.name, likely_template.as_ref(), history).await?.map(Box::new))
            }
            Action::ReadReach(ids) => Reply::Reach(fan_out(ids, |id| self.reach(id)).await?),
            Action::ReadMembers(ous) => {
                let earlier = self.store.lock().await.directory.clone();
                Reply::Members(self.session.members.read(&**cloud, &earlier, ous).await?)
            }
            Action::Survey(survey) => Reply::Surveyed(Box::pin(self.survey(*survey)).await?),
            Action::Write { id, write, preferences } => {
                debug!("{name}: sending {} as {id}", write.api());
                self.write(&id, &write, &preferences).await.map_or_else(Reply::TurnedDown, Reply::Accepted)
            }
            Action::FindWrite(id) => match cloud.describe_operation(name, &id).await {
                Ok(found) => found.map_or(Reply::NotFound, |_| Reply::Accepted(Some(id))),
                Err(error) => Reply::TurnedDown(error),
            },
            Action::DescribeOperations(ids) => {
                let found = fan_out(ids, |id| async move { cloud.describe_operation(name, &id).await }).await?;
                Reply::Operations(found.into_iter().flatten().collect())
            }
            Action::ReadResults(id) => {
                let results = cloud.list_results(name, &id, None).await?.into_iter();
                Reply::Cells(
                    results.filter(|result| result.status != Detail::Cancelled).map(|result| result.cell).collect(),
                )
            }
            Action::Check(check) => {
                debug!("{name}: checking wave {}, with {}", check.wave, count(check.cells.len(), "instance"));
                Reply::Checked(match &self.session.host.checks {
                    Some(checks) => {
                        let checking = self.operations.stop.run_until_cancelled(checks.run(&check));
                        clock.unless_interrupted(checking).await?.unwrap_or_else(|| Err("it was cut short".to_owned()))
                    }
                    None => Err("this front end runs no checks".to_owned()),
                })
            }
            Action::ReadAlarms(queries) => Reply::Alarms(self.read_alarms(queries).await),
        })
    }

    /// `None` if the run is interrupted first.
    pub async fn watch(&self, after: Duration, queries: Vec<AlarmQuery>) -> Option<AlarmReadings> {
        let clock = &self.session.clock;
        clock.pause(self.name.as_str(), after, Wait::Alarms).await.ok()?;
        clock.unless_interrupted(self.read_alarms(queries)).await.ok()
    }

    async fn read_alarms(&self, queries: Vec<AlarmQuery>) -> AlarmReadings {
        debug!("{}: reading the alarms in {}", self.name, count(queries.len(), "place"));
        let read = |query: AlarmQuery| async move {
            let states = self.session.cloud.alarm_states(&query).await;
            CloudResult::Ok((query.place, states.map_err(|error| error.problem)))
        };
        fan_out(queries, read).await.into_iter().flatten().collect()
    }

    async fn reach(&self, operation_id: String) -> CloudResult<Vec<Cell>> {
        match self.session.cloud.list_results(self.name.as_str(), &operation_id, None).await {
            Err(error) if error.kind == ErrorKind::Denied => Ok(Vec::new()),
            results => Ok(results?.into_iter().map(|result| result.cell).collect()),
        }
    }

    async fn write(&self, id: &str, write: &SetWrite, preferences: &Preferences) -> CloudResult<Option<String>> {
        let cloud = &*self.session.cloud;
        match write {
            SetWrite::CreateSet(set) => cloud.create_set(&self.name, set, id).await.map(Some),
            SetWrite::DeleteSet => cloud.delete_set(self.name.as_str()).await.map(|()| None),
            SetWrite::Operation(call) => start_operation(cloud, &self.name, id, call, preferences).await.map(Some),
        }
    }

    async fn survey(&self, Survey { head, doubts, purpose }: Survey) -> Result<Surveyed, Problems> {
        let Self { session, run, name, .. } = self;
        debug!("{name}: {purpose}");
        let mut store = self.store.lock().await;
        let SetStore { draft, directory } = &mut *store;
        let mut stand_in = purpose.begin(draft, head);
        let (draft, options) = (stand_in.as_mut().unwrap_or(draft), purpose.options(run));
        let settled = settle_doubts(&*session.cloud, name, directory, doubts).await?;
        let needs_walk = settled.map(|settled| *directory = settled).is_none();
        if needs_walk {
            let mut reader = DirectoryReader::keeping_constants(&*session.cloud, directory);
            read_sets_and_organization(session, run, std::slice::from_mut(draft), &mut reader, false).await?;
            reader.keep_others(directory);
            *directory = Arc::new(reader.directory);
        } else if let Some(listings) = purpose.listings() {
            read_cells(session, &mut draft.reading, listings).await?;
        } else {
            read_declared_cells(session, &mut draft.reading, DraftContext::new(run, directory, &options), false)
                .await?;
        }
        loop {
            if let Planning::Done(surveyed) = purpose.work_out(run, directory, draft)? {
                return Ok(surveyed);
            }
            meet_needs(session, draft, DraftContext::new(run, directory, &options)).await?;
        }
    }

    pub async fn follow(
        &self,
        id: &str,
        call: &CallStep,
        rounds: usize,
        expected: Duration,
    ) -> Result<EndedOperation, Halting> {
        let secrets = self.store.lock().await.draft.secrets();
        let counter = Counter::join(self.session, &self.name, call.operation.api, id, &call.cells);
        let listing = if call.is_open_ended() && call.operation.api.deletes() {
            ResultsListing::Always
        } else {
            ResultsListing::UnlessClean
        };
        let counter = counter.part_of(&self.tallies, rounds).begin(&secrets, call.operation.wave);
        let (summary, results) =
            await_own_operation(self.session, counter, (&self.operations, Some(expected)), &secrets, listing).await?;
        let history = match call.keeps_overrides() {
            true => {
                let listing = self.session.cloud.list_operations(self.name.as_str(), RECENT_OPERATIONS);
                self.session.clock.unless_interrupted(listing).await.ok().and_then(Result::ok)
            }
            false => None,
        };
        Ok(EndedOperation { summary, results, history })
    }

    pub async fn read_failures(&self, operation_id: &str, count: usize) -> BTreeMap<Cell, String> {
        let secrets = self.store.lock().await.draft.secrets();
        let reading = read_failures(&*self.session.cloud, self.name.as_str(), (operation_id, count), &secrets);
        self.session.clock.unless_interrupted(reading).await.ok().and_then(Result::ok).unwrap_or_default()
    }

    /// Gives the template's address.
    pub async fn upload(&self, Upload { bucket, key }: &Upload) -> Result<String, Problem> {
        let store = self.store.lock().await;
        let SetReading { template, spec, .. } = &store.draft.reading;
        let template = template.as_ref().ok_or_else(|| Problem::internal("there is no template to upload"))?;
        let writing =
            self.session.clock.unless_interrupted(self.session.cloud.write_object(bucket, key, template.body()));
        let written = writing.await.map_err(|halting| halting.problems.joined())?;
        written.map_err(|error| error.problem.at(spec.as_place()))
    }

    pub async fn upload_asset(&self, upload: &AssetUpload) -> Result<(), Problem> {
        let spec = self.store.lock().await.draft.reading.spec.clone();
        let asset = spec.deployed_definition().and_then(|it| it.assets.iter().find(|asset| asset.key == upload.key));
        let asset = asset.cloned().ok_or_else(|| Problem::internal("there is no such asset to upload"))?;
        let Session { assets, cloud, clock, .. } = self.session;
        let written = clock.unless_interrupted(assets.upload(&**cloud, asset, upload)).await;
        written.map_err(|halting| halting.problems.joined())?.map_err(|problem| problem.at(spec.as_place()))
    }

    pub async fn remember_overrides(&self, operation_id: Arc<str>, cells: Vec<Cell>) {
        let store = self.store.lock().await;
        let (Some(desired), Some(observed)) = (&store.draft.desired, &store.draft.reading.observed) else { return };
        let entry = |cell: Cell| {
            let state = observed.cells.get(&cell)?;
            desired.lasting_overrides(state)?;
            Some((cell, (operation_id.clone(), state.overrides.clone()?)))
        };
        self.session.cache.add(&observed.definition.id, cells.into_iter().filter_map(entry).collect());
    }
}
