//! Running an operation: which cells start when, and how it ends.

use std::sync::Arc;

use super::operation::{Event, Lane, Operation, OperationRef, OperationStatus, Origin, ResultStatus, Step, Work};
use crate::clock::{Millis, millis};
use crate::ids;
use crate::world::World;

const TOLERANCE_EXCEEDED: &str = "Cancelled since failure tolerance has exceeded";
const STOPPED: &str = "Cancelled since the operation was stopped";

impl World {
    pub(super) fn operation(&self, at: OperationRef) -> &Operation {
        &self.state.sets[at.set].operations[at.index]
    }

    pub(super) fn operation_mut(&mut self, at: OperationRef) -> &mut Operation {
        &mut self.state.sets[at.set].operations[at.index]
    }

    pub fn run_until(&mut self, now: Millis) {
        while let Some(event) = self.next_event().filter(|event| event.at <= now) {
            self.state.events.remove(&event);
            self.state.now = self.state.now.max(event.at);
            match event.step {
                Step::FirstCells => self.advance(event.operation),
                Step::CellEnds { lane, task, started } => self.cell_ends(event.operation, lane, task, started),
                Step::End => self.end(event.operation),
            }
        }
        self.state.now = self.state.now.max(now);
    }

    /// Holding stops everything but the instant operations of a test's own set-up.
    pub fn next_event(&self) -> Option<Event> {
        self.state.events.iter().find(|event| !self.holding || self.operation(event.operation).pace == Some(0)).copied()
    }

    fn schedule(&mut self, operation: OperationRef, step: Step, usual_delay: Millis) {
        let delay = match (self.operation(operation).pace, step) {
            (None, _) => usual_delay,
            (Some(pace), Step::CellEnds { .. }) => pace,
            (Some(pace), Step::End) if self.operation(operation).lanes.is_empty() => pace,
            (Some(_), _) => 0,
        };
        self.state.events.insert(Event { at: self.state.now.saturating_add(delay), operation, step });
    }

    pub(super) fn begin(&mut self, at: OperationRef) {
        let set = &mut self.state.sets[at.set];
        set.operations[at.index].status = OperationStatus::Running;
        if let Work::UpdateSet { definition, marks_outdated, everywhere } = set.operations[at.index].work {
            set.current = set.current.max(definition);
            if everywhere {
                set.operations[at.index].lanes = Lane::all(set.operable_cells(), &set.operations[at.index].preferences);
            }
            if marks_outdated {
                self.mark_all_outdated(at);
            }
        }
        if !self.operation(at).work.is_drift_detection() {
            self.state.scenario.start_alarm_clocks(self.state.now);
        }
        self.claim_cells(at);
        self.schedule(at, Step::FirstCells, millis(self.timing.operation_start));
    }

    /// Starts whatever may start. Once nothing is left, the operation ends.
    fn advance(&mut self, at: OperationRef) {
        for lane in 0..self.operation(at).lanes.len() {
            self.fill(at, lane);
            let operation = self.operation(at);
            if !operation.lanes[lane].is_done() && !operation.preferences.is_parallel() {
                break;
            }
        }
        if self.operation(at).lanes.iter().all(Lane::is_done) {
            self.schedule(at, Step::End, millis(self.timing.operation_end));
        }
    }

    fn fill(&mut self, at: OperationRef, lane_index: usize) {
        loop {
            let Operation { lanes, preferences, .. } = self.operation_mut(at);
            let lane = &mut lanes[lane_index];
            if lane.next == lane.tasks.len() || lane.running >= preferences.concurrency(lane.tasks.len(), lane.failed) {
                return;
            }
            let task = lane.next;
            lane.tasks[task].status = ResultStatus::Running;
            (lane.next, lane.running) = (task + 1, lane.running + 1);
            let draw = ids::scramble(ids::hash(&*lane.region) ^ lane.tasks[task].account.0);
            let assumed = millis(self.timing.cell) + draw % (millis(self.timing.cell_spread) + 1);
            let duration = self.state.sets[at.set].cell_time.unwrap_or(assumed);
            self.start_cell(at, lane_index, task);
            self.schedule(at, Step::CellEnds { lane: lane_index, task, started: self.state.now }, duration);
        }
    }

    fn cell_ends(&mut self, at: OperationRef, lane_index: usize, task: usize, started: Millis) {
        let outcome = self.finish_cell(at, lane_index, task, started);
        let (now, halts_parallel) = (self.state.now, self.behaviour.failure_halts_parallel_regions);
        let operation = self.operation_mut(at);
        let lane = &mut operation.lanes[lane_index];
        let task = &mut lane.tasks[task];
        (task.status, task.reason, task.ended) = (outcome.status, outcome.reason, Some(now));
        lane.running = lane.running.saturating_sub(1);
        lane.failed += usize::from(outcome.counts_as_failure);
        if lane.failed > operation.preferences.tolerance(lane.tasks.len()) {
            operation.tolerance_exceeded = true;
            let halts_all = halts_parallel || !operation.preferences.is_parallel();
            for lane in if halts_all { 0..operation.lanes.len() } else { lane_index..lane_index + 1 } {
                self.cancel_rest(at, lane, TOLERANCE_EXCEEDED);
            }
        }
        self.fill(at, lane_index);
        if self.operation(at).lanes[lane_index].is_done() {
            self.advance(at);
        }
    }

    fn cancel_rest(&mut self, at: OperationRef, lane_index: usize, reason: &str) {
        let (now, reason) = (self.state.now, Arc::<str>::from(reason));
        let operation = self.operation_mut(at);
        let has_begun = operation.status != OperationStatus::Queued;
        let lane = &mut operation.lanes[lane_index];
        for index in std::mem::replace(&mut lane.next, lane.tasks.len())..lane.tasks.len() {
            let task = &mut self.operation_mut(at).lanes[lane_index].tasks[index];
            (task.status, task.reason, task.ended) = (ResultStatus::Cancelled, Some(reason.clone()), Some(now));
            if has_begun {
                self.cancel_cell(at, lane_index, index, &reason);
            }
        }
    }

    /// Enough to stop a running operation: it always has an event pending, and that one carries it to its end.
    pub(super) fn cancel_all(&mut self, at: OperationRef) {
        for lane in 0..self.operation(at).lanes.len() {
            self.cancel_rest(at, lane, STOPPED);
        }
        self.operation_mut(at).status = OperationStatus::Stopping;
    }

    pub(super) fn stop_queued(&mut self, at: OperationRef) {
        self.cancel_all(at);
        self.end(at);
    }

    fn end(&mut self, at: OperationRef) {
        let ended = Some(self.moment());
        let operation = self.operation_mut(at);
        operation.ended = ended;
        operation.status = match (operation.status, operation.tolerance_exceeded) {
            (OperationStatus::Stopping, _) => OperationStatus::Stopped,
            (_, true) => OperationStatus::Failed,
            (_, false) => OperationStatus::Succeeded,
        };
        let others_may_wait = operation.origin == Origin::AutoDeployment;
        self.state.sets[at.set].unfinished.retain(|index| *index != at.index);
        self.unsaved = true;
        for set in if others_may_wait { 0..self.state.sets.len() } else { at.set..at.set + 1 } {
            self.start_ready(set);
        }
    }
}
