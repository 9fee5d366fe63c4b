//! What is wrong, where, and how to mend it.

use std::fmt;

use serde::{Deserialize, Serialize};

/// An error for a person to read. It never holds a hidden value.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Problem {
    /// Such as `stackfleet.yaml:12:7` or `stack set audit-role`.
    pub place: Option<String>,
    pub message: String,
    pub hint: Option<String>,
}

impl Problem {
    pub fn new(message: impl Into<String>) -> Self {
        Self { place: None, message: message.into(), hint: None }
    }

    pub fn hint(mut self, hint: impl Into<String>) -> Self {
        self.hint = Some(hint.into());
        self
    }

    /// Names the place, unless a closer one is named already.
    pub fn at(mut self, place: impl Into<String>) -> Self {
        let place = place.into();
        if self.place.is_none() && !place.is_empty() {
            self.place = Some(place);
        }
        self
    }
}

impl fmt::Display for Problem {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        if let Some(place) = &self.place {
            write!(f, "{place}: ")?;
        }
        f.write_str(&self.message)?;
        self.hint.iter().try_for_each(|hint| write!(f, "\n  hint: {hint}"))
    }
}

impl std::error::Error for Problem {}

/// One problem or more.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Problems(pub Vec<Problem>);

impl Problems {
    /// `Ok` when there are none.
    pub fn check(problems: Vec<Problem>) -> Result<(), Self> {
        if problems.is_empty() { Ok(()) } else { Err(Self(problems)) }
    }

    /// AWS may quote a value that it refuses.
    pub fn redacted<'a>(mut self, secrets: impl IntoIterator<Item = &'a str> + Clone) -> Self {
        for problem in &mut self.0 {
            problem.message = crate::redact(&problem.message, secrets.clone());
        }
        self
    }

    pub fn at(self, place: &str) -> Self {
        Self(self.0.into_iter().map(|problem| problem.at(place)).collect())
    }
}

impl From<Problem> for Problems {
    fn from(problem: Problem) -> Self {
        Self(vec![problem])
    }
}

impl fmt::Display for Problems {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.0.iter().map(Problem::to_string).collect::<Vec<_>>().join("\n"))
    }
}

impl std::error::Error for Problems {}
