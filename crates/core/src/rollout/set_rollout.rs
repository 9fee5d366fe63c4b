//! One set's way through an apply.

use std::collections::BTreeMap;
use std::sync::Arc;

use super::agenda::{Agenda, Due};
use super::confirmation::{Confirmation, Confirmed, warn_of_halted_rollout};
use super::gate_trial::GateTrial;
use super::halting::Halting;
use super::protocol::{Action, EndedOperation, Next, Now, Reply, Task};
use super::replanning::Replanning;
use super::sending::{Sender, Sent};
use super::set_state::SetState;
use super::survey::ReplanReason;
use crate::diagnostic::{Notice, Place, Problem};
use crate::model::{OperationStatus, SetName};
use crate::plan::{CallStep, Phase, StepId};
use crate::report::{Halt, HaltKind, SetOutcome, group_failures};

pub(super) struct SetRollout {
    index: usize,
    state: SetState,
    agenda: Agenda,
    pub sender: Sender,
    activity: Option<Activity>,
    /// The phases that the run has let the set into, each with a set that had to go first and did not end well.
    admitted: BTreeMap<Phase, Option<SetName>>,
    entered: Option<Phase>,
    /// Planning again waits until no operation of ours is in flight.
    replan: Option<ReplanReason>,
    halt: Option<Halt>,
    confirmed: Option<Confirmed>,
    has_outdated_stacks: bool,
}

enum Activity {
    Sending(Arc<CallStep>),
    Replanning(Replanning),
    TryingGate(GateTrial),
    Confirming(Confirmation),
}

/// What a set hands to the run.
#[derive(Default)]
pub(super) struct Output {
    pub tasks: Vec<Task>,
    /// The phases that have ended, each with the set to blame if it did not go well.
    pub ended: Vec<(StepId, Option<SetName>)>,
}

impl SetRollout {
    pub fn new(index: usize, state: SetState, agenda: Agenda, sender: Sender, has_outdated_stacks: bool) -> Self {
        let (activity, admitted, entered, replan, halt, confirmed) = Default::default();
        Self { index, state, agenda, sender, activity, admitted, entered, replan, halt, confirmed, has_outdated_stacks }
    }

    pub fn admit(&mut self, phase: Phase, failed: Option<SetName>, now: Now, output: &mut Output) {
        self.admitted.insert(phase, failed);
        self.advance(now, output);
    }

    pub fn take_reply(&mut self, result: Result<Reply, Halting>, now: Now, output: &mut Output) {
        self.resume(result, now, output);
        self.advance(now, output);
    }

    pub fn take_ended(
        &mut self,
        id: &str,
        result: Result<Box<EndedOperation>, Halting>,
        now: Now,
        output: &mut Output,
    ) {
        if let Some(call) = self.agenda.end_call(id)
            && let Err(halting) = result.and_then(|ended| self.record(&call, *ended, now, output))
        {
            self.halt(halting);
        }
        self.advance(now, output);
    }

    /// Starts whatever is due, until the set must wait for something.
    fn advance(&mut self, now: Now, output: &mut Output) {
        while self.activity.is_none() {
            let phase = self.agenda.phase;
            let Some(failed) = self.admitted.get(&phase).cloned() else { return };
            if self.entered.replace(phase) != Some(phase)
                && let Err(halting) = self.enter(phase, failed.as_ref(), now)
            {
                self.halt(halting);
            }
            if self.halt.is_some() {
                self.replan = None;
                self.agenda.abandon();
            }
            self.activity = match self.replan {
                Some(_) if !self.agenda.is_idle() => return,
                Some(reason) => Some(Activity::Replanning(Replanning::new(reason, self.sender.setbacks))),
                None => match self.agenda.due() {
                    None => return,
                    Some(Due::Call(call)) => Some(Activity::Sending(call)),
                    Some(Due::Gate(gate, scope)) => {
                        Some(Activity::TryingGate(GateTrial::new(gate, scope, &self.state)))
                    }
                    Some(Due::EndOfPhase) => {
                        let halt = self.halt.as_ref().map(|halt| halt.kind);
                        let confirmation = Confirmation::new(&self.state.ledger.approval.plan, halt);
                        confirmation.filter(|_| phase == Phase::Deploy).map(Activity::Confirming)
                    }
                },
            };
            match self.activity {
                Some(_) => self.resume(Ok(Reply::Begin), now, output),
                None => self.end_phase(output),
            }
        }
    }

    fn enter(&mut self, phase: Phase, failed: Option<&SetName>, now: Now) -> Result<(), Halting> {
        if let Some(other) = failed.filter(|_| self.agenda.has_calls_in_phase()) {
            now.check_interrupted()?;
            let problem = Problem::new(format!("not applied, since {other} must go first and did not end well"));
            return Err(Halting::new(
                HaltKind::DependencyFailed,
                problem.hint(format!("mend {other}, then apply again")),
            ));
        }
        if phase == Phase::Deploy && self.state.desired.has_pending_values() {
            now.check_interrupted()?;
            self.replan = Some(ReplanReason::ValuesKnown);
        }
        Ok(())
    }

    /// Gives the activity its reply. It either goes on with another action, or is over.
    fn resume(&mut self, reply: Result<Reply, Halting>, now: Now, output: &mut Output) {
        let Some(mut activity) = self.activity.take() else { return };
        let next = reply.and_then(|reply| self.step(&mut activity, reply, now, output));
        output.tasks.extend(self.state.events.drain(..).map(Task::Announce));
        match next {
            Ok(Some(action)) => {
                output.tasks.push(Task::Act { set: self.index, action });
                return self.activity = Some(activity);
            }
            Ok(None) => {}
            Err(halting) => self.halt(halting),
        }
        if matches!(activity, Activity::Confirming(_)) {
            self.end_phase(output);
        }
    }

    fn step(
        &mut self,
        activity: &mut Activity,
        reply: Reply,
        now: Now,
        output: &mut Output,
    ) -> Result<Option<Action>, Halting> {
        // Another operation may have ended badly during the last look before a call.
        let calls_off = self.halt.is_some() || (self.replan.is_some() && self.sender.unanswered().is_none());
        let state = &mut self.state;
        match activity {
            Activity::Sending(_) if calls_off && self.sender.may_give_up(&reply) => {}
            Activity::Sending(call) => match self.sender.resume(state, call, reply, now)? {
                Next::Do(action) => return Ok(Some(action)),
                Next::Done(Sent::PlanAgain(reason)) => self.replan = Some(reason),
                Next::Done(Sent::Accepted(id)) => {
                    self.agenda.start_call(call, id.as_ref());
                    output.tasks.extend(id.map(|operation_id| Task::Follow {
                        set: self.index,
                        operation_id,
                        call: call.clone(),
                    }));
                }
            },
            Activity::Replanning(replanning) => match replanning.resume(state, reply, now)? {
                Next::Do(action) => return Ok(Some(action)),
                Next::Done(planned) => {
                    (self.replan, self.has_outdated_stacks) = (None, planned.has_outdated_stacks);
                    self.agenda.replace(planned, replanning.met_foreign_operation);
                }
            },
            Activity::TryingGate(trial) => match trial.resume(state, reply, now)? {
                Next::Do(action) => return Ok(Some(action)),
                Next::Done(()) => self.agenda.open_gate(&trial.gate),
            },
            Activity::Confirming(confirmation) => match confirmation.resume(state, reply, now)? {
                Next::Do(action) => return Ok(Some(action)),
                Next::Done(confirmed) => {
                    self.has_outdated_stacks = confirmed.has_outdated_stacks;
                    if let Some(problem) = self.confirmed.insert(confirmed).leftover.take() {
                        return Err(Halting::new(HaltKind::NotConverged, problem));
                    }
                }
            },
        }
        Ok(None)
    }

    fn record(&mut self, call: &CallStep, ended: EndedOperation, now: Now, output: &mut Output) -> Result<(), Halting> {
        let (EndedOperation { summary, results, history }, SetState { ledger, lookout, .. }) = (ended, &mut self.state);
        ledger.record_end(&summary);
        lookout.record_end(&summary);
        let results = results?;
        ledger.record_successes(call, &results);
        // Once ours is listed, any operation before it is too; if none came in between, the overrides are as they were read.
        if history
            .is_some_and(|all| all.iter().any(|entry| entry.id == summary.id) && !lookout.has_foreign_operation(&all))
        {
            let cells = call.cells.iter().filter(|cell| results.is_done(cell)).cloned().collect();
            output.tasks.push(Task::RememberOverrides { set: self.index, operation_id: summary.id.clone(), cells });
        }
        if ledger.retries_for_roles(call, &summary, &results, now) {
            self.replan = Some(ReplanReason::RolesNotReady);
            return Ok(());
        }
        ledger.record_failures(&results);
        ledger.check_within_plan(call, &results)?;
        ledger.judge(&summary, &results, now)?;
        // Within the budget, the cells that AWS cancelled are still to do, and the failed ones must not be named again.
        if summary.status != OperationStatus::Succeeded || !results.failed.is_empty() {
            self.replan = Some(ReplanReason::UnfinishedOperation);
        } else if call.operation.api.deletes()
            && self.state.may_order_unknown_regions()
            && self.agenda.is_untargeted_update_next()
        {
            self.replan = Some(ReplanReason::RegionsInDoubt);
        }
        Ok(())
    }

    /// Only the first halt counts.
    fn halt(&mut self, halting: Halting) {
        let Halting { kind, problems } = match self.sender.unanswered() {
            Some(id) => halting.with_operation_running(id),
            None => halting,
        };
        let problems = self.state.desired.secrets().mask_problems(problems).at(Place::stack_set(self.state.name()));
        self.halt.get_or_insert(Halt { kind, problem: problems.joined() });
    }

    fn end_phase(&mut self, output: &mut Output) {
        let went_well = self.halt.is_none() && self.state.ledger.failed.is_empty();
        let inherited = self.admitted.get(&self.agenda.phase).cloned().flatten();
        let blamed = inherited.or_else(|| (!went_well).then(|| self.state.name().clone()));
        output.ended.extend(self.agenda.end_phase().map(|id| (id, blamed)));
    }

    /// With the warnings that the run has brought to light.
    pub fn finish(mut self) -> (SetOutcome, Vec<Notice>) {
        if !self.agenda.is_finished() {
            self.halt(Problem::internal("the rollout has ended with steps left").into());
        }
        let (remaining, mut warnings) = self.confirmed.map(|it| (it.remaining, it.warnings)).unwrap_or_default();
        if self.halt.is_some() {
            warnings.extend(warn_of_halted_rollout(&self.state, self.has_outdated_stacks));
        }
        let outcome = SetOutcome {
            name: self.state.name().clone(),
            stack_set_id: self.state.lookout.set_id,
            operations: self.state.ledger.operations,
            instances: self.state.ledger.instances,
            failures: group_failures(&self.state.ledger.failed),
            remaining,
            halt: self.halt,
        };
        (outcome, warnings)
    }
}
