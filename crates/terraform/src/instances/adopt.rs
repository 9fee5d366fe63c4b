//! Imports, and moves from hashicorp/aws.
//!
//! Neither gives the resource a scope, since the cells that they see may have other owners. They leave it out of sync,
//! so that there is an apply, which takes over what the configuration declares and can delete nothing.

use std::collections::BTreeSet;

use stackfleet_core::diagnostic::{Problem, Problems};
use stackfleet_core::model::{Cell, MASK, PermissionModel, Region, SetName};
use stackfleet_core::reading::CellFilter;
use stackfleet_engine::cloud::SharedCloud;

use crate::plugin::{Diagnostics, Object, Value};
use crate::session::Session;
use crate::takeover::{no_set_to_import, parse_id, without_blanks};

const MANY: &str = "aws_cloudformation_stack_instances";
const SINGLE: &str = "aws_cloudformation_stack_set_instance";

fn unowned(set: &SetName, mut value: Value) -> Object {
    value.set("id", Value::text(set));
    value.set("in_sync", Value::Bool(false));
    Object { value, private: Vec::new() }
}

pub fn moved(type_name: &str, version: i64, source: &Value) -> Result<Object, Problem> {
    if ![MANY, SINGLE].contains(&type_name) || version != 0 {
        return Err(Problem::new(format!(
            "{type_name}, at schema version {version}, cannot be moved to this resource"
        ))
        .hint(format!("{MANY} and {SINGLE} can, at version 0; otherwise forget the old resource with `removed`")));
    }
    let source = without_blanks(source);
    let set = SetName::from_reference(source.get("stack_set_name").as_str().unwrap_or_default())?;
    let kept = ["stack_set_name", "call_as", "deployment_targets", "operation_preferences", "timeouts"];
    let mut value = Value::object(kept.map(|name| (name, source.get(name).clone())));
    if let Value::Map(overrides) = source.get("parameter_overrides") {
        let visible = overrides.iter().filter(|(_, text)| text.as_str() != Some(MASK));
        value.set("parameter_overrides", Value::object(visible.map(|(key, text)| (key, text.clone()))));
    }
    if type_name == MANY {
        for name in ["region", "regions", "accounts", "retain_stacks", "stack_set_id"] {
            value.set(name, source.get(name).clone());
        }
    } else {
        // Here `region` is where the stack is. The state does not say where the set is.
        let target = ["stack_set_instance_region", "region"].into_iter().find_map(|name| source.get(name).as_str());
        value.set("regions", list_or_null(target));
        value.set("accounts", list_or_null(source.get("account_id").as_str()));
        value.set("retain_stacks", source.get("retain_stack").clone());
    }
    if !source.get("deployment_targets").is_null() {
        value.set("accounts", Value::Null);
    }
    Ok(unowned(&set, value))
}

fn list_or_null<T: ToString>(items: impl IntoIterator<Item = T>) -> Value {
    Value::texts(items).unless_empty()
}

/// Fills in the arguments that come nearest to the set's cells, for `-generate-config-out` and for a short diff.
pub async fn import(session: &Session, id: &str, diagnostics: &mut Diagnostics) -> Result<Object, Problems> {
    let (set, (call_as_name, call_as), region) = parse_id(id)?;
    let cloud = session.cloud(region.as_ref(), call_as).await?;
    let definition = cloud.describe_set(set.as_str()).await?.ok_or_else(|| no_set_to_import(&set, cloud.region()))?;
    let cells = cloud.list_cells(set.as_str(), &CellFilter::default()).await?;
    let mut regions: BTreeSet<Region> = cells.iter().map(|(cell, _)| cell.region.clone()).collect();
    let mut value = Value::object([
        ("stack_set_name", Value::text(&set)),
        ("stack_set_id", Value::text(&definition.id)),
        ("region", Value::text(cloud.region())),
        ("call_as", Value::text(call_as_name)),
    ]);
    if definition.permission_model == PermissionModel::SelfManaged {
        value.set("accounts", list_or_null(cells.iter().map(|(cell, _)| cell.account).collect::<BTreeSet<_>>()));
    } else {
        let mut ous: BTreeSet<_> = cells.iter().filter_map(|(_, observed)| observed.ou.clone()).collect();
        for target in cloud.list_armed(set.as_str()).await? {
            ous.insert(target.ou);
            regions.insert(target.region);
        }
        let block = (!ous.is_empty()).then(|| Value::object([("organizational_unit_ids", Value::texts(ous))]));
        value.set("deployment_targets", Value::List(block.into_iter().collect()));
    }
    value.set("regions", list_or_null(regions));
    if let Some((first, _)) = cells.first() {
        value.set("parameter_overrides", overrides_of(&cloud, &set, first, diagnostics).await?);
    }
    Ok(unowned(&set, value))
}

async fn overrides_of(
    cloud: &SharedCloud,
    set: &SetName,
    cell: &Cell,
    diagnostics: &mut Diagnostics,
) -> Result<Value, Problems> {
    let overrides = cloud.describe_cell(set.as_str(), cell).await?.map(|(_, overrides)| overrides).unwrap_or_default();
    let hidden: Vec<&str> = overrides.iter().filter(|(_, text)| text.is_none()).map(|(key, _)| key.as_str()).collect();
    if !hidden.is_empty() {
        diagnostics.warn(
            format!("Stack set {set}: hidden overrides cannot be imported"),
            format!("Give {} in parameter_overrides, or the apply removes the override.", hidden.join(", ")),
        );
    }
    let visible: Vec<_> = overrides.into_iter().filter_map(|(key, text)| Some((key, Value::Text(text?)))).collect();
    Ok(Value::object(visible).unless_empty())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_region_of_a_single_instance_is_never_the_home_region() {
        let texts = [("stack_set_name", "logs"), ("account_id", "012345678901"), ("region", "eu-west-1")];
        let value =
            moved(SINGLE, 0, &Value::object(texts.map(|(name, text)| (name, Value::text(text))))).unwrap().value;
        assert_eq!((value.get("region"), value.get("regions")), (&Value::Null, &Value::texts(["eu-west-1"])));
    }

    #[test]
    fn other_types_and_versions_are_not_moved() {
        let source = Value::object([("stack_set_name", Value::text("logs"))]);
        assert!(moved("aws_cloudformation_stack_set", 0, &source).is_err());
        assert!(moved(MANY, 1, &source).is_err());
    }
}
