//! The bare dash of `!Join [-, [a, b]]`, which YAML 1.1 readers take as text and our YAML 1.2 parser refuses.
//!
//! The parser is given another character in its place, so positions stay true, and each value gets its dashes back.

/// Unicode keeps this one for a program's own use.
const STAND_IN: char = '\u{fdd0}';

/// `text` with the stand-in for each dash that is a whole item within brackets. `None` if the text may hold the
/// stand-in itself, written out or escaped.
pub fn hide(text: &str) -> Option<String> {
    if text.contains(STAND_IN) || text.to_ascii_lowercase().contains("fdd0") {
        return None;
    }
    let is_item = |at: usize| {
        text[..at].ends_with(['[', '{', ',', ' ', '\t', '\n', '\r']) && text[at + 1..].starts_with([',', ']', '}'])
    };
    Some(text.char_indices().map(|(at, c)| if c == '-' && is_item(at) { STAND_IN } else { c }).collect())
}

pub fn restore(text: &str) -> String {
    text.replace(STAND_IN, "-")
}
