//! Reading a fleet when every reply is late, and when calls are throttled.

use std::time::{Duration, Instant};

use stackfleet_sim::{Failure, Faults, Simulator, Timing};

use crate::fleet::{REGIONS, REGIONS_PER_ACCOUNT, SampleSet};
use crate::rig::Rig;
use crate::table::{self, number};
use crate::{Result, pager};

const LATENCY: Duration = Duration::from_millis(100);
const SMALL_SETS: usize = 20;
const CALLS_A_SECOND: f64 = 50.0;
const THROTTLED_SHARE: f64 = 0.2;

pub fn run(accounts: usize) -> Result {
    table::begin(
        "Listing with 100 ms added to each reply",
        &["Fleet", "Client", "Calls", "Of them, throttled", "Wall time", "Against one page after another"],
    );
    let one = Comparison::begin(
        &format!("One set of {} instances", number(accounts * REGIONS_PER_ACCOUNT)),
        vec![SampleSet::uneven(accounts)],
    )?;
    one.plan("`plan`")?;
    limit_rate(&one.rig.server);
    one.plan(&format!("`plan`, limited to {CALLS_A_SECOND} calls a second"))?;

    // With one region a set, only listing the sets side by side can help.
    let small_set = |index| SampleSet::grid(&format!("set-{index}"), accounts / 10, &REGIONS[..1]);
    let many = Comparison::begin(
        &format!("{SMALL_SETS} sets of {} instances in one region", number(accounts / 10)),
        (0..SMALL_SETS).map(small_set).collect(),
    )?;
    many.plan("`plan`")?;
    many.rig.server.set_faults(Faults { seed: 1, throttling: THROTTLED_SHARE, ..Faults::default() });
    many.plan(&format!("`plan`, {}% of calls throttled at random", THROTTLED_SHARE * 100.0))
}

struct Comparison {
    rig: Rig,
    fleets: Vec<SampleSet>,
    sequential: Duration,
}

impl Comparison {
    /// Deploys the fleets, adds the latency, and lists them one page after another.
    fn begin(name: &str, fleets: Vec<SampleSet>) -> Result<Self> {
        let rig = Rig::start()?;
        rig.apply(&fleets)?;
        rig.server.set_timing(Timing { latency: LATENCY, ..Timing::default() });
        rig.server.clear_logs();
        let start = Instant::now();
        let listed = fleets.iter().map(|fleet| pager::list(&rig.server, &fleet.name)).sum::<Result<usize>>()?;
        let comparison = Self { sequential: start.elapsed(), rig, fleets };
        if listed != comparison.fleets.iter().map(|fleet| fleet.cells().len()).sum::<usize>() {
            return Err(format!("paging listed {listed} instances, which is not all of them").into());
        }
        comparison.report(name, "One page after another", comparison.sequential);
        Ok(comparison)
    }

    fn plan(&self, client: &str) -> Result {
        self.report("", client, self.rig.plan_no_change(&self.fleets)?.usage.wall);
        Ok(())
    }

    fn report(&self, fleet: &str, client: &str, wall: Duration) {
        let calls = self.rig.server.calls();
        table::row(&[
            fleet.to_owned(),
            client.to_owned(),
            number(calls.len()),
            number(calls.iter().filter(|call| call.error.as_deref() == Some("Throttling")).count()),
            table::time(wall),
            table::ratio(self.sequential, wall),
        ]);
    }
}

/// A token bucket that holds one second's calls.
fn limit_rate(simulator: &Simulator) {
    let (mut tokens, mut filled) = (CALLS_A_SECOND, Instant::now());
    simulator.before_call("*", move |simulator, call| {
        let passed = std::mem::replace(&mut filled, Instant::now()).elapsed();
        tokens = CALLS_A_SECOND.min(tokens + passed.as_secs_f64() * CALLS_A_SECOND);
        if tokens >= 1.0 {
            tokens -= 1.0;
        } else {
            simulator.fail_nth_call(&call.action, 1, Failure::Throttled);
        }
    });
}
