//! What a run has done to one set.

use std::collections::BTreeMap;
use std::sync::Arc;

use super::budget::Budget;
use super::halting::Halting;
use super::protocol::Now;
use crate::diagnostic::{Message, Problem, Remedy, count};
use crate::model::{Cell, OperationResults, OperationStatus, OperationSummary};
use crate::operation_id::ValueLevel;
use crate::plan::{Approval, CallStep, Counts, Done, Phase, WorkLeft};
use crate::report::{HaltKind, OperationRecord};

pub(super) struct Ledger {
    pub approval: Arc<Approval>,
    pub done: Done,
    pub budget: Budget,
    /// With AWS's reasons.
    pub failed: BTreeMap<Cell, String>,
    pub operations: Vec<OperationRecord>,
    pub instances: Counts,
    /// The ids of the run's operations, by phase and wave.
    pub by_wave: BTreeMap<(Phase, usize), Vec<Arc<str>>>,
}

impl Ledger {
    pub fn new(approval: Approval) -> Self {
        Self {
            budget: Budget::new(&approval.plan),
            instances: Counts { unchanged: approval.plan.instances.unchanged, ..Counts::default() },
            approval: Arc::new(approval),
            done: Done::default(),
            failed: BTreeMap::new(),
            operations: Vec::new(),
            by_wave: BTreeMap::new(),
        }
    }

    pub fn work_left(&self) -> WorkLeft<'_> {
        WorkLeft { approval: &self.approval, done: &self.done }
    }

    /// AWS has accepted the call. One with no operation is complete at once.
    pub fn record_start(&mut self, call: &CallStep, operation_id: Option<&str>) {
        self.done.changes.extend(call.change);
        self.done.versions.extend(call.record.versions.iter().filter(|(tag, _)| tag.level == ValueLevel::Parameter));
        if let (Some(id), Some(wave)) = (operation_id, call.operation.wave) {
            self.by_wave.entry((call.phase, wave)).or_default().push(id.into());
        }
        self.operations.push(OperationRecord {
            api: call.operation.api,
            operation_id: operation_id.map(String::from),
            status: if operation_id.is_some() { OperationStatus::Running } else { OperationStatus::Succeeded },
            instances: call.cells.len(),
        });
    }

    pub fn record_end(&mut self, operation: &OperationSummary) {
        self.budget.release(&operation.id);
        let is_it = |record: &&mut OperationRecord| record.operation_id.as_ref() == Some(&operation.id);
        self.operations.iter_mut().rev().find(is_it).into_iter().for_each(|record| record.status = operation.status);
    }

    pub fn record_results(&mut self, call: &CallStep, results: &OperationResults) {
        for cell in call.cells.iter().filter(|cell| results.is_done(cell)) {
            if call.again.contains(cell) {
                self.done.halfway.insert(cell.clone());
            } else if let Some(action) = self.work_left().action(cell) {
                self.done.settled.insert(cell.clone());
                self.instances.add(action, 1);
            }
        }
        for (cell, reason) in &results.failed {
            self.done.settled.insert(cell.clone());
            self.budget.record_failure(cell);
            self.failed.insert(cell.clone(), reason.clone());
        }
    }

    /// Whether the run may go on after this operation, whose results are recorded.
    pub fn judge(&self, operation: &OperationSummary, results: &OperationResults, now: Now) -> Result<(), Halting> {
        if let Some((region, failed, allowed)) = self.budget.exceeded() {
            let failed = count(failed, "instance");
            let problem =
                Problem::new(format!("{failed} failed in {region}, where failure_tolerance allows {allowed}"));
            return Err(Halting::new(HaltKind::ToleranceExceeded, problem.hint(mend_and_apply_again())));
        }
        match operation.status {
            OperationStatus::Stopped => {
                now.check_interrupted()?;
                let problem =
                    Problem::new(format!("someone stopped operation {}, so this run starts no other", operation.id));
                Err(Halting::new(HaltKind::Stopped, problem.hint("find out why; applying again goes on from here")))
            }
            OperationStatus::Succeeded => Ok(()),
            _ if !results.failed.is_empty() => Ok(()),
            _ => {
                let reason = operation.reason.as_deref().unwrap_or("AWS gave no reason");
                Err(Problem::new(format!("operation {} failed: {reason}", operation.id)).into())
            }
        }
    }
}

pub(super) fn mend_and_apply_again() -> Message {
    Message::new("mend the cause").or(Remedy::HoldFailingAccounts, "").then(", then apply again")
}
