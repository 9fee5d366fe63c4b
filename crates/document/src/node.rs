//! The tree. Children are shared, so an alias or a clone copies nothing.

use std::fmt;
use std::sync::Arc;

/// A place in the source. Both numbers count from 1; the column counts characters.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Position {
    pub line: usize,
    pub column: usize,
}

impl Position {
    pub const START: Self = Self { line: 1, column: 1 };
}

impl fmt::Display for Position {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "line {}, column {}", self.line, self.column)
    }
}

#[derive(Clone, Debug)]
pub struct Node {
    pub value: Value,
    /// As written, such as `!Ref`. YAML's core tags (`!!str`, `!!map`, …) are applied and do not show here.
    pub tag: Option<Arc<str>>,
    pub position: Position,
}

#[derive(Clone, Debug)]
pub enum Value {
    /// Nothing at all, or an unquoted `null` or `~`.
    Null,
    /// `quoted` also covers block scalars and `!!str`: anything that YAML is sure to read as a string.
    Scalar {
        text: Arc<str>,
        quoted: bool,
    },
    List(Arc<[Node]>),
    /// In source order, each key once, with merge keys (`<<`) resolved.
    Map(Arc<[Entry]>),
}

#[derive(Clone, Debug)]
pub struct Entry {
    pub key: Arc<str>,
    pub key_position: Position,
    /// As for a [`Value::Scalar`].
    pub key_quoted: bool,
    pub value: Node,
}

impl Node {
    pub fn is_null(&self) -> bool {
        matches!(self.value, Value::Null)
    }

    pub fn as_str(&self) -> Option<&str> {
        match &self.value {
            Value::Scalar { text, .. } => Some(text),
            _ => None,
        }
    }

    pub fn as_list(&self) -> Option<&[Node]> {
        match &self.value {
            Value::List(items) => Some(items),
            _ => None,
        }
    }

    pub fn as_map(&self) -> Option<&[Entry]> {
        match &self.value {
            Value::Map(entries) => Some(entries),
            _ => None,
        }
    }

    /// The value under `key`, if this is a map that has it.
    pub fn get(&self, key: &str) -> Option<&Node> {
        self.as_map()?.iter().find(|entry| &*entry.key == key).map(|entry| &entry.value)
    }

    /// What this is, for messages such as "expected a list, found a map".
    pub fn kind(&self) -> &'static str {
        match self.value {
            Value::Null => "nothing",
            Value::Scalar { .. } => "a single value",
            Value::List(_) => "a list",
            Value::Map(_) => "a map",
        }
    }
}
