//! Seeded trials of the engine's promises, through the AWS SDK against the simulator.
//!
//! A seed draws an organization, the simulator's switches, one or two owners of a set, and rounds of edits and outside
//! changes. The tests run a few seeds; `stackfleet-trials FROM TO` runs any, and a failure names the seed that replays it.

// A broken promise is a failed assertion here.
#![allow(clippy::unwrap_used, clippy::expect_used, clippy::panic)]

mod calm;
mod declaration;
mod oracle;
mod storm;
mod world;

use std::ops::Range;
use std::panic::catch_unwind;
use std::process::ExitCode;
use std::sync::Mutex;

use world::World;

const ROUNDS: usize = 3;

/// Three seeds in four meet a storm; the fourth is calm throughout, and must be exact.
async fn trial(seed: u64) {
    let mut world = World::draw(seed);
    let is_calm = seed.is_multiple_of(4);
    for round in 0..ROUNDS {
        if round > 0 {
            world.stir();
        }
        for owner in 0..world.owners.len() {
            if is_calm { calm::apply_exactly(&mut world, owner).await } else { storm::weather(&mut world, owner).await }
        }
        calm::assert_settled(&mut world).await;
    }
    if is_calm {
        calm::destroy(&mut world).await;
    }
}

fn fails(seed: &u64) -> bool {
    let run = || {
        tokio::runtime::Builder::new_current_thread()
            .enable_time()
            .start_paused(true)
            .build()
            .unwrap()
            .block_on(trial(*seed))
    };
    catch_unwind(run)
        .inspect_err(|_| eprintln!("seed {seed} failed; replay it with `scripts/trials {seed} {}`\n", seed + 1))
        .is_err()
}

fn failing_seeds(seeds: Range<u64>) -> Vec<u64> {
    let seeds = Mutex::new(seeds);
    let next = || seeds.lock().unwrap().next();
    let threads = std::thread::available_parallelism().map_or(1, usize::from);
    std::thread::scope(|scope| {
        let workers: Vec<_> =
            (0..threads).map(|_| scope.spawn(|| std::iter::from_fn(next).filter(fails).collect::<Vec<_>>())).collect();
        workers.into_iter().flat_map(|worker| worker.join().unwrap()).collect()
    })
}

fn main() -> ExitCode {
    let bounds: Result<Vec<u64>, _> = std::env::args().skip(1).map(|bound| bound.parse()).collect();
    let Ok(&[from, to]) = bounds.as_deref() else {
        eprintln!("usage: stackfleet-trials FROM TO");
        return ExitCode::FAILURE;
    };
    let failed = failing_seeds(from..to);
    println!("seeds: {} passed, {} failed", to.saturating_sub(from) - failed.len() as u64, failed.len());
    if failed.is_empty() { ExitCode::SUCCESS } else { ExitCode::FAILURE }
}

#[cfg(test)]
mod tests {
    use super::fails;

    #[test]
    fn each_apply_touches_exactly_what_differs_in_few_operations() {
        assert_eq!((0..160).step_by(4).filter(fails).collect::<Vec<_>>(), [0; 0]);
    }

    #[test]
    fn seeds_that_once_broke_a_promise_keep_it() {
        assert_eq!(
            [77, 155, 182, 669, 1399, 2502, 3153, 6454, 6473].into_iter().filter(fails).collect::<Vec<_>>(),
            [0; 0]
        );
    }

    #[test]
    fn the_promises_hold_through_kills_faults_and_rivals() {
        assert_eq!((0..32).filter(|seed| seed % 4 != 0).filter(fails).collect::<Vec<_>>(), [0; 0]);
    }
}
