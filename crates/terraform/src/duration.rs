//! Durations as Terraform providers write them, such as `90s`, `1.5h` or `1h30m`.

use std::time::Duration;

use jiff::SignedDuration;
use stackfleet_core::diagnostic::Problem;

/// Longer than any rollout, and short enough to add to a clock.
const LONGEST: Duration = Duration::from_secs(366 * 24 * 3600);

pub fn parse(text: &str) -> Result<Duration, Problem> {
    let duration = sum_of_terms(text).map(SignedDuration::unsigned_abs);
    duration.filter(|duration| !duration.is_zero() && *duration <= LONGEST).ok_or_else(|| {
        Problem::new(format!("{text:?} is not a duration of more than zero and at most a year"))
            .hint("write numbers with the units h, m and s, such as \"90m\" or \"1h30m\"")
    })
}

/// jiff reads one term at a time: unlike Go, it wants the units in order, a fraction only last, and `0.5` for `.5`.
fn sum_of_terms(mut rest: &str) -> Option<SignedDuration> {
    let mut total = SignedDuration::ZERO;
    while !rest.is_empty() {
        let (number, tail) = rest.split_at(rest.find(|c: char| !c.is_ascii_digit() && c != '.')?);
        let (unit, tail) = tail.split_at(tail.find(|c: char| !c.is_ascii_alphabetic()).unwrap_or(tail.len()));
        let unit = ["h", "m", "s", "ms"].into_iter().find(|known| *known == unit)?;
        total = total.checked_add(format!("{:.9}{unit}", number.parse::<f64>().ok()?).parse().ok()?)?;
        rest = tail;
    }
    Some(total)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn units_add_up() {
        for (text, millis) in [
            ("90s", 90_000),
            ("1h30m", 5_400_000),
            ("1.5h", 5_400_000),
            ("1s500ms", 1_500),
            ("30m1h", 5_400_000),
            ("1.5h1.m", 5_460_000),
            (".5s.5s", 1_000),
        ] {
            assert_eq!(parse(text).unwrap(), Duration::from_millis(millis), "{text}");
        }
    }

    #[test]
    fn anything_else_is_refused() {
        for text in [
            "",
            "30",
            "m",
            "0s",
            "-5m",
            "2d",
            "1 h",
            "1h30",
            "1..5h",
            "5é",
            "99999999999999999999h",
            "1H",
            "5min",
            "5us",
            "PT5M",
            "+5m",
            "8785h",
        ] {
            assert!(parse(text).expect_err(text).hint.unwrap().to_string().contains("the units h, m and s"));
        }
    }
}
