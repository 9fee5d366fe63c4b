//! Keeping a set's cells for as long as a dependent set needs them.

use std::collections::{BTreeMap, BTreeSet};

use crate::desired::DesiredSet;
use crate::words::count;
use crate::{
    AccountId, AccountRef, Cause, Cell, CellAction, Directory, Hold, Notice, ObservedSet, Plan, Refusal, Region,
    SetPlan, SetSpec,
};

/// Holds for the cells that `desired` would delete in accounts where a dependent's stack should go first, and stays.
pub fn holds_for_dependent(
    desired: &DesiredSet,
    observed: &ObservedSet,
    dependent: &DesiredSet,
    its_plan: &SetPlan,
) -> Vec<Hold> {
    let stuck = its_plan.cells.iter().filter(|group| matches!(group.cause, Cause::Inoperable | Cause::Held));
    let lingering: BTreeSet<AccountId> = stuck
        .flat_map(|group| group.cells())
        .filter(|cell| dependent.declared(cell).is_none())
        .map(|cell| cell.account)
        .collect();
    let mut regions_of: BTreeMap<AccountId, Vec<Region>> = BTreeMap::new();
    for cell in observed.cells.keys().filter(|cell| lingering.contains(&cell.account)) {
        if desired.declared(cell).is_none() && desired.deletable.contains(cell) {
            regions_of.entry(cell.account).or_default().push(cell.region.clone());
        }
    }
    let hold = |(account, regions)| Hold {
        place: String::new(),
        accounts: vec![AccountRef::Id(account)],
        regions,
        reason: format!("{} depends on this set, and its stack there must go first", its_plan.name),
    };
    regions_of.into_iter().map(hold).collect()
}

/// Refuses to delete a stack whose output `dependent` uses, and warns of other deletes in its dependencies. The dependent
/// exists, and is not in the plan.
pub fn deletes_under(dependent: &SetSpec, directory: &Directory, plan: &mut Plan) {
    let dependencies = dependent.dependencies();
    for set in plan.stack_sets.iter().filter(|set| set.instances.delete > 0 && dependencies.contains(&set.name)) {
        let deleted: Vec<_> = set
            .changes()
            .filter(|group| group.action == CellAction::Delete)
            .flat_map(|group| &group.rectangles)
            .collect();
        let lost = dependent.outputs().filter(|output| output.stack_set == set.name).find(|output| {
            let cell = directory.find_account(&output.account).map(|account| Cell::new(account, &output.region));
            cell.is_ok_and(|cell| deleted.iter().any(|rectangle| rectangle.contains(&cell)))
        });
        let (subject, name) = (set.name.to_string(), &dependent.name);
        match lost {
            Some(output) => plan.refusals.push(Refusal {
                code: "output_in_use".into(),
                subject,
                message: format!("the plan deletes a stack that {name} needs, for {output}"),
                hint: format!("change or destroy {name} first, or destroy the two together"),
                flag: None,
            }),
            None => plan.warnings.push(Notice {
                code: "dependent_left_out".into(),
                subject,
                message: format!(
                    "the plan deletes {}, and {name}, which depends on this set, is not in the run",
                    count(set.instances.delete, "instance")
                ),
            }),
        }
    }
}
