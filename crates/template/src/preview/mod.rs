//! A change set for stack sets, worked out locally.
//!
//! [`loops`] expands each template, [`evaluate`] and [`functions`] turn its resources into [`value`]s, [`difference`]
//! compares them, [`judge`] decides, and [`report`] adds up the cells. [`classes`] keeps all that from being done once
//! for each cell. The [`forecast`] is built of the same parts, and both look into the [`nested`] stacks that are known.

mod addition;
mod cause;
pub(crate) mod cells;
pub(crate) mod classes;
mod difference;
mod equality;
pub(crate) mod evaluate;
pub mod forecast;
mod functions;
mod hidden_edits;
mod in_place;
pub(crate) mod input;
mod judge;
pub(crate) mod loops;
pub(crate) mod nested;
mod outline;
pub(crate) mod report;
pub(crate) mod resource;
pub(crate) mod ungarble;
pub(crate) mod value;
mod verdict;

use std::collections::{BTreeSet, HashMap};

use indexmap::IndexSet;
use stackfleet_document::Node;

use self::cause::Tracer;
use self::cells::{Cell, PreviewCells};
use self::classes::Probe;
use self::evaluate::Evaluator;
pub use self::hidden_edits::HiddenEdit;
use self::input::{PreviewInput, When};
use self::judge::{Fate, Judge, Stop};
use self::loops::Expanded;
use self::nested::nested_stacks;
use self::report::Report;
pub use self::report::united;
use self::value::Value;
use crate::syntax::{INLINE_MACRO, section};
use crate::{
    Action, CellGroup, Disposal, Failure, Position, Replacement, ResourceChange, Schemas, Template, TemplateError,
};

const SIDES: [When; 2] = [When::Old, When::New];

/// What happens to each resource when these cells go from `old` to `new`, with what can hurt first.
///
/// `old` is `None` for cells being created, and `new` for cells being deleted. The errors are cycles, malformed loops
/// and runaway expansion; an expression that CloudFormation would fail on is reported as unknown instead.
///
/// The old template and values are taken to be AWS's answers: one that is an echo of the new one is no change.
pub fn preview(
    old: Option<&Template>,
    new: Option<&Template>,
    groups: &[CellGroup<'_>],
    schemas: &Schemas,
) -> Result<Vec<ResourceChange>, TemplateError> {
    Ok(preview_and_check(old, new, groups, schemas)?.changes)
}

/// [`preview`] for an old side that is exact, as a file is: there, `Z?rich` to `Zürich` is an edit.
pub fn preview_as_written(
    old: Option<&Template>,
    new: Option<&Template>,
    groups: &[CellGroup<'_>],
    schemas: &Schemas,
) -> Result<Vec<ResourceChange>, TemplateError> {
    Ok(preview_and_check_as_written(old, new, groups, schemas)?.changes)
}

#[derive(Clone, Debug, Default)]
pub struct Preview {
    pub changes: Vec<ResourceChange>,
    /// Those of the changes that an update cannot make. [`forecast::forecast`] has the new template's own faults.
    pub failures: Vec<Failure>,
}

/// [`preview`], with what an update cannot do.
pub fn preview_and_check(
    old: Option<&Template>,
    new: Option<&Template>,
    groups: &[CellGroup<'_>],
    schemas: &Schemas,
) -> Result<Preview, TemplateError> {
    let Some((old, new)) = old.zip(new) else { return preview_and_check_as_written(old, new, groups, schemas) };
    let restored = ungarble::template(old, new);
    let old = restored.as_ref().unwrap_or(old);
    let groups: Vec<_> = groups.iter().map(|group| ungarble::group(group, old, new)).collect();
    preview_and_check_as_written(Some(old), Some(new), &groups, schemas)
}

/// [`preview_as_written`], with what an update cannot do.
pub fn preview_and_check_as_written(
    old: Option<&Template>,
    new: Option<&Template>,
    groups: &[CellGroup<'_>],
    schemas: &Schemas,
) -> Result<Preview, TemplateError> {
    let root = |template: &Template| match old.zip(new) {
        None if new.is_none() && !template.has_loop && template.children.is_empty() => {
            template.outline.get_or_init(|| outline::of(&template.root)).clone()
        }
        _ => template.root.clone(),
    };
    let mut report = Report::default();
    each_part(PreviewInput { old, new, groups, schemas }, root, |part, expanded| {
        preview_part(part, expanded, &mut report)
    })?;
    let failures = Failure::merged(std::mem::take(&mut report.failures));
    Ok(Preview { changes: report.finish(), failures })
}

/// The edited resources that are not among a preview's `changes` only because of how a condition falls.
pub fn hidden_edits(
    old: &Template,
    new: &Template,
    groups: &[CellGroup<'_>],
    changes: &[ResourceChange],
) -> Result<Vec<HiddenEdit>, TemplateError> {
    let input = PreviewInput { old: Some(old), new: Some(new), groups, schemas: &Schemas::bundled() };
    let mut found = IndexSet::new();
    each_part(
        input,
        |template| template.root.clone(),
        |part, expanded| {
            if let [Some(old), Some(new)] = evaluators(part, expanded) {
                let edits = part.classes.evaluate(|probe| hidden_edits::find([&old, &new], changes, probe))?;
                found.extend(edits.values().iter().flatten().cloned());
            }
            Ok(())
        },
    )?;
    Ok(Vec::from_iter(found))
}

/// A loop over a parameter or a mapping gives different cells different resources; each such part goes by itself.
pub(crate) fn each_part(
    input: PreviewInput<'_>,
    root: impl Fn(&Template) -> Node,
    mut visit: impl FnMut(&PreviewCells<'_>, &[Option<Expanded>; 2]) -> Result<(), TemplateError>,
) -> Result<(), TemplateError> {
    let updated = input.groups.iter().enumerate().filter(|(_, group)| input.is_updated(group));
    let mut cells: Vec<_> = updated
        .flat_map(|(group, of)| of.cells.iter().map(move |&(account, region)| Cell { account, region, group }))
        .collect();
    if cells.is_empty() {
        return Ok(());
    }
    cells.sort_unstable();
    cells.dedup_by_key(|cell| (cell.account, cell.region));
    let fleet = PreviewCells::new(input, cells);
    let sides =
        SIDES.map(|when| input.template(when).map(|template| (template, Evaluator::new(&fleet, when, root(template)))));
    let expansions = fleet.classes.evaluate(|probe| {
        let [old, new] = sides
            .each_ref()
            .map(|side| side.as_ref().map(|(template, side)| loops::expand(template, side, probe)).transpose());
        Ok([old?, new?])
    })?;
    if let [only] = expansions.values() {
        return visit(&fleet, only);
    }
    for (class, expanded) in expansions.values().iter().enumerate() {
        visit(&PreviewCells::new(input, expansions.cells_of(class).map(|cell| fleet.cells[cell]).collect()), expanded)?;
    }
    Ok(())
}

pub(crate) fn evaluators<'a>(
    fleet: &'a PreviewCells<'a>,
    expanded: &[Option<Expanded>; 2],
) -> [Option<Evaluator<'a>>; 2] {
    SIDES.map(|when| expanded[when as usize].as_ref().map(|side| Evaluator::new(fleet, when, side.root.clone())))
}

fn preview_part(
    fleet: &PreviewCells<'_>,
    expanded: &[Option<Expanded>; 2],
    report: &mut Report,
) -> Result<(), TemplateError> {
    report.start_fleet();
    let [old, new] = evaluators(fleet, expanded);
    let of_macros = macro_change(&fleet.input);
    let macro_doubt = of_macros.as_ref().and_then(|change| change.unknown.first()).map(String::as_str);
    let mut judge = Judge { old: old.as_ref(), new: new.as_ref(), macro_doubt, fates: HashMap::new() };

    // Depth first, since a replacement spreads to the resources that refer to it. `waiting` is the path so far.
    let declared = old.iter().chain(&new).flat_map(|side| section(&side.root, "Resources"));
    let mut pending: Vec<_> =
        declared.map(|entry| entry.key.to_string()).filter(|id| id != INLINE_MACRO).rev().collect();
    let mut waiting: Vec<String> = Vec::new();
    while let Some(id) = pending.pop() {
        if judge.fates.contains_key(&id) {
            continue;
        }
        waiting.pop_if(|last| *last == id);
        match fleet.classes.evaluate(|probe| judge.judge(&id, probe)) {
            Ok(changes) => {
                report.add(fleet, &changes);
                judge.fates.insert(id, fleet.classes.map(&changes, |change| Fate::of(change.as_ref())));
            }
            Err(Stop::Needs(needed)) => {
                waiting.push(id.clone());
                if let Some(start) = waiting.iter().position(|earlier| needed.contains(earlier)) {
                    let position =
                        new.as_ref().and_then(|side| side.declared("Resources", &id)).map(|node| node.position);
                    return Err(circular(&waiting[start..], position.unwrap_or(Position::START)));
                }
                pending.push(id);
                pending.extend(needed);
            }
            Err(Stop::Failed(error)) => return Err(error),
        }
    }
    if of_macros.is_some() {
        let everywhere = fleet.classes.evaluate(|_| Ok::<_, TemplateError>(of_macros.clone()))?;
        report.add(fleet, &everywhere);
    }
    preview_nested_stacks(fleet, &judge, report)?;
    forecast::update::check(&judge, &mut report.failures)
}

/// Every resource of the parent has been judged by now.
fn preview_nested_stacks(
    fleet: &PreviewCells<'_>,
    judge: &Judge<'_>,
    report: &mut Report,
) -> Result<(), TemplateError> {
    let both = judge.old.zip(judge.new);
    let differs = |before: &Value, after: &Value, probe: &Probe| {
        both.is_none_or(|(old, new)| !judge.differences(before, after, &Tracer { old, new, probe }).is_empty())
    };
    for stack in nested_stacks([judge.old, judge.new], &differs)?.iter().filter(|stack| !stack.is_half_known) {
        let inner = preview_and_check_as_written(stack.old, stack.new, &stack.groups, fleet.input.schemas);
        let Preview { changes, failures } = inner.map_err(|error| stack.error(error))?;
        report.failures.extend(failures.into_iter().filter(|_| !stack.may_be_absent).map(|it| stack.failure(it)));
        for mut change in changes {
            if change.follows_its_stack() && both.is_some() {
                let fate = if stack.new.is_some() { "added" } else { "removed" };
                change.cause = format!("nested stack {} is {fate}", stack.id);
            }
            report.nested.push(ResourceChange { logical_id: stack.logical_id(&change.logical_id), ..change });
        }
    }
    Ok(())
}

/// Stands for whatever the template's macros add, change or remove out of our sight, under an id that no resource can have.
fn macro_change(input: &PreviewInput<'_>) -> Option<ResourceChange> {
    let names: BTreeSet<_> = input.old.iter().chain(&input.new).flat_map(|template| template.macros()).collect();
    let names = Some(Vec::from_iter(names).join(", ")).filter(|names| !names.is_empty())?;
    let action = match (input.old, input.new) {
        (None, _) => Action::Add,
        (_, None) => Action::Remove,
        _ => Action::Modify,
    };
    Some(ResourceChange {
        logical_id: INLINE_MACRO.to_owned(),
        action,
        replacement: if action == Action::Modify { Replacement::Unknown } else { Replacement::No },
        cause: "the template uses a macro".to_owned(),
        old_resource: (action != Action::Add).then_some(Disposal::Unknown),
        unknown: vec![format!("a macro ({names}) is run by AWS, and may make or change any resource")],
        resource_type: names,
        ..ResourceChange::default()
    })
}

fn circular(cycle: &[String], position: Position) -> TemplateError {
    let names: Vec<_> = cycle.iter().chain(cycle.first()).map(|name| name.escape_debug().to_string()).collect();
    let message = format!("resources depend on one another in a cycle: {}", names.join(" -> "));
    TemplateError::new(position, message, "remove one Ref, GetAtt, Sub variable or DependsOn in the cycle")
}
