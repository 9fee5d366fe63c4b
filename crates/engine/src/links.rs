//! What one set takes from others: their outputs, and their place in the order of auto-deployment.

use std::collections::BTreeMap;

use stackfleet_core::desired::Precedence;
use stackfleet_core::planner::{DEFAULT_EXECUTION_ROLE, no_such_set};
use stackfleet_core::report::{OutputsReport, StackOutputs};
use stackfleet_core::resolve::Selector;
use stackfleet_core::words::some_of;
use stackfleet_core::{
    Admin, Cell, CellAction, Directory, FORMAT_VERSION, ObservedDefinition, OutputRef, PermissionModel, Problem,
    Problems, Request, Secret, SetName, SetSpec,
};

use crate::Engine;
use crate::cloud::{CellFilter, ErrorKind};
use crate::directory::DirectoryReader;
use crate::fan_out::fan_out;
use crate::fleet::Links;
use crate::prepare::PlannedFleet;

type StackValues = BTreeMap<String, String>;

/// A service-managed set's execution role trusts only CloudFormation, so it is no default.
fn read_role(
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

fn held_read_role(admin: &Admin, set: &SetName, definition: &ObservedDefinition) -> Result<String, Problem> {
    read_role(admin, set, definition.permission_model, definition.execution_role_name.as_deref())
}

impl Engine {
    /// `upcoming` are the sets that this run has planned and not yet applied.
    pub(crate) async fn read_links(
        &self,
        request: &Request,
        spec: &SetSpec,
        directory: &Directory,
        upcoming: &[PlannedFleet],
    ) -> Result<Links, Problems> {
        let mut links = Links::default();
        if spec.absent {
            return Ok(links);
        }
        let upcoming = |name: &SetName| upcoming.iter().find(|set| set.fleet.name() == name);
        let mut stacks: BTreeMap<(&SetName, Cell), StackValues> = BTreeMap::new();
        for output in spec.outputs().collect::<Vec<_>>() {
            let cell = Cell::new(directory.find_account(&output.account)?, &output.region);
            if let Some(producer) = upcoming(&output.stack_set)
                && is_pending(&request.admin, output, &cell, producer)?
            {
                links.outputs.insert(output.clone(), None);
                continue;
            }
            let key = (&output.stack_set, cell);
            if !stacks.contains_key(&key) {
                stacks.insert(key.clone(), self.read_producer(&request.admin, output, &key.1).await?);
            }
            let value = stacks[&key].get(&output.key).ok_or_else(|| missing_key(output, stacks[&key].keys()))?;
            links.outputs.insert(output.clone(), Some(Secret::new(value)));
        }
        if auto_deploys(spec) == Some(true) {
            let dependencies = spec.dependencies();
            for other in &request.sets {
                let precedence = match upcoming(&other.name).and_then(|set| auto_deploys(&set.fleet.reading.spec)) {
                    _ if !dependencies.contains(&other.name) => Precedence::Unrelated,
                    Some(false) => Precedence::Unrelated,
                    declared => match self.cloud.describe_set(other.name.as_str()).await? {
                        Some(held) if held.auto_deployment.enabled => Precedence::After(held.arn),
                        _ if declared.is_some() => Precedence::Pending,
                        _ => Precedence::Unrelated,
                    },
                };
                links.auto_deploy_after.insert(other.name.clone(), precedence);
            }
        }
        Ok(links)
    }

    async fn read_producer(&self, admin: &Admin, output: &OutputRef, cell: &Cell) -> Result<StackValues, Problem> {
        let set = &output.stack_set;
        let no_stack = || {
            Problem::new(format!(
                "{output} does not exist: {set} has no stack in account {} and {}",
                cell.account, cell.region
            ))
            .hint(format!("add that account and region to the targets of {set}, and apply it too"))
        };
        let definition = self.cloud.describe_set(set.as_str()).await?.ok_or_else(no_stack)?;
        let role = held_read_role(admin, set, &definition)?;
        let stack_id = self
            .cloud
            .describe_cell(set.as_str(), cell)
            .await?
            .and_then(|(state, _)| state.stack_id)
            .ok_or_else(no_stack)?;
        self.read_stack(cell, &stack_id, &role).await
    }

    async fn read_stack(&self, cell: &Cell, stack_id: &str, role: &str) -> Result<StackValues, Problem> {
        match self.cloud.stack_outputs(cell, stack_id, role).await {
            Ok(Some(outputs)) => Ok(outputs),
            Ok(None) => Err(Problem::new(format!("the stack in account {} and {} is gone", cell.account, cell.region))
                .hint("deploy it again with `apply --redeploy`, narrowed to that account and region")),
            Err(error) if error.kind == ErrorKind::Denied => Err(Problem::new(format!(
                "cannot read outputs in account {} through the role {role}: {}",
                cell.account, error.problem.message
            ))
            .hint("let the administrator account assume that role there, or name another in admin.read_role")),
            Err(error) => Err(error.problem),
        }
    }

    /// The outputs of each of the set's stacks, within the run's accounts and regions.
    pub async fn outputs(&self, request: &Request, set: &SetName) -> Result<OutputsReport, Problems> {
        self.check_identity(&request.admin).await?;
        let definition = self.cloud.describe_set(set.as_str()).await?.ok_or_else(|| no_such_set(set))?;
        let role = &held_read_role(&request.admin, set, &definition)?;
        let mut reader = DirectoryReader::new();
        reader
            .read_declared(&*self.cloud, &SetSpec::new(set.clone()), PermissionModel::SelfManaged, &request.options)
            .await?;
        let mut selector = Selector::new(&reader.directory);
        let area = selector.area(&request.options.accounts, &[], &request.options.regions, "--accounts");
        Problems::check(selector.problems)?;
        let cells = self.cloud.list_cells(set.as_str(), &CellFilter::default()).await?;
        let stacks: BTreeMap<Cell, Box<str>> = cells
            .into_iter()
            .filter(|(cell, _)| area.contains(cell))
            .filter_map(|(cell, state)| Some((cell, state.stack_id?)))
            .collect();
        let read = |(cell, stack_id): (Cell, Box<str>)| async move {
            let (outputs, error) = match self.read_stack(&cell, &stack_id, role).await {
                Ok(outputs) => (outputs, None),
                Err(problem) => (BTreeMap::new(), Some(problem)),
            };
            Ok::<_, Problems>(StackOutputs {
                account: cell.account,
                region: cell.region,
                stack_id: stack_id.into(),
                outputs,
                error,
            })
        };
        Ok(OutputsReport {
            format_version: FORMAT_VERSION,
            stack_set: set.clone(),
            stacks: fan_out(stacks, read).await?,
        })
    }
}

/// `None` when the declaration has no say.
fn auto_deploys(spec: &SetSpec) -> Option<bool> {
    let definition = spec.definition.as_ref()?;
    if spec.absent || definition.permission_model == Some(PermissionModel::SelfManaged) {
        return Some(false);
    }
    definition.auto_deployment.map(|auto| auto.enabled)
}

/// Whether the producing stack is about to be made or changed. What would surely fail later is an error now.
fn is_pending(admin: &Admin, output: &OutputRef, cell: &Cell, producer: &PlannedFleet) -> Result<bool, Problem> {
    let group =
        producer.planned.plan.changes().find(|group| group.rectangles.iter().any(|rectangle| rectangle.contains(cell)));
    match group.map(|group| group.action) {
        None => Ok(false),
        Some(CellAction::Delete) => Err(Problem::new(format!("{output} is in use, but this run deletes its stack"))
            .hint(format!(
                "keep account {} and {} among the targets of {}",
                cell.account, cell.region, output.stack_set
            ))),
        Some(_) => {
            let desired = &producer.fleet.desired;
            read_role(admin, &output.stack_set, desired.model, None)?;
            match desired
                .template
                .as_ref()
                .filter(|template| !template.uses_transform())
                .map(|template| template.output_names())
            {
                Some(names) if !names.contains(&*output.key) => Err(missing_key(output, names)),
                _ => Ok(true),
            }
        }
    }
}

fn missing_key(output: &OutputRef, known: impl IntoIterator<Item = impl std::fmt::Display>) -> Problem {
    let hint = match some_of(known) {
        known if known.is_empty() => format!("add it to the Outputs of the template of {}", output.stack_set),
        known => format!("that stack's outputs are {known}"),
    };
    Problem::new(format!("{output} does not exist")).hint(hint)
}
