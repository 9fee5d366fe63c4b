//! A plan on the page: each cell with its fate, its operations and its resource changes.

use std::collections::HashMap;

use stackfleet_core::diagnostic::Problem;
use stackfleet_core::model::{Cell, Rectangle};
use stackfleet_core::plan::{Api, Cause, CellAction, CellGroup, Operation, Plan, SetPlan};
use stackfleet_template::ResourceChange;

use super::grid::{Description, Entry, Grid, Look};
use super::{Document, DrawnFrom, Panel, SetView, page};
use crate::messages;
use crate::page::{Line, Tone, paragraphs};
use crate::places::Places;
use crate::plan::{estimate, hazards, other_warnings, resource_name, scope, services, set_body, set_heading, summary};
use crate::verbosity::Verbosity;

pub fn plan_html(plan: &Plan, source: DrawnFrom) -> Result<String, Problem> {
    let places = Places {
        names: &plan.names,
        verbosity: Verbosity { entries: usize::MAX, details: usize::MAX, ..Verbosity::WIDE },
    };
    let view = |set: &SetPlan| SetView {
        name: set.name.to_string(),
        heading: set_heading(set),
        lines: set_body(set, places),
        grid: grid(set, plan),
    };
    let document = Document {
        scope: Line::plain(scope(plan, places)),
        summary: summary(plan),
        panels: vec![
            Panel { title: "Refused", lines: messages::refusals(&plan.refusals, Verbosity::ALL) },
            Panel { title: "What can hurt", lines: hazards(plan, places) },
            Panel { title: "Warnings", lines: messages::notices(&other_warnings(plan), Verbosity::ALL) },
            Panel { title: "How long", lines: estimate(plan, Verbosity::ALL) },
            Panel { title: "ECS services", lines: paragraphs(plan.ecs_services.iter().map(services::service)) },
        ],
        sets: plan.stack_sets.iter().map(view).collect(),
    };
    page("stackfleet plan", document, source)
}

/// The resource changes that share one list of cells. Large templates have many changes and few such lists.
struct Reach<'a> {
    changes: Vec<&'a ResourceChange>,
    cells: &'a [stackfleet_template::Rectangle],
}

fn grid(set: &SetPlan, plan: &Plan) -> Grid {
    let mut operations_of: HashMap<Cell, Vec<usize>> = HashMap::new();
    let mut untargeted = Vec::new();
    for (index, operation) in set.operations.iter().enumerate() {
        if operation.api == Api::UpdateStackSet && operation.accounts.is_empty() && operation.instances > 0 {
            untargeted.push(index);
        }
        let reached = Rectangle { accounts: operation.accounts.clone(), regions: operation.regions.clone() };
        reached.cells().for_each(|cell| operations_of.entry(cell).or_default().push(index));
    }
    let mut reaches: Vec<Reach> = Vec::new();
    for change in &set.resource_changes {
        match reaches
            .iter_mut()
            .find(|reach| std::ptr::eq(reach.cells, &*change.cells) || *reach.cells == *change.cells)
        {
            Some(reach) => reach.changes.push(change),
            None => reaches.push(Reach { changes: vec![change], cells: &change.cells }),
        }
    }
    let mut reaches_of: HashMap<Cell, Vec<usize>> = HashMap::new();
    for (index, reach) in reaches.iter().enumerate() {
        for each in reach.cells {
            let accounts = each.accounts.iter().filter_map(|id| id.parse().ok()).collect();
            let regions = each.regions.iter().filter_map(|code| code.parse().ok()).collect();
            Rectangle { accounts, regions }.cells().for_each(|cell| reaches_of.entry(cell).or_default().push(index));
        }
    }
    let resource_facts: Vec<(bool, String)> = reaches.iter().map(resource_fact).collect();

    let entry = |(group, cell): (&CellGroup, Cell)| {
        let mut facts = vec![("Why".to_owned(), group.cause.describe().to_owned())];
        let mut has_overrides = false;
        let mut indexes = operations_of.remove(&cell).filter(|_| group.action != CellAction::None).unwrap_or_default();
        indexes.extend(untargeted.iter().filter(|_| group.action == CellAction::Update));
        indexes.sort_unstable();
        for index in indexes {
            let operation = &set.operations[index];
            facts.push((format!("Operation {}", index + 1), operation_fact(operation)));
            for (key, value) in operation.overrides.iter().flatten() {
                has_overrides = true;
                facts.push((format!("Override {key}"), value.clone()));
            }
        }
        let mut is_destructive = false;
        for (destroys, text) in reaches_of.remove(&cell).into_iter().flatten().map(|index| &resource_facts[index]) {
            is_destructive |= destroys;
            facts.push(("Resources".to_owned(), text.clone()));
        }
        Entry {
            cell,
            description: Description { look: look(group, is_destructive), has_overrides, facts },
            stack_id: None,
        }
    };
    let cells = set
        .cells
        .iter()
        .flat_map(|group| group.rectangles.iter().flat_map(Rectangle::cells).map(move |cell| (group, cell)));
    Grid::new(cells.map(entry), &plan.names)
}

fn operation_fact(operation: &Operation) -> String {
    let wave = operation.wave.map(|wave| format!(", wave {wave}")).unwrap_or_default();
    let retained = if operation.retain_stacks == Some(true) { ", stack retained" } else { "" };
    format!("{}{wave}{retained}", operation.api)
}

/// The set's own section lists them all; what can hurt comes first here as there.
fn resource_fact(reach: &Reach) -> (bool, String) {
    const MOST_NAMED: usize = 12;
    let names = crate::verbosity::listed(reach.changes.iter().map(|change| resource_name(change)), MOST_NAMED);
    (reach.changes.iter().any(|change| change.is_destructive()), names)
}

fn look(group: &CellGroup, is_destructive: bool) -> Look {
    let (rank, label, glyph, tone) = match (group.action, group.cause) {
        (CellAction::Delete, _) => (0, "delete", '−', Tone::Danger),
        (CellAction::Update, _) if is_destructive => (1, "update that can lose a resource", '!', Tone::Danger),
        (CellAction::Update, _) => (2, "update", '~', Tone::Change),
        (CellAction::Create, _) => (3, "create", '+', Tone::Good),
        (CellAction::None, Cause::InSync) => (7, "unchanged", '·', Tone::Faint),
        (CellAction::None, Cause::Held) => (4, "held", 'H', Tone::Warning),
        (CellAction::None, cause) if cause.is_stuck() => (5, "stuck", 'S', Tone::Warning),
        (CellAction::None, _) => (6, "waiting", '…', Tone::Warning),
    };
    Look { rank, label: label.into(), glyph, tone }
}
