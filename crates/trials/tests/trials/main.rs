//! Seeded trials of the engine's promises, through the AWS SDK against the simulator.
//!
//! A seed draws an organization, the simulator's switches, one or two owners of a set, and rounds of edits and outside
//! changes. `STACKFLEET_SEEDS=FROM..TO` chooses the seeds; a failure names its own, which replays it.

#![allow(clippy::unwrap_used, clippy::expect_used, clippy::panic)]

mod calm;
mod declaration;
mod oracle;
mod storm;
mod world;

use std::ops::Range;
use std::panic::catch_unwind;

use world::World;

const ROUNDS: usize = 4;

fn for_each_seed(quick: Range<u64>, trial: impl AsyncFn(World) + std::panic::RefUnwindSafe) {
    let seeds = std::env::var("STACKFLEET_SEEDS").map_or(quick, |range| {
        let (from, to) = range.split_once("..").expect("STACKFLEET_SEEDS is FROM..TO");
        from.parse().unwrap()..to.parse().unwrap()
    });
    let fails = |seed: &u64| {
        let run = || {
            let runtime = tokio::runtime::Builder::new_current_thread().enable_time().start_paused(true).build().unwrap();
            runtime.block_on(async { trial(World::draw(*seed)).await });
        };
        catch_unwind(run).inspect_err(|_| eprintln!("replay with STACKFLEET_SEEDS={seed}..{}\n", seed + 1)).is_err()
    };
    let failed: Vec<u64> = seeds.filter(fails).take(10).collect();
    assert!(failed.is_empty(), "these seeds failed: {failed:?}");
}

#[test]
fn each_apply_touches_exactly_what_differs_in_few_operations() {
    for_each_seed(0..60, async |mut world| {
        for _ in 0..ROUNDS {
            for owner in 0..world.owners.len() {
                calm::apply_exactly(&mut world, owner).await;
            }
            calm::assert_settled(&mut world).await;
            world.stir();
        }
        calm::destroy(&mut world).await;
    });
}

#[test]
fn the_promises_hold_through_kills_faults_and_rivals() {
    for_each_seed(0..40, async |mut world| {
        for _ in 0..ROUNDS {
            for owner in 0..world.owners.len() {
                storm::weather(&mut world, owner).await;
            }
            calm::assert_settled(&mut world).await;
            world.stir();
        }
    });
}
