//! The resources of a Terraform or OpenTofu state file, in either format, as flat attributes.
//!
//! A state holds secrets, so no message here quotes any of it.

use std::collections::BTreeMap;

use serde_json::Value;
use stackfleet_core::diagnostic::Problem;

const PULL: &str = "write the state to a file with `terraform state pull`, and name that file";

pub struct Resource {
    pub kind: String,
    /// As format 3 has them: `regions.#`, `regions.0`, `placement_strategy.2750134989.type`.
    attributes: BTreeMap<String, String>,
    /// What the configuration marks as sensitive: an attribute, and a key within it unless it is the whole.
    pub sensitive: Vec<(String, Option<String>)>,
}

impl Resource {
    /// `None` when left out or empty.
    pub fn text(&self, name: &str) -> Option<&str> {
        self.attributes.get(name).map(String::as_str).filter(|text| !text.is_empty())
    }

    /// The values at `path`, in which `*` stands for any index or hash.
    pub fn all<'a>(&'a self, path: &'a str) -> impl Iterator<Item = &'a str> {
        let matches = move |key: &str| {
            let fits = |(wanted, part): (&str, &str)| wanted == part || (wanted == "*" && part != "#" && part != "%");
            key.split('.').count() == path.split('.').count() && path.split('.').zip(key.split('.')).all(fits)
        };
        self.attributes
            .iter()
            .filter(move |(key, text)| matches(key) && !text.is_empty())
            .map(|(_, text)| text.as_str())
    }
}

/// The managed resources of the wanted kinds, in every module, one for each `count` or `for_each` instance.
pub fn resources(text: &str, wanted: &[&str]) -> Result<Vec<Resource>, Problem> {
    let state: Value = serde_json::from_str(text).map_err(|error| {
        Problem::new(format!("this is not valid JSON, at line {} column {}", error.line(), error.column())).hint(PULL)
    })?;
    let kind_of = |resource: &Value| resource["type"].as_str().filter(|kind| wanted.contains(kind)).map(String::from);
    let mut found = Vec::new();
    match state["version"].as_u64() {
        _ if state.get("encrypted_data").is_some() => return Err(Problem::new("this state is encrypted").hint(PULL)),
        Some(3) if state.get("backend").is_some() => {
            return Err(Problem::new("this file only says where the state is kept").hint(PULL));
        }
        Some(3) if state["modules"].is_array() => {
            let all = elements(&state["modules"]).filter_map(|module| module["resources"].as_object()).flatten();
            for (_, resource) in all.filter(|(address, _)| !address.starts_with("data.")) {
                let attributes = Some(&resource["primary"]["attributes"]).filter(|attributes| attributes.is_object());
                found.extend(kind_of(resource).zip(attributes).map(|(kind, each)| flat(kind, each, &Value::Null)));
            }
        }
        Some(4) if state["resources"].is_array() => {
            for resource in elements(&state["resources"]).filter(|resource| resource["mode"] != "data") {
                for instance in elements(&resource["instances"]).filter(|instance| instance.get("deposed").is_none()) {
                    // A state that was upgraded from format 3 keeps flat attributes until each resource is refreshed.
                    let attributes = instance.get("attributes_flat").unwrap_or(&instance["attributes"]);
                    found.extend(
                        kind_of(resource).map(|kind| flat(kind, attributes, &instance["sensitive_attributes"])),
                    );
                }
            }
        }
        Some(other @ (0..=2 | 5..=99)) => {
            let message = format!("this state has format {other}, and stackfleet reads formats 3 and 4");
            return Err(Problem::new(message).hint("name the sets and services yourself: `stackfleet import NAME…`"));
        }
        _ => return Err(Problem::new("this is not a Terraform state").hint(PULL)),
    }
    Ok(found)
}

fn elements(list: &Value) -> impl Iterator<Item = &Value> {
    list.as_array().into_iter().flatten()
}

fn flat(kind: String, attributes: &Value, sensitive: &Value) -> Resource {
    let mark = |path: &Value| {
        Some((path[0]["value"].as_str()?.to_owned(), path[1]["value"]["value"].as_str().map(String::from)))
    };
    let mut resource =
        Resource { kind, attributes: BTreeMap::new(), sensitive: elements(sensitive).filter_map(mark).collect() };
    flatten("", attributes, &mut resource.attributes);
    resource
}

fn flatten(path: &str, value: &Value, into: &mut BTreeMap<String, String>) {
    /// No attribute that we read has a longer path, and each level would copy it.
    const MAX_PATH_BYTES: usize = 256;
    let below = |part: &str| if path.is_empty() { part.to_owned() } else { format!("{path}.{part}") };
    match value {
        _ if path.len() > MAX_PATH_BYTES => {}
        Value::String(text) => drop(into.insert(path.to_owned(), text.clone())),
        Value::Array(list) => {
            list.iter().enumerate().for_each(|(index, each)| flatten(&below(&index.to_string()), each, into))
        }
        Value::Object(map) => map.iter().for_each(|(key, each)| flatten(&below(key), each, into)),
        Value::Null | Value::Bool(_) | Value::Number(_) => {}
    }
}
