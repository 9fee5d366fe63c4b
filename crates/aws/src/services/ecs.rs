//! The task placement of ECS services.

use async_trait::async_trait;
use aws_sdk_ecs::{Client, types as sdk};
use stackfleet_core::model::{Constraint, ObservedService, Placement, Region, ServiceId, Strategy};
use stackfleet_core::plan::ServicePlan;
use stackfleet_engine::cloud::{CloudResult, Services};

use crate::call::{Action, Service, unless_missing};
use crate::services::replies::present;
use crate::{Aws, sdk_region};

const PAGE_SIZE: i32 = 100;

fn action<'a>(name: &'static str, subject: &'a str) -> Action<'a> {
    Action { service: Service::Ecs, name, subject }
}

impl Aws {
    fn ecs(&self, region: Option<&Region>) -> Client {
        let config = aws_sdk_ecs::config::Builder::from(&self.0.config);
        Client::from_conf(config.region(sdk_region(region.unwrap_or(&self.0.region))).build())
    }
}

#[async_trait]
impl Services for Aws {
    async fn describe_service(&self, id: &ServiceId) -> CloudResult<Option<ObservedService>> {
        let name = id.name();
        let action = action("DescribeServices", &name);
        let request = self.ecs(id.region.as_ref()).describe_services().cluster(&id.cluster).services(&id.service);
        let reply = self.0.caller.try_call(action, || request.clone().send()).await;
        let reply = unless_missing(reply, &["ClusterNotFound", "ServiceNotFound"]);
        let Some(reply) = reply.map_err(|fault| fault.report(action))? else { return Ok(None) };
        let mut reasons = reply.failures().iter().filter_map(sdk::Failure::reason);
        if let Some(reason) = reasons.find(|reason| !matches!(*reason, "MISSING" | "INACTIVE")) {
            return Err(action.bad_reply(format!("it reports the failure {reason}")));
        }
        Ok(reply.services().iter().find(|service| service.status() == Some("ACTIVE")).map(observed))
    }

    async fn list_services(&self) -> CloudResult<Vec<ServiceId>> {
        let (client, mut clusters, mut services) = (self.ecs(None), Vec::new(), Vec::new());
        let send = |token| client.list_clusters().max_results(PAGE_SIZE).set_next_token(token).send();
        let paging = self.0.caller.pages(action("ListClusters", ""), send, |page| {
            clusters.extend(page.cluster_arns().iter().map(|arn| name_in(arn)));
            Ok(page.next_token)
        });
        paging.await?;
        for cluster in &clusters {
            let send =
                |token| client.list_services().cluster(cluster).max_results(PAGE_SIZE).set_next_token(token).send();
            let paging = self.0.caller.pages(action("ListServices", cluster), send, |page| {
                let id = |arn: &String| ServiceId { cluster: cluster.clone(), service: name_in(arn), region: None };
                services.extend(page.service_arns().iter().map(id));
                Ok(page.next_token)
            });
            paging.await?;
        }
        services.sort();
        Ok(services)
    }

    async fn update_service(&self, plan: &ServicePlan) -> CloudResult<()> {
        let strategy = |strategy: &Strategy| {
            let builder = sdk::PlacementStrategy::builder().r#type(strategy.kind.as_str().into());
            builder.set_field(strategy.field.clone()).build()
        };
        let constraint = |constraint: &Constraint| {
            let builder = sdk::PlacementConstraint::builder().r#type(constraint.kind.as_str().into());
            builder.set_expression(constraint.expression.clone()).build()
        };
        let request = self
            .ecs(plan.id.region.as_ref())
            .update_service()
            .cluster(&plan.id.cluster)
            .service(&plan.id.service)
            .set_placement_strategy(plan.new_strategies().map(|list| list.iter().map(strategy).collect()))
            .set_placement_constraints(plan.new_constraints().map(|list| list.iter().map(constraint).collect()))
            .set_force_new_deployment(plan.force_new_deployment.then_some(true));
        self.0.caller.call(action("UpdateService", &plan.name), || request.clone().send()).await.map(drop)
    }
}

fn name_in(arn: &str) -> String {
    arn.rsplit('/').next().unwrap_or(arn).to_owned()
}

fn observed(service: &sdk::Service) -> ObservedService {
    let strategy = |strategy: &sdk::PlacementStrategy| {
        Strategy::normalized(strategy.r#type().map_or("", |kind| kind.as_str()), strategy.field())
    };
    let constraint = |constraint: &sdk::PlacementConstraint| Constraint {
        kind: constraint.r#type().map_or("", |kind| kind.as_str()).to_owned(),
        expression: present(constraint.expression.clone()),
    };
    let mut providers = service.capacity_provider_strategy().iter().map(|item| item.capacity_provider());
    ObservedService {
        managed_instances: false,
        placement: Placement {
            ordered_placement_strategy: service.placement_strategy().iter().map(strategy).collect(),
            placement_constraints: service.placement_constraints().iter().map(constraint).collect(),
        },
        fargate: service.launch_type == Some(sdk::LaunchType::Fargate)
            || providers.any(|provider| matches!(provider, "FARGATE" | "FARGATE_SPOT")),
        daemon: service.scheduling_strategy == Some(sdk::SchedulingStrategy::Daemon),
        zone_rebalancing: service.availability_zone_rebalancing == Some(sdk::AvailabilityZoneRebalancing::Enabled),
    }
}
