//! The set's definition, compared by meaning.

use std::collections::{BTreeMap, BTreeSet};

use stackfleet_template::Template;

use super::input::SetInput;
use super::parameters::ParameterDiff;
use super::versions::{recorded_version, text_version};
use crate::diagnostic::{Problem, some_of};
use crate::model::{
    AutoDeployment, DefinitionSpec, KNOWN_AFTER_APPLY, MAX_INLINE_TEMPLATE_BYTES, ObservedDefinition, PermissionModel,
    Role, SetName, TemplateSource,
};
use crate::plan::{
    Access, AutoDeploymentCall, DefinitionCall, Field, FieldChange, MissingInput, NewSet, SetChange, Setting,
    TemplateCall, Upload,
};
use crate::resolve::{DesiredSet, Precedence, check_template_size, missing_capability};

pub const DEFAULT_ADMINISTRATION_ROLE: &str = "AWSCloudFormationStackSetAdministrationRole";
pub const DEFAULT_EXECUTION_ROLE: &str = "AWSCloudFormationStackSetExecutionRole";

/// How a new definition reaches the cells.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub(super) enum Propagation {
    #[default]
    None,
    /// AWS marks the cells that the call does not reach as OUTDATED, so the rest can follow later.
    Tracked,
    /// AWS marks nothing, so every cell must be reached at once.
    Untracked,
}

#[derive(Default)]
pub(super) struct DefinitionDiff {
    pub changes: Vec<FieldChange>,
    pub propagation: Propagation,
    pub template_changes: bool,
    /// The call has the template, or its address, and does not just name the previous one.
    pub sends_template: bool,
    /// Text that AWS shows garbled is taken to be as declared, unless the ids show that it was other text.
    believes_garbled: bool,
    /// Only that belief keeps the definition from differing, and no id supports it.
    pub has_unproved_text: bool,
    /// The fields other than settings that differ, approved or not.
    pub differing: Vec<Field>,
    pub parameters: ParameterDiff,
    /// Changes that each need a call of their own.
    pub settings: Vec<(SetChange, Result<Setting, Vec<MissingInput>>)>,
    /// As the set has it once the run is done.
    pub auto_deployment: AutoDeployment,
    /// As the set has it now, for the calls that change a setting.
    pub live_access: Access,
    access: Access,
    after: BTreeSet<String>,
    waits_for_dependency: bool,
}

impl DefinitionDiff {
    pub fn new(input: &SetInput<'_>) -> Result<Self, Problem> {
        let nothing = ObservedDefinition::default();
        let live = input.observed.map_or(&nothing, |observed| &observed.definition);
        let mut diff = Self { auto_deployment: live.auto_deployment, ..Self::default() };
        let Some(spec) = input.desired.spec.deployed_definition() else {
            return Ok(diff);
        };
        let template = input.desired.template.as_deref().ok_or_else(|| {
            Problem::new("there is no template to keep: the set does not exist, or AWS returns one that cannot be read")
                .hint("give a template")
        })?;
        if input.observed.is_some() && live.permission_model != input.desired.model {
            return Err(Problem::new(
                "the set exists with the other permission model, which stackfleet does not change",
            )
            .hint("declare the permission_model that it has, or destroy the set and apply again"));
        }
        let text = text_version(input.desired);
        let recorded_text = text.and_then(|(tag, _)| Some((tag, recorded_version(input, tag)?)));
        diff.believes_garbled =
            recorded_text.map_or(!input.options.forced.resend_hidden, |recorded| Some(recorded) == text);
        diff.compare_template(input, template);
        diff.parameters = ParameterDiff::new(input, template, diff.template_changes, diff.believes_garbled)?;
        diff.parameters.versions_before.extend(recorded_text);
        diff.parameters.versions_after.extend(text);
        diff.changes.append(&mut diff.parameters.changes);
        let of_template_and_parameters = diff.changes.len();
        diff.compare_labels(spec, live);
        if text.is_some() && recorded_text.is_none() && diff.changes.is_empty() {
            let mut as_shown = Self::default();
            as_shown.compare_template(input, template);
            as_shown.compare_labels(spec, live);
            diff.has_unproved_text =
                !as_shown.changes.is_empty() || !ParameterDiff::new(input, template, false, false)?.changes.is_empty();
        }
        diff.compare_access(input, spec, live);
        if let (false, Some(needed)) =
            (diff.changes.is_empty(), template.missing_capabilities(&diff.access.capabilities).first())
        {
            return Err(missing_capability(needed));
        }
        // If a hidden value turns out to be the same, AWS marks nothing, and a change of tags beside it would be lost.
        let is_sure = diff.template_changes || diff.parameters.changes_visible_value;
        let tracked = of_template_and_parameters > 0 && (is_sure || diff.changes.len() == of_template_and_parameters);
        diff.propagation = match (tracked, diff.changes.is_empty()) {
            (true, _) => Propagation::Tracked,
            (false, false) => Propagation::Untracked,
            (false, true) => Propagation::None,
        };
        // Under a transform, the previous template is the one that it made, with the old values already put in.
        let can_send = check_template_size(&input.desired.spec, input.admin).is_ok();
        let is_declared = !matches!(spec.template, TemplateSource::Previous);
        diff.sends_template = diff.template_changes
            || (template.uses_transform()
                && is_declared
                && !diff.changes.is_empty()
                && (of_template_and_parameters > 0 || can_send));
        diff.differing = diff.changes.iter().map(|change| change.field.clone()).collect();
        diff.compare_settings(input, spec, live);
        if input.observed.is_some() {
            diff.changes.retain(|change| input.allows(change.field.changed_by()));
            diff.settings.retain(|(change, _)| input.allows(*change));
        }
        if input.observed.is_none() || !input.allows(SetChange::Definition) {
            diff.propagation = Propagation::None;
        }
        Ok(diff)
    }

    fn note(&mut self, field: Field, old: Option<impl ToString>, new: Option<impl ToString>) {
        let (old, new) = (old.map(|old| old.to_string()), new.map(|new| new.to_string()));
        if old != new {
            self.changes.push(FieldChange { field, old, new });
        }
    }

    fn compare_template(&mut self, input: &SetInput<'_>, template: &Template) {
        let summary = match input.observed.map(|observed| (&observed.template, &observed.definition.template_body)) {
            None => "new".to_owned(),
            Some((old, body)) if !self.believes_garbled && is_garbled_echo(template, old.as_deref(), body) => {
                "changes text that is not ASCII".to_owned()
            }
            Some((Some(old), _)) if template.matches_echo(old) => return,
            Some((None, body)) if template.matches_echo_text(body) => return,
            Some((Some(old), _)) => format!("changes in {}", template.changed_sections(old).join(", ")),
            Some((None, _)) => "replaces one that cannot be read".to_owned(),
        };
        self.template_changes = true;
        self.note(Field::Template, None::<&str>, Some(summary));
    }

    fn compare_labels(&mut self, spec: &DefinitionSpec, live: &ObservedDefinition) {
        let believes_garbled = self.believes_garbled;
        let is_echo = |sent: Option<&String>, shown: Option<&String>| {
            sent.zip(shown)
                .is_some_and(|(sent, shown)| believes_garbled && stackfleet_template::text_may_echo_as(sent, shown))
        };
        if spec.description.is_some() && !is_echo(spec.description.as_ref(), live.description.as_ref()) {
            self.note(Field::Description, live.description.as_ref(), spec.description.as_ref());
        }
        if let Some(tags) = &spec.tags {
            // Nobody but AWS can set or remove a tag under `aws:`.
            let keys: BTreeSet<&String> =
                tags.keys().chain(live.tags.keys()).filter(|key| !key.starts_with("aws:")).collect();
            let is_echoed = |key: &&String| {
                let mut pairs = tags.iter().flat_map(|sent| live.tags.iter().map(move |shown| (sent, shown)));
                pairs.any(|((sent_key, sent), (shown_key, shown))| {
                    [sent_key, shown_key].contains(key)
                        && is_echo(Some(sent_key), Some(shown_key))
                        && is_echo(Some(sent), Some(shown))
                })
            };
            for key in keys.into_iter().filter(|key| !is_echoed(key)) {
                self.note(Field::Tag(key.clone()), live.tags.get(key), tags.get(key));
            }
        }
    }

    fn compare_access(&mut self, input: &SetInput<'_>, spec: &DefinitionSpec, live: &ObservedDefinition) {
        let listed = |set: &BTreeSet<String>| (!set.is_empty()).then(|| Vec::from_iter(set.clone()).join(", "));
        self.live_access.capabilities = live.capabilities.clone();
        self.access.capabilities = spec.capabilities.clone().unwrap_or_else(|| live.capabilities.clone());
        self.note(Field::Capabilities, listed(&live.capabilities), listed(&self.access.capabilities));
        // A service-managed set reports roles of AWS's own, which are neither compared nor sent.
        if input.desired.model == PermissionModel::ServiceManaged {
            return;
        }
        let (partition, account) = (&input.identity.partition, input.identity.account);
        let default = format!("arn:{partition}:iam::{account}:role/{DEFAULT_ADMINISTRATION_ROLE}");
        (self.live_access.administration_role_arn, self.access.administration_role_arn) = self.compare_role(
            Field::AdministrationRoleArn,
            &default,
            &spec.administration_role_arn,
            &live.administration_role_arn,
        );
        (self.live_access.execution_role_name, self.access.execution_role_name) = self.compare_role(
            Field::ExecutionRoleName,
            DEFAULT_EXECUTION_ROLE,
            &spec.execution_role_name,
            &live.execution_role_name,
        );
    }

    /// What to send to keep the role, and what to send to have it as declared. A default is sent only to return to it.
    fn compare_role(
        &mut self,
        field: Field,
        default: &str,
        wanted: &Option<Role>,
        live: &Option<String>,
    ) -> (Option<String>, Option<String>) {
        let live = live.as_deref().filter(|live| !live.is_empty()).unwrap_or(default);
        let wanted = match wanted {
            None => live,
            Some(Role::Default) => default,
            Some(Role::Named(name)) => name,
        };
        self.note(field, Some(live), Some(wanted));
        ((live != default).then(|| live.to_owned()), (wanted != default || live != default).then(|| wanted.to_owned()))
    }

    fn compare_settings(&mut self, input: &SetInput<'_>, spec: &DefinitionSpec, live: &ObservedDefinition) {
        if let Some(active) = spec.managed_execution.filter(|active| *active != live.managed_execution) {
            self.note(Field::ManagedExecution, Some(live.managed_execution), Some(active));
            self.settings.push((SetChange::ManagedExecution, Ok(Setting::ManagedExecution(active))));
        }
        let Some(mut wanted) = spec.auto_deployment.filter(|_| input.desired.model == PermissionModel::ServiceManaged)
        else {
            return;
        };
        wanted.retain_stacks_on_account_removal &= wanted.enabled;
        self.auto_deployment = wanted;
        let noted = self.changes.len();
        self.note(Field::AutoDeploymentEnabled, Some(live.auto_deployment.enabled), Some(wanted.enabled));
        if wanted.enabled {
            self.note(
                Field::AutoDeploymentRetainsStacks,
                Some(live.auto_deployment.retain_stacks_on_account_removal),
                Some(wanted.retain_stacks_on_account_removal),
            );
            self.compare_precedence(&input.desired.auto_deploy_after, &live.auto_deployment_after);
        }
        if self.changes.len() > noted {
            self.settings.push((SetChange::AutoDeployment, self.auto_deployment_call().map(Setting::AutoDeployment)));
        }
    }

    /// Entries for sets that the request does not declare are someone else's, and stay.
    fn compare_precedence(&mut self, declared: &BTreeMap<SetName, Precedence>, live: &BTreeSet<String>) {
        let is_foreign =
            |arn: &&String| SetName::from_reference(arn).map_or(true, |name| !declared.contains_key(&name));
        self.after = live.iter().filter(is_foreign).cloned().collect();
        let mut shown = Vec::from_iter(self.after.clone());
        for (name, precedence) in declared {
            match precedence {
                Precedence::Unrelated => continue,
                Precedence::After(arn) => drop(self.after.insert(arn.clone())),
                Precedence::Pending => self.waits_for_dependency = true,
            }
            shown.push(if let Precedence::After(arn) = precedence {
                arn.clone()
            } else {
                format!("{name} {KNOWN_AFTER_APPLY}")
            });
        }
        if self.waits_for_dependency || self.after != *live {
            let listed = |arns: Vec<String>| (!arns.is_empty()).then(|| arns.join(", "));
            self.note(Field::AutoDeploymentOrder, listed(Vec::from_iter(live.clone())), listed(shown));
        }
    }

    fn auto_deployment_call(&self) -> Result<AutoDeploymentCall, Vec<MissingInput>> {
        if self.waits_for_dependency {
            return Err(vec![MissingInput::Dependency]);
        }
        Ok(AutoDeploymentCall { settings: self.auto_deployment, after: self.after.clone() })
    }

    pub fn call(&self, input: &SetInput<'_>) -> Result<DefinitionCall, Vec<MissingInput>> {
        let spec = input.desired.spec.ownership.definition.as_ref();
        let template = match (spec.map(|spec| &spec.template), &input.desired.template) {
            _ if !self.sends_template => TemplateCall::Previous,
            // Otherwise the text that was read and shown goes inline, whatever the address holds by then.
            (Some(TemplateSource::Url(url)), Some(template))
                if template.body().len() > MAX_INLINE_TEMPLATE_BYTES && input.admin.template_bucket.is_none() =>
            {
                TemplateCall::Url(url.clone())
            }
            (_, Some(template)) => TemplateCall::Body(template.shared_body()),
            (_, None) => TemplateCall::Previous,
        };
        // AWS may clear a description that is left out, so it is sent back, unless it may be a garbled echo.
        let live_description =
            || input.observed?.definition.description.clone().filter(|text| !text.is_empty() && !text.contains('?'));
        Ok(DefinitionCall {
            template,
            description: spec.and_then(|spec| spec.description.clone()).or_else(live_description),
            parameters: self.parameters.arguments.clone().finish()?,
            tags: spec.and_then(|spec| spec.tags.clone()),
            permission_model: input.observed.is_none().then_some(input.desired.model),
            access: self.access.clone(),
        })
    }

    /// Where the template must be put, if it is sent and is too large to go inline.
    pub fn upload(&self, input: &SetInput<'_>) -> Option<Upload> {
        let is_sent = self.sends_template && (self.propagation != Propagation::None || input.observed.is_none());
        let template = input.desired.template.as_ref()?;
        let bucket = input
            .admin
            .template_bucket
            .clone()
            .filter(|_| is_sent && template.body().len() > MAX_INLINE_TEMPLATE_BYTES)?;
        Some(Upload { bucket, key: template.object_key() })
    }

    /// Whether an operation that keeps overrides may put its id on every cell.
    pub fn may_reach_every_cell(&self) -> bool {
        self.propagation != Propagation::None
            || self.settings.iter().any(|(change, _)| *change == SetChange::ManagedExecution)
    }

    /// How many sets auto-deployment is to come after, if the run sends that list.
    pub fn sent_dependencies(&self, desired: &DesiredSet) -> usize {
        let pending = desired.auto_deploy_after.values().filter(|it| **it == Precedence::Pending).count();
        let is_sent = self.changes.iter().any(|change| change.field == Field::AutoDeploymentOrder);
        if is_sent { self.after.len() + pending } else { 0 }
    }

    pub fn new_set(&self, input: &SetInput<'_>) -> Result<NewSet, Vec<MissingInput>> {
        let is_service_managed = input.desired.model == PermissionModel::ServiceManaged;
        Ok(NewSet {
            definition: self.call(input)?,
            managed_execution: input.desired.spec.ownership.definition.as_ref().and_then(|spec| spec.managed_execution),
            auto_deployment: is_service_managed.then(|| self.auto_deployment_call()).transpose()?,
        })
    }

    /// Such as `template, parameters.Level`.
    pub fn summary(&self, made_by: SetChange) -> String {
        some_of(self.changes.iter().map(|change| &change.field).filter(|field| field.changed_by() == made_by))
    }
}

/// `old` is `template` itself where AWS's copy is too garbled to be read.
fn is_garbled_echo(template: &Template, old: Option<&Template>, body: &str) -> bool {
    match old.filter(|old| old.body() == body) {
        Some(old) => template.may_hide_edit(old),
        None => template.body() != body && template.matches_echo_text(body),
    }
}
