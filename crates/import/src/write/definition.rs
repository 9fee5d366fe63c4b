//! Writes the parts of a set's definition that are taken from AWS as they are.

use stackfleet_core::model::{AccountId, ObservedDefinition, PermissionModel};
use stackfleet_core::planner::{DEFAULT_ADMINISTRATION_ROLE, DEFAULT_EXECUTION_ROLE};

use super::Imported;
use super::yaml::{Yaml, scalar};
use crate::live::LiveSet;

/// Gives the path of its copy.
pub fn write_live_template(yaml: &mut Yaml, imported: &mut Imported, set: &LiveSet) -> String {
    let body = &set.observed.definition.template_body;
    let extension = if body.trim_start().starts_with('{') { "json" } else { "yaml" };
    let path = format!("templates/{}.{extension}", set.name);
    yaml.entry(2, "template", &path);
    if set.observed.template.is_none() {
        imported
            .note(&set.name, format!("AWS returned a template that cannot be read: replace {path} with your own copy"));
    } else if body.contains("??") {
        imported.note(
            &set.name,
            format!("AWS returns non-ASCII text as question marks: compare {path} with your own copy"),
        );
    }
    imported.templates.push((path.clone(), body.clone()));
    path
}

/// From the description to the capabilities. `account` is the administrator's.
pub fn write_settings(yaml: &mut Yaml, definition: &ObservedDefinition, account: AccountId) {
    if let Some(description) = definition.description.as_deref().filter(|text| !text.is_empty()) {
        yaml.entry(2, "description", description);
    }
    if definition.permission_model == PermissionModel::ServiceManaged {
        yaml.entry(2, "permission_model", "service_managed");
        if definition.auto_deployment.enabled {
            let retains = definition.auto_deployment.retain_stacks_on_account_removal;
            let retain = if retains { ", retain_stacks_on_account_removal: true" } else { "" };
            yaml.line(2, &format!("auto_deployment: {{enabled: true{retain}}}"));
        }
    } else {
        let custom = custom_administration_role(definition, account).into_iter();
        custom.for_each(|arn| yaml.entry(2, "administration_role_arn", arn));
        let custom = definition.execution_role_name.iter().filter(|name| *name != DEFAULT_EXECUTION_ROLE);
        custom.for_each(|name| yaml.entry(2, "execution_role_name", name));
    }
    if definition.managed_execution {
        yaml.line(2, "managed_execution: true");
    }
    yaml.list(2, "capabilities", &definition.capabilities);
}

/// `None` for the usual role of `account`, which a declaration leaves out.
pub fn custom_administration_role(definition: &ObservedDefinition, account: AccountId) -> Option<&String> {
    let usual = format!(":iam::{account}:role/{DEFAULT_ADMINISTRATION_ROLE}");
    definition.administration_role_arn.as_ref().filter(|arn| !arn.ends_with(&usual))
}

pub fn write_tags(yaml: &mut Yaml, definition: &ObservedDefinition) {
    yaml.map(2, "tags", definition.settable_tags().map(|(key, value)| (key.as_str(), scalar(value))));
}
