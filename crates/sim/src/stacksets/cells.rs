//! What an operation does to one cell.

use std::sync::Arc;

use super::blueprints::Subject;
use super::member_stack::FailedOperation;
use super::model::{
    Cell, CellStatus, Change, DetailedStatus, DriftStatus, Region, RetainedStack, Stack, StackSet, Values,
};
use super::operation::{OperationRef, Origin, ResultStatus, Work};
use crate::clock::{Millis, millis, system_time};
use crate::ids::AccountId;
use crate::template::Failure;
use crate::world::World;
use crate::{AccountState, Deployment, DeploymentKind};

/// How many failed operations a stack's events go back.
const REMEMBERED_FAILURES: usize = 5;

pub struct Outcome {
    pub status: ResultStatus,
    pub reason: Option<Arc<str>>,
    pub counts_as_failure: bool,
}

impl Outcome {
    fn of(failure: Option<Arc<str>>) -> Self {
        let status = if failure.is_some() { ResultStatus::Failed } else { ResultStatus::Succeeded };
        Self { status, counts_as_failure: failure.is_some(), reason: failure }
    }
}

/// The cell that a task is about.
struct Place {
    at: OperationRef,
    account: AccountId,
    region: Region,
}

impl Place {
    fn of<'a>(&'a self, stack: &'a Stack) -> Subject<'a> {
        stack.subject(self.at.set, self.account, &self.region)
    }
}

impl World {
    fn place(&self, at: OperationRef, lane: usize, task: usize) -> Place {
        let lane = &self.operation(at).lanes[lane];
        Place { at, account: lane.tasks[task].account, region: lane.region.clone() }
    }

    /// The cell to change, remembered as it was if stale reads may want it.
    fn change(&mut self, place: &Place) -> Option<&mut Cell> {
        let (now, rates) = (self.state.now, &self.faults.rates);
        let set = &mut self.state.sets[place.at.set];
        if self.behaviour.instance_reads_can_lag && rates.stale_reads > 0.0 {
            while set.recent_changes.front().is_some_and(|change| change.at + millis(rates.stale_for) < now) {
                set.recent_changes.pop_front();
            }
            let before = set.cell(place.account, &place.region).cloned();
            set.recent_changes.push_back(Change {
                at: now,
                region: place.region.clone(),
                account: place.account,
                before,
            });
        }
        set.cell_mut(place.account, &place.region)
    }

    pub(super) fn mark_all_outdated(&mut self, at: OperationRef) {
        let id = self.operation(at).id.clone();
        let cells = self.state.sets[at.set].cells.values_mut().flat_map(|cells| cells.values_mut());
        for cell in cells.filter(|cell| cell.status() == CellStatus::Current) {
            cell.show(DetailedStatus::Pending, None);
            if self.behaviour.last_operation_moves_when_marked {
                cell.last_operation = id.clone();
            }
        }
    }

    /// As an operation starts, its cells turn PENDING, and those that it creates appear.
    pub(super) fn claim_cells(&mut self, at: OperationRef) {
        let operation = self.operation(at);
        if operation.work.is_drift_detection() {
            return;
        }
        let (id, creates) = (operation.id.clone(), matches!(operation.work, Work::Create { .. } | Work::Import { .. }));
        let no_overrides = Arc::<Values>::default();
        for lane in 0..operation.lanes.len() {
            for task in 0..self.operation(at).lanes[lane].tasks.len() {
                let (place, ou) = (self.place(at, lane, task), self.operation(at).lanes[lane].tasks[task].ou.clone());
                if let Some(cell) = self.change(&place) {
                    cell.show(DetailedStatus::Pending, None);
                } else if creates {
                    let cell = Cell {
                        detailed: DetailedStatus::Pending,
                        reason: None,
                        overrides: no_overrides.clone(),
                        stack: None,
                        failed_stack: None,
                        ou,
                        last_operation: id.clone(),
                        drift: DriftStatus::NotChecked,
                        drift_checked: None,
                        copied_status: None,
                    };
                    self.state.sets[at.set].cells.entry(place.region).or_default().insert(place.account, cell);
                }
            }
        }
    }

    pub(super) fn start_cell(&mut self, at: OperationRef, lane: usize, task: usize) {
        if !self.operation(at).work.is_drift_detection()
            && let Some(cell) = self.change(&self.place(at, lane, task))
        {
            cell.show(DetailedStatus::Running, None);
        }
    }

    pub(super) fn cancel_cell(&mut self, at: OperationRef, lane: usize, task: usize, reason: &Arc<str>) {
        if !self.operation(at).work.is_drift_detection() {
            let moves = self.behaviour.last_operation_moves_when_cancelled;
            self.leave_undone(&self.place(at, lane, task), DetailedStatus::Cancelled, reason.clone(), moves);
        }
    }

    fn leave_undone(&mut self, place: &Place, status: DetailedStatus, reason: Arc<str>, moves_last_operation: bool) {
        let operation = self.operation(place.at);
        let attempted = operation.work.overrides().filter(|_| self.behaviour.failed_cell_takes_overrides).cloned();
        let id = operation.id.clone();
        let Some(cell) = self.change(place) else { return };
        cell.show(status, Some(reason));
        if let Some(attempted) = attempted {
            cell.overrides = attempted.replace(&cell.overrides);
        }
        if moves_last_operation {
            cell.last_operation = id;
        }
    }

    pub(super) fn finish_cell(&mut self, at: OperationRef, lane: usize, task: usize, started: Millis) -> Outcome {
        let place = self.place(at, lane, task);
        let work = &self.operation(at).work;
        let has_stack = match (self.state.sets[at.set].cell(place.account, &place.region), work) {
            (Some(cell), _) => cell.stack.is_some(),
            // It went while this operation was queued.
            (None, Work::Delete { .. } | Work::DetectDrift) => return Outcome::of(None),
            (None, _) => return Outcome::of(Some("Stack instance not found".into())),
        };
        let account_state = self.state.organization.state_of(place.account);
        let is_usable = self.state.organization.is_usable(place.account);
        let (kind, result) = match *work {
            Work::DetectDrift => return self.check_drift(&place, is_usable),
            Work::Import { .. } => return self.adopt_stack(&place),
            Work::Delete { retain } if retain || !has_stack => {
                (DeploymentKind::Delete, Ok(self.remove(&place, retain)))
            }
            Work::Delete { .. } if is_usable || account_state == AccountState::Closed => {
                (DeploymentKind::Delete, self.delete_stack(&place, is_usable))
            }
            _ if !is_usable => return self.skip_suspended(&place),
            _ => (if has_stack { DeploymentKind::Update } else { DeploymentKind::Create }, self.deploy(&place)),
        };
        let changed = result == Ok(true);
        let outcome = Outcome::of(result.err());
        self.logs.deployment_count += 1;
        if !self.logs.off {
            let operation = self.operation(at);
            self.logs.deployments.push(Deployment {
                set: self.state.sets[at.set].name.clone(),
                account: place.account.to_string(),
                region: place.region.to_string(),
                kind,
                operation_id: operation.id.to_string(),
                origin: operation.origin,
                started: system_time(started),
                ended: system_time(self.state.now),
                result: outcome.status,
                changed,
            });
        }
        outcome
    }

    fn skip_suspended(&mut self, place: &Place) -> Outcome {
        let reason = Arc::<str>::from("Skipped since the account is suspended");
        self.leave_undone(place, DetailedStatus::SkippedSuspendedAccount, reason.clone(), true);
        Outcome { status: self.behaviour.suspended_result, reason: Some(reason), counts_as_failure: false }
    }

    /// What keeps StackSets out of the account, before it touches any stack.
    fn role_failure(&self, place: &Place, is_reachable: bool) -> Option<Arc<str>> {
        let Place { account, at, .. } = place;
        let set = &self.state.sets[at.set];
        let (owner, role) = (set.owner, &set.definition().execution_role_name);
        let trusted = set.definition().administration_role_arn.rsplit('/').next().unwrap_or_default();
        let has_left = set.service_managed && !self.state.organization.accounts.contains_key(account);
        let is_shut_out = has_left && set.operations[at.index].origin != Origin::AutoDeployment;
        let reason = if !set.service_managed && !self.has_role(owner, trusted) {
            format!("Account {owner} should have '{trusted}' role with trust relationship to CloudFormation service.")
        } else if let Some(id) = [owner, *account].into_iter().find(|id| self.state.has_opted_out(*id, &place.region)) {
            format!("The region {} is not enabled in account {id}.", place.region)
        } else if !is_reachable || is_shut_out || !self.has_role(*account, role) {
            format!("Account {account} should have '{role}' role with trust relationship to Role '{trusted}'.")
        } else {
            return None;
        };
        Some(reason.into())
    }

    fn resource_failure(&mut self, place: &Place) -> Option<Failure> {
        let set = &self.state.sets[place.at.set];
        let is_clients = set.operations[place.at.index].origin == Origin::Client;
        let chosen = self.faults.chosen_cell_failure(&set.name, place.account, &place.region);
        chosen.or_else(|| is_clients.then(|| self.faults.random_cell_failure()).flatten())
    }

    fn failure_in_scenario(&mut self, place: &Place) -> Option<Failure> {
        self.state.scenario.failure_of(&self.state.sets[place.at.set].name, place.account, &place.region)
    }

    /// Whether the stack changed.
    fn deploy(&mut self, place: &Place) -> Result<bool, Arc<str>> {
        let set = &self.state.sets[place.at.set];
        let Some(cell) = set.cell(place.account, &place.region).cloned() else { return Ok(false) };
        if cell.is_inoperable() {
            return Err("Stack instance is INOPERABLE".into());
        }
        let gone = cell.stack.as_ref().filter(|stack| stack.gone && !self.behaviour.recreates_deleted_stack);
        let gone =
            gone.map(|stack| format!("Stack [{}] does not exist", set.stack_id(stack, place.account, &place.region)));
        if let Some(reason) = gone.map(Arc::from).or_else(|| self.role_failure(place, true)) {
            self.leave_undone(place, DetailedStatus::Failed, reason.clone(), true);
            return Err(reason);
        }
        let fresh_serial = self.state.next_serial();
        if let Some(failure) = self.resource_failure(place) {
            return Err(self.fail_in_stack(place, failure, fresh_serial));
        }
        let (set, operation) = (&self.state.sets[place.at.set], self.operation(place.at));
        let mut overrides =
            operation.work.overrides().map_or(cell.overrides.clone(), |new| new.replace(&cell.overrides));
        let is_declared = |key: &String| set.definition().parameters.contains_key(key);
        if !self.behaviour.keeps_orphan_overrides && !overrides.keys().all(is_declared) {
            Arc::make_mut(&mut overrides).retain(|key, _| is_declared(key));
        }
        let old = cell.stack.filter(|stack| !stack.gone);
        let changed = old.as_ref().is_none_or(|stack| would_change(set, stack, &overrides));
        let fresh = || Stack::new(fresh_serial, set.current, overrides.clone());
        let stack = old.clone().map_or_else(fresh, |old| Stack {
            definition: set.current,
            overrides: overrides.clone(),
            ..old
        });
        let id = (changed || self.behaviour.last_operation_moves_on_no_op).then(|| operation.id.clone());
        if changed && let Some(failure) = self.failure_in_scenario(place) {
            return Err(self.fail_in_stack(place, failure, fresh_serial));
        }
        if changed
            && let Err(failure) =
                self.provisioner.deploy(&self.state, &stack, place.of(&stack), old.as_ref().map(|old| place.of(old)))
        {
            if failure.is_in_stack {
                let is_from_validation = failure.is_from_validation && self.behaviour.validation_hides_cause;
                return Err(self.fail_in_stack(place, Failure { is_from_validation, ..failure }, fresh_serial));
            }
            let reason = Arc::<str>::from(failure.summary());
            self.leave_undone(place, DetailedStatus::Failed, reason.clone(), true);
            return Err(reason);
        }
        if let Some(cell) = self.change(place) {
            cell.show(DetailedStatus::Succeeded, None);
            (cell.stack, cell.failed_stack, cell.overrides) = (Some(stack), None, overrides);
            cell.last_operation = id.unwrap_or_else(|| cell.last_operation.clone());
        }
        Ok(changed)
    }

    /// A stack that was being created is deleted again, and the cell keeps its id.
    fn fail_in_stack(&mut self, place: &Place, failure: Failure, serial: u64) -> Arc<str> {
        let reason = Arc::<str>::from(failure.summary());
        self.leave_undone(place, DetailedStatus::Failed, reason.clone(), true);
        let set = &mut self.state.sets[place.at.set];
        let (attempted, mut verb) = (Stack::new(serial, set.current, Arc::default()), "UPDATE");
        if let Some(cell) = set.cell_mut(place.account, &place.region).filter(|cell| cell.stack.is_none()) {
            (cell.failed_stack, verb) = (Some(Box::new(attempted)), "CREATE");
        }
        self.record_failure(place, verb, failure);
        reason
    }

    /// For the stack's events.
    fn record_failure(&mut self, place: &Place, verb: &str, failure: Failure) {
        let operation = self.operation(place.at);
        let (at, cause) = (self.reported_now().max(operation.created.reported), operation.id.clone());
        let Failure { reason, resource, is_from_validation, .. } = failure;
        let cell = self.state.sets[place.at.set].cell_mut(place.account, &place.region);
        if let Some(stack) = cell.and_then(|cell| cell.stack.as_mut().or(cell.failed_stack.as_deref_mut())) {
            let failed = &mut stack.failed_operations;
            failed.push(FailedOperation { verb: verb.to_owned(), at, cause, resource, reason, is_from_validation });
            failed.drain(..failed.len().saturating_sub(REMEMBERED_FAILURES));
        }
    }

    fn failure_to_delete(&mut self, place: &Place) -> Option<Arc<str>> {
        let failure = self.resource_failure(place).or_else(|| self.failure_in_scenario(place));
        let failure = failure.or_else(|| self.export_in_use(place))?;
        let reason = failure.summary().into();
        self.record_failure(place, "DELETE", failure);
        Some(reason)
    }

    fn export_in_use(&mut self, place: &Place) -> Option<Failure> {
        let cell = self.state.sets[place.at.set].cell(place.account, &place.region)?;
        let stack = cell.stack.as_ref().filter(|stack| !stack.gone)?;
        self.provisioner.delete(&self.state, place.of(stack)).err()
    }

    fn delete_stack(&mut self, place: &Place, is_reachable: bool) -> Result<bool, Arc<str>> {
        let was_inoperable = self.change(place).filter(|cell| cell.is_inoperable()).map(|cell| cell.reason.clone());
        let failure = match was_inoperable {
            Some(reason) => Some(reason.unwrap_or_else(|| "Stack instance is INOPERABLE".into())),
            None => self.role_failure(place, is_reachable).or_else(|| self.failure_to_delete(place)),
        };
        let Some(reason) = failure else { return Ok(self.remove(place, false)) };
        self.leave_undone(place, DetailedStatus::Inoperable, reason.clone(), true);
        Err(reason)
    }

    fn remove(&mut self, place: &Place, retain: bool) -> bool {
        let stack = self.change(place).and_then(|cell| cell.stack.take()).filter(|stack| retain && !stack.gone);
        let (account, region) = (place.account, place.region.clone());
        let set = &mut self.state.sets[place.at.set];
        if let Some(cells) = set.cells.get_mut(&region) {
            cells.remove(&account);
        }
        set.cells.retain(|_, cells| !cells.is_empty());
        set.retained.extend(stack.map(|stack| RetainedStack { account, region, stack }));
        true
    }

    fn check_drift(&mut self, place: &Place, is_usable: bool) -> Outcome {
        if !is_usable {
            return Outcome { status: self.behaviour.suspended_result, reason: None, counts_as_failure: false };
        }
        let failure = self.role_failure(place, true).or_else(|| Some(self.resource_failure(place)?.summary().into()));
        let (id, now) = (self.operation(place.at).id.clone(), self.reported_now());
        if let Some(cell) = self.change(place) {
            cell.last_operation = id;
            if failure.is_none() {
                let has_drifted = cell.stack.as_ref().is_some_and(|stack| stack.edited || stack.gone);
                cell.drift = if has_drifted { DriftStatus::Drifted } else { DriftStatus::InSync };
                cell.drift_checked = Some(now);
            }
        }
        Outcome::of(failure)
    }

    fn adopt_stack(&mut self, place: &Place) -> Outcome {
        let Work::Import { stacks } = &self.operation(place.at).work else { return Outcome::of(None) };
        let stack = stacks.iter().find(|(account, region, _)| (*account, region) == (place.account, &place.region));
        let stack = stack.map(|(.., stack)| stack.clone());
        self.provisioner.stack_has_moved();
        if let Some((cell, stack)) = self.change(place).zip(stack) {
            cell.show(DetailedStatus::Succeeded, None);
            (cell.overrides, cell.stack) = (stack.overrides.clone(), Some(stack));
        }
        Outcome::of(None)
    }
}

impl Stack {
    pub fn new(serial: u64, definition: usize, overrides: Arc<Values>) -> Self {
        let (edits, failed_operations, copied_outputs) = Default::default();
        Self {
            serial,
            definition,
            overrides,
            edited: false,
            gone: false,
            imported_id: None,
            edits,
            failed_operations,
            copied_outputs,
        }
    }
}

fn would_change(set: &StackSet, stack: &Stack, overrides: &Values) -> bool {
    if stack.definition == set.current && *stack.overrides == *overrides {
        return false;
    }
    let (old, new) = (&set.definitions[stack.definition], set.definition());
    old.template != new.template || old.tags != new.tags || old.effective(&stack.overrides) != new.effective(overrides)
}
