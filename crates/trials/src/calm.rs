//! Applies with nothing in their way, which must be exact.

use std::collections::{BTreeMap, BTreeSet};

use stackfleet_core::diagnostic::RefusalCode;
use stackfleet_core::model::{Forced, Options, Waivers};
use stackfleet_core::plan::{Api, Cause, Consent, Plan};
use stackfleet_core::report::Outcome;
use stackfleet_engine::{Engine, Prepared};
use stackfleet_sim::{CellStatus, Deployment, DeploymentKind, Origin};

use crate::declaration::SET;
use crate::oracle::{Expectation, Key, expect, live_overrides, rectangle_bound};
use crate::world::World;

pub fn options() -> Options {
    Options { waivers: Waivers { all_at_once: true, ..Waivers::default() }, ..Options::default() }
}

pub fn key(deployment: &Deployment) -> Key {
    (deployment.account.clone(), deployment.region.clone())
}

pub fn our_deployments(world: &World) -> Vec<Deployment> {
    world.sim.deployments().into_iter().filter(|deployment| deployment.origin == Origin::Client).collect()
}

/// A definition that no cell may carry is rightly refused; a user would then lift the waves and the holds.
pub async fn lift_what_bars_the_definition(world: &mut World, owner: usize) {
    let plan = prepare(world, owner, options()).await.1.into_plan();
    if plan.refusals.iter().any(|refusal| refusal.code == RefusalCode::NoTargetForDefinition) {
        let declared = &mut world.owners[owner];
        assert!(declared.wave_percent.is_some() || !declared.held.is_empty(), "refused for no reason: {plan:#?}");
        (declared.wave_percent, declared.held) = (None, Vec::new());
    }
}

async fn prepare(world: &mut World, owner: usize, options: Options) -> (Engine, Prepared) {
    let engine = world.engine().await;
    let prepared = engine.plan_when_idle(&world.request(owner, options)).await.unwrap();
    (engine, prepared)
}

pub async fn apply(world: &mut World, owner: usize, options: Options) -> (Plan, Outcome) {
    let (engine, prepared) = prepare(world, owner, options).await;
    let plan = prepared.plan().clone();
    let outcome = engine.apply(prepared, Consent::ANY_DELETE).await.unwrap();
    assert!(outcome.succeeded(), "{:?}\n{:?}", outcome.stack_sets[0].problems(), plan.stack_sets[0].operations);
    (plan, outcome)
}

pub async fn apply_exactly(world: &mut World, owner: usize) {
    lift_what_bars_the_definition(world, owner).await;
    let expected = expect(world, owner);
    world.sim.clear_logs();
    let (plan, outcome) = apply(world, owner, options()).await;
    let operations = &plan.stack_sets[0].operations;
    let made: Vec<Api> = outcome.stack_sets[0].operations.iter().map(|record| record.api).collect();
    assert_eq!(made, operations.iter().map(|operation| operation.api).collect::<Vec<_>>());
    let writes = world.sim.writes();
    assert!(writes.len() == made.len() && writes.iter().all(|call| call.accepted), "{writes:#?}");

    let deployments = our_deployments(world);
    let touched: BTreeMap<Key, DeploymentKind> =
        deployments.iter().map(|deployment| (key(deployment), deployment.kind)).collect();
    assert_eq!(touched, expected.due, "{operations:#?}");
    let twice: usize = operations.iter().map(|operation| operation.deployed_again).sum();
    assert_eq!(deployments.len(), touched.len() + twice, "{operations:#?}");
    assert!(
        twice <= 1 || expected.sweeps || expected.declared.values().any(|overrides| overrides.contains_key("Extra")),
        "{operations:#?}"
    );
    assert!(deployments.is_sorted_by_key(|deployment| deployment.kind != DeploymentKind::Delete), "deletes come first");
    if !world.definition.service_managed && world.owners[owner].wave_percent.is_none() && twice <= 1 {
        let on_cells = operations
            .iter()
            .filter(|operation| operation.api != Api::UpdateStackSet && operation.instances > 0)
            .count();
        let by_instance_calls = deployments.iter().filter(|deployment| !deployment.operation_id.starts_with("sf1-def"));
        assert!(
            on_cells <= operation_bound(&expected, &by_instance_calls.map(key).collect()) + twice,
            "{operations:#?}"
        );
    }
    assert!(
        !format!(
            "{plan:?}{outcome:?}{writes:?}",
            writes = writes.iter().map(|call| call.text("OperationId")).collect::<Vec<_>>()
        )
        .contains("hunter2")
    );
}

fn operation_bound(expected: &Expectation, cells: &BTreeSet<Key>) -> usize {
    let mut groups: BTreeMap<_, Vec<&Key>> = BTreeMap::new();
    for (key, kind) in expected.due.iter().filter(|(key, _)| cells.contains(*key)) {
        groups.entry((kind, expected.declared.get(key))).or_default().push(key);
    }
    groups.values().map(|cells| rectangle_bound(cells)).sum()
}

/// Every owner's cells are as declared, in what is really deployed, and its next plan is empty however it reads.
pub async fn assert_settled(world: &mut World) {
    if world.owners.len() > 1 {
        // A guest's deletes can change which OUs are armed, and it leaves the host any cell that either may have cancelled.
        let (plan, _) = apply(world, 0, options()).await;
        assert!(
            plan.stack_sets[0].changes().all(|group| group.cause == Cause::Outdated),
            "{:?}",
            plan.stack_sets[0].operations
        );
    }
    world.sim.clear_logs();
    let set = world.sim.stack_set(SET).unwrap();
    let held: BTreeSet<String> = world.owners.iter().flat_map(|owner| owner.held.clone()).collect();
    let active: BTreeSet<String> = world
        .sim
        .accounts()
        .into_iter()
        .filter(|account| account.state == stackfleet_sim::AccountState::Active)
        .map(|account| account.id)
        .collect();
    for owner in 0..world.owners.len() {
        let expected = expect(world, owner);
        let first = expected.due.keys().next().map(|key| set.cells.get(key));
        assert_eq!(expected.due, BTreeMap::new(), "owner {owner}: {first:?}\n{:?}", set.operations);
        for (key, overrides) in
            expected.declared.iter().filter(|(key, _)| !held.contains(&key.0) && active.contains(&key.0))
        {
            let cell = &set.cells[key];
            let stack = cell.stack.as_ref().unwrap();
            let parameters = world.definition.parameters().into_iter().chain(overrides.clone()).collect();
            assert_eq!((cell.status, &live_overrides(world, cell)), (CellStatus::Current, overrides), "{key:?}");
            assert_eq!(
                (&*stack.template, &stack.parameters, &stack.tags),
                (&*world.definition.template(), &parameters, &world.definition.tags),
                "{key:?}"
            );
        }
        let refresh_full = world.random.u32(..4) == 0;
        let (plan, _) = apply(world, owner, Options { refresh_full, ..options() }).await;
        assert!(!plan.has_changes(), "{:#?}", plan.stack_sets[0].operations);
    }
    assert_eq!(world.sim.writes(), []);
    assert!(!world.cache_text().contains("hunter2"));
}

/// Each owner takes its own cells and no others; a sole owner takes the set too.
pub async fn destroy(world: &mut World) {
    for owner in (0..world.owners.len()).rev() {
        world.owners[owner].held.clear();
        let before = world.sim.stack_set(SET).unwrap().cells;
        let own: BTreeSet<String> = expect(world, owner).declared.into_keys().map(|(account, _)| account).collect();
        apply(
            world,
            owner,
            Options { destroy: true, forced: Forced { detach_stuck: true, ..Forced::default() }, ..options() },
        )
        .await;
        let others: Vec<Key> =
            before.into_keys().filter(|(account, _)| world.owners[owner].shares && !own.contains(account)).collect();
        let after = world.sim.stack_set(SET).map(|set| set.cells.into_keys().collect::<Vec<_>>());
        assert_eq!(after, (owner > 0 || !others.is_empty()).then_some(others));
    }
}
