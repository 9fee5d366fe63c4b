//! The other spellings in which AWS may answer with what it was sent.

/// `text` with `?` for all that is not ASCII; nothing if all is. AWS does not say whether a `?` stands for a character,
/// a UTF-16 unit or a byte.
pub fn garbled(text: &str) -> impl Iterator<Item = String> {
    let widths: [fn(char) -> usize; 3] = [|_| 1, char::len_utf16, char::len_utf8];
    widths.into_iter().filter(|_| !text.is_ascii()).map(|width| {
        text.chars().flat_map(|c| std::iter::repeat_n(if c.is_ascii() { c } else { '?' }, width(c))).collect()
    })
}

/// Whether AWS may answer `shown` for the free text `sent`, such as a description or a tag's value.
pub fn text_may_echo_as(sent: &str, shown: &str) -> bool {
    sent == shown || (shown.contains('?') && garbled(sent).any(|echo| echo == shown))
}

/// Whether `shown` is the number `sent` in its shortest spelling: `7` for `007`, and `1` or `1.0` for `1.00`.
///
/// Never the other way round, so that an edit from `007` to `7` shows where AWS keeps the spelling. Digits are compared
/// as text, since long ones that differ can be the same float.
pub fn number_may_echo_as(sent: &str, shown: &str) -> bool {
    let sent = sent.trim();
    let Some(value) = sent.parse::<f64>().ok().filter(|value| value.is_finite()) else { return false };
    if shown.contains('E') {
        return shown.parse() == Ok(value);
    }
    let plain = if sent.contains(['e', 'E']) { value.to_string() } else { sent.to_owned() };
    let unsigned = plain.trim_start_matches(['+', '-']);
    let (whole, fraction) = unsigned.split_once('.').unwrap_or((unsigned, ""));
    let sign = if value < 0.0 { "-" } else { "" };
    let whole = format!("{sign}{:0>1}", whole.trim_start_matches('0'));
    match fraction.trim_end_matches('0') {
        "" => shown == whole || (sent.contains(['.', 'e', 'E']) && shown == format!("{whole}.0")),
        fraction => shown == format!("{whole}.{fraction}"),
    }
}
