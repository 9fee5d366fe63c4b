//! The arguments that make up a set's definition.

use std::collections::BTreeMap;
use std::sync::Arc;

use stackfleet_core::diagnostic::Problem;
use stackfleet_core::model::{AutoDeployment, DefinitionSpec, PermissionModel, Role, SetName, TemplateSource};
use stackfleet_template::Template;

use super::values::PARAMETERS;
use crate::plugin::{Diagnostics, Field, Value};
use crate::provider::role_arn;
use crate::session::object_url;

pub const MODELS: [(&str, PermissionModel); 2] =
    [("SELF_MANAGED", PermissionModel::SelfManaged), ("SERVICE_MANAGED", PermissionModel::ServiceManaged)];
pub const ROLES: [&str; 2] = ["administration_role_arn", "execution_role_name"];
const OTHER_ARGUMENTS: [&str; 8] = [
    "template_body",
    "template_url",
    "description",
    "capabilities",
    "tags",
    "permission_model",
    "auto_deployment",
    "managed_execution",
];
const CAPABILITIES: [&str; 3] = ["CAPABILITY_IAM", "CAPABILITY_NAMED_IAM", "CAPABILITY_AUTO_EXPAND"];

pub fn read(resource: &Field, config: &Value, diagnostics: &mut Diagnostics) -> DefinitionSpec {
    let (body, url) = (resource.get("template_body"), resource.get("template_url"));
    body.conflicts_with(&url, diagnostics);
    let body = body.parse_with(parse_template, diagnostics).map(|template| TemplateSource::Body(Arc::new(template)));
    let capability =
        |member: Field| member.one_of(&CAPABILITIES.map(|name| (name, name)), diagnostics).map(String::from);
    let capabilities = resource.get("capabilities").members().filter_map(capability).collect();
    let definition = DefinitionSpec {
        template: body.or(url.parse_with(object_url, diagnostics).map(TemplateSource::Url)).unwrap_or_default(),
        description: resource.get("description").given(),
        parameters: PARAMETERS.read(resource, config, None, diagnostics),
        tags: tags(resource, diagnostics),
        capabilities: Some(capabilities),
        managed_execution: resource.get("managed_execution").blocks().next().map(|block| block.get("active").is_true()),
        ..DefinitionSpec::default()
    };
    let model = resource.get("permission_model");
    match model.one_of(&MODELS, diagnostics).or(model.value.is_null().then_some(PermissionModel::SelfManaged)) {
        Some(PermissionModel::SelfManaged) => self_managed(definition, resource, diagnostics),
        Some(PermissionModel::ServiceManaged) => service_managed(definition, resource, diagnostics),
        None => definition,
    }
}

pub fn parse_template(text: &str) -> Result<Template, Problem> {
    Template::parse(text).map_err(|error| Problem::new(error.to_string()).hint(error.hint))
}

/// A configuration has no `tags_all`, and is only checked.
fn tags(resource: &Field, diagnostics: &mut Diagnostics) -> Option<BTreeMap<String, String>> {
    for (key, tag) in resource.get("tags").entries() {
        if key.to_ascii_lowercase().starts_with("aws:") {
            tag.reject(
                Problem::new("tag keys that start with aws: are reserved for AWS").hint("rename it"),
                diagnostics,
            );
        } else if tag.value.as_str() == Some("") {
            tag.reject(Problem::new("CloudFormation takes no empty tag").hint("give it text, or null"), diagnostics);
        }
    }
    let all = resource.get("tags_all");
    all.value.is_known().then(|| all.text_map())
}

fn self_managed(definition: DefinitionSpec, resource: &Field, diagnostics: &mut Diagnostics) -> DefinitionSpec {
    if let Some(block) = resource.get("auto_deployment").blocks().next() {
        let problem = Problem::new("only a service-managed set has auto_deployment");
        block.reject(problem.hint("add permission_model = \"SERVICE_MANAGED\", or remove the block"), diagnostics);
    }
    let [administration, execution] = ROLES.map(|name| resource.get(name));
    let arn = administration.given().and_then(|text| administration.check(role_arn(&text), diagnostics));
    let role =
        |field: &Field, name: Option<String>| field.value.is_known().then(|| name.map_or(Role::Default, Role::Named));
    DefinitionSpec {
        permission_model: Some(PermissionModel::SelfManaged),
        administration_role_arn: role(&administration, arn),
        execution_role_name: role(&execution, execution.given()),
        ..definition
    }
}

fn service_managed(definition: DefinitionSpec, resource: &Field, diagnostics: &mut Diagnostics) -> DefinitionSpec {
    for role in ROLES.map(|name| resource.get(name)).iter().filter(|role| role.given().is_some()) {
        let problem = Problem::new("a service-managed set takes no role");
        role.reject(problem.hint("remove it: AWS makes the roles of a service-managed set itself"), diagnostics);
    }
    let settings = resource.get("auto_deployment").blocks().next().map(|block| AutoDeployment {
        enabled: block.get("enabled").is_true(),
        retain_stacks_on_account_removal: block.get("retain_stacks_on_account_removal").is_true(),
    });
    DefinitionSpec {
        permission_model: Some(PermissionModel::ServiceManaged),
        auto_deployment: Some(settings.unwrap_or_default()),
        ..definition
    }
}

/// The sets that auto-deployment deploys before this one.
pub fn deployed_first(resource: &Field, diagnostics: &mut Diagnostics) -> Vec<SetName> {
    // An ARN is known only once its set exists, so a plan never rests on one that the same apply is to make.
    let by_arn = |text: &str| match text.starts_with("arn:") {
        true => SetName::from_reference(text),
        false => Err(Problem::new(format!("{text:?} is not the ARN of a stack set")).hint("give that set's `arn`")),
    };
    let block = resource.get("auto_deployment").blocks().next();
    block.map(|block| block.get("depends_on_stack_sets").parse_all_with(by_arn, diagnostics)).unwrap_or_default()
}

/// Reports the definition's arguments on a resource that does not own it.
pub fn refuse(resource: &Field, diagnostics: &mut Diagnostics) {
    let all = OTHER_ARGUMENTS.into_iter().chain(ROLES).chain(PARAMETERS.arguments()).map(|name| resource.get(name));
    for argument in all.filter(|argument| argument.is_set() && !argument.is_empty_list()) {
        let problem = Problem::new("this is part of the definition, which an attached set does not own");
        argument.reject(problem.hint("remove it, or own the definition with ownership = \"shared\""), diagnostics);
    }
}
