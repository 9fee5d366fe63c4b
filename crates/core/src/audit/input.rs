//! What an audit looks at.

use crate::model::{Directory, ObservedSet, Options};
use crate::plan::{PlannedSet, SetPlan};
use crate::resolve::DesiredSet;

#[derive(Clone, Copy)]
pub struct AuditInput<'a> {
    pub desired: &'a DesiredSet,
    pub observed: Option<&'a ObservedSet>,
    pub directory: &'a Directory,
    pub options: &'a Options,
    /// The plan that was approved.
    pub shown: &'a SetPlan,
    /// What is about to be done, which after planning again is only a part of `shown`.
    pub planned: &'a PlannedSet,
    /// False when planning again: the accounts of a wave's OUs may have moved since, and the waves stay as shown.
    pub is_first: bool,
}
