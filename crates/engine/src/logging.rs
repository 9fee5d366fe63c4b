//! The log that every front end writes to stderr.

use tracing::level_filters::LevelFilter;
use tracing_subscriber::filter::Targets;
use tracing_subscriber::prelude::*;

/// The variable that turns the log on, in every front end but the Terraform provider.
pub const VARIABLE: &str = "STACKFLEET_LOG";

/// Logs from now on at `level`, such as `debug` or `trace`. False if that names no level.
pub fn start(level: &str) -> bool {
    let Ok(level) = level.parse::<LevelFilter>() else { return false };
    let lines = tracing_subscriber::fmt::layer().with_writer(std::io::stderr).with_target(false);
    // It fails only if the log has been started already.
    let _ = tracing_subscriber::registry().with(own_crates(level)).with(lines).try_init();
    true
}

/// Only stackfleet's own crates are heard, whatever the level: the AWS SDK's log holds whole requests, and so would hold
/// hidden values.
pub fn own_crates(level: LevelFilter) -> Targets {
    Targets::new().with_target("stackfleet", level).with_target("terraform_provider_stackfleet", level)
}
