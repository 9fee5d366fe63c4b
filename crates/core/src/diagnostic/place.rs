//! Where a problem is.

use std::fmt;

use serde::{Deserialize, Serialize};

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Place {
    /// A path or an address. Lines and columns count from 1.
    File { path: String, line: Option<usize>, column: Option<usize> },
    /// A flag, a manifest key, an argument or a property, as users write it.
    Argument(String),
    /// With where it is declared, if that is known.
    StackSet { name: String, declared: Option<Box<Place>> },
    /// Anything else in AWS, such as an instance or an ECS service; and any place that is read back from JSON.
    Named(String),
}

impl Place {
    pub fn file(path: impl ToString) -> Self {
        Self::File { path: path.to_string(), line: None, column: None }
    }

    pub fn line(path: impl ToString, line: usize) -> Self {
        Self::File { path: path.to_string(), line: Some(line), column: None }
    }

    pub fn position(path: impl ToString, line: usize, column: usize) -> Self {
        Self::File { path: path.to_string(), line: Some(line), column: Some(column) }
    }

    pub fn argument(name: impl Into<String>) -> Self {
        Self::Argument(name.into())
    }

    pub fn stack_set(name: impl ToString) -> Self {
        Self::StackSet { name: name.to_string(), declared: None }
    }
}

impl fmt::Display for Place {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::File { path, line, column } => {
                f.write_str(path)?;
                line.iter().chain(column).try_for_each(|number| write!(f, ":{number}"))
            }
            Self::StackSet { name, declared: Some(declared) } => write!(f, "{declared} ({name})"),
            Self::StackSet { name, declared: None } | Self::Argument(name) | Self::Named(name) => f.write_str(name),
        }
    }
}

impl Serialize for Place {
    fn serialize<S: serde::Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.collect_str(self)
    }
}

impl<'de> Deserialize<'de> for Place {
    fn deserialize<D: serde::Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        String::deserialize(deserializer).map(Self::Named)
    }
}
