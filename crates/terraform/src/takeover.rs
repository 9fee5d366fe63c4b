//! Which set a resource is about, when it is imported, moved from hashicorp/aws or pointed at another.

use stackfleet_core::diagnostic::Problem;
use stackfleet_core::model::{CallAs, Region, SetName};

use crate::plugin::Value;
use crate::session::split_region;

/// hashicorp/aws stores an argument that was left out as an empty string, list or map, a zero, or false.
pub fn without_blanks(value: &Value) -> Value {
    match value {
        Value::Text(text) if text.is_empty() => Value::Null,
        Value::Integer(0) | Value::Bool(false) => Value::Null,
        Value::List(items) if items.is_empty() => Value::Null,
        Value::Map(entries) if entries.is_empty() => Value::Null,
        Value::List(items) => Value::List(items.iter().map(without_blanks).collect()),
        Value::Map(entries) => Value::object(entries.iter().map(|(name, inner)| match inner {
            // A value may well be empty.
            Value::Map(values) if name.starts_with("parameter") && !values.is_empty() => (name, inner.clone()),
            _ => (name, without_blanks(inner)),
        })),
        other => other.clone(),
    }
}

/// An unknown name or region replaces nothing: it is most often the same again, and a replacement deletes every stack.
/// If it does turn out to differ, Terraform stops before the apply, and the next plan shows the replacement.
pub fn replacing(before: &Value, after: &Value, name_argument: &'static str) -> Vec<&'static str> {
    fn differs<T: PartialEq>(before: Option<T>, after: Option<T>) -> bool {
        before.zip(after).is_some_and(|(before, after)| before != after)
    }
    let home = |resource: &Value| resource.get("region").as_str()?.parse::<Region>().ok();
    let set_name = |resource: &Value| SetName::from_reference(resource.get(name_argument).as_str()?).ok();
    let changes =
        [(name_argument, differs(set_name(before), set_name(after))), ("region", differs(home(before), home(after)))];
    changes.into_iter().filter_map(|(name, changed)| changed.then_some(name)).collect()
}

pub fn no_set_to_import(set: &SetName, region: &Region) -> Problem {
    Problem::new(format!("there is no stack set {set} in {region}"))
        .hint(format!("as a delegated administrator, import {set},DELEGATED_ADMIN; for another region, add @REGION"))
}

type ImportId = (SetName, (&'static str, CallAs), Option<Region>);

/// `NAME[,CALL_AS][@REGION]`. The ids of `aws_cloudformation_stack_instances` go on with `,` or `,OU`.
pub fn parse_id(id: &str) -> Result<ImportId, Problem> {
    let (rest, region) = split_region(id)?;
    let parts: Vec<&str> = rest.split(',').collect();
    let parsed = match parts[..] {
        [name] => Some((name, CallAs::API_NAMES[0])),
        [name, call_as] | [name, call_as, "" | "OU"] => {
            CallAs::API_NAMES.into_iter().find(|(known, _)| *known == call_as).map(|call_as| (name, call_as))
        }
        _ => None,
    };
    let (name, call_as) = parsed.ok_or_else(|| {
        Problem::new(format!("{id:?} is not an id that this resource imports"))
            .hint("write the stack set's name, then ,DELEGATED_ADMIN or @REGION if needed")
    })?;
    Ok((SetName::from_reference(name)?, call_as, region))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn import_ids_name_the_set_the_caller_and_the_region() {
        for id in ["logs", "logs,SELF", "logs,SELF,", "logs,SELF,OU", "logs:1f2e"] {
            assert_eq!(parse_id(id).unwrap(), ("logs".parse().unwrap(), CallAs::API_NAMES[0], None), "{id}");
        }
        let (_, (_, call_as), region) = parse_id("logs,DELEGATED_ADMIN@eu-west-1").unwrap();
        assert_eq!((call_as, region.unwrap().as_str()), (CallAs::DelegatedAdmin, "eu-west-1"));
        for id in ["", "logs,ADMIN", "logs,111111111111,us-east-1", "logs@nowhere", "my_logs"] {
            assert!(parse_id(id).is_err(), "{id}");
        }
    }
}
