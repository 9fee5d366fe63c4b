//! Creating, updating and deleting a set.

use serde_json::{Value, json};

use super::definition::{Basis, check_length, names_custom_execution_role};
use super::model::{AutoDeployment, StackSet};
use super::operation::{Order, Work};
use super::schedule::{Request, busy};
use super::targets::Verb;
use super::{is_delegated, self_managed_as_delegate};
use crate::error::{ApiError, Result};
use crate::ids;
use crate::ids::is_word;
use crate::wire::Input;
use crate::world::{Caller, World};

const MAX_DEPENDENCIES: usize = 10;

impl World {
    pub(super) fn create_set(&mut self, caller: Caller, input: Input) -> Result<Value> {
        let (owner, name) = (self.owner(caller, input)?, input.required("StackSetName")?);
        check_length("stackSetName", name, 1, 128)?;
        if !name.starts_with(|first: char| first.is_ascii_alphabetic()) || !is_word(name) {
            let rule = "satisfy regular expression pattern: [a-zA-Z][-a-zA-Z0-9]*";
            return Err(ApiError::constraint(name, "stackSetName", rule));
        }
        let service_managed = self.read_permission_model(caller, input)?.unwrap_or(false);
        if is_delegated(input) && !service_managed {
            return Err(self_managed_as_delegate());
        }
        let client_token = input.text("ClientRequestToken").map(str::to_owned);
        let mut neighbours = self.state.sets.iter().filter(|set| !set.deleted && set.is_at(owner, caller.region));
        if let Some(taken) = neighbours.clone().find(|set| set.name == name) {
            return repeated_create(taken, client_token);
        }
        if self.quotas.sets.checked_sub(1).is_none_or(|last| neighbours.nth(last).is_some()) {
            let message = format!("You have reached the limit of {} stack sets", self.quotas.sets);
            return Err(ApiError::new("LimitExceededException", message));
        }
        let auto_deployment = self.read_auto_deployment(input, service_managed, None)?;
        let has_custom_execution_role = names_custom_execution_role(input);
        let basis = Basis {
            owner,
            region: caller.region,
            service_managed,
            has_custom_execution_role,
            previous: None,
            settings_only: false,
        };
        let (definition, description) = (self.read_definition(input, &basis)?, read_description(input)?);
        let id = format!("{name}:{}", ids::uuid(self.state.next_serial()));
        self.state.sets.push(StackSet {
            name: name.to_owned(),
            id: id.clone(),
            owner,
            region: caller.region.into(),
            deleted: false,
            client_token,
            description,
            service_managed,
            auto_deployment,
            managed_execution: read_managed_execution(input).unwrap_or(false),
            has_custom_execution_role,
            definitions: vec![definition],
            current: 0,
            cells: Default::default(),
            targets: Default::default(),
            retained: Vec::new(),
            operations: Vec::new(),
            unfinished: Vec::new(),
            cell_time: None,
            recent_changes: Default::default(),
        });
        Ok(json!({"StackSetId": id}))
    }

    pub(super) fn delete_set(&mut self, caller: Caller, input: Input) -> Result<Value> {
        let index = self.find_set(caller, input)?;
        let set = &mut self.state.sets[index];
        if !set.unfinished.is_empty() {
            return Err(busy(set));
        }
        if set.cell_count() > 0 {
            return Err(ApiError::new("StackSetNotEmptyException", "StackSet is not empty"));
        }
        set.deleted = true;
        set.targets.clear();
        Ok(json!({}))
    }

    pub(super) fn update_set(&mut self, request: &Request) -> Result<Order> {
        let Request { caller, input, .. } = *request;
        let set = &self.state.sets[request.set];
        let sends_content = ["TemplateBody", "TemplateURL", "Parameters"].iter().any(|key| input.has(key));
        let managed_execution = read_managed_execution(input).unwrap_or(set.managed_execution);
        let changes_execution = managed_execution != set.managed_execution;
        if changes_execution && sends_content {
            let message = "Cannot update ManagedExecution while updating StackSet Template or Parameters";
            return Err(ApiError::new("InvalidOperationException", message));
        }
        if changes_execution && !set.unfinished.is_empty() {
            let message = "Cannot update ManagedExecution while operations are running or queued";
            return Err(ApiError::new("InvalidOperationException", message));
        }
        let service_managed = self.read_permission_model(caller, input)?.unwrap_or(set.service_managed);
        if service_managed != set.service_managed && set.cell_count() > 0 {
            return Err(ApiError::validation("PermissionModel cannot be modified while the StackSet has instances"));
        }
        if input.has("AutoDeployment") && (input.has("DeploymentTargets") || input.has("Regions")) {
            return Err(ApiError::validation("AutoDeployment cannot be specified with DeploymentTargets or Regions"));
        }
        let auto_deployment = self.read_auto_deployment(input, service_managed, Some(set))?;
        let targeted = self.is_targeted(input)?;
        let basis = Basis {
            owner: set.owner,
            region: caller.region,
            service_managed,
            has_custom_execution_role: set.has_custom_execution_role || names_custom_execution_role(input),
            previous: set.definitions.last(),
            settings_only: (input.has("AutoDeployment") || input.has("ManagedExecution"))
                && !sends_content
                && !targeted,
        };
        let definition = self.read_definition(input, &basis)?;
        let kept_description = set.description.clone().filter(|_| !self.behaviour.omitted_description_is_cleared);
        let description = read_description(input)?.or(kept_description);

        let differs = basis.previous != Some(&definition);
        let content_differs = basis
            .previous
            .is_none_or(|old| old.template != definition.template || old.parameters != definition.parameters);
        let marks_outdated = (sends_content && (content_differs || self.behaviour.identical_definition_marks_outdated))
            || (differs && self.behaviour.tag_change_marks_outdated);
        let deploys =
            !basis.settings_only || differs || (changes_execution && self.behaviour.managed_execution_change_deploys);
        let (reach, targets) = match (targeted, deploys) {
            (true, _) => self.read_targets(request, Verb::UpdateSet)?,
            (false, true) => (set.operable_cells(), None),
            (false, false) => (Vec::new(), None),
        };
        self.check_limits(request, &reach)?;

        let has_custom_execution_role = basis.has_custom_execution_role;
        let set = &mut self.state.sets[request.set];
        if differs {
            set.definitions.push(definition);
        }
        let definition = set.definitions.len() - 1;
        if self.behaviour.queued_update_is_visible {
            set.current = definition;
        }
        if !service_managed {
            set.targets.clear();
        }
        (set.description, set.auto_deployment) = (description, auto_deployment);
        (set.service_managed, set.managed_execution) = (service_managed, managed_execution);
        set.has_custom_execution_role = has_custom_execution_role;
        Ok(Order {
            work: Work::UpdateSet { definition, marks_outdated, everywhere: deploys && !targeted },
            reach,
            targets,
        })
    }

    fn is_targeted(&self, input: Input) -> Result<bool> {
        let is_filled = |input: Input, key: &str| input.list(key).is_some_and(|items| !items.is_empty());
        let has_targets = input.child("DeploymentTargets").is_some_and(|targets| {
            is_filled(targets, "Accounts") || is_filled(targets, "OrganizationalUnitIds") || targets.has("AccountsUrl")
        });
        let is_mentioned = ["Accounts", "Regions", "DeploymentTargets"].iter().any(|key| input.has(key));
        match (has_targets || is_filled(input, "Accounts"), is_filled(input, "Regions")) {
            (true, true) => Ok(true),
            (false, false) if !is_mentioned || self.behaviour.empty_targets_mean_all => Ok(false),
            _ => Err(ApiError::validation("Regions must be specified together with Accounts or DeploymentTargets")),
        }
    }

    /// Whether the request asks for SERVICE_MANAGED, if it says.
    fn read_permission_model(&self, caller: Caller, input: Input) -> Result<Option<bool>> {
        let model = input.choice("PermissionModel", &["SERVICE_MANAGED", "SELF_MANAGED"])?;
        if model == Some("SERVICE_MANAGED") {
            self.check_management(self.owner(caller, input)?)?;
            self.check_trusted_access()?;
        }
        Ok(model.map(|model| model == "SERVICE_MANAGED"))
    }

    fn read_auto_deployment(
        &self,
        input: Input,
        service_managed: bool,
        set: Option<&StackSet>,
    ) -> Result<Option<AutoDeployment>> {
        let input = match (input.child("AutoDeployment"), service_managed) {
            (Some(input), true) => input,
            (Some(_), false) => return Err(ApiError::validation("AutoDeployment is not supported")),
            (None, false) => return Ok(None),
            (None, true) => {
                let kept = set.and_then(|set| set.auto_deployment.clone());
                return kept.map(Some).ok_or_else(|| ApiError::validation("AutoDeployment is required"));
            }
        };
        let enabled = input.flag("Enabled").unwrap_or(false);
        let retain = input.flag("RetainStacksOnAccountRemoval");
        if !enabled && retain.is_some() {
            let message = "RetainStacksOnAccountRemoval can be specified only when AutoDeployment is enabled";
            return Err(ApiError::validation(message));
        }
        let mut depends_on: Vec<String> = input.texts("DependsOn").into_iter().flatten().map(str::to_owned).collect();
        self.check_dependencies(&depends_on, set)?;
        if enabled && !input.has("DependsOn") && self.behaviour.omitted_depends_on_is_kept {
            depends_on.extend(set.iter().flat_map(|set| &set.auto_deployment).flat_map(|old| old.depends_on.clone()));
        }
        Ok(Some(AutoDeployment { enabled, retain_stacks_on_account_removal: retain, depends_on }))
    }

    fn check_dependencies(&self, arns: &[String], dependent: Option<&StackSet>) -> Result<()> {
        if arns.len() > MAX_DEPENDENCIES {
            return Err(ApiError::validation(format!("DependsOn can name at most {MAX_DEPENDENCIES} StackSets")));
        }
        let find = |arn: &String| self.state.sets.iter().find(|set| !set.deleted && set.arn() == *arn);
        if let Some(unknown) = arns.iter().find(|arn| find(arn).is_none()) {
            return Err(ApiError::validation(format!("DependsOn names {unknown}, which is not the ARN of a StackSet")));
        }
        let (mut seen, mut next) = (std::collections::BTreeSet::new(), arns.iter().collect::<Vec<_>>());
        while let Some(arn) = next.pop() {
            if seen.insert(arn) {
                next.extend(find(arn).iter().flat_map(|set| &set.auto_deployment).flat_map(|auto| &auto.depends_on));
            }
        }
        match dependent {
            Some(set) if seen.contains(&set.arn()) => Err(ApiError::validation("DependsOn would form a cycle")),
            _ => Ok(()),
        }
    }
}

fn repeated_create(taken: &StackSet, client_token: Option<String>) -> Result<Value> {
    if client_token.is_none() || client_token != taken.client_token {
        Err(ApiError::new("NameAlreadyExistsException", format!("StackSet {} already exists", taken.name)))
    } else if taken.definitions.len() > 1 {
        Err(ApiError::new(
            "CreatedButModifiedException",
            format!("StackSet {} exists, but has been changed", taken.name),
        ))
    } else {
        Ok(json!({"StackSetId": taken.id}))
    }
}

fn read_managed_execution(input: Input) -> Option<bool> {
    input.child("ManagedExecution")?.flag("Active")
}

fn read_description(input: Input) -> Result<Option<String>> {
    let check = |text: &str| check_length("description", text, 1, 1_024).map(|()| text.to_owned());
    input.text("Description").map(check).transpose()
}
