//! Account lists, as people write them or export them from the AWS console, a spreadsheet or a program.
//!
//! An account that is dropped loses its stacks, so no line that could be an account is skipped without a message.

mod comments;
mod heading;
mod json;
mod layout;
mod table;

use std::collections::BTreeSet;

use stackfleet_core::diagnostic::{Notice, Place, Problem, Problems, WarningCode, number};
use stackfleet_core::model::AccountRef;
use stackfleet_document::limits::MAX_FILE_BYTES;

use crate::limits::MAX_ACCOUNTS;
use crate::reader::more_problems;

/// A spreadsheet damages every row alike, so a few errors say it all.
const MAX_FAULTS: usize = 10;

/// A problem, and the line that it is on.
type Fault = (usize, Problem);

pub struct AccountList {
    /// In the order listed, each once.
    pub accounts: Vec<AccountRef>,
    /// Skipped lines that could be the names of accounts.
    pub warnings: Vec<Notice>,
}

/// For callers that take only ids, and so need no warning of skipped names. `place` names the file in errors.
pub fn parse(bytes: &[u8], place: &str) -> Result<Vec<AccountRef>, Problems> {
    if bytes.len() > MAX_FILE_BYTES {
        let message = format!("the account list is over the limit of {} MiB", MAX_FILE_BYTES >> 20);
        return Err(Problem::new(message).hint("keep only its column of account ids").at(Place::file(place)).into());
    }
    parse_text(&stackfleet_document::decode(bytes), place).map(|list| list.accounts)
}

pub fn parse_text(text: &str, place: &str) -> Result<AccountList, Problems> {
    let refuse = |message: &str, hint: &str| Err(Problem::new(message).hint(hint).at(Place::file(place)).into());
    let locate = |(line, problem): Fault| problem.at(Place::line(place, line));
    if text.contains('\0') {
        return refuse("the account list is not text", "export it as CSV, or save it as UTF-8");
    }
    let table = (!json::is_json(text)).then(|| table::read(text)).transpose().map_err(locate)?;
    let layout = table.as_ref().map_or_else(|| json::read(text), |table| layout::find(&table.rows)).map_err(locate)?;
    if let Some((table, column)) = table.as_ref().zip(layout.column) {
        comments::check(text, table.separator, column).map_err(locate)?;
    }
    let (mut accounts, mut seen, mut problems) = (Vec::new(), BTreeSet::new(), Vec::new());
    for account in layout.accounts {
        match account {
            Ok(account) if seen.insert(account.clone()) => accounts.push(account),
            Ok(_) => {}
            Err(fault) if problems.len() < MAX_FAULTS => problems.push(locate(fault)),
            Err(_) => {
                problems.push(more_problems().at(Place::file(place)));
                break;
            }
        }
        if accounts.len() > MAX_ACCOUNTS {
            return refuse(&format!("the list has more than {} accounts", number(MAX_ACCOUNTS)), "select them by OU");
        }
    }

    Problems::check(problems)?;
    if accounts.is_empty() {
        return refuse(
            "the account list is empty",
            "an empty list would delete instances: fill it, or remove its target",
        );
    }
    let titles = layout.titles.iter().filter(|row| !row.is_heading()).map(|row| {
        let fix = "start it with `# `, or move an account below the header";
        (row.line, format!("{} is skipped as a title: {fix}", row.quoted()))
    });
    let warnings = titles.chain(comments::warnings(text)).take(MAX_FAULTS).map(|(line, message)| Notice {
        code: WarningCode::AccountLineSkipped,
        subject: format!("{place}:{line}"),
        message: message.into(),
    });
    Ok(AccountList { accounts, warnings: warnings.collect() })
}
