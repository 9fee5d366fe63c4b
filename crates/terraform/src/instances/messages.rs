//! The engine's plans and warnings in Terraform's terms.

use stackfleet_core::diagnostic::{Remedy, count, number};
use stackfleet_core::plan::{CellAction, SetPlan};

use crate::messages::{self, listed, rectangles};

pub fn counts(set: &SetPlan) -> String {
    format!("Stack instances of {}: {}", set.name, messages::counts(set))
}

pub fn changes(set: &SetPlan, retain_stacks: bool) -> String {
    let mut lines = Vec::new();
    for group in &set.cells {
        let verb = match group.action {
            CellAction::Create => "Create",
            CellAction::Update => "Update",
            CellAction::Delete if retain_stacks => "Delete, keeping the stacks,",
            CellAction::Delete => "Delete",
            CellAction::None => continue,
        };
        lines.push(format!("{verb} {} ({}):", number(group.count), group.cause.describe()));
        lines.push(rectangles(&group.rectangles));
    }
    for (verb, targets) in [("Add", &set.arms), ("Remove", &set.disarms)] {
        if !targets.is_empty() {
            let names: Vec<_> = targets.iter().map(|target| format!("{} in {}", target.ou, target.region)).collect();
            lines.push(format!("{verb} {}: {}", count(targets.len(), "OU target"), listed(&names)));
        }
    }
    lines.push(format!("{}; {} unchanged.", count(set.operations.len(), "operation"), number(set.instances.unchanged)));
    lines.join("\n")
}

/// Remedies as the resource's arguments.
pub fn wording(remedy: Remedy) -> Option<String> {
    match remedy {
        Remedy::ReadRole | Remedy::HoldFailingAccounts | Remedy::KeepPreviousValue => None,
        other => messages::wording(other),
    }
}
