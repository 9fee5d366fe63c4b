//! Does the state machine's tasks, each when the fake clock reaches its end.

use std::collections::BTreeMap;
use std::sync::Arc;
use std::time::{Duration, SystemTime};

use stackfleet_core::diagnostic::{Problem, Problems};
use stackfleet_core::model::{OperationSummary, SetName};
use stackfleet_core::planner::Planning;
use stackfleet_core::report::{Event, ServiceOutcome};
use stackfleet_core::rollout::{
    Action, Completion, Halting, Interruption, Now, Purpose, Reply, Survey, Surveyed, Task,
};

use super::applied::Applied;
use super::aws::Aws;
use super::operations::{OPERATION_TIME, template_url};
use crate::builder::join::{Prepared, prepare};
use crate::builder::names::instance_names;
use crate::builder::run::Run;

/// More than any run here takes, so that one that never ends fails its test.
const MOST_TASKS: usize = 10_000;

struct Driver {
    aws: Aws,
    prepared: Prepared,
    began: SystemTime,
}

impl Run {
    /// With no faults.
    #[track_caller]
    pub fn apply(self) -> Applied {
        self.aws().apply()
    }
}

impl Aws {
    #[track_caller]
    pub fn apply(self) -> Applied {
        self.apply_edited(|prepared| prepared)
    }

    /// An event that is to follow the planning waits for the line `run: planned`.
    #[track_caller]
    pub fn apply_edited(mut self, edit: impl FnOnce(Prepared) -> Prepared) -> Applied {
        let mut prepared = edit(prepare(&self.run).unwrap());
        self.runs += 1;
        self.note("run", "planned");
        let mut rollout = match prepared.rollout(&self.run, self.runs) {
            Ok(rollout) => rollout,
            Err(problems) => return Applied::new(self, Err(problems)),
        };
        let mut driver = Driver { began: self.time, aws: self, prepared };
        let (mut under_way, mut numbers) = (BTreeMap::new(), 0..MOST_TASKS);
        let mut tasks = rollout.begin(driver.now());
        loop {
            for task in tasks {
                under_way
                    .insert((driver.aws.time + duration(&task), numbers.next().expect("the run never ends")), task);
            }
            let Some(((end, _), task)) = under_way.pop_first() else { break };
            let completion = driver.perform(task, end);
            tasks = completion.map(|completion| rollout.handle(completion, driver.now())).unwrap_or_default();
        }
        driver.aws.assert_script_was_played();
        let now = driver.now();
        Applied::new(driver.aws, rollout.finish(now))
    }
}

fn duration(task: &Task) -> Duration {
    match task {
        Task::Act { action: Action::Pause(duration, _), .. } => *duration,
        Task::Act { action: Action::BackOff(..), .. } | Task::Upload { .. } => Duration::from_secs(1),
        Task::Act { action: Action::Await(_), .. } | Task::Follow { .. } => OPERATION_TIME,
        _ => Duration::ZERO,
    }
}

impl Driver {
    fn now(&self) -> Now {
        let Aws { time, faults, .. } = &self.aws;
        Now { time: *time, elapsed: time.duration_since(self.began).unwrap(), interruption: faults.interruption }
    }

    fn name(&self, set: usize) -> SetName {
        self.prepared.drafts[set].name().clone()
    }

    fn perform(&mut self, task: Task, end: SystemTime) -> Option<Completion> {
        // An interruption cuts every wait short.
        if self.aws.faults.interruption.is_none() {
            self.aws.time = self.aws.time.max(end);
        }
        match task {
            Task::Upload { set, .. } => {
                let name = self.name(set);
                self.aws.note(&name, "upload");
                let fails = self.aws.faults.failing_upload.as_ref() == Some(&name);
                let result = if fails { Err(Problem::new("the bucket is closed")) } else { Ok(template_url(&name)) };
                Some(Completion::Upload { set, result })
            }
            Task::UploadAsset { .. } => panic!("no template here is packaged"),
            Task::Act { set, action } => Some(Completion::Act { set, result: self.act(set, action) }),
            Task::Follow { set, operation_id, .. } => {
                let result = match self.aws.faults.interruption {
                    Some(Interruption::TimedOut) => {
                        Err(Halting::from(Interruption::TimedOut).with_operation_running(&operation_id))
                    }
                    _ => Ok(Box::new(self.aws.end(&self.name(set), &operation_id))),
                };
                Some(Completion::Follow { set, operation_id, result })
            }
            Task::UpdateService { service } => {
                let name = self.prepared.plan.ecs_services[service].name.clone();
                self.aws.note(&name, "UpdateService");
                Some(Completion::UpdateService {
                    service,
                    outcome: ServiceOutcome { name, updated: true, error: None },
                })
            }
            Task::Announce(Event::Baking { set, wave, left }) => {
                self.aws.note(set, format!("bake {wave} for {} s", left.as_secs()));
                None
            }
            Task::Stop { set } => {
                let name = self.name(set);
                self.aws.stop_all(&name);
                None
            }
            Task::TimeLeft(left) => {
                self.aws.estimates.push((self.now().elapsed, left));
                None
            }
            Task::Announce(_) | Task::RememberOverrides { .. } | Task::ReadFailures { .. } => None,
            Task::Watch { .. } | Task::EndWatch { .. } | Task::RollBack { .. } => {
                panic!("only the simulator has {task:?}")
            }
        }
    }

    fn act(&mut self, set: usize, action: Action) -> Result<Reply, Halting> {
        let (name, now, aws) = (&self.name(set), self.now(), &mut self.aws);
        Ok(match action {
            Action::Await(operations) => {
                aws.end_rivals(name, &operations);
                now.check_interrupted().map(|()| Reply::Waited)?
            }
            Action::Pause(..) | Action::BackOff(..) => now.check_interrupted().map(|()| Reply::Waited)?,
            Action::ReadHead { .. } => Reply::Head(aws.run.head(name).map(Box::new)),
            Action::ReadReach(ids) => {
                let results = &aws.set(name).results;
                Reply::Reach(
                    ids.iter()
                        .map(|id| results.get(id).into_iter().flatten().map(|(cell, _)| cell.clone()).collect())
                        .collect(),
                )
            }
            Action::ReadMembers(ous) => {
                Reply::Members(ous.into_iter().map(|ou| (ou.clone(), aws.run.organization.0.members(&ou))).collect())
            }
            Action::Survey(survey) => Reply::Surveyed(self.survey(set, *survey)?),
            Action::Write { id, write, preferences } => {
                aws.write(name, &id, *write, preferences).map_or_else(Reply::TurnedDown, Reply::Accepted)
            }
            Action::FindWrite(id) if aws.running.contains_key(&id) => Reply::Accepted(Some(id)),
            Action::FindWrite(_) => Reply::NotFound,
            Action::DescribeOperations(ids) => {
                let is_asked = |entry: &&OperationSummary| ids.contains(&entry.id);
                Reply::Operations(aws.set(name).observed.history.iter().filter(is_asked).cloned().collect())
            }
            Action::ReadResults(id) => Reply::Cells(aws.set(name).results[&id].keys().cloned().collect()),
            Action::ReadAlarms(_) => panic!("only the simulator has alarms"),
            Action::Check(check) => {
                aws.note(name, format!("{} {}", check.command.join(" "), instance_names(&check.cells)));
                let fails = check.cells.iter().any(|cell| aws.faults.unhealthy.contains(cell));
                Reply::Checked(if fails { Err("it exited with 1".into()) } else { Ok(()) })
            }
        })
    }

    fn survey(&mut self, set: usize, Survey { head, doubts, purpose }: Survey) -> Result<Surveyed, Problems> {
        let name = self.name(set);
        if let Purpose::PlanAgain { reason, .. } = &purpose {
            self.aws.note(&name, format!("plan again {reason:?}"));
        }
        let mut listed = self.aws.run.clone();
        if let (Some((cells, times @ 1..)), Some(set)) = (self.aws.stale.get_mut(&name), listed.deployed.get_mut(&name))
        {
            (set.observed.cells, *times) = (cells.clone(), *times - 1);
        }
        let Prepared { run, directory, drafts, .. } = &mut self.prepared;
        if !doubts.accounts.is_empty() || !doubts.operations.is_empty() {
            *directory = Arc::new(listed.organization.0.clone());
        }
        let mut stand_in = purpose.begin(&mut drafts[set], head);
        let draft = stand_in.as_mut().unwrap_or(&mut drafts[set]);
        listed.list_instances(&mut draft.reading);
        loop {
            match purpose.work_out(run, directory, draft)? {
                Planning::Done(surveyed) => return Ok(surveyed),
                Planning::NeedsReading => listed.meet_needs(std::slice::from_mut(draft)),
            }
        }
    }
}
