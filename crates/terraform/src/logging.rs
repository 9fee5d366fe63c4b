//! The provider's part of Terraform's log.
//!
//! Terraform reads a provider's stderr, adds the time, and takes each line's level from a prefix such as `[INFO]`. A
//! line without one counts as debug, so the other front ends' format would not do.

use std::fmt;

use stackfleet_engine::logging::own_crates;
use tracing::level_filters::LevelFilter;
use tracing::{Event, Subscriber};
use tracing_subscriber::fmt::format::Writer;
use tracing_subscriber::fmt::{FmtContext, FormatEvent, FormatFields};
use tracing_subscriber::prelude::*;
use tracing_subscriber::registry::LookupSpan;

/// As in Terraform, the first that is set counts.
const VARIABLES: [&str; 2] = ["TF_LOG_PROVIDER", "TF_LOG"];

pub fn start() {
    let setting = |name| Some((name, std::env::var(name).ok().filter(|text| !text.is_empty())?));
    let Some((name, text)) = VARIABLES.into_iter().find_map(setting) else { return };
    let level = if text.eq_ignore_ascii_case("json") { Ok(LevelFilter::TRACE) } else { text.parse() };
    let Ok(level) = level else {
        eprintln!("[WARN] {name} is {text:?}, so stackfleet logs nothing; set it to error, warn, info, debug or trace");
        return;
    };
    let lines = tracing_subscriber::fmt::layer().with_writer(std::io::stderr).event_format(LevelFirst);
    // It fails only if the log has been started already.
    let _ = tracing_subscriber::registry().with(own_crates(level)).with(lines).try_init();
}

struct LevelFirst;

impl<S: Subscriber + for<'a> LookupSpan<'a>, N: for<'a> FormatFields<'a> + 'static> FormatEvent<S, N> for LevelFirst {
    fn format_event(&self, context: &FmtContext<'_, S, N>, mut line: Writer<'_>, event: &Event<'_>) -> fmt::Result {
        write!(line, "[{}] ", event.metadata().level())?;
        context.format_fields(line.by_ref(), event)?;
        writeln!(line)
    }
}
