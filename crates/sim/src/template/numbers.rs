//! Numbers that do not stay as they were typed.

/// A decimal without the sign and zeros that add nothing. Anything else is left alone.
pub fn shortest(typed: &str) -> String {
    let (sign, unsigned) = split_sign(typed);
    let (whole, fraction) = unsigned.split_once('.').unwrap_or((unsigned, ""));
    if unsigned.is_empty() || !whole.chars().chain(fraction.chars()).all(|digit| digit.is_ascii_digit()) {
        return typed.to_owned();
    }
    match (whole.trim_start_matches('0'), fraction.trim_end_matches('0')) {
        ("", "") => "0".to_owned(),
        (whole, "") => format!("{sign}{whole}"),
        (whole, fraction) => format!("{sign}{whole:0>1}.{fraction}"),
    }
}

/// The number that YAML 1.1 sees in a value without quotes, if it sees one.
pub fn read_bare(typed: &str) -> Option<String> {
    let (sign, unsigned) = split_sign(typed);
    let digits = unsigned.replace('_', "");
    if !unsigned.starts_with(|first: char| first.is_ascii_digit() || first == '.') {
        return None;
    }
    if digits.contains('.') {
        // An exponent counts only with its sign.
        let is_float = digits.split_once(['e', 'E']).is_none_or(|(_, exponent)| exponent.starts_with(['+', '-']));
        let value: f64 = digits.parse().ok().filter(|_| is_float)?;
        return Some(if value.fract() == 0.0 { format!("{sign}{value}.0") } else { format!("{sign}{value}") });
    }
    let prefixed = [("0x", 16), ("0b", 2), ("0", 8)].into_iter();
    let value = match prefixed.filter_map(|(prefix, radix)| Some((digits.strip_prefix(prefix)?, radix))).next() {
        Some((rest, radix)) => unsigned_integer(rest, radix)?,
        None => sexagesimal(&digits)?,
    };
    Some(format!("{}{value}", if value == 0 { "" } else { sign }))
}

/// `22:22` is 1342.
fn sexagesimal(digits: &str) -> Option<u128> {
    let Some((higher, last)) = digits.rsplit_once(':') else { return unsigned_integer(digits, 10) };
    let last = unsigned_integer(last, 10).filter(|value| *value < 60 && last.len() <= 2 && higher.len() < 64)?;
    sexagesimal(higher)?.checked_mul(60)?.checked_add(last)
}

fn unsigned_integer(digits: &str, radix: u32) -> Option<u128> {
    u128::from_str_radix(digits, radix).ok().filter(|_| !digits.starts_with('+'))
}

fn split_sign(typed: &str) -> (&str, &str) {
    (if typed.starts_with('-') { "-" } else { "" }, typed.strip_prefix(['+', '-']).unwrap_or(typed))
}
