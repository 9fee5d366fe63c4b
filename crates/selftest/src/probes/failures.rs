//! Cells that fail or are cancelled. A missing execution role fails them before any stack is made.

use stackfleet_core::diagnostic::Problem;
use stackfleet_core::model::{Detail, OperationStatus, Preferences};
use stackfleet_core::plan::{Call, TemplateCall};

use super::{FIRST, Probe, SECOND, self_managed};
use crate::probe_set::arguments;
use crate::questions::Question::*;
use crate::reading::Reading;
use crate::template::{self, LEVEL};

pub const MISSING_ROLE: &str = "stackfleet-selftest-missing-role";

impl Probe<'_> {
    pub(super) async fn failures(self) -> Result<(), Problem> {
        let mut definition = self.definition(TemplateCall::Body(template::first().into()));
        definition.access.execution_role_name = Some(MISSING_ROLE.to_owned());
        self.probe_set.create(&self_managed(definition)).await?;

        if self.create_both("first").await?.1 != OperationStatus::Failed {
            let questions = [FailedCreateIsListed, FailedCellTakesOverrides, LastOperationMovesWhenCancelled];
            self.answers.skip(&questions, &format!("no instance failed for want of the role {MISSING_ROLE}"));
            return Ok(());
        }
        // Only a second try shows whether an id moves, since a new cell can carry no other than its creator's.
        let (id, _) = self.create_both("second").await?;
        let failed = self.probe_set.settled_cell(&self.cell(FIRST)).await?;
        self.answers.record(FailedCreateIsListed, !failed.is_current(), failed.describe_status());
        self.answers.record(
            FailedCellTakesOverrides,
            failed.value(LEVEL) == Some("second"),
            failed.describe_overrides(),
        );

        let is_cancelled = |reading: &Reading| reading.cell.detail == Detail::Cancelled;
        let other = self.probe_set.cell_once(&self.cell(SECOND), is_cancelled).await?;
        if is_cancelled(&other) {
            self.answers.record(
                LastOperationMovesWhenCancelled,
                other.carries(&id),
                other.describe_last_operation(&id),
            );
        }
        self.answers.skip(&[LastOperationMovesWhenCancelled], &other.describe_status());
        Ok(())
    }

    async fn create_both(&self, level: &str) -> Result<(String, OperationStatus), Problem> {
        let overrides = arguments(&[(LEVEL, level)]);
        let create = Call::CreateInstances { address: self.address(&[FIRST, SECOND]), overrides };
        let in_order = Preferences { region_order: self.site.regions.to_vec(), ..Preferences::default() };
        let id = self.probe_set.attempt(&self.probe_set.new_id(), &create, &in_order).await??;
        let status = self.probe_set.finish(&id).await?.status;
        Ok((id, status))
    }
}
