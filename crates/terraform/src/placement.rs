//! `stackfleet_ecs_service_placement`: the task placement of a service that something else created.
//!
//! Terraform cannot tell "no blocks" from "an empty list". So a kind of block is managed while the resource has any,
//! and removing the last one clears that kind.

use std::sync::Arc;

use async_trait::async_trait;
use serde_json::json;
use stackfleet_core::diagnostic::{Problem, Problems};
use stackfleet_core::model::{
    CallAs, Constraint, ObservedService, Request, ServiceId, ServiceSpec, Strategy, same_constraints,
};
use stackfleet_core::plan::{Consent, SetAction};
use stackfleet_core::planner::plan_service;

use crate::home::Home;
use crate::plugin::{Block, Diagnostics, Field, Nesting, Object, Planned, Resource, Type, Value};
use crate::session::{Session, split_region};

const STRATEGIES: &str = "ordered_placement_strategy";
const CONSTRAINTS: &str = "placement_constraints";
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

    async fn preview(&self, spec: &ServiceSpec, diagnostics: &mut Diagnostics) -> Result<(), Problems> {
        // The same apply may create the service.
        let Some(observed) = self.observe(&spec.id).await? else { return Ok(()) };
        let (plan, notices) = plan_service(spec, Some(&observed))?;
        for notice in notices {
            diagnostics.warn(
                format!("ECS service {}: {}", plan.name, notice.code.to_string().replace('_', " ")),
                notice.message.to_string(),
            );
        }
        if plan.action != SetAction::None && !plan.force_new_deployment {
            diagnostics.warn(
                format!("ECS service {}: running tasks stay where they are", plan.name),
                "The new placement applies to tasks that start later. force_new_deployment = true moves them now.",
            );
        }
        Ok(())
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
            .block(STRATEGIES, Nesting::List, strategy)
            .block(CONSTRAINTS, Nesting::Set, constraint)
    }

    fn validate(&self, config: &Value, diagnostics: &mut Diagnostics) {
        declared(config, &Value::Null, diagnostics);
    }

    async fn read(&self, current: &Object, _diagnostics: &mut Diagnostics) -> Result<Object, Problems> {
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
        if !state.get(STRATEGIES).is_empty_list() && stored_strategies != live.ordered_placement_strategy {
            value.set(STRATEGIES, strategy_blocks(&live.ordered_placement_strategy));
        }
        if !state.get(CONSTRAINTS).is_empty_list()
            && !same_constraints(&stored_constraints, &live.placement_constraints)
        {
            value.set(CONSTRAINTS, constraint_blocks(&live.placement_constraints));
        }
        Ok(Object { value, private })
    }

    async fn plan(&self, prior: &Object, config: &Value, diagnostics: &mut Diagnostics) -> Result<Planned, Problems> {
        let region = self.0.planned_region(config.get("region"), prior).await?;
        let (prior, mut value) = (&prior.value, config.clone());
        value.set("region", region);
        value.set(STRATEGIES, respelled(config.get(STRATEGIES), prior.get(STRATEGIES)));
        let names = config.get("cluster").as_str().zip(config.get("service").as_str());
        value.set("id", names.map_or(Value::Unknown, |(cluster, service)| Value::Text(format!("{cluster}/{service}"))));
        if value != *prior && value.is_known() && self.0.is_configured() {
            self.preview(&Diagnostics::strictly(|found| declared(&value, prior, found))?, diagnostics).await?;
        }
        // Even another service is an update: a name that is not known yet is most often the same again, and a replacement
        // would forget which removed blocks to clear.
        Ok(Planned { value, replaced_by: Vec::new() })
    }

    async fn apply(&self, prior: &Object, planned: &Value, _diagnostics: &mut Diagnostics) -> Result<Object, Problems> {
        let spec = Diagnostics::strictly(|found| declared(planned, &prior.value, found))?;
        let private = self.check_account(&spec.id, prior).await?;
        let engine = self.0.engine(&self.0.cloud(spec.id.region.as_ref(), CallAs::Own).await?, None);
        let prepared = engine.plan(&Request { services: vec![spec], ..Request::default() }).await?;
        let outcome = engine.apply(prepared, Consent::default()).await?;
        Problems::check(outcome.ecs_services.into_iter().filter_map(|service| service.error).collect())?;
        Ok(Object { value: planned.clone(), private })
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

fn service_id(resource: &Field, diagnostics: &mut Diagnostics) -> Option<ServiceId> {
    let name = |text: &str| match text {
        "" => Err(Problem::new("the name is empty").hint("give a name or an ARN")),
        name => Ok(name.to_owned()),
    };
    let [cluster, service] = ["cluster", "service"].map(|key| resource.get(key).parse_with(name, diagnostics));
    let region = resource.get("region").parse(diagnostics);
    Some(ServiceId { cluster: cluster?, service: service?, region })
}

/// `before` is the prior state, which says what a removed block leaves to clear, if it is of the same service.
fn declared(value: &Value, before: &Value, diagnostics: &mut Diagnostics) -> Option<ServiceSpec> {
    let resource = Field::root(value);
    let is_same_service = ["cluster", "service", "region"].iter().all(|name| before.get(name) == value.get(name));
    let manages =
        |kind| !value.get(kind).items().is_empty() || (is_same_service && !before.get(kind).items().is_empty());
    let id = service_id(&resource, diagnostics);
    let (strategies, constraints) = (strategies(&resource, diagnostics), constraints(&resource, diagnostics));
    let none = ServiceSpec {
        id: id?,
        place: None,
        strategies: None,
        constraints: None,
        force_new_deployment: resource.get("force_new_deployment").is_true(),
    };
    // One kind at a time, so that an error about their number points at the right blocks.
    let with_strategies = ServiceSpec { strategies: manages(STRATEGIES).then_some(strategies), ..none };
    resource.get(STRATEGIES).check(with_strategies.check(), diagnostics)?;
    let spec = ServiceSpec { constraints: manages(CONSTRAINTS).then_some(constraints), ..with_strategies };
    resource.get(CONSTRAINTS).check(spec.check(), diagnostics)?;
    Some(spec)
}

fn strategies(resource: &Field, diagnostics: &mut Diagnostics) -> Vec<Strategy> {
    let read = |block: Field| {
        let (kind, field) = (block.value.get("type").as_str()?, block.value.get("field").as_str());
        let is_a_type = Strategy::KINDS.contains(&kind.to_ascii_lowercase().as_str());
        let at_fault = block.get(if is_a_type && field.is_some() { "field" } else { "type" });
        at_fault.check(Strategy::new(kind, field), diagnostics)
    };
    resource.get(STRATEGIES).blocks().filter(|block| block.value.is_known()).filter_map(read).collect()
}

fn constraints(resource: &Field, diagnostics: &mut Diagnostics) -> Vec<Constraint> {
    let read = |block: Field| {
        let constraint = Constraint::new(block.value.get("type").as_str()?, block.value.get("expression").as_str());
        block.check(constraint, diagnostics)
    };
    resource.get(CONSTRAINTS).members().filter(|block| block.value.is_known()).filter_map(read).collect()
}

fn strategy_blocks(strategies: &[Strategy]) -> Value {
    Value::List(strategies.iter().map(|strategy| block(&strategy.kind, "field", &strategy.field)).collect())
}

fn constraint_blocks(constraints: &[Constraint]) -> Value {
    Value::List(constraints.iter().map(|rule| block(&rule.kind, "expression", &rule.expression)).collect())
}

fn block(kind: &str, key: &str, detail: &Option<String>) -> Value {
    Value::object([("type", Value::text(kind)), (key, Value::text_or_null(detail.as_ref()))])
}

/// The configured strategies, with the prior spelling of each field that means the same: `host` is no change from
/// `instanceId`.
fn respelled(configured: &Value, prior: &Value) -> Value {
    let Value::List(mut blocks) = configured.clone() else { return configured.clone() };
    let meaning = |block: &Value| Strategy::normalized("", block.get("field").as_str()).field;
    for (block, before) in blocks.iter_mut().zip(prior.items()) {
        if meaning(block).is_some() && meaning(block) == meaning(before) {
            block.set("field", before.get("field").clone());
        }
    }
    Value::List(blocks)
}
