//! The whole process on a large fleet, and on one a tenth of its size.

use std::slice::from_ref;

use serde_json::json;

use crate::fleet::{REGIONS_PER_ACCOUNT, SampleSet};
use crate::rig::{Cost, PLAN, Rig};
use crate::table::{self, number};
use crate::{Result, templates};

const RUNS: usize = 3;

pub fn run(accounts: usize) -> Result {
    let small = life_of_a_fleet(accounts / 10)?;
    table::begin(
        &format!("The whole process, at {} instances", number(accounts * REGIONS_PER_ACCOUNT)),
        &[
            "Command",
            "Operations",
            "Calls",
            "ListStackInstances",
            "DescribeStackInstance",
            "Wall time",
            "CPU time",
            "Peak memory",
            "Against a tenth of the instances: calls, CPU, memory",
        ],
    );
    for ((name, cost), (_, small)) in life_of_a_fleet(accounts)?.iter().zip(&small) {
        table::row(&[
            name.to_string(),
            number(cost.operations),
            number(cost.calls.len()),
            number(cost.calls_of("ListStackInstances")),
            number(cost.calls_of("DescribeStackInstance")),
            table::time(cost.usage.wall),
            table::time(cost.usage.cpu),
            table::megabytes(cost.usage.peak_bytes),
            format!(
                "{:.1}×, {}, {:.1}×",
                cost.calls.len() as f64 / small.calls.len() as f64,
                table::ratio(cost.usage.cpu, small.usage.cpu),
                cost.usage.peak_bytes as f64 / small.usage.peak_bytes as f64,
            ),
        ]);
    }
    Ok(())
}

fn life_of_a_fleet(accounts: usize) -> Result<Vec<(&'static str, Cost)>> {
    let rig = Rig::start()?;
    let first = SampleSet::uneven(accounts);
    let edited = SampleSet { template: templates::small(1), ..first.clone() };
    let (first, edited) = (from_ref(&first), from_ref(&edited));
    let cpu = |cost: &Cost| cost.usage.cpu;
    let mut costs = vec![
        ("`apply`, first create", rig.apply(first)?),
        ("`plan`, no change", table::median(RUNS, || rig.plan_no_change(first), cpu)?),
        ("`plan`, template edit", table::median(RUNS, || rig.stackfleet(edited, PLAN, 2), cpu)?),
        ("`apply`, template edit", rig.apply(edited)?),
        ("`plan` after that edit", rig.plan_no_change(edited)?),
        ("`drift`", rig.stackfleet(edited, &["drift"], 0)?),
        ("`plan` after `drift`", rig.plan_no_change(edited)?),
    ];
    rig.server.call("DetectStackSetDrift", json!({"StackSetName": edited[0].name}))?;
    rig.server.settle();
    let described = table::median(RUNS, || rig.plan_no_change(edited), cpu)?;
    costs.push(("`plan` after another client's drift detection", described));
    costs.push(("The same again, with its cache", rig.stackfleet_with_cache(edited, PLAN, 0)?));
    Ok(costs)
}
