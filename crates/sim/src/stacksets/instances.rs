//! The requests that create, update and delete instances, or check them for drift.

use super::model::StackSet;
use super::operation::{DeploymentTargets, Order, Reach, Work};
use super::schedule::Request;
use super::targets::Verb;
use crate::error::{ApiError, Result};
use crate::world::World;

impl DeploymentTargets {
    fn is_filtered(&self) -> bool {
        matches!(self.account_filter_type.as_deref(), Some("INTERSECTION" | "DIFFERENCE"))
    }
}

impl World {
    pub(super) fn create_instances(&mut self, request: &Request) -> Result<Order> {
        let set = &self.state.sets[request.set];
        let (reach, targets) = self.read_targets(request, Verb::Create)?;
        let overrides = self.read_overrides(request.input, set)?;
        let new_cells =
            reach.iter().map(|(region, ids)| ids.keys().filter(|id| set.cell(**id, region).is_none()).count());
        if set.cell_count() + new_cells.sum::<usize>() > self.quotas.instances_per_set {
            let message = format!("A StackSet cannot have more than {} stack instances", self.quotas.instances_per_set);
            return Err(ApiError::new("LimitExceededException", message));
        }
        self.check_limits(request, &reach)?;
        let arming =
            targets.iter().filter(|targets| !targets.is_filtered() || self.behaviour.filtered_create_arms_target);
        for ou in arming.flat_map(|targets| targets.organizational_unit_ids.iter().flatten()) {
            let armed = self.state.sets[request.set].targets.entry(ou.clone()).or_default();
            armed.extend(reach.iter().map(|(region, _)| region.clone()));
        }
        Ok(Order { work: Work::Create { overrides }, reach, targets })
    }

    pub(super) fn update_instances(&mut self, request: &Request) -> Result<Order> {
        let (reach, targets) = self.read_targets(request, Verb::UpdateInstances)?;
        let overrides = self.read_overrides(request.input, &self.state.sets[request.set])?;
        self.check_limits(request, &reach)?;
        Ok(Order { work: Work::UpdateInstances { overrides }, reach, targets })
    }

    pub(super) fn delete_instances(&mut self, request: &Request) -> Result<Order> {
        let retain = request.input.flag("RetainStacks");
        let retain = retain.ok_or_else(|| ApiError::constraint("null", "retainStacks", "not be null"))?;
        let (reach, targets) = self.read_targets(request, Verb::Delete)?;
        self.check_limits(request, &reach)?;
        if let Some(targets) = &targets {
            self.disarm(request.set, targets, &reach);
        }
        Ok(Order { work: Work::Delete { retain }, reach, targets })
    }

    fn disarm(&mut self, set: usize, targets: &DeploymentTargets, reach: &Reach) {
        let organization = &self.state.organization;
        let StackSet { targets: armed, cells, .. } = &mut self.state.sets[set];
        let reaches_nested = self.behaviour.delete_disarms_nested_targets && !targets.is_filtered();
        for (ou, regions) in armed.iter_mut() {
            let mut named = targets.organizational_unit_ids.iter().flatten();
            if !named.any(|named| named == ou || (reaches_nested && organization.is_within(ou, named))) {
                continue;
            }
            for (region, deleted) in reach {
                let is_left_empty = || {
                    let left = cells.get(region).into_iter().flatten().filter(|(id, _)| !deleted.contains_key(id));
                    !left.flat_map(|(_, cell)| &cell.ou).any(|reported| organization.is_within(reported, ou))
                };
                if !targets.is_filtered() || (self.behaviour.filtered_delete_disarms_empty_target && is_left_empty()) {
                    regions.remove(region);
                }
            }
        }
        armed.retain(|_, regions| !regions.is_empty() || self.behaviour.disarmed_ou_stays_listed);
    }

    pub(super) fn detect_drift(&mut self, request: &Request) -> Result<Order> {
        let reach = self.state.sets[request.set].cells_where(|cell| cell.stack.is_some() && !cell.is_inoperable());
        self.check_limits(request, &reach)?;
        Ok(Order { work: Work::DetectDrift, reach, targets: None })
    }
}
