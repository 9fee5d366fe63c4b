//! One failure tolerance for each region across a whole run, however many operations the run takes.

use std::collections::{BTreeMap, BTreeSet};

use crate::planner::Step;
use crate::{Amount, Cell, Preferences, Region, RegionConcurrency, SetPlan};

pub struct Budget {
    preferences: Preferences,
    due: BTreeMap<Region, usize>,
    failed: BTreeMap<Region, usize>,
}

pub fn count_by_region<'a>(cells: impl IntoIterator<Item = &'a Cell>) -> BTreeMap<Region, usize> {
    let mut counts = BTreeMap::new();
    cells.into_iter().for_each(|cell| *counts.entry(cell.region.clone()).or_default() += 1);
    counts
}

impl Budget {
    pub fn new(plan: &SetPlan) -> Self {
        let mut due = BTreeMap::new();
        for rectangle in plan.changes().flat_map(|group| &group.rectangles) {
            rectangle
                .regions
                .iter()
                .for_each(|region| *due.entry(region.clone()).or_default() += rectangle.accounts.len());
        }
        Self { preferences: plan.preferences.clone(), due, failed: BTreeMap::new() }
    }

    pub fn record_failure(&mut self, cell: &Cell) {
        *self.failed.entry(cell.region.clone()).or_default() += 1;
    }

    fn allowed(&self, region: &Region) -> usize {
        let due = self.due.get(region).copied().unwrap_or_default();
        self.preferences.failure_tolerance.map_or(0, |tolerance| tolerance.of(due))
    }

    /// A region with more failures than it may have: its failures, and its tolerance.
    pub fn exceeded(&self) -> Option<(&Region, usize, usize)> {
        let regions = self.failed.iter().map(|(region, failed)| (region, *failed, self.allowed(region)));
        regions.into_iter().find(|(_, failed, allowed)| failed > allowed)
    }

    /// The step gets the least that is left among its regions. A percentage stays one only if it means the same.
    pub fn preferences(&self, step: &Step) -> Preferences {
        let cells = count_by_region(&step.cells);
        let mut preferences = self.preferences.for_regions(&step.regions);
        let is_whole_budget = cells.iter().all(|(region, count)| {
            !self.failed.contains_key(region) && self.due.get(region).copied().unwrap_or_default() == *count
        });
        let left = |region| self.allowed(region).saturating_sub(self.failed.get(region).copied().unwrap_or_default());
        if let (Some(_), false, Some(least)) =
            (preferences.failure_tolerance, is_whole_budget, cells.keys().map(left).min())
        {
            preferences.failure_tolerance = Some(Amount::Count(least.try_into().unwrap_or(u32::MAX)));
        }
        preferences
    }
}

impl Preferences {
    /// AWS does not say what it does with an order under PARALLEL, or one that is not exactly the call's regions.
    pub fn for_regions(&self, regions: &BTreeSet<Region>) -> Self {
        let mut region_order = Vec::new();
        if self.region_concurrency != Some(RegionConcurrency::Parallel) && !self.region_order.is_empty() {
            region_order.extend(regions.iter().cloned());
            region_order.sort_by_key(|region| self.region_rank(region));
        }
        Self { region_order, ..self.clone() }
    }

    /// Regions that the order leaves out come last.
    pub fn region_rank(&self, region: &Region) -> usize {
        self.region_order.iter().position(|ordered| ordered == region).unwrap_or(usize::MAX)
    }
}
