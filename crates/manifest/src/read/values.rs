//! Parameter and override values. Any of them may be hidden, so no message here quotes one.

use std::collections::BTreeMap;

use stackfleet_core::model::{OutputRef, Secret, ValueSpec};

use super::Context;
use crate::item::{Data, Item, Span};
use crate::keys::{OUTPUT, VALUE};
use crate::reader::{Fields, Reader, nearest};

const MAX_PARAMETERS: usize = 200;

/// Each form of a value that is a map, and the one other key that goes with it.
const FORMS: [(&str, Option<&str>); 4] =
    [("env", Some("version")), ("previous", None), ("output", None), ("account_tag", Some("default"))];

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
}

impl Values {
    pub fn specs(&self) -> BTreeMap<String, ValueSpec> {
        self.read.iter().map(|(key, (value, _))| (key.clone(), value.clone())).collect()
    }

    pub fn outputs(&self) -> impl Iterator<Item = (OutputRef, Span)> {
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
    match &item.data {
        Data::Text(text) if usage == Usage::Override && text.fixed().is_none() => {
            Some(ValueSpec::PerAccount(text.pieces()))
        }
        _ => reader.text(&item).map(ValueSpec::text),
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
        let message = format!("`{key}` is a map, so it needs exactly one of env, previous, output and account_tag");
        return reader.fail(&item.place, message, hint);
    };
    let fields = reader.fields(item, &VALUE)?;
    for stray in FORMS.iter().filter_map(|(_, other)| fields.get(other.filter(|_| *other != companion)?)) {
        reader.error(&stray.key_place, format!("`{}` does not go with `{form}`", stray.key), "remove it");
    }
    let inner = fields.get(form)?;
    match form {
        "env" => environment(context, inner, &fields),
        "output" => output(reader, inner).map(ValueSpec::Output),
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

fn output(reader: &Reader, item: &Item) -> Option<OutputRef> {
    let fields = reader.fields(item, &OUTPUT)?;
    let (stack_set, account) = (fields.parse("stack_set"), fields.parse("account"));
    let (region, key) = (fields.parse("region"), fields.word("key"));
    Some(OutputRef { stack_set: stack_set?, account: account?, region: region?, key: key? })
}
