//! Operations that are resent, overlap, queue or are stopped.

use stackfleet_core::diagnostic::Problem;
use stackfleet_core::model::{ErrorKind, OperationStatus, Preferences};
use stackfleet_core::plan::{Call, DefinitionCall, TemplateCall};

use super::{FIRST, Probe, SECOND};
use crate::probe_set::{answer, arguments};
use crate::questions::Question::*;
use crate::reading::describe_answer;
use crate::template::LEVEL;

const TOO_QUICK: &str = "the operation ended before the next request could meet it";

impl Probe<'_> {
    /// Sends `call`, again while it runs, and again once it has ended. Gives its id.
    pub(super) async fn resent_operation(&mut self, call: &Call) -> Result<String, Problem> {
        let id = self.probe_set.start(call).await?;
        let while_running = self.probe_set.attempt(&id, call, &Preferences::default()).await?;
        self.probe_set.succeed(&id).await?;
        let ended = self.probe_set.operation(&id).await?;
        let afterwards = self.probe_set.attempt(&id, call, &Preferences::default()).await?;
        let observed =
            format!("at once: {}; afterwards: {}", describe_answer(&while_running), describe_answer(&afterwards));
        self.answers.record(Resend, while_running.is_ok() && afterwards.is_ok(), &observed);
        let is_known = [while_running, afterwards].iter().all(|answer| match answer {
            Ok(answered) => *answered == id,
            Err(error) => matches!(error.kind, ErrorKind::Busy | ErrorKind::AlreadyExists),
        });
        let now = self.probe_set.operation(&id).await?;
        let ran_once = (now.status, now.created, now.ended) == (ended.status, ended.created, ended.ended);
        self.answers.record(ResentOperationRunsOnce, is_known && ran_once, observed);
        self.probe_set.finish(&id).await?;
        Ok(id)
    }

    pub(super) async fn stop_of_finished_operation(&mut self, id: &str) -> Result<(), Problem> {
        let stopped = answer(self.probe_set.cloud.stop(self.probe_set.set(), id).await)?;
        self.answers.record(RefusesStopOfFinishedOperation, stopped.is_err(), describe_answer(&stopped));
        Ok(())
    }

    pub(super) async fn drift_detection(&mut self) -> Result<(), Problem> {
        let drift = self.probe_set.start(&Call::DetectDrift).await?;
        let update = self.update_instances(&[FIRST], None);
        let update = self.probe_set.attempt(&self.probe_set.new_id(), &update, &Preferences::default()).await?;
        let observed = describe_answer(&update);
        match update {
            Err(error) if error.kind == ErrorKind::Busy => self.answers.record(DriftDetectionBlocks, true, observed),
            Err(error) => return Err(error.into()),
            Ok(update) => {
                if !self.probe_set.operation(&drift).await?.status.is_final() {
                    self.answers.record(DriftDetectionBlocks, false, observed);
                }
                self.probe_set.succeed(&update).await?;
            }
        }
        self.answers.skip(&[DriftDetectionBlocks], TOO_QUICK);
        self.probe_set.finish(&drift).await.map(drop)
    }

    /// Needs managed execution. Each state is confirmed after the reading that depends on it.
    pub(super) async fn queue(&mut self) -> Result<(), Problem> {
        let first = self.probe_set.start(&self.update_instances(&[FIRST], Some(&[(LEVEL, "first")]))).await?;
        let second = self.probe_set.start(&self.update_instances(&[SECOND], Some(&[(LEVEL, "second")]))).await?;
        let is_waiting = self.is_queued(&second).await?;
        if self.probe_set.operation(&first).await?.status == OperationStatus::Running {
            let observed =
                format!("while one ran, the other {}", if is_waiting { "was queued" } else { "had started" });
            self.answers.record(RunsDisjointOperationsTogether, !is_waiting, observed);
        }

        let parameters = arguments(&[(LEVEL, "queued")]);
        let definition = DefinitionCall { parameters, ..self.definition(TemplateCall::Previous) };
        let third = self.probe_set.start(&Call::UpdateSet { definition, address: None }).await?;
        let level = self.probe_set.definition().await?.parameters.remove(LEVEL).flatten().unwrap_or_default();
        if self.is_queued(&third).await? {
            self.answers.record(QueuedUpdateIsVisible, level == "queued", format!("the set shows {LEVEL}={level}"));
            let stopped = answer(self.probe_set.cloud.stop(self.probe_set.set(), &third).await)?;
            self.answers.record(CanStopQueuedOperation, stopped.is_ok(), describe_answer(&stopped));
        }
        self.answers.skip(&[RunsDisjointOperationsTogether, QueuedUpdateIsVisible, CanStopQueuedOperation], TOO_QUICK);
        for id in [first, second, third] {
            self.probe_set.finish(&id).await?;
        }
        Ok(())
    }

    async fn is_queued(&self, id: &str) -> Result<bool, Problem> {
        Ok(self.probe_set.operation(id).await?.status == OperationStatus::Queued)
    }
}
