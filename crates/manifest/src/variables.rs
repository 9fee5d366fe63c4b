//! Substitutes `${var.NAME}` and the built-ins, turning parsed documents into the tree that is read.

use std::collections::{BTreeMap, BTreeSet};
use std::rc::Rc;

use stackfleet_core::diagnostic::{Notice, WarningCode};
use stackfleet_document::limits::{MAX_DEPTH, MAX_EXPANDED_BYTES, MAX_NODES};
use stackfleet_document::{Entry, Node, Value};

use crate::inputs::UNREAD_VARIABLE;
use crate::item::{Data, Item, Part, Span, Text};
use crate::limits::{MAX_PROBLEMS, MAX_VARIABLE_DEPTH};
use crate::reader::{Reader, nearest, split_flag};
use crate::{Inputs, Needs, near_reference, ssm};

pub struct Variables<'a> {
    reader: &'a Reader,
    inputs: &'a Inputs,
    definitions: BTreeMap<Rc<str>, Definition>,
    /// Each variable is expanded once, when it is first used.
    expanded: BTreeMap<Rc<str>, Expanded>,
    expanding: Vec<Rc<str>>,
    spent: Size,
    depth: usize,
    /// The greatest depth reached within the variable being expanded.
    deepest: usize,
    /// The misspelt references that were warned of. An alias repeats those of its anchor.
    misspelt: BTreeSet<(Span, String)>,
    /// A value that waits for SSM is left out, but a key must stand for something.
    is_in_key: bool,
    pub needs: Needs,
}

#[derive(Clone)]
struct Definition {
    place: Span,
    source: Source,
    /// Whether the manifest's own `vars` has it.
    declared: bool,
}

#[derive(Clone)]
enum Source {
    Document(Node),
    /// The name of a parameter.
    Ssm(Node),
    /// Taken as typed.
    Flag {
        text: Rc<str>,
        is_list: bool,
    },
}

/// A variable's value, with what each use of it adds to the tree.
#[derive(Clone)]
struct Expanded {
    data: Data,
    size: Size,
    height: usize,
}

#[derive(Clone, Copy, Default)]
struct Size {
    values: usize,
    bytes: usize,
}

impl Size {
    fn is_over(self) -> bool {
        self.values > MAX_NODES || self.bytes > MAX_EXPANDED_BYTES
    }
}

impl<'a> Variables<'a> {
    pub fn new(reader: &'a Reader, inputs: &'a Inputs) -> Self {
        Self {
            reader,
            inputs,
            definitions: BTreeMap::new(),
            expanded: BTreeMap::new(),
            expanding: Vec::new(),
            spent: Size::default(),
            depth: 0,
            deepest: 0,
            misspelt: BTreeSet::new(),
            is_in_key: false,
            needs: Needs::default(),
        }
    }

    /// Takes the manifest's `vars` (`declares`), or a variable file.
    pub fn define_all(&mut self, file: &Span, map: &Node, declares: bool) {
        if map.as_map().is_none() && !map.is_null() {
            let message = format!("variables must be a map, but this is {}", map.kind());
            self.reader.error(&file.at(map.position), message, "write a `NAME: value` line for each");
        }
        for entry in map.as_map().unwrap_or_default() {
            self.define(&entry.key, file.at(entry.key_position), Source::Document(entry.value.clone()), declares);
        }
    }

    /// Takes the manifest's `vars_from_ssm`, after its `vars`.
    pub fn define_from_ssm(&mut self, file: &Span, map: &Node) {
        if map.as_map().is_none() && !map.is_null() {
            let message = format!("`vars_from_ssm` must be a map, but is {}", map.kind());
            self.reader.error(&file.at(map.position), message, "write a `NAME: /parameter/name` line for each");
        }
        for entry in map.as_map().unwrap_or_default() {
            let place = file.at(entry.key_position);
            if self.definitions.contains_key(&*entry.key) {
                let message = format!("variable `{}` is under both vars and vars_from_ssm", entry.key.escape_debug());
                self.reader.error(&place, message, "remove one of the two");
            }
            self.define(&entry.key, place, Source::Ssm(entry.value.clone()), true);
        }
    }

    /// Takes `--var`. It is text, unless the variable that it replaces is a list or a map.
    pub fn define_flag(&mut self, name: &str, text: &str) {
        let place = Span::whole(format!("--var {}", name.escape_debug()));
        let (is_list, is_map) = match self.definitions.get(name).map(|definition| &definition.source) {
            Some(Source::Document(node)) => (node.as_list().is_some(), node.as_map().is_some()),
            Some(Source::Flag { is_list, .. }) => (*is_list, false),
            Some(Source::Ssm(_)) | None => (false, false),
        };
        let source = if (is_list || is_map) && text.trim_start().starts_with(['[', '{']) {
            match stackfleet_document::parse_unique(text) {
                Ok(node) => Source::Document(node),
                Err(error) => return self.reader.error(&place, error.message, error.hint),
            }
        } else {
            Source::Flag { text: text.into(), is_list }
        };
        self.define(name, place, source, false);
    }

    fn define(&mut self, name: &str, place: Span, source: Source, declares: bool) {
        if name.is_empty() || !name.chars().all(|c| c.is_alphanumeric() || matches!(c, '_' | '-')) {
            let message = format!("`{}` cannot name a variable", name.escape_debug());
            return self.reader.error(&place, message, "use letters, digits, _ and -");
        }
        let declared = declares || self.definitions.get(name).is_some_and(|earlier| earlier.declared);
        self.definitions.insert(name.into(), Definition { place, source, declared });
    }

    /// A misspelt name would leave the default in force. A file may serve several manifests, so there it only warns.
    pub fn report_strays(&self) {
        let is_known =
            |name: &Rc<str>, definition: &Definition| definition.declared || self.expanded.contains_key(name);
        let (known, strays): (Vec<_>, Vec<_>) = self.definitions.iter().partition(|(name, each)| is_known(name, each));
        for (name, Definition { place, .. }) in strays.into_iter().take(MAX_PROBLEMS) {
            let message = format!("the manifest neither declares nor uses the variable `{name}`");
            let hint = match nearest(name, known.iter().map(|(name, _)| &***name)) {
                Some(similar) => format!("did you mean `{similar}`?"),
                None => "remove it, or declare it under vars".to_owned(),
            };
            if place.position.is_none() {
                self.reader.error(place, message, hint);
            } else {
                let message = format!("{message}; {hint}");
                self.reader.warn(Notice::new(WarningCode::UnusedVariable, place, message));
            }
        }
    }

    pub fn map<'n>(&mut self, file: &Span, entries: impl IntoIterator<Item = &'n Entry>) -> Data {
        let mut seen = BTreeSet::new();
        let mut items = Vec::new();
        for entry in entries {
            let key_place = file.at(entry.key_position);
            let outer = std::mem::replace(&mut self.is_in_key, true);
            let key = self.text(&key_place, &entry.key);
            self.is_in_key = outer;
            let Some(key) = key else { continue };
            let Some(key) = key.fixed().map(Rc::<str>::from) else {
                self.reader.error(
                    &key_place,
                    "a key cannot differ by account",
                    "use ${account.…} in the value instead",
                );
                continue;
            };
            if seen.insert(key.clone()) {
                items.push(Item { key_place, ..self.item(file, &key, &entry.value) });
            } else {
                let message = format!("duplicate key `{}`, once variables are substituted", key.escape_debug());
                self.reader.error(&key_place, message, "remove or rename one of the two");
            }
        }
        Data::Map(items.into())
    }

    fn item(&mut self, file: &Span, key: &Rc<str>, node: &Node) -> Item {
        let place = file.at(node.position);
        self.depth += 1;
        let data = self.data(&place, key, node).unwrap_or(Data::Broken);
        self.depth -= 1;
        Item { key: key.clone(), key_place: place.clone(), place, data, inherited: false }
    }

    fn data(&mut self, place: &Span, key: &Rc<str>, node: &Node) -> Option<Data> {
        self.spend(place, Size { values: 1, bytes: 0 })?;
        self.descend(place, 0)?;
        // The tag is not quoted: it may be a password that starts with `!`.
        if node.tag.is_some() {
            let hint = "quote a value that starts with !; functions such as !Ref work in templates only";
            return self.reader.fail(place, "a manifest takes no YAML tags", hint);
        }
        Some(match &node.value {
            Value::Null => Data::Null,
            Value::Map(entries) => self.map(place, entries.iter()),
            Value::List(nodes) => Data::List(nodes.iter().map(|node| self.item(place, key, node)).collect()),
            Value::Scalar { text, .. } => match text.strip_prefix("${var.").and_then(|rest| rest.split_once('}')) {
                Some((name, "")) => self.variable(place, name)?,
                _ => Data::Text(self.text(place, text)?.into()),
            },
        })
    }

    fn text(&mut self, place: &Span, typed: &str) -> Option<Text> {
        self.spend(place, Size { values: 0, bytes: typed.len() })?;
        let mut text = Text::default();
        let mut segments = typed.split("${");
        let mut pending = segments.next().unwrap_or_default();
        for segment in segments {
            let escaped = pending.strip_suffix('$');
            text.push_str(escaped.unwrap_or(pending));
            pending = match segment.split_once('}').filter(|_| escaped.is_none()) {
                Some((name, rest)) if self.substitute(place, name, &mut text)? => rest,
                _ => {
                    text.push_str("${");
                    segment
                }
            };
        }
        text.push_str(pending);
        Some(text)
    }

    /// Appends what `${name}` stands for, and tells whether it is one of ours.
    fn substitute(&mut self, place: &Span, name: &str, text: &mut Text) -> Option<bool> {
        let organization = self.inputs.builtins.organization.as_ref();
        let (known, placeholder, need) = match name {
            "partition" => (self.inputs.builtins.partition.clone(), "aws", &mut self.needs.partition),
            "org.id" => (organization.map(|org| org.id.clone()), "o-0000000000", &mut self.needs.organization),
            "org.management_account" => (
                organization.map(|org| org.management_account.to_string()),
                "000000000000",
                &mut self.needs.organization,
            ),
            "account.id" | "account.name" => {
                text.push(if name == "account.id" { &Part::AccountId } else { &Part::AccountName });
                return self.spend(place, Size { values: 1, bytes: 0 }).map(|()| true);
            }
            _ => {
                let Some(name) = name.strip_prefix("var.") else {
                    self.warn_if_misspelt(place, name);
                    return Some(false);
                };
                let Some(value) = self.variable(place, name) else {
                    return (self.is_in_key && !self.needs.ssm.is_empty())
                        .then(|| text.push_str(UNREAD_VARIABLE))
                        .map(|()| true);
                };
                return value.joined().map(|value| text.append(&value)).map(|()| true).or_else(|| {
                    let message = format!("variable `{name}` cannot stand within text");
                    self.reader.fail(place, message, "only text, or a list of text, can: use it as the whole value")
                });
            }
        };
        *need |= known.is_none();
        text.provisional |= known.is_none();
        text.push_str(known.as_deref().unwrap_or(placeholder));
        Some(true)
    }

    fn warn_if_misspelt(&mut self, place: &Span, typed: &str) {
        if self.misspelt.len() < MAX_PROBLEMS
            && let Some(meant) = near_reference::meant(typed, self.definitions.keys().map(|name| &**name).take(200))
            && self.misspelt.insert((place.clone(), typed.to_owned()))
        {
            let typed = typed.escape_debug();
            let message = format!(
                "`${{{typed}}}` is not a reference, so it stays as text; did you mean `${{{meant}}}`? \
                 For the text, write `$${{{typed}}}`"
            );
            self.reader.warn(Notice::new(WarningCode::UnknownReference, place, message));
        }
    }

    fn variable(&mut self, place: &Span, name: &str) -> Option<Data> {
        let data = match self.expanded.get(name).cloned() {
            Some(Expanded { data, size, height }) => {
                self.descend(place, height).and(self.spend(place, size)).map(|()| data)?
            }
            None => self.expand(place, name)?,
        };
        match data {
            Data::Broken => None,
            Data::Null => self.unset(place, name),
            data => Some(data),
        }
    }

    fn expand(&mut self, place: &Span, name: &str) -> Option<Data> {
        let Some(definition) = self.definitions.get(name).cloned() else { return self.unset(place, name) };
        let name: Rc<str> = name.into();
        if self.expanding.contains(&name) {
            let message =
                format!("variables are defined by way of each other: {} -> {name}", self.expanding.join(" -> "));
            return self.reader.fail(place, message, "give one of them a plain value");
        }
        if self.expanding.len() >= MAX_VARIABLE_DEPTH {
            let message = format!("variables are defined by way of each other more than {MAX_VARIABLE_DEPTH} deep");
            return self.reader.fail(place, message, "give one of them a plain value");
        }
        let (before, outer_deepest) = (self.spent, std::mem::replace(&mut self.deepest, self.depth));
        self.expanding.push(name.clone());
        let data = match &definition.source {
            Source::Document(node) => self.item(&definition.place, &name, node).data,
            Source::Ssm(node) => {
                let outer = std::mem::take(&mut self.is_in_key);
                let item = self.item(&definition.place, &name, node);
                self.is_in_key = outer;
                let data = ssm::variable(self.reader, &item, &self.inputs.ssm, &mut self.needs.ssm);
                let bytes = data.joined().and_then(|text| text.fixed().map(str::len)).unwrap_or_default();
                self.spend(place, Size { values: 0, bytes }).map_or(Data::Broken, |()| data)
            }
            Source::Flag { text, is_list } => {
                let spent = self.spend(place, Size { values: 0, bytes: text.len() });
                spent.map_or(Data::Broken, |()| flag(&name, &definition.place, text, *is_list))
            }
        };
        self.expanding.pop();
        let size = Size { values: self.spent.values - before.values, bytes: self.spent.bytes - before.bytes };
        self.expanded.insert(name, Expanded { data: data.clone(), size, height: self.deepest - self.depth });
        self.deepest = self.deepest.max(outer_deepest);
        Some(data)
    }

    fn unset(&self, place: &Span, name: &str) -> Option<Data> {
        let others = self.definitions.keys().map(|other| &**other).filter(|other| *other != name).take(200);
        let similar = nearest(name, others).filter(|_| !self.definitions.contains_key(name));
        let name = name.escape_debug();
        let hint = match similar {
            Some(similar) => format!("did you mean `{similar}`?"),
            None => format!("give it a value under vars, in a --var-file, or with --var {name}=VALUE"),
        };
        self.reader.fail(place, format!("variable `{name}` is not set"), hint)
    }

    fn descend(&mut self, place: &Span, height: usize) -> Option<()> {
        if self.depth + height > MAX_DEPTH {
            return self.reader.fail(
                place,
                format!("nested more than {MAX_DEPTH} levels deep"),
                "flatten the structure",
            );
        }
        self.deepest = self.deepest.max(self.depth + height);
        Some(())
    }

    /// Whether the tree was left unfinished, at a limit that is reported.
    pub fn has_stopped(&self) -> bool {
        self.spent.is_over() || self.reader.has_given_up()
    }

    fn spend(&mut self, place: &Span, size: Size) -> Option<()> {
        if self.has_stopped() {
            return None;
        }
        self.spent = Size { values: self.spent.values + size.values, bytes: self.spent.bytes + size.bytes };
        if self.spent.is_over() {
            let message = format!(
                "variables expand the manifest to more than {MAX_NODES} values or {} MiB",
                MAX_EXPANDED_BYTES >> 20
            );
            return self.reader.fail(place, message, "look for variables that repeat other variables");
        }
        Some(())
    }
}

fn flag(name: &Rc<str>, place: &Span, typed: &str, is_list: bool) -> Data {
    if is_list {
        let item =
            |data| Item { key: name.clone(), key_place: place.clone(), place: place.clone(), data, inherited: false };
        return Data::List(split_flag(typed).map(Data::text).map(item).collect());
    }
    Data::text_or_list(typed)
}
