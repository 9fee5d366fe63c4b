//! Which cells a set has, and which are held.

use std::collections::{BTreeMap, BTreeSet};
use std::str::FromStr;

use stackfleet_core::diagnostic::{Problem, number};
use stackfleet_core::model::{AccountRef, Hold, Region, Target};

use super::Context;
use super::OwnershipKey;
use super::values::{self, Usage, Values};
use crate::item::Item;
use crate::keys::{HOLD, TARGET};
use crate::limits::MAX_CELLS;
use crate::reader::{Fields, Reader};

#[derive(Default)]
pub struct Targets {
    pub targets: Vec<Target>,
    /// One for each target.
    pub overrides: Vec<Values>,
    /// False if a fault, or a built-in that is not yet known, left accounts or regions out.
    pub is_whole: bool,
}

pub fn all(context: &Context, item: &Item, ownership: OwnershipKey) -> Targets {
    let reader = context.reader;
    let Some(items) = reader.list(item) else { return Targets::default() };
    let mut all = Targets { is_whole: true, ..Targets::default() };
    for item in items.iter() {
        let Some(fields) = reader.fields(item, &TARGET) else {
            all.is_whole = false;
            continue;
        };
        let overrides = values::all(context, fields.get("overrides"), Usage::Override, |_| true);
        let target = selection(context, item, &fields, ownership);
        all.is_whole &= target.is_some();
        all.targets.push(Target { overrides: overrides.specs(), ..target.unwrap_or_default() });
        all.overrides.push(overrides);
    }
    let cells: usize = all.targets.iter().map(|target| target.accounts.len() * target.regions.len()).sum();
    if cells > MAX_CELLS {
        let message = format!("these targets list {} instances, and the limit is {}", number(cells), number(MAX_CELLS));
        reader.error(&item.key_place, message, "split the set: AWS's own quota is 100,000 instances for each");
    }
    all
}

fn selection(context: &Context, item: &Item, fields: &Fields, ownership: OwnershipKey) -> Option<Target> {
    const NOTHING: &str = "an empty selector would delete instances: fill it, or remove it";
    let reader = context.reader;
    if ["accounts", "accounts_file", "ous", "account_tags"].iter().all(|key| fields.lacks(key)) {
        let hint = "add accounts, accounts_file, ous or account_tags; `ous: [/]` is the whole organization";
        reader.error(&item.place, "this target selects no account", hint);
    }
    let accounts = selector::<AccountRef>(reader, fields, "accounts", NOTHING);
    let listed = fields.get("accounts_file").map_or(Some(Vec::new()), |item| {
        filled(reader, item, reader.each(item, |path| context.files.accounts(path))?, NOTHING)
    });
    let ous = selector(reader, fields, "ous", NOTHING);
    let account_tags = fields.get("account_tags").map_or(Some(BTreeMap::new()), |item| account_tags(reader, item));
    let exclude_regions = fields.parse_each("exclude_regions");
    let regions = fields.get("regions").and_then(|item| regions(reader, item, &exclude_regions, ownership));
    if let Some(item) = fields.get("nested").filter(|_| fields.lacks("ous")) {
        reader.error(&item.key_place, "`nested` goes with `ous`", "add ous, or remove it");
    }
    let direct_members_only = fields.boolean("nested") == Some(false);
    let (exclude_accounts, exclude_ous) = (fields.parse_each("exclude_accounts"), fields.parse_each("exclude_ous"));
    let regions = regions?;
    Some(Target {
        place: item.place.place(),
        accounts: distinct(accounts?.into_iter().chain(listed?.iter().flat_map(|list| list.iter().cloned()))),
        ous: ous?,
        direct_members_only,
        account_tags: account_tags?,
        exclude_accounts,
        exclude_ous,
        all_regions: regions.is_none(),
        regions: regions.unwrap_or_default(),
        exclude_regions,
        ..Target::default()
    })
}

/// The inner `None` is `all`.
fn regions(reader: &Reader, item: &Item, excluded: &[Region], ownership: OwnershipKey) -> Option<Option<Vec<Region>>> {
    let written = reader.each(item, |each| reader.text(each).map(str::to_owned))?;
    if reader.accept(&item.place, Target::means_all_regions(&written))? {
        return Some(None);
    }
    let regions: Vec<Region> = distinct(reader.each(item, |each| reader.parse(each))?);
    reader.accept(&item.place, Target::check_some_region_is_left(&regions, excluded))?;
    let hint = "name a region, or remove the target: `regions: []` is for shared and attached sets";
    if ownership == OwnershipKey::Full { filled(reader, item, regions, hint).map(Some) } else { Some(Some(regions)) }
}

pub fn account_tags(reader: &Reader, item: &Item) -> Option<BTreeMap<String, String>> {
    let hint = "with no tag it would keep every account: name one, or remove the key";
    let entries = filled(reader, item, reader.entries(item)?.to_vec(), hint)?;
    let tags: Vec<_> =
        entries.iter().map(|entry| Some((entry.key.to_string(), reader.text(entry)?.to_owned()))).collect();
    tags.into_iter().collect()
}

pub fn holds(reader: &Reader, item: &Item) -> Option<Vec<Hold>> {
    const EVERYTHING: &str = "fill it, or remove the hold; to hold all of them, leave the key out";
    reader.each_or_none(item, |item| {
        let fields = reader.fields(item, &HOLD)?;
        if fields.lacks("accounts") && fields.lacks("regions") {
            reader.error(&item.place, "this hold names no instance", "add accounts, regions or both");
        }
        let accounts = selector(reader, &fields, "accounts", EVERYTHING);
        let regions = selector(reader, &fields, "regions", EVERYTHING);
        let reason = fields.word("reason").unwrap_or_default();
        Some(Hold { place: item.place.place(), accounts: accounts?, regions: regions?, reason })
    })
}

/// A list that may be left out but not empty, since an empty one would be taken for a missing one.
pub fn selector<T>(reader: &Reader, fields: &Fields, key: &str, hint: &str) -> Option<Vec<T>>
where
    T: FromStr<Err = Problem> + Ord + Clone,
{
    let Some(item) = fields.get(key) else { return Some(Vec::new()) };
    filled(reader, item, reader.each(item, |each| reader.parse(each))?, hint).map(distinct)
}

pub fn filled<T>(reader: &Reader, item: &Item, list: Vec<T>, hint: &str) -> Option<Vec<T>> {
    if list.is_empty() { reader.fail(&item.place, format!("`{}` is empty", item.key), hint) } else { Some(list) }
}

/// The first of each, in order.
pub fn distinct<T: Ord + Clone>(items: impl IntoIterator<Item = T>) -> Vec<T> {
    let mut seen = BTreeSet::new();
    items.into_iter().filter(|item| seen.insert(item.clone())).collect()
}
