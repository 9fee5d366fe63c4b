//! Failed cells, grouped by cause.

use std::collections::BTreeMap;

use stackfleet_core::Cell;
use stackfleet_core::report::FailureGroup;
use stackfleet_core::terms::{CLI, Terms};

pub(crate) fn group(failed: &BTreeMap<Cell, String>) -> Vec<FailureGroup> {
    let mut by_cause: BTreeMap<String, Vec<Cell>> = BTreeMap::new();
    for (cell, reason) in failed {
        let cause = reason.replace(&cell.account.to_string(), "<account>").replace(cell.region.as_str(), "<region>");
        by_cause.entry(without_uuids(&cause)).or_default().push(cell.clone());
    }
    let mut groups: Vec<FailureGroup> =
        by_cause.into_iter().map(|(reason, cells)| FailureGroup { hint: hint(&reason), reason, cells }).collect();
    groups.sort_by_key(|group| std::cmp::Reverse(group.cells.len()));
    groups
}

/// Request ids and stack names would make every cell's reason its own.
fn without_uuids(text: &str) -> String {
    const LENGTH: usize = 36;
    let is_uuid = |word: &str| {
        word.char_indices().all(|(at, c)| if [8, 13, 18, 23].contains(&at) { c == '-' } else { c.is_ascii_hexdigit() })
    };
    let (mut result, mut rest) = (String::new(), text);
    while let Some(first) = rest.chars().next() {
        let (piece, length) = match rest.get(..LENGTH) {
            Some(word) if is_uuid(word) => ("<id>", LENGTH),
            _ => (&rest[..first.len_utf8()], first.len_utf8()),
        };
        result += piece;
        rest = &rest[length..];
    }
    result
}

fn hint(reason: &str) -> Option<String> {
    let Terms { detach_stuck, or_hold, .. } = CLI;
    let hints = [
        (
            "trust relationship",
            format!(
                "create the execution role in that account (a new role takes a minute to work). If the account has left for good, \
                 remove it from the targets; should that delete fail too, {detach_stuck} drops its instances and retains their stacks"
            ),
        ),
        (
            "termination protection",
            format!("turn termination protection off, or drop the instance with {detach_stuck}"),
        ),
        (
            "already exists",
            "a resource of that name is in the account, perhaps in a retained stack: remove it, or choose another name"
                .into(),
        ),
        ("accountgate", "the account's gate function refused the operation".into()),
        ("not authorized", format!("check the execution role's policy and the service control policies{or_hold}")),
    ];
    let reason = reason.to_lowercase();
    hints.into_iter().find(|(sign, _)| reason.contains(sign)).map(|(_, hint)| hint)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn reasons_that_differ_only_by_cell_and_request_id_are_one_cause() {
        let failed = ["000000000001", "000000000002"].into_iter().enumerate().map(|(index, account)| {
            let cell = Cell::new(account.parse().unwrap(), &"eu-west-1".parse().unwrap());
            (cell, format!("né {account} in eu-west-1 already exists (1b4e28ba-2fa1-11d2-883f-0016d3cca42{index})"))
        });
        let groups = group(&failed.collect());
        assert_eq!(groups.len(), 1);
        assert_eq!(groups[0].reason, "né <account> in <region> already exists (<id>)");
        assert_eq!(groups[0].cells.len(), 2);
        assert!(groups[0].hint.is_some());
    }
}
