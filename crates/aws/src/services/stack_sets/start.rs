//! The calls that start an operation.

use aws_sdk_cloudformation::operation::update_stack_set::builders::UpdateStackSetFluentBuilder;
use stackfleet_core::diagnostic::Problem;
use stackfleet_core::model::{CloudError, ErrorKind, Preferences};
use stackfleet_core::plan::{Access, Address, AutoDeploymentCall, Call, DefinitionCall, Setting, TemplateCall};
use stackfleet_engine::cloud::{CloudResult, StackSets};

use super::{about_set, action};
use crate::Aws;
use crate::services::replies::present;
use crate::services::requests::{self, Targets};

pub(super) struct Start<'a> {
    pub aws: &'a Aws,
    pub set: &'a str,
    pub operation_id: &'a str,
    pub preferences: &'a Preferences,
}

/// The SDK's request builders have these methods in common, but no trait.
macro_rules! aimed {
    ($request:expr, $targets:expr) => {{
        let Targets { accounts, deployment, regions } = $targets;
        $request.set_accounts(accounts).set_deployment_targets(deployment).set_regions(regions)
    }};
}

macro_rules! send {
    ($start:expr, $name:literal, $request:expr) => {{
        let request = $request
            .operation_id($start.operation_id)
            .set_operation_preferences(requests::preferences($start.preferences));
        $start.aws.0.caller.call(action($name, $start.set), || request.clone().send()).await?.operation_id
    }};
}

impl Start<'_> {
    pub async fn send(&self, call: &Call) -> CloudResult<String> {
        let answered_id = match call {
            Call::UpdateSet { definition, address } => {
                let targets = address.as_ref().map(|address| self.targets(address)).transpose()?;
                let request = self.new_definition(definition).await?;
                send!(self, "UpdateStackSet", aimed!(request, targets.unwrap_or_default()))
            }
            Call::UpdateSetting { setting: Setting::ManagedExecution(active), access } => {
                let request = self.setting_alone(access).managed_execution(requests::managed_execution(*active));
                send!(self, "UpdateStackSet", request)
            }
            Call::UpdateSetting { setting: Setting::AutoDeployment(call), access } => {
                // It deploys nothing, so AWS's own form of it has no preferences.
                let start = Start { preferences: &Preferences::default(), ..*self };
                send!(start, "UpdateStackSet", self.new_auto_deployment(call, access).await?)
            }
            Call::CreateInstances { address, overrides } => {
                let request = aimed!(about_set!(self.aws, create_stack_instances, self.set), self.targets(address)?);
                let overrides = Some(requests::parameters(overrides));
                send!(self, "CreateStackInstances", request.set_parameter_overrides(overrides))
            }
            Call::UpdateInstances { address, overrides } => {
                let request = aimed!(about_set!(self.aws, update_stack_instances, self.set), self.targets(address)?);
                let overrides = overrides.as_ref().map(requests::parameters);
                send!(self, "UpdateStackInstances", request.set_parameter_overrides(overrides))
            }
            Call::DeleteInstances { address, retain_stacks } => {
                let request = aimed!(about_set!(self.aws, delete_stack_instances, self.set), self.targets(address)?);
                send!(self, "DeleteStackInstances", request.retain_stacks(*retain_stacks))
            }
            Call::DetectDrift => {
                send!(self, "DetectStackSetDrift", about_set!(self.aws, detect_stack_set_drift, self.set))
            }
        };
        Ok(present(answered_id).unwrap_or_else(|| self.operation_id.to_owned()))
    }

    /// The last guard against a call that reaches more than was meant.
    fn targets(&self, address: &Address) -> CloudResult<Targets> {
        if requests::is_exact(address) {
            return Ok(address.into());
        }
        let problem = Problem::new(format!("an operation on {} was not sent: its targets are {address:?}", self.set))
            .hint("AWS might take that for every instance; this is a fault in stackfleet, so please report it");
        Err(CloudError { kind: ErrorKind::Refused, problem })
    }

    fn update(&self, access: &Access) -> UpdateStackSetFluentBuilder {
        about_set!(self.aws, update_stack_set, self.set)
            .set_administration_role_arn(access.administration_role_arn.clone())
            .set_execution_role_name(access.execution_role_name.clone())
    }

    async fn new_definition(&self, definition: &DefinitionCall) -> CloudResult<UpdateStackSetFluentBuilder> {
        let (body, url) = self.aws.template_fields(&definition.template).await?;
        Ok(self
            .update(&definition.access)
            // Sent even when empty, so that a capability which is no longer declared goes.
            .set_capabilities(Some(requests::capabilities(&definition.access.capabilities)))
            .set_template_body(body)
            .set_template_url(url)
            .set_use_previous_template((definition.template == TemplateCall::Previous).then_some(true))
            .set_description(definition.description.clone())
            .set_parameters(requests::set_parameters(&definition.parameters))
            .set_tags(definition.tags.as_ref().map(requests::tags))
            .set_permission_model(definition.permission_model.map(requests::permission_model)))
    }

    fn setting_alone(&self, access: &Access) -> UpdateStackSetFluentBuilder {
        let capabilities = requests::unless_empty(requests::capabilities(&access.capabilities));
        self.update(access).use_previous_template(true).set_capabilities(capabilities)
    }

    async fn new_auto_deployment(
        &self,
        call: &AutoDeploymentCall,
        access: &Access,
    ) -> CloudResult<UpdateStackSetFluentBuilder> {
        let may_clear = call.settings.enabled && call.after.is_empty();
        let live = if may_clear { self.aws.describe_set(self.set).await? } else { None };
        let has_dependencies = live.is_some_and(|live| !live.auto_deployment_after.is_empty());
        Ok(self.setting_alone(access).auto_deployment(requests::auto_deployment(call, has_dependencies)))
    }
}
