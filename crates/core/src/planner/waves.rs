//! Which wave each cell goes in.

use std::collections::{BTreeMap, BTreeSet};

use super::Input;
use super::classify::Classified;
use super::definition::Rollout;
use crate::desired::Area;
use crate::{AccountId, Cause, Cell, CellAction, CellStatus, Problem, Wave, partition};

/// Sets each task's wave, and gives the declared waves with their cells.
pub(super) fn assign(input: &Input<'_>, rollout: Rollout, cells: &mut Classified<'_>) -> Result<Vec<Wave>, Problem> {
    let desired = input.desired;
    if input.options.no_waves || desired.waves.is_empty() {
        return Ok(Vec::new());
    }
    if let Some(approval) = input.approval {
        let cells_of =
            |wave: &'_ Wave| wave.rectangles.iter().flat_map(|rectangle| rectangle.cells()).collect::<Vec<_>>();
        let numbered = approval.waves.iter().enumerate();
        let approved: BTreeMap<Cell, usize> =
            numbered.flat_map(|(index, wave)| cells_of(wave).into_iter().map(move |cell| (cell, index))).collect();
        cells
            .tasks
            .iter_mut()
            .for_each(|task| task.wave = approved.get(task.cell).copied().unwrap_or(approval.waves.len()));
        return Ok(approval.waves.clone());
    }
    let existing = || input.observed.iter().flat_map(|observed| observed.cells.keys());
    let all = || desired.cells.keys().chain(existing());
    // Deploying counts only the accounts that stay, so that its waves are the same before and after the deletes.
    let staying = desired.cells.keys().chain(existing().filter(|cell| !desired.deletable.contains(cell)));
    let (for_deletes, for_deploys) = (areas(input, all()), areas(input, staying));
    if !desired.spec.absent && !desired.cells.is_empty() {
        let empty = for_deletes.iter().position(|area| !all().any(|cell| area.contains(cell)));
        if let Some(index) = empty {
            return Err(Problem::new(format!("wave {} selects no instance of the set", index + 1))
                .hint("name accounts, OUs and regions that the targets select, or remove the wave")
                .at(&desired.spec.waves[index].place));
        }
    }
    let wave_of = |areas: &[Area], cell| areas.iter().position(|area| area.contains(cell)).unwrap_or(areas.len());
    for task in &mut cells.tasks {
        task.wave = wave_of(if task.action == CellAction::Delete { &for_deletes } else { &for_deploys }, task.cell);
    }
    let last_deployed = cells.tasks.iter().filter(|task| task.deploys()).map(|task| task.wave).max();
    let mut gated: BTreeMap<usize, BTreeSet<&Cell>> = BTreeMap::new();
    for task in cells.tasks.iter().filter(|task| task.deploys() || task.cause == Cause::InSync) {
        gated.entry(task.wave).or_default().insert(task.cell);
    }
    // Cells that the run leaves alone still guard the waves after theirs, as long as they are on the definition.
    let is_ours = |cell: &Cell| desired.owns_definition() || desired.cells.contains_key(cell);
    let mut unfinished: BTreeSet<usize> = cells.put_off.iter().map(|cell| wave_of(&for_deploys, cell)).collect();
    for cell in cells.bystanders.iter().filter(|cell| is_ours(cell)) {
        let wave = wave_of(&for_deploys, cell);
        let is_current =
            rollout == Rollout::None && input.state(cell).is_some_and(|state| state.status == CellStatus::Current);
        if is_current && Some(wave) < last_deployed {
            gated.entry(wave).or_default().insert(cell);
        } else if desired.spec.waves.get(wave).is_some_and(|spec| !spec.check.is_empty() || !spec.bake.is_zero()) {
            unfinished.insert(wave);
        }
    }
    let is_passed_by = |wave: &usize| Some(*wave) < last_deployed && !gated.contains_key(wave);
    cells.skipped_wave = unfinished.into_iter().find(is_passed_by);

    let wave = |(index, spec): (usize, &crate::WaveSpec)| Wave {
        number: index + 1,
        rectangles: partition(cells.tasks.iter().filter(|task| task.wave == index).map(|task| task.cell)),
        gated: partition(gated.get(&index).into_iter().flatten().copied()),
        bake_seconds: spec.bake.as_secs(),
        check: spec.check.clone(),
        tolerate: spec.tolerate,
    };
    Ok(desired.spec.waves.iter().enumerate().map(wave).collect())
}

/// A percentage counts the accounts of earlier waves first, then the others by id.
fn areas<'a>(input: &Input<'_>, cells: impl Iterator<Item = &'a Cell>) -> Vec<Area> {
    let accounts: BTreeSet<AccountId> = cells.map(|cell| cell.account).collect();
    let mut earlier: Vec<AccountId> = Vec::new();
    let mut seen = BTreeSet::new();
    let mut areas = input.desired.waves.clone();
    for (area, spec) in areas.iter_mut().zip(&input.desired.spec.waves) {
        earlier.extend(area.accounts.iter().flatten().filter(|id| accounts.contains(id) && seen.insert(**id)));
        if let Some(percent) = spec.percent {
            let count = (accounts.len() * percent as usize).div_ceil(100);
            let lacking = count.saturating_sub(earlier.len());
            earlier.extend(accounts.iter().filter(|id| seen.insert(**id)).take(lacking));
            area.accounts.get_or_insert_default().extend(earlier.iter().take(count));
        }
    }
    areas
}
