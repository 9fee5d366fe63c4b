//! Markdown tables, printed a row at a time so that a long run shows its progress.

use std::time::Duration;

pub use stackfleet_core::diagnostic::number;

pub fn begin(title: &str, columns: &[&str]) {
    println!("\n## {title}\n\n| {} |\n|{}", columns.join(" | "), "---|".repeat(columns.len()));
}

pub fn row(cells: &[String]) {
    println!("| {} |", cells.join(" | "));
}

pub fn time(time: Duration) -> String {
    match time.as_secs_f64() {
        0.0 => "0".to_owned(),
        seconds @ ..0.01 => format!("{:.1} ms", seconds * 1e3),
        seconds @ ..1.0 => format!("{:.0} ms", seconds * 1e3),
        seconds @ ..10.0 => format!("{seconds:.2} s"),
        seconds @ ..180.0 => format!("{seconds:.1} s"),
        seconds => format!("{:.1} min", seconds / 60.0),
    }
}

pub fn megabytes(bytes: u64) -> String {
    format!("{:.0} MB", bytes as f64 / 1e6)
}

pub fn ratio(larger: Duration, smaller: Duration) -> String {
    format!("{:.1}×", larger.div_duration_f64(smaller))
}

/// Runs `measure` this many times, at least once, and keeps the run with the median time.
pub fn median<T>(
    runs: usize,
    mut measure: impl FnMut() -> crate::Result<T>,
    time: impl Fn(&T) -> Duration,
) -> crate::Result<T> {
    let mut results = (0..runs.max(1)).map(|_| measure()).collect::<crate::Result<Vec<T>>>()?;
    results.sort_by_key(time);
    Ok(results.swap_remove(results.len() / 2))
}
