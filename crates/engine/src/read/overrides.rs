//! Learning cells' overrides: from the cache, from operation ids, and only then by a call each.

use std::collections::BTreeSet;
use std::sync::Arc;

use stackfleet_core::model::{Cell, CellStatus, Detail, ObservedCell, ObservedSet, SetName, Values};
use stackfleet_core::reading::{
    OLDER_OPERATIONS, OverrideScope, PAGE, RECENT_OPERATIONS, doubtful_operations, infer_overrides,
    needs_older_history, sample_cells,
};
use stackfleet_core::resolve::DesiredSet;
use stackfleet_core::rollout::Wait;

use super::fan_out::fan_out;
use super::set::{LAG_PAUSES, forget_hidden};
use crate::cache::shows_hidden;
use crate::clock::logged_sleep;
use crate::cloud::CloudResult;
use crate::session::Session;

/// Describing no more cells than this beats listing the results of an operation, which may have had 100,000.
const FEW_CELLS: usize = 30;

pub(super) struct OverrideReader<'a> {
    pub session: &'a Session,
    pub set: &'a SetName,
    /// Without it there is less to guess from, and every cell is in scope.
    pub desired: Option<&'a DesiredSet>,
    pub scope: &'a OverrideScope,
}

impl OverrideReader<'_> {
    pub async fn read(&self, observed: &mut ObservedSet) -> CloudResult<()> {
        self.session.cache.forget_hidden(&observed.definition.id, |key| self.is_hidden(observed, key));
        self.session.cache.fill(observed);
        let mut learned = self.check_doubtful_ids(observed).await?;
        infer_overrides(self.desired, observed);
        let history_may_be_cut = (RECENT_OPERATIONS..OLDER_OPERATIONS).contains(&observed.history.len());
        if history_may_be_cut && self.unread(observed).len() > OLDER_OPERATIONS / PAGE && needs_older_history(observed)
        {
            self.read_older_history(observed).await?;
            learned.extend(self.check_doubtful_ids(observed).await?);
            infer_overrides(self.desired, observed);
        }
        let unproven = self.unread(observed);
        let samples = sample_cells(self.desired, observed, &unproven);
        learned.extend(unproven);
        if !samples.is_empty() {
            self.describe_cells(observed, samples).await?;
            infer_overrides(self.desired, observed);
        }
        self.describe_cells(observed, self.unread(observed)).await?;
        self.remember(observed, learned);
        Ok(())
    }

    /// Trusts neither the cache nor the ids.
    pub async fn describe_all(&self, observed: &mut ObservedSet) -> CloudResult<()> {
        self.session.cache.forget_hidden(&observed.definition.id, |key| self.is_hidden(observed, key));
        let cells = self.unread(observed);
        self.describe_cells(observed, cells.clone()).await?;
        self.remember(observed, cells);
        Ok(())
    }

    /// By AWS's template, or by the one that is about to replace it.
    fn is_hidden(&self, observed: &ObservedSet, key: &str) -> bool {
        observed.definition.hides(key) || self.desired.is_some_and(|desired| desired.is_hidden(key))
    }

    fn unread(&self, observed: &ObservedSet) -> Vec<Cell> {
        let is_needed = |cell, state| self.desired.is_none_or(|desired| self.scope.covers(desired, cell, state));
        let unread = observed.cells.iter().filter(|(cell, state)| state.overrides.is_none() && is_needed(cell, state));
        unread.map(|(cell, _)| cell.clone()).collect()
    }

    fn remember(&self, observed: &ObservedSet, cells: Vec<Cell>) {
        let entry = |cell: Cell| {
            let state = observed.cells.get(&cell).filter(|state| state.status == CellStatus::Current)?;
            let overrides =
                state.overrides.clone().filter(|values| !shows_hidden(values, |key| self.is_hidden(observed, key)))?;
            Some((cell, (state.last_operation.clone()?, overrides)))
        };
        self.session.cache.add(&observed.definition.id, cells.into_iter().filter_map(entry).collect());
    }

    /// An id proves nothing of a cell that its operation did not deploy, so those are described: all, if the results cannot
    /// be read. Gives the cells that were in doubt, whose overrides are worth keeping in the cache.
    async fn check_doubtful_ids(&self, observed: &mut ObservedSet) -> CloudResult<Vec<Cell>> {
        let mut checked = Vec::new();
        for (operation, mut cells) in doubtful_operations(observed) {
            checked.extend(cells.iter().cloned());
            if cells.len() > FEW_CELLS
                && let Ok(results) = self.session.cloud.list_results(self.set.as_str(), &operation.id, None).await
            {
                let succeeded = results.into_iter().filter(|result| result.status == Detail::Succeeded);
                let succeeded: BTreeSet<Cell> = succeeded.map(|result| result.cell).collect();
                cells.retain(|cell| !succeeded.contains(cell));
            }
            self.describe_cells(observed, cells).await?;
        }
        Ok(checked)
    }

    /// Adds only older operations: a newer one must stay unknown, since the cells were listed before it.
    async fn read_older_history(&self, observed: &mut ObservedSet) -> CloudResult<()> {
        let longer = self.session.cloud.list_operations(self.set.as_str(), OLDER_OPERATIONS).await?;
        let oldest = observed.history.last().map(|entry| entry.id.clone());
        observed.history.extend(longer.into_iter().skip_while(|entry| Some(&entry.id) != oldest.as_ref()).skip(1));
        Ok(())
    }

    async fn describe_cells(&self, observed: &mut ObservedSet, cells: Vec<Cell>) -> CloudResult<()> {
        let mut distinct: BTreeSet<Arc<Values>> = BTreeSet::new();
        // In batches, so that only the distinct answers stay in memory.
        for batch in cells.chunks(10 * PAGE) {
            let answers = fan_out(batch.to_vec(), |cell| self.describe_listed_cell(cell, observed)).await?;
            for (cell, answer) in batch.iter().zip(answers) {
                let Some((mut state, mut values)) = answer else {
                    observed.cells.remove(cell);
                    continue;
                };
                forget_hidden(&mut values, observed.template.as_deref());
                let shared = distinct.get(&values).cloned().unwrap_or_else(|| Arc::new(values));
                distinct.insert(shared.clone());
                state.overrides = Some(shared);
                if let Some(listed) = observed.cells.get_mut(cell) {
                    let same_operation =
                        listed.last_operation.take().filter(|id| Some(id) == state.last_operation.as_ref());
                    state.last_operation = same_operation.or(state.last_operation);
                    *listed = state;
                }
            }
        }
        Ok(())
    }

    /// One of the two reads may lag, so an answer that the listing contradicts is believed only in the end.
    async fn describe_listed_cell(
        &self,
        cell: Cell,
        observed: &ObservedSet,
    ) -> CloudResult<Option<(ObservedCell, Values)>> {
        let listed = observed.cells.get(&cell).map(|state| (state.detail, &state.last_operation));
        for pause in LAG_PAUSES {
            let answer = self.session.cloud.describe_cell(self.set.as_str(), &cell).await?;
            if observed.running().is_some()
                || answer.as_ref().map(|(state, _)| (state.detail, &state.last_operation)) == listed
            {
                return Ok(answer);
            }
            logged_sleep(self.set.as_str(), pause, Wait::ListingLag).await;
        }
        self.session.cloud.describe_cell(self.set.as_str(), &cell).await
    }
}
