//! Drift and outputs.

use stackfleet_core::diagnostic::{Place, count, number};
use stackfleet_core::report::{DriftReport, OutputsReport, SetDrift};

use crate::page::{Line, Tone, indented, labelled, paragraphs, render, table};
use crate::places::Places;
use crate::verbosity::Verbosity;
use crate::{Style, messages};

pub fn drift_text(report: &DriftReport, style: Style) -> String {
    let verbosity =
        if style.verbose { Verbosity::ALL } else { Verbosity { details: Verbosity::WIDE.details, ..Verbosity::USUAL } };
    let places = Places { names: &report.names, verbosity };
    let sets = report.stack_sets.iter().flat_map(|set| set_drift(set, places)).collect();
    let drifted: usize = report.stack_sets.iter().map(|set| set.drifted.len()).sum();
    let is_whole = |set: &SetDrift| set.unknown.is_empty() && set.failures.is_empty() && set.error.is_none();
    let summary = match (drifted, report.stack_sets.iter().all(is_whole)) {
        (0, true) => Line::new(Tone::Good, "No drift."),
        (0, false) => Line::new(Tone::Warning, "No drift was found, but not every instance was checked."),
        _ => Line::new(Tone::Danger, format!("{} drifted.", count(drifted, "instance"))),
    };
    render(&paragraphs([sets, vec![summary]]), style.color)
}

fn set_drift(set: &SetDrift, places: Places) -> Vec<Line> {
    let others = [(set.drifted.len(), "drifted", Tone::Danger), (set.unknown.len(), "unknown", Tone::Warning)];
    let mut head = Line::new(Tone::Strong, set.name.as_str()).text(format!(": {} in sync", number(set.in_sync)));
    for (total, word, tone) in others.into_iter().filter(|(total, ..)| *total > 0) {
        head = head.text(", ").add(tone, format!("{} {word}", number(total)));
    }
    let mut lines = vec![head];
    lines.extend(labelled("drifted", places.cells(&set.drifted)));
    lines.extend(labelled("unknown", places.cells(&set.unknown)));
    lines.extend(indented(messages::failures(&set.failures, places), 2));
    lines.extend(set.error.iter().flat_map(|error| indented(messages::problem(error), 2)));
    lines
}

/// One whole row for each output, so that the text can be searched and its values copied.
pub fn outputs_text(report: &OutputsReport, style: Style) -> String {
    if report.stacks.is_empty() {
        return render(&[Line::plain(format!("{} has no stacks here.", report.stack_set))], style.color);
    }
    let mut rows = vec![["ACCOUNT", "REGION", "OUTPUT", "VALUE"].map(Line::faint).to_vec()];
    let mut errors = Vec::new();
    for stack in &report.stacks {
        let mut row = |key: Line, value: &str| {
            rows.push(vec![
                Line::plain(stack.account.to_string()),
                Line::plain(stack.region.as_str()),
                key,
                Line::plain(value),
            ]);
        };
        if style.verbose {
            row(Line::faint("(stack id)"), &stack.stack_id);
        }
        for (key, value) in &stack.outputs {
            row(Line::new(Tone::Strong, key), value);
        }
        match &stack.error {
            Some(error) => errors.extend(messages::problem(
                &error.clone().at(Place::Named(format!("{} {}", stack.account, stack.region))),
            )),
            None if stack.outputs.is_empty() => row(Line::faint("(none)"), ""),
            None => {}
        }
    }
    let rows = if rows.len() > 1 { table(rows) } else { Vec::new() };
    render(&paragraphs([rows, errors]), style.color)
}
