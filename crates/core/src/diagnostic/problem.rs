//! What is wrong, where, and how to mend it.

use std::fmt;

use serde::{Deserialize, Serialize};

use super::place::Place;
use super::remedy::{Message, Wording};

/// An error for a person to read. It never holds a hidden value.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Problem {
    #[serde(skip)]
    pub kind: ProblemKind,
    pub place: Option<Place>,
    pub message: String,
    pub hint: Option<Message>,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum ProblemKind {
    /// The input is wrong, or does not fit what AWS holds.
    #[default]
    Invalid,
    /// The credentials may not do it.
    Denied,
    /// AWS gave no answer, so the same request may well work later.
    Unanswered,
    /// A fault in stackfleet itself.
    Internal,
}

impl Problem {
    pub fn new(message: impl Into<String>) -> Self {
        Self { kind: ProblemKind::Invalid, place: None, message: message.into(), hint: None }
    }

    pub fn internal(message: impl fmt::Display) -> Self {
        Self { kind: ProblemKind::Internal, ..Self::new(format!("internal error: {message}")) }
            .hint("this is a fault in stackfleet: please report it, with the plan as JSON")
    }

    pub fn hint(mut self, hint: impl Into<Message>) -> Self {
        self.hint = Some(hint.into());
        self
    }

    /// Names the place, unless a closer one is named already.
    pub fn at(mut self, place: impl Into<Option<Place>>) -> Self {
        self.place = self.place.or(place.into());
        self
    }

    pub fn worded(self, wording: Wording) -> Self {
        Self { hint: self.hint.map(|hint| hint.worded(wording)), ..self }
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

    /// Every value, or else every problem.
    pub fn gather<T>(results: impl IntoIterator<Item = Result<T, Self>>) -> Result<Vec<T>, Self> {
        let (mut values, mut problems) = (Vec::new(), Vec::new());
        for result in results {
            match result {
                Ok(value) => values.push(value),
                Err(more) => problems.extend(more.0),
            }
        }
        // A fault of the connection or of a flag is met by every set alike.
        problems.dedup();
        Self::check(problems).map(|()| values)
    }

    pub fn at(self, place: Place) -> Self {
        Self(self.0.into_iter().map(|problem| problem.at(place.clone())).collect())
    }

    pub fn worded(self, wording: Wording) -> Self {
        Self(self.0.into_iter().map(|problem| problem.worded(wording)).collect())
    }

    /// For a report that has room for only one.
    pub fn joined(self) -> Problem {
        let join = |all: Problem, next: Problem| {
            let hint = match (all.hint, next.hint.clone()) {
                (Some(first), Some(second)) if first != second => Some(first.then("; ").then(second)),
                (first, second) => first.or(second),
            };
            let place = next.place.clone().filter(|_| next.place != all.place);
            Problem { message: format!("{}\n{}", all.message, Problem { hint: None, place, ..next }), hint, ..all }
        };
        self.0.into_iter().reduce(join).unwrap_or_else(|| Problem::internal("a failure has no cause"))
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
