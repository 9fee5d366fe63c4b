//! Task placement of ECS services.

use stackfleet_core::model::{Constraint, Strategy};
use stackfleet_core::plan::{CellAction, ServicePlan, SetAction};

use super::action_mark;
use crate::page::{Line, Tone, labelled};

pub(crate) fn service(service: &ServicePlan) -> Vec<Line> {
    let changes = service.action != SetAction::None;
    let region = service.id.region.as_ref().map(|region| format!(" in {region}")).unwrap_or_default();
    let heading = action_mark(if changes { CellAction::Update } else { CellAction::None })
        .add(Tone::Strong, &service.name)
        .text(format!(" (ECS service{region}): "))
        .text(if changes { "placement is updated in place" } else { "as declared" });
    let (before, after) = (&service.before, &service.after);
    let mut lines = vec![heading];
    let order = [&before.ordered_placement_strategy, &after.ordered_placement_strategy].map(|list| strategies(list));
    lines.extend(labelled("strategy", before_and_after(order)));
    let rules = [&before.placement_constraints, &after.placement_constraints].map(|list| constraints(list));
    lines.extend(labelled("constraints", before_and_after(rules)));
    if changes {
        let tasks = if service.force_new_deployment {
            Line::new(Tone::Warning, "running tasks move: a new deployment replaces them")
        } else {
            Line::plain("running tasks stay where they are; set force_new_deployment: true to move them")
        };
        lines.extend(labelled("tasks", vec![tasks]));
    }
    lines
}

fn before_and_after([before, after]: [String; 2]) -> Vec<Line> {
    let or_none = |text: &str| Line::plain(if text.is_empty() { "(none)" } else { text });
    if before != after {
        vec![
            action_mark(CellAction::Delete).then(or_none(&before)),
            action_mark(CellAction::Create).then(or_none(&after)),
        ]
    } else if before.is_empty() {
        Vec::new()
    } else {
        vec![action_mark(CellAction::None).text(before)]
    }
}

fn strategies(list: &[Strategy]) -> String {
    list.iter().map(|each| call(&each.kind, each.field.as_deref())).collect::<Vec<_>>().join(", then ")
}

fn constraints(list: &[Constraint]) -> String {
    list.iter().map(|each| call(&each.kind, each.expression.as_deref())).collect::<Vec<_>>().join(", ")
}

fn call(kind: &str, argument: Option<&str>) -> String {
    argument.map_or_else(|| kind.to_owned(), |argument| format!("{kind}({argument})"))
}
