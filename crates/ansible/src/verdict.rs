//! Whether a task changed anything, and whether it failed.

use stackfleet_core::diagnostic::{Problem, Problems, count};
use stackfleet_core::model::Rectangle;
use stackfleet_core::plan::{Counts, SetAction, SetPlan};
use stackfleet_core::report::{Ending, SetOutcome};

use super::translate::Job;

#[derive(Default)]
pub struct Verdict {
    pub changed: bool,
    pub failed: bool,
    pub message: String,
    pub warnings: Vec<String>,
}

impl Verdict {
    pub fn failure(problems: &Problems) -> Self {
        Self { failed: true, message: problems.to_string(), ..Self::default() }
    }
}

/// For check mode.
pub fn predicted(job: &Job, plan: &SetPlan) -> Verdict {
    let changed = plan.action != SetAction::None;
    Verdict { changed, ..as_planned(job, plan, plan.instances, "would be") }
}

/// As in community.aws, a task passes with failures that it tolerates, or with its last operation still running.
pub fn applied(job: &Job, plan: &SetPlan, outcome: &SetOutcome) -> Verdict {
    let problems = Problems(outcome.problems());
    let done = as_planned(job, plan, outcome.instances, "was");
    let with_warnings = |message| Verdict {
        message,
        warnings: problems.0.iter().map(Problem::to_string).collect(),
        ..Verdict::default()
    };
    let verdict = match outcome.ending(plan) {
        Ending::Converged => done,
        Ending::FailuresTolerated if !job.absent => with_warnings(done.message),
        // With waves, the last gate has yet to open.
        Ending::LastOperationRunning if !job.absent && plan.waves.is_empty() => {
            with_warnings(format!("Stack set {} has its last operation still running", job.name))
        }
        _ => Verdict::failure(&Problems(problems.0.iter().cloned().chain(rollback(outcome)).collect())),
    };
    Verdict { changed: !outcome.operations.is_empty(), ..verdict }
}

fn rollback(outcome: &SetOutcome) -> Option<Problem> {
    let rollback = outcome.rollback.as_ref()?;
    let left = count(rollback.still_changed.iter().map(Rectangle::size).sum(), "instance");
    Some(match &rollback.problem {
        _ if outcome.rolled_back => Problem::new("the change was rolled back"),
        Some(why) => {
            Problem { message: format!("the rollback left the change in {left}: {}", why.message), ..why.clone() }
        }
        None => {
            Problem::new(format!("the rollback left the change in {left}")).hint("the result's `rollback` has them")
        }
    })
}

fn as_planned(job: &Job, plan: &SetPlan, done: Counts, is: &str) -> Verdict {
    let name = &job.name;
    let message = match plan.action {
        SetAction::None if plan.stack_set_id.is_none() => format!("Stack set {name} does not exist"),
        SetAction::None | SetAction::Update if job.absent => {
            return Verdict::failure(&not_emptied(job, plan, is).into());
        }
        SetAction::None => format!("Stack set {name} needs no change"),
        SetAction::Create => format!("Stack set {name} {is} created{}", instances(done)),
        SetAction::Update => format!("Stack set {name} {is} updated{}", instances(done)),
        SetAction::Delete => format!("Stack set {name} {is} deleted{}", instances(done)),
    };
    Verdict { message, ..Verdict::default() }
}

fn instances(done: Counts) -> String {
    let counts = [(done.create, "created"), (done.update, "updated"), (done.delete, "deleted")];
    let parts = counts.iter().filter(|(number, _)| *number > 0);
    let parts: Vec<String> = parts.map(|(number, verb)| format!("{} {verb}", count(*number, "instance"))).collect();
    if parts.is_empty() { String::new() } else { format!(": {}", parts.join(", ")) }
}

fn not_emptied(job: &Job, plan: &SetPlan, is: &str) -> Problem {
    let deleted = plan.instances.delete;
    Problem::new(format!(
        "stack set {} {is} left in place, with {} ({deleted} deleted)",
        job.name,
        count(plan.present.saturating_sub(deleted), "instance")
    ))
    .hint("select them too, or add `purge_instances: true`; for those that are stuck, add `detach_stuck: true`")
}
