//! How long AWS takes, as far as the set's own history shows.

use std::collections::{BTreeMap, HashMap};
use std::time::Duration;

use crate::model::{CellStatus, OperationAction, OperationStatus, OperationSummary, Region};
use crate::reading::SetReading;

/// AWS publishes no figures. These are near the simulator's, and a real stack often takes a minute or two.
const ASSUMED: Timings =
    Timings { operation: Duration::from_secs(10), instance: Duration::from_secs(25), past_operations: 0 };
const MOST_SAMPLES: usize = 9;

#[derive(Clone, Copy, Debug)]
pub(crate) struct Timings {
    /// An operation's own overhead.
    pub operation: Duration,
    pub instance: Duration,
    /// How many these come from.
    pub past_operations: usize,
}

/// `None` if the set's history does not show it.
pub fn measured_instance_time(reading: &SetReading) -> Option<Duration> {
    let timings = Timings::of(reading);
    (timings.past_operations > 0).then_some(timings.instance)
}

impl Timings {
    /// AWS does not list an operation's size, but each cell names its last operation. One that has since lost cells to
    /// another seems slower than it was, so the median of the newest is taken, and the lower of two.
    pub fn of(reading: &SetReading) -> Self {
        // A listing of a few accounts does not show the size of any operation.
        let Some(observed) = reading.observed.as_ref().filter(|_| !reading.is_partial) else { return ASSUMED };
        let is_telling = |entry: &&OperationSummary| {
            entry.status == OperationStatus::Succeeded && entry.action != OperationAction::DetectDrift
        };
        let telling = || observed.history.iter().filter(is_telling);
        let mut sizes: HashMap<&str, BTreeMap<&Region, usize>> =
            telling().map(|entry| (&*entry.id, BTreeMap::new())).collect();
        for (cell, state) in observed.cells.iter().filter(|(_, state)| state.status == CellStatus::Current) {
            if let Some(size) = state.last_operation.as_deref().and_then(|id| sizes.get_mut(id)) {
                *size.entry(&cell.region).or_default() += 1;
            }
        }
        let sample = |entry: &OperationSummary| {
            Self::fitting(
                entry.duration().filter(|took| !took.is_zero())?,
                entry.preferences.rounds(sizes.get(&*entry.id)?.values().copied()),
            )
        };
        let mut samples: Vec<Self> = telling().filter_map(sample).take(MOST_SAMPLES).collect();
        samples.sort_by_key(|sample| sample.instance);
        let median = samples.get(samples.len().saturating_sub(1) / 2);
        median.map_or(ASSUMED, |median| Self { past_operations: samples.len(), ..*median })
    }

    /// What differs between templates is the stack's time, so the overhead stays as assumed unless all went faster.
    fn fitting(took: Duration, rounds: usize) -> Option<Self> {
        let share = took.div_duration_f64(ASSUMED.of_rounds(rounds)).min(1.0);
        let operation = ASSUMED.operation.mul_f64(share);
        let instance = took.saturating_sub(operation).checked_div(rounds.try_into().ok()?)?;
        Some(Self { operation, instance, past_operations: 1 })
    }

    pub fn of_rounds(&self, rounds: usize) -> Duration {
        self.operation.saturating_add(self.instance.saturating_mul(rounds.try_into().unwrap_or(u32::MAX)))
    }
}
