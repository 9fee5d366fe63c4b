//! Finds where in a table the accounts stand.

use std::cmp::Reverse;
use std::collections::BTreeSet;

use stackfleet_core::{AccountId, AccountRef, Problem};

use super::Fault;
use super::table::{Row, resembles_id};
use crate::reader::squash;

type Accounts<'a> = Box<dyn Iterator<Item = Result<AccountRef, Fault>> + 'a>;

/// A header stands within this many rows of the top.
const HEADER_ROWS: usize = 10;
const ADD_HEADER: &str = "head the column of the accounts with `Account ID`";

/// What a column's heading says that it holds; the earlier, the better.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Heading {
    AccountId,
    Id,
    Account,
    /// Such as `Acct #` or `Konto-ID`, above ids.
    OtherId,
    Name,
}

pub fn heading_rank(text: &str) -> Option<Heading> {
    let words = squash(text.get(..text.len().min(64))?);
    match words.strip_prefix("aws").unwrap_or(&words) {
        "accountid" | "accountids" | "accountnumber" | "accountnumbers" | "accountno" => Some(Heading::AccountId),
        "id" | "ids" => Some(Heading::Id),
        "account" | "accounts" => Some(Heading::Account),
        "accountname" | "accountnames" | "name" | "names" => Some(Heading::Name),
        _ => None,
    }
}

fn is_other_id_heading(text: &str) -> bool {
    let words = squash(text);
    let is_of_another =
        ["owner", "parent", "payer", "management", "master", "billing"].iter().any(|word| words.contains(word));
    !is_of_another && (text.ends_with('#') || ["id", "number", "nummer"].iter().any(|end| words.ends_with(end)))
}

pub fn accounts(rows: &[Row]) -> Result<Accounts<'_>, Fault> {
    let rows = without_total(rows);
    let first_id = rows.iter().position(|row| row.texts().any(resembles_id));
    let above = &rows[..first_id.unwrap_or(rows.len()).min(HEADER_ROWS)];
    if let Some((header, body)) = header(above).and_then(|index| rows[index..].split_first()) {
        return Ok(headed(header, body));
    }
    let (above, body) = rows.split_at(first_id.unwrap_or(0));
    if body.iter().all(|row| row.cells.len() == 1) && above.iter().all(|row| row.cells.len() == 1) {
        // With one column, a line above the ids may be a name. Taken for one by mistake, it is an error later on.
        let titles = rows.iter().take_while(|row| row.texts().all(is_title)).count();
        return Ok(every_cell(&rows[titles..]));
    }
    let is_id_list = body.iter().flat_map(Row::texts).all(AccountId::is_meant);
    let columns: BTreeSet<usize> =
        body.iter().flat_map(|row| &row.cells).filter(|(_, text)| holds_id(text)).map(|(column, _)| *column).collect();
    match (columns.first(), columns.len()) {
        (Some(column), 1) => {
            // A row above the first sound id is an account too if it has a number where the ids are.
            let is_heading = |row: &&Row| !row.cell(*column).is_some_and(AccountId::is_meant);
            Ok(column_of(&rows[above.iter().take_while(is_heading).count()..], *column, true))
        }
        _ if is_id_list && above.iter().all(|row| row.cells.len() == 1 && row.texts().all(is_title)) => {
            Ok(every_cell(body))
        }
        (_, count) => {
            let found = if count == 0 { "no column holds account ids" } else { "several columns hold account ids" };
            let problem = Problem::new(format!("{found}, and no header says which column to read")).hint(ADD_HEADER);
            Err((body.first().map_or(1, |row| row.line), problem))
        }
    }
}

/// Leaves out a spreadsheet's last row of sums. Alone in its row, "Total" could be an account's name.
fn without_total(rows: &[Row]) -> &[Row] {
    let is_total = |row: &Row| {
        let is_labelled =
            row.texts().next().is_some_and(|label| ["total", "grandtotal", "sum"].contains(&squash(label).as_str()));
        is_labelled && row.cells.len() > 1 && !row.texts().any(resembles_id)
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

fn headed<'a>(header: &'a Row, body: &'a [Row]) -> Accounts<'a> {
    if header.cells.len() == 1 && body.iter().flat_map(Row::texts).all(resembles_id) {
        return every_cell(body);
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
        let is_wider = row.cells.iter().any(|(at, text)| header.cell(*at).is_none() && resembles_id(text));
        if is_wider {
            let problem = Problem::new("this row has an account id in a column with no heading");
            return Err((
                row.line,
                problem.hint("put one account on each row, and quote a name that holds the separator"),
            ));
        }
        account_in(row, column, !matches!(heading, Heading::Account | Heading::Name))
    });
    Box::new(rows)
}

/// Whether an id stands anywhere in the cell. The ARNs of the console's export repeat ids that are not meant.
fn holds_id(text: &str) -> bool {
    let is_bracketed = text.contains(['[', ']', '"', '\'']);
    resembles_id(text) || (is_bracketed && text.split(|c: char| !c.is_ascii_digit()).any(resembles_id))
}

/// A heading in any language, or a title, where it cannot be taken for an account's name.
fn is_title(text: &str) -> bool {
    const WORDS: [&str; 7] = ["accounts", "export", "exported", "generated", "report", "id", "ids"];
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

fn account(text: &str, ids_only: bool) -> Result<AccountRef, Problem> {
    /// AWS's limit on an account's name.
    const MAX_NAME_CHARS: usize = 128;
    if text.chars().count() > MAX_NAME_CHARS || text.contains('\n') {
        return Err(Problem::new("this is too long for an account's id or name").hint("put one account on each row"));
    }
    if ids_only || resembles_id(text) { text.parse().map(AccountRef::Id) } else { text.parse() }
}
