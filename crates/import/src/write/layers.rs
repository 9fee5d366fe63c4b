//! Splits the overrides of a set's cells into what all of them share, and layers on top.

use std::collections::{BTreeMap, BTreeSet};

use stackfleet_core::model::{AccountId, Cell};

use super::yaml::{escape_variables, quoted};

/// Keys with values that are YAML already.
pub type Overrides<'a> = BTreeMap<&'a str, String>;

pub const PREVIOUS: &str = "{previous: true}";

pub struct Layers<'a> {
    pub shared: Overrides<'a>,
    /// No two give one cell the same key.
    pub on_top: Vec<(Overrides<'a>, BTreeSet<Cell>)>,
}

/// `values` has each cell, key and value; `None` is hidden.
pub fn layers<'a>(cell_count: usize, values: &[(&'a Cell, &'a str, Option<&'a str>)]) -> Layers<'a> {
    let mut cells_of: BTreeMap<(&str, String), BTreeSet<Cell>> = BTreeMap::new();
    let patterns = shared_patterns(values);
    for &(cell, key, value) in values {
        let written = value.map_or(PREVIOUS.to_owned(), |text| {
            let pattern = pattern(text, cell.account).filter(|pattern| patterns.contains(&(key, pattern.clone())));
            quoted(&pattern.unwrap_or_else(|| escape_variables(text)))
        });
        cells_of.entry((key, written)).or_default().insert(cell.clone());
    }
    let (shared, rest): (Vec<_>, Vec<_>) = cells_of.into_iter().partition(|(_, cells)| cells.len() == cell_count);

    // A layer for each combination of values, or for each value: whichever takes fewer.
    let mut of_cell: BTreeMap<&Cell, Overrides> = BTreeMap::new();
    let mut by_value: BTreeMap<&BTreeSet<Cell>, Overrides> = BTreeMap::new();
    for ((key, value), cells) in &rest {
        by_value.entry(cells).or_default().insert(key, value.clone());
        for cell in cells {
            of_cell.entry(cell).or_default().insert(key, value.clone());
        }
    }
    let mut by_combination: BTreeMap<Overrides, BTreeSet<Cell>> = BTreeMap::new();
    for (cell, overrides) in of_cell {
        by_combination.entry(overrides).or_default().insert(cell.clone());
    }
    let mut on_top: Vec<_> = if by_combination.len() < by_value.len() {
        by_combination.into_iter().collect()
    } else {
        by_value.into_iter().map(|(cells, overrides)| (overrides, cells.clone())).collect()
    };
    on_top.sort_by_key(|(_, cells)| std::cmp::Reverse(cells.len()));
    Layers { shared: shared.into_iter().map(|(entry, _)| entry).collect(), on_top }
}

/// `text` with `${account.id}` for its account's id, if it holds that.
fn pattern(text: &str, account: AccountId) -> Option<String> {
    let id = account.to_string();
    // A `$` before the variable would escape it.
    (text.contains(&id) && !text.contains(&format!("${id}")))
        .then(|| escape_variables(text).replace(&id, "${account.id}"))
}

/// The patterns that several accounts follow. In one account alone, its id may be a constant.
fn shared_patterns<'a>(values: &[(&Cell, &'a str, Option<&str>)]) -> BTreeSet<(&'a str, String)> {
    let mut accounts_of: BTreeMap<(&str, String), BTreeSet<AccountId>> = BTreeMap::new();
    for &(cell, key, value) in values {
        if let Some(pattern) = value.and_then(|text| pattern(text, cell.account)) {
            accounts_of.entry((key, pattern)).or_default().insert(cell.account);
        }
    }
    accounts_of.into_iter().filter(|(_, accounts)| accounts.len() > 1).map(|(pattern, _)| pattern).collect()
}
