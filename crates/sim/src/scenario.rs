//! What a sandbox's user has said will go wrong. Unlike a test's faults, it is saved.

use std::collections::BTreeSet;
use std::time::Duration;

use serde::{Deserialize, Serialize};

use crate::clock::{Millis, millis};
use crate::ids::AccountId;
use crate::template::Failure;
use crate::{AlarmState, DriftStatus, Simulator};

/// An empty list stands for all.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct Places {
    pub sets: BTreeSet<String>,
    pub accounts: BTreeSet<String>,
    pub regions: BTreeSet<String>,
}

impl Places {
    fn has_set(&self, name: &str) -> bool {
        self.sets.is_empty() || self.sets.contains(name)
    }

    fn has_cell(&self, account: AccountId, region: &str) -> bool {
        (self.regions.is_empty() || self.regions.contains(region))
            && (self.accounts.is_empty() || self.accounts.contains(&account.to_string()))
    }
}

/// Fails each create and delete of a stack, and each update that changes it. An update that changes nothing touches no
/// resource, so a rollback succeeds where the change failed.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct FailureRule {
    pub places: Places,
    pub reason: String,
    /// How many more deployments fail; `None` for all.
    pub times: Option<u32>,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct AlarmRule {
    pub places: Places,
    pub name: String,
    pub state: AlarmState,
    /// It is OK until this long after the next operation starts.
    pub after: Option<Duration>,
}

#[derive(Default, Serialize, Deserialize)]
#[serde(default)]
pub(crate) struct Scenario {
    failures: Vec<FailureRule>,
    alarms: Vec<AlarmRule>,
    /// When the first operation since `alarms` were set began.
    alarms_from: Option<Millis>,
    /// These are OK everywhere, unless a rule says otherwise.
    quiet_alarms: BTreeSet<String>,
}

impl Scenario {
    pub fn is_empty(&self) -> bool {
        self.failures.is_empty() && self.alarms.is_empty() && self.quiet_alarms.is_empty()
    }

    pub fn failure_of(&mut self, set: &str, account: AccountId, region: &str) -> Option<Failure> {
        let applies = |rule: &&mut FailureRule| {
            rule.times != Some(0) && rule.places.has_set(set) && rule.places.has_cell(account, region)
        };
        let rule = self.failures.iter_mut().find(applies)?;
        rule.times = rule.times.map(|times| times - 1);
        Some(Failure::of_stack(rule.reason.clone()))
    }

    pub fn start_alarm_clocks(&mut self, now: Millis) {
        self.alarms_from.get_or_insert(now);
    }

    /// An alarm that a rule names is OK wherever no rule holds. Of two states for one name, the later counts.
    pub fn alarms_in(&self, account: AccountId, region: &str, now: Millis) -> Vec<(&str, AlarmState)> {
        let has_passed = |after| self.alarms_from.is_some_and(|from| from.saturating_add(millis(after)) <= now);
        let holds = |rule: &&AlarmRule| rule.places.has_cell(account, region) && rule.after.is_none_or(has_passed);
        let known = self.quiet_alarms.iter().chain(self.alarms.iter().map(|rule| &rule.name));
        let quiet = known.map(|name| (name.as_str(), AlarmState::Ok));
        quiet.chain(self.alarms.iter().filter(holds).map(|rule| (rule.name.as_str(), rule.state))).collect()
    }
}

impl Simulator {
    pub fn set_failure_rules(&self, rules: Vec<FailureRule>) {
        self.world().state.scenario.failures = rules;
    }

    /// The alarms of earlier rules go on existing, and are OK.
    pub fn set_alarm_rules(&self, rules: Vec<AlarmRule>) {
        let scenario = &mut self.world().state.scenario;
        let earlier = std::mem::replace(&mut scenario.alarms, rules);
        scenario.quiet_alarms.extend(earlier.into_iter().map(|rule| rule.name));
        scenario.alarms_from = None;
    }

    /// An alarm of this name exists in every account and region, and is OK.
    pub fn add_quiet_alarm(&self, name: &str) {
        self.world().state.scenario.quiet_alarms.insert(name.to_owned());
    }

    /// The (set, account, region) of each stack there.
    pub fn stacks_in(&self, places: &Places) -> Vec<(String, String, String)> {
        let (world, mut found) = (self.world(), Vec::new());
        for set in world.state.sets.iter().filter(|set| !set.deleted && places.has_set(&set.name)) {
            let cells =
                set.all_cells().filter(|(region, id, cell)| cell.stack.is_some() && places.has_cell(*id, region));
            found.extend(cells.map(|(region, account, _)| (set.name.clone(), account.to_string(), region.to_string())));
        }
        found
    }

    /// Undoes every edit by hand.
    pub fn clear_drift(&self) {
        let mut world = self.world();
        let cells = world.state.sets.iter_mut().flat_map(|set| set.cells.values_mut()).flat_map(|row| row.values_mut());
        for cell in cells {
            if let Some(stack) = cell.stack.as_mut().filter(|stack| stack.edited) {
                (stack.edited, stack.edits) = Default::default();
                (cell.drift, cell.drift_checked) = (DriftStatus::NotChecked, None);
            }
        }
    }
}
