//! A template whose local paths have given way to objects in each region's bucket, and the nested templates among them.

use std::collections::{BTreeMap, BTreeSet};
use std::sync::Arc;

use serde_json::json;
use stackfleet_document::{Node, Value};

use crate::local_paths::Form;
use crate::syntax::{field, same};
use crate::template::{NESTED_STACK, type_of};
use crate::{LocalPath, Position, Template, TemplateError};

/// What follows the bucket's prefix in the address of a nested template. Deployed templates hold it, so it must not change.
const HOST_AFTER_PREFIX: &str = "-${AWS::Region}.s3.${AWS::Region}.${AWS::URLSuffix}/";

/// Where a packaged nested template is, in any region.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct ChildAddress {
    pub bucket_prefix: String,
    pub key: String,
}

impl ChildAddress {
    fn of(resource: &Node) -> Option<Self> {
        type_of(resource).filter(|kind| *kind == NESTED_STACK)?;
        let url = ["Properties", "TemplateURL", "Fn::Sub"].into_iter().try_fold(resource, field)?.as_str()?;
        let (prefix, key) = url.strip_prefix("https://")?.split_once(HOST_AFTER_PREFIX)?;
        let is_ours = key.starts_with("stackfleet/") && !prefix.contains('$') && !key.contains('$');
        is_ours.then(|| Self { bucket_prefix: prefix.to_owned(), key: key.to_owned() })
    }
}

impl Template {
    /// The key of its text in a bucket.
    pub fn object_key(&self) -> String {
        format!("stackfleet/{}.template", self.body_digest())
    }

    /// Puts the object with each key in place of its path. Every other character of the text stays as it is.
    pub fn packaged(&self, bucket_prefix: &str, keys: &[(LocalPath, String)]) -> Result<Self, TemplateError> {
        let mut body = String::new();
        let mut copied = 0;
        for (local, key) in keys {
            let start = offset_of(self.body(), local.position).filter(|start| *start >= copied);
            let span = start.and_then(|start| Some((start, scalar_length(&self.body()[start..], &local.path)?)));
            let (start, length) = span.ok_or_else(|| not_plain(local.position))?;
            body += &self.body()[copied..start];
            body += &object_reference(local.form, bucket_prefix, key);
            copied = start + length;
        }
        body += &self.body()[copied..];

        let replaced = BTreeSet::from_iter(keys.iter().map(|(local, _)| local.position));
        let packaged = Self::parse(&body).ok().filter(|new| same_but_for(&self.typed, &new.typed, &replaced));
        let first = replaced.first().copied().unwrap_or(Position::START);
        Ok(packaged.ok_or_else(|| not_plain(first))?.in_place_of(self))
    }

    /// The packaged nested templates that it names and has not been given.
    pub fn unread_children(&self) -> BTreeSet<ChildAddress> {
        let named = self.resources().into_iter().filter_map(|resource| ChildAddress::of(&resource.value));
        named.filter(|address| !self.children.contains_key(&address.key)).collect()
    }

    /// With nested templates that its previews and forecasts then look into.
    pub fn with_children(&self, children: impl IntoIterator<Item = Arc<Self>>) -> Self {
        let mut parent = self.clone();
        for child in children {
            parent.require_capabilities(child.required_capabilities());
            parent.children.insert(child.object_key(), child);
        }
        parent
    }

    /// Its nested templates at any depth, by their keys.
    pub fn descendants(&self) -> BTreeMap<String, Arc<Self>> {
        let below = self.children.values().flat_map(|child| child.descendants());
        below.chain(self.children.clone()).collect()
    }

    /// The template of the nested stack that `resource` declares, if it is one and is known.
    pub(crate) fn child(&self, resource: &Node) -> Option<&Self> {
        self.children.get(&ChildAddress::of(resource)?.key).map(|child| &**child)
    }

    /// Whether all that is inside that nested stack is known, at any depth.
    pub(crate) fn knows_all_of(&self, resource: &Node) -> bool {
        self.child(resource).is_some_and(|child| {
            let mut stacks = child.resources().into_iter().filter(|it| type_of(&it.value) == Some(NESTED_STACK));
            stacks.all(|stack| child.knows_all_of(&stack.value))
        })
    }
}

/// As JSON on one line, which is YAML too.
fn object_reference(form: Form, prefix: &str, key: &str) -> String {
    let in_each_region = |text: String| format!("{{\"Fn::Sub\": {}}}", json!(text));
    let bucket = format!("{prefix}-${{AWS::Region}}");
    match form {
        Form::Map(bucket_name, key_name) => {
            format!("{{\"{bucket_name}\": {}, \"{key_name}\": {}}}", in_each_region(bucket), json!(key))
        }
        Form::S3Url => in_each_region(format!("s3://{bucket}/{key}")),
        Form::HttpsUrl => in_each_region(format!("https://{prefix}{HOST_AFTER_PREFIX}{key}")),
    }
}

fn not_plain(position: Position) -> TemplateError {
    let hint = "write the path as text on one line, with no anchor, alias or tag";
    TemplateError::new(position, "this path cannot be replaced by its package's address", hint)
}

/// YAML ends a line with a line feed, a carriage return, or both.
fn offset_of(text: &str, wanted: Position) -> Option<usize> {
    let mut at = Position::START;
    for (offset, c) in text.char_indices() {
        if at == wanted {
            return Some(offset);
        }
        let ends_line = c == '\n' || (c == '\r' && !text[offset..].starts_with("\r\n"));
        at = if ends_line {
            Position { line: at.line + 1, column: 1 }
        } else {
            Position { column: at.column + 1, ..at }
        };
    }
    None
}

/// How many bytes at the start of `source` spell `text`.
fn scalar_length(source: &str, text: &str) -> Option<usize> {
    if let Some(quoted) = source.strip_prefix('"') {
        // A backslash takes the next character with it.
        let mut is_escaped = false;
        let closes = |c: char| {
            let was_escaped = is_escaped;
            is_escaped = c == '\\' && !was_escaped;
            c == '"' && !was_escaped
        };
        return quoted.find(closes).map(|end| end + 2);
    }
    let spellings = [format!("'{}'", text.replace('\'', "''")), text.to_owned()];
    spellings.into_iter().find(|spelling| source.starts_with(spelling)).map(|spelling| spelling.len())
}

/// Proves that splicing the text has changed nothing else.
fn same_but_for(old: &Node, new: &Node, replaced: &BTreeSet<Position>) -> bool {
    match (&old.value, &new.value) {
        (Value::Scalar { .. }, Value::Map(_)) => replaced.contains(&old.position),
        (Value::List(old), Value::List(new)) => {
            old.len() == new.len() && old.iter().zip(new.iter()).all(|(old, new)| same_but_for(old, new, replaced))
        }
        (Value::Map(old), Value::Map(new)) => {
            let mut pairs = old.iter().zip(new.iter());
            old.len() == new.len()
                && pairs.all(|(old, new)| old.key == new.key && same_but_for(&old.value, &new.value, replaced))
        }
        _ => same(Some(old), Some(new)),
    }
}
