//! How much a view may say. A view is drawn with less and less room until it fits.

use stackfleet_core::diagnostic::number;

use crate::Style;
use crate::page::{Line, screen_rows};

const SCREEN_ROWS: usize = 40;
const ROWS_FOR_ANOTHER_PART: usize = 6;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct Verbosity {
    /// Entries in a list, such as a set's operations.
    pub entries: usize,
    /// Lines under one entry, such as a resource's properties.
    pub details: usize,
    /// Accounts, regions or OUs that are named before they are only counted.
    pub names: usize,
    /// Characters of one value.
    pub characters: usize,
}

impl Verbosity {
    pub const ALL: Self = Self::new(usize::MAX, usize::MAX, usize::MAX, usize::MAX);
    pub const WIDE: Self = Self::new(100, 20, 6, 200);
    pub const USUAL: Self = Self::new(12, 5, 3, 48);
    pub const LEAST: Self = Self::new(2, 0, 1, 24);
    pub const SHRINKING: [Self; 5] =
        [Self::USUAL, Self::new(8, 3, 3, 40), Self::new(5, 2, 2, 32), Self::new(3, 1, 2, 24), Self::LEAST];

    const fn new(entries: usize, details: usize, names: usize, characters: usize) -> Self {
        Self { entries, details, names, characters }
    }

    pub fn of(style: Style) -> Self {
        if style.verbose { Self::ALL } else { Self::USUAL }
    }

    pub fn is_all(self) -> bool {
        self == Self::ALL
    }

    /// The fullest drawing that fits a screen. Each set or service after the first gets a few more rows.
    pub fn fit(style: Style, parts: usize, draw: impl Fn(Self) -> Vec<Line>) -> Vec<Line> {
        if style.verbose {
            return draw(Self::ALL);
        }
        let rows = SCREEN_ROWS + parts.saturating_sub(1) * ROWS_FOR_ANOTHER_PART;
        let mut drawings = Self::SHRINKING.into_iter().map(&draw);
        drawings.find(|lines| screen_rows(lines) <= rows).unwrap_or_else(|| draw(Self::LEAST))
    }

    /// A parameter, tag or property value.
    pub fn value(self, text: &str) -> String {
        match text {
            "" => "\"\"".into(),
            _ if text.trim() != text => format!("\"{}\"", clip(text, self.characters)),
            _ => clip(text, self.characters),
        }
    }

    /// Two values, cut so that the place where they start to differ stays in view.
    pub fn differing_values(self, old: &str, new: &str) -> (String, String) {
        let shared = old.chars().zip(new.chars()).take_while(|(a, b)| a == b).count();
        let fits = old.chars().count().max(new.chars().count()) <= self.characters;
        let skipped = if fits { 0 } else { shared.saturating_sub(self.characters / 3) };
        let cut = |text: &str| match skipped {
            0 => self.value(text),
            _ => self.value(&format!("…{}", text.chars().skip(skipped).collect::<String>())),
        };
        (cut(old), cut(new))
    }

    /// Words from AWS or the planner, which are worth more room than a value.
    pub fn sentence(self, text: &str) -> String {
        clip(text, self.characters.saturating_mul(8).max(400))
    }

    /// `A=1, B=2`.
    pub fn assignments<'a>(self, values: impl IntoIterator<Item = (&'a String, &'a String)>) -> String {
        let pairs = values.into_iter().map(|(key, value)| format!("{key}={}", self.value(value)));
        listed(pairs, self.names.saturating_add(1))
    }
}

pub(crate) fn clip(text: &str, characters: usize) -> String {
    match text.char_indices().nth(characters) {
        Some((end, _)) => format!("{}…", &text[..end]),
        None => text.to_owned(),
    }
}

/// `a, b and 4 more`.
pub(crate) fn listed(items: impl IntoIterator<Item = impl ToString>, most: usize) -> String {
    let items: Vec<_> = items.into_iter().collect();
    let (named, rest) = items.split_at(shown(items.len(), most));
    let named = named.iter().map(ToString::to_string).collect::<Vec<_>>().join(", ");
    if rest.is_empty() { named } else { format!("{named} and {} more", number(rest.len())) }
}

/// Draws the first `most` items and counts the rest. A single one left over is drawn too, as counting it saves nothing.
pub(crate) fn first<T>(items: &[T], most: usize, plural: &str, draw: impl FnMut(&T) -> Vec<Line>) -> Vec<Line> {
    let shown = shown(items.len(), most);
    let mut lines: Vec<Line> = items[..shown].iter().flat_map(draw).collect();
    lines.extend(more(items.len() - shown, plural));
    lines
}

pub(crate) fn shown(total: usize, most: usize) -> usize {
    if total <= most.saturating_add(1) { total } else { most }
}

pub(crate) fn more(left_out: usize, plural: &str) -> Option<Line> {
    (left_out > 0).then(|| Line::faint(format!("… and {} more {plural} (--verbose lists them)", number(left_out))))
}
