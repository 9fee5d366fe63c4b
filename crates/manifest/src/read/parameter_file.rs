//! Parameter files, in the shapes that AWS's tools take. Other tools read them too, so no variable is substituted.
//!
//! Any value may be hidden, so no message here quotes one.

use std::collections::BTreeSet;
use std::sync::Arc;

use stackfleet_document::{Entry, Error, Node, Position, Value};

use crate::item::{Item, Span};

const SHAPES: &str = "write a list of {\"ParameterKey\": …, \"ParameterValue\": …}, or a map of names and values";

/// One parameter of a file.
pub struct FileValue {
    pub key: Arc<str>,
    key_position: Position,
    pub value: Node,
}

impl FileValue {
    /// Takes AWS's list, a list of `Key=Value`, or a map; each may stand under `Parameters`, as in CodePipeline's files.
    pub fn all_in(root: &Node) -> Result<Vec<Self>, Error> {
        let holder = root.get("Parameters").filter(|inner| inner.as_str().is_none()).unwrap_or(root);
        let of_entry = |entry: &Entry| Self {
            key: entry.key.clone(),
            key_position: entry.key_position,
            value: entry.value.clone(),
        };
        let values: Vec<Self> = match &holder.value {
            Value::Map(entries) => entries.iter().map(of_entry).collect(),
            Value::List(items) => items.iter().map(Self::of_list_item).collect::<Result<_, _>>()?,
            // Taken for no values, a file that was cut short would send every parameter back to its default.
            Value::Null => {
                return Err(Error::new(holder.position, "the file has no parameters", "write [] if that is meant"));
            }
            Value::Scalar { .. } => return Err(Error::new(holder.position, "this is not a parameter file", SHAPES)),
        };
        let mut seen = BTreeSet::new();
        if let Some(again) = values.iter().find(|value| !seen.insert(&value.key)) {
            let message = format!("parameter `{}` is given twice", again.key.escape_debug());
            return Err(Error::new(again.key_position, message, "remove one of the two"));
        }
        values.iter().try_for_each(|value| refuse_tags(&value.value))?;
        Ok(values)
    }

    fn of_list_item(item: &Node) -> Result<Self, Error> {
        let plain = |value| Node { value, tag: item.tag.clone(), position: item.position };
        let text = |text: &str| plain(Value::Scalar { text: text.into(), quoted: true });
        if let Some((key, value)) = item.as_str().and_then(|pair| pair.split_once('=')) {
            return Ok(Self { key: key.trim().into(), key_position: item.position, value: text(value) });
        }
        let key = item.get("ParameterKey").and_then(|key| Some((key.as_str()?.trim(), key.position)));
        let (key, key_position) =
            key.ok_or_else(|| Error::new(item.position, "this entry has no ParameterKey", SHAPES))?;
        let keeps =
            item.get("UsePreviousValue").and_then(Node::as_str).is_some_and(|it| it.eq_ignore_ascii_case("true"));
        let previous = Entry { key: "previous".into(), key_position, key_quoted: false, value: text("true") };
        let value =
            if keeps { Some(plain(Value::Map([previous].into()))) } else { item.get("ParameterValue").cloned() };
        let missing = || Error::new(item.position, format!("`{}` has no ParameterValue", key.escape_debug()), SHAPES);
        Ok(Self { key: key.into(), key_position, value: value.ok_or_else(missing)? })
    }

    pub(super) fn as_item(&self, file: &Span) -> Item {
        Item::as_written(file, &self.key, self.key_position, &self.value)
    }
}

fn refuse_tags(node: &Node) -> Result<(), Error> {
    if node.tag.is_some() {
        return Err(Error::new(
            node.position,
            "a parameter file takes no YAML tags",
            "quote a value that starts with !",
        ));
    }
    let within = node.as_map().unwrap_or_default().iter().map(|entry| &entry.value);
    node.as_list().unwrap_or_default().iter().chain(within).try_for_each(refuse_tags)
}
