//! One stack set's part of a plan.

use stackfleet_core::diagnostic::{count, number};
use stackfleet_core::plan::{
    AssetUpload, Cause, CellAction, CellGroup, Counts, Field, FieldChange, RollbackPlan, SetAction, SetPlan, Upload,
};
use stackfleet_template::ResourceChange;

use super::access::access;
use super::estimate::set_estimate;
use super::operations::{operations, waves};
use super::resources::{resources, transition};
use super::{action_mark, counts};
use crate::page::{Line, Tone, indented, labelled};
use crate::places::Places;
use crate::verbosity::{Verbosity, first, listed};

pub(crate) fn set_heading(set: &SetPlan) -> Line {
    let (action, remark) = match set.action {
        SetAction::Create => (CellAction::Create, " (new)"),
        SetAction::Update => (CellAction::Update, ""),
        SetAction::Delete => (CellAction::Delete, " (deleted)"),
        SetAction::None => (CellAction::None, ""),
    };
    let line = action_mark(action).add(Tone::Strong, set.name.as_str()).text(remark).text(": ");
    if set.instances == Counts::default() {
        line.text("no instances")
    } else {
        line.then(counts(set.instances, ["to create", "to update", "to delete"]))
    }
}

pub(crate) fn set_body(set: &SetPlan, places: Places) -> Vec<Line> {
    let is_aside = |group: &&CellGroup| group.action == CellAction::None && group.cause != Cause::InSync;
    let aside: Vec<&CellGroup> = set.cells.iter().filter(is_aside).collect();
    let mut lines = Vec::new();
    if !set.depends_on.is_empty()
        && set.action != SetAction::None
        && places.verbosity.entries >= Verbosity::USUAL.entries
    {
        lines.extend(labelled("depends on", vec![Line::plain(listed(&set.depends_on, places.verbosity.entries))]));
    }
    lines.extend(labelled("definition", definition(set, places.verbosity)));
    lines.extend(labelled("resources", resources(&set.resource_changes, set.instances.update, places)));
    let deployed = set.instances.create + set.instances.update;
    lines.extend(labelled("access", access(&set.access_changes, deployed, places.verbosity)));
    lines.extend(labelled("OU targets", targets(set, places)));
    lines.extend(labelled("upload", uploads(set, places.verbosity)));
    lines.extend(labelled("operations", operations(set, places)));
    lines.extend(labelled("waves", waves(set, places.verbosity)));
    lines.extend(labelled("rollback", set.rollback.iter().flat_map(|plan| rollback(plan, places)).collect()));
    lines.extend(labelled("time", set_estimate(set, places.verbosity)));
    lines.extend(labelled("left alone", cell_groups(&aside, places)));
    lines.extend(labelled("note", notes(set)));
    lines
}

fn definition(set: &SetPlan, verbosity: Verbosity) -> Vec<Line> {
    if set.action == SetAction::Create && verbosity.entries <= Verbosity::USUAL.entries {
        let parameters = set.definition_changes.iter().filter_map(|change| {
            let Field::Parameter(key) = &change.field else { return None };
            Some(format!("{key}={}", verbosity.value(change.new.as_ref()?)))
        });
        let parameters = listed(parameters, verbosity.names);
        return Vec::from_iter((!parameters.is_empty()).then(|| action_mark(CellAction::Create).text(parameters)));
    }
    first(&set.definition_changes, verbosity.entries, "fields", |change| vec![field(change, verbosity)])
}

/// What stands in its way, and what it cannot restore, are among the warnings.
fn rollback(plan: &RollbackPlan, places: Places) -> Vec<Line> {
    if plan.operations.is_empty() {
        return vec![Line::new(Tone::Warning, "not possible")];
    }
    let fields = plan.definition_changes.iter().map(|change| change.field.to_string());
    let sends_overrides = plan.definition_changes.is_empty();
    let what = listed(fields.chain(sends_overrides.then(|| "overrides".to_owned())), places.verbosity.names);
    let head = Line::plain(format!("on a failure, puts back {what} in up to {}", count(plan.instances, "instance")));
    let head = if plan.obstacles.is_empty() { head } else { head.add(Tone::Warning, ", but is refused") };
    let is_worth_showing = |change: &&ResourceChange| places.verbosity.is_all() || change.is_destructive();
    let changes: Vec<ResourceChange> = plan.resource_changes.iter().filter(is_worth_showing).cloned().collect();
    [head].into_iter().chain(resources(&changes, plan.instances, places)).collect()
}

fn field(change: &FieldChange, verbosity: Verbosity) -> Line {
    let (action, value) = match (change.old.as_deref(), change.new.as_deref()) {
        (None, Some(summary)) if change.field == Field::Template => {
            (CellAction::Update, Line::plain(verbosity.sentence(summary)))
        }
        (None, Some(new)) => (CellAction::Create, Line::plain(verbosity.value(new))),
        (Some(old), None) => (CellAction::Delete, Line::plain(verbosity.value(old))),
        (old, new) => (CellAction::Update, transition(old, new, verbosity)),
    };
    action_mark(action).text(format!("{}: ", change.field)).then(value)
}

fn uploads(set: &SetPlan, verbosity: Verbosity) -> Vec<Line> {
    let template = |upload: &Upload| Line::plain(format!("the template, to s3://{}/{}", upload.bucket, upload.key));
    let assets: Vec<&[AssetUpload]> = set.asset_uploads.chunk_by(|a, b| a.key == b.key).collect();
    let assets = first(&assets, verbosity.entries, "uploads", |copies| {
        let buckets = listed(copies.iter().map(|copy| &copy.bucket), verbosity.names);
        Vec::from_iter(copies.first().map(|asset| Line::plain(format!("{}, to {buckets}", asset.source))))
    });
    set.upload.iter().map(template).chain(assets).collect()
}

fn targets(set: &SetPlan, places: Places) -> Vec<Line> {
    let sides = [(CellAction::Delete, &set.disarms), (CellAction::Create, &set.arms)];
    let side = |(action, targets): (CellAction, &Vec<_>)| {
        first(&places.targets(targets), places.verbosity.entries, "targets", |text| {
            vec![action_mark(action).text(text)]
        })
    };
    sides.into_iter().flat_map(side).collect()
}

/// There are few causes, so none is ever left out.
pub(crate) fn cell_groups(groups: &[&CellGroup], places: Places) -> Vec<Line> {
    let mut lines = Vec::new();
    for group in groups {
        let is_stuck = group.cause.is_stuck() || group.cause == Cause::NotApproved;
        let line = action_mark(group.action)
            .text(format!("{}: ", count(group.count, "instance")))
            .add(if is_stuck { Tone::Warning } else { Tone::Plain }, group.cause.describe());
        lines.push(line.add(Tone::Faint, format!("; {}", places.rectangles(&group.rectangles))));
        lines.extend(indented(places.all_spelled_out(&group.rectangles), 4));
    }
    lines
}

fn notes(set: &SetPlan) -> Vec<Line> {
    let twice: usize = set.operations.iter().map(|operation| operation.deployed_again).sum();
    let notes = [(twice, "deployed twice"), (set.left_outdated, "left OUTDATED, on the old definition")];
    let note = |(total, what): (usize, &str)| {
        let subject = if total == 1 { "instance is" } else { "instances are" };
        Line::new(Tone::Warning, format!("{} {subject} {what}", number(total)))
    };
    notes.into_iter().filter(|(total, _)| *total > 0).map(note).collect()
}
