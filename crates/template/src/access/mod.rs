//! Who gains or loses access when a template or its values change.
//!
//! [`read`] turns each resource into [`statement`]s, whatever form it grants in. [`compare`] takes one side's statements
//! from the other's, [`concerns`] names the worst in what is left, and [`report`] adds up the cells. As in the preview,
//! each step is taken once for each class of cells.

mod change;
mod compare;
mod concerns;
mod condition;
mod coverage;
mod pattern;
mod read;
mod report;
mod rows;
mod statement;
mod symbols;

use indexmap::IndexSet;

pub use self::change::{AccessChange, AccessKind, Concern, ConcernKind, Effect};
use self::compare::Comparison;
use self::report::Report;
use self::symbols::Symbols;
use crate::preview::input::PreviewInput;
use crate::preview::nested::nested_stacks;
use crate::preview::{each_part, evaluators, ungarble};
use crate::syntax::section;
use crate::{CellGroup, Schemas, Template, TemplateError};

/// Whether an account is in the organization; `None` if that is not known.
pub type Membership<'a> = &'a dyn Fn(&str) -> Option<bool>;

/// The statements that are added and removed when these cells go from `old` to `new`, those that widen access first.
///
/// `old` is `None` for cells being created. As for [`crate::preview()`], the old side is taken to be AWS's answer.
pub fn access_changes(
    old: Option<&Template>,
    new: &Template,
    groups: &[CellGroup<'_>],
    membership: Membership<'_>,
) -> Result<Vec<AccessChange>, TemplateError> {
    let Some(old) = old else { return access_changes_as_written(None, new, groups, membership) };
    let restored = ungarble::template(old, new);
    let old = restored.as_ref().unwrap_or(old);
    let groups: Vec<_> = groups.iter().map(|group| ungarble::group(group, old, new)).collect();
    access_changes_as_written(Some(old), new, &groups, membership)
}

/// False if no resource can grant or deny anything, so that there is no need to gather the cells.
pub fn may_grant_access(template: &Template) -> bool {
    template.has_loop
        || section(&template.root, "Resources").iter().any(|entry| read::may_grant(&entry.value))
        || template.children.values().any(|child| may_grant_access(child))
}

/// [`access_changes`] for an old side that is exact, as a file is.
pub fn access_changes_as_written(
    old: Option<&Template>,
    new: &Template,
    groups: &[CellGroup<'_>],
    membership: Membership<'_>,
) -> Result<Vec<AccessChange>, TemplateError> {
    let input = PreviewInput { old, new: Some(new), groups, schemas: &Schemas::bundled() };
    let (mut report, mut nested) = (Report::default(), Vec::new());
    each_part(
        input,
        |template| template.root.clone(),
        |part, expanded| {
            let [old, Some(new)] = evaluators(part, expanded) else { return Ok(()) };
            let declared = [&new].into_iter().chain(&old).flat_map(|side| section(&side.root, "Resources"));
            let ids: IndexSet<&str> =
                declared.filter(|entry| read::may_grant(&entry.value)).map(|entry| &*entry.key).collect();
            let symbols = Symbols::new(part, old.as_ref(), &new);
            let comparison = Comparison::new(&symbols, &ids, membership)?;
            report.start_fleet();
            for (index, id) in ids.iter().enumerate() {
                report.add(part, &part.classes.evaluate(|probe| comparison.rows(index, id, probe))?);
            }
            for stack in nested_stacks([old.as_ref(), Some(&new)], &|before, after, _| before != after)? {
                // A stack that goes takes its own grants with it. Against an unknown template, everything is added.
                let Some(template) = stack.new else { continue };
                let rows = access_changes_as_written(stack.old, template, &stack.groups, membership);
                let inside = |row: AccessChange| AccessChange { logical_id: stack.logical_id(&row.logical_id), ..row };
                nested.extend(rows.map_err(|error| stack.error(error))?.into_iter().map(inside));
            }
            Ok(())
        },
    )?;
    let mut rows = report.finish();
    if !nested.is_empty() {
        rows.append(&mut nested);
        AccessChange::sort(&mut rows);
    }
    Ok(rows)
}
