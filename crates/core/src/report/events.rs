//! The result of `events`. It is public JSON: add to it, and never change a field.

use std::collections::BTreeMap;
use std::time::SystemTime;

use serde::{Deserialize, Serialize};

use super::aws_commands::SetAddress;
use super::failures::{group_failures, has_failed, is_about_role};
use super::finding::{FailureEvent, Finding, Obstacle, StackEvents};
use super::inquiry::Inquiry;
use super::outcome::FailureGroup;
use crate::diagnostic::{Message, Problem};
use crate::model::{
    AccountId, Cell, ObservedCell, ObservedSet, OperationAction, OperationSummary, Region, Secrets, SetName,
};
use crate::plan::FORMAT_VERSION;
use crate::resolve::Area;

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct EventsReport {
    pub format_version: u32,
    pub stack_set: SetName,
    /// The instances whose last deployment or delete failed, by cause.
    pub failures: Vec<FailureGroup>,
    pub stacks: Vec<StackFailure>,
    pub names: BTreeMap<String, String>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct StackFailure {
    pub account: AccountId,
    pub region: Region,
    pub stack_id: Option<String>,
    /// Whether the instance's last deployment or delete failed.
    pub failed: bool,
    /// Of the stack's last operation that failed.
    pub events: Vec<FailureEvent>,
    /// The events are from before the instance's last deployment.
    pub earlier: bool,
    /// Why the events could not be read.
    pub error: Option<Problem>,
}

/// What `events` is asked about.
pub struct EventsQuery<'a> {
    pub set: SetAddress,
    pub observed: &'a ObservedSet,
    pub area: &'a Area,
}

impl<'a> EventsQuery<'a> {
    /// Those that have failed. In accounts that are named, any: an instance that was put right has still failed once.
    pub fn cells(&self) -> impl Iterator<Item = (&'a Cell, &'a ObservedCell)> {
        let area = self.area;
        let cells = self.observed.cells.iter();
        cells.filter(move |(cell, state)| area.contains(cell) && (has_failed(state) || area.accounts.is_some()))
    }

    /// Those of [`Self::cells`] whose events can say anything. An account that StackSets cannot enter has no new ones.
    pub fn cells_to_read(&self) -> impl Iterator<Item = (&'a Cell, &'a ObservedCell)> {
        self.cells().filter(|(_, state)| !state.reason.as_deref().is_some_and(is_about_role))
    }

    pub fn report(
        self,
        mut read: BTreeMap<Cell, StackEvents>,
        secrets: &Secrets,
        names: BTreeMap<String, String>,
    ) -> EventsReport {
        let reason = |state: &ObservedCell| secrets.mask(state.reason.as_deref().unwrap_or("AWS gives no reason"));
        let failed = self.cells().filter(|(_, state)| has_failed(state));
        let groups = group_failures(&failed.map(|(cell, state)| (cell.clone(), reason(state))).collect());
        let (mut inquiry, mut stacks) = (Inquiry::new(self.set.clone(), groups), Vec::new());
        for (cell, state) in self.cells() {
            let events = read.remove(cell).unwrap_or(StackEvents::NoStack);
            let finding = Finding::new(Some(state), events, self.deployed_at(state), secrets);
            stacks.push(StackFailure {
                account: cell.account,
                region: cell.region.clone(),
                stack_id: finding.stack_id.clone(),
                failed: has_failed(state),
                events: finding.events.clone(),
                earlier: !finding.events.is_empty() && (finding.is_earlier || !has_failed(state)),
                error: finding.obstacle.as_ref().map(problem),
            });
            inquiry.record(cell.clone(), finding);
        }
        let failures = inquiry.conclude();
        EventsReport { format_version: FORMAT_VERSION, stack_set: self.set.name, failures, stacks, names }
    }

    /// Drift detection takes the place of the operation that deployed the cell. The last one that had failures then stands
    /// in: it is no earlier than a failed cell's own, so no old event passes for the cause.
    fn deployed_at(&self, state: &ObservedCell) -> Option<SystemTime> {
        let history = &self.observed.history;
        let last = history.iter().find(|entry| state.last_operation.as_deref() == Some(&entry.id))?;
        let deploys = |entry: &&OperationSummary| entry.action != OperationAction::DetectDrift;
        let last_to_fail = || history.iter().filter(deploys).find(|entry| entry.failed_cells != Some(0));
        Some(last).filter(deploys).or_else(last_to_fail)?.created
    }
}

fn problem(obstacle: &Obstacle) -> Problem {
    match obstacle {
        Obstacle::Unreadable(problem) => problem.clone(),
        Obstacle::NoRole => Problem::new("the events cannot be read without a role, since the set is service-managed")
            .hint(Message::name_a_read_role("cloudformation:DescribeEvents")),
    }
}
