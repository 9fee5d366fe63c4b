//! The manifest's JSON Schema, for editors.

use serde_json::{Map, Value, json};
use stackfleet_core::diagnostic::WarningCode;

use crate::keys::{ALARM, EXTENSION_PREFIX, Kind, REGIONS, SECTIONS, Section, TOP, VALUE};

/// Describes the spellings that the reference uses. The reader also takes other letter cases.
pub fn json_schema() -> Value {
    let mut definitions: Map<_, _> = SECTIONS.iter().skip(1).map(|each| (name(each), object(each))).collect();
    definitions.insert("variable".into(), json!({"type": "string", "pattern": r"\$\{var\.[^}]+\}"}));
    let mut schema = object(&TOP);
    schema["$schema"] = "https://json-schema.org/draft/2020-12/schema".into();
    schema["title"] = "stackfleet manifest".into();
    schema["patternProperties"] = json!({format!("^{EXTENSION_PREFIX}"): true});
    schema["properties"]["version"] =
        json!({"const": 1, "description": schema["properties"]["version"]["description"]});
    schema["$defs"] = definitions.into();
    schema
}

fn name(section: &Section) -> String {
    section.title.to_lowercase().replace(' ', "_")
}

fn reference(name: &str) -> Value {
    json!({"$ref": format!("#/$defs/{name}")})
}

fn object(section: &Section) -> Value {
    let property = |key: &crate::keys::Key| {
        let mut schema = of(&key.kind);
        schema["description"] = key.help.into();
        (key.name.to_owned(), schema)
    };
    // `defaults` can supply the required keys of `auto_deployment`.
    let required = section.keys.iter().filter(|key| key.required && key.name != "enabled").map(|key| key.name);
    json!({
        "type": "object",
        "description": section.about,
        "properties": section.keys.iter().map(property).collect::<Map<_, _>>(),
        "required": required.collect::<Vec<_>>(),
        "additionalProperties": false,
    })
}

fn of(kind: &Kind) -> Value {
    // An editor types an unquoted `1.10` or `true`; the reader takes the text.
    let text = json!({"type": ["string", "number", "boolean"]});
    let plain = match kind {
        Kind::Anything => return json!({}),
        Kind::Text => return text,
        Kind::Account => return json!({"type": ["string", "integer"]}),
        Kind::Value => return json!({"anyOf": [text, {"type": "array", "items": text}, reference(&name(&VALUE))]}),
        Kind::Alarm => return json!({"anyOf": [text, reference(&name(&ALARM))]}),
        Kind::RegionsOrAll => return json!({"anyOf": [of(&REGIONS), {"const": "all"}]}),
        Kind::List(element) => {
            let element = of(element);
            return json!({"anyOf": [{"type": "array", "items": element}, element]});
        }
        Kind::Boolean => json!({"type": "boolean"}),
        Kind::Number(least, most) => json!({"type": "integer", "minimum": least, "maximum": most}),
        Kind::Amount => json!({"type": ["integer", "string"], "minimum": 0, "pattern": "^[0-9]+ ?%?$"}),
        Kind::Duration => json!({"type": "string", "pattern": "^([0-9]+[smh])+$"}),
        Kind::Ou => json!({"type": "string", "pattern": "^(/|ou-|r-)"}),
        Kind::Region => json!({"type": "string", "pattern": "^[A-Za-z]{2,}(-[A-Za-z]{2,}){1,2}-[0-9]{1,2}$"}),
        Kind::WarningCode => json!({"enum": WarningCode::all().collect::<Vec<_>>()}),
        Kind::Choice(choices) => json!({"enum": choices}),
        Kind::Map(values) => json!({"type": ["object", "null"], "additionalProperties": of(values)}),
        Kind::Section(section) => reference(&name(section)),
    };
    json!({"anyOf": [plain, reference("variable")]})
}
