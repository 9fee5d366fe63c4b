//! What one set takes from others: their outputs, and their place in the order of auto-deployment.

use std::collections::{BTreeMap, BTreeSet};
use std::fmt;

use super::definition::DEFAULT_EXECUTION_ROLE;
use crate::diagnostic::{Problem, Refusal, RefusalCode, some_of};
use crate::model::{
    Admin, Cell, DefinitionSpec, Directory, OutputRef, PermissionModel, Request, Secret, SetName, SetSpec,
    TemplateSource,
};
use crate::plan::{CellAction, SetPlan};
use crate::reading::{Need, OtherSets, SetReading};
use crate::resolve::{DesiredSet, Outputs, Precedence};

#[derive(Clone, Debug, Default)]
pub struct Links {
    pub outputs: Outputs,
    pub auto_deploy_after: BTreeMap<SetName, Precedence>,
    pub refusals: Vec<Refusal>,
}

/// A set that this run has yet to apply, with its plan if the one that is linked uses its outputs.
pub(super) struct Upcoming<'a> {
    pub spec: &'a SetSpec,
    pub planned: Option<(&'a DesiredSet, &'a SetPlan)>,
}

/// The role through which a set's stacks are read. A service-managed set's execution role trusts only CloudFormation, so
/// it is no default.
pub fn read_role(
    admin: &Admin,
    set: &SetName,
    model: PermissionModel,
    execution_role: Option<&str>,
) -> Result<String, Problem> {
    match (&admin.read_role, model) {
        (Some(role), _) => Ok(role.clone()),
        (None, PermissionModel::SelfManaged) => Ok(execution_role.unwrap_or(DEFAULT_EXECUTION_ROLE).to_owned()),
        (None, PermissionModel::ServiceManaged) => Err(Problem::new(format!(
            "the outputs of {set} cannot be read without a role, since the set is service-managed"
        ))
        .hint("set admin.read_role to the name of a role in its accounts that may call cloudformation:DescribeStacks")),
    }
}

/// The links are whole only if nothing was added to `needs`.
pub(super) fn find_links<'a>(
    request: &Request,
    reading: &SetReading,
    directory: &Directory,
    upcoming: &dyn Fn(&SetName) -> Option<Upcoming<'a>>,
    needs: &mut BTreeSet<Need>,
) -> Result<Links, Problem> {
    let (spec, mut links) = (&reading.spec, Links::default());
    for output in spec.outputs().filter(|_| !spec.is_absent()) {
        let cell = Cell::new(directory.find_account(&output.account)?, &output.region);
        let producer = upcoming(&output.stack_set).and_then(|producer| producer.planned);
        let is_pending =
            producer.map_or(Ok(false), |(desired, plan)| is_pending(&request.admin, output, &cell, desired, plan));
        let value = is_pending.and_then(|is_pending| match is_pending {
            true => Ok(None),
            false => present_value(&request.admin, output, cell, &reading.other_sets, needs),
        });
        if let Ok(Some(text)) = &value
            && !links.outputs.contains_key(output)
            && is_garbled(text.expose(), request, &output.stack_set, &reading.other_sets)
        {
            let message = format!("{output} holds text that is not ASCII, and AWS returns it with `?` in its place");
            let hint = format!("keep that output of {} to ASCII, or give this set the value itself", output.stack_set);
            links.refusals.push(Refusal::new(RefusalCode::GarbledOutput, &spec.name, message, hint));
        }
        links.outputs.insert(output.clone(), value);
    }
    let dependencies = spec.dependencies();
    for other in request.sets.iter().filter(|_| auto_deploys(spec) == Some(true)) {
        let declared = upcoming(&other.name).and_then(|set| auto_deploys(set.spec));
        let precedence = match reading.other_sets.definitions.get(&other.name) {
            _ if !dependencies.contains(&other.name) || declared == Some(false) => Precedence::Unrelated,
            Some(Some(live)) if live.auto_deployment.enabled => Precedence::After(live.arn.clone()),
            Some(_) if declared.is_some() => Precedence::Pending,
            Some(_) => Precedence::Unrelated,
            None => {
                needs.insert(Need::Definition(other.name.clone()));
                continue;
            }
        };
        links.auto_deploy_after.insert(other.name.clone(), precedence);
    }
    Ok(links)
}

fn present_value(
    admin: &Admin,
    output: &OutputRef,
    cell: Cell,
    read: &OtherSets,
    needs: &mut BTreeSet<Need>,
) -> Result<Option<Secret>, Problem> {
    let set = output.stack_set.clone();
    let need = match (read.definitions.get(&set), read.outputs.get(&(set.clone(), cell.clone()))) {
        (_, Some(Some(values))) => {
            let values = values.as_ref().map_err(Problem::clone)?;
            let value = values.get(&output.key).ok_or_else(|| missing_key(output, values.keys()))?;
            return Ok(Some(Secret::new(value)));
        }
        (Some(None), _) | (_, Some(None)) => {
            let Cell { account, region } = cell;
            return Err(Problem::new(format!(
                "{output} does not exist: {set} has no stack in account {account} and {region}"
            ))
            .hint(format!("add that account and region to the targets of {set}, and apply it too")));
        }
        (Some(Some(live)), None) => {
            let role = read_role(admin, &set, live.permission_model, live.execution_role_name.as_deref())?;
            Need::Outputs { set, cell, role }
        }
        (None, None) => Need::Definition(set),
    };
    needs.insert(need);
    Ok(None)
}

/// A `?` alone proves nothing, since addresses and schedules have them. It does if it stands in a word that the producing
/// set has with other characters there, as `Z?rich` does for `Zürich`.
fn is_garbled(value: &str, request: &Request, producer: &SetName, read: &OtherSets) -> bool {
    let words = |text| str::split(text, |c: char| c.is_ascii() && !c.is_ascii_alphanumeric() && c != '?');
    let suspects: Vec<&str> = words(value).filter(|word| word.contains('?') && word.len() > 1).collect();
    let mut sources: Vec<&str> = Vec::new();
    for spec in request.sets.iter().filter(|set| !suspects.is_empty() && set.name == *producer) {
        if let Some(DefinitionSpec { template: TemplateSource::Body(template), .. }) = &spec.ownership.definition {
            sources.push(template.body());
        }
        sources.extend(spec.values().filter_map(|(_, value)| value.written()).map(Secret::expose));
    }
    for live in read.definitions.get(producer).into_iter().flatten().filter(|_| !suspects.is_empty()) {
        sources.extend(live.parameters.values().flatten().chain([&live.template_body]).map(String::as_str));
    }
    let mut originals = sources.into_iter().flat_map(words).filter(|word| !word.is_ascii());
    originals.any(|word| suspects.iter().any(|suspect| stackfleet_template::text_may_echo_as(word, suspect)))
}

/// `None` when the declaration has no say.
fn auto_deploys(spec: &SetSpec) -> Option<bool> {
    let definition = spec.ownership.definition.as_ref()?;
    if spec.removes_set() || definition.permission_model == Some(PermissionModel::SelfManaged) {
        return Some(false);
    }
    definition.auto_deployment.map(|auto| auto.enabled)
}

/// Whether the producing stack is about to be made or changed. What would surely fail later is an error now.
fn is_pending(
    admin: &Admin,
    output: &OutputRef,
    cell: &Cell,
    producer: &DesiredSet,
    its_plan: &SetPlan,
) -> Result<bool, Problem> {
    let group = its_plan.changes().find(|group| group.rectangles.iter().any(|rectangle| rectangle.contains(cell)));
    match group.map(|group| group.action) {
        None => Ok(false),
        Some(CellAction::Delete) => Err(Problem::new(format!("{output} is in use, but this run deletes its stack"))
            .hint(format!(
                "keep account {} and {} among the targets of {}",
                cell.account, cell.region, output.stack_set
            ))),
        Some(_) => {
            read_role(admin, &output.stack_set, producer.model, None)?;
            let template = producer.template.as_ref().filter(|template| !template.uses_transform());
            match template.map(|template| template.output_names()) {
                Some(names) if !names.contains(&*output.key) => Err(missing_key(output, names)),
                _ => Ok(true),
            }
        }
    }
}

fn missing_key(output: &OutputRef, known: impl IntoIterator<Item = impl fmt::Display>) -> Problem {
    let hint = match some_of(known) {
        known if known.is_empty() => format!("add it to the Outputs of the template of {}", output.stack_set),
        known => format!("that stack's outputs are {known}"),
    };
    Problem::new(format!("{output} does not exist")).hint(hint)
}
