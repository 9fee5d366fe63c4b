//! The nested stacks whose templates are known, each with the values that its parent gives it.
//!
//! A nested stack is previewed and forecast as a stack of its own, and the results are added to its parent's. What the
//! parent passes on is either known, or only known to stay or to change.
//!
//! Say `Network` gets `Cidr: !Ref Range` and `Key: !Ref Key`, a KMS key of the parent. `Cidr` is text in each cell. `Key`
//! is an id that only AWS knows; it stays, unless the change replaces that key.

use std::collections::{BTreeMap, BTreeSet};

use super::classes::Probe;
use super::evaluate::Evaluator;
use super::resource::Resource;
use super::value::Value;
use crate::syntax::section;
use crate::{CellGroup, Disposal, Failure, Input, Template, TemplateError};

/// One nested stack, in the cells where it fares in one way.
pub struct NestedStack<'a> {
    pub id: &'a str,
    /// `None` where the stack is not there.
    pub old: Option<&'a Template>,
    pub new: Option<&'a Template>,
    /// The stack is there on a side whose template is not known.
    pub is_half_known: bool,
    /// Its condition cannot be decided.
    pub may_be_absent: bool,
    pub groups: Vec<CellGroup<'a>>,
}

/// Whether what the parent passes on may be another value after the change.
pub type Differs<'a> = &'a dyn Fn(&Value, &Value, &Probe) -> bool;

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash)]
struct Presence {
    on_side: [bool; 2],
    is_undecided: bool,
}

type Inputs = BTreeMap<String, Input>;

impl NestedStack<'_> {
    pub fn logical_id(&self, inner: &str) -> String {
        format!("{}/{inner}", self.id)
    }

    pub fn subject(&self, inner: &str) -> String {
        format!("{inner} in nested stack {}", self.id)
    }

    pub fn failure(&self, inner: Failure) -> Failure {
        Failure { subject: self.subject(&inner.subject), ..inner }
    }

    /// Its position is in the nested template.
    pub fn error(&self, mut inner: TemplateError) -> TemplateError {
        inner.message += &format!(" (in the template of nested stack {})", self.id);
        inner
    }
}

pub fn nested_stacks<'a>(
    sides: [Option<&'a Evaluator<'a>>; 2],
    differs: Differs<'_>,
) -> Result<Vec<NestedStack<'a>>, TemplateError> {
    let child = |side: Option<&'a Evaluator<'a>>, id| side?.template()?.child(side?.declared("Resources", id)?);
    let parents = sides.into_iter().flatten().filter(|side| side.template().is_some_and(|it| !it.children.is_empty()));
    let Some(fleet) = parents.clone().next().map(|side| side.fleet) else { return Ok(Vec::new()) };
    let ids: BTreeSet<&str> = parents.flat_map(|side| section(&side.root, "Resources")).map(|it| &*it.key).collect();

    let mut found = Vec::new();
    for id in ids {
        let templates = sides.map(|side| child(side, id));
        if templates.iter().all(Option::is_none) {
            continue;
        }
        let cases = fleet.classes.evaluate(|probe| case(sides, id, templates, differs, probe))?;
        let mut groups: Vec<CellGroup<'a>> = Vec::new();
        for (_, [old, new]) in cases.values() {
            groups.push(CellGroup { old: old.clone(), new: new.clone(), cells: Vec::new() });
        }
        for (cell, class) in fleet.cells.iter().zip(cases.classes()) {
            groups[class].cells.push((cell.account, cell.region));
        }
        let mut by_presence: BTreeMap<Presence, Vec<CellGroup<'a>>> = BTreeMap::new();
        for ((presence, _), group) in cases.values().iter().zip(groups) {
            by_presence.entry(*presence).or_default().push(group);
        }
        for (Presence { on_side, is_undecided }, groups) in by_presence {
            let [old, new] = [0, 1].map(|side| templates[side].filter(|_| on_side[side]));
            let is_half_known = on_side != [old.is_some(), new.is_some()];
            let stack = NestedStack { id, old, new, is_half_known, may_be_absent: is_undecided, groups };
            found.extend(old.or(new).map(|_| stack));
        }
    }
    Ok(found)
}

fn case<'a>(
    sides: [Option<&'a Evaluator<'a>>; 2],
    id: &str,
    templates: [Option<&Template>; 2],
    differs: Differs<'_>,
    probe: &Probe,
) -> Result<(Presence, [Inputs; 2]), TemplateError> {
    let evaluate = |side: Option<&'a Evaluator<'a>>| side.map_or(Ok(None), |side| Resource::evaluate(side, id, probe));
    let (old, new) = (evaluate(sides[0])?, evaluate(sides[1])?);
    // A stack that is retained loses nothing.
    let old = old.filter(|old| new.is_some() || old.when_removed() != Disposal::Retained);
    let (before, after) = (passed(old.as_ref(), templates[0]), passed(new.as_ref(), templates[1]));

    let mut inputs = [Inputs::new(), Inputs::new()];
    inputs[0].extend(before.iter().map(|(name, value)| (name.to_string(), input(sides[0], value, probe))));
    for (name, value) in &after {
        let stays = || old.is_none() || before.get(name).is_some_and(|earlier| !differs(earlier, value, probe));
        let given = Some(input(sides[1], value, probe)).filter(|given| matches!(given, Input::Known(_)) || stays());
        inputs[1].insert(name.to_string(), given.unwrap_or(Input::Unknown));
    }
    let is_undecided = new.as_ref().is_some_and(|new| new.exists.as_truth().is_none());
    Ok((Presence { on_side: [old.is_some(), new.is_some()], is_undecided }, inputs))
}

/// Where the whole map is unknown, so is each of the child's parameters.
fn passed<'v>(stack: Option<&'v Resource<'_>>, child: Option<&'v Template>) -> BTreeMap<&'v str, &'v Value> {
    match stack.map(|stack| stack.properties.at("Parameters")) {
        None | Some(Value::Absent) => BTreeMap::new(),
        Some(Value::Map(entries)) => entries.iter().map(|(name, value)| (name.as_str(), value)).collect(),
        Some(unknown) => child.iter().flat_map(|it| it.parameters().keys()).map(|it| (it.as_str(), unknown)).collect(),
    }
}

/// A secret stays hidden, whether or not the child marks it NoEcho.
fn input(side: Option<&Evaluator<'_>>, value: &Value, probe: &Probe) -> Input {
    match side.and_then(|side| side.known_text(value, probe)) {
        Some(text) => Input::Known(text),
        None if value.has_secret() => Input::Hidden,
        None => Input::Inherited,
    }
}
