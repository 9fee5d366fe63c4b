//! A configuration or a state, checked and typed.

use std::collections::{BTreeMap, BTreeSet};

use stackfleet_core::diagnostic::{Problem, Problems};
use stackfleet_core::model::{CallAs, ObservedDefinition, Region, SetName, ValueSpec};

use super::targets::{DeclaredTargets, Filter};
use crate::operations::Operations;
use crate::plugin::{Diagnostics, Field, Value};
use crate::session::object_url;

const NOT_EMPTY: &str = "give at least one; to delete every instance, remove the resource";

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
    pub operations: Operations,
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
        let operations = Operations::read(&resource, diagnostics);
        Some(Self {
            set: set?,
            home,
            call_as,
            selection,
            accounts_url,
            overrides: overrides(value).map(|(key, text)| (key.clone(), ValueSpec::text(text))).collect(),
            operations,
        })
    }
}

/// A null value is no override.
pub fn overrides(resource: &Value) -> impl Iterator<Item = (&String, &str)> {
    resource.get("parameter_overrides").entries().filter_map(|(key, value)| Some((key, value.as_str()?)))
}

/// The hidden overrides of a resource, by key.
pub fn hidden<'a>(resource: &'a Value, set: &ObservedDefinition) -> impl Iterator<Item = (&'a String, &'a str)> {
    overrides(resource).filter(|(key, _)| set.hides(key))
}

fn selection(resource: &Field, diagnostics: &mut Diagnostics) -> (DeclaredTargets, Option<String>) {
    let (accounts, regions) = (resource.get("accounts"), resource.get("regions"));
    accounts.refuse_empty(NOT_EMPTY, diagnostics);
    regions.refuse_empty(NOT_EMPTY, diagnostics);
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

fn deployment_targets(block: &Field, diagnostics: &mut Diagnostics) -> (DeclaredTargets, Option<String>) {
    const FILTERS: [(&str, Option<Filter>); 4] = [
        ("NONE", None),
        ("INTERSECTION", Some(Filter::Intersection)),
        ("DIFFERENCE", Some(Filter::Difference)),
        ("UNION", Some(Filter::Union)),
    ];
    let [ous, accounts, url, kind] =
        ["organizational_unit_ids", "accounts", "accounts_url", "account_filter_type"].map(|name| block.get(name));
    ous.refuse_empty(NOT_EMPTY, diagnostics);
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
