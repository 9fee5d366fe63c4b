//! Failed cells, grouped by cause.

use std::collections::BTreeMap;
use std::sync::LazyLock;

use regex_lite::Regex;

use super::outcome::FailureGroup;
use crate::diagnostic::{Message, Remedy};
use crate::model::Cell;

/// Request ids and stack names would make every cell's reason its own.
static UUID: LazyLock<Option<Regex>> =
    LazyLock::new(|| Regex::new("(?i)[0-9a-f]{8}(-[0-9a-f]{4}){3}-[0-9a-f]{12}").ok());

pub fn group_failures(failed: &BTreeMap<Cell, String>) -> Vec<FailureGroup> {
    let mut by_cause: BTreeMap<String, Vec<Cell>> = BTreeMap::new();
    for (cell, reason) in failed {
        let plain = UUID.as_ref().map_or(reason.into(), |uuid| uuid.replace_all(reason, "<id>"));
        let cause = plain.replace(&cell.account.to_string(), "<account>").replace(cell.region.as_str(), "<region>");
        by_cause.entry(cause).or_default().push(cell.clone());
    }
    let mut groups: Vec<FailureGroup> =
        by_cause.into_iter().map(|(reason, cells)| FailureGroup { hint: hint(&reason), reason, cells }).collect();
    groups.sort_by_key(|group| std::cmp::Reverse(group.cells.len()));
    groups
}

/// Whether the reason is one that a role gives while it is missing, or too new.
pub(crate) fn is_about_role(reason: &str) -> bool {
    let signs =
        ["role with trust relationship", "role has insufficient", "security token included in the request is invalid"];
    signs.iter().any(|sign| reason.contains(sign))
}

fn hint(reason: &str) -> Option<Message> {
    let missing_role = "create the execution role in that account (a new role takes a minute to work). If the account has \
                        left for good, remove it from the targets; should that delete fail too, ";
    let hints = [
        (
            "trust relationship to cloudformation service",
            "create the administration role in the administrator account, trusting cloudformation.amazonaws.com, or name yours in administration_role_arn".into(),
        ),
        (
            "trust relationship",
            Message::new(missing_role).then(Remedy::DetachStuck).then(" drops its instances and retains their stacks"),
        ),
        (
            "termination protection",
            Message::new("turn termination protection off, or drop the instance with ").then(Remedy::DetachStuck),
        ),
        (
            "already exists",
            "a resource of that name is in the account, perhaps in a retained stack: remove it, or choose another name"
                .into(),
        ),
        ("accountgate", "the account's gate function refused the operation".into()),
        (
            "not authorized",
            Message::new("check the execution role's policy and the service control policies")
                .or(Remedy::HoldFailingAccounts, ""),
        ),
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
        let groups = group_failures(&failed.collect());
        assert_eq!(groups.len(), 1);
        assert_eq!(groups[0].reason, "né <account> in <region> already exists (<id>)");
        assert_eq!(groups[0].cells.len(), 2);
        assert!(groups[0].hint.is_some());
    }
}
