//! An ECS service, as far as its placement goes.

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};
use serde_json::Value;

/// A type, and its field or expression.
pub(crate) type Rule = (String, Option<String>);

#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct EcsService {
    /// Left empty, the simulator's region.
    pub region: String,
    pub cluster: String,
    pub name: String,
    /// `EC2`, `FARGATE`, `MANAGED_INSTANCES` or `EXTERNAL`; none when capacity providers are used.
    pub launch_type: Option<String>,
    pub capacity_providers: Vec<String>,
    pub daemon: bool,
    /// Deleted, but still described.
    pub inactive: bool,
    pub zone_rebalancing: bool,
    /// As ECS reads them back: `host` is `instanceId`, `cpu` is `CPU`.
    pub strategies: Vec<Rule>,
    pub constraints: Vec<Rule>,
    /// The expressions of the task definition's `memberOf` constraints.
    pub task_definition_constraints: Vec<String>,
    pub forced_deployments: usize,
    /// What else CreateService and UpdateService were given, by its name in the API. It is only read back.
    #[serde(default, skip_serializing_if = "BTreeMap::is_empty")]
    pub other_settings: BTreeMap<String, Value>,
}

impl EcsService {
    /// A replica service on EC2, with no placement.
    pub fn new(cluster: &str, name: &str) -> Self {
        let launch_type = Some("EC2".to_owned());
        Self { cluster: cluster.to_owned(), name: name.to_owned(), launch_type, ..Self::default() }
    }

    pub fn fargate(self) -> Self {
        Self { launch_type: Some("FARGATE".to_owned()), ..self }
    }

    pub fn managed_instances(self) -> Self {
        Self { launch_type: Some("MANAGED_INSTANCES".to_owned()), ..self }
    }

    pub fn daemon(self) -> Self {
        Self { daemon: true, ..self }
    }

    pub fn strategy(mut self, kind: &str, field: Option<&str>) -> Self {
        self.strategies.push(normalised(kind, field));
        self
    }

    pub fn constraint(mut self, kind: &str, expression: Option<&str>) -> Self {
        self.constraints.push((kind.to_owned(), expression.map(str::to_owned)));
        self
    }
}

pub(crate) fn normalised(kind: &str, field: Option<&str>) -> Rule {
    let field = field.map(|field| match (kind, field) {
        ("binpack", _) => field.to_uppercase(),
        ("spread", "host") => "instanceId".to_owned(),
        _ => field.to_owned(),
    });
    (kind.to_owned(), field)
}
