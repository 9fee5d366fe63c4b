//! The place of a value in a configuration.

use std::fmt;

use stackfleet_core::diagnostic::Place;

use super::proto::AttributePath;
use super::proto::attribute_path::{Step, step::Selector};

#[derive(Clone, Debug, Default, PartialEq)]
pub struct Path(Vec<Selector>);

impl Path {
    pub fn attribute(name: &str) -> Self {
        Self::default().then(Selector::AttributeName(name.to_owned()))
    }

    pub(super) fn then(&self, step: Selector) -> Self {
        Self(self.0.iter().cloned().chain([step]).collect())
    }

    pub(super) fn to_proto(&self) -> AttributePath {
        AttributePath { steps: self.0.iter().map(|step| Step { selector: Some(step.clone()) }).collect() }
    }
}

impl Path {
    /// With the places of blocks, as in `target[1]`, for an error that comes too late to point at its attribute.
    pub fn place(&self) -> Place {
        let indices = self.0.iter().filter_map(|step| match step {
            Selector::ElementKeyInt(index) => Some(format!("[{index}]")),
            _ => None,
        });
        Place::argument(format!("{self}{}", indices.collect::<String>()))
    }
}

/// The names alone, as in `timeouts.create`.
impl fmt::Display for Path {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let names = self.0.iter().filter_map(|step| match step {
            Selector::AttributeName(name) => Some(name.as_str()),
            _ => None,
        });
        f.write_str(&names.collect::<Vec<_>>().join("."))
    }
}
