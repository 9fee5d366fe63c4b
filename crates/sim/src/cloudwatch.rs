//! CloudWatch: alarms that stacks have made, and those that someone has set by hand.

use std::collections::BTreeMap;
use std::time::Duration;

use serde::{Deserialize, Serialize};
use serde_json::{Value, json};

use crate::Simulator;
use crate::clock::{Millis, millis};
use crate::error::{ApiError, Result};
use crate::ids::AccountId;
use crate::wire::{Input, page};
use crate::world::{Caller, World};

const MOST_NAMES: usize = 100;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "SCREAMING_SNAKE_CASE")]
pub enum AlarmState {
    Ok,
    InsufficientData,
    Alarm,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum AlarmKind {
    MetricAlarm,
    CompositeAlarm,
}

/// Where an alarm is, and its name.
#[derive(Clone, Copy, Debug)]
pub struct AlarmName<'a> {
    pub account: &'a str,
    pub region: &'a str,
    pub name: &'a str,
}

/// One that was set by hand. It stands in for any of its name that a stack has made.
#[derive(Serialize, Deserialize)]
pub(crate) struct Alarm {
    account: AccountId,
    region: String,
    name: String,
    kind: AlarmKind,
    /// From each time on; `None` while it does not exist.
    states: BTreeMap<Millis, Option<AlarmState>>,
}

impl World {
    pub fn cloudwatch(&mut self, caller: Caller, action: &str, input: Input) -> Result<Value> {
        if action != "DescribeAlarms" {
            return Err(ApiError::not_simulated(action));
        }
        let names = input.texts("AlarmNames");
        if names.as_ref().is_some_and(|names| names.len() > MOST_NAMES) {
            return Err(ApiError::constraint("[…]", "alarmNames", "have length less than or equal to 100"));
        }
        let kinds = input.texts("AlarmTypes").unwrap_or_else(|| vec!["MetricAlarm"]);
        let mut found = self.alarms_in(caller.account, caller.region);
        found.retain(|name, (kind, _)| {
            names.as_ref().is_none_or(|names| names.contains(&name.as_str()))
                && kinds.contains(&format!("{kind:?}").as_str())
                && input.text("NextToken").is_none_or(|first| name.as_str() >= first)
        });
        let size = self.page_size(caller, input, "MaxRecords", MOST_NAMES)?;
        let describe = |(name, (kind, state))| json!([kind, {"AlarmName": name, "StateValue": state}]);
        let (listed, token) = page(found.into_iter(), size, |(name, _)| name.clone(), describe);
        let of_kind = |kind: AlarmKind| -> Value {
            listed.iter().filter(|entry| entry[0] == json!(kind)).map(|entry| entry[1].clone()).collect()
        };
        let (metric, composite) = (of_kind(AlarmKind::MetricAlarm), of_kind(AlarmKind::CompositeAlarm));
        Ok(json!({"MetricAlarms": metric, "CompositeAlarms": composite, "NextToken": token}))
    }

    /// No metric is simulated, so a stack's alarm has no data until someone sets it.
    fn alarms_in(&mut self, account: AccountId, region: &str) -> BTreeMap<String, (AlarmKind, AlarmState)> {
        let mut found = BTreeMap::new();
        for (kind, name) in self.provisioner.named_resources(&self.state, account, region) {
            let kind = match &*kind {
                "AWS::CloudWatch::Alarm" => AlarmKind::MetricAlarm,
                "AWS::CloudWatch::CompositeAlarm" => AlarmKind::CompositeAlarm,
                _ => continue,
            };
            found.insert(name, (kind, AlarmState::InsufficientData));
        }
        for (name, state) in self.state.scenario.alarms_in(account, region, self.state.now) {
            found.insert(name.to_owned(), (AlarmKind::MetricAlarm, state));
        }
        for alarm in self.state.alarms.iter().filter(|alarm| alarm.account == account && alarm.region == region) {
            match alarm.states.range(..=self.state.now).next_back() {
                Some((_, Some(state))) => drop(found.insert(alarm.name.clone(), (alarm.kind, *state))),
                Some((_, None)) => drop(found.remove(&alarm.name)),
                None => {}
            }
        }
        found
    }
}

impl Simulator {
    /// Makes a metric alarm if there is none. `None` deletes it.
    pub fn set_alarm(&self, alarm: AlarmName<'_>, state: Option<AlarmState>) -> Result<()> {
        self.set_alarm_after(Duration::ZERO, AlarmKind::MetricAlarm, alarm, state)
    }

    /// In place of whatever was to happen to it from then on.
    pub fn set_alarm_after(
        &self,
        delay: Duration,
        kind: AlarmKind,
        AlarmName { account, region, name }: AlarmName<'_>,
        state: Option<AlarmState>,
    ) -> Result<()> {
        let (mut world, account) = (self.world(), AccountId::parse(account)?);
        let from = world.state.now.saturating_add(millis(delay));
        let alarms = &mut world.state.alarms;
        let earlier = alarms.iter().position(|it| (it.account, &*it.region, &*it.name) == (account, region, name));
        let mut states = earlier.map(|index| alarms.remove(index).states).unwrap_or_default();
        states.retain(|time, _| *time < from);
        states.insert(from, state);
        alarms.push(Alarm { account, region: region.to_owned(), name: name.to_owned(), kind, states });
        Ok(())
    }
}
