//! The truth, for a test to compare with: never stale, and with hidden values in the clear.

use std::collections::{BTreeMap, BTreeSet};
use std::sync::Arc;
use std::time::SystemTime;

use crate::clock::system_time;
use crate::ids::AccountId;
use crate::stacksets::model::{Stack, StackSet};
use crate::stacksets::operation::Operation;
use crate::template::Template;
use crate::{
    AccountState, AutoDeployment, CellStatus, DetailedStatus, DriftStatus, EcsService, OperationAction,
    OperationStatus, Origin, Simulator,
};

type Values = BTreeMap<String, String>;

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct SetSnapshot {
    pub name: String,
    pub id: String,
    pub arn: String,
    pub description: Option<String>,
    pub template: String,
    /// Defaults included.
    pub parameters: Values,
    pub tags: Values,
    pub capabilities: Vec<String>,
    pub administration_role_arn: String,
    pub execution_role_name: String,
    pub service_managed: bool,
    pub auto_deployment: Option<AutoDeployment>,
    pub managed_execution: bool,
    /// By (account, region).
    pub cells: BTreeMap<(String, String), CellSnapshot>,
    /// (OU id, region).
    pub armed_targets: BTreeSet<(String, String)>,
    /// Stacks that outlived their cells, with their (account, region).
    pub retained_stacks: Vec<((String, String), StackSnapshot)>,
    /// Oldest first.
    pub operations: Vec<OperationSnapshot>,
}

impl SetSnapshot {
    pub fn cell(&self, account: &str, region: &str) -> Option<&CellSnapshot> {
        self.cells.get(&(account.to_owned(), region.to_owned()))
    }

    /// Every (account, region), sorted.
    pub fn cell_keys(&self) -> Vec<(&str, &str)> {
        self.cells.keys().map(|(account, region)| (account.as_str(), region.as_str())).collect()
    }

    pub fn is_busy(&self) -> bool {
        self.operations.iter().any(|operation| operation.ended.is_none())
    }
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct CellSnapshot {
    pub status: CellStatus,
    pub detailed_status: DetailedStatus,
    pub reason: Option<String>,
    pub overrides: Values,
    pub ou: Option<String>,
    pub last_operation_id: String,
    pub drift: DriftStatus,
    /// What is really deployed.
    pub stack: Option<StackSnapshot>,
}

impl CellSnapshot {
    pub fn stack_id(&self) -> Option<&str> {
        self.stack.as_ref().map(|stack| stack.id.as_str())
    }
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct StackSnapshot {
    pub id: String,
    pub template: Arc<str>,
    /// The set's values with the overrides laid over them.
    pub parameters: Values,
    pub tags: Values,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct OperationSnapshot {
    pub id: String,
    pub action: OperationAction,
    pub status: OperationStatus,
    pub origin: Origin,
    pub cells: usize,
    pub failed_cells: usize,
    /// In simulated time.
    pub created: SystemTime,
    pub ended: Option<SystemTime>,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct AccountSnapshot {
    pub id: String,
    pub name: String,

    pub parent_path: String,
    pub state: AccountState,
    pub tags: Values,
}

impl Simulator {
    /// By name, id or ARN, in any region. `None` once it is deleted.
    pub fn stack_set(&self, name: &str) -> Option<SetSnapshot> {
        let world = self.world();
        Some(set_snapshot(&world.state.sets[world.set_named(name, &self.region).ok()?]))
    }

    pub fn stack_set_names(&self) -> Vec<String> {
        self.world().state.sets.iter().filter(|set| !set.deleted).map(|set| set.name.clone()).collect()
    }

    /// Oldest first, without the cost of copying the cells. Empty if there is no such set.
    pub fn operations(&self, set: &str) -> Vec<OperationSnapshot> {
        let world = self.world();
        let operations =
            world.set_named(set, &self.region).into_iter().flat_map(|set| &world.state.sets[set].operations);
        operations.map(operation_snapshot).collect()
    }

    /// The outputs of a cell's stack, if it has one.
    pub fn outputs(&self, set: &str, account: &str, region: &str) -> Option<Values> {
        let (world, account) = (self.world(), AccountId::parse(account).ok()?);
        let set = &world.state.sets[world.set_named(set, &self.region).ok()?];
        let outputs = set.outputs(set.cell(account, region)?.stack.as_ref()?, account, region);
        Some(outputs.into_iter().map(|output| (output.key, output.value)).collect())
    }

    /// The logical ids in the set's template.
    pub fn resources(&self, set: &str) -> Vec<String> {
        let world = self.world();
        let text = world.set_named(set, &self.region).map(|index| &world.state.sets[index].definition().template);
        let template = text.and_then(|text| Template::parse(text));
        template.map(|template| template.resources().map(|(id, _)| id.to_owned()).collect()).unwrap_or_default()
    }

    pub fn organization_id(&self) -> String {
        self.world().state.organization.id.clone()
    }

    pub fn management_account(&self) -> String {
        self.world().state.organization.management.to_string()
    }

    /// `/` gives the root's id.
    pub fn ou_id(&self, path: &str) -> Option<String> {
        self.world().state.organization.find_ou(path).map(|id| id.to_string())
    }

    /// The ids of those in and below the OU.
    pub fn accounts_within(&self, ou: &str) -> Vec<String> {
        let organization = &self.world().state.organization;
        let Some(ou) = organization.find_ou(ou) else { return Vec::new() };
        let members = organization.accounts.iter().filter(|(_, account)| organization.is_within(&account.parent, &ou));
        members.map(|(id, _)| id.to_string()).collect()
    }

    /// The whole organization, in order of id.
    pub fn accounts(&self) -> Vec<AccountSnapshot> {
        let organization = &self.world().state.organization;
        let accounts = organization.accounts.iter().map(|(id, account)| AccountSnapshot {
            id: id.to_string(),
            name: account.name.clone(),
            parent_path: organization.path(&account.parent),
            state: account.state,
            tags: account.tags.clone(),
        });
        accounts.collect()
    }

    pub fn object(&self, bucket: &str, key: &str) -> Option<Vec<u8>> {
        self.world().state.s3.get(bucket, key).ok().map(Vec::from)
    }

    /// In any region; in the simulator's own if there is one there.
    pub fn ecs_service(&self, cluster: &str, name: &str) -> Option<EcsService> {
        let world = self.world();
        let services =
            world.state.ecs_services.iter().filter(|service| service.cluster == cluster && service.name == name);
        services.min_by_key(|service| service.region != *self.region).cloned()
    }
}

fn set_snapshot(set: &StackSet) -> SetSnapshot {
    let definition = set.definition();
    let stack = |stack: &Stack, account, region: &str| {
        let deployed = &set.definitions[stack.definition];
        StackSnapshot {
            id: set.stack_id(stack, account, region),
            template: deployed.template.clone(),
            parameters: deployed.effective(&stack.overrides),
            tags: deployed.tags.clone(),
        }
    };
    let cells = set.all_cells().map(|(region, account, cell)| {
        let snapshot = CellSnapshot {
            status: cell.status(),
            detailed_status: cell.detailed,
            reason: cell.reason.as_deref().map(str::to_owned),
            overrides: Values::clone(&cell.overrides),
            ou: cell.ou.as_deref().map(str::to_owned),
            last_operation_id: cell.last_operation.to_string(),
            drift: cell.drift,
            stack: cell.stack.as_ref().filter(|stack| !stack.gone).map(|deployed| stack(deployed, account, region)),
        };
        ((account.to_string(), region.to_string()), snapshot)
    });
    let targets = set.targets.iter().flat_map(|(ou, regions)| regions.iter().map(move |region| (ou, region)));
    let retained = set.retained.iter().map(|kept| {
        ((kept.account.to_string(), kept.region.to_string()), stack(&kept.stack, kept.account, &kept.region))
    });
    SetSnapshot {
        name: set.name.clone(),
        id: set.id.clone(),
        arn: set.arn(),
        description: set.description.clone(),
        template: definition.template.to_string(),
        parameters: definition.parameters.clone(),
        tags: definition.tags.clone(),
        capabilities: definition.capabilities.clone(),
        administration_role_arn: definition.administration_role_arn.clone(),
        execution_role_name: definition.execution_role_name.clone(),
        service_managed: set.service_managed,
        auto_deployment: set.auto_deployment.clone(),
        managed_execution: set.managed_execution,
        cells: cells.collect(),
        armed_targets: targets.map(|(ou, region)| (ou.to_string(), region.to_string())).collect(),
        retained_stacks: retained.collect(),
        operations: set.operations.iter().map(operation_snapshot).collect(),
    }
}

fn operation_snapshot(operation: &Operation) -> OperationSnapshot {
    OperationSnapshot {
        id: operation.id.to_string(),
        action: operation.work.action(),
        status: operation.status,
        origin: operation.origin,
        cells: operation.cell_count(),
        failed_cells: operation.failed_count(),
        created: system_time(operation.created.simulated),
        ended: operation.ended.map(|ended| system_time(ended.simulated)),
    }
}
