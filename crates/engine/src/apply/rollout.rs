//! One set's way through an apply.

use std::collections::BTreeMap;

use stackfleet_core::approval::Approval;
use stackfleet_core::budget::Budget;
use stackfleet_core::operation_id::OperationId;
use stackfleet_core::planner::{Phase, Step, definition_fingerprint};
use stackfleet_core::report::{HaltKind, SetOutcome};
use stackfleet_core::{Cause, Cell, Counts, Notice, OperationSummary, Problem, Secret, SetName, SetPlan};
use tokio::time::Instant;

use crate::fleet::{Fleet, Run};
use crate::prepare::PlannedFleet;
use crate::waiting::Stop;
use crate::{Engine, failures};

pub(super) struct Rollout<'a> {
    pub engine: &'a Engine,
    pub run: &'a Run,
    pub fleet: Fleet,
    /// As it was shown.
    pub plan: SetPlan,
    /// What is left of it.
    pub approval: Approval,
    pub steps: Vec<Step>,
    pub budget: Budget,
    pub uploaded_template: Option<String>,
    /// The fingerprint of the definition that AWS should hold; `None` when it should be the declared one.
    pub expected_definition: Option<String>,
    /// The operations that this run has seen to their end, oldest first.
    pub own_operations: Vec<OperationSummary>,
    pub sequence: u32,
    /// The id of a call that may or may not have reached AWS.
    pub unanswered: Option<String>,
    pub directory_read: Instant,
    pub failed: BTreeMap<Cell, String>,
    pub failures_by_wave: BTreeMap<usize, usize>,
    /// That of our last operation.
    pub last_wave: Option<(Phase, usize)>,
    pub outcome: SetOutcome,
    pub warnings: Vec<Notice>,
}

impl<'a> Rollout<'a> {
    pub fn new(
        engine: &'a Engine,
        run: &'a Run,
        set: PlannedFleet,
        uploaded_template: Option<String>,
        directory_read: Instant,
    ) -> Self {
        let PlannedFleet { fleet, planned } = set;
        let approval = Approval::for_run(&planned);
        let plan = planned.plan;
        Self {
            engine,
            run,
            approval,
            steps: planned.steps,
            budget: Budget::new(&plan),
            uploaded_template,
            expected_definition: Some(definition_fingerprint(fleet.observed())),
            own_operations: Vec::new(),
            sequence: OperationId::first_sequence(&plan.name),
            directory_read,
            failed: BTreeMap::new(),
            failures_by_wave: BTreeMap::new(),
            last_wave: None,
            unanswered: None,
            outcome: SetOutcome {
                name: plan.name.clone(),
                stack_set_id: plan.stack_set_id.clone(),
                operations: Vec::new(),
                instances: Counts { unchanged: plan.instances.unchanged, ..Counts::default() },
                failures: Vec::new(),
                remaining: Vec::new(),
                halt: None,
            },
            warnings: Vec::new(),
            fleet,
            plan,
        }
    }

    pub fn name(&self) -> &SetName {
        self.fleet.name()
    }

    pub fn is_going_well(&self) -> bool {
        self.outcome.halt.is_none() && self.failed.is_empty()
    }

    pub fn has_steps(&self, phase: Phase) -> bool {
        self.steps.iter().any(|step| step.phase == phase)
    }

    /// `failed` is a set that should have gone first, and did not end well.
    pub async fn run_phase(&mut self, phase: Phase, failed: Option<&SetName>) {
        if self.outcome.halt.is_none() {
            let result = match failed {
                Some(other) if self.has_steps(phase) => self.engine.check_interrupted().and(Err(Stop::new(
                    HaltKind::DependencyFailed,
                    Problem::new(format!("not applied, since {other} must go first and did not end well"))
                        .hint(format!("mend {other}, then apply again")),
                ))),
                _ => self.go_through_waves(phase).await,
            };
            self.halt_on(result);
        }
        let has_work =
            !self.plan.operations.is_empty() || self.plan.cells.iter().any(|group| group.cause == Cause::NotApproved);
        if phase == Phase::Deploy && has_work {
            let result = self.confirm().await;
            self.halt_on(result);
        }
    }

    fn halt_on(&mut self, result: Result<(), Stop>) {
        if let (Err(stop), None) = (result, &self.outcome.halt) {
            let problems = stop.problems.redacted(self.fleet.secrets().map(Secret::expose));
            self.outcome.halt = Some(Stop { problems: problems.at(self.name().as_str()), ..stop }.into());
        }
    }

    async fn go_through_waves(&mut self, phase: Phase) -> Result<(), Stop> {
        if phase == Phase::Delete && !self.has_steps(phase) {
            return Ok(());
        }
        if phase == Phase::Deploy && self.fleet.desired.has_pending_values() {
            self.engine.check_interrupted()?;
            self.fleet.links =
                self.engine.read_links(&self.run.request, &self.fleet.reading.spec, &self.fleet.directory, &[]).await?;
            self.plan_again(false).await?;
        }
        if phase == Phase::Delete {
            self.repeat_interrupted_gate().await?;
        }
        for wave in 1..=self.plan.waves.len() + 1 {
            let is_due = |step: &Step| step.operation.wave.is_none_or(|own| own <= wave);
            let mut setbacks = 0;
            while let Some(index) =
                self.steps.iter().position(|step| step.phase == phase).filter(|index| is_due(&self.steps[*index]))
            {
                self.attempt(index, &mut setbacks).await?;
            }
            self.pass_gate(phase, wave).await?;
        }
        Ok(())
    }

    pub fn finish(mut self) -> (SetOutcome, Vec<Notice>) {
        self.warn_of_halted_rollout();
        self.outcome.failures = failures::group(&self.failed);
        (self.outcome, self.warnings)
    }
}
