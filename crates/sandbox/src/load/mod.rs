//! Shapes a sandbox as a scenario says.

mod organization;
mod selection;

use std::collections::BTreeSet;

use stackfleet_core::diagnostic::{Problem, Problems, some_of};
use stackfleet_core::model::{AlarmState, Region};
use stackfleet_manifest::scenario::{AlarmEntry, DriftEntry, FailureEntry, Placed, ResourceEdit, Scenario};
use stackfleet_sim as sim;
use stackfleet_sim::{AlarmRule, FailureRule, NewSsmParameter, Simulator};

use self::selection::Selector;
use crate::translate::{refused, ssm_type};

/// After an error the simulator is half changed, and must not be saved. `region` is where SSM parameters go.
pub fn load(sandbox: &Simulator, scenario: &Scenario, region: &str) -> Result<(), Problems> {
    let ous = Vec::from_iter(scenario.organization.iter().flatten().chain(&scenario.add_accounts));
    organization::shape(sandbox, &ous, scenario.organization.is_some())?;
    let mut selector = Selector::new(sandbox);
    // Before auto-deployment runs, so that a new account can be one that fails.
    if let Some(failures) = &scenario.failures {
        sandbox.set_failure_rules(failures.iter().map(|entry| failure_rule(entry, &mut selector)).collect());
    }
    sandbox.settle();
    if let Some(alarms) = &scenario.alarms {
        sandbox.set_alarm_rules(alarms.iter().map(|entry| alarm_rule(entry, &mut selector)).collect());
    }
    if let Some(drift) = &scenario.drift {
        sandbox.clear_drift();
        for entry in drift {
            let result = edit_by_hand(sandbox, entry, &mut selector);
            selector.problems.extend(result.err());
        }
    }
    for entry in &scenario.ssm {
        let (region, name, value) = (entry.region.as_ref().map_or(region, Region::as_str), &*entry.name, &*entry.value);
        let kind = entry.kind.map(ssm_type).or(sandbox.ssm_type(region, name)).unwrap_or_default();
        sandbox.put_ssm_parameter(NewSsmParameter { region, name, kind, value, version: None });
    }
    Problems::check(selector.problems)
}

fn failure_rule(entry: &FailureEntry, selector: &mut Selector) -> FailureRule {
    FailureRule { places: selector.places(&entry.selection), reason: entry.reason.clone(), times: entry.times }
}

fn alarm_rule(entry: &AlarmEntry, selector: &mut Selector) -> AlarmRule {
    let state = match entry.state {
        AlarmState::Ok => sim::AlarmState::Ok,
        AlarmState::Alarm => sim::AlarmState::Alarm,
        AlarmState::InsufficientData | AlarmState::Unknown => sim::AlarmState::InsufficientData,
    };
    AlarmRule { places: selector.places(&entry.selection), name: entry.name.clone(), state, after: entry.after }
}

fn edit_by_hand(sandbox: &Simulator, entry: &DriftEntry, selector: &mut Selector) -> Result<(), Problem> {
    let mut stacks = sandbox.stacks_in(&selector.places(&entry.selection));
    if stacks.is_empty() {
        let hint = "only a deployed stack can drift: check the selection, or run `stackfleet --sandbox apply` first";
        return Err(Problem::new("the sandbox has no stack there").hint(hint).at(entry.selection.place.clone()));
    }
    if let Some(edit) = &entry.edit {
        let sets = sets_with_resource(sandbox, stacks.iter().map(|(set, ..)| set.clone()).collect(), edit)?;
        stacks.retain(|(set, ..)| sets.contains(set));
    }
    let edit = |(set, account, region): &(String, String, String)| match entry.edit.as_ref().map(|edit| &edit.value) {
        None => sandbox.mark_drifted(set, account, region),
        Some(ResourceEdit { resource, property: None }) => sandbox.delete_resource(set, account, region, resource),
        Some(ResourceEdit { resource, property: Some((path, value)) }) => {
            sandbox.edit_resource(set, account, region, (resource, path), value.as_deref())
        }
    };
    stacks.iter().try_for_each(edit).map_err(refused)
}

fn sets_with_resource(
    sandbox: &Simulator,
    mut sets: BTreeSet<String>,
    Placed { value: edit, place }: &Placed<ResourceEdit>,
) -> Result<BTreeSet<String>, Problem> {
    let mut known = BTreeSet::new();
    sets.retain(|set| {
        let resources = sandbox.resources(set);
        known.extend(resources.iter().cloned());
        resources.contains(&edit.resource)
    });
    if sets.is_empty() {
        let problem = Problem::new(format!("none of those stacks has a resource {:?}", edit.resource));
        return Err(problem.hint(format!("they have {}", some_of(known))).at(place.clone()));
    }
    Ok(sets)
}
