//! Tells a misspelt reference from a `${…}` that is meant for another reader.
//!
//! Both stay text. `${vars.stage}` and `${account.email}` are in or next to our own name spaces, so they are slips.
//! `${AWS::Region}`, `${aws:username}`, `${Bucket.Arn}` and `${HOME}` belong to CloudFormation, IAM and the shell.

use crate::reader::{nearest, squash};

const BUILT_IN: [&str; 5] = ["account.id", "account.name", "org.id", "org.management_account", "partition"];
/// Listed, since so short a word is one slip away from many that are not ours.
const SPELLINGS_OF_VAR: [&str; 9] = ["var", "vars", "variable", "variables", "va", "vra", "avr", "vaar", "varr"];

/// The reference that `${typed}` is probably a slip for, without its braces.
pub fn meant<'a>(typed: &str, variables: impl Iterator<Item = &'a str> + Clone) -> Option<String> {
    let typed = typed.trim();
    if typed.len() > 128 || !typed.chars().all(|c| c.is_alphanumeric() || "_-.:".contains(c)) || typed.contains("::") {
        return None;
    }
    let Some((space, name)) = typed.split_once(['.', ':']) else { return meant_by_word(typed, variables) };
    let is_slip_for =
        |word: &str| space == word || (space.starts_with(char::is_lowercase) && strsim::osa_distance(space, word) == 1);
    if SPELLINGS_OF_VAR.contains(&space.to_lowercase().as_str()) {
        return Some(format!("var.{}", nearest(name, variables).unwrap_or(name)));
    }
    if let Some(exact) = BUILT_IN.iter().find(|known| known.eq_ignore_ascii_case(typed)) {
        return Some((*exact).to_owned());
    }
    let prefix = match space {
        "org" | "orgs" | "ogr" => "org.",
        _ if is_slip_for("organization") => "org.",
        _ if is_slip_for("account") => "account.",
        _ => return None,
    };
    let names = BUILT_IN.iter().filter_map(|known| known.strip_prefix(prefix));
    let closest =
        nearest(name, names.clone()).or_else(|| names.min_by_key(|known| strsim::osa_distance(name, known)))?;
    Some(format!("{prefix}{closest}"))
}

/// A word with capitals, such as `${AccountId}` or `${PARTITION}`, is the way of `Fn::Sub` and of the shell.
fn meant_by_word<'a>(word: &str, mut variables: impl Iterator<Item = &'a str>) -> Option<String> {
    if variables.any(|name| name == word) {
        return Some(format!("var.{word}"));
    }
    let is_close = |known: &&&str| strsim::osa_distance(&squash(word), &squash(known)) <= usize::from(known.len() > 6);
    BUILT_IN.iter().find(is_close).filter(|_| !word.contains(char::is_uppercase)).map(|known| (*known).to_owned())
}
