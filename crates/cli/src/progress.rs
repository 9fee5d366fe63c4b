//! A run as it goes: redrawn in place on a terminal, and as a few plain lines in a log.

use std::collections::BTreeMap;
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};
use std::time::{Duration, Instant};

use stackfleet_core::SetName;
use stackfleet_core::report::{Event, Tally};
use stackfleet_engine::Host;
use stackfleet_view::{event_line, printable, progress_lines};

use crate::{output, signals};

/// A log gets new counts this often at most, after the first ones.
const LINE_INTERVAL: Duration = Duration::from_secs(15);
const FIRST_LINE_AFTER: Duration = Duration::from_secs(2);
/// Some CI runners end a job that stays silent.
const HEARTBEAT: Duration = Duration::from_secs(120);
/// For each operation. The outcome has them all, grouped by cause.
const FAILURES_SHOWN: usize = 10;

#[derive(Clone, Default)]
pub struct Progress(Arc<Mutex<BTreeMap<SetName, Running>>>);

/// The operation that a set is busy with.
struct Running {
    description: String,
    live_lines: Vec<String>,
    failures: usize,
    done_at_last_line: usize,
    last_line: Instant,
}

impl Progress {
    /// Shows the events of the engine that is given `host`.
    pub fn attach(host: &mut Host) -> Self {
        let progress = Self::default();
        let sink = progress.clone();
        host.progress = Some(Arc::new(move |event| sink.show(&event)));
        progress
    }

    /// From now on, a first signal cancels the run, and a second one names what it leaves running.
    pub fn cancel_on_signal(self, token: tokio_util::sync::CancellationToken) {
        signals::cancel_on_signal(token, move || self.sets().values().map(|set| set.description.clone()).collect());
    }

    fn sets(&self) -> MutexGuard<'_, BTreeMap<SetName, Running>> {
        self.0.lock().unwrap_or_else(PoisonError::into_inner)
    }

    fn show(&self, event: &Event) {
        let (mut sets, live) = (self.sets(), output::can_show_live());
        let mut line = event_line(event);
        match event {
            Event::Started { set, api, operation_id: Some(id), .. } => {
                let description = format!("{api} on {set}, operation {}", printable(id));
                sets.insert(set.clone(), Running::new(description));
            }
            Event::Progress { set, regions, .. } => {
                let running = sets.entry(set.clone()).or_insert_with(|| Running::new(format!("an operation on {set}")));
                running.live_lines = progress_lines(event, output::stderr_style());
                line = line.filter(|_| !live && running.line_is_due(regions.values(), Instant::now()));
            }
            Event::CellFailed { set, .. } => {
                let failures = sets.get_mut(set).map_or(1, |running| {
                    running.failures += 1;
                    running.failures
                });
                if failures > FAILURES_SHOWN {
                    line = (failures == FAILURES_SHOWN + 1)
                        .then(|| format!("{set}: more cells failed; they are summed up at the end"));
                }
            }
            Event::Finished { set, status, .. } if status.is_final() => drop(sets.remove(set)),
            Event::Replanning { set } => drop(sets.remove(set)),
            _ => {}
        }
        if live {
            output::show_live(&sets.values().flat_map(|set| set.live_lines.clone()).collect::<Vec<_>>());
        }
        output::note(&line.unwrap_or_default());
    }
}

impl Running {
    fn new(description: String) -> Self {
        Self { description, live_lines: Vec::new(), failures: 0, done_at_last_line: 0, last_line: Instant::now() }
    }

    fn line_is_due<'a>(&mut self, regions: impl IntoIterator<Item = &'a Tally>, now: Instant) -> bool {
        let done = regions.into_iter().map(|tally| tally.succeeded + tally.failed).sum();
        let pause = match self.done_at_last_line {
            before if before == done => HEARTBEAT,
            0 => FIRST_LINE_AFTER,
            _ => LINE_INTERVAL,
        };
        let is_due = now.duration_since(self.last_line) >= pause;
        if is_due {
            (self.done_at_last_line, self.last_line) = (done, now);
        }
        is_due
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn seconds_with_a_line(done_at: impl Fn(u64) -> usize, seconds: u64) -> Vec<u64> {
        let mut running = Running::new(String::new());
        let start = running.last_line;
        let is_due = |second: &u64| {
            let tally = Tally { total: 1000, succeeded: done_at(*second), failed: 0 };
            running.line_is_due([&tally], start + Duration::from_secs(*second))
        };
        (1..=seconds).filter(is_due).collect()
    }

    #[test]
    fn a_log_gets_the_first_counts_soon_and_later_ones_sparingly() {
        assert_eq!(seconds_with_a_line(|second| second as usize, 60), [2, 17, 32, 47]);
    }

    #[test]
    fn a_stalled_operation_still_shows_a_sign_of_life() {
        assert_eq!(seconds_with_a_line(|_| 0, 300), [120, 240]);
    }
}
