//! What AWS holds of one set: an earlier declaration, and whatever has befallen it since.

use std::collections::BTreeMap;
use std::sync::Arc;
use std::time::UNIX_EPOCH;

use stackfleet_core::model::{
    Cell, CellStatus, Detail, Drift, ObservedCell, ObservedDefinition, ObservedSet, OperationAction, OperationStatus,
    OperationSummary, Options, OuTarget, Role, Secret, SetName,
};
use stackfleet_core::operation_id::{IdRecord, OperationId, OperationKind, Sequel, ValueLevel, Versions};
use stackfleet_core::reading::ResultsQuery;
use stackfleet_core::resolve::{DesiredSet, ResolveInput, Wanted, WantedValues, is_no_echo, read_back, resolve_set};

use super::join::declared_template;
use super::names::{cells, regions};
use super::organization::{Organization, ou_id};
use super::set::Set;
use super::value::output_value;

#[derive(Clone)]
pub struct Deployed {
    pub(super) name: SetName,
    pub(super) observed: ObservedSet,
    /// The instances that each operation reached, by its id.
    pub(super) results: BTreeMap<String, BTreeMap<Cell, Detail>>,
    pub(super) denies_results: bool,
}

pub(super) fn all_succeeded(cells: impl IntoIterator<Item = Cell>) -> BTreeMap<Cell, Detail> {
    cells.into_iter().map(|cell| (cell, Detail::Succeeded)).collect()
}

/// AWS holds exactly this declaration: every instance is CURRENT, and one operation records the hidden values' versions.
pub fn deployed(set: Set) -> Deployed {
    deployed_in(&Organization::default(), set)
}

/// The same, in the organization as it was then.
pub fn deployed_in(organization: &Organization, set: Set) -> Deployed {
    let spec = Arc::new(set.0);
    let context = ResolveInput {
        template: declared_template(&spec),
        model: spec.ownership.definition.as_ref().unwrap().permission_model.unwrap_or_default(),
        directory: &organization.0,
        outputs: &spec
            .outputs()
            .filter_map(|output| output.of(None))
            .map(|output| (output.clone(), Ok(Some(Secret::new(output_value(&output.key))))))
            .collect(),
        auto_deploy_after: BTreeMap::new(),
        options: &Options::default(),
        only_looks: false,
    };
    let desired = resolve_set(&spec, context).unwrap();
    let overrides = desired.overrides.iter().flat_map(|values| versions(values, ValueLevel::Override));
    let operation = our_id(
        OperationKind::Put,
        versions(&desired.parameters, ValueLevel::Parameter).into_iter().chain(overrides).collect(),
    );
    let cells = desired.declared_cells().iter().map(|(cell, declared)| {
        let state = ObservedCell {
            status: CellStatus::Current,
            detail: Detail::Succeeded,
            reason: None,
            stack_id: Some(format!("stack of {cell}").into()),
            ou: declared.ou.clone(),
            last_operation: Some(operation.as_str().into()),
            drift: Drift::NotChecked,
            overrides: Some(Arc::new(read_back(&desired.overrides[declared.overrides]))),
        };
        (cell.clone(), state)
    });
    let named_by_creates = desired
        .declared_cells()
        .iter()
        .filter_map(|(cell, declared)| Some(OuTarget { ou: declared.ou.clone()?, region: cell.region.clone() }));
    let observed = ObservedSet {
        definition: definition(&desired),
        template: desired.template.clone(),
        cells: cells.collect(),
        armed: desired.declared_targets().keys().cloned().chain(named_by_creates).collect(),
        history: vec![summary(operation.clone(), OperationStatus::Succeeded)],
    };
    Deployed { name: spec.name.clone(), observed, results: BTreeMap::new(), denies_results: false }
}

impl From<Set> for Deployed {
    fn from(set: Set) -> Self {
        deployed(set)
    }
}

impl Deployed {
    /// Passed over by a rollout.
    pub fn outdated(self, instances: &str) -> Self {
        self.mark(instances, CellStatus::Outdated, Detail::Pending)
    }

    pub fn failed(self, instances: &str) -> Self {
        self.mark(instances, CellStatus::Outdated, Detail::Failed)
    }

    pub fn cancelled(self, instances: &str) -> Self {
        self.mark(instances, CellStatus::Outdated, Detail::Cancelled)
    }

    pub fn inoperable(self, instances: &str) -> Self {
        self.mark(instances, CellStatus::Inoperable, Detail::Inoperable)
    }

    /// Their create failed, and left no stack.
    pub fn never_deployed(self, instances: &str) -> Self {
        self.failed(instances).edit(instances, |state| state.stack_id = None)
    }

    /// Another tool's operation, such as a drift detection, is now the last on these instances.
    pub fn touched_by_another_tool(mut self, instances: &str) -> Self {
        self.observed.history.insert(0, summary("another-tool".into(), OperationStatus::Succeeded));
        self.edit(instances, |state| state.last_operation = Some("another-tool".into()))
    }

    pub fn with_running_operation(mut self) -> Self {
        self.observed.history.insert(0, summary("under-way".into(), OperationStatus::Running));
        self
    }

    /// The newest operation sent a definition that has a new parameter.
    pub fn after_adding_a_parameter(mut self) -> Self {
        let id = our_id(OperationKind::DefinitionWithNewParameter, Versions::new());
        self.observed.history.insert(0, summary(id, OperationStatus::Succeeded));
        self
    }

    /// Our run with this number deleted these instances. `sequel` is what the id says was to follow; the first release's
    /// ids say nothing.
    pub fn deleted(mut self, instances: &str, run: u64, sequel: Option<Sequel>) -> Self {
        let record = IdRecord {
            kind: OperationKind::Delete,
            claim: None,
            versions: Versions::new(),
            sequel,
            may_leave_no_trace: false,
        };
        let sequence = self.observed.history.len().try_into().unwrap();
        let id = OperationId { nonce: run, sequence, record, after: 0, oldest_in_flight: 0 }.to_string();
        self.observed.cells.retain(|cell, _| !cells(instances).contains(cell));
        self.results.insert(id.clone(), all_succeeded(cells(instances)));
        let entry = OperationSummary { action: OperationAction::Delete, ..summary(id, OperationStatus::Succeeded) };
        self.observed.history.insert(0, entry);
        self
    }

    pub(super) fn results_of(&self, query: &ResultsQuery) -> BTreeMap<Cell, Detail> {
        let mut results = self.results.get(&query.operation_id).cloned().unwrap_or_default();
        results.retain(|_, status| query.only.is_none_or(|only| only == *status));
        results
    }

    /// The credentials may not list the results of operations.
    pub fn denying_results(mut self) -> Self {
        self.denies_results = true;
        self
    }

    pub fn without_history(mut self) -> Self {
        self.observed.history.clear();
        self
    }

    /// Replaces the OU targets that AWS remembers.
    pub fn armed(mut self, ous: &str, region_names: &str) -> Self {
        let of_ou = |path| regions(region_names).into_iter().map(move |region| OuTarget { ou: ou_id(path), region });
        self.observed.armed = ous.split_whitespace().flat_map(of_ou).collect();
        self
    }

    fn mark(self, instances: &str, status: CellStatus, detail: Detail) -> Self {
        self.edit(instances, |state| (state.status, state.detail) = (status, detail))
    }

    fn edit(mut self, instances: &str, edit: impl Fn(&mut ObservedCell)) -> Self {
        cells(instances).iter().for_each(|cell| edit(self.observed.cells.get_mut(cell).expect("a deployed instance")));
        self
    }
}

fn definition(desired: &DesiredSet) -> ObservedDefinition {
    let (spec, template) = (desired.spec.ownership.definition.as_ref().unwrap(), desired.template.as_ref().unwrap());
    let id = format!("{}:1", desired.spec.name);
    // AWS echoes the defaults, and masks what is hidden.
    let parameters = template.parameters().iter().map(|(key, parameter)| {
        let declared = desired.parameters.get(key).and_then(Wanted::visible).map(String::from);
        (key.clone(), declared.or(parameter.default.clone()).filter(|_| !is_no_echo(template, key)))
    });
    ObservedDefinition {
        arn: format!("arn:aws:cloudformation:us-east-1:999999999999:stackset/{id}"),
        id,
        description: spec.description.clone(),
        template_body: template.body().into(),
        parameters: parameters.collect(),
        tags: spec.tags.clone().unwrap_or_default(),
        capabilities: spec.capabilities.clone().unwrap_or_default(),
        permission_model: desired.model,
        execution_role_name: if let Some(Role::Named(name)) = &spec.execution_role_name {
            Some(name.clone())
        } else {
            None
        },
        managed_execution: spec.managed_execution.unwrap_or_default(),
        auto_deployment: spec.auto_deployment.unwrap_or_default(),
        regions: desired.declared_cells().keys().map(|cell| cell.region.clone()).collect(),
        ..ObservedDefinition::default()
    }
}

fn versions(values: &WantedValues, level: ValueLevel) -> Versions {
    let tagged = values.iter().filter_map(|(key, value)| match value {
        Wanted::Hidden(hidden) => hidden.tagged_version(level, key),
        _ => None,
    });
    tagged.collect()
}

fn our_id(kind: OperationKind, versions: Versions) -> String {
    OperationId {
        oldest_in_flight: 0,
        nonce: 0,
        sequence: 0,
        record: IdRecord { kind, claim: None, versions, sequel: None, may_leave_no_trace: false },
        after: 0,
    }
    .to_string()
}

pub(super) fn summary(id: String, status: OperationStatus) -> OperationSummary {
    let (action, long_ago) = (OperationAction::Update, Some(UNIX_EPOCH));
    OperationSummary {
        id,
        action,
        status,
        reason: None,
        created: long_ago,
        ended: long_ago,
        preferences: Default::default(),
        failed_cells: Some(0),
    }
}
