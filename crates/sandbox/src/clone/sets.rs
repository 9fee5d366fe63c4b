//! Stack sets, with their instances and their recent operations.

use std::collections::{BTreeMap, BTreeSet};
use std::time::Duration;

use stackfleet_core::diagnostic::Problems;
use stackfleet_core::model::{
    Cell, CellStatus, ErrorKind, ObservedCell, ObservedSet, OperationSummary, PermissionModel, Secret, Secrets, SetName,
};
use stackfleet_core::pace::measured_instance_time;
use stackfleet_core::reading::SetReading;
use stackfleet_sim as sim;
use stackfleet_sim::{CopiedCell, CopiedOperation, CopiedSet, DetailedStatus, ResultStatus};

use super::{Copied, Original};
use crate::translate::{by_aws_name, preferences, refused};

pub enum Wanted {
    Whole(Findings),
    /// A set whose template the forecast looked at, for the names in it.
    Definition(Box<ObservedSet>),
}

/// What the plan has learnt of a set, beyond a plain reading.
#[derive(Default)]
pub struct Findings {
    history: Vec<OperationSummary>,
    /// The operations whose results it read.
    examined: BTreeSet<String>,
    failed_creates: BTreeSet<Cell>,
    instance_time: Option<Duration>,
}

/// The declared sets, and those that their plans read. The readings give up their cells, which the planner has corrected
/// and which would double the memory.
pub fn wanted(readings: &mut [SetReading]) -> BTreeMap<SetName, Wanted> {
    let mut wanted = BTreeMap::new();
    for neighbours in readings.iter().filter_map(|reading| reading.other_sets.neighbours.as_ref()) {
        let definitions =
            neighbours.sets.iter().map(|(name, set)| (name.clone(), Wanted::Definition(set.head().into())));
        wanted.extend(definitions);
    }
    for other in readings.iter().map(|reading| &reading.other_sets) {
        let listed = other.neighbours.iter().flat_map(|neighbours| &neighbours.listed);
        let sources = other.outputs.keys().map(|(set, _)| set);
        let names = other.definitions.keys().chain(other.cells.keys()).chain(sources).chain(listed);
        wanted.extend(names.map(|name| (name.clone(), Wanted::Whole(Findings::default()))));
    }
    for reading in readings {
        let findings = Findings {
            instance_time: measured_instance_time(reading),
            history: reading.observed.as_ref().map(|observed| observed.history.clone()).unwrap_or_default(),
            examined: reading.results.keys().map(|query| query.operation_id.clone()).collect(),
            failed_creates: reading.failed_creates.keys().cloned().collect(),
        };
        reading.observed = reading.observed.as_ref().map(ObservedSet::head);
        wanted.insert(reading.spec.name.clone(), Wanted::Whole(findings));
    }
    wanted
}

pub async fn copy(
    original: &Original<'_>,
    name: &SetName,
    wanted: Wanted,
    copied: &mut Copied,
) -> Result<(), Problems> {
    let (mut set, findings) = match wanted {
        Wanted::Definition(set) => (*set, Findings::default()),
        Wanted::Whole(findings) => {
            original.begin(&format!("Reading the stack set {name}"));
            let Some(set) = original.engine.read_live(name).await? else { return Ok(()) };
            copied.sets.insert(name.to_string(), set.cells.len());
            (set, findings)
        }
    };
    if set.running().is_some() {
        copied.notes.push(format!("An operation is under way on {name}. In the copy it has been stopped."));
    }
    let secrets = [original.secrets.clone(), unmasked_overrides(&set)].into_iter().collect();
    let operations = operations(original, name, &set, &findings, &secrets).await?;
    let cells = std::mem::take(&mut set.cells).into_iter().map(|(cell, state)| {
        let stack_is_gone = findings.failed_creates.contains(&cell);
        CopiedCell { stack_is_gone, ..copied_cell(&cell, state, &secrets) }
    });
    let definition = definition(name, set, &copied.simulator.administrator());
    let set = CopiedSet { operations, cell_time: findings.instance_time, ..definition };
    Ok(copied.simulator.add_copied_set(set, cells).map_err(refused)?)
}

/// AWS does not promise to mask the override of a NoEcho parameter.
fn unmasked_overrides(set: &ObservedSet) -> Secrets {
    let overrides = set.cells.values().filter_map(|state| state.overrides.as_deref()).flatten();
    let hidden = overrides.filter(|(key, _)| set.definition.hides(key));
    Secrets::among(hidden.filter_map(|(key, value)| Some((key, Secret::new(value.as_ref()?)))), |_| true)
}

fn definition(name: &SetName, ObservedSet { definition, armed, .. }: ObservedSet, administrator: &str) -> CopiedSet {
    let service_managed = definition.permission_model == PermissionModel::ServiceManaged;
    CopiedSet {
        name: name.to_string(),
        owner: definition.owner().unwrap_or(administrator).to_owned(),
        id: definition.id,
        description: definition.description,
        template: definition.template_body,
        parameters: definition.parameters,
        tags: definition.tags,
        capabilities: definition.capabilities.into_iter().collect(),
        service_managed,
        administration_role_arn: definition.administration_role_arn.unwrap_or_default(),
        execution_role_name: definition.execution_role_name.unwrap_or_default(),
        auto_deployment: service_managed.then(|| sim::AutoDeployment {
            enabled: definition.auto_deployment.enabled,
            retain_stacks_on_account_removal: Some(definition.auto_deployment.retain_stacks_on_account_removal),
            depends_on: definition.auto_deployment_after.into_iter().collect(),
        }),
        managed_execution: definition.managed_execution,
        armed_targets: armed.iter().map(|target| (target.ou.to_string(), target.region.to_string())).collect(),
        operations: Vec::new(),
        cell_time: None,
    }
}

fn copied_cell(cell: &Cell, state: ObservedCell, secrets: &Secrets) -> CopiedCell {
    CopiedCell {
        account: cell.account.to_string(),
        region: cell.region.to_string(),
        status: by_aws_name(state.status).unwrap_or(sim::CellStatus::Outdated),
        detailed_status: match by_aws_name(state.detail) {
            Some(DetailedStatus::Running) => DetailedStatus::Cancelled,
            known => known.unwrap_or(DetailedStatus::Failed),
        },
        reason: state.reason.map(|reason| secrets.mask(&reason)),
        overrides: state.overrides.as_deref().cloned().unwrap_or_default(),
        stack_id: state.stack_id.map(String::from),
        stack_is_gone: false,
        ou: state.ou.map(String::from),
        last_operation: state.last_operation.as_deref().unwrap_or_default().to_owned(),
        drift: by_aws_name(state.drift).unwrap_or(sim::DriftStatus::NotChecked),
    }
}

/// Results cost a call for each hundred cells. They are read for the operations that the plan examined, and for those
/// that left a cell unfinished, which a plan of an edited manifest may examine.
async fn operations(
    original: &Original<'_>,
    name: &SetName,
    set: &ObservedSet,
    findings: &Findings,
    secrets: &Secrets,
) -> Result<Vec<CopiedOperation>, Problems> {
    let unfinished = set.cells.values().filter(|state| state.status != CellStatus::Current);
    let telling: BTreeSet<&str> = unfinished.filter_map(|state| state.last_operation.as_deref()).collect();
    let is_older = |entry: &&OperationSummary| set.history.iter().all(|recent| recent.id != entry.id);
    let mut operations = Vec::new();
    for entry in set.history.iter().chain(findings.history.iter().filter(is_older)) {
        let results = match telling.contains(&*entry.id) || findings.examined.contains(&entry.id) {
            false => Vec::new(),
            true => match original.cloud.list_results(name.as_str(), &entry.id, None).await {
                Err(error) if error.kind == ErrorKind::Denied => Vec::new(),
                results => results?,
            },
        };
        let results = results.into_iter().map(|result| {
            let status = by_aws_name(result.status)
                .filter(|status| matches!(status, ResultStatus::Succeeded | ResultStatus::Failed));
            let reason = result.reason.map(|reason| secrets.mask(&reason));
            (
                result.cell.account.to_string(),
                result.cell.region.to_string(),
                status.unwrap_or(ResultStatus::Cancelled),
                reason,
            )
        });
        operations.push(CopiedOperation {
            id: entry.id.clone(),
            action: by_aws_name(entry.action).unwrap_or(sim::OperationAction::Update),
            status: by_aws_name(entry.status)
                .filter(|_| entry.status.is_final())
                .unwrap_or(sim::OperationStatus::Stopped),
            created: entry.created,
            ended: entry.ended,
            preferences: preferences(&entry.preferences),
            failed_cells: entry.failed_cells.unwrap_or_default(),
            results: results.collect(),
        });
    }
    operations.reverse();
    Ok(operations)
}
