//! Whether cells are as declared, which is the only thing that opens a gate.

use super::hidden::UncomparedSecrets;
use super::input::SetInput;
use super::overrides::Comparer;
use crate::model::{Cell, CellStatus, Detail, ObservedCell};
use crate::plan::{Cause, Evidence, Gate, Phase};

/// Judges cells whatever the run means to do with them, so held ones and those outside a narrowed run too.
pub(super) struct CellJudge<'a> {
    input: &'a SetInput<'a>,
    comparer: Comparer<'a>,
}

impl<'a> CellJudge<'a> {
    pub fn new(input: &'a SetInput<'a>) -> Self {
        Self { input, comparer: Comparer::new(input, UncomparedSecrets::default()) }
    }

    /// CURRENT on the set's definition, and with the declared overrides. Another owner's overrides are not ours to judge.
    pub fn is_as_declared(&mut self, cell: &Cell, state: Option<&'a ObservedCell>) -> bool {
        let declared = self.input.desired.declared(cell);
        state.is_some_and(|state| state.status == CellStatus::Current)
            && declared.is_none_or(|declared| !self.comparer.compare(declared.overrides, state).needs_list())
    }
}

/// The caller has made sure that the set's definition is the expected one, and `input` forces no work.
pub fn gather_evidence(input: &SetInput<'_>, gate: &Gate) -> Evidence {
    let mut judge = CellJudge::new(input);
    let mut evidence = Evidence::default();
    for cell in gate.cells.iter() {
        let state = input.state(cell);
        let is_done = if gate.phase == Phase::Delete { state.is_none() } else { judge.is_as_declared(cell, state) };
        // The account may have been suspended since the organization was read.
        let was_skipped = state.is_some_and(|state| state.detail == Detail::SkippedSuspendedAccount);
        if is_done {
            if let Some(operation) = state.and_then(|state| state.last_operation.clone()) {
                evidence.by_last_operation.entry(operation).or_default().push(cell.clone());
            }
        } else if was_skipped || matches!(input.stuck(cell, state), Some(Cause::Suspended | Cause::RegionDisabled)) {
            evidence.left_alone.insert(cell.clone());
        } else {
            evidence.lacking.insert(cell.clone());
        }
    }
    evidence
}
