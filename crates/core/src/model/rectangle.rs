//! Splitting any set of cells into exact accounts × regions rectangles.

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};

use super::ids::{AccountId, Cell, Region};

/// Both lists are sorted.
#[derive(Clone, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub struct Rectangle {
    pub accounts: Vec<AccountId>,
    pub regions: Vec<Region>,
}

impl Rectangle {
    pub fn size(&self) -> usize {
        self.accounts.len() * self.regions.len()
    }

    pub fn cells(&self) -> impl Iterator<Item = Cell> {
        self.accounts.iter().flat_map(|account| self.regions.iter().map(|region| Cell::new(*account, region)))
    }

    pub fn contains(&self, cell: &Cell) -> bool {
        self.accounts.binary_search(&cell.account).is_ok() && self.regions.binary_search(&cell.region).is_ok()
    }
}

/// Rectangles that hold each of `cells` once and nothing else: accounts grouped by equal regions, or regions grouped by
/// equal accounts, whichever gives fewer.
pub fn partition<'a>(cells: impl IntoIterator<Item = &'a Cell>) -> Vec<Rectangle> {
    let mut cells: Vec<&Cell> = cells.into_iter().collect();
    cells.sort_unstable();
    cells.dedup();
    let by_account = group_equal_lines(cells.iter().map(|cell| (cell.account, &cell.region)));
    let by_region = group_equal_lines(cells.iter().map(|cell| (&cell.region, cell.account)));
    let rectangle =
        |accounts, regions: Vec<&Region>| Rectangle { accounts, regions: regions.into_iter().cloned().collect() };
    let mut rectangles: Vec<Rectangle> = if by_account.len() <= by_region.len() {
        by_account.into_iter().map(|(regions, accounts)| rectangle(accounts, regions)).collect()
    } else {
        by_region.into_iter().map(|(accounts, regions)| rectangle(accounts, regions)).collect()
    };
    rectangles.sort_unstable();
    rectangles
}

pub fn count_by_region<'a>(cells: impl IntoIterator<Item = &'a Cell>) -> BTreeMap<Region, usize> {
    let mut counts = BTreeMap::new();
    cells.into_iter().for_each(|cell| *counts.entry(cell.region.clone()).or_default() += 1);
    counts
}

/// Maps each distinct line (the values paired with one key) to the keys that have it.
pub(crate) fn group_equal_lines<K: Ord, V: Ord>(pairs: impl Iterator<Item = (K, V)>) -> BTreeMap<Vec<V>, Vec<K>> {
    let mut lines: BTreeMap<K, Vec<V>> = BTreeMap::new();
    for (key, value) in pairs {
        lines.entry(key).or_default().push(value);
    }
    let mut groups: BTreeMap<Vec<V>, Vec<K>> = BTreeMap::new();
    for (key, line) in lines {
        groups.entry(line).or_default().push(key);
    }
    groups
}

#[cfg(test)]
mod tests {
    use std::collections::BTreeSet;

    use super::*;

    #[test]
    fn rectangles_hold_each_cell_once_and_are_no_more_than_the_shorter_side() {
        for seed in 0..300 {
            let mut random = fastrand::Rng::with_seed(seed);
            let (accounts, regions) = (random.usize(1..12), random.usize(1..6));
            let cells: BTreeSet<Cell> = (0..random.usize(..60))
                .map(|_| Cell {
                    account: format!("{:012}", random.usize(..accounts)).parse().unwrap(),
                    region: format!("eu-west-{}", random.usize(..regions)).parse().unwrap(),
                })
                .collect();
            let rectangles = partition(&cells);
            let mut covered: Vec<Cell> = rectangles.iter().flat_map(Rectangle::cells).collect();
            covered.sort();
            assert_eq!(covered, cells.into_iter().collect::<Vec<_>>(), "seed {seed}");
            assert!(rectangles.len() <= accounts.min(regions), "seed {seed}");
        }
    }
}
