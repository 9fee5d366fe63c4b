//! Parameter and override values. Any of them may be hidden, so no message here quotes one.

use std::collections::BTreeMap;

use stackfleet_core::diagnostic::{Notice, WarningCode};
use stackfleet_core::model::{OutputSpec, Secret, SsmKind, SsmValue, ValueSpec};

use super::Context;
use crate::item::{Data, Item, Span};
use crate::keys::{OUTPUT, VALUE};
use crate::reader::{Fields, Reader, nearest};
use crate::ssm;

const MAX_PARAMETERS: usize = 200;

/// Each form of a value that is a map, and the one other key that goes with it.
const FORMS: [(&str, Option<&str>); 6] = [
    ("env", Some("version")),
    ("ssm", Some("deployed_version")),
    ("previous", None),
    ("output", None),
    ("account_id", None),
    ("account_tag", Some("default")),
];

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Usage {
    Parameter,
    Override,
}

#[derive(Default)]
pub struct Values {
    pub read: BTreeMap<String, (ValueSpec, Item)>,
    /// Defaults for parameters that the template does not take.
    pub not_applied: Vec<Item>,
    /// Some could not be read, so none is reported as missing.
    pub is_partial: bool,
}

impl Values {
    pub fn specs(&self) -> BTreeMap<String, ValueSpec> {
        self.read.iter().map(|(key, (value, _))| (key.clone(), value.clone())).collect()
    }

    pub fn outputs(&self) -> impl Iterator<Item = (OutputSpec, Span)> {
        self.read.values().filter_map(|(value, item)| match value {
            ValueSpec::Output(output) => Some((output.clone(), item.place.clone())),
            _ => None,
        })
    }
}

pub fn all(context: &Context, item: Option<&Item>, usage: Usage, takes: impl Fn(&str) -> bool) -> Values {
    let mut values = Values::default();
    for entry in item.and_then(|item| context.reader.entries(item)).unwrap_or_default().iter() {
        if entry.inherited && !takes(&entry.key) {
            values.not_applied.push(entry.clone());
        } else if values.read.len() == MAX_PARAMETERS {
            let message = format!("AWS allows a template no more than {MAX_PARAMETERS} parameters");
            context.reader.error(&entry.key_place, message, "remove some, or join them into a list");
            break;
        } else {
            // A faulty value keeps its key, or it would be reported as missing too.
            let value = one(context, entry, usage).unwrap_or(ValueSpec::Previous);
            values.read.insert(entry.key.to_string(), (value, entry.clone()));
        }
    }
    values
}

fn one(context: &Context, item: &Item, usage: Usage) -> Option<ValueSpec> {
    let reader = context.reader;
    if let Data::Map(entries) = &item.data {
        return form(context, item, entries, usage);
    }
    let item = flattened(reader, item)?;
    warn_of_helper(reader, &item);
    match &item.data {
        Data::Text(text) if usage == Usage::Override && text.fixed().is_none() => {
            Some(ValueSpec::PerAccount(text.pieces()))
        }
        _ => reader.text(&item).map(ValueSpec::text),
    }
}

/// Customizations for Control Tower fills these in, so a value that was copied from there would be deployed unfilled.
fn warn_of_helper(reader: &Reader, item: &Item) {
    let Data::Text(text) = &item.data else { return };
    if text.fixed().is_some_and(|text| text.split(',').any(|piece| piece.trim_start().starts_with("$[alfred_"))) {
        let message = format!(
            "`{}` holds a $[alfred_…] helper of Customizations for Control Tower, which stays as text; write {{ssm: NAME}}, \
             or use `stackfleet import --from-cfct`",
            item.key.escape_debug()
        );
        reader.warn(Notice::new(WarningCode::UnknownReference, &item.place, message));
    }
}

/// The item as text, if it is text or a list of text.
fn flattened(reader: &Reader, item: &Item) -> Option<Item> {
    let key = item.key.escape_debug();
    match (&item.data, item.data.joined()) {
        (_, Some(text)) => Some(item.with(Data::Text(text.into()))),
        (Data::Broken, _) => None,
        (Data::List(items), _) if items.iter().any(|each| matches!(each.data, Data::Broken)) => None,
        (Data::Null, _) => {
            let hint = "write \"\" for empty text, and quote a value that is null, ~ or starts with #";
            reader.fail(&item.place, format!("`{key}` has no value"), hint)
        }
        _ => reader.fail(&item.place, format!("`{key}` must be text or a list of text"), "quote a value that is JSON"),
    }
}

fn form(context: &Context, item: &Item, entries: &[Item], usage: Usage) -> Option<ValueSpec> {
    let (reader, key) = (context.reader, item.key.escape_debug());
    let present: Vec<_> = FORMS.iter().filter(|(form, _)| entries.iter().any(|entry| &*entry.key == *form)).collect();
    let [&(form, companion)] = present[..] else {
        let similar = entries.first().and_then(|entry| nearest(&entry.key, FORMS.map(|(form, _)| form)));
        let hint = match similar {
            _ if !present.is_empty() => "keep one of them".to_owned(),
            Some(similar) => format!("did you mean `{similar}`?"),
            None => "quote a value that is JSON or starts with {".to_owned(),
        };
        let message = format!(
            "`{key}` is a map, so it needs exactly one of env, ssm, previous, output, account_id and account_tag"
        );
        return reader.fail(&item.place, message, hint);
    };
    let fields = reader.fields(item, &VALUE)?;
    for stray in FORMS.iter().filter_map(|(_, other)| fields.get(other.filter(|_| *other != companion)?)) {
        reader.error(&stray.key_place, format!("`{}` does not go with `{form}`", stray.key), "remove it");
    }
    let inner = fields.get(form)?;
    match form {
        "env" => environment(context, inner, &fields),
        "ssm" => from_ssm(context, inner, &fields).map(ValueSpec::Ssm),
        "account_id" => reader.parse(inner).map(ValueSpec::AccountId),
        "output" => output(reader, inner, usage).map(ValueSpec::Output),
        "previous" if reader.boolean(inner)? => Some(ValueSpec::Previous),
        "previous" => {
            reader.fail(&inner.place, "`previous` can only be true", "give a value instead, or remove the key")
        }
        _ if usage == Usage::Parameter => {
            let hint = "move it under a target's `overrides`, and give the set a plain value here";
            reader.fail(&inner.key_place, "`account_tag` works only in overrides, since it differs by account", hint)
        }
        _ => {
            let default =
                fields.get("default").and_then(|item| reader.text(&flattened(reader, item)?).map(Secret::new));
            Some(ValueSpec::AccountTag { key: reader.word(inner)?, default })
        }
    }
}

fn environment(context: &Context, item: &Item, fields: &Fields) -> Option<ValueSpec> {
    let version = fields.number("version");
    let name = context.reader.word(item)?;
    if !name.chars().all(|c| c.is_alphanumeric() || matches!(c, '_' | '-' | '.')) {
        let hint = "write the name alone, with no $, such as {env: AUDIT_TOKEN}";
        return context.reader.fail(&item.place, "`env` is not the name of an environment variable", hint);
    }
    Some(ValueSpec::Env { value: context.inputs.env.get(&name).map(Secret::new), name, version })
}

/// A parameter that a variable has read already is not read again.
fn from_ssm(context: &Context, item: &Item, fields: &Fields) -> Option<SsmValue> {
    let (deployed_version, name) = (fields.number("deployed_version"), ssm::name(context.reader, item)?);
    let read = context.inputs.ssm.get(&name).filter(|parameter| parameter.kind != SsmKind::SecureString);
    Some(SsmValue { answer: read.cloned().map(Ok), name, deployed_version })
}

fn output(reader: &Reader, item: &Item, usage: Usage) -> Option<OutputSpec> {
    let fields = reader.fields(item, &OUTPUT)?;
    for key in ["account", "region"].into_iter().filter(|key| usage == Usage::Parameter && fields.lacks(key)) {
        let hint = "add it; to give each instance its own stack's output, move the value under a target's `overrides`";
        reader.error(&item.place, format!("an output needs the key `{key}` here"), hint);
    }
    let account = fields.get("account").map_or(Some(None), |item| reader.parse(item).map(Some));
    let region = fields.get("region").map_or(Some(None), |item| reader.parse(item).map(Some));
    let (stack_set, key) = (fields.parse("stack_set"), fields.word("key"));
    Some(OutputSpec { stack_set: stack_set?, account: account?, region: region?, key: key? })
}
