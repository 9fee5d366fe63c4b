//! Durations as Terraform providers write them, such as `90s`, `1.5h` or `1h30m`.

use std::time::Duration;

use stackfleet_core::Problem;

/// Longer than any rollout, and short enough to add to a clock.
const LONGEST: Duration = Duration::from_secs(366 * 24 * 3600);

pub fn parse(text: &str) -> Result<Duration, Problem> {
    let duration = seconds(text).and_then(|seconds| Duration::try_from_secs_f64(seconds).ok());
    duration.filter(|duration| !duration.is_zero() && *duration <= LONGEST).ok_or_else(|| {
        Problem::new(format!("{text:?} is not a duration of more than zero and at most a year"))
            .hint("write numbers with the units h, m and s, such as \"90m\" or \"1h30m\"")
    })
}

fn seconds(mut rest: &str) -> Option<f64> {
    let mut total = 0.0;
    while !rest.is_empty() {
        let (number, tail) = rest.split_at(rest.find(|c: char| !c.is_ascii_digit() && c != '.')?);
        let (unit, tail) = tail.split_at(tail.find(|c: char| !c.is_ascii_alphabetic()).unwrap_or(tail.len()));
        let (_, scale) =
            [("h", 3600.0), ("m", 60.0), ("s", 1.0), ("ms", 0.001)].into_iter().find(|(u, _)| *u == unit)?;
        total += number.parse::<f64>().ok()? * scale;
        rest = tail;
    }
    Some(total)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn units_add_up() {
        for (text, millis) in [("90s", 90_000), ("1h30m", 5_400_000), ("1.5h", 5_400_000), ("1s500ms", 1_500)] {
            assert_eq!(parse(text).unwrap(), Duration::from_millis(millis), "{text}");
        }
    }

    #[test]
    fn anything_else_is_refused() {
        for text in ["", "30", "m", "0s", "-5m", "2d", "1 h", "1h30", "1..5h", "5é", "99999999999999999999h"] {
            assert!(parse(text).is_err(), "{text}");
        }
    }
}
