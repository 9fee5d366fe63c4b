//! Gathers the changes of all classes of cells into one entry for each way that a resource fares.

use std::collections::HashMap;
use std::sync::Arc;

use super::cells::{PreviewCells, rectangles};
use super::classes::Varying;
use crate::{Action, Failure, Rectangle, ResourceChange};

#[derive(Default)]
pub struct Report {
    pub failures: Vec<Failure>,
    /// The finished changes inside nested stacks.
    pub nested: Vec<ResourceChange>,
    entries: Vec<Entry>,
    entry_of_shape: HashMap<ResourceChange, usize>,
    /// The cells of each class of the current fleet: most resources share a few.
    known_cells: HashMap<(usize, usize), Arc<[Rectangle]>>,
}

struct Entry {
    change: ResourceChange,
    /// One part from each fleet.
    cells: Vec<Arc<[Rectangle]>>,
}

impl Report {
    pub fn start_fleet(&mut self) {
        self.known_cells.clear();
    }

    pub fn add(&mut self, fleet: &PreviewCells<'_>, changes: &Varying<Option<ResourceChange>>) {
        let entry_of_change: HashMap<_, _> =
            changes.values().iter().flatten().map(|change| (change, self.entry_for(change))).collect();
        let entries = fleet.classes.map(changes, |change| entry_of_change.get(change.as_ref()?).copied());
        for (class, entry) in entries.values().iter().enumerate() {
            let Some(entry) = entry else { continue };
            let cells = self.known_cells.entry(entries.class_id(class)).or_insert_with(|| {
                let cells = entries.cells_of(class).map(|cell| (fleet.cells[cell].account, fleet.cells[cell].region));
                rectangles(&cells.collect::<Vec<_>>()).into()
            });
            self.entries[*entry].cells.push(cells.clone());
        }
    }

    /// Changes that differ only in their values share an entry, or an override for each account would give as many.
    fn entry_for(&mut self, change: &ResourceChange) -> usize {
        let mut shape = change.clone();
        shape.properties.retain(|_| change.action != Action::Add);
        shape.properties.iter_mut().for_each(|property| (property.old, property.new) = (None, None));
        let index = *self.entry_of_shape.entry(shape).or_insert_with(|| {
            self.entries.push(Entry { change: change.clone(), cells: Vec::new() });
            self.entries.len() - 1
        });
        if change.action == Action::Add {
            super::addition::merge(&mut self.entries[index].change, change);
            return index;
        }
        for (shown, other) in self.entries[index].change.properties.iter_mut().zip(&change.properties) {
            shown.varies |= shown.old != other.old || shown.new != other.new;
        }
        index
    }

    pub fn finish(self) -> Vec<ResourceChange> {
        let complete = |Entry { change, cells }| {
            let cells = united(&cells);
            let instances = cells.iter().map(|rectangle| rectangle.accounts.len() * rectangle.regions.len()).sum();
            ResourceChange { cells, instances, ..change }
        };
        let mut changes: Vec<_> = self.entries.into_iter().map(complete).chain(self.nested).collect();
        ResourceChange::sort(&mut changes);
        changes
    }
}

pub fn united(parts: &[Arc<[Rectangle]>]) -> Arc<[Rectangle]> {
    if let [only] = parts {
        return only.clone();
    }
    let mut cells = Vec::new();
    for Rectangle { accounts, regions } in parts.iter().flat_map(|part| part.iter()) {
        cells.extend(accounts.iter().flat_map(|account| regions.iter().map(move |region| (&**account, &**region))));
    }
    cells.sort_unstable();
    cells.dedup();
    rectangles(&cells).into()
}
