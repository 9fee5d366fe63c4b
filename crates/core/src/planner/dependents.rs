//! Keeping a set's cells for as long as a dependent set needs them.

use std::collections::{BTreeMap, BTreeSet};
use std::sync::Arc;

use super::draft::SetDraft;
use crate::diagnostic::{Notice, Refusal, RefusalCode, WarningCode, count};
use crate::model::{AccountId, AccountRef, Cell, Directory, Hold, Region, Request, SetName, SetSpec};
use crate::plan::{Cause, CellAction, CellGroup, SetPlan};
use crate::reading::Need;
use crate::resolve::Dependencies;

/// Holds the cells that a set would delete in accounts where a dependent's stack should go first, and stays. Tells whether
/// it held any: those sets are then to be planned again.
pub(super) fn hold_under_dependents(sets: &mut [SetDraft], dependencies: &Dependencies<'_>) -> bool {
    let mut has_held = false;
    for index in (0..sets.len()).rev() {
        let (earlier, [dependent, ..]) = sets.split_at_mut(index) else { break };
        let lingering = lingering_accounts(dependent);
        if lingering.is_empty() {
            continue;
        }
        let below = dependencies.all_dependencies(dependent.name());
        for set in earlier.iter_mut().filter(|set| below.contains(set.name())) {
            let holds = holds_in(set, &lingering, dependent.name());
            if !holds.is_empty() {
                Arc::make_mut(&mut set.reading.spec).holds.extend(holds);
                set.planned = None;
                has_held = true;
            }
        }
    }
    // Only now, since another dependent may have needed to see what the set would delete.
    sets.iter_mut().filter(|set| set.planned.is_none()).for_each(|set| set.desired = None);
    has_held
}

/// The accounts in which a stack of the set is no longer declared, and cannot go.
fn lingering_accounts(set: &SetDraft) -> BTreeSet<AccountId> {
    let (Some(desired), Some(planned)) = (&set.desired, &set.planned) else { return BTreeSet::new() };
    let stuck = planned.plan.cells.iter().filter(|group| matches!(group.cause, Cause::Inoperable | Cause::Held));
    stuck.flat_map(CellGroup::cells).filter(|cell| desired.declared(cell).is_none()).map(|cell| cell.account).collect()
}

fn holds_in(set: &SetDraft, accounts: &BTreeSet<AccountId>, dependent: &SetName) -> Vec<Hold> {
    let (Some(desired), Some(observed)) = (&set.desired, &set.reading.observed) else { return Vec::new() };
    let mut regions_of: BTreeMap<AccountId, Vec<Region>> = BTreeMap::new();
    for cell in observed.cells.keys().filter(|cell| accounts.contains(&cell.account)) {
        if desired.is_to_go(cell) && !desired.is_held(cell) {
            regions_of.entry(cell.account).or_default().push(cell.region.clone());
        }
    }
    let reason = format!("{dependent} depends on this set, and its stack there must go first");
    let hold = |(account, regions)| Hold {
        place: None,
        accounts: vec![AccountRef::Id(account)],
        regions,
        reason: reason.clone(),
    };
    regions_of.into_iter().map(hold).collect()
}

#[derive(Default)]
pub(super) struct Findings {
    pub warnings: Vec<Notice>,
    pub refusals: Vec<Refusal>,
}

/// Refuses to delete a stack whose output a set outside the run uses, and warns of other deletes under such a set. `None`
/// if it has added to a set's `needs`.
pub(super) fn check_dependents_outside_run(request: &Request, sets: &mut [SetDraft]) -> Option<Findings> {
    let in_run: BTreeSet<SetName> = sets.iter().map(|set| set.name().clone()).collect();
    let mut findings = Findings::default();
    for dependent in request.sets.iter().filter(|set| !set.is_absent() && !in_run.contains(&set.name)) {
        let dependencies = dependent.dependencies();
        let names_accounts = dependent.outputs().any(|output| matches!(output.account, AccountRef::Name(_)));
        for set in sets.iter_mut().filter(|set| dependencies.contains(set.name())) {
            let Some(planned) = set.planned.as_ref().filter(|set| set.plan.instances.delete > 0) else { continue };
            let read = &set.reading.other_sets;
            match (read.definitions.get(&dependent.name), &read.accounts) {
                (None, _) => drop(set.needs.insert(Need::Definition(dependent.name.clone()))),
                (Some(None), _) => {}
                (Some(Some(_)), None) if names_accounts => drop(set.needs.insert(Need::AllAccounts)),
                (Some(Some(_)), accounts) => {
                    findings.add(dependent, &planned.plan, accounts.as_ref().unwrap_or(&Directory::default()));
                }
            }
        }
    }
    sets.iter().all(|set| set.needs.is_empty()).then_some(findings)
}

impl Findings {
    fn add(&mut self, dependent: &SetSpec, set: &SetPlan, directory: &Directory) {
        let deletes = set.changes().filter(|group| group.action == CellAction::Delete);
        let deleted: Vec<_> = deletes.flat_map(|group| &group.rectangles).collect();
        let lost = dependent.outputs().filter(|output| output.stack_set == set.name).find(|output| {
            let cell = directory.find_account(&output.account).map(|account| Cell::new(account, &output.region));
            cell.is_ok_and(|cell| deleted.iter().any(|rectangle| rectangle.contains(&cell)))
        });
        let name = &dependent.name;
        if let Some(output) = lost {
            let message = format!("the plan deletes a stack that {name} needs, for {output}");
            let hint = format!("change or destroy {name} first, or destroy the two together");
            self.refusals.push(Refusal::new(RefusalCode::OutputInUse, &set.name, message, hint));
        } else {
            let deletes = count(set.instances.delete, "instance");
            let message =
                format!("the plan deletes {deletes}, and {name}, which depends on this set, is not in the run");
            self.warnings.push(Notice::new(WarningCode::DependentLeftOut, &set.name, message));
        }
    }
}
