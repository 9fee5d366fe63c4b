//! Updating the placement of ECS services.

use stackfleet_core::ecs::{Placement, ServicePlan, same_constraints};
use stackfleet_core::report::{Event, ServiceOutcome};
use stackfleet_core::{Problem, Problems, SetAction};

use crate::Engine;
use crate::waiting::Stop;

const CONFIRM_READS: u32 = 5;

impl Engine {
    pub(super) async fn update_services(&self, plans: &[ServicePlan]) -> Vec<ServiceOutcome> {
        let mut outcomes = Vec::new();
        for plan in plans {
            let mut outcome = ServiceOutcome { name: plan.name.clone(), updated: false, error: None };
            if plan.action != SetAction::None {
                let result = self.update_service(plan, &mut outcome.updated).await;
                outcome.error = result.err().and_then(|stop| Problems::from(stop).at(&plan.name).0.pop());
            }
            outcomes.push(outcome);
        }
        outcomes
    }

    async fn update_service(&self, plan: &ServicePlan, updated: &mut bool) -> Result<(), Stop> {
        self.check_interrupted()?;
        let placement = self.placement(plan).await?;
        if matches_where_changed(plan, &placement, &plan.after) {
            return Ok(());
        }
        if !matches_where_changed(plan, &placement, &plan.before) {
            return Err(Problem::new("someone changed the placement after it was planned").hint("plan again").into());
        }
        self.cloud.update_service(plan).await?;
        *updated = true;
        self.emit(Event::ServiceUpdated { service: plan.name.clone() });
        for attempt in 0..CONFIRM_READS {
            if matches_where_changed(plan, &self.placement(plan).await?, &plan.after) {
                return Ok(());
            }
            self.back_off(attempt).await?;
        }
        Err(Problem::new("ECS accepted the placement, but does not show it")
            .hint("plan again to see what it holds")
            .into())
    }

    async fn placement(&self, plan: &ServicePlan) -> Result<Placement, Problem> {
        let service = self.cloud.describe_service(&plan.id).await?;
        service.map(|service| service.placement).ok_or_else(|| Problem::new("the service is gone").hint("plan again"))
    }
}

/// Compares only the lists that the plan sends.
fn matches_where_changed(plan: &ServicePlan, a: &Placement, b: &Placement) -> bool {
    (plan.new_strategies().is_none() || a.ordered_placement_strategy == b.ordered_placement_strategy)
        && (plan.new_constraints().is_none() || same_constraints(&a.placement_constraints, &b.placement_constraints))
}
