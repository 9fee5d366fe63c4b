//! Account lists, as people write them or export them from the AWS console or a spreadsheet.
//!
//! An account that is dropped loses its stacks, so a row is skipped only where it cannot be an account.

mod layout;
mod table;

use std::collections::BTreeSet;

use stackfleet_core::words::number;
use stackfleet_core::{AccountRef, Problem, Problems};
use stackfleet_document::limits::MAX_FILE_BYTES;

use crate::limits::MAX_ACCOUNTS;
use crate::reader::more_problems;

/// A spreadsheet damages every row alike, so a few errors say it all.
const MAX_FAULTS: usize = 10;

/// A problem, and the line that it is on.
type Fault = (usize, Problem);

/// The accounts in the order listed, each once. `place` names the file in errors.
pub fn parse(bytes: &[u8], place: &str) -> Result<Vec<AccountRef>, Problems> {
    if bytes.len() > MAX_FILE_BYTES {
        let message = format!("the account list is over the limit of {} MiB", MAX_FILE_BYTES >> 20);
        return Err(Problem::new(message).hint("keep only its column of account ids").at(place).into());
    }
    parse_text(&stackfleet_document::decode(bytes), place)
}

pub(crate) fn parse_text(text: &str, place: &str) -> Result<Vec<AccountRef>, Problems> {
    let refuse = |message: &str, hint: &str| Err(Problem::new(message).hint(hint).at(place).into());
    let locate = |(line, problem): Fault| problem.at(format!("{place}:{line}"));
    if text.contains('\0') {
        return refuse("the account list is not text", "export it as CSV, or save it as UTF-8");
    }
    let rows = table::rows(text).map_err(locate)?;
    let (mut accounts, mut seen, mut problems) = (Vec::new(), BTreeSet::new(), Vec::new());
    for account in layout::accounts(&rows).map_err(locate)? {
        match account {
            Ok(account) if seen.insert(account.clone()) => accounts.push(account),
            Ok(_) => {}
            Err(fault) if problems.len() < MAX_FAULTS => problems.push(locate(fault)),
            Err(_) => {
                problems.push(more_problems().at(place));
                break;
            }
        }
        if accounts.len() > MAX_ACCOUNTS {
            return refuse(&format!("the list has more than {} accounts", number(MAX_ACCOUNTS)), "select them by OU");
        }
    }

    Problems::check(problems)?;
    if accounts.is_empty() {
        return refuse("the account list is empty", "an empty list would delete cells: fill it, or remove its target");
    }
    Ok(accounts)
}
