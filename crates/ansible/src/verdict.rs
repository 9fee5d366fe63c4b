//! Whether a task changed anything, and whether it failed.

use stackfleet_core::report::{HaltKind, SetOutcome};
use stackfleet_core::words::count;
use stackfleet_core::{Counts, OperationStatus, Problem, Problems, SetAction, SetPlan};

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

pub fn applied(job: &Job, plan: &SetPlan, outcome: &SetOutcome) -> Verdict {
    let problems = Problems(outcome.problems());
    let verdict = if outcome.succeeded() {
        as_planned(job, plan, outcome.instances, "was")
    } else if !job.absent && is_only_a_warning(plan, outcome) {
        let warnings = problems.0.iter().map(Problem::to_string).collect();
        let message = match outcome.halt {
            Some(_) => format!("Stack set {} has its last operation still running", job.name),
            None => as_planned(job, plan, outcome.instances, "was").message,
        };
        Verdict { message, warnings, ..Verdict::default() }
    } else {
        Verdict::failure(&problems)
    };
    Verdict { changed: !outcome.operations.is_empty(), ..verdict }
}

/// As in community.aws, a task passes with failures that it tolerates, or with its last operation still running.
fn is_only_a_warning(plan: &SetPlan, outcome: &SetOutcome) -> bool {
    let none_failed = outcome.operations.iter().all(|operation| operation.status != OperationStatus::Failed);
    none_failed
        && outcome
            .halt
            .as_ref()
            .is_none_or(|halt| halt.kind == HaltKind::TimedOut && outcome.operations.len() >= plan.operations.len())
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
