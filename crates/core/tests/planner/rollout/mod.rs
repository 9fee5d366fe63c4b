//! The state machine that carries out a plan.

mod bakes;
mod convergence;
mod gates;
mod halts;
mod in_flight;
mod order;
mod rivals;
mod sending;

use crate::builder::{Run, Set, app, change, set, target, wave};

const NONE: [&str; 0] = [];
const HOUR: u64 = 3600;

fn fleet() -> Set {
    app("a b c", "us")
}

/// The fleet with a new override on every instance.
fn raised() -> Set {
    set("app").target(target("a b c", "us").overriding("Level", "high"))
}

fn canary(declared: Set) -> Set {
    declared.wave(wave("a").check("./smoke"))
}

/// Raises `a`, bakes for four hours, checks, and raises the rest.
fn baking() -> Run {
    change(fleet(), raised().wave(wave("a").bake_seconds(4 * HOUR).check("./smoke")))
}
