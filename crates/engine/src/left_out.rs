//! What a plan means for the part of the request that the run leaves out.

use stackfleet_core::planner::{deletes_under, nothing_selected};
use stackfleet_core::{AccountRef, Directory, Plan, Problem, Request};

use crate::Engine;

impl Engine {
    pub(crate) async fn mind_sets_left_out(&self, request: &Request, plan: &mut Plan) -> Result<(), Problem> {
        plan.warnings.extend(nothing_selected(plan));
        for dependent in &request.sets {
            let is_left_out = !dependent.absent && plan.stack_sets.iter().all(|set| set.name != dependent.name);
            let loses_ground = plan
                .stack_sets
                .iter()
                .any(|set| set.instances.delete > 0 && dependent.dependencies().contains(&set.name));
            if !is_left_out || !loses_ground || self.cloud.describe_set(dependent.name.as_str()).await?.is_none() {
                continue;
            }
            let mut directory = Directory::default();
            if dependent.outputs().any(|output| matches!(output.account, AccountRef::Name(_))) {
                directory.accounts.extend(self.cloud.all_accounts().await?);
            }
            deletes_under(dependent, &directory, plan);
        }
        Ok(())
    }
}
