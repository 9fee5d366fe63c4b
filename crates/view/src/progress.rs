//! A run as it goes: plain lines for logs, and the live block for terminals.

use std::time::Duration;

use stackfleet_core::diagnostic::{count, number};
use stackfleet_core::model::OperationStatus;
use stackfleet_core::report::{Event, Tally};

use crate::Style;
use crate::page::{Line, Tone, printable, table};

const BAR_COLUMNS: usize = 24;
/// Beyond this the live block would outgrow a small terminal, and could not be redrawn in place.
const MOST_REGION_ROWS: usize = 8;

/// One line without colour, and with the operation's id if `verbose`. A progress event that has counted nothing gives none.
pub fn event_line(event: &Event, verbose: bool) -> Option<String> {
    let mut text = match event {
        Event::Waiting { set, .. } => format!("{set}: waiting for another operation to end"),
        Event::Replanning { set } => format!("{set}: the set has changed, planning it again"),
        Event::Uploading { set, objects } => format!("{set}: uploading {}", count(*objects, "object")),
        Event::Started { set, api, wave, totals, .. } => {
            let mut text = format!("{set}: {api} started");
            let total: usize = totals.values().sum();
            if total > 0 {
                text += &format!(" on {} in {}", count(total, "instance"), count(totals.len(), "region"));
            }
            text.extend(wave.map(|wave| format!(", wave {wave}")));
            text
        }
        Event::Progress { regions, .. } if regions.is_empty() => return None,
        Event::Progress { set, regions, elapsed, left } => {
            format!("{set}: {}, {}", tally(sum(regions.values())).render(false), times(*elapsed, *left))
        }
        Event::CellFailed { set, cell, reason } => format!("{set}: {cell} failed: {reason}"),
        Event::Stopping { set, .. } => format!("{set}: asking AWS to stop"),
        Event::Finished { set, api, status, failed, elapsed, .. } => {
            let failures =
                if *failed > 0 { format!(", with {}", count(*failed, "failed instance")) } else { String::new() };
            format!("{set}: {api} {} after {}{failures}", status_word(*status), duration(*elapsed))
        }
        Event::Baking { set, wave, left } => format!("{set}: wave {wave} bakes for another {}", duration(*left)),
        Event::Checking { set, wave, command } => format!("{set}: checking wave {wave}: {}", command_line(command)),
        Event::CheckPassed { set, wave } => format!("{set}: wave {wave} passed its check"),
        Event::GateClosed { .. } => return None,
        Event::RollingBack { set, why } => format!("{set}: {why}; rolling back"),
        Event::ServiceUpdated { service } => format!("{service}: placement updated"),
    };
    text.extend(event.operation_id().filter(|_| verbose).map(|id| format!(" (operation {id})")));
    Some(printable(&text))
}

/// The live block of a progress event; no lines for any other.
pub fn progress_lines(event: &Event, style: Style) -> Vec<String> {
    let Event::Progress { set, regions, elapsed, left } = event else { return Vec::new() };
    let whole = sum(regions.values());
    let head = Line::new(Tone::Strong, set.as_str()).text(": ").then(tally(whole));
    let mut lines = vec![head.add(Tone::Faint, format!(", {}", times(*elapsed, *left)))];
    let done = |tally: &Tally| tally.succeeded + tally.failed;
    let mut rows: Vec<_> = regions.iter().collect();
    let mut rest = Vec::new();
    if rows.len() > MOST_REGION_ROWS + 1 && !style.verbose {
        rows.sort_by_key(|(_, tally)| (tally.failed == 0, done(tally) >= tally.total, done(tally) == 0));
        rest = rows.split_off(MOST_REGION_ROWS);
        rows.sort_by_key(|(region, _)| *region);
    }
    let row = |name: &str, counted: Tally| vec![Line::plain(name).indented(2), bar(counted), tally(counted)];
    let mut rows: Vec<_> = rows.into_iter().map(|(region, tally)| row(region.as_str(), *tally)).collect();
    if !rest.is_empty() {
        rows.push(row(&format!("{} others", rest.len()), sum(rest.into_iter().map(|(_, tally)| tally))));
    }
    lines.extend(table(rows));
    lines.iter().map(|line| line.render(style.color)).collect()
}

fn sum<'a>(tallies: impl Iterator<Item = &'a Tally>) -> Tally {
    tallies.fold(Tally::default(), |sum, tally| Tally {
        total: sum.total + tally.total,
        succeeded: sum.succeeded + tally.succeeded,
        failed: sum.failed + tally.failed,
    })
}

fn tally(tally: Tally) -> Line {
    let line = Line::plain(format!("{} of {} done", number(tally.succeeded), number(tally.total)));
    if tally.failed > 0 { line.text(", ").add(Tone::Danger, format!("{} failed", number(tally.failed))) } else { line }
}

fn bar(tally: Tally) -> Line {
    let total = tally.total.max(tally.succeeded + tally.failed).max(1);
    let failed = (tally.failed * BAR_COLUMNS).div_ceil(total);
    let succeeded = (tally.succeeded * BAR_COLUMNS / total).min(BAR_COLUMNS - failed);
    Line::new(Tone::Good, "█".repeat(succeeded))
        .add(Tone::Danger, "x".repeat(failed))
        .add(Tone::Faint, "·".repeat(BAR_COLUMNS - succeeded - failed))
}

fn times(elapsed: Duration, left: Option<Duration>) -> String {
    let left = left.map(|left| format!(", about {} left in all", duration(left))).unwrap_or_default();
    format!("{} so far{left}", duration(elapsed))
}

fn status_word(status: OperationStatus) -> &'static str {
    match status {
        OperationStatus::Queued => "is queued",
        OperationStatus::Running => "is still running",
        OperationStatus::Stopping => "is stopping",
        OperationStatus::Succeeded => "succeeded",
        OperationStatus::Failed => "failed",
        OperationStatus::Stopped => "was stopped",
        OperationStatus::Unknown => "ended in an unknown status",
    }
}

/// `45s`, `5m`, `1h 20m`: the two largest units.
pub(crate) fn duration(duration: Duration) -> String {
    let seconds = duration.as_secs();
    match (seconds / 3600, seconds / 60 % 60, seconds % 60) {
        (0, 0, seconds) => format!("{seconds}s"),
        (0, minutes, 0) => format!("{minutes}m"),
        (0, minutes, seconds) => format!("{minutes}m {seconds}s"),
        (hours, 0, _) => format!("{hours}h"),
        (hours, minutes, _) => format!("{hours}h {minutes}m"),
    }
}

/// Quotes an argument whose ends would not show otherwise. This is for reading: no shell runs it.
pub(crate) fn command_line(arguments: &[String]) -> String {
    let quoted = |word: &String| if word.is_empty() || word.contains(' ') { format!("{word:?}") } else { word.clone() };
    arguments.iter().map(quoted).collect::<Vec<_>>().join(" ")
}
