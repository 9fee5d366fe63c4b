//! Creating, overriding and deleting cells.

use stackfleet_core::diagnostic::Problem;
use stackfleet_core::model::{CloudError, ErrorKind, Preferences};
use stackfleet_core::plan::{Arguments, Call};

use super::{FIRST, Probe, SECOND};
use crate::probe_set::arguments;
use crate::questions::Question::{self, *};
use crate::reading::{Reading, describe_answer};
use crate::template::{EXTRA, LEVEL, TOKEN};

const OVERRIDES: &[(&str, &str)] = &[(LEVEL, "overridden"), (EXTRA, "overridden"), (TOKEN, "not-a-secret")];

impl Probe<'_> {
    pub(super) async fn first_cells(&mut self) -> Result<(), Problem> {
        let create = Call::CreateInstances { address: self.address(&[FIRST]), overrides: arguments(OVERRIDES) };
        let id = self.resent_operation(&create).await?;
        let cell = self.probe_set.cell_once(&self.cell(FIRST), Reading::is_current).await?;
        self.answers.record(MasksHiddenOverrides, cell.value(TOKEN).is_none(), cell.describe_overrides());
        self.stop_of_finished_operation(&id).await?;

        let too_wide = self.update_instances(&[FIRST, SECOND], None);
        self.ask_if_refused(RefusesUpdateOfMissingCell, &too_wide, &Preferences::default()).await?;

        let create = Call::CreateInstances { address: self.address(&[SECOND]), overrides: Arguments::new() };
        let both_regions = Preferences { region_order: self.site.regions.to_vec(), ..Preferences::default() };
        match self.ask_if_refused(StrictRegionOrder, &create, &both_regions).await? {
            Some(id) => self.probe_set.succeed(&id).await,
            None => self.probe_set.run(&create).await.map(drop),
        }
    }

    /// Gives the operation's id, once it has ended, if there was one.
    async fn ask_if_refused(
        &mut self,
        question: Question,
        call: &Call,
        preferences: &Preferences,
    ) -> Result<Option<String>, Problem> {
        let answer = self.probe_set.attempt(&self.probe_set.new_id(), call, preferences).await?;
        if let Err(CloudError { kind: ErrorKind::Busy | ErrorKind::Quota | ErrorKind::AlreadyExists, problem }) = answer
        {
            // That says nothing of the question.
            return Err(problem);
        }
        self.answers.record(question, answer.is_err(), describe_answer(&answer));
        let Ok(id) = answer else { return Ok(None) };
        self.probe_set.finish(&id).await?;
        Ok(Some(id))
    }

    pub(super) async fn no_op_deployment(&mut self) -> Result<(), Problem> {
        let id = self.probe_set.run(&self.update_instances(&[FIRST], None)).await?;
        let cell = self.probe_set.settled_cell(&self.cell(FIRST)).await?;
        self.answers.record(LastOperationMovesOnNoOp, cell.carries(&id), cell.describe_last_operation(&id));
        let is_kept = OVERRIDES.iter().all(|(key, _)| cell.overrides.contains_key(*key));
        self.answers.record(OmittedOverridesAreKept, is_kept, cell.describe_overrides());
        Ok(())
    }

    pub(super) async fn changed_overrides(&mut self) -> Result<(), Problem> {
        let id = self.probe_set.run(&self.update_instances(&[FIRST], Some(&[(LEVEL, "replaced")]))).await?;
        let is_replaced = |cell: &Reading| cell.value(LEVEL) == Some("replaced") && !cell.overrides.contains_key(TOKEN);
        let cell = self.probe_set.cell_once(&self.cell(FIRST), |cell| is_replaced(cell) && cell.carries(&id)).await?;
        self.answers.record(OverridesAreReplaced, is_replaced(&cell), cell.describe_overrides());
        self.answers.record(CellCarriesOperationId, cell.carries(&id), cell.describe_last_operation(&id));

        self.probe_set.run(&self.update_instances(&[FIRST], Some(&[]))).await?;
        let is_cleared = |cell: &Reading| !cell.overrides.contains_key(LEVEL);
        let cell = self.probe_set.cell_once(&self.cell(FIRST), is_cleared).await?;
        self.answers.record(EmptyOverridesClear, is_cleared(&cell), cell.describe_overrides());

        let lagging = self.probe_set.lagging_reads();
        self.answers.record(InstanceReadsCanLag, lagging > 0, format!("reads that had to be repeated: {lagging}"));
        Ok(())
    }

    pub(super) async fn delete_of_missing_cell(&mut self) -> Result<(), Problem> {
        let delete = |regions| Call::DeleteInstances { address: self.address(regions), retain_stacks: false };
        let (exact, too_wide) = (delete(&[SECOND]), delete(&[FIRST, SECOND]));
        self.probe_set.run(&exact).await?;
        self.ask_if_refused(RefusesDeleteOfMissingCell, &too_wide, &Preferences::default()).await.map(drop)
    }
}
