//! What service-managed sets do when an account joins, moves or leaves.

use std::collections::BTreeMap;

use super::model::{Region, StackSet};
use super::operation::{DeploymentTargets, Operation, Order, Origin, Reach, Work};
use super::preferences::Preferences;
use super::schedule::Ticket;
use crate::ids::AccountId;
use crate::organization::OuId;
use crate::world::World;

impl World {
    /// Filters, overrides and preferences play no part: AWS remembers only the (OU, region) targets.
    pub fn auto_deploy(&mut self, account: AccountId, from: Option<&OuId>, to: Option<&OuId>) {
        if account == self.state.organization.management {
            return;
        }
        for index in 0..self.state.sets.len() {
            for order in self.orders_for_move(&self.state.sets[index], account, from, to) {
                let preferences = Preferences::default();
                self.enqueue(
                    index,
                    order,
                    Ticket { id: None, origin: Origin::AutoDeployment, pace: None, preferences },
                );
            }
        }
        (0..self.state.sets.len()).for_each(|set| self.start_ready(set));
    }

    fn orders_for_move(
        &self,
        set: &StackSet,
        account: AccountId,
        from: Option<&OuId>,
        to: Option<&OuId>,
    ) -> Vec<Order> {
        let Some(auto) = set.auto_deployment.as_ref().filter(|auto| auto.enabled && !set.deleted) else {
            return Vec::new();
        };
        let (before, after) = (self.covering_targets(set, from), self.covering_targets(set, to));
        let stays = |region: &Region| {
            before.get(region).zip(after.get(region)).is_some_and(|(old, new)| old.iter().any(|ou| new.contains(ou)))
        };
        let reach = |targets: &BTreeMap<Region, Vec<OuId>>, parent: Option<&OuId>| -> Reach {
            let reported =
                |ous: &[OuId]| if self.behaviour.reports_direct_parent { parent } else { ous.first() }.cloned();
            let moved = targets.iter().filter(|(region, _)| !stays(region));
            moved.map(|(region, ous)| (region.clone(), [(account, reported(ous))].into())).collect()
        };
        let retain = auto.retain_stacks_on_account_removal == Some(true);
        let targets = Some(DeploymentTargets { accounts: Some(vec![account.to_string()]), ..Default::default() });
        [(Work::Delete { retain }, reach(&before, from)), (Work::Create { overrides: None }, reach(&after, to))]
            .into_iter()
            .filter(|(_, reach)| !reach.is_empty())
            .map(|(work, reach)| Order { work, reach, targets: targets.clone() })
            .collect()
    }

    /// For each region, the armed OUs at or above `parent`, nearest first.
    fn covering_targets(&self, set: &StackSet, parent: Option<&OuId>) -> BTreeMap<Region, Vec<OuId>> {
        let mut covering = BTreeMap::<Region, Vec<OuId>>::new();
        for ou in parent.into_iter().flat_map(|parent| self.state.organization.lineage(parent)) {
            for region in set.targets.get(ou).into_iter().flatten() {
                covering.entry(region.clone()).or_default().push(ou.clone());
            }
        }
        covering
    }

    /// DependsOn: an automatic operation waits for those that its dependencies had by the time it was queued.
    pub(super) fn awaits_other_sets(&self, set: &StackSet, operation: &Operation) -> bool {
        let is_earlier = |other: &Operation| {
            other.origin == Origin::AutoDeployment && other.created.simulated <= operation.created.simulated
        };
        operation.origin == Origin::AutoDeployment
            && set.auto_deployment.iter().flat_map(|auto| &auto.depends_on).any(|arn| {
                self.state.sets.iter().any(|other| other.unfinished_operations().any(is_earlier) && other.arn() == *arn)
            })
    }
}
