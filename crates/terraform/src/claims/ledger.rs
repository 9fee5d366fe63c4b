//! What the resources of one set have said so far in this process.

use std::collections::BTreeSet;

use stackfleet_core::model::{Cell, OuTarget};

pub type Cells = BTreeSet<Cell>;

#[derive(Default)]
pub struct Ledger {
    declared: Cells,
    declared_targets: BTreeSet<OuTarget>,
    /// Declared by resources whose plan touches no cell, and which so would not create them again.
    at_rest: Cells,
    /// What some resource deletes, or may.
    dropped: Cells,
    /// What a `stackfleet_stack_set` deletes. That hands nothing over, and would delete it again in every apply.
    purged: Cells,
    /// In the order in which their refreshes ended.
    holders: Vec<Holder>,
}

struct Holder {
    cells: Cells,
    awaits_plan: bool,
}

impl Ledger {
    pub fn declare(&mut self, cells: Cells, targets: BTreeSet<OuTarget>) {
        self.declared.extend(cells);
        self.declared_targets.extend(targets);
    }

    pub fn declare_at_rest(&mut self, cells: &Cells) {
        self.declared.extend(cells.iter().cloned());
        self.at_rest.extend(cells.iter().cloned());
    }

    pub fn note_dropped(&mut self, cells: &Cells) {
        self.dropped.extend(cells.iter().cloned());
    }

    pub fn note_purged(&mut self, cells: &Cells) {
        self.purged.extend(cells.iter().cloned());
    }

    pub fn purged(&self, cells: &Cells) -> Cells {
        cells & &self.purged
    }

    /// Gives those of `cells` that are declared, and notes that the rest are deleted.
    pub fn give_up(&mut self, cells: &Cells) -> Cells {
        self.note_dropped(&(cells - &self.declared));
        self.declared(cells)
    }

    pub fn declared(&self, cells: &Cells) -> Cells {
        cells & &self.declared
    }

    pub fn declared_targets(&self, targets: &[OuTarget]) -> BTreeSet<OuTarget> {
        targets.iter().filter(|target| self.declared_targets.contains(target)).cloned().collect()
    }

    pub fn dropped(&self, cells: &Cells) -> Cells {
        cells & &self.dropped
    }

    /// Those of `cells` that an apply would delete, and leave missing although they are declared.
    pub fn lost(&self, cells: &Cells) -> Cells {
        &self.dropped(cells) & &self.at_rest
    }

    /// Gives the resource's place in line.
    pub(super) fn note_refreshed(&mut self, cells: &Cells) -> usize {
        self.holders.push(Holder { cells: cells.clone(), awaits_plan: true });
        self.holders.len() - 1
    }

    pub(super) fn is_shared(&self, cells: &Cells) -> bool {
        self.holders.iter().filter(|holder| !holder.cells.is_disjoint(cells)).count() > 1
    }

    /// Resources have no names here. Of two with the same cells the first is meant, since the second waits for it.
    pub(super) fn note_planning(&mut self, cells: &Cells) {
        if let Some(holder) = self.holders.iter_mut().find(|holder| holder.awaits_plan && holder.cells == *cells) {
            holder.awaits_plan = false;
        }
    }

    /// Whether a resource further up the line holds any of `cells`, and its plan has not begun.
    pub(super) fn awaits_plan(&self, place: usize, cells: &Cells) -> bool {
        self.holders.iter().take(place).any(|earlier| earlier.awaits_plan && !earlier.cells.is_disjoint(cells))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn cells(accounts: &[u64]) -> Cells {
        let region = "eu-west-1".parse().unwrap();
        accounts.iter().map(|account| Cell::new(format!("{account:012}").parse().unwrap(), &region)).collect()
    }

    #[test]
    fn a_declared_cell_is_never_given_up_and_a_later_claim_learns_of_the_delete() {
        let mut ledger = Ledger::default();
        ledger.declare(cells(&[1]), BTreeSet::new());
        assert_eq!(ledger.give_up(&cells(&[1, 2, 3])), cells(&[1]));
        ledger.declare(cells(&[2]), BTreeSet::new());
        ledger.declare_at_rest(&cells(&[1, 3]));
        let all = cells(&[1, 2, 3]);
        assert_eq!((ledger.dropped(&all), ledger.lost(&all)), (cells(&[2, 3]), cells(&[3])));
    }

    #[test]
    fn a_refresh_waits_only_for_earlier_resources_that_share_a_cell() {
        let mut ledger = Ledger::default();
        let (shared, apart) = (cells(&[1, 2]), cells(&[3]));
        let line = [&shared, &apart, &shared].map(|held| (ledger.note_refreshed(held), held));
        assert_eq!(line.map(|(place, held)| ledger.awaits_plan(place, held)), [false, false, true]);
        ledger.note_planning(&shared);
        assert!(!ledger.awaits_plan(2, &shared));
    }
}
