//! What both a cell and an operation hold.

use std::collections::BTreeMap;
use std::sync::Arc;

use serde::{Deserialize, Serialize};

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
}
