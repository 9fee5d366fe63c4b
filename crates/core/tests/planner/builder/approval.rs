//! What a run was approved to do, and how much of it is done.

use std::collections::BTreeMap;

use stackfleet_core::SetName;
use stackfleet_core::approval::Approval as SetApproval;

use super::names::cells;
use super::plan::Plan;

/// The default approves nothing in particular, and so limits nothing.
#[derive(Clone, Default)]
pub struct Approval(BTreeMap<SetName, SetApproval>);

impl Plan {
    /// As `apply` holds it before the first operation.
    pub fn approved(&self) -> Approval {
        Approval(self.sets.iter().map(|set| (set.plan.name.clone(), SetApproval::for_run(set))).collect())
    }

    /// As `apply` holds it once AWS has accepted each set's first `operations`.
    pub fn started(&self, operations: usize) -> Approval {
        let mut approval = self.approved();
        for set in &self.sets {
            let own = approval.0.get_mut(&set.plan.name).unwrap();
            set.steps.iter().take(operations).for_each(|step| own.started(step));
        }
        approval
    }
}

impl Approval {
    /// These instances are done, or have failed.
    pub fn settled(mut self, instances: &str) -> Self {
        for approval in self.0.values_mut() {
            for cell in cells(instances) {
                approval.settle(&cell);
            }
        }
        self
    }

    /// These instances have had the first of their two deployments.
    pub fn deployed_once(mut self, instances: &str) -> Self {
        for approval in self.0.values_mut() {
            cells(instances).iter().for_each(|cell| approval.settle_half(cell));
        }
        self
    }

    pub(super) fn of_saved(plan: &stackfleet_core::Plan) -> Self {
        Self(plan.stack_sets.iter().map(|set| (set.name.clone(), SetApproval::of(set))).collect())
    }

    pub(super) fn of_set(&self, name: &SetName) -> Option<&SetApproval> {
        self.0.get(name)
    }
}
