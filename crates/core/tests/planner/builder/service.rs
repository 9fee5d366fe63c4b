//! An ECS service: its declared placement, and what AWS holds.

use stackfleet_core::model::{Constraint, ObservedService, ServiceId, ServiceSpec, Strategy};

#[derive(Clone)]
pub struct Service {
    pub(super) spec: ServiceSpec,
    pub(super) observed: ObservedService,
}

/// `main/web`, which has no placement in AWS and declares none.
pub fn service() -> Service {
    let id = ServiceId { cluster: "main".into(), service: "web".into(), region: None };
    let spec = ServiceSpec { id, place: None, strategies: None, constraints: None, force_new_deployment: false };
    Service { spec, observed: ObservedService::default() }
}

impl Service {
    /// In order, from `binpack` (by memory) and `zones` (a spread).
    pub fn strategies(mut self, names: &str) -> Self {
        let strategy = |name| match name {
            "binpack" => Strategy::new("binpack", Some("memory")).unwrap(),
            "zones" => Strategy::new("spread", Some("attribute:ecs.availability-zone")).unwrap(),
            _ => panic!("no strategy is named {name}"),
        };
        self.spec.strategies = Some(names.split_whitespace().map(strategy).collect());
        self
    }

    pub fn member_of(mut self, expression: &str) -> Self {
        self.spec.constraints = Some(vec![Constraint::new("memberOf", Some(expression)).unwrap()]);
        self
    }

    pub fn daemon(mut self) -> Self {
        self.observed.daemon = true;
        self
    }

    pub fn rebalancing_zones(mut self) -> Self {
        self.observed.zone_rebalancing = true;
        self
    }
}
