//! The headings that mark a column of accounts.

use crate::reader::squash;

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
