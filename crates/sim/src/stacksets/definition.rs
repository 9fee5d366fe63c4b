//! Reading a set's template, parameters, tags, capabilities and roles from a request, and overrides too.

use std::collections::BTreeMap;
use std::sync::Arc;

use super::exactly_one;
use super::model::{Definition, MASK, StackSet, Values};
use super::operation::NewOverrides;
use crate::error::{ApiError, Result};
use crate::ids::{self, AccountId};
use crate::template::Template;
use crate::wire::Input;
use crate::world::World;

const MAX_BODY_BYTES: usize = 51_200;
const MAX_URL_BYTES: usize = 1_048_576;
const MAX_TAGS: usize = 50;
const CAPABILITIES: [&str; 3] = ["CAPABILITY_IAM", "CAPABILITY_NAMED_IAM", "CAPABILITY_AUTO_EXPAND"];
pub(crate) const DEFAULT_EXECUTION_ROLE: &str = "AWSCloudFormationStackSetExecutionRole";

/// What a request's definition is read against.
pub struct Basis<'a> {
    pub owner: AccountId,
    pub region: &'a str,
    pub service_managed: bool,
    pub has_custom_execution_role: bool,
    pub previous: Option<&'a Definition>,
    /// The call is about AutoDeployment or ManagedExecution, so it need not repeat parameters and capabilities.
    pub settings_only: bool,
}

pub fn names_custom_execution_role(input: Input) -> bool {
    input.has("ExecutionRoleTemplateBody") || input.has("ExecutionRoleTemplateUrl")
}

impl World {
    pub(super) fn read_definition(&self, input: Input, basis: &Basis) -> Result<Definition> {
        let text = self.read_template(input, basis.previous)?;
        let template = Template::parse_with(&text, self.behaviour.converts_bare_defaults)?;
        if basis.service_managed
            && !basis.has_custom_execution_role
            && (template.has_macros() || template.has_nested_stacks())
        {
            return Err(ApiError::validation(
                "Templates with transforms or nested stacks are not supported by SERVICE_MANAGED StackSets",
            ));
        }
        if basis.previous.is_none_or(|previous| previous.template != text) {
            template.validate(basis.region, |kind| self.state.types.contains_key(kind))?;
        }
        let (administration_role_arn, execution_role_name) = self.read_roles(input, basis)?;
        let hidden = template.parameters().into_iter().filter(|(_, parameter)| parameter.is_hidden());
        let parameters = self.read_parameters(input, &template, basis)?;
        let keeps_old_values = self.behaviour.previous_template_keeps_old_values
            && input.flag("UsePreviousTemplate") == Some(true)
            && template.uses_language_extensions();
        let old_values = basis.previous.filter(|_| keeps_old_values).map(|old| old.effective(&Values::new()));
        Ok(Definition {
            built_in: old_values.filter(|old| *old != parameters),
            parameters,
            hidden: hidden.map(|(name, _)| name.to_owned()).collect(),
            tags: read_tags(input)?.or_else(|| basis.previous.map(|old| old.tags.clone())).unwrap_or_default(),
            capabilities: read_capabilities(input, &template, basis)?,
            administration_role_arn,
            execution_role_name,
            template: text,
        })
    }

    pub(super) fn read_template(&self, input: Input, previous: Option<&Definition>) -> Result<Arc<str>> {
        let previous = previous.filter(|_| input.flag("UsePreviousTemplate") == Some(true));
        match (input.text("TemplateBody"), input.text("TemplateURL"), previous) {
            (Some(body), None, None) if body.len() > MAX_BODY_BYTES => {
                let rule = format!("have length less than or equal to {MAX_BODY_BYTES}");
                Err(ApiError::constraint("...", "templateBody", &rule))
            }
            (Some(body), None, None) => Ok(body.into()),
            (None, Some(url), None) => match self.state.s3.read_url("TemplateURL", url)? {
                text if text.len() > MAX_URL_BYTES => {
                    Err(ApiError::validation(format!("Template may not exceed {MAX_URL_BYTES} bytes in size.")))
                }
                text => Ok(text.into()),
            },
            (None, None, Some(previous)) => Ok(previous.template.clone()),
            _ => Err(exactly_one("TemplateBody", "TemplateUrl")),
        }
    }

    fn read_parameters(&self, input: Input, template: &Template, basis: &Basis) -> Result<Values> {
        let given = self.read_values(input, "Parameters", template)?;
        let keeps_all = given.is_none() && (basis.settings_only || self.behaviour.omitted_parameters_are_kept);
        let given = given.unwrap_or_default();
        let (mut values, mut missing) = (Values::new(), Vec::new());
        for (name, parameter) in template.parameters() {
            let previous = basis.previous.and_then(|old| old.parameters.get(name)).map(String::as_str);
            let value = match given.get(name) {
                Some(Some(value)) => Some(value.as_str()),
                Some(None) => Some(previous.ok_or_else(|| no_previous_value(name))?),
                None => previous.filter(|_| keeps_all).or(parameter.default()),
            };
            // A value that was sent has been checked. A default that was respelt would not be among its AllowedValues.
            let is_checked = matches!(given.get(name), Some(Some(_))) || self.behaviour.converts_bare_defaults;
            value.filter(|value| !is_checked && *value != MASK).map_or(Ok(()), |value| parameter.check(name, value))?;
            match value {
                Some(value) => drop(values.insert(name.to_owned(), self.storable(value, parameter.is_hidden()))),
                None => missing.push(name),
            }
        }
        if missing.is_empty() {
            return Ok(values);
        }
        Err(ApiError::validation(format!("Parameters: [{}] must have values", missing.join(", "))))
    }

    pub(super) fn read_overrides(&self, input: Input, set: &StackSet) -> Result<Option<NewOverrides>> {
        if !input.has("ParameterOverrides") {
            return Ok(None);
        }
        let template = Template::parse(&set.definition().template)?;
        let (mut values, mut overrides) = (Values::new(), NewOverrides::default());
        for (name, value) in self.read_values(input, "ParameterOverrides", &template)?.unwrap_or_default() {
            let hidden = set.definition().hidden.contains(&name);
            match value {
                Some(value) => drop(values.insert(name, self.storable(&value, hidden))),
                None => drop(overrides.use_previous.insert(name)),
            }
        }
        Ok(Some(NewOverrides { values: Arc::new(values), ..overrides }))
    }

    /// A sandbox is written to disk, so it forgets a secret as soon as it has checked it.
    fn storable(&self, value: &str, hidden: bool) -> String {
        if hidden && self.store.is_some() { MASK } else { value }.to_owned()
    }

    /// A value of `None` stands for UsePreviousValue.
    fn read_values(
        &self,
        input: Input,
        field: &str,
        template: &Template,
    ) -> Result<Option<BTreeMap<String, Option<String>>>> {
        let Some(entries) = input.list(field) else { return Ok(None) };
        let declared = template.parameters();
        let (mut values, mut unknown) = (BTreeMap::new(), Vec::new());
        for entry in entries {
            let name = entry.required("ParameterKey")?;
            let value = entry.text("ParameterValue");
            if value.is_some() == (entry.flag("UsePreviousValue") == Some(true)) {
                return Err(ApiError::validation(format!(
                    "Invalid input for parameter key {name}. Need to specify either usePreviousValue as true or a \
                     value for the parameter"
                )));
            }
            match (declared.get(name), value) {
                (Some(parameter), Some(value)) => parameter.check(name, value)?,
                (Some(_), None) => {}
                (None, _) => unknown.push(name),
            }
            if values.insert(name.to_owned(), value.map(str::to_owned)).is_some() {
                return Err(ApiError::validation(format!("Parameter {name} is given more than once")));
            }
        }
        if unknown.is_empty() {
            return Ok(Some(values));
        }
        Err(ApiError::validation(format!("Parameters: [{}] do not exist in the template", unknown.join(", "))))
    }

    fn read_roles(&self, input: Input, basis: &Basis) -> Result<(String, String)> {
        let (administration, execution) = (input.text("AdministrationRoleARN"), input.text("ExecutionRoleName"));
        let roles = format!("arn:{}:iam::{}:role", ids::partition_of(basis.region), basis.owner);
        if basis.service_managed {
            if administration.is_some() || (execution.is_some() && !basis.has_custom_execution_role) {
                return Err(ApiError::validation(
                    "AdministrationRoleARN and ExecutionRoleName are not supported by SERVICE_MANAGED StackSets",
                ));
            }
            let path = "aws-service-role/stacksets.cloudformation.amazonaws.com";
            let linked = format!("{roles}/{path}/AWSServiceRoleForCloudFormationStackSetsOrgAdmin");
            let generated =
                format!("stacksets-exec-{}", ids::uuid(ids::hash(&self.state.organization.id)).replace('-', ""));
            return Ok((linked, execution.map_or(generated, str::to_owned)));
        }
        if let Some(arn) = administration {
            check_length("administrationRoleARN", arn, 20, 2_048)?;
        }
        if let Some(name) = execution {
            check_length("executionRoleName", name, 1, 64)?;
        }
        let earlier = basis.previous.map(|old| old.execution_role_name.as_str());
        let earlier = earlier.filter(|name| !name.starts_with("stacksets-exec-"));
        Ok((
            administration
                .map_or_else(|| format!("{roles}/AWSCloudFormationStackSetAdministrationRole"), str::to_owned),
            execution.or(earlier).unwrap_or(DEFAULT_EXECUTION_ROLE).to_owned(),
        ))
    }
}

fn no_previous_value(name: &str) -> ApiError {
    ApiError::validation(format!(
        "Invalid input for parameter key {name}. Cannot specify usePreviousValue as true for a parameter key not in \
         the previous template"
    ))
}

pub fn check_length(field: &str, text: &str, least: usize, most: usize) -> Result<()> {
    match text.chars().count() {
        length if length < least => {
            Err(ApiError::constraint(text, field, &format!("have length greater than or equal to {least}")))
        }
        length if length > most => {
            Err(ApiError::constraint(text, field, &format!("have length less than or equal to {most}")))
        }
        _ => Ok(()),
    }
}

fn read_tags(input: Input) -> Result<Option<Values>> {
    let Some(tags) = input.list("Tags") else { return Ok(None) };
    if tags.len() > MAX_TAGS {
        return Err(ApiError::constraint("[...]", "tags", &format!("have length less than or equal to {MAX_TAGS}")));
    }
    let tag = |tag: Input| {
        let (key, value) = (tag.required("Key")?, tag.required("Value")?);
        check_length("tags.member.key", key, 1, 128)?;
        check_length("tags.member.value", value, 1, 256)?;
        Ok((key.to_owned(), value.to_owned()))
    };
    tags.into_iter().map(tag).collect::<Result<_>>().map(Some)
}

fn read_capabilities(input: Input, template: &Template, basis: &Basis) -> Result<Vec<String>> {
    let given: Vec<String> = match (input.texts("Capabilities"), basis.previous) {
        (None, Some(previous)) if basis.settings_only => previous.capabilities.clone(),
        (given, _) => given.into_iter().flatten().map(str::to_owned).collect(),
    };
    if let Some(unknown) = given.iter().find(|name| !CAPABILITIES.contains(&name.as_str())) {
        let rule = format!("satisfy enum value set: [{}]", CAPABILITIES.join(", "));
        return Err(ApiError::constraint(unknown, "capabilities", &rule));
    }
    let covers = |name: &str, needed: &str| name == needed || (name, needed) == (CAPABILITIES[1], CAPABILITIES[0]);
    let mut missing = template.capabilities();
    missing.retain(|needed| !given.iter().any(|name| covers(name, needed)));
    if missing.is_empty() {
        return Ok(given);
    }
    Err(ApiError::new("InsufficientCapabilitiesException", format!("Requires capabilities : [{}]", missing.join(", "))))
}
