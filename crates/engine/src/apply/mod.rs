//! Carrying out a plan: every set's deletes, dependents first, and then every set's deployments, dependencies first.

mod confirm;
mod freshness;
mod gates;
mod rollout;
mod services;
mod step;

use futures::future::{join, join_all};
use stackfleet_core::call::MAX_INLINE_TEMPLATE_BYTES;
use stackfleet_core::dependencies::Dependencies;
use stackfleet_core::digest::Digest;
use stackfleet_core::guard::{self, Consent};
use stackfleet_core::planner::Phase;
use stackfleet_core::report::Outcome;
use stackfleet_core::{Problem, Problems, Request, SetName};
use tokio::sync::watch;

use self::rollout::Rollout;
use crate::Engine;
use crate::fleet::place_of;
use crate::prepare::{PlannedFleet, Prepared};

impl Engine {
    /// An error means that no set or service was written. An empty plan writes nothing, but its waves' checks run.
    pub async fn apply(&self, prepared: Prepared, consent: Consent) -> Result<Outcome, Problems> {
        let refusals = guard::refusals(&prepared.plan, consent);
        Problems::check(refusals.iter().map(Problem::from).chain(prepared.missing_secrets()).collect())?;
        let Prepared { plan, run, sets, directory_read } = prepared;
        let mut rollouts = Vec::new();
        for set in sets {
            let uploaded = self.upload_template(&run.request, &set).await?;
            rollouts.push(Rollout::new(self, &run, set, uploaded, directory_read));
        }
        let dependencies = Dependencies::of(&run.request.sets);
        let sets = async {
            run_phase(&mut rollouts, Phase::Delete, &dependencies).await;
            run_phase(&mut rollouts, Phase::Deploy, &dependencies).await;
        };
        let ((), ecs_services) = join(sets, self.update_services(&plan.ecs_services)).await;
        let mut outcome = Outcome { ecs_services, ..Outcome::default() };
        for rollout in rollouts {
            let (set, warnings) = rollout.finish();
            outcome.stack_sets.push(set);
            let is_new = |new: &stackfleet_core::Notice| {
                !plan.warnings.iter().any(|old| (&old.code, &old.subject) == (&new.code, &new.subject))
            };
            outcome.warnings.extend(warnings.into_iter().filter(is_new));
        }
        Ok(outcome)
    }

    /// Gives the address of a template that is too large to send inline. Its key follows from its content.
    async fn upload_template(&self, request: &Request, set: &PlannedFleet) -> Result<Option<String>, Problem> {
        let is_sent = set.planned.plan.definition_changes.iter().any(|change| change.field == "template");
        match (&set.fleet.reading.template, &request.admin.template_bucket) {
            (Some(template), Some(bucket)) if is_sent && template.body().len() > MAX_INLINE_TEMPLATE_BYTES => {
                let key = format!("stackfleet/{}.template", Digest::default().add(template.body()).hex());
                let written = self.cloud.write_object(bucket, &key, template.body()).await;
                written.map(Some).map_err(|error| error.problem.at(place_of(&set.fleet.reading.spec)))
            }
            _ => Ok(None),
        }
    }
}

/// Runs the sets side by side, each once those that must go first are through.
async fn run_phase(rollouts: &mut [Rollout<'_>], phase: Phase, dependencies: &Dependencies) {
    let verdicts: Vec<(SetName, watch::Sender<Option<bool>>)> =
        rollouts.iter().map(|rollout| (rollout.name().clone(), watch::Sender::new(None))).collect();
    let verdicts = &verdicts;
    let mut runs = Vec::new();
    for (rollout, (name, own)) in rollouts.iter_mut().zip(verdicts) {
        runs.push(async move {
            let mut failed = None;
            for (other, verdict) in verdicts {
                let (dependent, dependency) = if phase == Phase::Deploy { (name, other) } else { (other, name) };
                if dependencies.depends(dependent, dependency)
                    && !verdict
                        .subscribe()
                        .wait_for(Option::is_some)
                        .await
                        .is_ok_and(|went_well| *went_well == Some(true))
                {
                    failed.get_or_insert(other);
                }
            }
            Box::pin(rollout.run_phase(phase, failed)).await;
            own.send_replace(Some(rollout.is_going_well()));
        });
    }
    join_all(runs).await;
}
