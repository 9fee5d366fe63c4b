//! What all the activities on one set share.

use std::collections::BTreeSet;
use std::sync::Arc;
use std::time::Duration;

use stackfleet_template::Schemas;

use super::alarms::AlarmWatch;
use super::footprint::Footprint;
use super::halting::Halting;
use super::ledger::Ledger;
use super::lookout::Lookout;
use super::protocol::{Action, Now};
use super::survey::{Doubts, Purpose, Replanned, Survey};
use crate::model::{AccountId, Directory, ObservedSet, OperationAction, PermissionModel, Run, SetName};
use crate::plan::{Gate, PlannedSet, WayBack};
use crate::planner::DraftContext;
use crate::report::Event;
use crate::resolve::DesiredSet;

/// Listings may lag behind an operation's end, so a mismatch is read this often before it is believed.
pub(super) const READS: u32 = 5;

pub(super) struct SetState {
    pub run: Arc<Run>,
    pub desired: Arc<DesiredSet>,
    pub directory: Arc<Directory>,
    /// How far into the run the reading began that the present calls were planned on.
    pub read_at: Duration,
    pub ledger: Ledger,
    pub lookout: Lookout,
    pub footprint: Footprint,
    /// Until it is taken.
    pub way_back: Option<Arc<WayBack>>,
    pub watch: Option<AlarmWatch>,
    /// To be announced.
    pub events: Vec<Event>,
}

impl SetState {
    pub fn name(&self) -> &SetName {
        &self.desired.spec.name
    }

    /// AWS may require a call's order to list exactly its regions. A self-managed set learns that an account is suspended
    /// only when a delete skips it, and an untargeted call then has a region that was thought empty.
    pub fn may_order_unknown_regions(&self) -> bool {
        self.desired.model == PermissionModel::SelfManaged && !self.desired.spec.preferences.region_order.is_empty()
    }

    pub fn is_watching(&self, gate: &Gate) -> bool {
        self.watch.as_ref().is_some_and(|watch| watch.is_of((gate.phase, gate.wave)))
    }

    /// Begins to watch the gate's alarms, unless that has begun.
    pub fn watch(&mut self, gate: &Arc<Gate>) -> &mut AlarmWatch {
        self.watch.take_if(|watch| !watch.is_of((gate.phase, gate.wave)));
        self.watch.get_or_insert_with(|| AlarmWatch::new(gate.clone()))
    }

    pub fn check_definition(&mut self, head: Option<&ObservedSet>) -> Result<(), Halting> {
        let context = DraftContext::new(&self.run, &self.directory, &self.run.request.options);
        let context = DraftContext { work_left: Some(self.ledger.work_left()), ..context };
        self.lookout.check_definition(&context.input(&self.desired, head, &Schemas::default()))
    }

    /// Plans on `head` from now on. Another client's creates and deletes may follow accounts that have moved, so theirs
    /// are in doubt besides `accounts`.
    pub fn survey(
        &mut self,
        head: Option<ObservedSet>,
        purpose: Purpose,
        accounts: BTreeSet<AccountId>,
        now: Now,
    ) -> Action {
        let history = head.as_ref().map_or(&[][..], |head| &head.history);
        let foreign = self.lookout.foreign(history);
        let operations =
            foreign.filter(|entry| matches!(entry.action, OperationAction::Create | OperationAction::Delete));
        let doubts = Doubts { operations: operations.map(|entry| entry.id.clone()).collect(), accounts };
        let doubts = if self.directory.is_unread() { Doubts::default() } else { doubts };
        (self.read_at, self.lookout.accounted_for) = (now.elapsed, self.lookout.newest_listed.take());
        self.lookout.head = head.clone();
        Action::Survey(Box::new(Survey { head, doubts, purpose }))
    }

    pub fn adopt(&mut self, replanned: Replanned) -> PlannedSet {
        (self.desired, self.directory) = (replanned.desired, replanned.directory);
        replanned.planned
    }
}
