//! The plan for one ECS service.

use std::collections::BTreeSet;

use crate::diagnostic::{Notice, Problems, WarningCode};
use crate::model::{ObservedService, Placement, ServiceSpec, Strategy, same_constraints};
use crate::plan::{ServicePlan, SetAction};

/// `observed` is `None` when there is no such active service.
pub fn plan_service(
    spec: &ServiceSpec,
    observed: Option<&ObservedService>,
) -> Result<(ServicePlan, Vec<Notice>), Problems> {
    spec.check()?;
    let observed = observed.ok_or_else(|| {
        spec.problem("does not exist, or is not active")
            .hint("stackfleet does not create services: check the cluster, the name and the region")
    })?;
    let has_strategies = spec.strategies.as_ref().is_some_and(|list| !list.is_empty());
    let has_constraints = spec.constraints.as_ref().is_some_and(|list| !list.is_empty());
    if observed.fargate && (has_strategies || has_constraints) {
        let problem = spec.problem("runs on Fargate, which takes no placement strategies or constraints");
        return Err(problem.hint("remove them; Fargate spreads tasks over zones by itself").into());
    }
    if observed.managed_instances && has_strategies {
        let problem = spec.problem("runs on ECS Managed Instances, which take no placement strategies");
        return Err(problem.hint("remove them; placement_constraints still apply").into());
    }
    if observed.daemon && has_strategies {
        let problem = spec.problem("is a DAEMON service, which takes no placement strategies");
        return Err(problem.hint("remove them, and choose its instances with placement_constraints").into());
    }
    let before = observed.placement.clone();
    let after = Placement {
        ordered_placement_strategy: spec
            .strategies
            .clone()
            .unwrap_or_else(|| before.ordered_placement_strategy.clone()),
        placement_constraints: match &spec.constraints {
            Some(wanted) if !same_constraints(wanted, &before.placement_constraints) => {
                BTreeSet::from_iter(wanted).into_iter().cloned().collect()
            }
            _ => before.placement_constraints.clone(),
        },
    };
    let plan = ServicePlan {
        name: spec.id.name(),
        id: spec.id.clone(),
        action: if before == after { SetAction::None } else { SetAction::Update },
        before,
        after,
        force_new_deployment: spec.force_new_deployment,
    };
    let warnings = warnings(spec, observed, &plan);
    Ok((plan, warnings))
}

fn warnings(spec: &ServiceSpec, observed: &ObservedService, plan: &ServicePlan) -> Vec<Notice> {
    let declared = spec.strategies.as_deref().unwrap_or_default();
    let zone = declared.iter().position(Strategy::spreads_by_zone);
    let binpack = declared.iter().position(|strategy| strategy.kind == "binpack");
    let cases = [
        (
            binpack.zip(zone).is_some_and(|(binpack, zone)| binpack < zone),
            WarningCode::BinpackBeforeZoneSpread,
            "binpack comes before spreading by zone, so tasks may gather in one zone; put the spread first",
        ),
        (
            observed.zone_rebalancing && plan.new_strategies().is_some_and(|list| !list.is_empty()) && zone != Some(0),
            WarningCode::ZoneRebalancing,
            "availability zone rebalancing is on and needs spreading by zone to come first, so AWS may refuse this order",
        ),
        (
            observed.daemon && plan.new_constraints().is_some(),
            WarningCode::DaemonTasksStop,
            "this is a DAEMON service: ECS stops running tasks on instances that no longer match the constraints",
        ),
    ];
    let notice = |(_, code, message): (bool, WarningCode, &str)| Notice::new(code, &plan.name, message);
    cases.into_iter().filter(|(applies, ..)| *applies).map(notice).collect()
}
