//! Eleven changes to one grid, made by stackfleet and by Terraform, each on a set of its own in one simulator.

use stackfleet_sim::Simulator;

use crate::fleet::{REGIONS, SampleSet, account, values};
use crate::rig::{Cost, Rig};
use crate::table::{self, number};
use crate::terraform::Terraform;
use crate::{Result, templates};

pub const ACCOUNTS: usize = 200;
pub const FIRST_REGIONS: usize = 15;

#[derive(Clone, Copy, PartialEq)]
pub enum Change {
    Create,
    Nothing,
    AddRegion,
    AddAccount,
    SwapRegion,
    RemoveAccount,
    Preferences,
    InstanceDeleted,
    OverrideChanged,
    Template,
    TemplateAndOverrides,
}

/// Each with its name, and the fewest cells that it can touch.
pub const CHANGES: [(Change, &str, usize); 11] = [
    (Change::Create, "Create", 3000),
    (Change::Nothing, "No change", 0),
    (Change::AddRegion, "Add a region", 200),
    (Change::AddAccount, "Add an account", 16),
    (Change::SwapRegion, "Swap a region", 402),
    (Change::RemoveAccount, "Remove an account", 16),
    (Change::Preferences, "Preferences only", 0),
    (Change::InstanceDeleted, "Someone deleted an instance", 1),
    (Change::OverrideChanged, "Someone changed an override", 1),
    (Change::Template, "Edit the template", 3200),
    // UpdateStackSet cannot change overrides and needs a target, so one cell goes twice.
    (Change::TemplateAndOverrides, "Edit the template and the overrides", 3201),
];

impl Change {
    pub fn make(self, fleet: &mut SampleSet, simulator: &Simulator) -> Result {
        let grid = &mut fleet.targets[0];
        match self {
            Self::Create | Self::Nothing => {}
            Self::AddRegion => grid.regions.push(REGIONS[FIRST_REGIONS]),
            Self::AddAccount => grid.accounts.push(account(ACCOUNTS)),
            Self::SwapRegion => grid.regions[2] = REGIONS[FIRST_REGIONS + 1],
            Self::RemoveAccount => drop(grid.accounts.remove(50)),
            Self::Preferences => fleet.concurrency = 25,
            Self::InstanceDeleted => drop(simulator.delete_instance(&fleet.name, &account(70), REGIONS[4])?),
            Self::OverrideChanged => {
                simulator.set_overrides(&fleet.name, &account(90), REGIONS[5], &[("Level", "lax")])?;
            }
            Self::Template => fleet.template = templates::small(1),
            Self::TemplateAndOverrides => {
                fleet.template = templates::small(2);
                grid.overrides = values("Level", "paranoid");
            }
        }
        Ok(())
    }
}

pub fn run(program: &str) -> Result {
    let rig = Rig::start()?;
    let mut ours = SampleSet::grid("by-stackfleet", ACCOUNTS, &REGIONS[..FIRST_REGIONS]);
    let mut theirs = SampleSet { name: format!("by-{program}"), ..ours.clone() };
    let terraform = Terraform::init(&rig, program)?;
    table::begin(
        "Eleven changes to a grid of 200 accounts × 15 regions",
        &[
            "Change (fewest instances)",
            "Tool",
            "Operations",
            "Instances touched",
            "API calls",
            "Rollout (simulated)",
            "Wall time",
            "Of it, paused after writes",
            "CPU time",
            "Ends as declared",
        ],
    );
    let mut speedup = String::new();
    for (change, name, fewest) in CHANGES {
        change.make(&mut ours, &rig.server)?;
        let our_cost = rig.apply(std::slice::from_ref(&ours))?;
        report(format!("{name} ({})", number(fewest)), "stackfleet", &our_cost, repair(&rig, &ours)?);
        change.make(&mut theirs, &rig.server)?;
        let their_cost = terraform.apply(&theirs)?;
        report(String::new(), program, &their_cost, repair(&rig, &theirs)?);
        if change == Change::Nothing {
            let (theirs, ours) = (their_cost.usage, our_cost.usage);
            let (wall, cpu) = (table::ratio(theirs.wall, ours.wall), table::ratio(theirs.cpu, ours.cpu));
            speedup = format!("{wall} the wall time and {cpu} the CPU time");
        }
    }
    println!("\nA run with no change takes {program} {speedup}.");
    Ok(())
}

/// Deploys the cells that a tool left wrong, so that one miss does not spoil its later rows. Gives their number.
fn repair(rig: &Rig, fleet: &SampleSet) -> Result<usize> {
    let (wrong, declared) = (fleet.wrong_cells(&rig.set(fleet)?), fleet.cells());
    for cell @ (account, region) in &wrong {
        match declared.get(cell) {
            Some(overrides) => {
                let overrides: Vec<_> = overrides.iter().map(|(key, value)| (&**key, &**value)).collect();
                rig.server.create_instances(&fleet.name, &[account], &[region], &overrides)?
            }
            None => rig.server.delete_instance(&fleet.name, account, region)?,
        };
    }
    Ok(wrong.len())
}

fn report(change: String, tool: &str, cost: &Cost, wrong_cells: usize) {
    table::row(&[
        change,
        tool.to_owned(),
        number(cost.operations),
        number(cost.cells_touched),
        number(cost.calls.len()),
        table::time(cost.rollout),
        table::time(cost.usage.wall),
        table::time(cost.paused),
        table::time(cost.usage.cpu),
        if wrong_cells == 0 { "yes".to_owned() } else { format!("**no**: {} wrong", number(wrong_cells)) },
    ]);
}
