//! How a call to AWS fails.

use crate::diagnostic::{Problem, ProblemKind, Problems};

#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[error("{problem}")]
pub struct CloudError {
    pub kind: ErrorKind,
    /// Names the call, AWS's code and message, and the fix where one is known.
    pub problem: Problem,
}

impl CloudError {
    pub fn new(kind: ErrorKind, mut problem: Problem) -> Self {
        match kind {
            ErrorKind::Denied => problem.kind = ProblemKind::Denied,
            ErrorKind::NoAnswer => problem.kind = ProblemKind::Unanswered,
            _ => {}
        }
        Self { kind, problem }
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum ErrorKind {
    /// StackSetNotFound.
    NoSuchSet,
    /// StackInstanceNotFound.
    NoSuchCell,
    /// OperationInProgress, StaleRequest.
    Busy,
    /// OperationIdAlreadyExists, NameAlreadyExists, CreatedButModified.
    AlreadyExists,
    /// Too many cells are under operation in the region; waiting helps.
    Quota,
    /// AccessDenied and its kin.
    Denied,
    /// No answer, or throttling or server errors to the last attempt: a write may or may not have happened.
    NoAnswer,
    /// Any other refusal, missing credentials included.
    Refused,
}

impl From<CloudError> for Problem {
    fn from(error: CloudError) -> Self {
        error.problem
    }
}

impl From<CloudError> for Problems {
    fn from(error: CloudError) -> Self {
        error.problem.into()
    }
}
