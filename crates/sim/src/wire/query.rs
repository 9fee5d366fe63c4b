//! The query protocol: a form in, XML out.

use serde_json::{Map, Value};

use crate::Service;
use crate::error::{ApiError, Result};

const MAX_DEPTH: usize = 8;

/// `Name=` is an empty list for these, and an empty string for anything else.
const LISTS: [&str; 11] = [
    "Accounts",
    "Capabilities",
    "DependsOn",
    "Filters",
    "OrganizationalUnitIds",
    "ParameterOverrides",
    "Parameters",
    "RegionOrder",
    "Regions",
    "StackIds",
    "Tags",
];

pub fn decode(body: &[u8]) -> Result<(String, Value)> {
    let mut action = None;
    let mut root = Value::Object(Map::new());
    for (name, text) in form_urlencoded::parse(body) {
        match &*name {
            "Action" => action = Some(text.into_owned()),
            "Version" => {}
            _ => {
                let malformed = || ApiError::new("MalformedInput", format!("Unexpected parameter {name}"));
                *slot(&mut root, &name).ok_or_else(malformed)? = match name.rsplit('.').next() {
                    Some(last) if text.is_empty() && LISTS.contains(&last) => Value::Array(Vec::new()),
                    _ => Value::String(text.into_owned()),
                };
            }
        }
    }
    members_to_lists(&mut root);
    Ok((action.ok_or_else(|| ApiError::new("MissingAction", "The request has no Action"))?, root))
}

fn slot<'a>(root: &'a mut Value, name: &str) -> Option<&'a mut Value> {
    name.split('.').enumerate().try_fold(root, |value, (depth, key)| {
        let fields = value.as_object_mut().filter(|_| depth < MAX_DEPTH)?;
        Some(fields.entry(key).or_insert_with(|| Value::Object(Map::new())))
    })
}

fn members_to_lists(value: &mut Value) {
    let Value::Object(fields) = value else { return };
    fields.values_mut().for_each(members_to_lists);
    if let Some(Value::Object(members)) = fields.remove("member") {
        let mut members: Vec<(String, Value)> = members.into_iter().collect();
        members.sort_by_cached_key(|(index, _)| index.parse::<u64>().ok());
        *value = members.into_iter().map(|(_, member)| member).collect();
    }
}

pub fn encode(service: Service, action: &str, result: &Value) -> String {
    let version = if service == Service::Sts { "2011-06-15" } else { "2010-05-15" };
    let mut xml = format!("<{action}Response xmlns=\"https://{}.amazonaws.com/doc/{version}/\">", service.name());
    write(&mut xml, &format!("{action}Result"), result);
    let request = super::REQUEST_ID;
    xml + &format!("<ResponseMetadata><RequestId>{request}</RequestId></ResponseMetadata></{action}Response>")
}

pub fn element(name: &str, value: &Value) -> String {
    let mut xml = String::new();
    write(&mut xml, name, value);
    xml
}

fn write(xml: &mut String, name: &str, value: &Value) {
    if value.is_null() {
        return;
    }
    xml.extend(["<", name, ">"]);
    match value {
        Value::Object(fields) => fields.iter().for_each(|(name, field)| write(xml, name, field)),
        Value::Array(items) => items.iter().for_each(|item| write(xml, "member", item)),
        Value::String(text) => escape(xml, text),
        other => xml.push_str(&other.to_string()),
    }
    xml.extend(["</", name, ">"]);
}

fn escape(xml: &mut String, text: &str) {
    for character in text.chars() {
        match character {
            '&' => xml.push_str("&amp;"),
            '<' => xml.push_str("&lt;"),
            '>' => xml.push_str("&gt;"),
            // A parser would turn a bare CR into LF.
            '\r' => xml.push_str("&#xD;"),
            '\n' | '\t' | ' '.. => xml.push(character),
            _ => xml.push('?'),
        }
    }
}
