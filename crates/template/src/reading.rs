//! From a template's values as typed to its values as CloudFormation reads them.

use std::collections::BTreeMap;

use stackfleet_document::{Entry, Node, Value};

use crate::scalar;
use crate::syntax::{self, bare, field, untagged};

/// What a bare value becomes, if it does not stay.
type Reading = fn(&str) -> Option<String>;

/// The normalized template with each bare value as [`scalar::altered`] gives it.
pub fn as_read(root: &Node) -> Node {
    read_root(root, scalar::altered)
}

/// [`as_read`], but with `True` and `FALSE` as typed. So many templates have them that the digests in saved plans
/// must stay as they were.
pub fn as_digested(root: &Node) -> Node {
    read_root(root, scalar::altered_beyond_case)
}

fn read_root(root: &Node, reading: Reading) -> Node {
    let section = |entry: &Entry| Entry { value: read(&entry.value, reading, has_data_keys(entry)), ..entry.clone() };
    match root.as_map() {
        Some(sections) => untagged(Value::Map(sections.iter().map(section).collect()), root.position),
        None => root.clone(),
    }
}

/// The keys of a mapping are matched against values. All other keys are names.
pub fn has_data_keys(section: &Entry) -> bool {
    &*section.key == "Mappings"
}

/// Whether the entry's value is the name of something, such as a condition called `No`.
pub fn holds_name(entry: &Entry) -> bool {
    matches!(&*entry.key, "Ref" | "Condition" | "DependsOn") && entry.value.as_map().is_none()
}

fn read(node: &Node, reading: Reading, with_keys: bool) -> Node {
    let value = match &node.value {
        Value::List(items) => Value::List(items.iter().map(|item| read(item, reading, with_keys)).collect()),
        Value::Map(entries) if with_keys => Value::Map(read_keys(entries, reading).collect()),
        Value::Map(entries) => {
            let value = |entry: &Entry| match holds_name(entry) {
                true => entry.value.clone(),
                false => read(&entry.value, reading, false),
            };
            Value::Map(entries.iter().map(|entry| Entry { value: value(entry), ..entry.clone() }).collect())
        }
        _ => {
            return bare(node)
                .and_then(reading)
                .map_or_else(|| node.clone(), |text| syntax::text(&text, node.position));
        }
    };
    untagged(value, node.position)
}

/// Sorted again. Keys that become equal, as `yes` and `true` do, are a repeated key, and the last one counts.
fn read_keys(entries: &[Entry], reading: Reading) -> impl Iterator<Item = Entry> {
    let mut in_source_order = Vec::from_iter(entries);
    in_source_order.sort_by_key(|entry| entry.key_position);
    let mut by_key = BTreeMap::new();
    for entry in in_source_order {
        let key = reading(&entry.key).filter(|_| !entry.key_quoted).map_or_else(|| entry.key.clone(), Into::into);
        by_key.insert(key.clone(), Entry { key, value: read(&entry.value, reading, true), ..entry.clone() });
    }
    by_key.into_values()
}

/// Looks a key up by a value, when only one of the two may have been altered: the `No` of `!If [No, a, b]` has become
/// `false`, and the condition is still called `No`.
pub fn look_up<'a>(map: &'a Node, value: &str) -> Option<&'a Node> {
    field(map, value).or_else(|| field(map, &scalar::altered(value)?)).or_else(|| {
        let entries = map.as_map().filter(|_| matches!(value, "true" | "false") || value.parse::<f64>().is_ok())?;
        entries.iter().find(|entry| scalar::altered(&entry.key).as_deref() == Some(value)).map(|entry| &entry.value)
    })
}
