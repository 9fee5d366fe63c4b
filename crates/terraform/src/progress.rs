//! Progress as log lines. The protocol has no other way to report it during an apply.

use std::io::Write;
use std::sync::Arc;

use stackfleet_core::report::Event;

use crate::plugin::printable;

/// `None` unless Terraform keeps a log, since counting an operation's cells costs calls.
pub fn sink() -> Option<Arc<dyn Fn(Event) + Send + Sync>> {
    let is_on = |name| std::env::var(name).is_ok_and(|level| !level.is_empty() && !level.eq_ignore_ascii_case("off"));
    if !is_on("TF_LOG") && !is_on("TF_LOG_PROVIDER") {
        return None;
    }
    Some(Arc::new(|event| {
        if let Some(line) = describe(event) {
            // Terraform takes the level from the start of each line of a plugin's stderr.
            let _ = writeln!(std::io::stderr(), "[INFO] {}", printable(&line));
        }
    }))
}

fn describe(event: Event) -> Option<String> {
    Some(match event {
        Event::Waiting { set, operation_id } => {
            format!("{set}: waiting for operation {}", operation_id.as_deref().unwrap_or("in progress"))
        }
        Event::Started { set, api, operation_id, totals, .. } => {
            format!(
                "{set}: {api} {} started on {} instances",
                operation_id.unwrap_or_default(),
                totals.values().sum::<usize>()
            )
        }
        Event::Progress { set, regions, .. } => {
            let tallies = regions.iter().map(|(region, tally)| format!("{region} {}/{}", tally.succeeded, tally.total));
            format!("{set}: {}", tallies.collect::<Vec<_>>().join(", "))
        }
        // AWS's reason may quote a hidden value, so it is left to the error, which hides those.
        Event::CellFailed { set, cell, .. } => format!("{set}: {cell} failed"),
        Event::Stopping { set, operation_id } => format!("{set}: stopping operation {operation_id}"),
        Event::Finished { set, api, status, failed, .. } => format!("{set}: {api} ended: {status:?}, {failed} failed"),
        _ => return None,
    })
}
