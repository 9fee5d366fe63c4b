//! `stackfleet_stack_instances` and `stackfleet_stack_outputs`: any set's instances, and the outputs of their stacks.

use std::collections::{BTreeMap, BTreeSet};
use std::sync::Arc;

use async_trait::async_trait;
use stackfleet_core::diagnostic::{Problem, Problems, count};
use stackfleet_core::model::{AccountId, AccountRef, Admin, CallAs, Cell, Options, Region, Request, SetName};
use stackfleet_core::planner::no_such_set;
use stackfleet_core::reading::CellFilter;
use stackfleet_engine::cloud::SharedCloud;

use crate::instances::summaries::{FIELDS, Instances};
use crate::messages::wording;
use crate::plugin::Type::Text;
use crate::plugin::{Block, DataSource, Diagnostics, Field, Value};
use crate::session::Session;

/// The arguments that both have.
struct Query {
    set: SetName,
    home: Option<Region>,
    call_as: CallAs,
    accounts: BTreeSet<AccountId>,
    regions: BTreeSet<Region>,
}

impl Query {
    fn block(description: &'static str) -> Block {
        Block::new(description)
            .required("stack_set_name", Text, "The stack set's name, id or ARN.")
            .optional("region", Text, "The set's home region. Defaults to the provider's.")
            .optional("call_as", Text, "`SELF` (the default) or `DELEGATED_ADMIN`.")
            .optional("accounts", Text.set(), "Only the instances in the accounts with these ids.")
            .optional("regions", Text.set(), "Only the instances in these regions.")
    }

    fn read(config: &Value, diagnostics: &mut Diagnostics) -> Option<Self> {
        let config = Field::root(config);
        let [accounts, regions] = ["accounts", "regions"].map(|name| config.get(name));
        for list in [&accounts, &regions] {
            list.refuse_empty("give at least one; to have all, leave the argument out", diagnostics);
        }
        let (accounts, regions) = (accounts.parse_all(diagnostics), regions.parse_all(diagnostics));
        let home = config.get("region").parse(diagnostics);
        let call_as = config.get("call_as").one_of(&CallAs::API_NAMES, diagnostics).unwrap_or_default();
        let set = config.get("stack_set_name").parse_with(SetName::from_reference, diagnostics)?;
        Some(Self { set, home, call_as, accounts, regions })
    }

    async fn connect(session: &Session, config: &Value) -> Result<(Self, SharedCloud), Problems> {
        let query = Diagnostics::strictly(|found| Self::read(config, found))?;
        let cloud = session.cloud(query.home.as_ref(), query.call_as).await?;
        Ok((query, cloud))
    }

    fn takes(&self, cell: &Cell) -> bool {
        (self.accounts.is_empty() || self.accounts.contains(&cell.account))
            && (self.regions.is_empty() || self.regions.contains(&cell.region))
    }
}

pub struct InstancesOfSet(pub Arc<Session>);

#[async_trait]
impl DataSource for InstancesOfSet {
    fn type_name(&self) -> &'static str {
        "stackfleet_stack_instances"
    }

    fn schema(&self) -> Block {
        Query::block("The instances of a stack set.")
            .computed("stack_set_id", Text, "The stack set's id.")
            .computed("stack_ids", Text.map().map(), "Stack ids by region, then by account.")
            .computed_records("instances", &FIELDS, "By account, then by region.")
    }

    fn validate(&self, config: &Value, diagnostics: &mut Diagnostics) {
        Query::read(config, diagnostics);
    }

    async fn read(&self, config: &Value, _diagnostics: &mut Diagnostics) -> Result<Value, Problems> {
        let reading = async {
            let (query, cloud) = Query::connect(&self.0, config).await?;
            let set = cloud.describe_set(query.set.as_str()).await?.ok_or_else(|| no_such_set(&query.set))?;
            let listed = cloud.list_cells(query.set.as_str(), &CellFilter::default()).await?;
            let mut instances = Instances(listed.into_iter().filter(|(cell, _)| query.takes(cell)).collect());
            // A reason may quote a hidden value, and a data source knows none that it could mask.
            if set.parameters.values().any(Option::is_none) {
                instances.0.values_mut().for_each(|instance| instance.reason = None);
            }
            let mut value = config.clone();
            value.set("instances", instances.summaries(&set.id));
            value.set("stack_ids", instances.stack_ids());
            value.set("stack_set_id", Value::Text(set.id));
            Ok(value)
        };
        self.0.until_stopped(reading).await
    }
}

pub struct OutputsOfSet(pub Arc<Session>);

#[async_trait]
impl DataSource for OutputsOfSet {
    fn type_name(&self) -> &'static str {
        "stackfleet_stack_outputs"
    }

    fn schema(&self) -> Block {
        Query::block("The outputs of a stack set's stacks.")
            .optional("read_role", Text, "The role that reads them in each account. Defaults to the execution role.")
            .computed("outputs", Text.map().map().map(), "Values by region, then by account, then by key.")
    }

    fn validate(&self, config: &Value, diagnostics: &mut Diagnostics) {
        Query::read(config, diagnostics);
    }

    async fn read(&self, config: &Value, _diagnostics: &mut Diagnostics) -> Result<Value, Problems> {
        let (query, cloud) = Query::connect(&self.0, config).await?;
        let request = Request {
            admin: Admin { read_role: Field::root(config).get("read_role").given(), ..Admin::default() },
            options: Options {
                accounts: query.accounts.into_iter().map(AccountRef::Id).collect(),
                regions: query.regions.into_iter().collect(),
                ..Options::default()
            },
            ..Request::default()
        };
        let engine = self.0.engine(&cloud, None);
        let report = self.0.until_stopped(engine.outputs(&request, &query.set)).await;
        let stacks = report.map_err(|problems| problems.worded(wording))?.stacks;
        // A part of the answer would read as stacks that are gone, to whatever is made for each of them.
        let unread: Vec<&Problem> = stacks.iter().filter_map(|stack| stack.error.as_ref()).collect();
        if let Some(first) = unread.first() {
            let all = Problem::new(format!("the outputs of {} cannot be read", count(unread.len(), "stack")));
            let all = all.hint("to pass over their accounts, list the others in `accounts`");
            return Err(Problems(vec![(*first).clone().worded(wording), all]));
        }
        let mut by_region: BTreeMap<String, BTreeMap<String, Value>> = BTreeMap::new();
        for stack in stacks {
            let accounts = by_region.entry(stack.region.to_string()).or_default();
            accounts.insert(stack.account.to_string(), Value::text_map(stack.outputs));
        }
        let mut value = config.clone();
        value.set("outputs", Value::object(by_region.into_iter().map(|(region, all)| (region, Value::Map(all)))));
        Ok(value)
    }
}
