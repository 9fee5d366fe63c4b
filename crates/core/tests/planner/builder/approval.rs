//! What a run was approved to do, and how much of it is done.

use std::collections::BTreeMap;
use std::sync::Arc;

use stackfleet_core::model::SetName;
use stackfleet_core::operation_id::ValueLevel;
use stackfleet_core::plan::{self, Done, PlannedSet, WorkLeft};

use super::names::cells;
use super::plan::Plan;

/// The default approves nothing in particular, and so limits nothing.
#[derive(Clone, Default)]
pub struct Approval(BTreeMap<SetName, (Arc<plan::Approval>, Done)>);

impl Plan {
    /// As `apply` holds it before the first operation.
    pub fn approved(&self) -> Approval {
        self.started(0)
    }

    /// As `apply` holds it once AWS has accepted each set's first `operations`.
    pub fn started(&self, operations: usize) -> Approval {
        let of_set = |set: &PlannedSet| {
            let mut done = Done::default();
            for call in set.calls.iter().take(operations) {
                done.changes.extend(call.change);
                done.versions.extend(call.record.versions.iter().filter(|(tag, _)| tag.level == ValueLevel::Parameter));
            }
            (set.plan.name.clone(), (Arc::new(plan::Approval::for_run(set.clone())), done))
        };
        Approval(self.sets.iter().map(of_set).collect())
    }
}

impl Approval {
    /// These instances are done, or have failed.
    pub fn settled(mut self, instances: &str) -> Self {
        self.0.values_mut().for_each(|(_, done)| done.settled.extend(cells(instances)));
        self
    }

    /// These instances have had the first of their two deployments.
    pub fn deployed_once(mut self, instances: &str) -> Self {
        self.0.values_mut().for_each(|(_, done)| done.halfway.extend(cells(instances)));
        self
    }

    pub(super) fn work_left(&self, name: &SetName) -> Option<WorkLeft<'_>> {
        self.0.get(name).map(|(approval, done)| WorkLeft { approval, done })
    }
}
