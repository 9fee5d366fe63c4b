//! Finds where in a table the accounts stand.

use std::cmp::Reverse;
use std::collections::BTreeSet;

use stackfleet_core::diagnostic::Problem;
use stackfleet_core::model::{AccountId, AccountRef};

use super::Fault;
use super::heading::{Heading, heading_rank};
use super::table::{Row, resembles_id};
use crate::reader::squash;

type Accounts<'a> = Box<dyn Iterator<Item = Result<AccountRef, Fault>> + 'a>;

/// A header stands within this many rows of the top.
const HEADER_ROWS: usize = 10;
const ADD_HEADER: &str = "head the column of the accounts with `Account ID`";

pub struct Layout<'a> {
    pub accounts: Accounts<'a>,
    /// The rows above the accounts that are skipped as titles.
    pub titles: &'a [Row],
    /// The column that is read, if there are others beside it.
    pub column: Option<usize>,
}

fn is_other_id_heading(text: &str) -> bool {
    let words = squash(text);
    let is_of_another =
        ["owner", "parent", "payer", "management", "master", "billing"].iter().any(|word| words.contains(word));
    !is_of_another && (text.ends_with('#') || ["id", "number", "nummer"].iter().any(|end| words.ends_with(end)))
}

pub fn find(rows: &[Row]) -> Result<Layout<'_>, Fault> {
    let rows = without_total(rows);
    let first_id = rows.iter().position(|row| row.texts().any(resembles_id));
    let above = &rows[..first_id.unwrap_or(rows.len()).min(HEADER_ROWS)];
    if let Some((titles, [header, body @ ..])) = header(above).map(|index| rows.split_at(index)) {
        let (accounts, column) = headed(header, body);
        if header.cells.len() > 1 {
            return Ok(Layout { accounts, titles, column });
        }
        return list(titles, body).map(|layout| Layout { accounts, ..layout });
    }
    let (titles, rest) = rows.split_at(rows.iter().take_while(|row| is_title(row)).count());
    if rest.iter().all(|row| row.cells.len() == 1) || rest.iter().flat_map(Row::texts).all(AccountId::is_meant) {
        return list(titles, rest);
    }
    unheaded(rows, first_id.unwrap_or(0))
}

/// A list with no columns. Among names, nothing tells a title from one more name.
fn list<'a>(titles: &'a [Row], body: &'a [Row]) -> Result<Layout<'a>, Fault> {
    let only_ids = !body.is_empty() && body.iter().flat_map(Row::texts).all(AccountId::is_meant);
    match titles.iter().find(|row| !(row.is_heading() || (only_ids && is_title(row)))) {
        None => Ok(Layout { accounts: every_cell(body), titles, column: None }),
        Some(row) => {
            let hint = "start a title with `# `; for an account, make `Account` the first line and the only header";
            Err((row.line, Problem::new(format!("{} could be a title or an account", row.quoted())).hint(hint)))
        }
    }
}

/// A table with no header, where only the ids show which column to read.
fn unheaded(rows: &[Row], first_id: usize) -> Result<Layout<'_>, Fault> {
    let refuse = |row: Option<&Row>, found: &str, hint: &str| {
        let problem = Problem::new(format!("{found}, and no header says which column to read")).hint(hint);
        Err((row.map_or(1, |row| row.line), problem))
    };
    let (above, body) = rows.split_at(first_id);
    let columns: BTreeSet<usize> =
        body.iter().flat_map(|row| &row.cells).filter(|(_, text)| holds_id(text)).map(|(column, _)| *column).collect();
    let column = match Vec::from_iter(columns)[..] {
        [column] => column,
        [] => return refuse(body.first(), "no column holds account ids", ADD_HEADER),
        _ => return refuse(body.first(), "several columns hold account ids", ADD_HEADER),
    };
    if let Some(row) = above.iter().find(|row| !row.cell(column).is_some_and(AccountId::is_meant)) {
        let hint = format!("{ADD_HEADER}, and give every row below it an id");
        return refuse(Some(row), &format!("{} has no account id", row.quoted()), &hint);
    }
    // It takes several rows, each with something beside its id, to show that the rest only describes the ids.
    if rows.len() == 1 || rows.iter().any(|row| row.cells.len() == 1) {
        let hint = "put one account on each line, or add a header that names every column, such as `Account ID,Name`";
        return refuse(
            rows.iter().find(|row| row.cells.len() > 1),
            "what stands beside this id could be accounts",
            hint,
        );
    }
    Ok(Layout { accounts: column_of(rows, column, true), titles: &[], column: Some(column) })
}

/// Leaves out a spreadsheet's last row of sums. With no number beside it, "Total" could be an account's name.
fn without_total(rows: &[Row]) -> &[Row] {
    let is_total = |row: &Row| {
        let is_labelled =
            row.texts().next().is_some_and(|label| ["total", "grandtotal", "sum"].contains(&squash(label).as_str()));
        let has_sum = row.texts().any(|text| text.contains(|c: char| c.is_ascii_digit()));
        is_labelled && has_sum && !row.texts().any(resembles_id)
    };
    match rows {
        [above @ .., last] if is_total(last) && above.last().is_some_and(|row| row.texts().any(resembles_id)) => above,
        _ => rows,
    }
}

/// The first row with the best heading, among the widest: a title such as "Accounts" may stand above the header.
fn header(rows: &[Row]) -> Option<usize> {
    let rank = |row: &Row| Some((Reverse(row.cells.len()), row.texts().filter_map(heading_rank).min()?));
    rows.iter().enumerate().filter_map(|(index, row)| Some((rank(row)?, index))).min().map(|(_, index)| index)
}

fn headed<'a>(header: &'a Row, body: &'a [Row]) -> (Accounts<'a>, Option<usize>) {
    if header.cells.len() == 1 && body.iter().flat_map(Row::texts).all(resembles_id) {
        return (every_cell(body), None);
    }
    let has_ids = |column| body.iter().take(HEADER_ROWS).any(|row| row.cell(column).is_some_and(resembles_id));
    let ranked = header.cells.iter().take(1000).filter_map(|(column, text)| {
        let rank = heading_rank(text)
            .or_else(|| (is_other_id_heading(text) && has_ids(*column)).then_some(Heading::OtherId))?;
        // An `Id` column may only number the rows.
        Some((rank != Heading::AccountId && !has_ids(*column), rank, *column))
    });
    let (_, heading, column) = ranked.min().unwrap_or((false, Heading::Account, 0));
    // A header that is repeated further down comes from joining two exports.
    let rows = body.iter().filter(move |row| row.cells != header.cells);
    let rows = rows.map(move |row| {
        let could_be_account = |text| header.cells.len() == 1 || resembles_id(text);
        if row.cells.iter().any(|(at, text)| header.cell(*at).is_none() && could_be_account(text)) {
            let problem = Problem::new("this row may have an account in a column with no heading");
            return Err((
                row.line,
                problem
                    .hint("head every column, put one account on each row, and quote a name that holds the separator"),
            ));
        }
        account_in(row, column, !matches!(heading, Heading::Account | Heading::Name))
    });
    (Box::new(rows), Some(column))
}

/// Whether an id stands anywhere in the cell. The ARNs of the console's export repeat ids that are not meant.
fn holds_id(text: &str) -> bool {
    let is_bracketed = text.contains(['[', ']', '"', '\'']);
    resembles_id(text) || (is_bracketed && text.split(|c: char| !c.is_ascii_digit()).any(resembles_id))
}

/// Whether the row reads like a title. An account could still have that name.
fn is_title(row: &Row) -> bool {
    const WORDS: [&str; 7] = ["accounts", "export", "exported", "generated", "report", "id", "ids"];
    let [(_, text)] = &row.cells[..] else { return false };
    let has_word = text.split_whitespace().any(|word| WORDS.contains(&squash(word).as_str()));
    text.ends_with(':') || (has_word && text.contains(' '))
}

fn every_cell(rows: &[Row]) -> Accounts<'_> {
    Box::new(
        rows.iter().flat_map(|row| row.texts().map(|text| account(text, false).map_err(|problem| (row.line, problem)))),
    )
}

fn column_of(rows: &[Row], column: usize, ids_only: bool) -> Accounts<'_> {
    Box::new(rows.iter().map(move |row| account_in(row, column, ids_only)))
}

fn account_in(row: &Row, column: usize, ids_only: bool) -> Result<AccountRef, Fault> {
    let missing = || {
        Problem::new(format!("this row has no account in column {}", column + 1)).hint("fill it in, or remove the row")
    };
    row.cell(column).ok_or_else(missing).and_then(|text| account(text, ids_only)).map_err(|problem| (row.line, problem))
}

pub fn account(text: &str, ids_only: bool) -> Result<AccountRef, Problem> {
    /// AWS's limit on an account's name.
    const MAX_NAME_CHARS: usize = 128;
    if text.chars().count() > MAX_NAME_CHARS || text.contains('\n') {
        return Err(Problem::new("this is too long for an account's id or name").hint("put one account on each row"));
    }
    if ids_only || resembles_id(text) { text.parse().map(AccountRef::Id) } else { text.parse() }
}
