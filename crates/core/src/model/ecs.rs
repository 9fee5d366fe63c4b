//! Task placement of existing ECS services: what is declared, and what AWS holds.

use std::collections::BTreeSet;

use serde::{Deserialize, Serialize};

use super::ids::Region;
use crate::diagnostic::{Place, Problem};

const MAX_STRATEGIES: usize = 5;
const MAX_CONSTRAINTS: usize = 10;
const MAX_EXPRESSION_CHARS: usize = 2000;
const ZONE: &str = "attribute:ecs.availability-zone";

#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub struct ServiceId {
    /// A name or an ARN, like `service`.
    pub cluster: String,
    pub service: String,
    /// `None` is the administrator's region.
    pub region: Option<Region>,
}

impl ServiceId {
    /// `cluster/service`.
    pub fn name(&self) -> String {
        format!("{}/{}", self.cluster, self.service)
    }
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct ServiceSpec {
    pub id: ServiceId,
    /// Where the service is declared.
    pub place: Option<Place>,
    /// `None` is not managed; empty clears.
    pub strategies: Option<Vec<Strategy>>,
    pub constraints: Option<Vec<Constraint>>,
    pub force_new_deployment: bool,
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Strategy {
    #[serde(rename = "type")]
    pub kind: String,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub field: Option<String>,
}

impl Strategy {
    pub const KINDS: [&str; 3] = ["spread", "binpack", "random"];

    /// Checks a declared strategy, and gives it in its normal spelling.
    pub fn new(kind: &str, field: Option<&str>) -> Result<Self, Problem> {
        let strategy = Self::normalized(kind, field);
        let (message, hint) = match (strategy.kind.as_str(), strategy.field.as_deref()) {
            ("random", None) | ("binpack", Some("cpu" | "memory")) | ("spread", Some("instanceId")) => {
                return Ok(strategy);
            }
            ("spread", Some(field)) if field.strip_prefix("attribute:").is_some_and(|name| !name.is_empty()) => {
                return Ok(strategy);
            }
            ("random", Some(_)) => ("a random strategy takes no field".to_owned(), "remove the field".to_owned()),
            ("binpack", _) => (
                format!("binpack cannot go by {:?}", field.unwrap_or_default()),
                "set the field to cpu or memory".to_owned(),
            ),
            ("spread", _) => (
                format!("spread cannot go by {:?}", field.unwrap_or_default()),
                format!("set the field to instanceId, host, or an attribute such as {ZONE}"),
            ),
            _ => (
                format!("{kind:?} is not a placement strategy"),
                "the types are spread, binpack and random; one task for each host is the constraint distinctInstance, \
                 under placement_constraints"
                    .to_owned(),
            ),
        };
        Err(Problem::new(message).hint(hint))
    }

    /// AWS reads `cpu` back as `CPU`, and `host` as `instanceId`. Attribute names keep their case.
    pub fn normalized(kind: &str, field: Option<&str>) -> Self {
        let field = field.filter(|field| !field.is_empty()).map(|field| match field.to_ascii_lowercase().as_str() {
            "host" | "instanceid" => "instanceId".to_owned(),
            lower @ ("cpu" | "memory") => lower.to_owned(),
            _ => field.to_owned(),
        });
        Self { kind: kind.to_ascii_lowercase(), field }
    }

    pub(crate) fn spreads_by_zone(&self) -> bool {
        self.kind == "spread" && self.field.as_deref() == Some(ZONE)
    }
}

#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub struct Constraint {
    #[serde(rename = "type")]
    pub kind: String,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub expression: Option<String>,
}

impl Constraint {
    /// Checks a declared constraint, and gives it in its normal spelling.
    pub fn new(kind: &str, expression: Option<&str>) -> Result<Self, Problem> {
        let expression = expression.filter(|expression| !expression.is_empty());
        let valid = |kind: &str| Ok(Self { kind: kind.to_owned(), expression: expression.map(String::from) });
        match (kind.to_ascii_lowercase().replace(['_', '-'], "").as_str(), expression) {
            ("distinctinstance", None) => valid("distinctInstance"),
            ("distinctinstance", Some(_)) => {
                Err(Problem::new("distinctInstance takes no expression").hint("remove it, or use the type memberOf"))
            }
            ("memberof", Some(text)) if text.chars().count() <= MAX_EXPRESSION_CHARS => valid("memberOf"),
            ("memberof", _) => {
                Err(Problem::new(format!("memberOf needs an expression of 1 to {MAX_EXPRESSION_CHARS} characters"))
                    .hint("for example: attribute:ecs.instance-type =~ m7i.*"))
            }
            _ => Err(Problem::new(format!("{kind:?} is not a placement constraint"))
                .hint("the types are distinctInstance and memberOf")),
        }
    }
}

#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Placement {
    pub ordered_placement_strategy: Vec<Strategy>,
    pub placement_constraints: Vec<Constraint>,
}

/// An active service.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct ObservedService {
    /// With its strategies normalized.
    pub placement: Placement,
    /// By launch type or by capacity provider.
    pub fargate: bool,
    /// By launch type alone: telling a capacity provider's kind would need another permission.
    pub managed_instances: bool,
    pub daemon: bool,
    pub zone_rebalancing: bool,
}

impl ServiceSpec {
    /// The checks that need no AWS call.
    pub fn check(&self) -> Result<(), Problem> {
        let lists = [
            (self.strategies.as_ref().map_or(0, Vec::len), MAX_STRATEGIES, "strategies"),
            (self.constraints.as_ref().map_or(0, Vec::len), MAX_CONSTRAINTS, "constraints"),
        ];
        match lists.into_iter().find(|(count, most, _)| count > most) {
            Some((count, most, what)) => Err(self
                .problem(format!("has {count} placement {what}, and ECS allows {most}"))
                .hint(format!("remove {}", count - most))),
            None => Ok(()),
        }
    }

    pub(crate) fn problem(&self, predicate: impl std::fmt::Display) -> Problem {
        Problem::new(format!("ECS service {} {predicate}", self.id.name())).at(self.place.clone())
    }
}

/// Constraints have no order.
pub fn same_constraints(a: &[Constraint], b: &[Constraint]) -> bool {
    BTreeSet::from_iter(a) == BTreeSet::from_iter(b)
}
