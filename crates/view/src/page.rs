//! Lines of toned text. All text enters through [`Line::add`], which makes it printable, so no view can forget to.

use anstyle::AnsiColor;
use serde::Serialize;
use stackfleet_core::diagnostic::is_unprintable;
use unicode_width::UnicodeWidthStr;

/// The columns that a line should stay within. Longer ones are left to the terminal, so that they can be searched for.
pub(crate) const SCREEN_COLUMNS: usize = 120;

/// Writes out, as `\n` or `\u{1b}`, each character that could steer a terminal, start a line, or hide or reorder text.
pub fn printable(text: &str) -> String {
    let mut safe = String::with_capacity(text.len());
    for c in text.chars() {
        if is_unprintable(c) {
            safe.extend(c.escape_default());
        } else {
            safe.push(c);
        }
    }
    safe
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash, Serialize)]
#[serde(rename_all = "snake_case")]
pub(crate) enum Tone {
    #[default]
    Plain,
    Strong,
    Faint,
    Good,
    Change,
    Warning,
    Danger,
}

impl Tone {
    fn ansi(self) -> anstyle::Style {
        match self {
            Self::Plain => anstyle::Style::new(),
            Self::Strong => anstyle::Style::new().bold(),
            Self::Faint => anstyle::Style::new().dimmed(),
            Self::Good => AnsiColor::Green.on_default(),
            Self::Change => AnsiColor::Cyan.on_default(),
            Self::Warning => AnsiColor::Yellow.on_default(),
            Self::Danger => AnsiColor::Red.on_default().bold(),
        }
    }
}

#[derive(Clone, Debug, Default, Serialize)]
pub(crate) struct Line(Vec<(Tone, String)>);

impl Line {
    pub fn new(tone: Tone, text: impl AsRef<str>) -> Self {
        Self::default().add(tone, text)
    }

    pub fn plain(text: impl AsRef<str>) -> Self {
        Self::new(Tone::Plain, text)
    }

    pub fn faint(text: impl AsRef<str>) -> Self {
        Self::new(Tone::Faint, text)
    }

    pub fn add(mut self, tone: Tone, text: impl AsRef<str>) -> Self {
        if !text.as_ref().is_empty() {
            self.0.push((tone, printable(text.as_ref())));
        }
        self
    }

    pub fn text(self, text: impl AsRef<str>) -> Self {
        self.add(Tone::Plain, text)
    }

    pub fn then(mut self, rest: Line) -> Self {
        self.0.extend(rest.0);
        self
    }

    pub fn indented(self, columns: usize) -> Self {
        Self::plain(" ".repeat(columns)).then(self)
    }

    pub fn padded(self, columns: usize) -> Self {
        let missing = columns.saturating_sub(self.width());
        self.text(" ".repeat(missing))
    }

    pub fn joined(parts: impl IntoIterator<Item = Line>, separator: &str) -> Self {
        parts.into_iter().reduce(|line, part| line.text(separator).then(part)).unwrap_or_default()
    }

    pub fn width(&self) -> usize {
        self.0.iter().map(|(_, text)| text.width()).sum()
    }

    /// The first colour in the line, for a view that can only colour whole lines.
    pub fn tone(&self) -> Tone {
        let mut tones = self.0.iter().map(|(tone, _)| *tone);
        tones.find(|tone| !matches!(tone, Tone::Plain | Tone::Strong | Tone::Faint)).unwrap_or_default()
    }

    pub fn render(&self, color: bool) -> String {
        let mut rendered = String::new();
        for (tone, text) in &self.0 {
            let style = if color { tone.ansi() } else { anstyle::Style::new() };
            rendered += &format!("{style}{text}{style:#}");
        }
        rendered.truncate(rendered.trim_end_matches(' ').len());
        rendered
    }
}

pub(crate) fn render(lines: &[Line], color: bool) -> String {
    lines.iter().map(|line| line.render(color) + "\n").collect()
}

pub(crate) fn screen_rows(lines: &[Line]) -> usize {
    lines.iter().map(|line| line.width().div_ceil(SCREEN_COLUMNS).max(1)).sum()
}

/// Joins the blocks that have anything in them, with a blank line between.
pub(crate) fn paragraphs(blocks: impl IntoIterator<Item = Vec<Line>>) -> Vec<Line> {
    let blocks: Vec<_> = blocks.into_iter().filter(|block| !block.is_empty()).collect();
    blocks.join(&Line::default())
}

pub(crate) fn indented(lines: Vec<Line>, columns: usize) -> impl Iterator<Item = Line> {
    lines.into_iter().map(move |line| line.indented(columns))
}

/// The columns before the text of [`labelled`] lines.
pub(crate) const GUTTER: usize = 14;

/// Puts `label` in the margin beside the first line.
pub(crate) fn labelled(label: &str, lines: Vec<Line>) -> impl Iterator<Item = Line> {
    let mut margin = Some(Line::faint(label).indented(2));
    lines.into_iter().map(move |line| margin.take().unwrap_or_default().padded(GUTTER).then(line))
}

/// Aligns rows in columns.
pub(crate) fn table(rows: Vec<Vec<Line>>) -> Vec<Line> {
    let columns = rows.iter().map(Vec::len).max().unwrap_or(0);
    let widest = |column: usize| rows.iter().filter_map(|row| row.get(column)).map(Line::width).max().unwrap_or(0);
    let widths: Vec<usize> = (0..columns).map(widest).collect();
    let align = |row: Vec<Line>| {
        let used = row.into_iter().zip(&widths).filter(|(_, width)| **width > 0);
        let mut cells: Vec<(Line, &usize)> = used.collect();
        while cells.last().is_some_and(|(cell, _)| cell.width() == 0) {
            cells.pop();
        }
        let last = cells.pop().map(|(cell, _)| cell);
        Line::joined(cells.into_iter().map(|(cell, width)| cell.padded(*width)).chain(last), "  ")
    };
    rows.into_iter().map(align).collect()
}

/// Breaks at spaces, and inside a word only when it is longer than a line.
pub(crate) fn wrap(text: &str, columns: usize) -> Vec<&str> {
    let (mut lines, mut rest) = (Vec::new(), text);
    while let Some((limit, _)) = rest.char_indices().nth(columns) {
        let indent = rest.len() - rest.trim_start().len();
        let end = rest[..limit].rfind(' ').filter(|space| *space > indent).unwrap_or(limit);
        lines.push(&rest[..end]);
        rest = rest[end..].trim_start_matches(' ');
    }
    lines.push(rest);
    lines
}
