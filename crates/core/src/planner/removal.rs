//! Finding the cells that an unfinished removal has deleted already.
//!
//! A deleted cell is in no listing, so without this a repeated run would see a canary wave with nothing in it, and go on
//! to delete the rest. AWS does keep each operation's results, and our ids say what was to follow each delete.
//!
//! Say a region is removed, with account A as the first wave. The first run deletes A's cell under an id that says "more
//! deletes follow", and A's check fails. The second run meets that id before any that ends a removal, reads its results,
//! and so puts the same gate, with the same cell, in front of the remaining deletes.

use std::collections::BTreeMap;
use std::sync::Arc;

use super::input::SetInput;
use crate::model::{Cell, Detail, OperationStatus};
use crate::operation_id::{OperationId, OperationKind, Sequel};
use crate::reading::{Need, ResultsQuery};
use crate::resolve::Deletable;

#[derive(Debug, Default)]
pub struct EarlierDeletes {
    /// Each with the operation that deleted it.
    pub(super) gone: BTreeMap<Cell, Arc<str>>,
    /// The ids say nothing of what was to follow, so the removal may have been a whole one. Its cells are then checked,
    /// but take no place in a percentage, where they would crowd out the real canaries.
    pub(super) is_doubtful: bool,
    /// Results that were needed could not be read.
    pub(super) is_incomplete: bool,
}

pub(super) fn earlier_deletes(
    input: &SetInput<'_>,
    results: &BTreeMap<ResultsQuery, Option<BTreeMap<Cell, Detail>>>,
) -> Result<EarlierDeletes, Need> {
    let mut found = EarlierDeletes::default();
    let desired = input.desired;
    let Some(observed) = input.observed.filter(|_| input.has_waves() && input.under_way().is_none()) else {
        return Ok(found);
    };
    let parsed = observed.history.iter().filter_map(|entry| Some((entry, OperationId::parse(&entry.id)?)));
    let ours = parsed.filter(|(_, id)| !matches!(id.record.kind, OperationKind::Drift | OperationKind::Setting));
    let newest = ours.clone().next().map(|(_, id)| id).filter(|id| id.record.kind == OperationKind::Delete);
    let has_deletes = observed.cells.iter().any(|(cell, state)| {
        desired.is_to_go(cell) && !desired.is_held(cell) && input.stuck(cell, Some(state)).is_none()
    });
    // With nothing left to delete, the gates still stand if other work was behind them and has not begun.
    let had_work_behind = |id: &OperationId| input.awaited_by.deletes || id.record.sequel > Some(Sequel::Nothing);
    if !has_deletes && !newest.as_ref().is_some_and(had_work_behind) {
        return Ok(found);
    }
    for (entry, id) in ours.filter(|(_, id)| id.record.kind == OperationKind::Delete) {
        let is_of_last_run = newest.as_ref().is_some_and(|newest| newest.nonce == id.nonce);
        let ends_earlier_removal = match id.record.sequel {
            Some(Sequel::MoreDeletes) => false,
            Some(_) => entry.status == OperationStatus::Succeeded && (has_deletes || !is_of_last_run),
            None if is_of_last_run => false,
            None => break,
        };
        if ends_earlier_removal && matches!(desired.deletable, Deletable::Everything) {
            break;
        }
        let query = ResultsQuery { operation_id: entry.id.clone(), only: None };
        let Some(cells) = results.get(&query).ok_or(Need::Results(query))? else {
            found.is_incomplete = true;
            break;
        };
        // On a shared set, the end of another owner's removal says nothing of ours.
        if ends_earlier_removal && cells.keys().any(|cell| desired.deletable.contains(cell)) {
            break;
        }
        found.is_doubtful |= id.record.sequel.is_none();
        let operation: Arc<str> = entry.id.as_str().into();
        for cell in cells.keys().filter(|cell| desired.is_to_go(cell) && !observed.cells.contains_key(cell)) {
            found.gone.entry(cell.clone()).or_insert_with(|| operation.clone());
        }
    }
    Ok(found)
}
