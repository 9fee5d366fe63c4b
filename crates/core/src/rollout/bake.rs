//! When a wave's bake began: at the end of the last operation that deployed or deleted one of its cells.
//!
//! Each cell names its last operation, which would be enough, but drift detection takes that place on every cell. Behind
//! a drift detection the history only says that there were deployments, not where. So those recent enough to matter are
//! asked for their results, newest first, until one turns out to have reached the wave.
//!
//! Say wave 1 was deployed at 08:00 with a bake of 4 hours, wave 2 at 12:00, and drift was detected at 12:30. At 13:00 only
//! wave 2's operation is less than 4 hours old. Its results hold no cell of wave 1, so wave 1 has baked.

use std::collections::{BTreeMap, BTreeSet};
use std::sync::Arc;
use std::time::Duration;

use super::halting::Halting;
use super::protocol::{Action, Next, Now, Reply};
use crate::model::{OperationAction, OperationSummary};
use crate::plan::Gate;
use crate::reading::OLDER_OPERATIONS;

#[derive(Default)]
pub(super) struct BakeStart {
    /// Those known to be the last on a cell of the wave.
    operations: BTreeSet<Arc<str>>,
    /// Newest first.
    history: Vec<OperationSummary>,
    has_looked_up_unlisted: bool,
    /// The operations whose results were read, and whether they hold a cell of the wave.
    reached_wave: BTreeMap<String, bool>,
    asked: String,
}

impl BakeStart {
    pub fn new(operations: BTreeSet<Arc<str>>, history: Vec<OperationSummary>) -> Self {
        Self { operations, history, ..Self::default() }
    }

    /// Gives how much of the bake is left.
    pub fn resume(&mut self, gate: &Gate, reply: Reply, now: Now) -> Result<Next<Duration>, Halting> {
        match reply {
            Reply::Begin => {}
            // One that the listing lacks is either too new for it, or too old to matter.
            Reply::Operations(found) => drop(self.history.splice(..0, found)),
            Reply::Cells(cells) => {
                let has_one = cells.iter().any(|cell| gate.cells.binary_search(cell).is_ok());
                self.reached_wave.insert(std::mem::take(&mut self.asked), has_one);
            }
            other => return Err(other.unexpected()),
        }
        if !std::mem::replace(&mut self.has_looked_up_unlisted, true) && self.history.len() < OLDER_OPERATIONS {
            let listed: BTreeSet<&str> = self.history.iter().map(|entry| &*entry.id).collect();
            let unlisted = self.operations.iter().filter(|id| !listed.contains(&***id));
            let unlisted: Vec<String> = unlisted.map(|id| id.to_string()).collect();
            if !unlisted.is_empty() {
                return Ok(Next::Do(Action::DescribeOperations(unlisted)));
            }
        }
        let left_after = |entry: &OperationSummary| {
            gate.bake.saturating_sub(now.time.duration_since(entry.ended.unwrap_or(now.time)).unwrap_or_default())
        };
        let is_drift = |entry: &OperationSummary| entry.action == OperationAction::DetectDrift;
        let is_known = |entry: &OperationSummary| {
            self.operations.contains(&*entry.id) || self.reached_wave.get(&entry.id) == Some(&true)
        };
        let known = self.history.iter().filter(|entry| is_known(entry) && !is_drift(entry));
        let left = known.map(left_after).max().unwrap_or_default();
        let mut behind_drift = self.history.iter().skip_while(|entry| !(is_drift(entry) && is_known(entry)));
        let may_be_later = |entry: &&OperationSummary| {
            !is_drift(entry) && left_after(entry) > left && !self.reached_wave.contains_key(&entry.id)
        };
        let Some(candidate) = behind_drift.find(may_be_later) else { return Ok(Next::Done(left)) };
        self.asked = candidate.id.clone();
        Ok(Next::Do(Action::ReadResults(candidate.id.clone())))
    }
}
