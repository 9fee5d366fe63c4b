//! Splits an account list into rows and cells, finding its separator.

use stackfleet_core::diagnostic::{Problem, number};
use stackfleet_core::model::AccountId;
use stackfleet_document::limits::MAX_NODES;

use super::Fault;
use super::heading::heading_rank;

/// An earlier one wins a tie, and a tab is the least likely to be part of a name.
const SEPARATORS: [u8; 4] = [b'\t', b';', b',', b'|'];
const SAMPLE_BYTES: usize = 64 * 1024;

pub struct Table {
    pub rows: Vec<Row>,
    pub separator: u8,
}

/// A row that is not blank.
pub struct Row {
    pub line: usize,
    /// The cells that are not empty, each with its column.
    pub cells: Vec<(usize, String)>,
}

impl Row {
    pub fn cell(&self, column: usize) -> Option<&str> {
        self.cells.iter().find(|(at, _)| *at == column).map(|(_, text)| text.as_str())
    }

    pub fn texts(&self) -> impl Iterator<Item = &str> {
        self.cells.iter().map(|(_, text)| text.as_str())
    }

    pub fn is_heading(&self) -> bool {
        self.texts().all(|text| heading_rank(text).is_some())
    }

    pub fn quoted(&self) -> String {
        quoted(self.texts().next().unwrap_or_default())
    }
}

/// The start of `text`, for a message.
pub fn quoted(text: &str) -> String {
    format!("{:?}", &text[..text.floor_char_boundary(64)])
}

/// Whether `text` is an id, or what a spreadsheet or a slip has made of one, rather than a count or a date.
pub fn resembles_id(text: &str) -> bool {
    let digits = text.bytes().filter(u8::is_ascii_digit).count();
    let is_exponent = text.contains(['E', 'e']);
    let is_mistyped = digits >= 11 && text.len() <= 13 && text.bytes().all(|byte| byte.is_ascii_alphanumeric());
    (AccountId::is_meant(text) && (digits >= 9 || is_exponent)) || is_mistyped
}

pub fn lines(text: &str) -> impl Iterator<Item = &str> {
    text.lines().flat_map(|line| line.split('\r'))
}

pub fn read(text: &str) -> Result<Table, Fault> {
    let mut cleaned = String::with_capacity(text.len());
    for line in lines(text) {
        cleaned.extend([without_comment(line), "\n"]);
    }
    let sample = &cleaned[..cleaned.floor_char_boundary(SAMPLE_BYTES)];
    // Quotes are not heeded yet: an unclosed one must not hide the separator.
    let score = |separator: u8| {
        let cells = |lines| sample.lines().take(lines).flat_map(|line| line.split(char::from(separator))).map(bare);
        (
            cells(usize::MAX).filter(|cell| resembles_id(cell)).count(),
            cells(20).any(|cell| heading_rank(cell).is_some()),
        )
    };
    let best =
        SEPARATORS.into_iter().rev().map(|separator| (score(separator), separator)).max_by_key(|(score, _)| *score);
    let ((ids, _), separator) = best.unwrap_or_default();
    // Names and titles hold spaces, so spaces separate only where most lines need it.
    let separator = if score(b' ').0 > ids + ids / 2 && !has_id_title(sample) { b' ' } else { separator };
    Ok(Table { rows: split(&cleaned, separator)?, separator })
}

/// Whether the only id that spaces would reveal stands in a first line of prose.
fn has_id_title(sample: &str) -> bool {
    let mut lines = sample.lines().filter(|line| !line.trim().is_empty());
    let has_id = |line: &str| line.split_whitespace().any(resembles_id);
    let is_prose = |line: &str| line.split_whitespace().next().is_some_and(|first| !resembles_id(first));
    let needs_spaces = |line: &str| has_id(line) && line.trim().contains(' ');
    lines.next().is_some_and(is_prose) && lines.clone().next().is_some() && !lines.any(needs_spaces)
}

fn without_comment(line: &str) -> &str {
    // Excel's note of the separator, and PowerShell's `#TYPE`, are no rows either.
    if line.trim_matches('"').strip_prefix("sep=").is_some_and(|rest| rest.len() == 1) {
        return "";
    }
    // Within a name or a note, `#` is text.
    let only_ids =
        |before: &str| before.chars().all(|c| c.is_ascii_digit() || c.is_whitespace() || "-,;\"'".contains(c));
    match line.split_once('#') {
        Some((before, _)) if before.trim().is_empty() => "",
        Some((before, _)) if only_ids(before) && before.ends_with([' ', '\t']) && before.trim().len() >= 12 => before,
        _ => line,
    }
}

fn split(text: &str, separator: u8) -> Result<Vec<Row>, Fault> {
    let mut reader =
        csv::ReaderBuilder::new().delimiter(separator).has_headers(false).flexible(true).from_reader(text.as_bytes());
    let (mut rows, mut record, mut cell_count) = (Vec::new(), csv::StringRecord::new(), 0);
    let (mut line, mut counted) = (1, 0);
    let unreadable =
        |line, error: csv::Error| (line, Problem::new(error.to_string()).hint("export the list again as CSV"));
    while reader.read_record(&mut record).map_err(|error| unreadable(line, error))? {
        // The reader's position is from before the blank lines that it skipped.
        let from = record.position().map_or(counted, |position| position.byte() as usize);
        let start = from + text.bytes().skip(from).take_while(|byte| *byte == b'\n').count();
        line += text.get(counted..start).unwrap_or_default().matches('\n').count();
        counted = start;
        if record.iter().any(swallows_rows) {
            let message = "a quote opens here and runs over the accounts on the next lines";
            return Err((line, Problem::new(message).hint("close the quote, or remove it")));
        }
        let cells = record.iter().filter(|cell| separator != b' ' || !cell.is_empty()).map(bare).enumerate();
        let cells = cells.filter(|(_, cell)| !cell.is_empty()).take(MAX_NODES + 1 - cell_count);
        let cells: Vec<_> = cells.map(|(column, cell)| (column, cell.to_owned())).collect();
        cell_count += cells.len();
        if cell_count > MAX_NODES {
            let message = format!("the account list has more than {} values", number(MAX_NODES));
            return Err((line, Problem::new(message).hint("keep only its column of account ids")));
        }
        if !cells.is_empty() {
            rows.push(Row { line, cells });
        }
    }
    Ok(rows)
}

fn swallows_rows(cell: &str) -> bool {
    let later_lines = cell.split_once('\n').map_or("", |(_, rest)| rest);
    later_lines.split(|c: char| !c.is_ascii_digit() && c != '-').any(|word| word.parse::<AccountId>().is_ok())
}

/// Without the spaces and quotes around it, or the `="…"` and `'…` that keep a spreadsheet from reading a number.
pub fn bare(cell: &str) -> &str {
    let cell = cell.trim_matches(|c: char| c.is_whitespace() || matches!(c, '\u{feff}' | '\u{200b}'));
    let inner = cell.trim_start_matches(['=', '"', '\'']).trim_end_matches(['"', '\'']);
    if AccountId::is_meant(inner) {
        inner
    } else {
        cell.strip_prefix('"').and_then(|c| c.strip_suffix('"')).unwrap_or(cell)
    }
}
