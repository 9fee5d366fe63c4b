//! One failure tolerance for each region across a whole run, however many operations the run takes.

use std::collections::BTreeMap;

use crate::model::{Amount, Cell, Preferences, Region, count_by_region};
use crate::plan::{CallStep, SetPlan};

pub struct Budget {
    preferences: Preferences,
    due: BTreeMap<Region, usize>,
    failed: BTreeMap<Region, usize>,
    /// The failures that each operation in flight may still have, by its id. No other may count on those.
    reserved: BTreeMap<String, BTreeMap<Region, usize>>,
}

impl Budget {
    pub fn new(plan: &SetPlan) -> Self {
        let mut due = BTreeMap::new();
        for rectangle in plan.changes().flat_map(|group| &group.rectangles) {
            for region in &rectangle.regions {
                *due.entry(region.clone()).or_default() += rectangle.accounts.len();
            }
        }
        Self { preferences: plan.preferences.clone(), due, failed: BTreeMap::new(), reserved: BTreeMap::new() }
    }

    pub fn record_failure(&mut self, cell: &Cell) {
        *self.failed.entry(cell.region.clone()).or_default() += 1;
    }

    fn allowed(&self, region: &Region) -> usize {
        let due = self.due.get(region).copied().unwrap_or_default();
        self.preferences.failure_tolerance.map_or(0, |tolerance| tolerance.of(due))
    }

    fn spoken_for(&self, region: &Region) -> usize {
        self.reserved.values().chain([&self.failed]).filter_map(|counts| counts.get(region)).sum()
    }

    /// A region with more failures than it may have: its failures, and its tolerance.
    pub fn exceeded(&self) -> Option<(&Region, usize, usize)> {
        let regions = self.failed.iter().map(|(region, failed)| (region, *failed, self.allowed(region)));
        regions.into_iter().find(|(_, failed, allowed)| failed > allowed)
    }

    /// The call gets the least that is left among its regions. A percentage stays one only if it means the same.
    pub fn preferences(&self, call: &CallStep) -> Preferences {
        let cells = count_by_region(&call.cells);
        let mut preferences = self.preferences.for_regions(&call.regions);
        let is_whole_budget = cells.iter().all(|(region, count)| {
            self.spoken_for(region) == 0 && self.due.get(region).copied().unwrap_or_default() == *count
        });
        let left = |region| self.allowed(region).saturating_sub(self.spoken_for(region));
        if let (Some(_), false, Some(least)) =
            (preferences.failure_tolerance, is_whole_budget, cells.keys().map(left).min())
        {
            preferences.failure_tolerance = Some(Amount::Count(least.try_into().unwrap_or(u32::MAX)));
        }
        preferences
    }

    /// Sets aside the tolerance that `call` was sent with, until [`Self::release`].
    pub fn reserve(&mut self, operation_id: &str, call: &CallStep, sent: &Preferences) {
        let tolerance = sent.failure_tolerance.unwrap_or(Amount::Count(0));
        let mut counts = count_by_region(&call.cells);
        counts.values_mut().for_each(|cells| *cells = tolerance.of(*cells).min(*cells));
        self.reserved.insert(operation_id.to_owned(), counts);
    }

    pub fn release(&mut self, operation_id: &str) {
        self.reserved.remove(operation_id);
    }
}
