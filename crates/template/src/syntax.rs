//! The one spelling of a template: long-form functions, sorted keys, no tags.

use std::sync::Arc;

use sha2::{Digest, Sha256};
use stackfleet_document::{Entry, Node, Position, Value};

use crate::{TemplateError, scalar};

pub const LOOP_PREFIX: &str = "Fn::ForEach::";
pub const INLINE_MACRO: &str = "Fn::Transform";

const SHORT_FUNCTIONS: &str = "And Base64 Cidr Contains EachMemberEquals EachMemberIn Equals FindInMap GetAZs GetAtt \
    GetStackOutput If ImportValue Join Length Not Or RefAll Select Split Sub ToJsonString Transform ValueOf ValueOfAll";

pub fn normalize(node: &Node) -> Result<Node, TemplateError> {
    let value = match &node.value {
        Value::List(items) => Value::List(items.iter().map(normalize).collect::<Result<_, _>>()?),
        Value::Map(entries) => {
            let entries = entries.iter().map(|entry| {
                let normal = entry_of(&entry.key, entry.key_position, normalize(&entry.value)?);
                Ok(Entry { key_quoted: entry.key_quoted, ..normal })
            });
            sorted_map(entries.collect::<Result<_, TemplateError>>()?)
        }
        // A tag keeps YAML from looking for a number or a boolean.
        Value::Scalar { text, .. } if node.tag.is_some() => Value::Scalar { text: text.clone(), quoted: true },
        other => other.clone(),
    };
    let plain = untagged(value, node.position);
    let Some(tag) = &node.tag else { return Ok(plain) };
    let function = match tag.strip_prefix('!').unwrap_or(tag) {
        name @ ("Ref" | "Condition") => name.to_owned(),
        name if SHORT_FUNCTIONS.split(' ').any(|known| known == name) => format!("Fn::{name}"),
        _ => {
            let hint = "use a CloudFormation function such as !Ref, !Sub or !GetAtt (letter case matters), \
                        write the long form, `Fn::Name: …`, or quote text that starts with !";
            // The tag is not quoted: it may be a hidden default that starts with `!`.
            return Err(TemplateError::new(node.position, "unknown tag", hint));
        }
    };
    Ok(untagged(sorted_map(vec![entry_of(&function, node.position, plain)]), node.position))
}

fn entry_of(key: &str, key_position: Position, mut value: Node) -> Entry {
    match key {
        "Fn::GetAtt" => value = attribute_pair(&value).unwrap_or(value),
        "Fn::GetAZs" if value.is_null() => value = text("", value.position),
        _ => {}
    }
    Entry { key: key.into(), key_position, key_quoted: true, value }
}

/// `A.B.C`, `[A, B.C]` and `[A, B, C]` all name the attribute `B.C` of `A`.
fn attribute_pair(argument: &Node) -> Option<Node> {
    let dotted = match &argument.value {
        Value::List(items) if items.len() == 2 => return None,
        Value::List(items) => items.iter().map(Node::as_str).collect::<Option<Vec<_>>>()?.join("."),
        _ => argument.as_str()?.to_owned(),
    };
    let (resource, attribute) = dotted.split_once('.')?;
    let pair = [resource, attribute].map(|part| text(part, argument.position));
    Some(untagged(Value::List(Arc::new(pair)), argument.position))
}

pub fn untagged(value: Value, position: Position) -> Node {
    Node { value, tag: None, position }
}

pub fn text(text: &str, position: Position) -> Node {
    untagged(Value::Scalar { text: text.into(), quoted: true }, position)
}

pub fn sorted_map(mut entries: Vec<Entry>) -> Value {
    entries.sort_by(|a, b| a.key.cmp(&b.key));
    Value::Map(entries.into())
}

/// Looks a key up in a normalized map.
pub fn field<'a>(node: &'a Node, key: &str) -> Option<&'a Node> {
    let entries = node.as_map()?;
    entries.binary_search_by(|entry| (*entry.key).cmp(key)).ok().map(|index| &entries[index].value)
}

/// The entries of the map under `key`; none if there is no such map.
pub fn section<'a>(node: &'a Node, key: &str) -> &'a [Entry] {
    field(node, key).and_then(Node::as_map).unwrap_or_default()
}

/// The items of a list, or a single value as a list of one.
pub fn one_or_many(node: &Node) -> &[Node] {
    node.as_list().unwrap_or(std::slice::from_ref(node))
}

/// The name and argument of an intrinsic function.
pub fn function(node: &Node) -> Option<(&str, &Node)> {
    let [Entry { key, value, .. }] = node.as_map()? else { return None };
    (&**key == "Ref" || key.starts_with("Fn::")).then_some((key, value))
}

/// Calls `visit` with every map entry at or below `node`.
pub fn walk<'a>(node: &'a Node, visit: &mut impl FnMut(&'a Entry)) {
    node.as_list().unwrap_or_default().iter().for_each(|item| walk(item, visit));
    for entry in node.as_map().unwrap_or_default() {
        visit(entry);
        walk(&entry.value, visit);
    }
}

pub fn has_loop(node: &Node) -> bool {
    let mut found = false;
    walk(node, &mut |entry| found |= entry.key.starts_with(LOOP_PREFIX));
    found
}

/// The text of a value that has no quotes.
pub fn bare(node: &Node) -> Option<&str> {
    if let Value::Scalar { text, quoted: false } = &node.value { Some(text) } else { None }
}

/// The text of a bare value that CloudFormation may or may not take for a number.
pub fn doubtful(node: &Node) -> Option<&str> {
    bare(node).filter(|text| scalar::is_doubtful(text))
}

pub type Fingerprint = [u8; 32];

/// Equal for normalized nodes that mean the same. Saved plans hold it, so its encoding must not change.
pub fn fingerprint(node: &Node) -> Fingerprint {
    fn head(hasher: &mut Sha256, kind: u8, length: usize) {
        hasher.update([kind]);
        hasher.update((length as u64).to_le_bytes());
    }
    fn feed_text(hasher: &mut Sha256, text: &str) {
        head(hasher, b's', text.len());
        hasher.update(text);
    }
    fn feed(hasher: &mut Sha256, node: &Node) {
        match &node.value {
            Value::Null => head(hasher, b'n', 0),
            Value::Scalar { text, .. } => {
                if doubtful(node).is_some() {
                    head(hasher, b'd', 0);
                }
                feed_text(hasher, text);
            }
            Value::List(items) => {
                head(hasher, b'l', items.len());
                items.iter().for_each(|item| feed(hasher, item));
            }
            Value::Map(entries) => {
                head(hasher, b'm', entries.len());
                for entry in entries.iter() {
                    feed_text(hasher, &entry.key);
                    feed(hasher, &entry.value);
                }
            }
        }
    }
    let mut hasher = Sha256::new();
    feed(&mut hasher, node);
    hasher.finalize().into()
}

/// Whether two normalized nodes, either of which may be missing, mean the same.
pub fn same(a: Option<&Node>, b: Option<&Node>) -> bool {
    let (Some(a), Some(b)) = (a, b) else { return a.is_none() && b.is_none() };
    match (&a.value, &b.value) {
        (Value::Null, Value::Null) => true,
        (Value::Scalar { .. }, Value::Scalar { .. }) => a.as_str() == b.as_str() && doubtful(a) == doubtful(b),
        (Value::List(a), Value::List(b)) => {
            a.len() == b.len() && a.iter().zip(b.iter()).all(|(a, b)| same(Some(a), Some(b)))
        }
        (Value::Map(a), Value::Map(b)) => {
            a.len() == b.len()
                && a.iter().zip(b.iter()).all(|(a, b)| a.key == b.key && same(Some(&a.value), Some(&b.value)))
        }
        _ => false,
    }
}
