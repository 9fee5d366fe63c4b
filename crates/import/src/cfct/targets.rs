//! Writes a set's targets as they were meant, and then whatever makes them come out at exactly the live instances.

use std::collections::BTreeSet;

use stackfleet_core::diagnostic::{count, some_of};
use stackfleet_core::model::{Cell, CellStatus, Directory, Region, partition};

use super::accounts::Meant;
use crate::live::LiveSet;
use crate::write::cover::AccountChoice;
use crate::write::layers::{Overrides, layers};
use crate::write::target::{ou_label, write_accounts, write_target};
use crate::write::yaml::Yaml;

/// Gives the notes.
pub(super) fn write_targets(
    yaml: &mut Yaml,
    directory: &Directory,
    (meant, regions): (&Meant, &[Region]),
    live: Option<&LiveSet>,
) -> Vec<String> {
    let accounts = meant.accounts(directory);
    let declared: BTreeSet<Cell> = accounts.iter().flat_map(|id| regions.iter().map(|it| Cell::new(*id, it))).collect();
    let has_own =
        !regions.is_empty() && (meant.enrolled.is_some() || !meant.ous.is_empty() || !meant.listed.is_empty());
    let has_cells = live.is_some_and(|set| !set.observed.cells.is_empty());
    yaml.line(2, if has_own || has_cells { "targets:" } else { "targets: []" });
    if has_own {
        write_meant(yaml, directory, meant, regions);
    }
    match live {
        Some(set) => write_differences(yaml, directory, &declared, set),
        None => Vec::from_iter(declared.is_empty().then(|| "it selects no instance: fill in its targets".to_owned())),
    }
}

fn write_meant(yaml: &mut Yaml, directory: &Directory, meant: &Meant, regions: &[Region]) {
    if let Some(enrolled) = &meant.enrolled {
        write_target(yaml, directory, &(enrolled.clone(), regions.iter().cloned().collect()), &Overrides::default());
    }
    if !meant.ous.is_empty() || !meant.listed.is_empty() {
        yaml.start_element();
        yaml.list(4, "ous", meant.ous.iter().map(|ou| ou_label(directory, ou)));
        meant.ous.first().iter().for_each(|_| yaml.line(4, "nested: false"));
        yaml.list(4, "accounts", meant.listed.iter().map(|(id, name)| name.clone().unwrap_or_else(|| id.to_string())));
        yaml.list(4, "regions", regions.iter().map(Region::as_str));
    }
}

fn write_differences(yaml: &mut Yaml, directory: &Directory, declared: &BTreeSet<Cell>, set: &LiveSet) -> Vec<String> {
    let live = &set.observed.cells;
    let mut notes = Vec::new();
    let mut note = |cells: &[&Cell], what: &str| {
        notes.extend(cells.first().map(|_| format!("{} {what}: {}", count(cells.len(), "instance"), some_of(cells))));
    };

    let undeclared = Vec::from_iter(live.keys().filter(|cell| !declared.contains(cell)));
    note(&undeclared, "that its entry does not name, kept by a target of their own");
    write_cells(yaml, directory, &undeclared, &Overrides::default());

    let states = Vec::from_iter(live);
    let values = set.overrides_of(&states);
    note(&Vec::from_iter(BTreeSet::from_iter(values.iter().map(|(cell, ..)| *cell))), "with overrides, which are kept");
    let layers = layers(states.len(), &values);
    if !layers.shared.is_empty() {
        write_cells(yaml, directory, &Vec::from_iter(live.keys()), &layers.shared);
    }
    for (overrides, cells) in &layers.on_top {
        write_cells(yaml, directory, &Vec::from_iter(cells), overrides);
    }

    let is_active = |cell: &&Cell| directory.is_active(cell.account) != Some(false);
    let missing = Vec::from_iter(declared.iter().filter(|cell| !live.contains_key(cell)).filter(is_active));
    let is_behind = |cell: &&Cell| !matches!(live[*cell].status, CellStatus::Current | CellStatus::Inoperable);
    let behind = Vec::from_iter(live.keys().filter(is_behind).filter(is_active));
    note(&missing, "that CfCT has not created, on hold until you lift that");
    note(&behind, "that failed or are outdated, on hold until you lift that");
    if !missing.is_empty() || !behind.is_empty() {
        yaml.key(2, "hold");
    }
    for (cells, reason) in [(missing, "not created by CfCT"), (behind, "left failed or outdated by CfCT")] {
        for rectangle in partition(cells) {
            yaml.start_element();
            write_accounts(yaml, directory, "accounts", &rectangle.accounts.into_iter().collect());
            yaml.list(4, "regions", rectangle.regions.iter().map(Region::as_str));
            yaml.entry(4, "reason", reason);
        }
    }
    notes
}

fn write_cells(yaml: &mut Yaml, directory: &Directory, cells: &[&Cell], overrides: &Overrides) {
    for rectangle in partition(cells.iter().copied()) {
        let choice = AccountChoice { accounts: rectangle.accounts.into_iter().collect(), ..AccountChoice::default() };
        write_target(yaml, directory, &(choice, rectangle.regions.into_iter().collect()), overrides);
    }
}
