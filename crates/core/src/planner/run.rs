//! The plan of a whole run, across its sets and services.

use std::collections::{BTreeMap, BTreeSet};

use super::assets::drop_repeated_uploads;
use super::dependents::{check_dependents_outside_run, hold_under_dependents};
use super::draft::{DraftContext, Planning, SetDraft};
use super::forecast::forecast_run;
use super::input::AwaitedBy;
use super::links::Upcoming;
use super::order::steps_of_run;
use super::service::plan_service;
use crate::diagnostic::{Notice, Problems, WarningCode, count, number};
use crate::model::{Directory, ObservedService, Options, Run, ServiceSpec, SetName};
use crate::pace::add_estimates;
use crate::plan::{
    Administrator, Approval, Done, FEW_DELETES, FORMAT_VERSION, Plan, PlannedSet, WorkLeft, is_mass_delete,
};
use crate::reading::Need;
use crate::resolve::Dependencies;

#[derive(Clone, Copy)]
pub struct RunInput<'a> {
    pub run: &'a Run,
    pub directory: &'a Directory,
    /// The run's services, each with what AWS holds if it is active.
    pub services: &'a [(&'a ServiceSpec, Option<ObservedService>)],
    /// Nothing beyond it is planned.
    pub saved: Option<&'a Plan>,
    /// For `status` and `drift`: every cell's overrides are read, and a value that cannot be had is no error.
    pub only_looks: bool,
}

/// `sets` are the run's, dependencies first. Once the plan is done, each of them is `planned`.
pub fn plan_run(input: RunInput<'_>, sets: &mut [SetDraft]) -> Result<Planning<Plan>, Problems> {
    let Run { request, identity, region, call_as } = input.run;
    let dependencies = Dependencies::of(&request.sets);
    loop {
        plan_sets(input, sets, &dependencies)?;
        if sets.iter().any(|set| set.planned.is_none() || !set.needs.is_empty()) {
            return Ok(Planning::NeedsReading);
        }
        if !hold_under_dependents(request, sets, &dependencies) && !list_whole_sets(sets) {
            break;
        }
    }
    let Some(outside) = check_dependents_outside_run(request, sets) else { return Ok(Planning::NeedsReading) };
    let Some(forecast) = forecast_run(sets, input.directory, &dependencies) else { return Ok(Planning::NeedsReading) };
    let services = input.services.iter().map(|(spec, observed)| plan_service(spec, observed.as_ref()));
    let (services, service_warnings): (Vec<_>, Vec<_>) = Problems::gather(services)?.into_iter().unzip();
    drop_repeated_uploads(sets);
    let planned: Vec<&PlannedSet> = sets.iter().filter_map(|set| set.planned.as_ref()).collect();

    let mut warnings: Vec<Notice> = planned.iter().flat_map(|set| set.warnings.clone()).collect();
    warnings.extend(forecast);
    warnings.extend(service_warnings.into_iter().flatten());
    warnings.extend(nothing_selected(&request.options, &planned));
    warnings.extend(outside.warnings);
    warnings.extend(wide_delete(&planned));
    let mut plan = Plan {
        format_version: FORMAT_VERSION,
        admin: Administrator { account: identity.account, region: region.clone(), call_as: *call_as },
        options: request.options.clone(),
        warnings,
        refusals: planned.iter().flat_map(|set| set.refusals.clone()).chain(outside.refusals).collect(),
        stack_sets: planned.iter().map(|set| set.plan.clone()).collect(),
        steps: steps_of_run(&planned, &services, &dependencies),
        ecs_services: services,
        estimate_seconds: 0,
        shortcuts: Vec::new(),
        names: input.directory.names(),
    };
    add_estimates(&mut plan, &Vec::from_iter(planned.into_iter().zip(sets.iter().map(|set| &set.reading))));
    plan.refuse_warnings(request);
    Ok(Planning::Done(plan))
}

/// Takes each set that has no plan yet as far as it can go.
fn plan_sets(input: RunInput<'_>, sets: &mut [SetDraft], dependencies: &Dependencies<'_>) -> Result<(), Problems> {
    let positions: BTreeMap<SetName, usize> = sets.iter().map(|set| set.name().clone()).zip(0..).collect();
    let mut results = Vec::new();
    for index in 0..sets.len() {
        let (earlier, [set, ..]) = sets.split_at_mut(index) else { break };
        if set.planned.is_some() || !set.needs.is_empty() {
            continue;
        }
        let spec = set.reading.spec.clone();
        let in_run = |name: &SetName| earlier.get(*positions.get(name)?);
        // A dependency's plan says which of its outputs are about to change, and whether it waits for this set's gates.
        let mut awaited: BTreeSet<&SetName> = spec.outputs().map(|output| &output.stack_set).collect();
        if !spec.waves.is_empty() {
            awaited.extend(dependencies.all_dependencies(&spec.name));
        }
        let plans = awaited.into_iter().filter_map(in_run).map(|set| set.planned.as_ref());
        let Some(plans) = plans.collect::<Option<Vec<_>>>() else { continue };

        let saved = input.saved.and_then(|saved| saved.stack_sets.iter().find(|saved| saved.name == spec.name));
        let (approval, done) = (saved.cloned().map(Approval::of_saved), Done::default());
        let context = DraftContext {
            only_looks: input.only_looks,
            forecasts: !input.only_looks,
            awaited_by: AwaitedBy {
                deletes: plans.iter().any(|dependency| dependency.plan.instances.delete > 0),
                deployments: dependencies.has_dependents(&spec.name),
            },
            work_left: approval.as_ref().map(|approval| WorkLeft { approval, done: &done }),
            ..DraftContext::new(input.run, input.directory, &input.run.request.options)
        };
        let upcoming = |name: &SetName| {
            let set = in_run(name)?;
            let planned = set.desired.as_deref().zip(set.planned.as_ref().map(|planned| &planned.plan));
            Some(Upcoming { spec: &set.reading.spec, planned })
        };
        results.push(set.advance(context, &upcoming).map_err(|problems| problems.at(spec.as_place())));
    }
    Problems::gather(results).map(drop)
}

/// Mass deletes are weighed against whole sets, of which a guest may have listed only its part. Tells whether any has.
fn list_whole_sets(sets: &mut [SetDraft]) -> bool {
    let deletes: usize = sets.iter().filter_map(|set| set.planned.as_ref()).map(|set| set.plan.instances.delete).sum();
    let mut has_needs = false;
    for set in sets.iter_mut().filter(|set| deletes > FEW_DELETES && set.reading.is_partial) {
        set.planned = None;
        has_needs |= set.needs.insert(Need::AllCells);
    }
    has_needs
}

/// The guard on mass deletes weighs each set by itself, so it would let many small sets be emptied unremarked.
fn wide_delete(sets: &[&PlannedSet]) -> Option<Notice> {
    let deletes: usize = sets.iter().map(|set| set.plan.instances.delete).sum();
    let present: usize = sets.iter().map(|set| set.plan.present).sum();
    let losing = count(sets.iter().filter(|set| set.plan.instances.delete > 0).count(), "set");
    is_mass_delete(deletes, present).then(|| {
        let message = format!(
            "a mass delete: {} of {}, across {losing}; see that each is meant",
            number(deletes),
            count(present, "instance")
        );
        Notice::new(WarningCode::WideDelete, "", message)
    })
}

/// A narrowed run that meets no cell would otherwise pass for one with nothing to do.
fn nothing_selected(options: &Options, sets: &[&PlannedSet]) -> Option<Notice> {
    let first = sets.first().filter(|_| options.is_narrowed() && sets.iter().all(|set| set.plan.cells.is_empty()))?;
    let message = "--accounts and --regions match no instance of any set in the run";
    Some(Notice::new(WarningCode::SelectsNothing, &first.plan.name, message))
}
