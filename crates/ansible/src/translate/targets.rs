//! Which instances a task selects, and their values.

use std::collections::{BTreeMap, BTreeSet};

use stackfleet_core::diagnostic::{Place, Problem};
use stackfleet_core::model::{AccountRef, Region, Secret, Target, ValueSpec};

use super::faults::Faults;
use crate::protocol::{Parameter, Parameters, State, TargetArguments, Task};

/// Versions count within their `source`, or else within their key.
pub fn values(
    argument: &str,
    given: &Parameters,
    source: Option<&str>,
    faults: &mut Faults,
) -> BTreeMap<String, ValueSpec> {
    let mut value = |key: &str, given: &Parameter| match given {
        Parameter::Plain(text) => text.as_ref().map_or(ValueSpec::Previous, ValueSpec::text),
        Parameter::Versioned { value, version } => {
            let argument = format!("{argument}.{key}");
            if value.trim().is_empty() {
                faults.add(&argument, "a value with a version is empty", "see that its secret is defined");
            }
            let version = faults.within(&format!("{argument}.version"), *version, 1, u32::MAX);
            ValueSpec::Env { name: source.unwrap_or(key).to_owned(), value: Some(Secret::new(value)), version }
        }
    };
    given.iter().map(|(key, given)| (key.clone(), value(key, given))).collect()
}

/// The task's own selection and then its `targets`, with their regions in the order written.
pub fn targets(task: &Task, faults: &mut Faults) -> (Vec<Target>, Vec<Region>) {
    let shared = Target {
        exclude_accounts: faults.list("exclude_accounts", &task.exclude_accounts, account),
        exclude_regions: faults.list("exclude_regions", &task.exclude_regions, str::parse),
        overrides: values("parameter_overrides", &task.parameter_overrides, None, faults),
        ..Target::default()
    };
    let shared = in_regions(shared, "regions", &task.regions, faults);
    let own = TargetArguments {
        accounts: task.accounts.clone(),
        organizational_units: task.organizational_units.clone(),
        account_tags: task.account_tags.clone(),
        ..TargetArguments::default()
    };
    let own = Some((String::new(), &own)).filter(|_| !own.is_empty());
    let further = task.targets.iter().enumerate().map(|(index, selection)| (format!("targets[{index}]"), selection));
    let (mut targets, mut names) = (Vec::new(), BTreeSet::new());
    for (place, selection) in own.into_iter().chain(further) {
        let at = (!place.is_empty()).then(|| Place::argument(&place));
        let argument = |name: &str| if place.is_empty() { name.to_owned() } else { format!("{place}.{name}") };
        if selection.is_empty() {
            faults.0.push(
                Problem::new("no account is selected")
                    .hint("give accounts, organizational_units or account_tags")
                    .at(at.clone()),
            );
        }
        if selection.regions.is_empty() && task.regions.is_empty() {
            let hint = "list the regions of the instances; `region` is only where the set itself lives";
            faults.0.push(Problem::new("no region is given").hint(hint).at(Place::argument(argument("regions"))));
        }
        let mut target = Target {
            accounts: faults.list(&argument("accounts"), &selection.accounts, account),
            ous: faults.list(&argument("organizational_units"), &selection.organizational_units, str::parse),
            account_tags: faults.tags(&argument("account_tags"), selection.account_tags.as_ref()),
            direct_members_only: selection.nested.or(task.nested) == Some(false)
                && !selection.organizational_units.is_empty(),
            ..shared.clone()
        };
        if !selection.regions.is_empty() {
            target = in_regions(target, &argument("regions"), &selection.regions, faults);
        }
        check_name(&argument("name"), selection, &mut names, faults);
        let overrides = &selection.parameter_overrides;
        target.overrides.extend(values(&argument("parameter_overrides"), overrides, Some(&selection.name), faults));
        targets.push(Target { place: at, ..target });
    }
    // A variable that came out empty must never read as "no instances".
    if targets.is_empty() && task.state == State::Present {
        let hint = "state: present needs at least one entry in accounts, organizational_units, account_tags or targets";
        faults.0.push(Problem::new("no account is selected").hint(hint).at(Place::argument("accounts")));
    }
    let mut seen = BTreeSet::new();
    let regions = shared.regions.iter().chain(targets.iter().flat_map(|target| &target.regions));
    let order = regions.filter(|region| seen.insert(*region)).cloned().collect();
    (targets, order)
}

fn in_regions(target: Target, argument: &str, written: &[String], faults: &mut Faults) -> Target {
    if faults.check(argument, Target::means_all_regions(written)) != Some(false) {
        return Target { all_regions: true, regions: Vec::new(), ..target };
    }
    let regions = faults.list(argument, written, str::parse);
    faults.check(argument, Target::check_some_region_is_left(&regions, &target.exclude_regions));
    Target { all_regions: false, regions, ..target }
}

/// A version says nothing of whose value it counts. Were the targets nameless, an account that moved from staging's
/// target to production's, both at version 1, would keep the staging secret.
fn check_name<'a>(argument: &str, target: &'a TargetArguments, taken: &mut BTreeSet<&'a str>, faults: &mut Faults) {
    let has_versions = target.parameter_overrides.values().any(|value| matches!(value, Parameter::Versioned { .. }));
    if target.name.is_empty() && has_versions {
        let message = "a target with versions needs a name, which tells its values from another's";
        faults.add(argument, message, "add one such as `name: prod`, and keep it");
    } else if !target.name.is_empty() && !taken.insert(&target.name) {
        faults.add(argument, "another target has this name", "rename one");
    }
}

impl TargetArguments {
    fn is_empty(&self) -> bool {
        self.accounts.is_empty() && self.organizational_units.is_empty() && self.account_tags.is_none()
    }
}

/// Ansible reads an unquoted id that starts with a zero, and has no 8 or 9, as an octal number.
pub fn account(text: &str) -> Result<AccountRef, Problem> {
    text.parse().map_err(|problem: Problem| match text.parse::<u64>().map(|number| format!("{number:012o}")) {
        Ok(octal) if text.len() < 12 && octal.starts_with('0') => problem.hint(format!(
            "it may have lost its leading zeros, as YAML reads an unquoted {octal} as this number: write all 12 digits, \
             in quotes"
        )),
        _ => problem,
    })
}
