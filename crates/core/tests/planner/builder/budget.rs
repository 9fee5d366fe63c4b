//! The failure budget of a plan's first set.

use std::sync::Arc;

use stackfleet_core::model::Preferences;
use stackfleet_core::plan::CallStep;

use super::names::{cells, region_name};
use super::plan::Plan;

pub struct Budget<'a> {
    budget: stackfleet_core::rollout::Budget,
    calls: &'a [Arc<CallStep>],
}

impl Plan {
    /// The budget once these instances have failed.
    pub fn budget_after(&self, failed: &str) -> Budget<'_> {
        let mut budget = stackfleet_core::rollout::Budget::new(&self.sets[0].plan);
        cells(failed).iter().for_each(|cell| budget.record_failure(cell));
        Budget { budget, calls: &self.sets[0].calls }
    }
}

impl Budget<'_> {
    /// Such as `us: 2 failed, 1 allowed`.
    pub fn exceeded(&self) -> Option<String> {
        let (region, failed, allowed) = self.budget.exceeded()?;
        Some(format!("{}: {failed} failed, {allowed} allowed", region_name(region.as_str())))
    }

    /// The failure tolerance that each operation would be sent with, or `unset`.
    pub fn tolerances(&self) -> Vec<String> {
        self.preferences().map(|sent| sent.failure_tolerance.map_or("unset".into(), String::from)).collect()
    }

    /// The region order that each operation would be sent with.
    pub fn region_orders(&self) -> Vec<String> {
        let names = |sent: Preferences| Vec::from_iter(sent.region_order.iter().map(|code| region_name(code.as_str())));
        self.preferences().map(|sent| names(sent).join(" ")).collect()
    }

    fn preferences(&self) -> impl Iterator<Item = Preferences> {
        self.calls.iter().map(|call| self.budget.preferences(call))
    }
}
