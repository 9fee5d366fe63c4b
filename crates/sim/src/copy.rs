//! A simulator that starts as what was read from a real account.

use std::collections::{BTreeMap, BTreeSet};
use std::sync::Arc;
use std::time::{Duration, SystemTime};

use serde_json::{Value, json};

use crate::clock::{Millis, millis, wall_clock};
use crate::error::{ApiError, Result};
use crate::ids::AccountId;
use crate::organization::{Account, Organization, Ou};
use crate::stacksets::definition::DEFAULT_EXECUTION_ROLE;
use crate::stacksets::instance_not_found;
use crate::stacksets::member_stack::CopiedOutput;
use crate::stacksets::model::{Cell, Definition, MASK, Stack, StackSet, Values};
use crate::stacksets::operation::{Lane, Moment, Operation, Task, Work};
use crate::stacksets::preferences::Preferences;
use crate::wire::Input;
use crate::wire::s3::locate;
use crate::world::{Administrator, State};
use crate::{
    AccountState, AutoDeployment, CellStatus, DetailedStatus, DriftStatus, OperationAction, OperationStatus, Origin,
    ResultStatus, Simulator,
};

/// The management account of a copy whose administrator is in no organization.
const NOBODY: AccountId = AccountId(0);

pub struct CopiedOrganization {
    pub id: String,
    pub management: String,
    /// `None` if the administrator may not read the tree.
    pub root: Option<String>,
    pub ous: Vec<CopiedOu>,
    pub accounts: Vec<CopiedAccount>,
}

pub struct CopiedOu {
    pub id: String,
    pub name: String,
    pub parent: String,
}

pub struct CopiedAccount {
    pub id: String,
    pub name: String,
    pub parent: String,
    pub state: AccountState,
    pub tags: BTreeMap<String, String>,
}

pub struct CopiedSet {
    pub name: String,
    pub id: String,
    pub owner: String,
    pub description: Option<String>,
    pub template: String,
    /// `None` is a hidden value.
    pub parameters: BTreeMap<String, Option<String>>,
    pub tags: BTreeMap<String, String>,
    pub capabilities: Vec<String>,
    pub service_managed: bool,
    pub administration_role_arn: String,
    pub execution_role_name: String,
    pub auto_deployment: Option<AutoDeployment>,
    pub managed_execution: bool,
    /// (OU, region).
    pub armed_targets: Vec<(String, String)>,
    /// Oldest first.
    pub operations: Vec<CopiedOperation>,
    /// How long a cell takes; `None` for the usual timing.
    pub cell_time: Option<Duration>,
}

/// One that has ended.
pub struct CopiedOperation {
    pub id: String,
    pub action: OperationAction,
    pub status: OperationStatus,
    pub created: Option<SystemTime>,
    pub ended: Option<SystemTime>,
    /// OperationPreferences, shaped as in the API reference.
    pub preferences: Value,
    pub failed_cells: usize,
    /// (account, region, status, reason).
    pub results: Vec<(String, String, ResultStatus, Option<String>)>,
}

pub struct CopiedCell {
    pub account: String,
    pub region: String,
    pub status: CellStatus,
    pub detailed_status: DetailedStatus,
    pub reason: Option<String>,
    /// `None` is a hidden value.
    pub overrides: BTreeMap<String, Option<String>>,
    pub stack_id: Option<String>,
    /// `stack_id` is that of a create that failed.
    pub stack_is_gone: bool,
    pub ou: Option<String>,
    pub last_operation: String,
    pub drift: DriftStatus,
}

impl Simulator {
    /// Every role and every bucket exists in it.
    pub fn copy_of(organization: Option<CopiedOrganization>, administrator: &str, region: &str) -> Result<Self> {
        let account = AccountId::parse(administrator)?;
        let organization = match organization {
            Some(copied) => copied.build(account)?,
            None => Organization::new("o-none000000", NOBODY),
        };
        let mut state = State::new(organization, wall_clock());
        state.administrator = Some(Administrator { account, region: region.to_owned() });
        state.s3.any_bucket_exists = true;
        Ok(Self::from_state(state, region))
    }

    /// No hidden value is kept, even if `cells` show one.
    pub fn add_copied_set(&self, copied: CopiedSet, cells: impl Iterator<Item = CopiedCell>) -> Result<()> {
        let mut set = copied.build(self.region.clone())?;
        let state = &mut self.world().state;
        // Most cells share their overrides and their last operation with thousands of others.
        let (mut known_overrides, mut known_texts) = (BTreeSet::<Arc<Values>>::new(), BTreeSet::<Arc<str>>::new());
        for copied in cells {
            let overrides = shared(&mut known_overrides, masked(copied.overrides, &set.definition().hidden).into());
            let mut text = |text: String| shared(&mut known_texts, text.into());
            let definition = if copied.status == CellStatus::Current { set.current } else { 0 };
            let stack = copied.stack_id.map(|id| Stack {
                imported_id: Some(id.into()),
                edited: copied.drift == DriftStatus::Drifted,
                ..Stack::new(state.next_serial(), definition, overrides.clone())
            });
            let (stack, failed_stack) = if copied.stack_is_gone { (None, stack.map(Box::new)) } else { (stack, None) };
            let mut cell = Cell {
                detailed: copied.detailed_status,
                reason: copied.reason.map(&mut text),
                overrides,
                stack,
                failed_stack,
                ou: copied.ou.map(&mut text),
                last_operation: text(copied.last_operation),
                drift: copied.drift,
                drift_checked: (copied.drift != DriftStatus::NotChecked).then_some(state.now),
                copied_status: None,
            };
            cell.copied_status = Some(copied.status).filter(|status| *status != cell.status());
            set.cells.entry(text(copied.region)).or_default().insert(AccountId::parse(&copied.account)?, cell);
        }
        state.sets.push(set);
        Ok(())
    }

    /// The stack gives these in place of the made-up ones.
    pub fn add_copied_outputs(&self, set: &str, account: &str, region: &str, outputs: Values) -> Result<()> {
        let (mut world, account) = (self.world(), AccountId::parse(account)?);
        let index = world.set_named(set, &self.region)?;
        let set = &mut world.state.sets[index];
        let stack = set.cell(account, region).and_then(|cell| cell.stack.as_ref());
        let simulated =
            set.evaluated_outputs(stack.ok_or_else(|| instance_not_found(set, account, region))?, account, region);
        let copied = outputs.into_iter().map(|(key, real)| {
            let simulated = simulated.iter().find(|output| output.key == key).map(|output| output.value.clone());
            (key, CopiedOutput { real, simulated })
        });
        if let Some(stack) = set.cell_mut(account, region).and_then(|cell| cell.stack.as_mut()) {
            stack.copied_outputs.extend(copied);
        }
        Ok(())
    }

    /// `url` is an `s3://` or an S3 `https://` address.
    pub fn put_object_at(&self, url: &str, contents: &str) -> Result<()> {
        let address = url.split('?').next().and_then(|url| url.split_once("://"));
        let parts = address.and_then(|(scheme, rest)| Some((scheme, rest.split_once('/')?)));
        let (bucket, key) = match parts.ok_or_else(|| ApiError::validation("not the address of an S3 object"))? {
            ("s3", (bucket, key)) => (bucket.to_owned(), key.to_owned()),
            (_, (host, path)) => locate(host, path),
        };
        self.put_object(&bucket, &key, contents);
        Ok(())
    }
}

fn shared<T: Ord + ?Sized>(known: &mut BTreeSet<Arc<T>>, new: Arc<T>) -> Arc<T> {
    known.get(&new).cloned().unwrap_or_else(|| {
        known.insert(new.clone());
        new
    })
}

fn masked(values: BTreeMap<String, Option<String>>, hidden: &BTreeSet<String>) -> Values {
    let mask = |(key, value): (String, Option<String>)| {
        let value = value.filter(|_| !hidden.contains(&key)).unwrap_or_else(|| MASK.to_owned());
        (key, value)
    };
    values.into_iter().map(mask).collect()
}

impl CopiedOrganization {
    fn build(self, administrator: AccountId) -> Result<Organization> {
        let mut organization = Organization::new(&self.id, AccountId::parse(&self.management)?);
        let Some(root) = self.root else {
            if administrator != organization.management {
                organization.add_account(administrator, "administrator", organization.root.clone());
            }
            return Ok(organization);
        };
        organization.root = root.into();
        organization.ous = [(organization.root.clone(), Ou { name: "Root".to_owned(), ..Ou::default() })].into();
        for CopiedOu { id, name, parent } in self.ous {
            organization.ous.entry(parent.as_str().into()).or_default().children.insert(id.as_str().into());
            let ou = organization.ous.entry(id.into()).or_default();
            (ou.name, ou.parent) = (name, Some(parent.into()));
        }
        for CopiedAccount { id, name, parent, state, tags } in self.accounts {
            organization
                .insert(AccountId::parse(&id)?, Account { name, parent: parent.into(), state, tags, email: None });
        }
        // Only a delegate could have read the tree from a member account.
        organization.delegated_administrators.extend(Some(administrator).filter(|id| *id != organization.management));
        Ok(organization)
    }
}

impl CopiedSet {
    fn build(self, region: Arc<str>) -> Result<StackSet> {
        let hidden = self.parameters.iter().filter(|(_, value)| value.is_none()).map(|(key, _)| key.clone()).collect();
        let current = Definition {
            template: self.template.as_str().into(),
            parameters: masked(self.parameters, &hidden),
            built_in: None,
            hidden,
            tags: self.tags,
            capabilities: self.capabilities,
            administration_role_arn: self.administration_role_arn,
            execution_role_name: self.execution_role_name,
        };
        // AWS does not say what an outdated stack has. It is taken to differ, though in no resource.
        let earlier = Definition { template: format!("{}\n", self.template).into(), ..current.clone() };
        let mut targets = BTreeMap::<Arc<str>, BTreeSet<Arc<str>>>::new();
        for (ou, region) in self.armed_targets {
            targets.entry(ou.into()).or_default().insert(region.into());
        }
        Ok(StackSet {
            name: self.name,
            id: self.id,
            owner: AccountId::parse(&self.owner)?,
            region,
            deleted: false,
            client_token: None,
            description: self.description,
            service_managed: self.service_managed,
            auto_deployment: self.auto_deployment,
            managed_execution: self.managed_execution,
            has_custom_execution_role: !self.service_managed && current.execution_role_name != DEFAULT_EXECUTION_ROLE,
            definitions: vec![earlier, current],
            current: 1,
            cells: BTreeMap::new(),
            targets,
            retained: Vec::new(),
            operations: self.operations.into_iter().map(CopiedOperation::build).collect::<Result<_>>()?,
            unfinished: Vec::new(),
            cell_time: self.cell_time.map(millis),
            recent_changes: Default::default(),
        })
    }
}

impl CopiedOperation {
    fn build(self) -> Result<Operation> {
        let moment = |time: Option<SystemTime>| {
            let since_1970 = time.and_then(|time| time.duration_since(SystemTime::UNIX_EPOCH).ok());
            let at: Millis = since_1970.map_or_else(wall_clock, millis);
            Moment { simulated: at, reported: at }
        };
        let mut by_region = BTreeMap::<String, BTreeMap<AccountId, Task>>::new();
        for (account, region, status, reason) in self.results {
            let account = AccountId::parse(&account)?;
            let task = Task { account, status, ou: None, reason: reason.map(Arc::from), ended: None };
            by_region.entry(region).or_default().insert(account, task);
        }
        // AWS gives one count of failures for the whole operation, which the first lane carries.
        let mut failed = self.failed_cells;
        if by_region.is_empty() && failed > 0 {
            by_region.insert(String::new(), BTreeMap::new());
        }
        let lanes = by_region.into_iter().map(|(region, tasks)| Lane {
            region: region.into(),
            next: tasks.len(),
            tasks: tasks.into_values().collect(),
            running: 0,
            failed: std::mem::take(&mut failed),
        });
        Ok(Operation {
            id: self.id.into(),
            origin: Origin::Outside,
            work: match self.action {
                OperationAction::Create => Work::Create { overrides: None },
                OperationAction::Update => Work::UpdateInstances { overrides: None },
                OperationAction::Delete => Work::Delete { retain: false },
                OperationAction::DetectDrift => Work::DetectDrift,
            },
            status: self.status,
            preferences: Preferences::read(Input(&json!({"OperationPreferences": self.preferences})))?,
            targets: None,
            lanes: lanes.collect(),
            pace: None,
            tolerance_exceeded: self.status == OperationStatus::Failed,
            created: moment(self.created),
            ended: Some(moment(self.ended)),
        })
    }
}
