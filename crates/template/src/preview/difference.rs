//! Where two values differ or may come to, and what the schema says of a change there.

use std::collections::{BTreeMap, BTreeSet};

use super::equality::{Comparer, Sameness};
use super::value::{Doubt, DoubtKind, Reference, Value};
use crate::Replacement;
use crate::schemas::Trigger;

#[derive(Clone, Copy, PartialEq)]
pub enum Step<'v> {
    Key(&'v str),
    Index(usize),
}

pub struct Difference<'v> {
    pub path: Vec<Step<'v>>,
    pub old: &'v Value,
    pub new: &'v Value,
    pub finding: Finding,
}

pub struct Finding {
    /// How sure it is that the value changes: `Yes`, `Maybe` or `Unknown`.
    pub certainty: Replacement,
    /// `None` for a value that is written or evaluated differently: the cause is then to be traced in the template.
    pub cause: Option<String>,
    pub doubt: Option<Doubt>,
    /// Whether this happens only if the resource is updated for some other reason.
    pub is_incidental: bool,
}

pub struct Differ<'a, 'v> {
    pub comparer: Comparer<'a>,
    /// What the fate of another resource does to a reference to it.
    pub follow: &'a dyn Fn(&Reference) -> Option<Finding>,
    pub found: Vec<Difference<'v>>,
}

impl<'v> Differ<'_, 'v> {
    pub fn walk(&mut self, path: &mut Vec<Step<'v>>, old: &'v Value, new: &'v Value) {
        let children = match (old, new) {
            (Value::Map(old), Value::Map(new)) => pair_entries(old, new),
            (Value::List(old), Value::List(new)) => pair_items(old, new),
            _ => {
                let finding = self.examine(old, new);
                self.found.extend(finding.map(|finding| Difference { path: path.clone(), old, new, finding }));
                return;
            }
        };
        for (step, old, new) in children {
            path.push(step);
            self.walk(path, old, new);
            path.pop();
        }
    }

    fn examine(&self, old: &Value, new: &Value) -> Option<Finding> {
        let grave = new.doubt().filter(|doubt| doubt.kind >= DoubtKind::Broken);
        let traced = |certainty, doubt| Finding { certainty, cause: None, doubt, is_incidental: false };
        let own = match self.comparer.compare(old, new) {
            Sameness::Different => return Some(traced(Replacement::Yes, grave)),
            Sameness::Unsure(doubt) => Some(traced(Replacement::Unknown, grave.max(Some(doubt)))),
            Sameness::Same => grave.filter(|doubt| doubt.kind >= DoubtKind::DriftsWithResource).map(|doubt| Finding {
                certainty: Replacement::Unknown,
                cause: Some("its value may have changed".to_owned()),
                is_incidental: doubt.kind == DoubtKind::DriftsWithResource,
                doubt: Some(doubt),
            }),
        };
        let followed = new.references().into_iter().filter_map(self.follow).max_by_key(|finding| finding.certainty);
        match (own, followed) {
            (Some(own), Some(followed)) if own.is_incidental || followed.certainty > own.certainty => {
                Some(Finding { certainty: followed.certainty.max(own.certainty), doubt: own.doubt, ..followed })
            }
            (own, followed) => own.or(followed),
        }
    }
}

type Pair<'v> = (Step<'v>, &'v Value, &'v Value);

fn pair_entries<'v>(old: &'v BTreeMap<String, Value>, new: &'v BTreeMap<String, Value>) -> Vec<Pair<'v>> {
    let keys: BTreeSet<_> = old.keys().chain(new.keys()).collect();
    keys.into_iter()
        .map(|key| (Step::Key(key), old.get(key).unwrap_or(&Value::Absent), new.get(key).unwrap_or(&Value::Absent)))
        .collect()
}

/// Pairs a common tail from the end, so that an item put in or taken out does not show as a change to all after it.
fn pair_items<'v>(old: &'v [Value], new: &'v [Value]) -> Vec<Pair<'v>> {
    let tail = old.iter().rev().zip(new.iter().rev()).take_while(|(old, new)| old == new).count();
    let (old_head, old_tail) = old.split_at(old.len() - tail);
    let (new_head, new_tail) = new.split_at(new.len() - tail);
    let item = |items: &'v [Value], index| items.get(index).unwrap_or(&Value::Absent);
    let head = (0..old_head.len().max(new_head.len()))
        .map(|index| (Step::Index(index), item(old_head, index), item(new_head, index)));
    head.chain(
        (new_head.len()..).zip(old_tail.iter().zip(new_tail)).map(|(index, (old, new))| (Step::Index(index), old, new)),
    )
    .collect()
}

impl Difference<'_> {
    pub fn path_text(&self) -> String {
        let mut text = String::new();
        for step in &self.path {
            match step {
                Step::Key(key) if text.is_empty() => text += key,
                Step::Key(key) => text += &format!(".{key}"),
                Step::Index(index) => text += &format!("[{index}]"),
            }
        }
        text
    }

    /// What a change here does to the resource, if it does happen.
    pub fn effect(&self, triggers: &[Trigger]) -> Replacement {
        let reached = |trigger: &Trigger| match remainder(&trigger.path, &self.path) {
            Some(rest) => holds(self.old, rest).max(holds(self.new, rest)).min(trigger.replacement),
            None => Replacement::No,
        };
        triggers.iter().map(reached).max().unwrap_or_default()
    }
}

/// The part of a trigger that lies below `path`: empty if the path is inside it, `None` if the two diverge.
/// Schemas write a step through a list as `*`, or leave it out.
fn remainder<'t>(mut trigger: &'t [String], path: &[Step<'_>]) -> Option<&'t [String]> {
    for step in path {
        match (trigger.split_first(), step) {
            (None, _) => break,
            (Some((first, rest)), _) if first == "*" => trigger = rest,
            (Some((first, rest)), Step::Key(key)) if first == key => trigger = rest,
            (_, Step::Key(_)) => return None,
            (_, Step::Index(_)) => {}
        }
    }
    Some(trigger)
}

/// Whether a value that was added or removed whole has anything at `path`.
fn holds(value: &Value, path: &[String]) -> Replacement {
    let Some((first, rest)) = path.split_first() else { return Replacement::Yes };
    let within = match value {
        Value::Map(entries) => {
            entries.iter().filter(|(key, _)| first == "*" || first == *key).map(|(_, value)| holds(value, rest)).max()
        }
        Value::List(items) => items.iter().map(|item| holds(item, if first == "*" { rest } else { path })).max(),
        Value::Text(_) => Some(Replacement::Unknown),
        Value::Absent => None,
    };
    within.unwrap_or_default()
}
