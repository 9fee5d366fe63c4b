//! Making one write, and taking in its result.

use std::collections::BTreeMap;
use std::sync::Arc;
use std::time::Duration;

use stackfleet_core::call::{Call, DefinitionCall, NewSet, TemplateCall};
use stackfleet_core::operation_id::{Kind, OperationId};
use stackfleet_core::planner::{Part, Step, Work};
use stackfleet_core::report::{Event, HaltKind, OperationRecord};
use stackfleet_core::terms::CLI;
use stackfleet_core::words::count;
use stackfleet_core::{OperationStatus, OperationSummary, Problem, Problems};

use super::rollout::Rollout;
use crate::cloud::{CloudError, CloudResult, ErrorKind};
use crate::operation::Results;
use crate::progress::Watcher;
use crate::waiting::{RECENT_OPERATIONS, Stop, still_running};

/// How often a call that got no answer, or named a missing cell, is tried again.
const RETRIES: u32 = 4;
/// With the backoff at its longest, some six hours of waiting for a busy set or for the region's quota.
const WAITS: u32 = 360;

impl Rollout<'_> {
    /// Makes the step, or plans again. `setbacks` counts the attempts in a row that AWS has turned down.
    pub async fn attempt(&mut self, index: usize, setbacks: &mut u32) -> Result<(), Stop> {
        if let Some(id) = self.unanswered.clone() {
            match self.engine.cloud.describe_operation(self.name().as_str(), &id).await {
                Ok(Some(_)) => return self.follow(index, Some(id), setbacks).await,
                Ok(None) => {}
                Err(error) => return self.recover(error, &id, setbacks).await,
            }
        }
        self.engine.check_interrupted()?;
        if !self.is_fresh(index).await? {
            return Ok(());
        }
        self.engine.check_interrupted()?;
        let step = self.steps[index].clone();
        let id = OperationId {
            nonce: self.engine.host.nonce,
            sequence: self.sequence,
            record: step.record.clone(),
            after: OperationId::link(self.last_operation().map(|operation| &*operation.id)),
        }
        .to_string();
        let work = step.work.clone().map_err(|lacks| Problems(lacks.iter().map(Problem::from).collect()))?;

        let started = match work {
            Work::CreateSet(set) => self.create_set(set, &id).await.map(|()| None),
            Work::DeleteSet => self.delete_set().await.map(|()| None),
            Work::Operation(call) => self.start_operation(&step, call, &id).await.map(Some),
        };
        match started {
            Ok(id) => self.follow(index, id, setbacks).await,
            Err(error) => {
                if error.kind == ErrorKind::NoAnswer && matches!(step.work, Ok(Work::Operation(_))) {
                    self.unanswered = Some(id.clone());
                }
                self.recover(error, &id, setbacks).await
            }
        }
    }

    /// AWS has taken the step; `id` names its operation, if it has one.
    async fn follow(&mut self, index: usize, id: Option<String>, setbacks: &mut u32) -> Result<(), Stop> {
        self.unanswered = None;
        *setbacks = 0;
        self.sequence += 1;
        let step = self.steps.remove(index);
        self.approval.started(&step);
        if matches!(step.part, Some(Part::Creation | Part::Definition | Part::Deletion)) {
            self.expected_definition = None;
        }
        let (api, instances) = (step.operation.api, step.cells.len());
        let status = if id.is_some() { OperationStatus::Running } else { OperationStatus::Succeeded };
        self.outcome.operations.push(OperationRecord { api, operation_id: id.clone(), status, instances });
        match id {
            Some(id) => self.see_through(&step, &id).await,
            None => {
                let set = self.name().clone();
                self.engine.emit(Event::Started {
                    set: set.clone(),
                    api,
                    operation_id: None,
                    wave: None,
                    totals: BTreeMap::new(),
                });
                self.engine.emit(Event::Finished { set, api, status, failed: 0, elapsed: Duration::ZERO });
                Ok(())
            }
        }
    }

    async fn recover(&mut self, error: CloudError, id: &str, setbacks: &mut u32) -> Result<(), Stop> {
        *setbacks += 1;
        match error.kind {
            ErrorKind::Busy | ErrorKind::Quota if *setbacks <= WAITS => {
                if *setbacks == 1 {
                    self.engine.emit(Event::Waiting { set: self.name().clone(), operation_id: None });
                }
                self.engine.back_off(*setbacks).await?;
                if error.kind == ErrorKind::Quota {
                    return Ok(());
                }
                // The operation in our way may not be listed yet, so the next look for news could miss it.
                self.plan_again(true).await
            }
            ErrorKind::NoSuchCell if *setbacks <= RETRIES => {
                self.engine.back_off(*setbacks).await?;
                self.plan_again(false).await
            }
            ErrorKind::NoAnswer if *setbacks <= RETRIES => {
                self.engine.back_off(*setbacks).await.map_err(|stop| still_running(stop, id))
            }
            ErrorKind::NoAnswer => Err(still_running(error.into(), id)),
            _ => Err(error.into()),
        }
    }

    fn use_upload(&self, definition: &mut DefinitionCall) {
        if let (TemplateCall::Body(_), Some(url)) = (&definition.template, &self.uploaded_template) {
            definition.template = TemplateCall::Url(url.clone());
        }
    }

    /// If the name is taken, by our own lost call or by a rival, the next look at the set tells whether it is as declared.
    async fn create_set(&mut self, mut set: NewSet, token: &str) -> CloudResult<()> {
        self.use_upload(&mut set.definition);
        match self.engine.cloud.create_set(self.name(), &set, token).await {
            Ok(id) => self.outcome.stack_set_id = Some(id),
            Err(error) if error.kind == ErrorKind::AlreadyExists => {}
            Err(error) => return Err(error),
        }
        Ok(())
    }

    async fn delete_set(&mut self) -> CloudResult<()> {
        match self.engine.cloud.delete_set(self.name().as_str()).await {
            Err(error) if error.kind != ErrorKind::NoSuchSet => return Err(error),
            _ => self.outcome.stack_set_id = None,
        }
        Ok(())
    }

    async fn start_operation(&self, step: &Step, mut call: Call, id: &str) -> CloudResult<String> {
        let preferences = self.budget.preferences(step);
        if let Call::UpdateSet { definition, .. } = &mut call {
            self.use_upload(definition);
        }
        self.engine.start(self.name().as_str(), id, &call, &preferences).await
    }

    async fn see_through(&mut self, step: &Step, id: &str) -> Result<(), Stop> {
        let engine = self.engine;
        let mut watcher = Watcher::begin(engine, &self.fleet, step.operation.api, id, step.operation.wave, &step.cells);
        let operation = engine.watch(&self.fleet, id, &mut watcher).await?;
        if let Some(record) = self.outcome.operations.last_mut() {
            record.status = operation.status;
        }
        self.own_operations.push(operation.clone());
        let results = engine.results(&self.fleet, &operation).await?;
        watcher.finish(engine, &operation, &results);
        self.take_in(step, &results);
        self.carry_cache_forward(step, id, &results).await;
        self.judge(&operation, &results)?;
        if operation.status == OperationStatus::Succeeded && results.failed.is_empty() {
            return Ok(());
        }
        // Within the budget, the cells that AWS cancelled are still to do, and the failed ones must not be named again.
        self.plan_again(false).await
    }

    fn take_in(&mut self, step: &Step, results: &Results) {
        for cell in step.cells.iter().filter(|cell| results.is_done(cell)) {
            if step.again.contains(cell) {
                self.approval.settle_half(cell);
            } else if let Some(action) = self.approval.settle(cell) {
                self.outcome.instances.add(action, 1);
            }
        }
        for (cell, reason) in &results.failed {
            self.approval.settle(cell);
            self.budget.record_failure(cell);
            self.failed.insert(cell.clone(), reason.clone());
        }
        if let Some(wave) = step.operation.wave {
            *self.failures_by_wave.entry(wave).or_default() += results.failed.len();
            self.last_wave = Some((step.phase, wave));
        }
    }

    fn judge(&self, operation: &OperationSummary, results: &Results) -> Result<(), Stop> {
        if let Some((region, failed, allowed)) = self.budget.exceeded() {
            let problem = Problem::new(format!(
                "{} failed in {region}, where failure_tolerance allows {allowed}",
                count(failed, "instance")
            ));
            return Err(Stop::new(
                HaltKind::ToleranceExceeded,
                problem.hint(format!("mend the cause{}, then apply again", CLI.or_hold)),
            ));
        }
        match operation.status {
            OperationStatus::Stopped => {
                self.engine.check_interrupted()?;
                let problem =
                    Problem::new(format!("someone stopped operation {}, so this run starts no other", operation.id));
                Err(Stop::new(HaltKind::Stopped, problem.hint("find out why; applying again goes on from here")))
            }
            OperationStatus::Succeeded => Ok(()),
            _ if !results.failed.is_empty() => Ok(()),
            _ => {
                let reason = operation.reason.as_deref().unwrap_or("AWS gave no reason");
                Err(Problem::new(format!("operation {} failed: {reason}", operation.id)).into())
            }
        }
    }

    /// An operation that keeps overrides leaves those that were read good under its id, if no other came in between.
    async fn carry_cache_forward(&self, step: &Step, id: &str, results: &Results) {
        let keeps = !matches!(step.record.kind, Kind::Put | Kind::Delete) && !step.cells.is_empty();
        let Some(observed) = self.fleet.observed().filter(|_| keeps) else { return };
        let history = self.engine.cloud.list_operations(self.name().as_str(), RECENT_OPERATIONS).await;
        // Once ours is listed, any operation before it is too.
        if !history.is_ok_and(|history| history.iter().any(|entry| entry.id == id) && !self.has_news(&history)) {
            return;
        }
        let id: Arc<str> = id.into();
        let entry = |cell: &stackfleet_core::Cell| {
            let state = observed.cells.get(cell)?;
            self.fleet.desired.lasting_overrides(state)?;
            Some((cell.clone(), (id.clone(), state.overrides.clone()?)))
        };
        self.engine.cache.add(
            &observed.definition.id,
            step.cells.iter().filter(|cell| results.is_done(cell)).filter_map(entry).collect(),
        );
    }
}
