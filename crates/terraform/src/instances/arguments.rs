//! A configuration or a state, checked and typed.

use std::collections::{BTreeMap, BTreeSet};
use std::time::Duration;

use stackfleet_core::diagnostic::{Problem, Problems};
use stackfleet_core::model::{
    Amount, CallAs, ConcurrencyMode, ObservedDefinition, Preferences, Region, RegionConcurrency, SetName, ValueSpec,
};

use super::targets::{DeclaredTargets, Filter};
use crate::duration;
use crate::plugin::{Diagnostics, Field, Value};

/// Whatever is unknown is left out, so act only on the fields that are known.
pub struct Arguments {
    pub set: SetName,
    /// `None` after a move from a state that did not hold it.
    pub home: Option<Region>,
    pub call_as: CallAs,
    /// Without the accounts that `accounts_url` lists.
    pub selection: DeclaredTargets,
    pub accounts_url: Option<String>,
    pub overrides: BTreeMap<String, ValueSpec>,
    pub preferences: Preferences,
    pub retain_stacks: bool,
    pub detach_stuck: bool,
    pub max_deletes: Option<usize>,
    pub timeouts: Timeouts,
}

pub struct Timeouts {
    pub create: Option<Duration>,
    pub update: Option<Duration>,
    pub delete: Option<Duration>,
}

impl Arguments {
    pub fn of(value: &Value) -> Result<Self, Problems> {
        Diagnostics::strictly(|found| Self::read(value, found))
    }

    /// Reports every fault, even when the set's name is unknown and there is thus no result.
    pub fn read(value: &Value, diagnostics: &mut Diagnostics) -> Option<Self> {
        let resource = Field::root(value);
        let set = resource.get("stack_set_name").parse_with(SetName::from_reference, diagnostics);
        let home = resource.get("region").parse(diagnostics);
        let call_as = resource.get("call_as").one_of(&CallAs::API_NAMES, diagnostics).unwrap_or_default();
        let (selection, accounts_url) = selection(&resource, diagnostics);
        let preferences = resource.get("operation_preferences").blocks().next();
        let preferences = preferences.map(|block| self::preferences(&block, diagnostics)).unwrap_or_default();
        let [create, update, delete] = ["create", "update", "delete"]
            .map(|action| resource.get("timeouts").get(action).parse_with(duration::parse, diagnostics));
        let max_deletes = resource.get("max_deletes").whole_number(0..=Amount::MAX_COUNT, diagnostics);
        Some(Self {
            set: set?,
            home,
            call_as,
            selection,
            accounts_url,
            overrides: overrides(value).map(|(key, text)| (key.clone(), ValueSpec::text(text))).collect(),
            preferences,
            retain_stacks: resource.get("retain_stacks").is_true(),
            detach_stuck: resource.get("detach_stuck").is_true(),
            max_deletes: max_deletes.map(|most| most as usize),
            timeouts: Timeouts { create, update, delete },
        })
    }
}

/// A null value is no override.
pub fn overrides(resource: &Value) -> impl Iterator<Item = (&String, &str)> {
    let entries = if let Value::Map(entries) = resource.get("parameter_overrides") { Some(entries) } else { None };
    entries.into_iter().flatten().filter_map(|(key, value)| Some((key, value.as_str()?)))
}

/// The hidden overrides of a resource, by key.
pub fn hidden<'a>(resource: &'a Value, set: &ObservedDefinition) -> impl Iterator<Item = (&'a String, &'a str)> {
    overrides(resource).filter(|(key, _)| set.hides(key))
}

fn selection(resource: &Field, diagnostics: &mut Diagnostics) -> (DeclaredTargets, Option<String>) {
    let (accounts, regions) = (resource.get("accounts"), resource.get("regions"));
    refuse_empty(&accounts, diagnostics);
    refuse_empty(&regions, diagnostics);
    let plain = DeclaredTargets {
        accounts: accounts.parse_all(diagnostics),
        regions: regions.parse_all(diagnostics),
        ..DeclaredTargets::default()
    };
    let Some(block) = resource.get("deployment_targets").blocks().next() else { return (plain, None) };
    accounts.conflicts_with(&block, diagnostics);
    let (selection, url) = deployment_targets(&block, diagnostics);
    (DeclaredTargets { regions: plain.regions, ..selection }, url)
}

/// An empty list is more often a lookup that found nothing than a wish to delete everything.
fn refuse_empty(list: &Field, diagnostics: &mut Diagnostics) {
    if list.is_empty_list() {
        let problem = Problem::new("the list is empty");
        list.reject(problem.hint("give at least one; to delete every instance, remove the resource"), diagnostics);
    }
}

fn deployment_targets(block: &Field, diagnostics: &mut Diagnostics) -> (DeclaredTargets, Option<String>) {
    const FILTERS: [(&str, Option<Filter>); 4] = [
        ("NONE", None),
        ("INTERSECTION", Some(Filter::Intersection)),
        ("DIFFERENCE", Some(Filter::Difference)),
        ("UNION", Some(Filter::Union)),
    ];
    let [ous, accounts, url, kind] =
        ["organizational_unit_ids", "accounts", "accounts_url", "account_filter_type"].map(|name| block.get(name));
    refuse_empty(&ous, diagnostics);
    accounts.conflicts_with(&url, diagnostics);
    let filter = kind.one_of(&FILTERS, diagnostics).unwrap_or(Some(Filter::Union));
    let lists_nothing = (accounts.value.is_null() || accounts.is_empty_list()) && url.value.is_null();
    if ous.value.is_null() && lists_nothing {
        let problem = Problem::new("the block selects no account");
        ous.reject(problem.hint("give organizational_unit_ids, accounts or accounts_url"), diagnostics);
    } else if ous.value.is_null() && filter != Some(Filter::Union) {
        let problem = Problem::new("this filter works on organizational units, and none is given");
        kind.reject(problem.hint("add organizational_unit_ids, or remove the filter"), diagnostics);
    } else if lists_nothing && filter == Some(Filter::Intersection) {
        let problem = Problem::new("INTERSECTION with no accounts selects nothing");
        kind.reject(problem.hint("give accounts or accounts_url; NONE takes the whole of each OU"), diagnostics);
    } else if filter.is_none() && (url.is_set() || !accounts.value.items().is_empty()) {
        diagnostics.warn_at(
            &kind.path,
            "The listed accounts have no effect",
            "NONE deploys to every account of the OUs. INTERSECTION deploys to the listed ones alone.",
        );
    }
    let (ous, listed, url) =
        (ous.parse_all(diagnostics), accounts.parse_all(diagnostics), url.parse_with(object_url, diagnostics));
    match filter {
        Some(filter) => (DeclaredTargets { ous, filter, accounts: listed, regions: BTreeSet::new() }, url),
        None => (DeclaredTargets { ous, ..DeclaredTargets::default() }, None),
    }
}

fn object_url(text: &str) -> Result<String, Problem> {
    if ["s3://", "https://", "http://"].iter().any(|scheme| text.starts_with(scheme)) {
        return Ok(text.to_owned());
    }
    Err(Problem::new(format!("{text:?} is not the address of an S3 object")).hint("write s3://BUCKET/KEY"))
}

fn preferences(block: &Field, diagnostics: &mut Diagnostics) -> Preferences {
    Preferences {
        max_concurrent: amount(block, "max_concurrent", 1, diagnostics),
        failure_tolerance: amount(block, "failure_tolerance", 0, diagnostics),
        concurrency_mode: block.get("concurrency_mode").one_of(&ConcurrencyMode::API_NAMES, diagnostics),
        region_concurrency: block.get("region_concurrency_type").one_of(&RegionConcurrency::API_NAMES, diagnostics),
        region_order: block.get("region_order").parse_all(diagnostics),
    }
}

fn amount(block: &Field, name: &str, least: u32, diagnostics: &mut Diagnostics) -> Option<Amount> {
    let (count, percentage) = (block.get(&format!("{name}_count")), block.get(&format!("{name}_percentage")));
    count.conflicts_with(&percentage, diagnostics);
    let count = count.whole_number(least..=Amount::MAX_COUNT, diagnostics).map(Amount::Count);
    count.or(percentage.whole_number(least..=100, diagnostics).map(Amount::Percent))
}
