//! From the resource's blocks to a placement, and back.

use stackfleet_core::diagnostic::Problem;
use stackfleet_core::model::{Constraint, ServiceId, ServiceSpec, Strategy};

use crate::plugin::{Diagnostics, Field, Value};

pub const STRATEGIES: &str = "ordered_placement_strategy";
/// Another name for the same blocks.
pub const DEPRECATED_STRATEGIES: &str = "placement_strategy";
pub const CONSTRAINTS: &str = "placement_constraints";

pub fn resource_id(resource: &Value) -> Value {
    let names = resource.get("cluster").as_str().zip(resource.get("service").as_str());
    names.map_or(Value::Unknown, |(cluster, service)| Value::Text(format!("{cluster}/{service}")))
}

/// The name under which a resource has its strategies.
pub fn strategies_name(resource: &Value) -> &'static str {
    if resource.get(DEPRECATED_STRATEGIES).items().is_empty() { STRATEGIES } else { DEPRECATED_STRATEGIES }
}

pub fn service_id(resource: &Field, diagnostics: &mut Diagnostics) -> Option<ServiceId> {
    let name = |text: &str| match text {
        "" => Err(Problem::new("the name is empty").hint("give a name or an ARN")),
        name => Ok(name.to_owned()),
    };
    let [cluster, service] = ["cluster", "service"].map(|key| resource.get(key).parse_with(name, diagnostics));
    let region = resource.get("region").parse(diagnostics);
    Some(ServiceId { cluster: cluster?, service: service?, region })
}

/// `before` is the prior state, which says what a removed block leaves to clear, if it is of the same service.
pub fn declared(value: &Value, before: &Value, diagnostics: &mut Diagnostics) -> Option<ServiceSpec> {
    let resource = Field::root(value);
    let short_name = |resource: &Value, key| resource.get(key).as_str()?.rsplit('/').next().map(String::from);
    let is_same_service =
        ["cluster", "service", "region"].into_iter().all(|key| short_name(before, key) == short_name(value, key));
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
    let with_strategies = ServiceSpec {
        strategies: (manages(STRATEGIES) || manages(DEPRECATED_STRATEGIES)).then_some(strategies),
        ..none
    };
    resource.get(strategies_name(value)).check(with_strategies.check(), diagnostics)?;
    let spec = ServiceSpec { constraints: manages(CONSTRAINTS).then_some(constraints), ..with_strategies };
    resource.get(CONSTRAINTS).check(spec.check(), diagnostics)?;
    Some(spec)
}

pub fn strategies(resource: &Field, diagnostics: &mut Diagnostics) -> Vec<Strategy> {
    let read = |block: Field| {
        let (kind, field) = (block.value.get("type").as_str()?, block.value.get("field").as_str());
        let is_a_type = Strategy::KINDS.contains(&kind.to_ascii_lowercase().as_str());
        let at_fault = block.get(if is_a_type && field.is_some() { "field" } else { "type" });
        at_fault.check(Strategy::new(kind, field), diagnostics)
    };
    resource
        .get(strategies_name(resource.value))
        .blocks()
        .filter(|block| block.value.is_known())
        .filter_map(read)
        .collect()
}

pub fn constraints(resource: &Field, diagnostics: &mut Diagnostics) -> Vec<Constraint> {
    let read = |block: Field| {
        let constraint = Constraint::new(block.value.get("type").as_str()?, block.value.get("expression").as_str());
        block.check(constraint, diagnostics)
    };
    resource.get(CONSTRAINTS).members().filter(|block| block.value.is_known()).filter_map(read).collect()
}

pub fn strategy_blocks(strategies: &[Strategy]) -> Value {
    Value::List(strategies.iter().map(|strategy| block(&strategy.kind, "field", &strategy.field)).collect())
}

pub fn constraint_blocks(constraints: &[Constraint]) -> Value {
    Value::List(constraints.iter().map(|rule| block(&rule.kind, "expression", &rule.expression)).collect())
}

fn block(kind: &str, key: &str, detail: &Option<String>) -> Value {
    Value::object([("type", Value::text(kind)), (key, Value::text_or_null(detail.as_ref()))])
}

/// The configured strategies, with the prior spelling of each field that means the same: `host` is no change from
/// `instanceId`.
pub fn respelled(configured: &Value, prior: &Value) -> Value {
    let Value::List(mut blocks) = configured.clone() else { return configured.clone() };
    let meaning = |block: &Value| Strategy::normalized("", block.get("field").as_str()).field;
    for (block, before) in blocks.iter_mut().zip(prior.items()) {
        if meaning(block).is_some() && meaning(block) == meaning(before) {
            block.set("field", before.get("field").clone());
        }
    }
    Value::List(blocks)
}
