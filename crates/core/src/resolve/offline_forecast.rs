//! The forecast that needs no AWS call: of each declared instance, as if it were new.
//!
//! Without the organization, an account that is named or selected is only a label, and whatever hangs on its id is
//! undecided. Two labels are taken for two accounts. `regions: all` is taken for those that every account has.

use std::collections::{BTreeMap, BTreeSet};

use stackfleet_template::{CellGroup, Claim, Failure, Forecast, Input, Schemas, Tenure, clashes, forecast};

use super::failures::places_of;
use crate::diagnostic::{Notice, some_of};
use crate::model::{
    AccountRef, EnabledRegions, Hold, Region, SetSpec, Target, TemplateSource, ValueSpec, regions_enabled_by_default,
};

/// `is_provisional` tells the texts that hold a placeholder for something that only AWS can fill in.
pub fn forecast_offline(sets: &[SetSpec], is_provisional: &dyn Fn(&str) -> bool) -> Vec<Notice> {
    let forecasts: Vec<(&SetSpec, Forecast)> =
        sets.iter().filter_map(|spec| Some((spec, forecast_set(spec, is_provisional)?))).collect();
    let claims = forecasts.iter().flat_map(|(spec, forecast)| {
        forecast.names.iter().map(|name| Claim { set: spec.name.as_str(), tenure: Tenure::Takes, name })
    });
    let mut by_set: BTreeMap<&str, Vec<Failure>> = BTreeMap::new();
    for (set, failure) in clashes(&Vec::from_iter(claims), &|_, _| false) {
        by_set.entry(set).or_default().push(failure);
    }
    let notices = |(spec, forecast): &(&SetSpec, Forecast)| {
        let failures = forecast.failures.iter().cloned().chain(by_set.remove(spec.name.as_str()).unwrap_or_default());
        Notice::of_failures(&spec.name, failures, |failure| format!(" in {}", places_of(failure, String::clone)))
    };
    forecasts.iter().flat_map(notices).collect()
}

/// One account, or all that a target selects.
#[derive(Clone, PartialEq, Eq, PartialOrd, Ord)]
enum Accounts<'a> {
    One(&'a AccountRef),
    OfTarget(usize),
}

/// Two ids or two names that differ are two accounts. Any other pair may have an account in common.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Spelling {
    Id,
    Name,
    Target,
}

impl Accounts<'_> {
    fn spelling(&self) -> Spelling {
        match self {
            Self::One(AccountRef::Id(_)) => Spelling::Id,
            Self::One(AccountRef::Name(_)) => Spelling::Name,
            Self::OfTarget(_) => Spelling::Target,
        }
    }
}

/// Which targets override what. It is indexed, since each of thousands of accounts may have a target of its own.
struct Overrides<'a> {
    targets: &'a [Target],
    enabled: &'a EnabledRegions,
    /// The targets that surely select them, in order.
    sure: BTreeMap<&'a Accounts<'a>, Vec<usize>>,
    /// For each key, the last target that may select an account so spelled under another spelling.
    possible: BTreeMap<(Spelling, &'a Region), BTreeMap<&'a String, usize>>,
}

impl<'a> Overrides<'a> {
    fn new(targets: &'a [Target], selections: &'a [BTreeSet<Accounts<'a>>], enabled: &'a EnabledRegions) -> Self {
        let mut all = Self { targets, enabled, sure: BTreeMap::new(), possible: BTreeMap::new() };
        for (index, (target, selection)) in targets.iter().zip(selections).enumerate() {
            selection.iter().for_each(|accounts| all.sure.entry(accounts).or_default().push(index));
            let may_select = |spelling: &Spelling| {
                selection.iter().any(|accounts| accounts.spelling() != *spelling || *spelling == Spelling::Target)
            };
            for spelling in [Spelling::Id, Spelling::Name, Spelling::Target].into_iter().filter(may_select) {
                for region in target.possible_regions(enabled) {
                    let keys = target.overrides.keys().map(|key| (key, index));
                    all.possible.entry((spelling, region)).or_default().extend(keys);
                }
            }
        }
        all
    }

    /// The later target wins. `None` where one that only may select the accounts is the last.
    fn of(
        &self,
        accounts: &Accounts<'a>,
        region: &'a Region,
    ) -> impl Iterator<Item = (&'a String, Option<&'a ValueSpec>)> {
        let possible = self.possible.get(&(accounts.spelling(), region)).into_iter().flatten();
        let mut last: BTreeMap<_, _> = possible.map(|(key, index)| (*key, (*index, None))).collect();
        let sure = self.sure.get(accounts).into_iter().flatten().map(|index| (*index, &self.targets[*index]));
        for (index, target) in sure.filter(|(_, target)| target.possible_regions(self.enabled).any(|own| own == region))
        {
            for (key, value) in &target.overrides {
                if last.get(key).is_none_or(|(other, _)| *other <= index) {
                    last.insert(key, (index, Some(value)));
                }
            }
        }
        last.into_iter().map(|(key, (_, value))| (key, value))
    }
}

fn forecast_set(spec: &SetSpec, is_provisional: &dyn Fn(&str) -> bool) -> Option<Forecast> {
    let definition = spec.deployed_definition()?;
    let TemplateSource::Body(template) = &definition.template else { return None };
    let input = |value: &ValueSpec| match value.written().map(|text| text.expose()) {
        // A pipeline gives an undefined secret as an empty variable.
        Some(text) if matches!(value, ValueSpec::Env { .. }) && text.trim().is_empty() => Input::Unknown,
        Some(text) if !is_provisional(text) => Input::Known(text.to_owned()),
        _ => Input::Unknown,
    };
    let selections: Vec<BTreeSet<Accounts<'_>>> =
        spec.targets.iter().enumerate().map(|(index, target)| selection(index, target, is_provisional)).collect();
    let enabled = &EnabledRegions { administrator: Some(regions_enabled_by_default().collect()), ..Default::default() };
    let overrides = Overrides::new(&spec.targets, &selections, enabled);

    let mut cells: BTreeMap<BTreeMap<String, Input>, Vec<(String, &Region)>> = BTreeMap::new();
    let declared = spec.targets.iter().zip(&selections).flat_map(|(target, selection)| {
        selection.iter().flat_map(|accounts| target.possible_regions(enabled).map(move |region| (accounts, region)))
    });
    for (accounts, region) in BTreeSet::from_iter(declared) {
        if spec.holds.iter().any(|hold| surely_holds(hold, accounts, region)) {
            continue;
        }
        let of_set = definition.parameters.iter().map(|(key, value)| (key, Some(value)));
        let values = of_set.chain(overrides.of(accounts, region));
        let values = values.map(|(key, value)| (key.clone(), value.map_or(Input::Unknown, input))).collect();
        cells.entry(values).or_default().push((label(accounts, spec), region));
    }
    let groups = cells.iter().map(|(new, cells)| CellGroup {
        new: new.clone(),
        cells: cells.iter().map(|(account, region)| (account.as_str(), region.as_str())).collect(),
        ..CellGroup::default()
    });
    Some(forecast(template, None, &Vec::from_iter(groups), &Schemas::bundled()))
}

/// A listed account stands by itself unless a filter that only AWS can apply may drop it.
fn selection<'a>(index: usize, target: &'a Target, is_provisional: &dyn Fn(&str) -> bool) -> BTreeSet<Accounts<'a>> {
    let is_filtered =
        !target.account_tags.is_empty() || !target.exclude_ous.is_empty() || target.only_accounts.is_some();
    let is_sure = |account: &&AccountRef| {
        !is_filtered
            && !is_provisional(&account.to_string())
            && target
                .exclude_accounts
                .iter()
                .all(|excluded| Accounts::One(excluded).spelling() == Accounts::One(account).spelling())
    };
    let listed = target.accounts.iter().filter(|account| !target.exclude_accounts.contains(account));
    let (sure, unsure): (Vec<_>, Vec<_>) = listed.partition(is_sure);
    let has_others = !unsure.is_empty() || !target.ous.is_empty() || !target.account_tags.is_empty();
    sure.into_iter().map(Accounts::One).chain(has_others.then_some(Accounts::OfTarget(index))).collect()
}

fn surely_holds(hold: &Hold, accounts: &Accounts<'_>, region: &Region) -> bool {
    let has_account = matches!(accounts, Accounts::One(account) if hold.accounts.contains(account));
    (hold.accounts.is_empty() || has_account) && (hold.regions.is_empty() || hold.regions.contains(region))
}

/// Equal OUs get equal labels in all sets, so that their names meet.
fn label(accounts: &Accounts<'_>, spec: &SetSpec) -> String {
    match *accounts {
        Accounts::One(account) => account.to_string(),
        Accounts::OfTarget(index) => match &spec.targets[index] {
            Target { ous, accounts, account_tags, exclude_accounts, exclude_ous, only_accounts: None, .. }
                if ous.len() == 1
                    && [accounts.len(), account_tags.len(), exclude_accounts.len(), exclude_ous.len()] == [0; 4] =>
            {
                let which = if spec.targets[index].direct_members_only { "direct members" } else { "accounts" };
                format!("the {which} of {}", some_of(ous))
            }
            _ => format!("the accounts of target {} of {}", index + 1, spec.name),
        },
    }
}
