//! The cells under preview, and what is known of each one's place.

use std::cell::OnceCell;
use std::collections::{BTreeMap, HashSet};

use super::classes::{Classes, Probe, Varying};
use super::question::Question;
use super::value::{Piece, Place, Value};
use crate::{Input, Rectangle};

const ACCOUNT_DIGITS: usize = 12;

/// A region prefix, its partition and its URL suffix. Every other region is in `aws`.
const PARTITIONS: [(&str, &str, &str); 7] = [
    ("cn-", "aws-cn", "amazonaws.com.cn"),
    ("us-gov-", "aws-us-gov", "amazonaws.com"),
    ("us-iso-", "aws-iso", "c2s.ic.gov"),
    ("us-isob-", "aws-iso-b", "sc2s.sgov.gov"),
    ("eu-isoe-", "aws-iso-e", "cloud.adc-e.uk"),
    ("us-isof-", "aws-iso-f", "csp.hci.ic.gov"),
    ("eusc-", "aws-eusc", "amazonaws.eu"),
];

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub struct Cell<'a> {
    pub account: &'a str,
    pub region: &'a str,
    pub group: usize,
}

pub struct Fleet<'a> {
    pub question: Question<'a>,
    /// Sorted, and not empty.
    pub cells: Vec<Cell<'a>>,
    pub classes: Classes,
    pub group: Varying<usize>,
    /// Indexed by [`Place`]; an unknown one is empty.
    places: [Varying<&'a str>; 4],
    named_account: OnceCell<Varying<Option<String>>>,
}

impl<'a> Fleet<'a> {
    pub fn new(question: Question<'a>, cells: Vec<Cell<'a>>) -> Self {
        let classes = Classes::new(cells.len());
        let group = classes.tabulate(cells.iter().map(|cell| cell.group));
        let account = classes.tabulate(cells.iter().map(|cell| cell.account));
        let region = classes.tabulate(cells.iter().map(|cell| cell.region));
        let partition = classes.map(&region, |region| partition_and_suffix(region).0);
        let suffix = classes.map(&region, |region| partition_and_suffix(region).1);
        let places = [account, region, partition, suffix];
        Self { question, cells, classes, group, places, named_account: OnceCell::new() }
    }

    /// The place itself if all cells agree on it, and otherwise its symbol.
    pub fn symbol(&self, place: Place) -> Value {
        match self.places[place as usize].values() {
            [only] if !only.is_empty() => (*only).into(),
            _ => Piece::Place(place).into(),
        }
    }

    pub fn place(&self, place: Place, probe: &Probe) -> Option<&'a str> {
        Some(*probe.read(&self.places[place as usize])).filter(|known| !known.is_empty())
    }

    pub fn knows_accounts(&self) -> bool {
        !self.places[Place::Account as usize].values().contains(&"")
    }

    /// The cell's account if a template or parameter spells it out. No other can equal any text of theirs, and
    /// unlike [`Fleet::place`], asking this leaves those other accounts in one class.
    pub fn named_account(&self, probe: &Probe) -> Option<&str> {
        let named = self.named_account.get_or_init(|| {
            let Question { old, new, groups, .. } = self.question;
            let in_templates: HashSet<_> =
                old.iter().chain(&new).flat_map(|template| account_ids(template.body())).collect();
            let is_in_parameters = |cell: &Cell| {
                let mut inputs = groups[cell.group].old.values().chain(groups[cell.group].new.values());
                inputs.any(|input| matches!(input, Input::Known(value) if value.contains(cell.account)))
            };
            let is_named = |cell| is_in_parameters(cell) || in_templates.contains(cell.account);
            self.classes.tabulate(self.cells.iter().map(|cell| is_named(cell).then(|| cell.account.to_owned())))
        });
        probe.read(named).as_deref().filter(|account| !account.is_empty())
    }
}

fn partition_and_suffix(region: &str) -> (&'static str, &'static str) {
    match PARTITIONS.iter().find(|(prefix, ..)| region.starts_with(prefix)) {
        Some((_, partition, suffix)) => (partition, suffix),
        None if region.is_empty() => ("", ""),
        None => ("aws", "amazonaws.com"),
    }
}

/// Every run of twelve digits.
pub fn account_ids(text: &str) -> impl Iterator<Item = &str> {
    let runs = text.split(|c: char| !c.is_ascii_digit());
    runs.flat_map(|run| (ACCOUNT_DIGITS..=run.len()).map(move |end| &run[end - ACCOUNT_DIGITS..end]))
}

/// Groups sorted (account, region) pairs by equal sets of regions.
pub fn rectangles(sorted_cells: &[(&str, &str)]) -> Vec<Rectangle> {
    let mut accounts_by_regions: BTreeMap<Vec<&str>, Vec<String>> = BTreeMap::new();
    for row in sorted_cells.chunk_by(|a, b| a.0 == b.0) {
        accounts_by_regions.entry(row.iter().map(|cell| cell.1).collect()).or_default().push(row[0].0.to_owned());
    }
    let rectangle = |(regions, accounts): (Vec<&str>, _)| Rectangle {
        accounts,
        regions: regions.into_iter().map(str::to_owned).collect(),
    };
    accounts_by_regions.into_iter().map(rectangle).collect()
}
