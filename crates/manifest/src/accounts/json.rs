//! An account list that is a JSON array, as CodePipeline's is.

use stackfleet_core::diagnostic::Problem;
use stackfleet_document::Node;

use super::Fault;
use super::layout::{Layout, account};

/// An account's name may start with a bracket too, as `[old] payments` does.
pub fn is_json(text: &str) -> bool {
    let is_preamble = |line: &&str| {
        line.trim().is_empty() || ["#", "//", "```"].iter().any(|mark| line.trim_start().starts_with(mark))
    };
    let start: usize = text.split_inclusive('\n').take_while(is_preamble).map(str::len).sum();
    let json = text[start..].trim_start();
    // An object is read too, for the sake of the error.
    if json.strip_prefix('{').is_some_and(|inside| inside.trim_start().starts_with('"')) {
        return true;
    }
    let Some(inside) = json.strip_prefix('[').map(str::trim_start) else { return false };
    inside.is_empty()
        || inside.starts_with(['"', '\'', '{', '[', ']'])
        || inside.bytes().take_while(u8::is_ascii_digit).count() >= 9
}

pub fn read(text: &str) -> Result<Layout<'static>, Fault> {
    // People write comments in JSON too. The lines stay, so that errors have the right numbers.
    let lines: Vec<_> = text.lines().map(|line| if line.trim_start().starts_with("//") { "" } else { line }).collect();
    let root = stackfleet_document::parse_unique(&lines.join("\n"))
        .map_err(|error| (error.position.line, Problem::new(error.message).hint(error.hint)))?;
    let read_item = |item: &Node| {
        let text = item.as_str().map(str::trim).filter(|text| !text.is_empty()).ok_or_else(|| {
            Problem::new("this is not an account's id or name")
                .hint("write an array of the accounts alone, as in [\"111111111111\", \"222222222222\"]")
        });
        text.and_then(|text| account(text, false)).map_err(|problem| (item.position.line, problem))
    };
    let accounts: Vec<_> = root.as_list().unwrap_or(std::slice::from_ref(&root)).iter().map(read_item).collect();
    Ok(Layout { accounts: Box::new(accounts.into_iter()), titles: &[], column: None })
}
