//! What both a cell and an operation hold.

use std::collections::BTreeMap;
use std::sync::Arc;

use serde::{Deserialize, Serialize};

use crate::clock::Millis;

pub(crate) type Region = Arc<str>;
pub(crate) type Values = BTreeMap<String, String>;

/// The stack in a member account.
#[derive(Clone, Serialize, Deserialize)]
pub(crate) struct Stack {
    pub serial: u64,
    /// An index into the set's definitions.
    pub definition: usize,
    pub overrides: Arc<Values>,
    /// A resource was changed by hand. Only drift detection sees it.
    pub edited: bool,
    /// Deleted in its own account, which the set does not notice.
    pub gone: bool,
    /// An imported stack keeps the id that it had.
    pub imported_id: Option<Arc<str>>,
    /// What was done by hand, where more is known than `edited`.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub edits: Vec<Edit>,
    /// The latest few, oldest first.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub failed_operations: Vec<FailedOperation>,
    #[serde(default, skip_serializing_if = "BTreeMap::is_empty")]
    pub copied_outputs: BTreeMap<String, CopiedOutput>,
}

/// An output of the real stack. It stands for as long as the template gives what it gave when it was copied: a VPC keeps
/// its real id through an update, while an output that repeats a parameter follows that parameter.
#[derive(Clone, Serialize, Deserialize)]
pub(crate) struct CopiedOutput {
    pub real: String,
    pub simulated: Option<String>,
}

/// A change that was made to a resource outside CloudFormation.
#[derive(Clone, Serialize, Deserialize)]
pub(crate) struct Edit {
    pub logical_id: String,
    /// `None` if the resource was deleted.
    pub path: Option<String>,
    /// `None` if the property was removed.
    pub actual: Option<String>,
}

/// A create, update or delete of the stack that failed.
#[derive(Clone, Serialize, Deserialize)]
pub(crate) struct FailedOperation {
    /// `CREATE`, `UPDATE` or `DELETE`.
    pub verb: String,
    /// As a client is told it.
    pub at: Millis,
    /// The id of the set's operation.
    pub cause: Arc<str>,
    /// The logical id and the type.
    pub resource: Option<(String, String)>,
    pub reason: String,
    pub is_from_validation: bool,
}
