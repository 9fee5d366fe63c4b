//! The engine's plans and warnings in Terraform's terms.

use stackfleet_core::terms::{CLI, Terms};
use stackfleet_core::words::{count, number};
use stackfleet_core::{Cell, CellAction, Notice, Rectangle, SetPlan, partition};

use crate::plugin::Diagnostics;

/// How many rectangles of one kind, and how many names of one rectangle, are spelled out.
const SHOWN: usize = 20;

pub fn counts(set: &SetPlan) -> String {
    let [create, update, delete] = [set.instances.create, set.instances.update, set.instances.delete].map(number);
    format!("Stack instances of {}: {create} to create, {update} to update, {delete} to delete", set.name)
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

pub fn cells<'a>(cells: impl IntoIterator<Item = &'a Cell>) -> String {
    rectangles(&partition(cells))
}

fn rectangles(all: &[Rectangle]) -> String {
    let line = |rectangle: &Rectangle| format!("- {} in {}", listed(&rectangle.accounts), listed(&rectangle.regions));
    let more: usize = all.iter().skip(SHOWN).map(Rectangle::size).sum();
    let rest = (more > 0).then(|| format!("- and {} more", number(more)));
    all.iter().take(SHOWN).map(line).chain(rest).collect::<Vec<_>>().join("\n")
}

fn listed(items: &[impl ToString]) -> String {
    let shown = items.iter().take(SHOWN).map(ToString::to_string).collect::<Vec<_>>().join(", ");
    match items.len().saturating_sub(SHOWN) {
        0 => shown,
        more => format!("{shown} and {} more", number(more)),
    }
}

/// The warnings that call for action even when nothing changes. The rest would only repeat on every plan.
const STANDING: [&str; 4] = ["operation_running", "suspended_account", "inoperable", "awaiting_definition"];

pub const TERMS: Terms = Terms {
    max_deletes: "max_deletes = ",
    detach_stuck: "detach_stuck = true",
    resend_hidden: "a change of their values in the configuration",
    or_hold: "",
    or_previous: "",
    soft_mode: "concurrency_mode = \"SOFT_FAILURE_TOLERANCE\"",
    parallel_regions: "region_concurrency_type = \"PARALLEL\"",
    // The rest are about the definition, or hold as they are.
    ..CLI
};

pub fn standing(notices: &[Notice]) -> impl Iterator<Item = &Notice> {
    notices.iter().filter(|notice| STANDING.contains(&notice.code.as_str()))
}

pub fn pass_on<'a>(notices: impl IntoIterator<Item = &'a Notice>, diagnostics: &mut Diagnostics) {
    for notice in notices {
        let summary = format!("Stack set {}: {}", notice.subject, notice.code.replace('_', " "));
        diagnostics.warn(summary, TERMS.reword(&notice.message));
    }
}
