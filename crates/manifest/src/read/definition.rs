//! A set's definition: its template, parameters, tags and permissions.

use std::collections::{BTreeMap, BTreeSet};

use stackfleet_core::model::{Asset, AutoDeployment, CallAs, DefinitionSpec, PermissionModel, Role, TemplateSource};

use super::Context;
use super::values::{self, Usage, Values};
use crate::item::{Data, Item};
use crate::keys::{AUTO_DEPLOYMENT, CAPABILITIES, SET};
use crate::reader::{Fields, Reader};

const MAX_DESCRIPTION_CHARS: usize = 1024;
const MAX_TAGS: usize = 50;
const MAX_TAG_KEY_CHARS: usize = 128;
const MAX_TAG_VALUE_CHARS: usize = 256;
const MAX_ROLE_NAME_CHARS: usize = 64;

/// Reports the definition's keys on a set that does not own its definition.
pub fn refuse(reader: &Reader, fields: &Fields) {
    let keys = SET.keys.iter().skip_while(|key| key.name != "template").take_while(|key| key.name != "depends_on");
    for item in keys.filter_map(|key| fields.own(key.name)) {
        let hint = match &*item.key {
            "parameters" | "parameter_file" => {
                "give values under a target's `overrides`, or own the definition with `ownership: shared`"
            }
            _ => "remove it, or own the definition with `ownership: shared`",
        };
        let message = format!("`{}` is part of the definition, which an attached set does not own", item.key);
        reader.error(&item.key_place, message, hint);
    }
}

pub fn read(context: &Context, set: &Item, fields: &Fields, absent: bool) -> (DefinitionSpec, Values) {
    let reader = context.reader;
    // A set on its way out needs no template: the file may be gone already.
    let (template, assets) = if absent { None } else { template(context, set, fields) }.unwrap_or_default();
    let takes = |key: &str| match &template {
        TemplateSource::Body(template) => template.parameters().contains_key(key),
        _ => true,
    };
    let (given, is_whole) = given_parameters(context, fields, absent);
    let parameters = Values { is_partial: !is_whole, ..values::all(context, given.as_ref(), Usage::Parameter, takes) };
    let mut definition = DefinitionSpec {
        description: fields
            .get("description")
            .and_then(|item| limited(reader, item, "description", MAX_DESCRIPTION_CHARS)),
        parameters: parameters.specs(),
        tags: fields.get("tags").map_or(Some(BTreeMap::new()), |item| tags(reader, item)),
        capabilities: fields.get("capabilities").map_or(Some(BTreeSet::new()), |item| capabilities(reader, item)),
        managed_execution: fields.boolean("managed_execution"),
        template,
        assets,
        ..DefinitionSpec::default()
    };
    match fields.get("permission_model").map(|_| fields.choice("permission_model")) {
        Some(Some("service_managed")) => service_managed(reader, fields, &mut definition),
        Some(None) => {}
        // Whichever model it has, it is deleted.
        None if absent => {}
        _ => self_managed(context, set, fields, &mut definition),
    }
    (definition, parameters)
}

/// `parameters` over `parameter_file`, and a set's own of either over those of `defaults`. Also tells whether both were read.
fn given_parameters(context: &Context, fields: &Fields, absent: bool) -> (Option<Item>, bool) {
    let inline = fields.get("parameters");
    let is_whole = inline.is_none_or(|item| !matches!(item.data, Data::Broken));
    let Some(file) = fields.get("parameter_file").filter(|_| !absent) else { return (inline.cloned(), is_whole) };
    let Some(filed) = context.files.parameters(file) else { return (inline.cloned(), false) };
    let inline = inline.and_then(|item| context.reader.entries(item)).unwrap_or_default();
    let filed = filed.iter().map(|entry| Item { inherited: file.inherited, ..entry.clone() });
    let mut entries: Vec<Item> = inline.iter().cloned().chain(filed).collect();
    entries.sort_by_key(|entry| entry.inherited);
    let mut seen = BTreeSet::new();
    entries.retain(|entry| seen.insert(entry.key.clone()));
    (Some(file.with(Data::Map(entries.into()))), is_whole)
}

fn template(context: &Context, set: &Item, fields: &Fields) -> Option<(TemplateSource, Vec<Asset>)> {
    let reader = context.reader;
    match (fields.get("template"), fields.get("template_url")) {
        (Some(path), None) => {
            context.files.template(path).map(|packaged| (TemplateSource::Body(packaged.template), packaged.assets))
        }
        (None, Some(item)) => {
            let url = reader.word(item)?;
            if !["s3://", "https://", "http://"].iter().any(|scheme| url.starts_with(scheme)) {
                let hint = "write s3://BUCKET/KEY or the object's https:// address; a local file goes under `template`";
                return reader.fail(&item.place, "`template_url` is not an S3 address", hint);
            }
            Some((TemplateSource::Url(url), Vec::new()))
        }
        (Some(_), Some(url)) => {
            reader.fail(&url.key_place, "a set takes `template` or `template_url`, not both", "remove one")
        }
        (None, None) if fields.lacks("template") && fields.lacks("template_url") => {
            let hint = "add `template` or `template_url`; for a set defined elsewhere, write `ownership: attached`";
            reader.fail(&set.key_place, format!("stack set {} has no template", set.key.escape_debug()), hint)
        }
        (None, None) => None,
    }
}

fn self_managed(context: &Context, set: &Item, fields: &Fields, definition: &mut DefinitionSpec) {
    let reader = context.reader;
    if let Some(item) = fields.own("auto_deployment") {
        let hint = "add `permission_model: service_managed`, or remove it";
        reader.error(&item.key_place, "only a service-managed set has `auto_deployment`", hint);
    }
    if context.call_as == CallAs::DelegatedAdmin {
        let message = format!(
            "stack set {} is self-managed, and `call_as: delegated_admin` is for service-managed sets",
            set.key
        );
        let hint = "add `permission_model: service_managed`, or move the set to a manifest without `call_as`";
        reader.error(&fields.own("permission_model").unwrap_or(set).key_place, message, hint);
    }
    let role = |name: Option<String>| Some(name.map_or(Role::Default, Role::Named));
    definition.permission_model = Some(PermissionModel::SelfManaged);
    definition.administration_role_arn =
        role(fields.get("administration_role_arn").and_then(|item| role_arn(reader, item)));
    definition.execution_role_name =
        role(fields.get("execution_role_name").and_then(|item| role_name(reader, item, MAX_ROLE_NAME_CHARS)));
}

fn service_managed(reader: &Reader, fields: &Fields, definition: &mut DefinitionSpec) {
    for item in ["administration_role_arn", "execution_role_name"].into_iter().filter_map(|key| fields.own(key)) {
        let message = format!("a service-managed set takes no `{}`", item.key);
        reader.error(&item.key_place, message, "remove it: AWS makes the roles of a service-managed set itself");
    }
    definition.permission_model = Some(PermissionModel::ServiceManaged);
    definition.auto_deployment =
        Some(fields.get("auto_deployment").and_then(|item| auto_deployment(reader, item)).unwrap_or_default());
}

fn auto_deployment(reader: &Reader, item: &Item) -> Option<AutoDeployment> {
    const RETAIN: &str = "retain_stacks_on_account_removal";
    let fields = reader.fields(item, &AUTO_DEPLOYMENT)?;
    let (enabled, retain) = (fields.boolean("enabled")?, fields.boolean(RETAIN).unwrap_or(false));
    if let Some(item) = fields.own(RETAIN).filter(|_| retain && !enabled) {
        reader.error(
            &item.key_place,
            format!("`{RETAIN}` needs `enabled: true`"),
            "enable auto-deployment, or remove this",
        );
    }
    Some(AutoDeployment { enabled, retain_stacks_on_account_removal: enabled && retain })
}

fn role_arn(reader: &Reader, item: &Item) -> Option<String> {
    let arn = reader.word(item)?;
    match arn.splitn(6, ':').collect::<Vec<_>>()[..] {
        ["arn", _, "iam", "", account, role] if account.len() == 12 && role.starts_with("role/") => Some(arn),
        _ => {
            let hint = "write the whole ARN, such as arn:${partition}:iam::111111111111:role/StackSetAdmin";
            reader.fail(&item.place, format!("{arn:?} is not the ARN of a role"), hint)
        }
    }
}

/// A role's name, with its path if it has one.
pub fn role_name(reader: &Reader, item: &Item, most_chars: usize) -> Option<String> {
    let name = reader.word(item)?;
    if name.len() > most_chars || !name.chars().all(|c| c.is_ascii_alphanumeric() || "_+=,.@-/".contains(c)) {
        let hint = "write the name, not the ARN: up to 64 letters, digits and _+=,.@-";
        reader.error(&item.place, format!("{name:?} is not the name of a role"), hint);
    }
    Some(name)
}

fn limited(reader: &Reader, item: &Item, what: &str, most: usize) -> Option<String> {
    let text = reader.text(item)?;
    let (length, hint) = match text.chars().count() {
        0 => ("is empty".to_owned(), "give it some text, or remove it"),
        length if length > most => (format!("has {length} characters"), "shorten it"),
        _ => return Some(text.to_owned()),
    };
    reader.fail(&item.place, format!("the {what} {length}, and AWS takes 1 to {most} characters"), hint)
}

fn tags(reader: &Reader, item: &Item) -> Option<BTreeMap<String, String>> {
    let entries = reader.entries(item)?;
    if entries.len() > MAX_TAGS {
        let message = format!("there are {} tags, and AWS allows {MAX_TAGS}", entries.len());
        return reader.fail(&item.key_place, message, format!("remove {}", entries.len() - MAX_TAGS));
    }
    let tag = |entry: &Item| {
        if !(1..=MAX_TAG_KEY_CHARS).contains(&entry.key.chars().count()) {
            reader.error(
                &entry.key_place,
                format!("AWS takes a tag key of 1 to {MAX_TAG_KEY_CHARS} characters"),
                "rename it",
            );
        } else if entry.key.to_ascii_lowercase().starts_with("aws:") {
            reader.error(&entry.key_place, "tag keys that start with aws: are reserved for AWS", "rename it");
        }
        Some((entry.key.to_string(), limited(reader, entry, "tag's value", MAX_TAG_VALUE_CHARS)?))
    };
    Some(entries.iter().filter_map(tag).collect())
}

fn capabilities(reader: &Reader, item: &Item) -> Option<BTreeSet<String>> {
    reader.each_or_none(item, |each| reader.choice(each, CAPABILITIES).map(String::from)).map(BTreeSet::from_iter)
}
