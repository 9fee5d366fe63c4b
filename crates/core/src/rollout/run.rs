//! A whole apply: its guards, the order between its sets, and its outcome.

use std::collections::{BTreeMap, BTreeSet, VecDeque};
use std::sync::Arc;
use std::time::Duration;

use super::agenda::Agenda;
use super::countdown::Countdown;
use super::footprint::Footprint;
use super::ledger::Ledger;
use super::lookout::Lookout;
use super::protocol::{Completion, Now, RolledBack, Task};
use super::schedule::{Ready, Schedule, Start};
use super::sending::Sender;
use super::set_rollout::{Output, SetRollout};
use super::set_state::SetState;
use crate::audit::{AuditInput, audit_set};
use crate::diagnostic::{Notice, Place, Problem, Problems, WarningCode};
use crate::model::{Directory, Run, SetName};
use crate::pace::{Load, Pace, Timings, longest_path};
use crate::plan::{Approval, Consent, Plan, ServicePlan, Step, StepId, Upload, guard_refusals};
use crate::planner::SetDraft;
use crate::report::{Event, Outcome, ServiceOutcome};

/// How often the time left is worked out, at most.
const ESTIMATE_INTERVAL: Duration = Duration::from_secs(1);

pub struct Rollout {
    schedule: Schedule,
    sets: Vec<SetRollout>,
    names: Vec<SetName>,
    positions: BTreeMap<SetName, usize>,
    uploads: Vec<Option<Upload>>,
    asset_upload_counts: Vec<usize>,
    failed_uploads: Vec<Problem>,
    services: Vec<ServiceOutcome>,
    /// The plan's, by code and subject.
    known_warnings: BTreeSet<(WarningCode, String)>,
    /// The plan's steps that order its sets.
    outline: Vec<Step>,
    /// How far into the run the rollout began, and the time left is next worked out.
    began: Duration,
    next_estimate: Duration,
}

/// What a plan was made from, and how it may be applied.
pub struct RolloutInput<'a> {
    pub run: &'a Arc<Run>,
    pub plan: &'a Plan,
    pub directory: &'a Arc<Directory>,
    /// How far into the run the reading began.
    pub read_at: Duration,
    pub consent: Consent,
    /// Operation ids are made of it and a counter.
    pub nonce: u64,
}

impl Rollout {
    /// Takes the plans out of `drafts`, which [`crate::planner::plan_run`] has made. An error is a guard that stands, or a
    /// failed audit.
    pub fn new(input: &RolloutInput<'_>, drafts: &mut [SetDraft]) -> Result<Self, Problems> {
        let plan = input.plan;
        let refusals = guard_refusals(plan, input.consent);
        Problems::check(
            refusals.iter().map(Problem::from).chain(drafts.iter().flat_map(SetDraft::missing_secrets)).collect(),
        )?;
        // Looking takes less access than applying, but a gate depends on those results.
        let blind = plan.warnings.iter().filter(|notice| notice.code == WarningCode::EarlierDeletesUnknown);
        let denied = |notice: &Notice| {
            Problem::new("an earlier run may have left deletes unfinished, and its results cannot be read")
                .hint("allow cloudformation:ListStackSetOperationResults for these credentials")
                .at(Place::stack_set(&notice.subject))
        };
        Problems::check(blind.map(denied).collect())?;
        let service = |plan: &ServicePlan| ServiceOutcome { name: plan.name.clone(), updated: false, error: None };
        let orders_sets = |step: &&Step| {
            !matches!(step.id, StepId::Call(..) | StepId::Gate(..))
                || step.waits_for.iter().any(|id| id.set() != step.id.set())
        };
        Ok(Self {
            schedule: Schedule::new(&plan.steps),
            sets: drafts
                .iter_mut()
                .enumerate()
                .map(|(index, draft)| begin_set(input, index, draft))
                .collect::<Result<_, _>>()?,
            names: plan.stack_sets.iter().map(|set| set.name.clone()).collect(),
            positions: plan.stack_sets.iter().map(|set| set.name.clone()).zip(0..).collect(),
            uploads: plan.stack_sets.iter().map(|set| set.upload.clone()).collect(),
            asset_upload_counts: plan.stack_sets.iter().map(|set| set.asset_uploads.len()).collect(),
            failed_uploads: Vec::new(),
            services: plan.ecs_services.iter().map(service).collect(),
            known_warnings: plan.warnings.iter().map(|notice| (notice.code, notice.subject.clone())).collect(),
            outline: plan.steps.iter().filter(orders_sets).cloned().collect(),
            began: Duration::ZERO,
            next_estimate: Duration::ZERO,
        })
    }

    /// The first tasks. The run is over when every task has been answered, and no new one has come.
    pub fn begin(&mut self, now: Now) -> Vec<Task> {
        self.began = now.elapsed;
        self.start(self.schedule.first(), Output::default(), now)
    }

    pub fn handle(&mut self, completion: Completion, now: Now) -> Vec<Task> {
        let mut output = Output::default();
        match completion {
            Completion::Upload { set, result: Ok(url) } => {
                self.sets[set].sender.uploaded_template = Some(url);
                output.ended.push((StepId::Upload(self.names[set].clone()), None));
            }
            Completion::UploadAsset { set, index, result: Ok(()) } => {
                output.ended.push((StepId::AssetUpload(self.names[set].clone(), index), None))
            }
            // Its step never ends, so nothing that writes to a set or a service starts.
            Completion::Upload { result: Err(problem), .. } | Completion::UploadAsset { result: Err(problem), .. } => {
                if !self.failed_uploads.contains(&problem) {
                    self.failed_uploads.push(problem)
                }
            }
            Completion::Act { set, result } => self.sets[set].take_reply(result, now, &mut output),
            Completion::Follow { set, operation_id, result } => {
                self.sets[set].take_ended(&operation_id, result, now, &mut output)
            }
            Completion::FailuresCounted { set, operation_id, count } => {
                self.sets[set].take_failure_count(operation_id, count, &mut output)
            }
            Completion::ReadFailures { set, operation_id, failed } => {
                self.sets[set].take_early_failures(&operation_id, failed, &mut output)
            }
            Completion::Watch { set, stage, readings } => self.sets[set].take_alarms(stage, &readings, &mut output),
            Completion::RollBack { set, result } => self.sets[set].take_rollback(result.map(|ended| *ended)),
            Completion::UpdateService { service, outcome } => {
                self.services[service] = outcome;
                output.ended.push((StepId::Service(service), None));
            }
        }
        self.start(Vec::new(), output, now)
    }

    /// Starts what is `ready`, and all that becomes so without any task.
    fn start(&mut self, ready: Vec<Ready>, mut output: Output, now: Now) -> Vec<Task> {
        let mut ready = VecDeque::from(ready);
        loop {
            for (id, blamed) in std::mem::take(&mut output.ended) {
                ready.extend(self.schedule.end(&id, blamed.as_ref()));
            }
            match ready.pop_front() {
                None => return self.estimate(now).into_iter().chain(output.tasks).collect(),
                Some((Start::Phase(name, phase), failed)) => {
                    self.sets[self.positions[&name]].admit(phase, failed, now, &mut output)
                }
                Some((Start::Step(StepId::Upload(name)), _)) => {
                    let set = self.positions[&name];
                    output.tasks.extend(self.uploads[set].clone().map(|upload| Task::Upload { set, upload }));
                }
                Some((Start::Step(StepId::AssetUpload(name, index)), _)) => {
                    let set = self.positions[&name];
                    if index == 0 {
                        let objects = self.asset_upload_counts[set];
                        output.tasks.push(Task::Announce(Event::Uploading { set: name, objects }));
                    }
                    output.tasks.push(Task::UploadAsset { set, index })
                }
                Some((Start::Step(StepId::Service(service)), _)) => output.tasks.push(Task::UpdateService { service }),
                Some((Start::Step(barrier), _)) => output.ended.push((barrier, None)),
            }
        }
    }

    fn estimate(&mut self, now: Now) -> Option<Task> {
        if now.elapsed < self.next_estimate {
            return None;
        }
        self.next_estimate = now.elapsed + ESTIMATE_INTERVAL;
        let left = longest_path(&self.outline, |set, phase| self.sets[self.positions[set]].time_left(phase, now));
        Some(Task::TimeLeft(left))
    }

    /// In place of [`Self::finish`], for the run of a [`Task::RollBack`].
    pub fn finish_rollback(self, now: Now) -> Result<RolledBack, Problems> {
        let deployed = self.sets.iter().flat_map(SetRollout::finished_cells).cloned().collect();
        let outcome = self.finish(now)?.stack_sets.pop().ok_or_else(|| Problem::internal("a rollback has no set"))?;
        Ok(RolledBack { outcome, deployed })
    }

    /// An error means that no set or service was written.
    pub fn finish(self, now: Now) -> Result<Outcome, Problems> {
        Problems::check(self.failed_uploads)?;
        let (stack_sets, warnings): (Vec<_>, Vec<_>) = self.sets.into_iter().map(SetRollout::finish).unzip();
        let is_new = |notice: &Notice| {
            // The plan said that it might come to this, and the outcome says that it has.
            notice.code == WarningCode::RollbackBlocked
                || !self.known_warnings.contains(&(notice.code, notice.subject.clone()))
        };
        Ok(Outcome {
            stack_sets,
            ecs_services: self.services,
            warnings: warnings.into_iter().flatten().filter(is_new).collect(),
            elapsed_seconds: now.elapsed.saturating_sub(self.began).as_secs(),
        })
    }
}

fn begin_set(input: &RolloutInput<'_>, index: usize, draft: &mut SetDraft) -> Result<SetRollout, Problem> {
    let planned = draft.planned.take().ok_or_else(|| Problem::internal("a set is applied before it is planned"))?;
    let (desired, observed) = (draft.resolved()?, draft.reading.observed.as_ref());
    let (directory, options) = (input.directory, &input.run.request.options);
    audit_set(&AuditInput {
        desired,
        observed,
        directory,
        options,
        shown: &planned.plan,
        planned: &planned,
        is_first: true,
    })?;
    let (loads, has_outdated_stacks) = (Load::of_each(&planned), planned.has_outdated_stacks);
    let pace = Pace::new(&planned.plan.preferences, &loads);
    let countdown = Countdown::new(&planned, &loads, Timings::of(&draft.reading));
    let agenda = Agenda::new(&planned, loads);
    let state = SetState {
        run: input.run.clone(),
        desired: desired.clone(),
        directory: directory.clone(),
        read_at: input.read_at,
        footprint: Footprint::of(&planned),
        way_back: planned.way_back.clone(),
        ledger: Ledger::new(Approval::for_run(planned), pace),
        lookout: Lookout::new(observed),
        watch: None,
        events: Vec::new(),
    };
    Ok(SetRollout::new(index, state, (agenda, countdown), Sender::new(input.nonce, draft.name()), has_outdated_stacks))
}
