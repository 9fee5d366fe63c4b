//! Acting as someone else. Nothing here is a logged call or meets a random fault, and its operations end at once
//! unless a method says otherwise.

use std::collections::BTreeSet;
use std::time::Duration;

use bytes::Bytes;
use serde_json::{Value, json};

use crate::clock::{Millis, millis};
use crate::error::Result;
use crate::ids::AccountId;
use crate::organization::{unknown_account, unknown_ou};
use crate::stacksets::member_stack::Edit;
use crate::stacksets::model::Cell;
use crate::stacksets::{instance_not_found, set_not_found};
use crate::template::Template;
use crate::wire::{Input, Output};
use crate::world::{Caller, World};
use crate::{DetailedStatus, EcsService, Origin, Service, Simulator};

/// A CreateStackSet request. The capabilities are those that the template needs.
#[derive(Clone, Debug)]
pub struct NewSet(Value);

impl NewSet {
    pub fn new(name: &str, template: &str) -> Self {
        let capabilities = Template::parse(template).map(|template| template.capabilities()).unwrap_or_default();
        Self(json!({"StackSetName": name, "TemplateBody": template, "Capabilities": capabilities}))
    }

    pub fn parameters(self, values: &[(&str, &str)]) -> Self {
        self.with("Parameters", parameter_list(values))
    }

    pub fn tags(self, tags: &[(&str, &str)]) -> Self {
        self.with("Tags", tags.iter().map(|(key, value)| json!({"Key": key, "Value": value})).collect())
    }

    pub fn service_managed(self, auto_deployment: bool) -> Self {
        self.with("PermissionModel", json!("SERVICE_MANAGED"))
            .with("AutoDeployment", json!({"Enabled": auto_deployment}))
    }

    pub fn managed_execution(self) -> Self {
        self.with("ManagedExecution", json!({"Active": true}))
    }

    /// Any other field of the request.
    pub fn with(mut self, field: &str, value: Value) -> Self {
        self.0[field] = value;
        self
    }
}

fn parameter_list(values: &[(&str, &str)]) -> Value {
    values.iter().map(|(key, value)| json!({"ParameterKey": key, "ParameterValue": value})).collect()
}

fn texts(items: &[impl AsRef<str>]) -> Value {
    items.iter().map(AsRef::as_ref).collect()
}

impl World {
    /// A set by name, id or ARN, in any account; in `region` if there is one there.
    pub fn set_named(&self, name: &str, region: &str) -> Result<usize> {
        let sets = self.state.sets.iter().enumerate().filter(|(_, set)| !set.deleted && set.answers_to(name));
        sets.min_by_key(|(_, set)| &*set.region != region).map(|(index, _)| index).ok_or_else(|| set_not_found(name))
    }
}

impl Simulator {
    /// The same simulator, with another region for the sets and ECS services that its methods create.
    pub fn in_region(&self, region: &str) -> Self {
        let mut other = self.clone();
        other.region = region.into();
        other
    }

    /// Any CloudFormation call, shaped as in the API reference, made by the owner of the set that it names.
    pub fn call(&self, action: &str, input: Value) -> Result<Value> {
        self.act(action, &input, Some(0))
    }

    /// Like [`Self::call`], but an operation takes its usual time.
    pub fn start(&self, action: &str, input: Value) -> Result<Value> {
        self.act(action, &input, None)
    }

    fn act(&self, action: &str, input: &Value, pace: Option<Millis>) -> Result<Value> {
        let mut world = self.world();
        let named = input["StackSetName"].as_str().filter(|_| action != "CreateStackSet");
        let (account, region) = match named.and_then(|name| world.set_named(name, &self.region).ok()) {
            Some(index) => (world.state.sets[index].owner, world.state.sets[index].region.clone()),
            None => (world.state.organization.management, self.region.clone()),
        };
        let caller = Caller { account, region: &region, origin: Origin::Outside, pace };
        let output = world.dispatch(caller, Service::CloudFormation, action, Input(input), Bytes::new())?;
        world.catch_up();
        Ok(if let Output::Document(document) = output { document } else { Value::Null })
    }

    /// Runs an operation on all its cells at once, whatever fails. Gives its id.
    fn operate(&self, action: &str, set: &str, mut input: Value) -> Result<String> {
        input["StackSetName"] = json!(set);
        input["OperationPreferences"] = json!({"FailureTolerancePercentage": 100});
        Ok(self.call(action, input)?["OperationId"].as_str().unwrap_or_default().to_owned())
    }

    /// Names exactly these cells, in the way that the set's permission model needs.
    fn address(&self, set: &str, accounts: &[impl AsRef<str>], regions: &[impl AsRef<str>]) -> Result<Value> {
        let world = self.world();
        let set = &world.state.sets[world.set_named(set, &self.region)?];
        if !set.service_managed {
            return Ok(json!({"Accounts": texts(accounts), "Regions": texts(regions)}));
        }
        let mut ous = BTreeSet::new();
        for account in accounts {
            let account = AccountId::parse(account.as_ref())?;
            let reported = regions.iter().find_map(|region| set.cell(account, region.as_ref())?.ou.as_ref());
            let reported = reported.filter(|_| world.behaviour.reported_ou_reaches_moved_account);
            ous.insert(reported.or(world.state.organization.parent_of(account)).ok_or_else(unknown_account)?);
        }
        let targets =
            json!({"OrganizationalUnitIds": ous, "Accounts": texts(accounts), "AccountFilterType": "INTERSECTION"});
        Ok(json!({"DeploymentTargets": targets, "Regions": texts(regions)}))
    }

    // Stack sets

    /// Gives the set's id.
    pub fn create_set(&self, set: NewSet) -> Result<String> {
        Ok(self.call("CreateStackSet", set.0)?["StackSetId"].as_str().unwrap_or_default().to_owned())
    }

    /// Removes the set with all its instances.
    pub fn delete_set(&self, set: &str) -> Result<()> {
        let mut world = self.world();
        let index = world.set_named(set, &self.region)?;
        if world.state.sets[index].unfinished.is_empty() {
            world.state.sets[index].cells.clear();
        }
        drop(world);
        self.call("DeleteStackSet", json!({"StackSetName": set})).map(drop)
    }

    /// Deploys a new template to every cell. Parameters that it still has, tags and roles are kept.
    pub fn replace_template(&self, set: &str, template: &str) -> Result<String> {
        let (new, old) = (Template::parse(template)?, self.stack_set(set).ok_or_else(|| set_not_found(set))?);
        let kept = new.parameters().into_keys().filter(|name| old.parameters.contains_key(*name));
        let capabilities: BTreeSet<&str> =
            old.capabilities.iter().map(String::as_str).chain(new.capabilities()).collect();
        let input = json!({
            "TemplateBody": template,
            "Parameters": kept.map(|name| json!({"ParameterKey": name, "UsePreviousValue": true})).collect::<Value>(),
            "Capabilities": capabilities,
            "AdministrationRoleARN": (!old.service_managed).then_some(&old.administration_role_arn),
        });
        self.operate("UpdateStackSet", set, input)
    }

    /// A service-managed set gets them under each account's parent, with INTERSECTION.
    pub fn create_instances(
        &self,
        set: &str,
        accounts: &[impl AsRef<str>],
        regions: &[impl AsRef<str>],
        overrides: &[(&str, &str)],
    ) -> Result<String> {
        let mut input = self.address(set, accounts, regions)?;
        input["ParameterOverrides"] = parameter_list(overrides);
        self.operate("CreateStackInstances", set, input)
    }

    /// Targets whole OUs, by path or id.
    pub fn create_ou_instances(&self, set: &str, ous: &[&str], regions: &[impl AsRef<str>]) -> Result<String> {
        let ous = ous.iter().map(|ou| self.ou_id(ou).ok_or_else(|| unknown_ou(ou))).collect::<Result<Value>>()?;
        let input = json!({"DeploymentTargets": {"OrganizationalUnitIds": ous}, "Regions": texts(regions)});
        self.operate("CreateStackInstances", set, input)
    }

    pub fn delete_instance(&self, set: &str, account: &str, region: &str) -> Result<String> {
        let mut input = self.address(set, &[account], &[region])?;
        input["RetainStacks"] = json!(false);
        self.operate("DeleteStackInstances", set, input)
    }

    /// Replaces all the overrides of one cell.
    pub fn set_overrides(&self, set: &str, account: &str, region: &str, overrides: &[(&str, &str)]) -> Result<String> {
        let mut input = self.address(set, &[account], &[region])?;
        input["ParameterOverrides"] = parameter_list(overrides);
        self.operate("UpdateStackInstances", set, input)
    }

    /// Keeps the set busy for `duration` of simulated time, touching no cell. Gives the operation's id.
    pub fn start_long_operation(&self, set: &str, duration: Duration) -> Result<String> {
        let mut world = self.world();
        let index = world.set_named(set, &self.region)?;
        Ok(world.occupy(index, millis(duration)))
    }

    pub fn stop_operation(&self, set: &str, operation_id: &str) -> Result<()> {
        self.call("StopStackSetOperation", json!({"StackSetName": set, "OperationId": operation_id})).map(drop)
    }

    /// Edits a resource by hand: the next drift detection finds it.
    pub fn mark_drifted(&self, set: &str, account: &str, region: &str) -> Result<()> {
        self.edit_cell(set, account, region, |cell| cell.stack.iter_mut().for_each(|stack| stack.edited = true))
    }

    /// Sets a resource's property by hand, or with `None` removes it. The path is such as `/Tags/0/Value`.
    pub fn edit_resource(
        &self,
        set: &str,
        account: &str,
        region: &str,
        (logical_id, path): (&str, &str),
        actual: Option<&str>,
    ) -> Result<()> {
        let edit = Edit { logical_id: logical_id.into(), path: Some(path.into()), actual: actual.map(String::from) };
        self.edit_by_hand(set, account, region, edit)
    }

    /// Deletes a resource by hand.
    pub fn delete_resource(&self, set: &str, account: &str, region: &str, logical_id: &str) -> Result<()> {
        self.edit_by_hand(set, account, region, Edit { logical_id: logical_id.into(), path: None, actual: None })
    }

    fn edit_by_hand(&self, set: &str, account: &str, region: &str, edit: Edit) -> Result<()> {
        self.edit_cell(set, account, region, |cell| {
            if let Some(stack) = &mut cell.stack {
                stack.edited = true;
                stack.edits.retain(|earlier| (&earlier.logical_id, &earlier.path) != (&edit.logical_id, &edit.path));
                stack.edits.push(edit);
            }
        })
    }

    /// Deletes the stack in its own account. The cell stays as it is.
    pub fn delete_member_stack(&self, set: &str, account: &str, region: &str) -> Result<()> {
        self.edit_cell(set, account, region, |cell| cell.stack.iter_mut().for_each(|stack| stack.gone = true))
    }

    /// As after a failed delete.
    pub fn make_inoperable(&self, set: &str, account: &str, region: &str) -> Result<()> {
        let reason = "Stack cannot be deleted while TerminationProtection is enabled";
        self.edit_cell(set, account, region, |cell| cell.show(DetailedStatus::Inoperable, Some(reason.into())))
    }

    fn edit_cell(&self, set: &str, account: &str, region: &str, edit: impl FnOnce(&mut Cell)) -> Result<()> {
        let (mut world, account) = (self.world(), AccountId::parse(account)?);
        let index = world.set_named(set, &self.region)?;
        let set = &mut world.state.sets[index];
        set.cell_mut(account, region).map(edit).ok_or_else(|| instance_not_found(set, account, region))
    }

    // IAM, S3, ECS and the registry

    /// Nobody can assume the role, and sets that need it there, for administration or execution, fail.
    pub fn remove_role(&self, account: &str, role: &str) -> Result<()> {
        self.world().state.missing_roles.insert((AccountId::parse(account)?, role.to_owned()));
        Ok(())
    }

    pub fn restore_role(&self, account: &str, role: &str) -> Result<()> {
        self.world().state.missing_roles.remove(&(AccountId::parse(account)?, role.to_owned()));
        Ok(())
    }

    /// Makes a role that acts as a missing one for `delay` of simulated time, as new ones do.
    pub fn create_role(&self, account: &str, role: &str, delay: Duration) -> Result<()> {
        self.restore_role(account, role)?;
        let mut world = self.world();
        let usable_from = world.state.now.saturating_add(millis(delay));
        world.faults.new_roles.insert((AccountId::parse(account)?, role.to_owned()), usable_from);
        Ok(())
    }

    /// Opens a region that AWS does not have yet.
    pub fn add_region(&self, region: &str) {
        self.world().added_regions.insert(region.to_owned());
    }

    /// Makes a bucket that redirects requests to any other region.
    pub fn create_bucket_in(&self, bucket: &str, region: &str) {
        self.create_bucket(bucket);
        self.world().state.s3.regions.insert(bucket.to_owned(), region.to_owned());
    }

    /// The bucket answers in every region.
    pub fn create_bucket(&self, bucket: &str) {
        self.world().state.s3.buckets.entry(bucket.to_owned()).or_default();
    }

    /// Makes the bucket if it is missing. Gives the object's URL.
    pub fn put_object(&self, bucket: &str, key: &str, contents: impl AsRef<[u8]>) -> String {
        self.world().state.s3.put(bucket, key, contents.as_ref());
        format!("https://{bucket}.s3.{}.amazonaws.com/{key}", self.region)
    }

    /// Replaces a service of the same name.
    pub fn add_ecs_service(&self, mut service: EcsService) {
        if service.region.is_empty() {
            service.region = self.region.to_string();
        }
        let services = &mut self.world().state.ecs_services;
        services
            .retain(|old| (&old.region, &old.cluster, &old.name) != (&service.region, &service.cluster, &service.name));
        services.push(service);
    }

    /// Makes DescribeType answer with this resource provider schema.
    pub fn register_type(&self, name: &str, schema: &str) {
        self.world().state.types.insert(name.to_owned(), schema.to_owned());
    }
}
