//! Saying where cells are, by account name and OU path where the run read them.

use std::collections::{BTreeMap, BTreeSet};
use std::fmt::Display;

use stackfleet_core::diagnostic::count;
use stackfleet_core::model::{AccountId, CallAs, Cell, OuId, OuTarget, Rectangle, Region, partition};
use stackfleet_core::plan::Administrator;

use crate::page::{GUTTER, Line, SCREEN_COLUMNS, wrap};
use crate::verbosity::{Verbosity, first, listed};

#[derive(Clone, Copy)]
pub(crate) struct Places<'a> {
    pub names: &'a BTreeMap<String, String>,
    pub verbosity: Verbosity,
}

impl Places<'_> {
    /// `payments (123456789012)`. Names need not be unique, so the id goes wherever there is room for it.
    pub fn account(&self, id: impl Display) -> String {
        match self.names.get(&id.to_string()) {
            Some(name) => format!("{name} ({id})"),
            None => id.to_string(),
        }
    }

    fn name(&self, id: impl Display) -> String {
        let id = id.to_string();
        self.names.get(&id).cloned().unwrap_or(id)
    }

    pub fn ous(&self, ous: &[OuId]) -> String {
        if ous.len() > self.verbosity.names {
            return count(ous.len(), "OU");
        }
        listed(ous.iter().map(|ou| self.name(ou)).collect::<BTreeSet<_>>(), usize::MAX)
    }

    pub fn accounts(&self, ids: &[impl Display]) -> String {
        match ids {
            [id] => self.account(id),
            _ if self.verbosity.is_all() || ids.len() > self.verbosity.names => count(ids.len(), "account"),
            _ => listed(ids.iter().map(|id| self.name(id)), usize::MAX),
        }
    }

    pub fn regions(&self, regions: &[impl Display]) -> String {
        if regions.len() == 1 || (regions.len() <= self.verbosity.names && !self.verbosity.is_all()) {
            listed(regions, usize::MAX)
        } else {
            count(regions.len(), "region")
        }
    }

    /// `200 accounts × eu-west-1`.
    pub fn rectangle(&self, accounts: &[impl Display], regions: &[impl Display]) -> String {
        format!("{} × {}", self.accounts(accounts), self.regions(regions))
    }

    /// Uneven cells are not a product, and so are not written as one.
    pub fn rectangles(&self, rectangles: &[Rectangle]) -> String {
        let (accounts, regions) = span(rectangles);
        if rectangles.iter().map(Rectangle::size).sum::<usize>() == accounts.len() * regions.len() {
            self.rectangle(&accounts, &regions)
        } else {
            format!("{} across {}", self.accounts(&accounts), self.regions(&regions))
        }
    }

    /// Under `verbose`, the names behind what [`Self::rectangle`] only counts.
    pub fn spelled_out(&self, accounts: &[impl Display], regions: &[impl Display]) -> Vec<Line> {
        if !self.verbosity.is_all() || (accounts.len() <= 1 && regions.len() <= 1) {
            return Vec::new();
        }
        self.listing(accounts, regions)
    }

    pub fn all_spelled_out(&self, rectangles: &[Rectangle]) -> Vec<Line> {
        match rectangles {
            _ if !self.verbosity.is_all() => Vec::new(),
            [only] => self.spelled_out(&only.accounts, &only.regions),
            _ => rectangles.iter().flat_map(|each| self.listing(&each.accounts, &each.regions)).collect(),
        }
    }

    pub fn listing(&self, accounts: &[impl Display], regions: &[impl Display]) -> Vec<Line> {
        let accounts = listed(accounts.iter().map(|id| self.account(id)), usize::MAX);
        let text = format!("{accounts} × {}", listed(regions, usize::MAX));
        let lines = wrap(&text, SCREEN_COLUMNS - GUTTER - 8).into_iter().enumerate();
        lines.map(|(index, line)| Line::faint(line).indented(if index == 0 { 0 } else { 2 })).collect()
    }

    /// For cells that someone must go and look at: names some accounts even when there are many.
    pub fn cells(&self, cells: &[Cell]) -> Vec<Line> {
        first(&partition(cells), self.verbosity.details, "groups of accounts", |each| {
            if self.verbosity.is_all() {
                return self.listing(&each.accounts, &each.regions);
            }
            let accounts = listed(each.accounts.iter().map(|id| self.account(id)), self.verbosity.names);
            vec![Line::plain(format!("{accounts} × {}", listed(&each.regions, self.verbosity.names + 1)))]
        })
    }

    /// OU targets, those with equal regions together.
    pub fn targets(&self, targets: &[OuTarget]) -> Vec<String> {
        let mut regions_of: BTreeMap<&OuId, BTreeSet<&Region>> = BTreeMap::new();
        for target in targets {
            regions_of.entry(&target.ou).or_default().insert(&target.region);
        }
        let mut ous_of: BTreeMap<Vec<&Region>, Vec<String>> = BTreeMap::new();
        for (ou, regions) in regions_of {
            ous_of.entry(regions.into_iter().collect()).or_default().push(self.name(ou));
        }
        let describe = |(regions, mut ous): (Vec<&Region>, Vec<String>)| {
            ous.sort();
            let regions = if self.verbosity.is_all() { listed(regions, usize::MAX) } else { self.regions(&regions) };
            format!("{} × {regions}", listed(ous, self.verbosity.entries.max(4)))
        };
        ous_of.into_iter().map(describe).collect()
    }

    pub fn administrator(&self, admin: &Administrator) -> String {
        let role = if admin.call_as == CallAs::DelegatedAdmin { ", as delegated administrator" } else { "" };
        let name = self.names.get(&admin.account.to_string()).map(|name| format!(" ({name})")).unwrap_or_default();
        format!("account {}{name} in {}{role}", admin.account, admin.region)
    }
}

/// Every account and every region that the rectangles reach.
pub(crate) fn span(rectangles: &[Rectangle]) -> (Vec<AccountId>, Vec<&Region>) {
    let accounts: BTreeSet<AccountId> = rectangles.iter().flat_map(|each| each.accounts.iter().copied()).collect();
    let regions: BTreeSet<&Region> = rectangles.iter().flat_map(|each| &each.regions).collect();
    (accounts.into_iter().collect(), regions.into_iter().collect())
}
