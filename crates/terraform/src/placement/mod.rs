//! `stackfleet_ecs_service_placement`: the task placement of a service that something else created.
//!
//! Terraform cannot tell "no blocks" from "an empty list". So a kind of block is managed while the resource has any,
//! and removing the last one clears that kind.

mod arguments;

use std::sync::Arc;

use async_trait::async_trait;
use serde_json::json;
use stackfleet_core::diagnostic::{Problem, Problems};
use stackfleet_core::model::{CallAs, ObservedService, Placement, Request, ServiceId, ServiceSpec, same_constraints};
use stackfleet_core::plan::{Consent, SetAction};
use stackfleet_core::planner::plan_service;

use self::arguments::{
    CONSTRAINTS, DEPRECATED_STRATEGIES, STRATEGIES, constraint_blocks, constraints, declared, resource_id, respelled,
    service_id, strategies, strategies_name, strategy_blocks,
};
use crate::home::Home;
use crate::plugin::{Block, Change, Diagnostics, Field, Nesting, Object, Planned, Resource, Type, Value};
use crate::session::{Session, split_region};

/// The first release stored no private data.
const PRIVATE_VERSION: u32 = 1;

pub struct ServicePlacement(pub Arc<Session>);

impl ServicePlacement {
    /// Refuses another account than the resource's, which may well have a service of the same name. Gives the private
    /// data that records the account.
    async fn check_account(&self, id: &ServiceId, resource: &Object) -> Result<Vec<u8>, Problems> {
        let cloud = self.0.cloud(id.region.as_ref(), CallAs::Own).await?;
        let account = self.0.until_stopped(async { Ok(cloud.identity().await?) }).await?.account;
        let stored = Home::stored_in(&resource.private).filter(|_| !resource.value.is_null());
        if let Some(home) = stored.filter(|home| home.account != account) {
            return Err(home.is_not_seen_by(account, &format!("ECS service {}/{}", id.cluster, id.service)).into());
        }
        let home = Home { region: cloud.region().clone(), account, owner: account };
        Ok(json!({"stackfleet_placement": PRIVATE_VERSION, "home": home}).to_string().into_bytes())
    }

    async fn observe(&self, id: &ServiceId) -> Result<Option<ObservedService>, Problems> {
        let cloud = self.0.cloud(id.region.as_ref(), CallAs::Own).await?;
        self.0.until_stopped(async { Ok(cloud.describe_service(id).await?) }).await
    }

    /// Tells whether the service differs.
    async fn preview(
        &self,
        spec: &ServiceSpec,
        is_edited: bool,
        diagnostics: &mut Diagnostics,
    ) -> Result<bool, Problems> {
        // The same apply may create the service.
        let Some(observed) = self.observe(&spec.id).await? else { return Ok(false) };
        let (plan, notices) = plan_service(spec, Some(&observed))?;
        let differs = plan.action != SetAction::None;
        for notice in notices.into_iter().filter(|_| differs || is_edited) {
            diagnostics.warn(
                format!("ECS service {}: {}", plan.name, notice.code.to_string().replace('_', " ")),
                notice.message.to_string(),
            );
        }
        if differs && !plan.force_new_deployment {
            diagnostics.warn(
                format!("ECS service {}: running tasks stay where they are", plan.name),
                "The new placement applies to tasks that start later. force_new_deployment = true moves them now.",
            );
        }
        Ok(differs)
    }
}

#[async_trait]
impl Resource for ServicePlacement {
    fn type_name(&self) -> &'static str {
        "stackfleet_ecs_service_placement"
    }

    fn schema_version(&self) -> i64 {
        1
    }

    fn schema(&self) -> Block {
        let strategy = Block::new("Up to five strategies, which ECS applies in this order.")
            .required("type", Type::Text, "`spread`, `binpack` or `random`.")
            .optional("field", Type::Text, "What to spread or pack by.");
        let constraint = Block::new("Up to ten constraints, in any order.")
            .required("type", Type::Text, "`distinctInstance` or `memberOf`.")
            .optional("expression", Type::Text, "For `memberOf`: a cluster query.");
        Block::new("The task placement of an existing ECS service.")
            .required("cluster", Type::Text, "The cluster's name or ARN.")
            .required("service", Type::Text, "The service's name or ARN.")
            .defaulted("region", Type::Text, "The service's region. Defaults to the provider's.")
            .optional("force_new_deployment", Type::Bool, "Whether a change of placement also replaces running tasks.")
            .computed("id", Type::Text, "`CLUSTER/SERVICE`.")
            .block(DEPRECATED_STRATEGIES, Nesting::List, strategy.clone().deprecated())
            .block(STRATEGIES, Nesting::List, strategy)
            .block(CONSTRAINTS, Nesting::Set, constraint)
    }

    fn validate(&self, config: &Value, diagnostics: &mut Diagnostics) {
        let deprecated = Field::root(config).get(DEPRECATED_STRATEGIES);
        if strategies_name(config) == DEPRECATED_STRATEGIES && !config.get(STRATEGIES).items().is_empty() {
            let problem = Problem::new(format!("this is another name for {STRATEGIES}, and both are given"));
            deprecated.reject(problem.hint(format!("keep {STRATEGIES} alone")), diagnostics);
        } else if strategies_name(config) == DEPRECATED_STRATEGIES {
            let detail = format!("Rename it to {STRATEGIES}, which changes nothing in ECS.");
            diagnostics.warn_at(&deprecated.path, format!("{DEPRECATED_STRATEGIES} is deprecated"), detail);
        }
        declared(config, &Value::Null, diagnostics);
    }

    async fn read(&self, current: &Object, diagnostics: &mut Diagnostics) -> Result<Object, Problems> {
        if !self.0.is_configured() {
            return Ok(current.clone());
        }
        let id = Diagnostics::strictly(|found| service_id(&Field::root(&current.value), found))?;
        let private = self.check_account(&id, current).await?;
        let Some(observed) = self.observe(&id).await? else { return Ok(Object::default()) };
        let (live, mut value) = (observed.placement, current.value.clone());
        // Where the two mean the same, the state keeps its own spelling. A stored rule that is invalid just differs.
        let (state, ignored) = (Field::root(&current.value), &mut Diagnostics::default());
        let (stored_strategies, stored_constraints) = (strategies(&state, ignored), constraints(&state, ignored));
        let name = strategies_name(&current.value);
        if !state.get(name).is_empty_list() && stored_strategies != live.ordered_placement_strategy {
            value.set(name, strategy_blocks(&live.ordered_placement_strategy));
        }
        if !state.get(CONSTRAINTS).is_empty_list()
            && !same_constraints(&stored_constraints, &live.placement_constraints)
        {
            value.set(CONSTRAINTS, constraint_blocks(&live.placement_constraints));
        }
        if value != current.value && live == Placement::default() && !id.service.starts_with("arn:") {
            diagnostics.warn(
                format!("ECS service {}: its placement is gone", id.name()),
                "If Terraform replaced the service, write `service = aws_ecs_service.NAME.id`. Unlike its name, that is \
                 unknown while it is replaced, so the same apply then puts the placement back.",
            );
        }
        Ok(Object { value, private })
    }

    async fn plan(&self, prior: &Object, config: &Value, diagnostics: &mut Diagnostics) -> Result<Planned, Problems> {
        let region = self.0.planned_region(config.get("region"), prior).await?;
        let (prior, mut value) = (&prior.value, config.clone());
        value.set("region", region);
        let name = strategies_name(config);
        value.set(name, respelled(config.get(name), prior.get(name)));
        value.set("id", resource_id(config));
        if value.is_known() && self.0.is_configured() {
            let spec = Diagnostics::strictly(|found| declared(&value, prior, found))?;
            // A service that was replaced earlier in this apply has its old ARN again. Terraform would find no change
            // left, and skip the update that it had planned.
            if self.preview(&spec, value != *prior, diagnostics).await? && value == *prior {
                value.set("id", Value::Unknown);
            }
        }
        // Even another service is an update: a name that is not known yet is most often the same again, and a replacement
        // would forget which removed blocks to clear.
        Ok(Planned { value, replaced_by: Vec::new() })
    }

    async fn apply(&self, change: Change<'_>, _diagnostics: &mut Diagnostics) -> Result<Object, Problems> {
        let Change { prior, planned, .. } = change;
        let spec = Diagnostics::strictly(|found| declared(planned, &prior.value, found))?;
        let private = self.check_account(&spec.id, prior).await?;
        let engine = self.0.engine(&self.0.cloud(spec.id.region.as_ref(), CallAs::Own).await?, None);
        let prepared = engine.plan(&Request { services: vec![spec], ..Request::default() }).await?;
        let outcome = engine.apply(prepared, Consent::default()).await?;
        Problems::check(outcome.ecs_services.into_iter().filter_map(|service| service.error).collect())?;
        let mut value = planned.clone();
        value.set("id", resource_id(planned));
        Ok(Object { value, private })
    }

    async fn destroy(&self, _prior: &Object, _diagnostics: &mut Diagnostics) -> Result<(), Problems> {
        Ok(())
    }

    async fn import(&self, id: &str, _diagnostics: &mut Diagnostics) -> Result<Object, Problems> {
        let (names, region) = split_region(id)?;
        let is_name = |name: &str| !name.is_empty() && !name.contains('/');
        let (cluster, service) = names
            .split_once('/')
            .filter(|(cluster, service)| is_name(cluster) && is_name(service))
            .ok_or_else(|| {
                Problem::new(format!("{id:?} is not the id of a service"))
                    .hint("write CLUSTER/SERVICE or CLUSTER/SERVICE@REGION, with names and not ARNs")
            })?;
        let region = self.0.cloud(region.as_ref(), CallAs::Own).await?.region().clone();
        let id = ServiceId { cluster: cluster.into(), service: service.into(), region: Some(region.clone()) };
        let observed = self.observe(&id).await?.ok_or_else(|| {
            Problem::new(format!("there is no active ECS service {names} in {region}"))
                .hint("check the cluster, the name and the region")
        })?;
        let value = Value::object([
            ("id", Value::text(names)),
            ("cluster", Value::text(cluster)),
            ("service", Value::text(service)),
            ("region", Value::text(region)),
            (STRATEGIES, strategy_blocks(&observed.placement.ordered_placement_strategy)),
            (CONSTRAINTS, constraint_blocks(&observed.placement.placement_constraints)),
        ]);
        Ok(Object { value, private: Vec::new() })
    }
}
