//! What stands behind the Ansible module `stackfleet.aws.cloudformation_stack_set`: one request in, one reply out.
//!
//! Internal to stackfleet: this API may change in any release.

mod connection;
mod deadline;
mod describe;
mod protocol;
mod translate;
mod verdict;
mod wording;

use std::io::Read;
use std::sync::Arc;

use serde_json::json;
use stackfleet_aws::Aws;
use stackfleet_checks::Programs;
use stackfleet_core::diagnostic::{Problem, Problems};
use stackfleet_core::plan::{Plan, guard_refusals};
use stackfleet_engine::{Engine, Host};
use stackfleet_view::{Style, plan_text};

use self::deadline::Deadline;
use self::describe::describe;
use self::protocol::Invocation;
pub use self::protocol::Reply;
use self::translate::Job;
use self::verdict::Verdict;
use self::wording::{warning, wording};

/// Reads one request to its end and carries it out. Every failure is told in the reply.
pub async fn answer(request: impl Read) -> Reply {
    let mut reply = Reply::new();
    if let Err(problems) = try_answer(request, &mut reply).await {
        reply.conclude(Verdict::failure(&problems.worded(wording)));
    }
    reply
}

async fn try_answer(request: impl Read, reply: &mut Reply) -> Result<(), Problems> {
    let text = std::io::read_to_string(request)
        .map_err(|error| Problem::new(format!("cannot read the module's request: {error}")))?;
    let invocation = Invocation::parse(&text)?;
    let job = translate::job(&invocation.task)?;
    if invocation.connection.validate_certs == Some(false) {
        reply.warnings.push(connection::ALWAYS_VALIDATED.to_owned());
    }
    let deadline = Deadline::start(job.timeout);
    let aws = deadline.connecting(Aws::connect(connection::connection(&invocation.connection)?)).await??;
    let result = perform(&invocation, &job, &aws, &deadline, reply).await;
    if invocation.connection.debug_botocore_endpoint_logs {
        reply.set("resource_actions", Vec::from_iter(aws.actions()));
    }
    result
}

async fn perform(
    invocation: &Invocation,
    job: &Job,
    aws: &Aws,
    deadline: &Deadline,
    reply: &mut Reply,
) -> Result<(), Problems> {
    let checks = Arc::new(Programs::quoting_failures());
    let host = Host { timeout: deadline.left(), checks: Some(checks.clone()), ..Host::default() };
    let engine = Engine::new(Arc::new(aws.clone()), host);
    let prepared = match invocation.check_mode {
        true => engine.plan(&job.request).await?,
        false => engine.plan_when_idle(&job.request).await?,
    };
    let plan = prepared.plan().clone().worded(wording);
    show_plan(&plan, invocation.diff, reply);
    Problems::check(guard_refusals(&plan, job.consent).iter().map(Problem::from).collect())?;
    let secrets = prepared.secrets();
    checks.hide(secrets.clone());
    let set = plan.stack_sets.first().ok_or_else(|| Problem::new("the plan leaves out the set"))?;

    let outcome = if invocation.check_mode {
        reply.set("meta", Vec::<String>::new());
        reply.conclude(verdict::predicted(job, set));
        None
    } else {
        let mut outcome = engine.apply(prepared, job.consent).await?.worded(wording);
        reply.warnings.extend(outcome.warnings.iter().map(warning));
        let outcome = outcome.stack_sets.pop().ok_or_else(|| Problem::new("the outcome leaves out the set"))?;
        reply.set("failures", json!(outcome.failures));
        reply.set("rolled_back", outcome.rolled_back);
        if let Some(rollback) = &outcome.rollback {
            reply.set("rollback", json!(rollback));
        }
        reply.conclude(verdict::applied(job, set, &outcome));
        Some(outcome)
    };
    let id = outcome.as_ref().map_or(&set.stack_set_id, |outcome| &outcome.stack_set_id);
    let Some(id) = id.as_ref().filter(|_| !job.absent) else { return Ok(()) };
    match deadline.describing(describe(aws, id, outcome.as_ref(), &secrets, reply)).await {
        // The work itself is judged already.
        Err(late) => reply.warnings.push(late.to_string()),
        // The first failure is the one to mend.
        Ok(Err(problem)) if reply.failed => reply.warnings.push(problem.to_string()),
        Ok(described) => described?,
    }
    Ok(())
}

fn show_plan(plan: &Plan, diff: bool, reply: &mut Reply) {
    reply.warnings.extend(plan.warnings.iter().map(warning));
    reply.set("plan", json!(plan));
    if diff && plan.has_changes() {
        // Ansible shows the warnings and refusals by itself.
        let changes = Plan { warnings: Vec::new(), refusals: Vec::new(), ..plan.clone() };
        reply.set("diff", json!({"prepared": plan_text(&changes, Style::default())}));
    }
}

impl Reply {
    /// A later failure does not take back a change.
    fn conclude(&mut self, verdict: Verdict) {
        self.failed = verdict.failed;
        self.warnings.extend(verdict.warnings);
        self.set("msg", verdict.message);
        if verdict.changed {
            self.set("changed", true);
        }
    }
}
