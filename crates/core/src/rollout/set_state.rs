//! What all the activities on one set share.

use std::sync::Arc;
use std::time::Duration;

use stackfleet_template::Schemas;

use super::halting::Halting;
use super::ledger::Ledger;
use super::lookout::Lookout;
use super::protocol::{Action, Next, Now, Reply};
use super::survey::{Purpose, Replanned, Survey};
use crate::model::{Directory, ObservedSet, PermissionModel, Run, SetName};
use crate::plan::{PlannedSet, SetChange};
use crate::planner::DraftContext;
use crate::reading::DeclarationNeeds;
use crate::report::Event;
use crate::resolve::DesiredSet;

/// Listings may lag behind an operation's end, so a mismatch is read this often before it is believed.
pub(super) const READS: u32 = 5;

pub(super) struct SetState {
    pub run: Arc<Run>,
    pub desired: Arc<DesiredSet>,
    pub directory: Arc<Directory>,
    /// How far into the run `directory` was read.
    pub directory_read: Duration,
    pub ledger: Ledger,
    pub lookout: Lookout,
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

    pub fn read_head(&self, depth: usize) -> Action {
        let live = self.lookout.head.as_ref().and_then(|head| head.template.clone());
        let is_unsent = self.ledger.work_left().allows(SetChange::Definition);
        Action::ReadHead {
            depth,
            likely_template: if is_unsent { live } else { self.desired.template.clone().or(live) },
        }
    }

    /// Reads the head until no operation runs, if `when_idle`. Gives it with the run's own operations in its history.
    pub fn read_settled_head(&self, reply: Reply, when_idle: bool) -> Result<Next<Option<ObservedSet>>, Halting> {
        Ok(match reply {
            Reply::Begin | Reply::Waited => Next::Do(
                self.read_head(DeclarationNeeds::of(&self.desired.spec, &self.run.request.options).history_depth),
            ),
            Reply::Head(Some(head)) if when_idle && head.running().is_some() => Next::Do(Action::AwaitIdle),
            Reply::Head(mut head) => {
                head.iter_mut().for_each(|head| self.lookout.add_own_operations(&mut head.history));
                Next::Done(head.map(|head| *head))
            }
            other => return Err(other.unexpected()),
        })
    }

    pub fn has_foreign_operation(&self, head: Option<&ObservedSet>) -> bool {
        head.is_some_and(|head| self.lookout.has_foreign_operation(&head.history))
    }

    pub fn check_definition(&mut self, head: Option<&ObservedSet>) -> Result<(), Halting> {
        let context = DraftContext::new(&self.run, &self.directory, &self.run.request.options);
        let context = DraftContext { work_left: Some(self.ledger.work_left()), ..context };
        self.lookout.check_definition(&context.input(&self.desired, head, &Schemas::default()))
    }

    /// Plans on `head` from now on. Other clients' operations may follow accounts that moved, so after any the
    /// organization is read again too.
    pub fn survey(
        &mut self,
        head: Option<ObservedSet>,
        purpose: Purpose,
        doubts_organization: bool,
        now: Now,
    ) -> Action {
        let with_organization = (doubts_organization || self.has_foreign_operation(head.as_ref()))
            && *self.directory != Directory::default();
        if with_organization {
            self.directory_read = now.elapsed;
        }
        self.lookout.head = head.clone();
        Action::Survey(Box::new(Survey { head, with_organization, purpose }))
    }

    pub fn adopt(&mut self, replanned: Replanned) -> PlannedSet {
        (self.desired, self.directory) = (replanned.desired, replanned.directory);
        replanned.planned
    }
}
