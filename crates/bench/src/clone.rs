//! Copying a large organization into the sandbox, and rehearsing there.

use crate::fleet::{REGIONS, SampleSet, Target, Values, account, values};
use crate::rig::{Cost, Rig};
use crate::table::{self, number};
use crate::{Result, templates};

const ACCOUNTS: usize = 2_000;
/// Each has 19 OUs below it, which makes 300.
const TOP_OUS: usize = 15;
const SETS: usize = 5;
const REGIONS_PER_SET: usize = 10;

pub fn run() -> Result {
    let rig = Rig::start()?;
    for index in 0..ACCOUNTS {
        let ou = format!("/unit-{}/team-{}", index % TOP_OUS, index / TOP_OUS % 19);
        rig.server.add_account(&account(index), &format!("account-{index}"), &ou)?;
        rig.server.tag_account(&account(index), "team", &ou)?;
    }
    let mut sets = Vec::from_iter((0..SETS).map(set));
    rig.stackfleet(&sets, &["apply", "--yes"], 0)?;
    sets[0].template = templates::small(1);

    let title = format!("A clone of {} instances", number(ACCOUNTS * SETS * REGIONS_PER_SET));
    table::begin(&title, &["Command", "Calls to the original", "Of them, writes", "Wall time", "Peak memory"]);
    let measure =
        |name: &str, arguments: &[&str]| rig.stackfleet_with_cache(&sets, arguments, 0).map(|it| row(name, &it));
    measure("`plan`", &["plan", "--out", "original.json"])?;
    measure("`sandbox clone`", &["sandbox", "clone"])?;
    let size = rig.read(".stackfleet/sandbox.json")?.len();
    measure("`--sandbox plan`", &["--sandbox", "plan", "--out", "copy.json"])?;
    measure("`--sandbox apply`", &["--sandbox", "apply", "--yes"])?;
    if rig.read("original.json")? != rig.read("copy.json")? {
        return Err("the clone does not plan as the original does".into());
    }
    println!(
        "\nThe two saved plans are equal, byte for byte. The sandbox's file has {}.",
        table::megabytes(size as u64)
    );
    Ok(())
}

/// By OU, with an override in a seventh of the accounts.
fn set(number: usize) -> SampleSet {
    let regions = &REGIONS[..REGIONS_PER_SET];
    let ous = (0..TOP_OUS).map(|unit| format!("/unit-{unit}")).collect();
    let everywhere = Target { ous, ..Target::new(Vec::new(), regions, Values::new()) };
    let some = Target::new((0..ACCOUNTS).step_by(7).map(account).collect(), regions, values("Level", "strict"));
    SampleSet::new(&format!("set-{number}"), vec![everywhere, some])
}

fn row(name: &str, cost: &Cost) {
    table::row(&[
        name.to_owned(),
        number(cost.calls.len()),
        number(cost.calls.iter().filter(|call| call.is_write()).count()),
        table::time(cost.usage.wall),
        table::megabytes(cost.usage.peak_bytes),
    ]);
}
