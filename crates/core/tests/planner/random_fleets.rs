//! The planner's promises on small random fleets. What is expected comes from the draws alone.

use std::collections::{BTreeMap, BTreeSet};

use fastrand::Rng;

use crate::builder::{Plan, Set, change, deployed, set, target, wave};
use crate::templates::slower_queue;

const FLEETS: u64 = 150;

/// Each instance, with its override of `Level` if it has one.
type Grid = BTreeMap<String, Option<&'static str>>;

struct Fleet {
    before: Grid,
    after: Grid,
    failed: BTreeSet<String>,
    has_new_template: bool,
    is_service_managed: bool,
    has_waves: bool,
}

impl Fleet {
    fn draw(rng: &mut Rng) -> Self {
        let (mut before, mut after, mut failed) = (Grid::new(), Grid::new(), BTreeSet::new());
        let states = [None, Some(None), Some(None), Some(Some("high")), Some(Some("top"))];
        for account in ["a", "b", "c", "d", "e"] {
            for region in ["us", "eu", "ap"] {
                let instance = format!("{account}:{region}");
                let old = rng.choice(states).unwrap();
                let new = if rng.bool() { old } else { rng.choice(states).unwrap() };
                before.extend(old.map(|level| (instance.clone(), level)));
                after.extend(new.map(|level| (instance.clone(), level)));
                failed.extend((old.is_some() && rng.u8(..8) == 0).then_some(instance));
            }
        }
        Self {
            before,
            after,
            failed,
            has_new_template: rng.bool(),
            is_service_managed: rng.bool(),
            has_waves: rng.bool(),
        }
    }

    fn declaration(&self, grid: &Grid) -> Set {
        let empty = if self.is_service_managed { set("app").service_managed() } else { set("app") };
        grid.iter().fold(empty, |set, (instance, level)| {
            let (account, region) = instance.split_once(':').unwrap();
            set.target(level.iter().fold(target(account, region), |target, level| target.overriding("Level", *level)))
        })
    }

    /// The declared instances that need a deployment.
    fn due(&self) -> BTreeSet<&String> {
        let differs = |instance: &&String| self.before.get(*instance) != self.after.get(*instance);
        self.after.keys().filter(|it| self.has_new_template || self.failed.contains(*it) || differs(it)).collect()
    }
}

#[test]
fn operations_reach_exactly_the_changed_instances_and_deletes_come_first() {
    let mut checked = 0;
    for seed in 0..FLEETS {
        let fleet = Fleet::draw(&mut Rng::with_seed(seed));
        let mut declared = fleet.declaration(&fleet.after);
        if fleet.has_new_template {
            declared = declared.template(slower_queue());
        }
        if fleet.has_waves {
            declared = declared.wave(wave("").percent(40));
        }
        let held = deployed(fleet.declaration(&fleet.before)).failed(&Vec::from_iter(fleet.failed.clone()).join(" "));
        let plan = change(held, declared).plan();
        // A first wave of new instances alone cannot carry a new template.
        if plan.refusal_codes() == ["no_target_for_definition"] && fleet.has_waves && fleet.has_new_template {
            continue;
        }
        check(&fleet, &plan, &format!("seed {seed}:\n{}", plan.text()));
        checked += 1;
    }
    assert!(checked > FLEETS * 9 / 10, "only {checked} fleets had a plan");
}

/// Plays the operations on the grid that AWS held.
fn check(fleet: &Fleet, plan: &Plan, context: &str) {
    assert!(plan.refusals().is_empty(), "{context}");
    let operations = plan.operations();
    assert!(operations.is_sorted_by_key(|operation| !operation.api.starts_with("Delete")), "a late delete; {context}");
    let mut grid = fleet.before.clone();
    let mut deployments: Vec<String> = Vec::new();
    for operation in &operations {
        let reached: Vec<String> = match operation.api.as_str() {
            "UpdateStackSet" if operation.instances.is_empty() => grid.keys().cloned().collect(),
            // An unfiltered delete lists the accounts of all its regions, though some pairs have no instance.
            "DeleteStackInstances" => operation.instances.iter().filter(|it| grid.contains_key(*it)).cloned().collect(),
            _ => operation.instances.clone(),
        };
        assert_eq!(reached.len(), operation.count, "a wrong count; {context}");
        for instance in reached {
            if operation.api == "DeleteStackInstances" {
                assert!(!fleet.after.contains_key(&instance), "{instance} is declared; {context}");
                grid.remove(&instance);
                continue;
            }
            assert_eq!(operation.api == "CreateStackInstances", !grid.contains_key(&instance), "{instance}; {context}");
            if let Some(sent) = &operation.overrides {
                grid.insert(instance.clone(), ["high", "top"].into_iter().find(|level| sent.ends_with(level)));
            }
            deployments.push(instance);
        }
    }
    assert_eq!(grid, fleet.after, "{context}");
    assert_eq!(BTreeSet::from_iter(&deployments), fleet.due(), "{context}");
    let twice = deployments.len() - fleet.due().len();
    assert_eq!(twice, operations.iter().map(|operation| operation.deployed_again).sum::<usize>(), "{context}");
    assert!(twice <= usize::from(fleet.has_new_template), "{twice} go twice; {context}");
}
