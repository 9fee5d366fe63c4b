//! The grid as it stands, and sets as they are for import.

use std::collections::{BTreeMap, BTreeSet};

use stackfleet_core::report::{CellReport, SetStatus, Status};
use stackfleet_core::{
    Cell, CellAction, Directory, FORMAT_VERSION, HIDDEN, ObservedSet, Options, Problems, Request, SetName, Values,
};

use crate::Engine;
use crate::cloud::CellFilter;
use crate::directory::DirectoryReader;
use crate::observe::OLDER_OPERATIONS;
use crate::prepare::{Manner, PlannedFleet, Prepared};

impl Engine {
    pub async fn status(&self, request: &Request, list_undeclared: bool) -> Result<Status, Problems> {
        let mut status = self.survey(request, false).await?.status();
        if list_undeclared {
            status.undeclared = self.cloud.list_sets().await?;
            status.undeclared.retain(|name| !request.sets.iter().any(|set| set.name == *name));
            status.undeclared.sort();
        }
        Ok(status)
    }

    /// Reads every cell with its overrides. The plan only serves to describe them.
    pub(crate) async fn survey(&self, request: &Request, when_idle: bool) -> Result<Prepared, Problems> {
        let request = Request { options: Options { no_waves: true, ..request.options.clone() }, ..request.clone() };
        self.prepare(request, Manner { when_idle, whole: true, saved: None }).await
    }

    /// The set with every cell's overrides; `None` if it does not exist.
    pub async fn read_live(&self, set: &SetName) -> Result<Option<ObservedSet>, Problems> {
        let Some(mut observed) = self.read_head(set, None, OLDER_OPERATIONS).await? else { return Ok(None) };
        self.read_cells(set, &mut observed, vec![CellFilter::default()]).await?;
        self.read_overrides(set, &mut observed, None, &|_| true, true).await?;
        Ok(Some(observed))
    }

    /// The whole tree with its names, and without tags.
    pub async fn whole_directory(&self) -> Result<Directory, Problems> {
        let mut reader = DirectoryReader::new();
        reader.directory.organization = Some(self.cloud.organization().await?);
        reader.read_whole(&*self.cloud).await?;
        Ok(reader.directory)
    }
}

impl Prepared {
    /// The reading behind the plan. Cells out of the plan's scope may be missing, or show no overrides.
    pub fn status(&self) -> Status {
        Status {
            format_version: FORMAT_VERSION,
            admin: self.plan.admin.clone(),
            stack_sets: self.sets.iter().map(set_status).collect(),
            undeclared: Vec::new(),
            ecs_services: self.plan.ecs_services.clone(),
            names: self.plan.names.clone(),
            warnings: self.plan.warnings.clone(),
        }
    }
}

fn set_status(PlannedFleet { fleet, planned }: &PlannedFleet) -> SetStatus {
    let (desired, observed) = (&fleet.desired, fleet.observed());
    let shown = |values: &Values| -> BTreeMap<String, String> {
        let text = |key, value: &Option<String>| {
            value.clone().filter(|_| !desired.is_hidden(key)).unwrap_or_else(|| HIDDEN.into())
        };
        values.iter().map(|(key, value)| (key.clone(), text(key, value))).collect()
    };
    let fates: BTreeMap<Cell, _> = planned
        .plan
        .cells
        .iter()
        .flat_map(|group| group.cells().map(|cell| (cell, (group.action, group.cause))))
        .collect();
    let cells: BTreeSet<&Cell> =
        observed.iter().flat_map(|observed| observed.cells.keys()).chain(fates.keys()).collect();
    let report = |cell: &Cell| {
        let state = observed.and_then(|observed| observed.cells.get(cell));
        CellReport {
            account: cell.account,
            region: cell.region.clone(),
            status: state.map(|state| state.status),
            detailed_status: state.map(|state| state.detail),
            drift_status: state.map(|state| state.drift),
            reason: state.and_then(|state| state.reason.as_deref()).map(|reason| fleet.redact(reason)),
            stack_id: state.and_then(|state| state.stack_id.as_deref()).map(String::from),
            ou: state.and_then(|state| state.ou.clone()),
            last_operation_id: state.and_then(|state| state.last_operation.as_deref()).map(String::from),
            overrides: state.and_then(|state| state.overrides.as_deref()).map(shown).unwrap_or_default(),
            declared: desired.declared(cell).is_some(),
            action: fates.get(cell).map_or(CellAction::None, |(action, _)| *action),
            cause: fates.get(cell).map(|(_, cause)| *cause),
        }
    };
    let definition = observed.map(|observed| &observed.definition);
    SetStatus {
        name: fleet.name().clone(),
        stack_set_id: planned.plan.stack_set_id.clone(),
        permission_model: desired.model,
        auto_deployment: definition.map(|definition| definition.auto_deployment).unwrap_or_default(),
        parameters: definition.map(|definition| shown(&definition.parameters)).unwrap_or_default(),
        targets: observed.iter().flat_map(|observed| observed.armed.iter().cloned()).collect(),
        running_operation: observed.and_then(ObservedSet::running).map(|operation| operation.id.clone()),
        cells: cells.into_iter().filter(|cell| desired.run.contains(cell)).map(report).collect(),
    }
}
