//! What an id says of its cells' overrides.

use std::collections::BTreeMap;

use itertools::Itertools;

use crate::model::{Cell, Digest, Values};

/// The overrides that the operation's cells have once it succeeds.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Claim {
    /// The digest of the list that was sent.
    Sent(u64),
    /// What was observed: the digest of the most common overrides, and of the cells that had others, with theirs.
    Kept {
        common: u64,
        exceptions: u64,
        /// The digest of the cells that it speaks for, where AWS may give the id to others too.
        targets: Option<u64>,
    },
}

impl Claim {
    pub fn sent(values: &Values) -> Self {
        Self::Sent(values_digest(values))
    }

    /// `cells` are in order, each with its overrides if they are known for sure.
    pub fn kept(cells: &[(&Cell, Option<&Values>)]) -> Option<Self> {
        let mut counts: BTreeMap<&Values, usize> = BTreeMap::new();
        for (count, values) in cells.iter().filter_map(|(_, values)| *values).dedup_with_count() {
            *counts.entry(values).or_default() += count;
        }
        let (common, _) = counts.into_iter().rev().max_by_key(|(_, count)| *count)?;
        let exceptions = exceptions_digest(common, cells.iter().copied());
        Some(Self::Kept { common: values_digest(common), exceptions, targets: None })
    }

    /// For a targeted UpdateStackSet, which marks every other cell OUTDATED.
    pub(crate) fn only_for(mut self, cells: &[Cell]) -> Self {
        if let Self::Kept { targets, .. } = &mut self {
            *targets = Some(targets_digest(cells.iter()));
        }
        self
    }
}

/// `cells` are in order.
pub(crate) fn targets_digest<'a>(cells: impl Iterator<Item = &'a Cell>) -> u64 {
    let mut digest = Digest::default();
    for cell in cells {
        digest.add(cell);
    }
    digest.short() >> 32
}

pub(crate) fn values_digest(values: &Values) -> u64 {
    Digest::default().add_values(values).short()
}

pub(crate) fn exceptions_digest<'a>(
    common: &Values,
    cells: impl Iterator<Item = (&'a Cell, Option<&'a Values>)>,
) -> u64 {
    let mut digest = Digest::default();
    for (cell, values) in cells.filter(|(_, values)| *values != Some(common)) {
        match values {
            Some(values) => digest.add(cell).add_values(values),
            None => digest.add(cell).add("?"),
        };
    }
    digest.short()
}
