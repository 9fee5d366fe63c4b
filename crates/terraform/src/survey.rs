//! The cells that a plan has read.

use std::collections::BTreeSet;

use stackfleet_core::model::Cell;
use stackfleet_core::plan::CellAction;
use stackfleet_core::report::CellReport;
use stackfleet_engine::Prepared;

/// The cells of a reading that are in the resource's scope, whether they exist or not.
pub struct Survey(pub Vec<CellReport>);

impl Survey {
    pub fn of(prepared: &Prepared) -> Self {
        let cells = prepared.status().stack_sets.into_iter().flat_map(|set| set.cells);
        Self(cells.filter(|cell| cell.cause.is_some()).collect())
    }

    pub fn cells(&self, chosen: impl Fn(&CellReport) -> bool) -> BTreeSet<Cell> {
        self.0.iter().filter(|report| chosen(report)).map(|report| Cell::new(report.account, &report.region)).collect()
    }

    /// A declared cell that is detached for being stuck is not dropped.
    pub fn dropped(&self) -> BTreeSet<Cell> {
        self.cells(|cell| cell.action == CellAction::Delete && !cell.declared)
    }
}
