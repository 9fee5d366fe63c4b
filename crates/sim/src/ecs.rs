//! ECS: services and their task placement. No task runs, and a cluster exists while it has ever had a service.

use serde_json::{Value, json};

use crate::Behaviour;
use crate::ecs_service::{EcsService, Rule, normalised};
use crate::error::{ApiError, Result};
use crate::wire::{Input, page};
use crate::world::{Caller, World};

const ZONE: &str = "attribute:ecs.availability-zone";
const TASK_DEFINITION: &str = "taskDefinition";
const READ_BACK: [&str; 8] = [
    "deploymentConfiguration",
    "desiredCount",
    "enableECSManagedTags",
    "enableExecuteCommand",
    "loadBalancers",
    "networkConfiguration",
    "propagateTags",
    "tags",
];

impl EcsService {
    fn is_on_fargate(&self) -> bool {
        self.launch_type.iter().chain(&self.capacity_providers).any(|name| name.starts_with("FARGATE"))
    }

    fn describe(&self, caller: Caller) -> Value {
        let rules = |rules: &[Rule], key: &str| -> Vec<Value> {
            rules.iter().map(|(kind, detail)| json!({"type": kind, key: detail})).collect()
        };
        let providers = self.capacity_providers.iter().map(|name| json!({"capacityProvider": name, "weight": 1}));
        let mut description = json!({
            "serviceName": self.name,
            "serviceArn": self.arn(caller),
            "clusterArn": arn(caller, "cluster", &self.cluster),
            "status": if self.inactive { "INACTIVE" } else { "ACTIVE" },
            "launchType": self.launch_type,
            "capacityProviderStrategy": (providers.len() > 0).then(|| providers.collect::<Value>()),
            "schedulingStrategy": if self.daemon { "DAEMON" } else { "REPLICA" },
            "availabilityZoneRebalancing": if self.zone_rebalancing { "ENABLED" } else { "DISABLED" },
            "deploymentController": {"type": "ECS"},
            "desiredCount": 2,
            "pendingCount": 0,
            "placementStrategy": rules(&self.strategies, "field"),
            "placementConstraints": rules(&self.constraints, "expression"),
        });
        for (name, value) in &self.other_settings {
            description[name] = value.clone();
        }
        description[TASK_DEFINITION] = arn(caller, "task-definition", &self.task_definition()).into();
        description["runningCount"] = description["desiredCount"].clone();
        description
    }

    fn arn(&self, caller: Caller) -> String {
        arn(caller, "service", &format!("{}/{}", self.cluster, self.name))
    }

    fn task_definition(&self) -> String {
        match self.other_settings.get(TASK_DEFINITION).and_then(Value::as_str) {
            Some(given) if given.contains(':') => given.to_owned(),
            Some(family) => format!("{family}:1"),
            None => format!("{}-{}:1", self.cluster, self.name),
        }
    }
}

fn arn(caller: Caller, kind: &str, name: &str) -> String {
    format!("arn:{}:ecs:{}:{}:{kind}/{name}", caller.partition(), caller.region, caller.account)
}

fn short_name(name_or_arn: &str) -> &str {
    name_or_arn.rsplit('/').next().unwrap_or(name_or_arn)
}

fn invalid(message: impl Into<String>) -> ApiError {
    ApiError::new("InvalidParameterException", message)
}

impl World {
    pub fn ecs(&mut self, caller: Caller, action: &str, input: Input) -> Result<Value> {
        let size = self.page_size(caller, input, "maxResults", 100).map_err(|error| invalid(error.message))?;
        let list = |key: &str, mut arns: Vec<String>, size| {
            arns.sort();
            arns.dedup();
            let first = input.text("nextToken").unwrap_or_default();
            let (arns, next) =
                page(arns.iter().filter(|arn| arn.as_str() >= first), size, |arn| (*arn).clone(), |arn| json!(arn));
            json!({key: arns, "nextToken": next})
        };
        if action == "CreateService" {
            return self.create_service(caller, input);
        }
        let regional = self.state.ecs_services.iter_mut().filter(|service| service.region == caller.region);
        match action {
            "ListClusters" => {
                let clusters = regional.map(|service| arn(caller, "cluster", &service.cluster));
                Ok(list("clusterArns", clusters.collect(), size))
            }
            "ListServices" => {
                let services = in_cluster(regional, input)?.into_iter().filter(|service| !service.inactive);
                let size = if input.has("maxResults") { size } else { size.min(10) };
                Ok(list("serviceArns", services.map(|service| service.arn(caller)).collect(), size))
            }
            "DescribeServices" => describe_services(&in_cluster(regional, input)?, caller, input),
            "DescribeTaskDefinition" => describe_task_definition(regional, caller, input),
            "UpdateService" => {
                let service = named(regional, input)?;
                *service = updated(service, input, &self.behaviour)?;
                Ok(json!({"service": service.describe(caller)}))
            }
            "DeleteService" => {
                let service = named(regional, input)?;
                let is_running = !service.daemon && service.describe(caller)["desiredCount"] != 0;
                if is_running && input.flag("force") != Some(true) {
                    return Err(invalid("The service cannot be stopped while it is scaled above 0."));
                }
                service.inactive = true;
                Ok(json!({"service": service.describe(caller)}))
            }
            _ => Err(ApiError::not_simulated(action)),
        }
    }

    fn create_service(&mut self, caller: Caller, input: Input) -> Result<Value> {
        let providers = input.list("capacityProviderStrategy").unwrap_or_default();
        let new = EcsService {
            region: caller.region.to_owned(),
            launch_type: input.text("launchType").or(providers.is_empty().then_some("EC2")).map(String::from),
            capacity_providers: providers
                .iter()
                .filter_map(|it| it.text("capacityProvider"))
                .map(String::from)
                .collect(),
            daemon: input.text("schedulingStrategy") == Some("DAEMON"),
            zone_rebalancing: input.text("availabilityZoneRebalancing") == Some("ENABLED"),
            ..EcsService::new(cluster_name(input), input.required("serviceName")?)
        };
        let new = updated(&new, input, &self.behaviour)?;
        let services = &mut self.state.ecs_services;
        let neighbours = in_cluster(services.iter_mut().filter(|service| service.region == caller.region), input)?;
        let description = new.describe(caller);
        match neighbours.into_iter().find(|service| service.name == new.name) {
            Some(old) if old.inactive => *old = new,
            Some(_) => return Err(invalid("Creation of service was not idempotent.")),
            None => services.push(new),
        }
        Ok(json!({"service": description}))
    }
}

fn cluster_name(input: Input<'_>) -> &str {
    short_name(input.text("cluster").unwrap_or("default"))
}

fn named<'a>(services: impl Iterator<Item = &'a mut EcsService>, input: Input) -> Result<&'a mut EcsService> {
    let name = short_name(input.text("service").unwrap_or_default());
    let service = in_cluster(services, input)?.into_iter().find(|service| service.name == name);
    service.ok_or_else(|| ApiError::new("ServiceNotFoundException", "Service not found."))
}

fn in_cluster<'a>(services: impl Iterator<Item = &'a mut EcsService>, input: Input) -> Result<Vec<&'a mut EcsService>> {
    let cluster = cluster_name(input);
    let services: Vec<_> = services.filter(|service| service.cluster == cluster).collect();
    if services.is_empty() {
        Err(ApiError::new("ClusterNotFoundException", "Cluster not found."))
    } else {
        Ok(services)
    }
}

fn describe_services(services: &[&mut EcsService], caller: Caller, input: Input) -> Result<Value> {
    let names = input.texts("services").unwrap_or_default();
    if !(1..=10).contains(&names.len()) {
        return Err(invalid("services must have between 1 and 10 items."));
    }
    let (mut found, mut failures) = (Vec::new(), Vec::new());
    for name in names.into_iter().map(short_name) {
        match services.iter().find(|service| service.name == name) {
            Some(service) => found.push(service.describe(caller)),
            None => failures.push(json!({"arn": arn(caller, "service", name), "reason": "MISSING"})),
        }
    }
    Ok(json!({"services": found, "failures": failures}))
}

fn describe_task_definition<'a>(
    mut services: impl Iterator<Item = &'a mut EcsService>,
    caller: Caller,
    input: Input,
) -> Result<Value> {
    let name = short_name(input.text("taskDefinition").unwrap_or_default());
    let service = services.find(|service| [name, &format!("{name}:1")].contains(&service.task_definition().as_str()));
    let service = service.ok_or_else(|| ApiError::new("ClientException", "Unable to describe task definition."))?;
    let constraints = service.task_definition_constraints.iter();
    Ok(json!({"taskDefinition": {
        "taskDefinitionArn": arn(caller, "task-definition", &service.task_definition()),
        "family": service.task_definition().trim_end_matches(":1"),
        "revision": 1,
        "status": "ACTIVE",
        "placementConstraints": constraints.map(|text| json!({"type": "memberOf", "expression": text})).collect::<Value>(),
    }}))
}

fn updated(service: &EcsService, input: Input, behaviour: &Behaviour) -> Result<EcsService> {
    let mut service = service.clone();
    if service.inactive {
        return Err(ApiError::new("ServiceNotActiveException", "Service was not ACTIVE."));
    }
    if let Some(strategies) = input.list("placementStrategy") {
        service.strategies = strategies.into_iter().map(strategy).collect::<Result<_>>()?;
    }
    if let Some(constraints) = input.list("placementConstraints") {
        service.constraints = constraints.into_iter().map(constraint).collect::<Result<_>>()?;
    }
    let given = READ_BACK.into_iter().filter_map(|name| Some((name.to_owned(), input.child(name)?.0.clone())));
    service.other_settings.extend(given);
    if let Some(definition) = input.text("taskDefinition") {
        service.other_settings.insert(TASK_DEFINITION.to_owned(), short_name(definition).into());
    }
    service.forced_deployments += usize::from(input.flag("forceNewDeployment") == Some(true));
    refusal(&service, behaviour).map_or(Ok(service), |message| Err(invalid(message)))
}

fn refusal(service: &EcsService, behaviour: &Behaviour) -> Option<&'static str> {
    let EcsService { strategies, constraints, .. } = service;
    let repeats = strategies.iter().enumerate().any(|(index, rule)| strategies[..index].contains(rule));
    let unbalanced = strategies.first().is_some_and(|(_, field)| field.as_deref() != Some(ZONE))
        || constraints.iter().flat_map(|(_, expression)| expression).any(|expression| expression.contains(ZONE));
    let refusals = [
        (strategies.len() > 5, "Maximum number of strategies is 5"),
        (constraints.len() + service.task_definition_constraints.len() > 10, "Maximum number of constraints is 10"),
        (
            service.is_on_fargate() && !strategies.is_empty(),
            "Placement strategies are not supported with FARGATE launch type.",
        ),
        (
            service.is_on_fargate() && !constraints.is_empty(),
            "Placement constraints are not supported with FARGATE launch type.",
        ),
        (
            service.launch_type.as_deref() == Some("MANAGED_INSTANCES") && !strategies.is_empty(),
            "Placement strategies are not supported with ECS Managed Instances.",
        ),
        (
            service.daemon && !strategies.is_empty(),
            "The daemon scheduling strategy does not support placement strategies.",
        ),
        (behaviour.ecs_refuses_duplicate_strategies && repeats, "Duplicate placement strategies are not allowed."),
        (
            behaviour.ecs_rebalancing_refuses_other_orders && service.zone_rebalancing && unbalanced,
            "Availability Zone Rebalancing needs the first placement strategy to spread by Availability Zone.",
        ),
    ];
    refusals.into_iter().find(|(applies, _)| *applies).map(|(_, message)| message)
}

fn strategy(input: Input) -> Result<Rule> {
    let rule = normalised(input.text("type").unwrap_or_default(), input.text("field"));
    match (rule.0.as_str(), rule.1.as_deref()) {
        ("random", None) | ("binpack", Some("CPU" | "MEMORY")) | ("spread", Some("instanceId")) => Ok(rule),
        ("spread", Some(field)) if field.starts_with("attribute:") => Ok(rule),
        ("random", _) => Err(invalid("random field should not be specified")),
        (kind @ ("binpack" | "spread"), field) => {
            Err(invalid(format!("{kind} field '{}' is invalid", field.unwrap_or_default())))
        }
        (kind, _) => Err(invalid(format!("Invalid placement strategy type '{kind}'"))),
    }
}

fn constraint(input: Input) -> Result<Rule> {
    let (kind, expression) = (input.text("type").unwrap_or_default(), input.text("expression"));
    match (kind, expression.map(|expression| expression.chars().count())) {
        ("distinctInstance", None) | ("memberOf", Some(1..=2_000)) => Ok((kind.into(), expression.map(str::to_owned))),
        ("distinctInstance", _) => Err(invalid("distinctInstance expression should not be specified")),
        ("memberOf", _) => Err(invalid("memberOf needs an expression of at most 2000 characters")),
        _ => Err(invalid(format!("Invalid placement constraint type '{kind}'"))),
    }
}
