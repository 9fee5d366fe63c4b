//! Imports, and moves from hashicorp/aws. The refresh that follows either finds whether there is anything to do.

use std::collections::BTreeMap;

use stackfleet_core::diagnostic::{Problem, Problems};
use stackfleet_core::model::{MASK, PermissionModel, SetName};
use stackfleet_import::{Import, LiveSet, custom_administration_role, exact_targets};

use super::definition::{MODELS, ROLES};
use super::targets::{hold_block, target_block};
use super::values::PARAMETERS;
use crate::plugin::{Diagnostics, Object, Value};
use crate::session::Session;
use crate::takeover::{no_set_to_import, parse_id, without_blanks};

const SOURCE: &str = "aws_cloudformation_stack_set";

/// The two have the same names for their arguments, and the protocol's layer drops the others.
pub fn moved(type_name: &str, version: i64, source: &Value) -> Result<Object, Problem> {
    if type_name != SOURCE || version != 0 {
        let message = format!("{type_name}, at schema version {version}, cannot be moved to this resource");
        return Err(Problem::new(message).hint(format!("move the {SOURCE}, and forget its instances with `removed`")));
    }
    let mut value = without_blanks(source);
    let name: SetName = value.get("name").as_str().unwrap_or_default().parse()?;
    let (hidden, shown): (Vec<_>, Vec<_>) =
        source.get(PARAMETERS.plain).entries().partition(|(_, text)| text.as_str() == Some(MASK));
    value.set(PARAMETERS.plain, Value::object(shown.into_iter().map(|(key, it)| (key, it.clone()))).unless_empty());
    value.set(PARAMETERS.kept, Value::texts(hidden.into_iter().map(|(key, _)| key)).unless_empty());
    // That state has whatever AWS reports, whether or not it could be configured.
    if !value.get("template_url").is_null() {
        value.set("template_body", Value::Null);
    }
    if value.get("permission_model").as_str() == Some("SERVICE_MANAGED") {
        ROLES.iter().for_each(|role| value.set(role, Value::Null));
    } else {
        value.set("auto_deployment", Value::Null);
    }
    value.set("id", Value::text(name));
    value.set("in_sync", Value::Bool(false));
    Ok(Object { value, private: Vec::new() })
}

/// Fills in the arguments that declare exactly what is live, for `-generate-config-out`.
pub async fn import(session: &Session, id: &str, diagnostics: &mut Diagnostics) -> Result<Object, Problems> {
    let (name, (call_as_name, call_as), region) = parse_id(id)?;
    let cloud = session.cloud(region.as_ref(), call_as).await?;
    let missing = || no_set_to_import(&name, cloud.region());
    cloud.describe_set(name.as_str()).await?.ok_or_else(missing)?;
    let mut import = Import::new(cloud.clone(), session.host(None)).await?;
    import.add_named([name.clone()].into(), Default::default()).await?;
    let live = import.into_live();
    let set = live.sets.first().ok_or_else(missing)?;
    let observed = &set.observed.definition;
    if set.observed.template.is_none() || observed.template_body.contains("??") {
        let detail = "AWS returns text that is not ASCII as question marks. Take template_body from your own copy.";
        diagnostics.warn(format!("Stack set {name}: its template may be garbled"), detail);
    }
    let (targets, holds) = exact_targets(set, &live.directory);
    let mut value = definition(set, &session.default_tags().cloned().unwrap_or_default());
    if observed.permission_model == PermissionModel::SelfManaged {
        let administration = custom_administration_role(observed, live.account);
        value.set("administration_role_arn", Value::text_or_null(administration));
        value.set("execution_role_name", Value::text_or_null(observed.execution_role_name.as_ref()));
    }
    for (argument, given) in [
        ("id", Value::text(&name)),
        ("name", Value::text(&name)),
        ("stack_set_id", Value::text(&observed.id)),
        ("region", Value::text(cloud.region())),
        ("call_as", Value::text(call_as_name)),
        ("target", Value::List(targets.iter().map(target_block).collect())),
        ("hold", Value::List(holds.iter().map(hold_block).collect())),
        ("refuse", Value::texts(["will_fail"])),
    ] {
        value.set(argument, given);
    }
    Ok(Object { value, private: Vec::new() })
}

/// All but the roles.
fn definition(set: &LiveSet, default_tags: &BTreeMap<String, String>) -> Value {
    let (live, template) = (&set.observed.definition, set.observed.template.as_ref());
    let is_default =
        |key: &str, text: &str| template.and_then(|it| it.parameters().get(key)).is_some_and(|it| it.is_default(text));
    let parameters = live.parameters.iter().filter(|(key, _)| set.takes(key));
    let (kept, shown): (Vec<_>, Vec<_>) = parameters.partition(|(key, text)| text.is_none() || set.is_hidden(key));
    let shown =
        shown.into_iter().filter_map(|(key, text)| Some((key, text.as_ref().filter(|it| !is_default(key, it))?)));
    let tags = live.settable_tags();
    let own_tags = tags.clone().filter(|(key, text)| default_tags.get(*key) != Some(*text));
    let model = MODELS.iter().find(|(_, model)| *model == live.permission_model).map(|(name, _)| name);
    let auto_deployment = live.auto_deployment.enabled.then(|| {
        Value::object([
            ("enabled", Value::Bool(true)),
            ("retain_stacks_on_account_removal", Value::Bool(live.auto_deployment.retain_stacks_on_account_removal)),
            ("depends_on_stack_sets", Value::texts(&live.auto_deployment_after).unless_empty()),
        ])
    });
    let managed_execution = live.managed_execution.then(|| Value::object([("active", Value::Bool(true))]));
    Value::object([
        ("template_body", Value::text(&live.template_body)),
        ("description", Value::text_or_null(live.description.as_ref().filter(|text| !text.is_empty()))),
        ("capabilities", Value::texts(&live.capabilities).unless_empty()),
        (PARAMETERS.plain, Value::text_map(shown).unless_empty()),
        (PARAMETERS.kept, Value::texts(kept.into_iter().map(|(key, _)| key)).unless_empty()),
        ("tags", Value::text_map(own_tags).unless_empty()),
        ("tags_all", Value::text_map(tags)),
        ("permission_model", Value::text_or_null(model)),
        ("auto_deployment", Value::List(auto_deployment.into_iter().collect())),
        ("managed_execution", Value::List(managed_execution.into_iter().collect())),
    ])
}
