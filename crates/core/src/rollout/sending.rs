//! Sending one call exactly once, after a last look at the set.

use std::collections::BTreeMap;
use std::time::Duration;

use super::halting::Halting;
use super::protocol::{Action, Next, Now, Reply, Wait};
use super::set_state::SetState;
use super::survey::ReplanReason;
use crate::diagnostic::{Problem, Problems};
use crate::model::{CloudError, ErrorKind, OperationStatus, Preferences, SetName};
use crate::operation_id::OperationId;
use crate::plan::{Api, CallStep};
use crate::reading::{READ_LAG, RECENT_OPERATIONS};
use crate::report::Event;

/// How often a call that got no answer, or named a missing cell, is tried again.
const RETRIES: u32 = 4;
/// With the backoff at its longest, some six hours of waiting for a busy set or for the region's quota.
const WAITS: u32 = 360;

/// Lasts for the whole run, since it counts the set's operation ids.
pub(super) struct Sender {
    nonce: u64,
    sequence: u32,
    /// The attempts in a row that AWS has turned down.
    pub setbacks: u32,
    /// Those of them that were for a busy set or a full quota.
    waits: u32,
    /// The id and preferences that were last sent.
    sent: (String, Preferences),
    /// That call may or may not have reached AWS.
    is_unanswered: bool,
    pub uploaded_template: Option<String>,
}

pub(super) enum Sent {
    /// With the id of its operation, if it has one.
    Accepted(Option<String>),
    PlanAgain(ReplanReason),
}

impl Sender {
    pub fn new(nonce: u64, set: &SetName) -> Self {
        let sequence = OperationId::first_sequence(set);
        Self {
            nonce,
            sequence,
            setbacks: 0,
            waits: 0,
            sent: Default::default(),
            is_unanswered: false,
            uploaded_template: None,
        }
    }

    /// The id of a call that may or may not have reached AWS.
    pub fn unanswered(&self) -> Option<&str> {
        self.is_unanswered.then_some(&self.sent.0)
    }

    /// A call that is out must be seen through, and one that got no answer must be looked for.
    pub fn may_give_up(&self, reply: &Reply) -> bool {
        match reply {
            Reply::Accepted(_) | Reply::TurnedDown(_) => false,
            Reply::Begin | Reply::Waited => !self.is_unanswered,
            _ => true,
        }
    }

    pub fn resume(
        &mut self,
        set: &mut SetState,
        call: &CallStep,
        reply: Reply,
        now: Now,
    ) -> Result<Next<Sent>, Halting> {
        let reason = match reply {
            Reply::Begin | Reply::Waited if self.is_unanswered => {
                return Ok(Next::Do(Action::FindWrite(self.sent.0.clone())));
            }
            Reply::Begin | Reply::Waited | Reply::NotFound => return look(set, now).map(Next::Do),
            Reply::Head(head) if set.has_foreign_operation(head.as_deref()) => ReplanReason::ForeignOperation,
            Reply::Head(head) if !set.lookout.is_definition_as_read(head.as_deref()) => ReplanReason::DefinitionChanged,
            Reply::Head(head) => {
                set.check_definition(head.as_deref())?;
                // Such a call reaches whichever accounts the OU holds by then, and one may have moved in a moment ago.
                if call.is_open_ended() {
                    return Ok(Next::Do(Action::ReadMembers(call.operation.ous.clone())));
                }
                return self.write(set, call, now).map(Next::Do);
            }
            Reply::Members(fresh)
                if call.operation.ous.iter().any(|ou| fresh.members(ou) != set.directory.members(ou)) =>
            {
                ReplanReason::MembershipChanged
            }
            Reply::Members(_) => return self.write(set, call, now).map(Next::Do),
            Reply::Accepted(id) => return Ok(Next::Done(self.accept(set, call, id))),
            Reply::TurnedDown(error) => return self.recover(set, call, error),
            other => return Err(other.unexpected()),
        };
        set.events.push(Event::Replanning { set: set.name().clone() });
        Ok(self.plan_again(reason))
    }

    fn write(&mut self, set: &SetState, call: &CallStep, now: Now) -> Result<Action, Halting> {
        now.check_interrupted()?;
        let mut write = call.write.clone().map_err(|missing| Problems(missing.iter().map(Problem::from).collect()))?;
        if let Some(url) = &self.uploaded_template {
            write = write.with_template_at(url);
        }
        let after = OperationId::link(set.lookout.last_operation());
        let id = OperationId { nonce: self.nonce, sequence: self.sequence, record: call.record.clone(), after };
        self.sent = (id.to_string(), set.ledger.budget.preferences(call));
        let (id, preferences) = self.sent.clone();
        Ok(Action::Write { id, write: Box::new(write), preferences })
    }

    fn accept(&mut self, set: &mut SetState, call: &CallStep, id: Option<String>) -> Sent {
        (self.is_unanswered, self.setbacks, self.waits) = (false, 0, 0);
        self.sequence += 1;
        set.lookout.record_start(call, id.as_ref());
        let operation_id = id.filter(|_| call.starts_operation());
        set.ledger.record_start(call, operation_id.as_deref());
        if let Some(id) = &operation_id {
            set.ledger.budget.reserve(id, call, &self.sent.1);
        } else {
            let (name, api, status) = (set.name().clone(), call.operation.api, OperationStatus::Succeeded);
            set.events.push(Event::Started {
                set: name.clone(),
                api,
                operation_id: None,
                wave: None,
                totals: BTreeMap::new(),
            });
            set.events.push(Event::Finished { set: name, api, status, failed: 0, elapsed: Duration::ZERO });
        }
        Sent::Accepted(operation_id)
    }

    fn recover(&mut self, set: &mut SetState, call: &CallStep, error: CloudError) -> Result<Next<Sent>, Halting> {
        self.setbacks += 1;
        self.waits += u32::from(matches!(error.kind, ErrorKind::Busy | ErrorKind::Quota));
        let may_retry = self.setbacks - self.waits <= RETRIES;
        self.is_unanswered |= error.kind == ErrorKind::NoAnswer && call.starts_operation();
        let retry = Next::Do(Action::BackOff(self.setbacks, Wait::Retry));
        Ok(match (error.kind, call.operation.api) {
            // Whether by our own lost call or by a rival's, the next look at the set tells if it is as declared.
            (ErrorKind::AlreadyExists, Api::CreateStackSet) | (ErrorKind::NoSuchSet, Api::DeleteStackSet) => {
                Next::Done(self.accept(set, call, None))
            }
            (ErrorKind::Busy | ErrorKind::Quota, _) if self.waits <= WAITS => {
                if self.waits == 1 {
                    set.events.push(Event::Waiting { set: set.name().clone(), operation_id: None });
                }
                // The operation in our way may not be listed yet, so the next look could miss it.
                if error.kind == ErrorKind::Busy { self.plan_again(ReplanReason::SetBusy) } else { retry }
            }
            (ErrorKind::NoSuchCell, _) if may_retry => self.plan_again(ReplanReason::MissingCell),
            (ErrorKind::NoAnswer, _) if may_retry => retry,
            _ => return Err(error.into()),
        })
    }

    fn plan_again(&mut self, reason: ReplanReason) -> Next<Sent> {
        // The next call may be another, which must not be taken for a repeat of the unanswered one.
        self.sequence += u32::from(std::mem::take(&mut self.is_unanswered));
        Next::Done(Sent::PlanAgain(reason))
    }
}

/// Managed execution queues our call behind an operation that the history does not show yet, where AWS would otherwise
/// refuse it. So there the last look comes a while after the reading.
fn look(set: &SetState, now: Now) -> Result<Action, Halting> {
    now.check_interrupted()?;
    let is_managed = set.lookout.head.as_ref().is_some_and(|head| head.definition.managed_execution);
    let lag = (set.directory_read + READ_LAG).saturating_sub(now.elapsed);
    Ok(if is_managed && !lag.is_zero() {
        Action::Pause(lag, Wait::ListingLag)
    } else {
        set.read_head(RECENT_OPERATIONS)
    })
}
