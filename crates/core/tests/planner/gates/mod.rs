//! The gates that the planner puts into a plan.

mod instances;
mod removal;
mod skipped;

use crate::builder::{Set, app, set, target, wave};

const NONE: [&str; 0] = [];

fn fleet() -> Set {
    app("a b c", "us")
}

/// The fleet with a new override on every instance.
fn raised() -> Set {
    set("app").target(target("a b c", "us").overriding("Level", "high"))
}

fn canary(declared: Set, accounts: &str) -> Set {
    declared.wave(wave(accounts).check("./smoke"))
}
