//! Applies that are killed at random, under throttling, lost replies, failing cells and a rival client.

use std::collections::{BTreeMap, BTreeSet};
use std::time::Duration;

use stackfleet_core::model::{Forced, Options};
use stackfleet_core::plan::{Consent, Plan};
use stackfleet_sim::{CellSnapshot, DeploymentKind, DetailedStatus, Faults, Origin, ResultStatus};
use tokio_util::sync::CancellationToken;

use crate::calm::{self, key, our_deployments};
use crate::declaration::SET;
use crate::oracle::{Key, expect};
use crate::world::World;

const WRITES: [&str; 5] =
    ["CreateStackSet", "UpdateStackSet", "CreateStackInstances", "UpdateStackInstances", "DeleteStackInstances"];

/// A few stormy runs, checked as a whole; then calm ones, which must finish the work.
pub async fn weather(world: &mut World, owner: usize) {
    calm::lift_what_bars_the_definition(world, owner).await;
    let expected = expect(world, owner);
    world.sim.clear_logs();
    world.sim.set_faults(Faults {
        seed: world.random.u64(..),
        throttling: 0.2,
        lost_replies: 0.05,
        dropped_requests: 0.02,
        short_pages: 0.1,
        empty_pages: 0.1,
        failing_cells: [0.0, 0.1][world.random.usize(..2)],
        stale_reads: 0.2,
        stale_for: Duration::from_millis(100),
        rival_operations: 0.02,
    });
    let mut plans = Vec::new();
    for _ in 0..world.random.usize(1..4) {
        run_until_killed(world, owner, &mut plans).await;
    }
    world.sim.settle();
    world.sim.clear_faults();

    let approved: BTreeSet<(Key, bool)> = plans.iter().flat_map(approved_cells).collect();
    let mut upsets: BTreeMap<Key, usize> = BTreeMap::new();
    for deployment in world
        .sim
        .deployments()
        .iter()
        .filter(|deployment| deployment.result == ResultStatus::Failed || deployment.origin == Origin::Outside)
    {
        *upsets.entry(key(deployment)).or_default() += 1;
    }
    let may_go_twice =
        plans.iter().flat_map(|plan| &plan.stack_sets[0].operations).any(|operation| operation.deployed_again > 0);
    let mut successes: BTreeMap<Key, usize> = BTreeMap::new();
    for deployment in our_deployments(world) {
        let (key, is_delete) = (key(&deployment), deployment.kind == DeploymentKind::Delete);
        let context = || {
            format!(
                "{deployment:?}\n{:#?}",
                plans.iter().map(|plan| &plan.stack_sets[0].operations).collect::<Vec<_>>()
            )
        };
        assert!(approved.contains(&(key.clone(), is_delete)), "never approved: {}", context());
        assert_eq!(is_delete, expected.due.get(&key) == Some(&DeploymentKind::Delete), "{}", context());
        // A cell is due again after a failure, and while the rival redeploys it: a lagging history can hide that that has ended.
        let upset = upsets.get(&key).copied().unwrap_or_default();
        let allowed = usize::from(expected.due.contains_key(&key)) + usize::from(may_go_twice) + upset;
        let count = successes.entry(key).or_default();
        *count += usize::from(deployment.result == ResultStatus::Succeeded);
        assert!(allowed > 0 && *count <= allowed, "touched without need: {}", context());
    }
    let ids: Vec<String> = world
        .sim
        .operations(SET)
        .into_iter()
        .filter(|operation| operation.origin == Origin::Client)
        .map(|operation| operation.id)
        .collect();
    assert_eq!(BTreeSet::from_iter(&ids).len(), ids.len());

    calm::lift_what_bars_the_definition(world, owner).await;
    calm::apply(world, owner, calm::options()).await;
    // A failed delete leaves an INOPERABLE cell, which must not be there if a later round declares it again.
    if !upsets.is_empty() {
        calm::apply(
            world,
            owner,
            Options { forced: Forced { detach_stuck: true, ..Forced::default() }, ..calm::options() },
        )
        .await;
    }
}

/// Each cell, and whether it is to be deleted.
fn approved_cells(plan: &Plan) -> Vec<(Key, bool)> {
    let cells = plan.stack_sets[0]
        .changes()
        .flat_map(|group| group.cells().map(|cell| (cell, group.action == stackfleet_core::plan::CellAction::Delete)));
    cells.map(|(cell, is_delete)| ((cell.account.to_string(), cell.region.to_string()), is_delete)).collect()
}

/// Dropping the run's future is the kill: at a random time, or just as AWS takes a write.
async fn run_until_killed(world: &mut World, owner: usize, plans: &mut Vec<Plan>) {
    let (engine, request) = (world.engine().await, world.request(owner, calm::options()));
    let kill = CancellationToken::new();
    if let Some(action) = WRITES.get(world.random.usize(..2 * WRITES.len())) {
        let kill = kill.clone();
        world.sim.after_call(action, move |_, _| kill.cancel());
    }
    let lifetime = Duration::from_secs_f64(2f64.powf(world.random.f64() * 11.0 - 3.0));
    let run = async {
        let prepared = engine.plan_when_idle(&request).await.ok()?;
        plans.push(prepared.plan().clone());
        engine.apply(prepared, Consent::ANY_DELETE).await.ok()
    };
    let outcome = tokio::time::timeout(lifetime, kill.run_until_cancelled(run)).await.ok().flatten().flatten();
    world.sim.clear_hooks();
    // Success must be true when it is claimed, whatever the rival's failures add.
    if outcome.is_some_and(|outcome| outcome.succeeded()) {
        let failed: BTreeSet<Key> = world
            .sim
            .deployments()
            .iter()
            .filter(|deployment| deployment.result == ResultStatus::Failed)
            .map(key)
            .collect();
        let cells = world.sim.stack_set(SET).unwrap().cells;
        let rival_is_deploying = world
            .sim
            .operations(SET)
            .iter()
            .any(|operation| operation.ended.is_none() && operation.origin == Origin::Outside);
        let is_at_work =
            |cell: &CellSnapshot| matches!(cell.detailed_status, DetailedStatus::Pending | DetailedStatus::Running);
        let is_in_rivals_hands =
            |key: &Key| failed.contains(key) || (rival_is_deploying && cells.get(key).is_some_and(is_at_work));
        let left: Vec<Key> = expect(world, owner).due.into_keys().filter(|key| !is_in_rivals_hands(key)).collect();
        assert_eq!(
            left,
            [],
            "success was claimed: {:?}\n{:?}",
            left.first().map(|key| cells.get(key)),
            world.sim.operations(SET).last()
        );
    }
}
