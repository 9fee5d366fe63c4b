//! The steps that one set still has to take.

use std::collections::{BTreeMap, VecDeque};
use std::sync::Arc;

use super::gate_trial::TrialScope;
use crate::plan::{Api, CallStep, Gate, Phase, PlannedSet, Step, StepId};

pub(super) struct Agenda {
    pub phase: Phase,
    /// In order. A step leaves when it has started.
    steps: VecDeque<Step>,
    calls: Vec<Arc<CallStep>>,
    gates: Vec<Arc<Gate>>,
    /// The gates that have opened, and whether their evidence still stands.
    opened: BTreeMap<(Phase, usize), bool>,
    /// The calls whose operations have not ended, by operation id.
    in_flight: BTreeMap<String, (StepId, Arc<CallStep>)>,
    /// Whether AWS may hold anything else than the first plan read.
    has_moved: bool,
}

pub(super) enum Due {
    Call(Arc<CallStep>),
    Gate(Arc<Gate>, TrialScope),
    EndOfPhase,
}

impl Agenda {
    pub fn new(planned: &PlannedSet) -> Self {
        Self {
            phase: if planned.steps.iter().any(ends_deletes) { Phase::Delete } else { Phase::Deploy },
            steps: planned.steps.iter().cloned().collect(),
            calls: planned.calls.clone(),
            gates: planned.gates.clone(),
            opened: BTreeMap::new(),
            in_flight: BTreeMap::new(),
            has_moved: false,
        }
    }

    /// Takes the steps of a new plan, from the present phase on.
    pub fn replace(&mut self, planned: PlannedSet, doubts_gates: bool) {
        let end_of_deletes = planned.steps.iter().position(ends_deletes);
        (self.steps, self.calls, self.has_moved) = (planned.steps.into(), planned.calls, true);
        match (self.phase, end_of_deletes) {
            (Phase::Deploy, Some(end)) => drop(self.steps.drain(..=end)),
            (Phase::Delete, None) => {
                self.steps
                    .push_front(Step { id: StepId::End(planned.plan.name, Phase::Delete), waits_for: Vec::new() });
            }
            _ => {}
        }
        self.opened.values_mut().for_each(|stands| *stands &= !doubts_gates);
    }

    /// Leaves only the ends of the phases, which other sets may be waiting for.
    pub fn abandon(&mut self) {
        self.steps.retain(|step| matches!(step.id, StepId::End(..)));
    }

    pub fn has_calls_in_phase(&self) -> bool {
        self.steps.iter().any(|step| self.call_of(step).is_some_and(|call| call.phase == self.phase))
    }

    /// Whether no delete is left, and an UpdateStackSet with no targets is still to come.
    pub fn is_untargeted_update_next(&self) -> bool {
        let calls = || self.steps.iter().filter_map(|step| self.call_of(step));
        !calls().any(|call| call.operation.api.deletes())
            && calls().any(|call| call.operation.api == Api::UpdateStackSet && call.address.is_none())
    }

    pub fn is_idle(&self) -> bool {
        self.in_flight.is_empty()
    }

    pub fn is_finished(&self) -> bool {
        self.steps.is_empty()
    }

    fn call_of(&self, step: &Step) -> Option<&Arc<CallStep>> {
        if let StepId::Call(_, index) = step.id { self.calls.get(index) } else { None }
    }

    /// The next step, unless it must wait for an operation in flight.
    pub fn due(&mut self) -> Option<Due> {
        loop {
            let step = self.steps.front()?;
            if let Some(call) = self.call_of(step) {
                let must_wait = self.in_flight.values().any(|(id, _)| step.waits_for.contains(id));
                return (!must_wait).then(|| Due::Call(call.clone()));
            }
            let StepId::Gate(_, phase, wave) = step.id else { return self.is_idle().then_some(Due::EndOfPhase) };
            let gate = self.gates.iter().find(|gate| (gate.phase, gate.wave) == (phase, wave));
            let scope = match self.opened.get(&(phase, wave)) {
                // The plan may have waited long for its approval.
                None if self.has_moved || gate.is_some_and(|gate| gate.guards_work) => TrialScope::Whole,
                None => TrialScope::BakeAndCheck,
                Some(false) if self.has_calls_in_phase() => TrialScope::EvidenceOnly,
                Some(_) => {
                    self.steps.pop_front();
                    continue;
                }
            };
            return gate.filter(|_| self.is_idle()).map(|gate| Due::Gate(gate.clone(), scope));
        }
    }

    /// AWS has accepted the call that was due.
    pub fn start_call(&mut self, call: &Arc<CallStep>, operation_id: Option<&String>) {
        self.has_moved = true;
        if let (Some(step), Some(id)) = (self.steps.pop_front(), operation_id) {
            self.in_flight.insert(id.clone(), (step.id, call.clone()));
        }
    }

    pub fn end_call(&mut self, operation_id: &str) -> Option<Arc<CallStep>> {
        self.in_flight.remove(operation_id).map(|(_, call)| call)
    }

    pub fn open_gate(&mut self, gate: &Gate) {
        self.opened.insert((gate.phase, gate.wave), true);
    }

    /// Gives the id of the step that ends it.
    pub fn end_phase(&mut self) -> Option<StepId> {
        self.phase = Phase::Deploy;
        self.steps.pop_front().map(|step| step.id)
    }
}

fn ends_deletes(step: &Step) -> bool {
    matches!(step.id, StepId::End(_, Phase::Delete))
}
