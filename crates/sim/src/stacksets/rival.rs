//! Another client that keeps sets busy without changing what they should hold.

use super::model::CellStatus;
use super::operation::{Order, Origin, Work};
use super::preferences::Preferences;
use super::schedule::Ticket;
use crate::clock::Millis;
use crate::wire::Input;
use crate::world::{Caller, World};

impl World {
    pub fn maybe_start_rival(&mut self, caller: Caller, input: Input) {
        if !self.faults.happens(self.faults.rates.rival_operations) {
            return;
        }
        let Ok(index) = self.find_set(caller, input) else { return };
        let set = &self.state.sets[index];
        if !set.unfinished.is_empty() {
            return;
        }
        let current: Vec<_> = set.all_cells().filter(|(.., cell)| cell.status() == CellStatus::Current).collect();
        let order = match self.faults.random.choice(&current) {
            Some((region, account, cell)) if self.faults.random.bool() => Order {
                work: Work::UpdateInstances { overrides: None },
                reach: vec![((*region).clone(), [(*account, cell.ou.clone())].into())],
                targets: None,
            },
            _ => {
                let reach = set.cells_where(|cell| cell.status() == CellStatus::Current);
                Order { work: Work::DetectDrift, reach, targets: None }
            }
        };
        self.enqueue(index, order, outsider(None));
        self.start_ready(index);
    }

    /// Occupies a set for `duration` with an update that touches no cell.
    pub fn occupy(&mut self, set: usize, duration: Millis) -> String {
        let definition = self.state.sets[set].current;
        let work = Work::UpdateSet { definition, marks_outdated: false, everywhere: false };
        let id = self.enqueue(set, Order { work, reach: Vec::new(), targets: None }, outsider(Some(duration)));
        self.start_ready(set);
        id.to_string()
    }
}

fn outsider(pace: Option<Millis>) -> Ticket {
    Ticket { id: None, origin: Origin::Outside, pace, preferences: Preferences::all_at_once() }
}
