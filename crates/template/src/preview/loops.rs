//! Expands `Fn::ForEach` ahead of evaluation, as the AWS::LanguageExtensions transform does.

use std::hash::{Hash, Hasher};

use stackfleet_document::{Entry, Node, Value as Syntax};

use super::classes::{Probe, VALUE_BYTES};
use super::evaluate::Evaluator;
use super::value::Value;
use crate::syntax::{self, Fingerprint, LOOP_PREFIX, function, has_loop, sorted_map, untagged};
use crate::{Position, Template, TemplateError};

/// A template with its loops expanded, apart from those over a collection that is not known.
pub struct Expanded {
    pub root: Node,
    fingerprint: Fingerprint,
}

impl PartialEq for Expanded {
    fn eq(&self, other: &Self) -> bool {
        self.fingerprint == other.fingerprint
    }
}

impl Eq for Expanded {}

impl Hash for Expanded {
    fn hash<H: Hasher>(&self, state: &mut H) {
        self.fingerprint.hash(state);
    }
}

pub fn expand(template: &Template, evaluator: &Evaluator<'_>, probe: &Probe) -> Result<Expanded, TemplateError> {
    if !template.has_loop {
        return Ok(Expanded { root: evaluator.root.clone(), fingerprint: template.meaning });
    }
    let root = Expansion { evaluator, probe, bindings: Vec::new() }.node(&evaluator.root);
    let root = root.map_err(|error| evaluator.locate(error))?;
    Ok(Expanded { fingerprint: syntax::fingerprint(&root), root })
}

struct Expansion<'a> {
    evaluator: &'a Evaluator<'a>,
    probe: &'a Probe,
    /// Each enclosing loop's identifier and current item, the innermost last.
    bindings: Vec<(String, String)>,
}

impl Expansion<'_> {
    fn node(&mut self, node: &Node) -> Result<Node, TemplateError> {
        if self.bindings.is_empty() && !has_loop(node) {
            return Ok(node.clone());
        }
        let position = node.position;
        self.probe.spend(VALUE_BYTES, position)?;
        if let Some(("Ref", target)) = function(node)
            && let Some((_, item)) = self.bindings.iter().rfind(|(identifier, _)| target.as_str() == Some(identifier))
        {
            self.probe.spend(item.len(), position)?;
            return Ok(syntax::text(item, position));
        }
        let value = match &node.value {
            Syntax::Null => Syntax::Null,
            Syntax::Scalar { text, quoted } => {
                let filled = self.text(text, position)?;
                Syntax::Scalar { quoted: *quoted || *filled != **text, text: filled.into() }
            }
            Syntax::List(items) => Syntax::List(items.iter().map(|item| self.node(item)).collect::<Result<_, _>>()?),
            Syntax::Map(entries) => {
                let mut expanded = Vec::new();
                self.entries(entries, &mut expanded)?;
                unique_map(expanded)?
            }
        };
        Ok(untagged(value, position))
    }

    fn entries(&mut self, entries: &[Entry], out: &mut Vec<Entry>) -> Result<(), TemplateError> {
        for entry in entries {
            if !(entry.key.starts_with(LOOP_PREFIX) && self.run_loop(entry, out)?) {
                let mut key = self.text(&entry.key, entry.key_position)?;
                if key.starts_with(LOOP_PREFIX) {
                    // An inner loop that stays unexpanded does so once for each item of the outer ones.
                    key.extend(self.bindings.iter().map(|(_, item)| format!("::{item}")));
                    self.probe.spend(key.len(), entry.key_position)?;
                }
                out.push(Entry { key: key.into(), value: self.node(&entry.value)?, ..entry.clone() });
            }
        }
        Ok(())
    }

    /// False if the collection is not known.
    fn run_loop(&mut self, entry: &Entry, out: &mut Vec<Entry>) -> Result<bool, TemplateError> {
        let parts = match entry.value.as_list() {
            Some([identifier, collection, fragment]) => {
                identifier.as_str().zip(fragment.as_map()).zip(Some(collection))
            }
            _ => None,
        };
        let Some(((identifier, fragment), collection)) = parts else {
            let hint = "write it as a list of three: an identifier, a collection, and a map to repeat";
            return Err(TemplateError::new(
                entry.key_position,
                format!("`{}` is malformed", entry.key.escape_debug()),
                hint,
            ));
        };
        let Value::List(items) = self.evaluator.value(&self.node(collection)?, self.probe)? else { return Ok(false) };
        let items: Option<Vec<_>> = items.iter().map(|item| self.evaluator.known_text(item, self.probe)).collect();
        let Some(items) = items else { return Ok(false) };
        for item in items {
            self.probe.spend(VALUE_BYTES, entry.key_position)?;
            self.bindings.push((identifier.to_owned(), item));
            self.entries(fragment, out)?;
            self.bindings.pop();
        }
        Ok(true)
    }

    /// `${Name}` is the item, and `&{Name}` its letters and digits.
    fn text(&self, text: &str, position: Position) -> Result<String, TemplateError> {
        self.probe.spend(text.len(), position)?;
        let mut text = text.to_owned();
        for (identifier, item) in self.bindings.iter().rev() {
            if !text.contains('{') {
                break;
            }
            let alphanumeric: String = item.chars().filter(char::is_ascii_alphanumeric).collect();
            for (placeholder, replacement) in
                [(format!("${{{identifier}}}"), item), (format!("&{{{identifier}}}"), &alphanumeric)]
            {
                self.probe.spend(text.matches(&placeholder).count().saturating_mul(replacement.len()), position)?;
                text = text.replace(&placeholder, replacement);
            }
        }
        Ok(text)
    }
}

fn unique_map(entries: Vec<Entry>) -> Result<Syntax, TemplateError> {
    let map = sorted_map(entries);
    if let Syntax::Map(entries) = &map
        && let Some([_, again]) = entries.windows(2).find(|pair| pair[0].key == pair[1].key)
    {
        let message = format!("Fn::ForEach makes the key `{}` twice", again.key.escape_debug());
        let hint = "put the loop's ${Identifier} in the key, and list each item once";
        return Err(TemplateError::new(again.key_position, message, hint));
    }
    Ok(map)
}
