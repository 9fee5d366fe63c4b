//! Planning: the resource's next values.

use stackfleet_core::diagnostic::{Problem, Problems};
use stackfleet_core::model::{Region, SetName};
use stackfleet_core::planner::DEFAULT_EXECUTION_ROLE;

use super::arguments::Share;
use super::definition::parse_template;
use super::destroy;
use super::preview::Preview;
use super::record::Record;
use super::schema::{self, COMPUTED};
use crate::messages::refuse_contested;
use crate::plugin::{Diagnostics, Field, Object, Planned, Value};
use crate::session::Session;
use crate::takeover::replacing;

pub async fn plan(
    session: &Session,
    prior: &Object,
    config: &Value,
    diagnostics: &mut Diagnostics,
) -> Result<Planned, Problems> {
    let (before, declared) = (&prior.value, Record::of(prior)?.unwrap_or_default().declared());
    let set_id = before.get("stack_set_id").as_str().unwrap_or_default();
    let _planning = session.claims.begin_plan(set_id, &declared);
    let mut value = with_defaults(session, prior, config).await?;
    COMPUTED.iter().for_each(|name| value.set(name, before.get(name).clone()));
    value.set("in_sync", Value::Bool(true));
    let replaced_by = replacing(before, &value, "name");
    if !replaced_by.is_empty() {
        // Terraform goes on to plan the create by itself, and the destroy not at all.
        destroy::plan_replacement(session, prior, &value, diagnostics).await?;
        return Ok(Planned { value, replaced_by });
    }
    let may_follow_a_change = declare_set(session, before, &value)?;
    if value == *before {
        refuse_contested(&session.claims.with(set_id, |ledger| {
            ledger.declare_at_rest(&declared);
            &ledger.lost(&declared) | &ledger.purged(&declared)
        }))?;
        return Ok(Planned { value, replaced_by });
    }
    if before.is_null() {
        value.set("id", value.get("name").clone());
        ["arn", "stack_set_id"].iter().for_each(|name| value.set(name, Value::Unknown));
    }
    let preview = Preview { session, prior, planned: &value, config, may_follow_a_change };
    for (name, shown) in preview.attributes(diagnostics).await? {
        value.set(name, shown);
    }
    Ok(Planned { value, replaced_by })
}

async fn with_defaults(session: &Session, prior: &Object, config: &Value) -> Result<Value, Problems> {
    let (before, mut value) = (&prior.value, schema::block().conform(config));
    value.set("region", session.planned_region(config.get("region"), prior).await?);
    let default = |value: &mut Value, name: &str, default: Value| {
        if config.get(name).is_null() {
            value.set(name, default);
        }
    };
    default(&mut value, "call_as", Value::text("SELF"));
    match Share::of(&Field::root(config), &mut Diagnostics::default()) {
        Some(Share::Attached) => return Ok(value),
        Some(_) => default(&mut value, "permission_model", Value::text("SELF_MANAGED")),
        None => default(&mut value, "permission_model", Value::Unknown),
    }
    // As in hashicorp/aws, a role that is left out stays.
    let role = match value.get("permission_model").as_str() {
        Some("SELF_MANAGED") => {
            Value::text(before.get("execution_role_name").as_str().unwrap_or(DEFAULT_EXECUTION_ROLE))
        }
        Some(_) => Value::Null,
        None => Value::Unknown,
    };
    default(&mut value, "execution_role_name", role);
    let tags = Field::root(config).get("tags");
    let defaults = session.default_tags().filter(|_| tags.value.is_known() && value.get("ownership").is_known());
    let all = defaults.map(|defaults| Value::text_map(defaults.clone().into_iter().chain(tags.text_map())));
    value.set("tags_all", all.unwrap_or(Value::Unknown));
    if is_respelled(before.get("template_body"), config.get("template_body")) {
        value.set("template_body", before.get("template_body").clone());
    }
    Ok(value)
}

/// As in hashicorp/aws, other comments or layout are no change.
fn is_respelled(before: &Value, after: &Value) -> bool {
    let meaning = |text: &Value| Some(parse_template(text.as_str()?).ok()?.digest().to_owned());
    before != after && meaning(before).is_some_and(|before| Some(before) == meaning(after))
}

/// Tells whether the same apply may change the set first, as the destroy of a replacement does.
fn declare_set(session: &Session, before: &Value, planned: &Value) -> Result<bool, Problem> {
    let region = planned.get("region").as_str().and_then(|text| text.parse::<Region>().ok());
    let name = planned.get("name").as_str().and_then(|text| text.parse::<SetName>().ok());
    let Some((region, name)) = region.zip(name) else { return Ok(false) };
    let owns_set = planned.get("ownership").as_str() != Some("attached");
    let said = session.owners.note(&region, &name, |said| {
        said.is_declared |= owns_set;
        said.is_in_state |= !before.is_null();
        said.is_changing |= owns_set && planned != before;
    });
    if said.is_doomed {
        return Err(destroy::declared_by_another(&name));
    }
    // The set's owner may change it before an attached resource has its turn.
    Ok(said.is_in_state && (before.is_null() || (!owns_set && said.is_changing)))
}
