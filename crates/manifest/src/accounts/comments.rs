//! An account's name may start with `#`, so some comments could be accounts.

use stackfleet_core::diagnostic::Problem;

use super::Fault;
use super::table::{bare, lines, quoted, resembles_id};

/// Each comment line with what follows its `#`, except those that plainly comment an id out.
fn comments(text: &str) -> impl Iterator<Item = (usize, &str)> {
    let starts_with_id = |comment: &str| {
        let first = comment.trim_start_matches([' ', '#']).split([' ', '\t', ',', ';', '|']).next();
        first.map(bare).is_some_and(resembles_id)
    };
    let all = (1..).zip(lines(text)).filter_map(|(line, text)| Some((line, text.trim_start().strip_prefix('#')?)));
    all.filter(move |(_, comment)| !starts_with_id(comment))
}

/// Refuses a comment that is also a sound row of the table.
pub fn check(text: &str, separator: u8, column: usize) -> Result<(), Fault> {
    let is_row = |comment: &str| {
        let cells = comment.split(char::from(separator)).enumerate();
        let mut cells = cells.filter(|(index, cell)| separator != b' ' || *index == 0 || !cell.is_empty());
        cells.nth(column).is_some_and(|(_, cell)| resembles_id(bare(cell)))
    };
    let Some((line, _)) = comments(text).find(|(_, comment)| is_row(comment)) else { return Ok(()) };
    let problem = Problem::new("this row starts with # but has an account id, so it could be a comment or an account");
    Err((
        line,
        problem.hint("for an account, quote its first cell: \"#1 prod\"; for a comment, put # before the id too"),
    ))
}

/// A warning for each comment that reads like a name, such as `#1 prod`. `#TYPE` is PowerShell's.
pub fn warnings(text: &str) -> impl Iterator<Item = (usize, String)> {
    let is_name = |comment: &str| comment.starts_with(char::is_alphanumeric) && !comment.starts_with("TYPE ");
    comments(text).filter(move |(_, comment)| is_name(comment)).map(|(line, comment)| {
        let shown = quoted(&format!("#{comment}"));
        (line, format!("{shown} is skipped as a comment: put a space after the #, or quote the name of an account"))
    })
}
