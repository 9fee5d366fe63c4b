//! Overrides that were read before, each good for as long as its cell is CURRENT under the same last operation.
//!
//! The files are safe to delete, so one that cannot be read or written is passed over.

use std::collections::{BTreeMap, HashMap};
use std::io::Write;
use std::path::{Path, PathBuf};
use std::sync::{Arc, Mutex, PoisonError};

use serde::{Deserialize, Serialize};
use stackfleet_core::model::{Cell, CellStatus, Digest, ObservedSet, Rectangle, Values, partition};

const FORMAT_VERSION: u32 = 1;

/// The last operation, and the overrides under it.
type Entry = (Arc<str>, Arc<Values>);
type Entries = BTreeMap<Cell, Entry>;

#[derive(Serialize, Deserialize)]
struct File {
    format_version: u32,
    stack_set_id: String,
    groups: Vec<(Entry, Vec<Rectangle>)>,
}

pub(crate) struct Cache {
    directory: Option<PathBuf>,
    by_set_id: Mutex<HashMap<String, Entries>>,
}

impl Cache {
    pub fn new(directory: Option<PathBuf>) -> Self {
        Self { directory, by_set_id: Mutex::default() }
    }

    fn path(&self, set_id: &str) -> Option<PathBuf> {
        Some(self.directory.as_ref()?.join(format!("overrides-{:016x}.json", Digest::default().add(set_id).short())))
    }

    fn with_entries(&self, set_id: &str, work: impl FnOnce(&mut Entries)) {
        let mut sets = self.by_set_id.lock().unwrap_or_else(PoisonError::into_inner);
        work(
            sets.entry(set_id.to_owned())
                .or_insert_with(|| self.path(set_id).and_then(|path| load(&path, set_id)).unwrap_or_default()),
        );
    }

    /// Fills in the overrides that are still good, and forgets the rest.
    pub fn fill(&self, observed: &mut ObservedSet) {
        self.with_entries(&observed.definition.id, |entries| {
            entries.retain(|cell, (operation, overrides)| match observed.cells.get_mut(cell) {
                Some(state)
                    if state.status == CellStatus::Current && state.last_operation.as_ref() == Some(operation) =>
                {
                    state.overrides.get_or_insert_with(|| overrides.clone());
                    true
                }
                Some(_) => false,
                // The listing may have covered other accounts only.
                None => true,
            });
        });
    }

    /// Drops the entries that have a value in clear which `is_hidden` now.
    pub fn forget_hidden(&self, set_id: &str, is_hidden: impl Fn(&str) -> bool) {
        self.with_entries(set_id, |entries| {
            let before = entries.len();
            entries.retain(|_, (_, overrides)| !shows_hidden(overrides, &is_hidden));
            // If it cannot be written again, it must go altogether.
            if let Some(path) = self.path(set_id).filter(|_| entries.len() < before)
                && save(&path, set_id, entries).is_err()
            {
                let _ = std::fs::remove_file(path);
            }
        });
    }

    pub fn add(&self, set_id: &str, new: Vec<(Cell, Entry)>) {
        if new.is_empty() {
            return;
        }
        self.with_entries(set_id, |entries| {
            entries.extend(new);
            if let Some(path) = self.path(set_id) {
                let _ = save(&path, set_id, entries);
            }
        });
    }
}

pub(crate) fn shows_hidden(values: &Values, is_hidden: impl Fn(&str) -> bool) -> bool {
    values.iter().any(|(key, value)| value.is_some() && is_hidden(key))
}

fn load(path: &Path, set_id: &str) -> Option<Entries> {
    let file: File = serde_json::from_slice(&std::fs::read(path).ok()?).ok()?;
    let cells = |(entry, rectangles): &(Entry, Vec<Rectangle>)| {
        rectangles.iter().flat_map(Rectangle::cells).map(|cell| (cell, entry.clone())).collect::<Vec<_>>()
    };
    (file.format_version == FORMAT_VERSION && file.stack_set_id == set_id)
        .then(|| file.groups.iter().flat_map(cells).collect())
}

fn save(path: &Path, set_id: &str, entries: &Entries) -> std::io::Result<()> {
    let mut cells_of: BTreeMap<&Entry, Vec<&Cell>> = BTreeMap::new();
    entries.iter().for_each(|(cell, entry)| cells_of.entry(entry).or_default().push(cell));
    let groups = cells_of.into_iter().map(|(entry, cells)| (entry.clone(), partition(cells))).collect();
    let directory = path.parent().unwrap_or(Path::new("."));
    std::fs::create_dir_all(directory)?;
    let mut draft = tempfile::NamedTempFile::new_in(directory)?;
    draft.write_all(&serde_json::to_vec(&File {
        format_version: FORMAT_VERSION,
        stack_set_id: set_id.into(),
        groups,
    })?)?;
    draft.persist(path)?;
    Ok(())
}
