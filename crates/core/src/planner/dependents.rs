//! Keeping a set's cells for as long as a dependent set needs them.

use std::collections::{BTreeMap, BTreeSet};
use std::sync::Arc;

use super::draft::SetDraft;
use crate::diagnostic::{Notice, Refusal, RefusalCode, WarningCode, count};
use crate::model::{
    AccountId, AccountRef, Cell, CellStatus, Directory, Hold, ObservedCell, ObservedDefinition, OutputRef, OutputSpec,
    Region, Request, SetName, SetSpec,
};
use crate::plan::{Cause, CellAction, CellGroup, SetPlan};
use crate::reading::{CellFilter, Need, OtherSets};
use crate::resolve::{Area, Dependencies, Selector};

/// Holds the cells that a set would delete in accounts where a dependent's stack stays, being held or INOPERABLE. That goes
/// for indirect dependents and those outside the run too. Tells whether any set is to be planned again, or has `needs`.
pub(super) fn hold_under_dependents(request: &Request, sets: &mut [SetDraft], dependencies: &Dependencies<'_>) -> bool {
    let positions: BTreeMap<SetName, usize> = sets.iter().map(|set| set.name().clone()).zip(0..).collect();
    let mut is_unsettled = false;
    for index in (0..sets.len()).rev() {
        let deleted = Vec::from_iter(deleted_cells(&sets[index]));
        let mut holds = Vec::new();
        let dependents =
            if deleted.is_empty() { BTreeSet::new() } else { dependencies.all_dependents(sets[index].name()) };
        for name in dependents {
            let lingering = match (positions.get(name), request.sets.iter().find(|set| set.name == *name)) {
                (Some(position), _) => lingering_in_run(&sets[*position]),
                (None, Some(dependent)) => lingering_outside_run(dependent, &deleted, &mut sets[index]),
                (None, None) => continue,
            };
            let is_new =
                |cell: &&Cell| !holds.iter().any(|hold: &Hold| hold.accounts == [AccountRef::Id(cell.account)]);
            let kept: Vec<&Cell> =
                deleted.iter().filter(|cell| lingering.contains(&cell.account)).filter(is_new).collect();
            holds.extend(kept.chunk_by(|a, b| a.account == b.account).map(|cells| Hold {
                place: None,
                accounts: vec![AccountRef::Id(cells[0].account)],
                regions: cells.iter().map(|cell| cell.region.clone()).collect(),
                reason: format!("{name} depends on this set, and its stack there must go first"),
            }));
        }
        let set = &mut sets[index];
        is_unsettled |= !holds.is_empty() || !set.needs.is_empty();
        if !holds.is_empty() {
            Arc::make_mut(&mut set.reading.spec).holds.extend(holds);
            (set.desired, set.planned) = (None, None);
        }
    }
    is_unsettled
}

/// A stack that is detached stays, so it is not among them. One that a saved plan has held is, so that it is held again.
fn deleted_cells(set: &SetDraft) -> BTreeSet<Cell> {
    let groups = || set.planned.iter().flat_map(|planned| &planned.plan.cells);
    let cells = |action, cause| {
        groups().filter(move |group| (group.action, group.cause) == (action, cause)).flat_map(CellGroup::cells)
    };
    let is_to_go = |cell: &Cell| set.desired.as_ref().is_some_and(|desired| desired.is_to_go(cell));
    let unapproved = cells(CellAction::None, Cause::NotApproved).filter(is_to_go);
    cells(CellAction::Delete, Cause::Undeclared).chain(unapproved).collect()
}

fn lingering_in_run(set: &SetDraft) -> BTreeSet<AccountId> {
    let (Some(desired), Some(planned), Some(observed)) = (&set.desired, &set.planned, &set.reading.observed) else {
        return BTreeSet::new();
    };
    let deletes = || planned.plan.changes().filter(|group| group.action == CellAction::Delete);
    let is_deleted = |cell| deletes().flat_map(|group| &group.rectangles).any(|rectangle| rectangle.contains(cell));
    let lingers =
        |(cell, state): &(&Cell, &ObservedCell)| desired.is_held(cell) || state.status == CellStatus::Inoperable;
    observed.cells.iter().filter(lingers).filter(|(cell, _)| !is_deleted(cell)).map(|(cell, _)| cell.account).collect()
}

/// Empty if it has added to the `needs` of `set`, which is to lose `deleted`.
fn lingering_outside_run(dependent: &SetSpec, deleted: &[Cell], set: &mut SetDraft) -> BTreeSet<AccountId> {
    let OtherSets { cells, accounts, .. } = &set.reading.other_sets;
    let Some(cells) = cells.get(&dependent.name) else {
        let listings = CellFilter::by_account(deleted.iter().map(|cell| cell.account).collect());
        set.needs.insert(Need::Cells {
            set: dependent.name.clone(),
            listings: listings.unwrap_or(vec![CellFilter::default()]),
        });
        return BTreeSet::new();
    };
    let mut named = dependent.holds.iter().flat_map(|hold| &hold.accounts);
    if accounts.is_none() && !cells.is_empty() && named.any(|account| matches!(account, AccountRef::Name(_))) {
        set.needs.insert(Need::AllAccounts);
        return BTreeSet::new();
    }
    let nobody = Directory::default();
    let mut selector = Selector::new(accounts.as_ref().unwrap_or(&nobody));
    let holds: Vec<Area> =
        dependent.holds.iter().map(|hold| selector.area(&hold.accounts, &[], &hold.regions, &None)).collect();
    let lingers = |(cell, status): &&(Cell, CellStatus)| {
        *status == CellStatus::Inoperable || holds.iter().any(|area| area.contains(cell))
    };
    cells.iter().filter(lingers).map(|(cell, _)| cell.account).collect()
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
        let names_accounts = dependent.outputs().any(|output| matches!(output.account, Some(AccountRef::Name(_))));
        for set in sets.iter_mut().filter(|set| dependencies.contains(set.name())) {
            let Some(planned) = set.planned.as_ref().filter(|set| set.plan.instances.delete > 0) else { continue };
            let read = &set.reading.other_sets;
            match (read.definitions.get(&dependent.name), &read.accounts) {
                (None, _) => drop(set.needs.insert(Need::Definition(dependent.name.clone()))),
                (Some(None), _) => {}
                (Some(Some(_)), None) if names_accounts => drop(set.needs.insert(Need::AllAccounts)),
                (Some(Some(live)), accounts) => {
                    let nobody = Directory::default();
                    let cells = read.cells.get(&dependent.name).map_or(&[][..], Vec::as_slice);
                    let lost =
                        lost_output((dependent, live, cells), &planned.plan, accounts.as_ref().unwrap_or(&nobody));
                    findings.add(dependent, &planned.plan, lost);
                }
            }
        }
    }
    sets.iter().all(|set| set.needs.is_empty()).then_some(findings)
}

/// An output that the dependent takes from a stack that `set` deletes. Its cells are those in the accounts of the deletes,
/// and which of them take the output is not worked out, so all are taken to.
fn lost_output(
    (dependent, live, cells): (&SetSpec, &ObservedDefinition, &[(Cell, CellStatus)]),
    set: &SetPlan,
    directory: &Directory,
) -> Option<OutputRef> {
    let deletes = set.changes().filter(|group| group.action == CellAction::Delete);
    let deleted: Vec<_> = deletes.flat_map(|group| &group.rectangles).collect();
    let is_deleted = |output: &OutputRef| {
        let cell = directory.find_account(&output.account).map(|account| Cell::new(account, &output.region));
        cell.is_ok_and(|cell| deleted.iter().any(|rectangle| rectangle.contains(&cell)))
    };
    let taken = |output: &OutputSpec| -> Vec<OutputRef> {
        match (&output.account, &output.region) {
            (None, _) => cells.iter().filter_map(|(cell, _)| output.of(Some(cell))).collect(),
            (Some(_), None) => {
                let in_region =
                    |region: &Region| OutputSpec { region: Some(region.clone()), ..output.clone() }.of(None);
                live.regions.iter().filter_map(in_region).collect()
            }
            (Some(_), Some(_)) => Vec::from_iter(output.of(None)),
        }
    };
    dependent.outputs().filter(|output| output.stack_set == set.name).flat_map(taken).find(is_deleted)
}

impl Findings {
    fn add(&mut self, dependent: &SetSpec, set: &SetPlan, lost: Option<OutputRef>) {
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
