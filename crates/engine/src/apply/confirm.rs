//! Reading AWS again at the end, since an operation's success does not prove that the cells are as declared.

use stackfleet_core::planner::{Part, Planned};
use stackfleet_core::report::HaltKind;
use stackfleet_core::words::{count, some_of};
use stackfleet_core::{Cell, CellGroup, CellStatus, Notice, Options, Problem, partition};

use super::rollout::Rollout;
use crate::waiting::Stop;

/// Listings may lag behind an operation's end, so a mismatch is read this often before it is believed.
const READS: u32 = 5;

/// The warnings that an apply can bring to light.
const NEW_FACTS: [&str; 3] = ["suspended_account", "inoperable", "set_kept"];

impl Rollout<'_> {
    pub async fn confirm(&mut self) -> Result<(), Stop> {
        let halt = self.outcome.halt.as_ref().map(|halt| halt.kind);
        if halt
            .is_some_and(|kind| !matches!(kind, HaltKind::ToleranceExceeded | HaltKind::GateFailed | HaltKind::Stopped))
        {
            return Ok(());
        }
        let asked = &self.run.request.options;
        let options = Options {
            no_waves: true,
            redeploy: false,
            resend_hidden: false,
            detach_stuck: false,
            refresh_full: false,
            ..asked.clone()
        };
        let mut attempt = 0;
        loop {
            attempt += 1;
            self.read_set(attempt == READS, attempt > 1).await?;
            self.fleet.resolve_again(&options)?;
            let planned = self.engine.plan_fleet(self.run, &mut self.fleet, &options, None, false).await?;
            self.outcome.stack_set_id = planned.plan.stack_set_id.clone();
            self.outcome.remaining = self.remaining(&planned);
            self.warnings =
                planned.warnings.iter().filter(|notice| NEW_FACTS.contains(&&*notice.code)).cloned().collect();
            match self.leftover(&planned) {
                Some(_) if halt.is_none() && attempt < READS => self.engine.back_off(attempt).await?,
                Some(problem) => return Err(Stop::new(HaltKind::NotConverged, problem)),
                None => return Ok(()),
            }
        }
    }

    /// A new plan's changes, less the cells that failed or were detached on request.
    fn remaining(&self, planned: &Planned) -> Vec<CellGroup> {
        let detached = &self.approval.detached;
        let rest = |group: &CellGroup| {
            let cells: Vec<Cell> =
                group.cells().filter(|cell| !self.failed.contains_key(cell) && !detached.contains(cell)).collect();
            (!cells.is_empty()).then(|| CellGroup { count: cells.len(), rectangles: partition(&cells), ..*group })
        };
        planned.plan.changes().filter_map(rest).collect()
    }

    fn leftover(&self, planned: &Planned) -> Option<Problem> {
        let remaining = &self.outcome.remaining;
        let hint = "someone else may be at work on the set, or an account has joined or moved; run plan to review it, then apply again";
        if !planned.plan.definition_changes.is_empty() {
            let fields = some_of(planned.plan.definition_changes.iter().map(|change| &change.field));
            return Some(Problem::new(format!("the set's definition is not as declared ({fields})")).hint(hint));
        }
        if !remaining.is_empty() {
            let cells = count(remaining.iter().map(|group| group.count).sum(), "instance");
            let examples = some_of(
                remaining
                    .iter()
                    .flat_map(|group| group.cells().map(|cell| format!("{cell} ({})", group.cause.describe()))),
            );
            return Some(
                Problem::new(format!(
                    "this run leaves {cells} not as declared, and does no work beyond its plan: {examples}"
                ))
                .hint(hint),
            );
        }
        let step = planned.steps.iter().find(|step| step.cells.is_empty() && self.failed.is_empty())?;
        Some(
            Problem::new(format!("a new plan would still call {}: {}", step.operation.api, step.operation.reason))
                .hint(hint),
        )
    }

    pub fn warn_of_halted_rollout(&mut self) {
        let Some(observed) = self.fleet.observed() else { return };
        let was_sent = self
            .plan
            .definition_changes
            .iter()
            .any(|change| change.field == "template" || change.field.starts_with("parameters."))
            && !self.approval.allows(Part::Definition);
        let is_partial = was_sent
            || observed.cells.values().any(|state| state.status == CellStatus::Outdated && state.stack_id.is_some());
        if self.outcome.halt.is_some()
            && is_partial
            && self.fleet.desired.owns_definition()
            && observed.definition.auto_deployment.enabled
        {
            self.warnings.push(Notice {
                code: "halted_with_auto_deployment".into(),
                subject: self.name().to_string(),
                message: "the rollout has halted, but auto-deployment gives the new definition to any account that joins; finish it or roll it back".into(),
            });
        }
    }
}
