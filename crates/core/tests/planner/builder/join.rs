//! Joins the core's parts into the plan of a whole run, as the engine does once it has read AWS.

use std::collections::BTreeMap;
use std::sync::Arc;

use stackfleet_core::dependencies::{Dependencies, dependency_order};
use stackfleet_core::desired::{DesiredSet, Precedence};
use stackfleet_core::ecs::plan_service;
use stackfleet_core::planner::{self, Planned, deletes_under, holds_for_dependent, nothing_selected};
use stackfleet_core::resolve::{Context, Outputs, resolve};
use stackfleet_core::{
    Administrator, CallAs, Cell, FORMAT_VERSION, Identity, Plan, Problem, Problems, SetName, SetSpec, TemplateSource,
};
use stackfleet_template::{Schemas, Template};

use super::names::{account_id, region};
use super::run::Run;
use super::value::output_value;

type PlannedSet = (DesiredSet, Planned);

/// The plan, and the steps of each of its sets.
pub fn plan_run(run: &Run) -> Result<(Plan, Vec<Planned>), Problems> {
    let (request, options) = (&run.request, &run.request.options);
    let is_chosen = |spec: &SetSpec| options.only.is_empty() || options.only.contains(&spec.name.to_string());
    let mut sets: Vec<PlannedSet> = Vec::new();
    for spec in dependency_order(&request.sets)?.into_iter().filter(|spec| is_chosen(spec)) {
        sets.push(plan_set(run, SetSpec { absent: spec.absent || options.destroy, ..spec.clone() }, &sets)?);
    }
    hold_under_dependents(run, &mut sets)?;
    let sets: Vec<Planned> = sets.into_iter().map(|(_, planned)| planned).collect();
    let mut plan = Plan {
        format_version: FORMAT_VERSION,
        admin: Administrator { account: account_id("management"), region: region("us"), call_as: CallAs::Own },
        options: options.clone(),
        warnings: sets.iter().flat_map(|set| set.warnings.clone()).collect(),
        refusals: sets.iter().flat_map(|set| set.refusals.clone()).collect(),
        stack_sets: sets.iter().map(|set| set.plan.clone()).collect(),
        ecs_services: Vec::new(),
        names: BTreeMap::new(),
    };
    for spec in &request.services {
        let (service, warnings) = plan_service(spec, run.services.get(&spec.id))?;
        plan.ecs_services.push(service);
        plan.warnings.extend(warnings);
    }
    plan.warnings.extend(nothing_selected(&plan));
    for spec in request.sets.iter().filter(|spec| !is_chosen(spec) && !spec.absent) {
        if run.observed.contains_key(&spec.name) {
            deletes_under(spec, &run.organization.0, &mut plan);
        }
    }
    Ok((plan, sets))
}

/// Dependencies come first in `sets`, so going backwards carries a hold down a whole chain.
fn hold_under_dependents(run: &Run, sets: &mut [PlannedSet]) -> Result<(), Problems> {
    let dependencies = Dependencies::of(&run.request.sets);
    for index in (0..sets.len()).rev() {
        let desired = &sets[index].0;
        let Some(observed) = run.observed.get(&desired.spec.name) else { continue };
        let mut spec = SetSpec::clone(&desired.spec);
        for (dependent, planned) in sets[index + 1..].iter().rev() {
            if dependencies.depends(&dependent.spec.name, &spec.name) {
                spec.holds.extend(holds_for_dependent(desired, observed, dependent, &planned.plan));
            }
        }
        if spec.holds.len() > desired.spec.holds.len() {
            sets[index] = plan_set(run, spec, &sets[..index])?;
        }
    }
    Ok(())
}

fn plan_set(run: &Run, spec: SetSpec, earlier: &[PlannedSet]) -> Result<PlannedSet, Problems> {
    let (directory, options) = (&run.organization.0, &run.request.options);
    let observed = run.observed.get(&spec.name);
    let definition = spec.definition.as_ref().filter(|_| !spec.absent || observed.is_none());
    let held_model = observed.map(|observed| observed.definition.permission_model);
    let context = Context {
        template: declared_template(&spec).or_else(|| observed?.template.clone()),
        model: definition.and_then(|definition| definition.permission_model).or(held_model).unwrap_or_default(),
        directory,
        outputs: &outputs(run, &spec, earlier)?,
        auto_deploy_after: auto_deploy_after(run, &spec),
        options,
    };
    let desired = resolve(&Arc::new(spec), context)?;
    let planned = planner::plan(&planner::Input {
        desired: &desired,
        observed,
        directory,
        identity: &Identity { account: account_id("management"), partition: "aws".into() },
        admin: &run.request.admin,
        options,
        schemas: &Schemas::bundled(),
        approval: run.approval.of_set(&desired.spec.name),
    })?;
    Ok((desired, planned))
}

pub fn declared_template(spec: &SetSpec) -> Option<Arc<Template>> {
    if let TemplateSource::Body(template) = &spec.definition.as_ref()?.template { Some(template.clone()) } else { None }
}

/// An output is known unless this run changes its stack.
fn outputs(run: &Run, spec: &SetSpec, earlier: &[PlannedSet]) -> Result<Outputs, Problem> {
    let mut outputs = Outputs::new();
    for output in spec.outputs() {
        let cell = Cell::new(run.organization.0.find_account(&output.account)?, &output.region);
        let producer = earlier.iter().map(|(_, planned)| &planned.plan).filter(|plan| plan.name == output.stack_set);
        let is_pending = producer.flat_map(|plan| plan.changes()).any(|group| group.cells().any(|own| own == cell));
        outputs.insert(output.clone(), (!is_pending).then(|| output_value(output)));
    }
    Ok(outputs)
}

fn auto_deploy_after(run: &Run, spec: &SetSpec) -> BTreeMap<SetName, Precedence> {
    let auto_deploys = |spec: &SetSpec| {
        let settings = spec.definition.as_ref().and_then(|definition| definition.auto_deployment);
        !spec.absent && settings.is_some_and(|settings| settings.enabled)
    };
    let precedence = |other: &SetSpec| match run.observed.get(&other.name).map(|observed| &observed.definition) {
        _ if !spec.dependencies().contains(&other.name) || !auto_deploys(other) => Precedence::Unrelated,
        Some(held) if held.auto_deployment.enabled => Precedence::After(held.arn.clone()),
        _ => Precedence::Pending,
    };
    run.request
        .sets
        .iter()
        .filter(|_| auto_deploys(spec))
        .map(|other| (other.name.clone(), precedence(other)))
        .collect()
}
