//! Undoes AWS's respelling of the old side, so that it does not show as a change.
//!
//! AWS may answer `Z?rich` for `Zürich`. An old text that is such an echo of a new one is taken to be that text. If it
//! was really `Zärich`, nothing in the answer can tell, and the preview misses the edit: whoever knows by other means
//! that the text has changed should use [`super::preview_as_written`].

use std::collections::{BTreeSet, HashMap};
use std::sync::Arc;

use stackfleet_document::{Entry, Node, Value};

use crate::echo::{garbled, text_may_echo_as};
use crate::syntax::{field, sorted_map, untagged};
use crate::{CellGroup, Input, Template};

/// The old template as it was sent, or `None` if it shows no sign of garbling.
pub fn template(old: &Template, new: &Template) -> Option<Template> {
    if !old.body().is_ascii() || !old.body().contains('?') || old.same_meaning(new) {
        return None;
    }
    let mut originals = Originals::default();
    originals.learn(&new.typed);
    old.with_tree(originals.restore(&old.typed, Some(&new.typed))).ok()
}

/// The group with each old value that is an echo of the new one replaced by it.
pub fn group<'a>(group: &CellGroup<'a>, old: &Template, new: &Template) -> CellGroup<'a> {
    let mut restored = group.clone();
    for (name, value) in &mut restored.old {
        let (Input::Known(shown), Some(before)) = (value, old.parameters().get(name)) else { continue };
        let after = new.parameters().get(name);
        let sent = match group.new.get(name) {
            Some(Input::Known(sent)) => Some(sent),
            Some(_) => None,
            None => after.and_then(|after| after.default.as_ref()),
        };
        // A default whose spelling is in doubt is known only to `is_default`.
        let keeps_default = |sent: &String| {
            !group.new.contains_key(name) && before.default.as_ref() == Some(sent) && before.is_default(shown)
        };
        if let Some(sent) = sent.filter(|sent| before.may_echo_as(sent, shown) || keeps_default(sent)) {
            shown.clone_from(sent);
        }
    }
    restored
}

/// The texts of the new template, by what AWS may answer for them.
#[derive(Default)]
struct Originals(HashMap<String, BTreeSet<Arc<str>>>);

impl Originals {
    fn learn(&mut self, node: &Node) {
        match &node.value {
            Value::Null => {}
            Value::Scalar { text, .. } => self.learn_text(text),
            Value::List(items) => items.iter().for_each(|item| self.learn(item)),
            Value::Map(entries) => entries.iter().for_each(|entry| {
                self.learn_text(&entry.key);
                self.learn(&entry.value);
            }),
        }
    }

    fn learn_text(&mut self, text: &Arc<str>) {
        for echo in garbled(text).chain(text.contains('?').then(|| text.to_string())) {
            self.0.entry(echo).or_default().insert(text.clone());
        }
    }

    /// `東京` and `大阪` have one echo, so the text in the same place comes first. Text that has moved must be the only fit.
    fn restore(&self, old: &Node, new: Option<&Node>) -> Node {
        let value = match &old.value {
            Value::Null => Value::Null,
            Value::Scalar { text, quoted } => {
                let in_place = new.and_then(Node::as_str).filter(|sent| text_may_echo_as(sent, text));
                Value::Scalar { text: in_place.map_or_else(|| self.original(text), Into::into), quoted: *quoted }
            }
            Value::List(items) => {
                let others = new.and_then(Node::as_list).unwrap_or_default();
                Value::List(
                    items.iter().enumerate().map(|(index, item)| self.restore(item, others.get(index))).collect(),
                )
            }
            Value::Map(entries) => {
                let restore = |entry: &Entry| {
                    let key = Some(self.original(&entry.key)).filter(|key| field(old, key).is_none());
                    let key = key.unwrap_or_else(|| entry.key.clone());
                    let value = self.restore(&entry.value, new.and_then(|new| field(new, &key)));
                    Entry { key, value, ..entry.clone() }
                };
                sorted_map(entries.iter().map(restore).collect())
            }
        };
        untagged(value, old.position)
    }

    fn original(&self, echo: &Arc<str>) -> Arc<str> {
        self.0.get(&**echo).filter(|fits| fits.len() == 1).and_then(BTreeSet::first).unwrap_or(echo).clone()
    }
}
