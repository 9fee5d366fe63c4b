//! What the plan of one set is made from.

use stackfleet_template::Schemas;

use crate::model::{
    Admin, Cell, CellStatus, ConcurrencyMode, Detail, Directory, Identity, ObservedCell, ObservedSet, Options,
    Preferences,
};
use crate::operation_id::ValueLevel;
use crate::plan::{Approval, Cause, SetChange, UnderWay, WorkLeft};
use crate::resolve::{DesiredSet, HiddenValue};

#[derive(Clone, Copy)]
pub struct SetInput<'a> {
    pub desired: &'a DesiredSet,
    /// `None` when the set does not exist.
    pub observed: Option<&'a ObservedSet>,
    pub directory: &'a Directory,
    pub identity: &'a Identity,
    pub admin: &'a Admin,
    pub options: &'a Options,
    pub schemas: &'a Schemas,
    pub awaited_by: AwaitedBy,
    /// When planning again, or from a saved plan: nothing beyond it is planned.
    pub work_left: Option<WorkLeft<'a>>,
    /// Whether to work out which deployments will fail, and the way back. Only a run's first plan does.
    pub forecasts: bool,
}

/// Which phases of this set other sets wait for.
#[derive(Clone, Copy, Debug, Default)]
pub struct AwaitedBy {
    /// A dependency has deletes in this run.
    pub deletes: bool,
    /// The set has a dependent.
    pub deployments: bool,
}

impl<'a> SetInput<'a> {
    pub(super) fn state(&self, cell: &Cell) -> Option<&'a ObservedCell> {
        self.observed?.cells.get(cell)
    }

    pub(super) fn has_waves(&self) -> bool {
        !self.options.waivers.no_waves && !self.desired.waves.is_empty()
    }

    pub(super) fn preferences(&self) -> Preferences {
        let declared = self.desired.spec.preferences.clone();
        match self.options.max_concurrent {
            Some(amount) => {
                Preferences { max_concurrent: Some(amount), concurrency_mode: Some(ConcurrencyMode::Soft), ..declared }
            }
            None => declared,
        }
    }

    pub(super) fn approval(&self) -> Option<&'a Approval> {
        Some(self.work_left?.approval)
    }

    /// Such a plan has no estimate. It is applied call for call, so its calls must be made as that release made them.
    pub(super) fn is_saved_by_first_release(&self) -> bool {
        self.approval().is_some_and(|it| it.under_way.is_none() && it.plan.estimate_seconds.is_none())
    }

    pub(super) fn under_way(&self) -> Option<&'a UnderWay> {
        self.approval()?.under_way.as_ref()
    }

    /// Whether a hidden value is sent although it cannot be seen to differ.
    pub(super) fn resends(&self, level: ValueLevel, key: &str, hidden: &HiddenValue) -> bool {
        let was_awaited = self.under_way().is_some_and(|run| run.awaited.contains(&(level, key.to_owned())));
        self.options.forced.resend_hidden || (was_awaited && hidden.variable.is_none())
    }

    pub(super) fn allows(&self, change: SetChange) -> bool {
        self.work_left.is_none_or(|left| left.allows(change))
    }

    /// Why AWS cannot deploy to the cell, if it cannot. The organization knows better than an old operation's result.
    pub(super) fn stuck(&self, cell: &Cell, state: Option<&ObservedCell>) -> Option<Cause> {
        if state.is_some_and(|state| state.status == CellStatus::Inoperable) {
            return Some(Cause::Inoperable);
        }
        let was_skipped =
            state.is_some_and(|state| state.detail == Detail::SkippedSuspendedAccount) && !self.options.forced.redeploy;
        let is_suspended = self.directory.is_active(cell.account).map_or(was_skipped, |active| !active);
        let is_disabled = || self.directory.regions.is_disabled(cell).then_some(Cause::RegionDisabled);
        is_suspended.then_some(Cause::Suspended).or_else(is_disabled)
    }
}
