//! Updating the placement of an ECS service.

use stackfleet_core::diagnostic::{Place, Problem};
use stackfleet_core::model::Placement;
use stackfleet_core::plan::ServicePlan;
use stackfleet_core::report::{Event, ServiceOutcome};
use stackfleet_core::rollout::{Halting, Wait};

use crate::clock::GRACE;
use crate::session::Session;

const CONFIRM_READS: u32 = 5;

pub(super) async fn update_service(session: &Session, plan: &ServicePlan) -> ServiceOutcome {
    let mut outcome = ServiceOutcome { name: plan.name.clone(), updated: false, error: None };
    let result =
        session.clock.within_grace(GRACE, update_and_confirm(session, plan, &mut outcome.updated)).await.flatten();
    outcome.error = result.err().map(|halting| halting.problems.joined().at(Place::Named(plan.name.clone())));
    outcome
}

async fn update_and_confirm(session: &Session, plan: &ServicePlan, updated: &mut bool) -> Result<(), Halting> {
    session.clock.check_interrupted()?;
    if !plan.is_still_due(&placement(session, plan).await?)? {
        return Ok(());
    }
    session.cloud.update_service(plan).await?;
    *updated = true;
    session.announce(Event::ServiceUpdated { service: plan.name.clone() });
    for attempt in 0..CONFIRM_READS {
        if plan.agrees(&placement(session, plan).await?, &plan.after) {
            return Ok(());
        }
        session.clock.back_off(&plan.name, attempt, Wait::ListingLag).await?;
    }
    Err(Problem::new("ECS accepted the placement, but does not show it").hint("plan again to see what it holds").into())
}

async fn placement(session: &Session, plan: &ServicePlan) -> Result<Placement, Problem> {
    let service = session.cloud.describe_service(&plan.id).await?;
    service.map(|service| service.placement).ok_or_else(|| Problem::new("the service is gone").hint("plan again"))
}
