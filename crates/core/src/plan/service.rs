//! The change of one ECS service's placement.

use serde::{Deserialize, Serialize};

use super::fate::SetAction;
use crate::diagnostic::Problem;
use crate::model::{Constraint, Placement, ServiceId, Strategy, same_constraints};

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct ServicePlan {
    /// `cluster/service`.
    pub name: String,
    #[serde(flatten)]
    pub id: ServiceId,
    /// `Update` or `None`.
    pub action: SetAction,
    pub before: Placement,
    pub after: Placement,
    /// Without it, running tasks stay where they are.
    pub force_new_deployment: bool,
}

impl ServicePlan {
    /// The strategies to send, if they change.
    pub fn new_strategies(&self) -> Option<&[Strategy]> {
        let after = &self.after.ordered_placement_strategy;
        (*after != self.before.ordered_placement_strategy).then_some(after)
    }

    /// The constraints to send, if they change.
    pub fn new_constraints(&self) -> Option<&[Constraint]> {
        let after = &self.after.placement_constraints;
        (*after != self.before.placement_constraints).then_some(after)
    }

    /// False if the service is as planned already; an error if it is neither so nor as it was.
    pub fn is_still_due(&self, live: &Placement) -> Result<bool, Problem> {
        if !self.agrees(live, &self.after) && !self.agrees(live, &self.before) {
            return Err(Problem::new("someone changed the placement after it was planned").hint("plan again"));
        }
        Ok(!self.agrees(live, &self.after))
    }

    /// Whether `live` is as `expected` in the lists that this plan sends.
    pub fn agrees(&self, live: &Placement, expected: &Placement) -> bool {
        (self.new_strategies().is_none() || live.ordered_placement_strategy == expected.ordered_placement_strategy)
            && (self.new_constraints().is_none()
                || same_constraints(&live.placement_constraints, &expected.placement_constraints))
    }
}
