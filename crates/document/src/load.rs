//! Builds the tree from the parser's events, resolving aliases and merge keys within the limits.

use std::collections::HashMap;
use std::sync::Arc;

use granit_parser::{ErrorKind, Event, Options, Parser, ScalarStyle, Span, StrInput, Tag};

use crate::error::position_of;
use crate::limits::{MAX_DEPTH, MAX_EXPANDED_BYTES, MAX_FILE_BYTES, MAX_NODES};
use crate::{Entry, Error, Node, Position, Value, dash};

/// A key that its map has already.
#[derive(Clone, Debug)]
pub struct Repeat {
    pub key: Arc<str>,
    pub position: Position,
    pub earlier: Position,
}

/// Reads one YAML or JSON document. An empty one is [`Value::Null`]. Of two equal keys the last counts, as it does
/// for CloudFormation.
pub fn parse(text: &str) -> Result<Node, Error> {
    parse_with_repeats(text).map(|(root, _)| root)
}

/// [`parse`] for our own formats, in which a repeated key is an error.
pub fn parse_unique(text: &str) -> Result<Node, Error> {
    let (root, repeats) = parse_with_repeats(text)?;
    let Some(Repeat { key, position, earlier }) = repeats.first() else { return Ok(root) };
    let message = format!("duplicate key `{}`, first given at {earlier}", key.escape_debug());
    Err(Error::new(*position, message, "remove or rename one of the two"))
}

/// [`parse`], with the keys that were repeated.
pub fn parse_with_repeats(text: &str) -> Result<(Node, Vec<Repeat>), Error> {
    if text.len() > MAX_FILE_BYTES {
        let message = format!("the document is over the limit of {} MiB", MAX_FILE_BYTES >> 20);
        return Err(Error::new(Position::START, message, "split it into several files"));
    }
    refuse_nul(text)?;
    let mut loader = Loader::new(text, false);
    let mut loaded = loader.document();
    if loader.met_bare_dash
        && let Some(hidden) = dash::hide(text)
    {
        loaded = Loader::new(&hidden, true).document();
    }
    loaded.map_err(|error| error.with_paste_hint(text))
}

/// The parser would take a NUL for the end of the input, and so read half a file as the whole.
fn refuse_nul(text: &str) -> Result<(), Error> {
    let Some((before, _)) = text.split_once('\0') else { return Ok(()) };
    let last_line = before.rsplit('\n').next().unwrap_or_default();
    let position = Position { line: before.matches('\n').count() + 1, column: last_line.chars().count() + 1 };
    Err(Error::new(position, "found a NUL character, so this is not text", "save the file as UTF-8"))
}

#[derive(Clone, Copy, Default)]
struct Size {
    nodes: usize,
    bytes: usize,
}

/// An anchored node, with what each alias of it adds to the expanded document.
struct Anchored {
    node: Node,
    size: Size,
    height: usize,
}

struct Loader<'a> {
    events: Parser<'a, StrInput<'a>>,
    anchors: HashMap<usize, Anchored>,
    spent: Size,
    /// The greatest depth reached within the node being read.
    deepest: usize,
    repeats: Vec<Repeat>,
    met_bare_dash: bool,
    /// Whether the text comes from [`dash::hide`].
    has_hidden_dashes: bool,
}

impl<'a> Loader<'a> {
    fn new(text: &'a str, has_hidden_dashes: bool) -> Self {
        let mut options = Options::default();
        options.set_emit_comments(false);
        // As libyaml and its descendants read a file that ends inside a block scalar.
        options.block_scalar_eof_without_line_feed = true;
        Self {
            events: Parser::new_from_str_with_options(text, options),
            anchors: HashMap::new(),
            spent: Size::default(),
            deepest: 0,
            repeats: Vec::new(),
            met_bare_dash: false,
            has_hidden_dashes,
        }
    }

    fn document(&mut self) -> Result<(Node, Vec<Repeat>), Error> {
        let mut root = Node { value: Value::Null, tag: None, position: Position::START };
        loop {
            match self.next()? {
                (Event::StreamEnd { .. }, _) => return Ok((root, std::mem::take(&mut self.repeats))),
                (event, span) if event.is_node() => {
                    let node = self.node(event, span, 0)?;
                    // A stray `---` at either end makes an empty document, which holds nothing to lose.
                    if root.is_null() {
                        root = node;
                    } else if !node.is_null() {
                        let hint = "keep one document a file: remove the --- line above, or split the file";
                        return Err(Error::new(node.position, "a second document starts here", hint));
                    }
                }
                _ => {}
            }
        }
    }

    fn next(&mut self) -> Result<(Event<'a>, Span), Error> {
        match self.events.next() {
            Some(result) => result.map_err(|error| {
                self.met_bare_dash = matches!(error.kind(), ErrorKind::PlainScalarStartsWithDashFlowIndicator);
                Error::from_syntax(&error)
            }),
            None => Err(Error::new(Position::START, "the document ends too early", "check that the file is whole")),
        }
    }

    fn node(&mut self, event: Event<'a>, span: Span, depth: usize) -> Result<Node, Error> {
        let position = position_of(&span.tag_start().unwrap_or(span.start));
        if let Some(id) = event.alias_id() {
            return self.alias(id, position, depth);
        }
        let anchor = event.anchor_id();
        let tag = event.tag().filter(|tag| !is_builtin(tag)).map(|tag| Arc::<str>::from(tag.original()));
        let (before, outer_deepest) = (self.spent, std::mem::replace(&mut self.deepest, depth));
        let bytes = event.scalar().map_or(0, |(text, _)| text.len()) + tag.as_ref().map_or(0, |tag| tag.len());
        self.spend(Size { nodes: 1, bytes }, depth, position)?;
        let value = match &event {
            Event::SequenceStart { .. } => self.list(depth + 1)?,
            Event::MappingStart { .. } => self.map(depth + 1)?,
            Event::Scalar { value, style, tag, .. } if self.has_hidden_dashes => {
                scalar(&dash::restore(value), *style, tag.as_deref())
            }
            Event::Scalar { value, style, tag, .. } => scalar(value, *style, tag.as_deref()),
            _ => return Err(Error::new(position, "expected a value", "check the indentation and brackets")),
        };
        let node = Node { value, tag, position };
        if let Some(id) = anchor {
            let size = Size { nodes: self.spent.nodes - before.nodes, bytes: self.spent.bytes - before.bytes };
            self.anchors.insert(id, Anchored { node: node.clone(), size, height: self.deepest - depth });
        }
        self.deepest = self.deepest.max(outer_deepest);
        Ok(node)
    }

    fn alias(&mut self, id: usize, position: Position, depth: usize) -> Result<Node, Error> {
        // The parser has seen the anchor, so if it is not stored yet we are still inside its node.
        let Some(Anchored { node, size, height }) = self.anchors.get(&id) else {
            let hint = "a value cannot contain itself: move the shared part under an anchor of its own";
            return Err(Error::new(position, "this alias is inside the value that it refers to", hint));
        };
        let node = Node { position, ..node.clone() };
        self.spend(*size, depth + height, position)?;
        Ok(node)
    }

    fn spend(&mut self, size: Size, depth: usize, position: Position) -> Result<(), Error> {
        if depth > MAX_DEPTH {
            return Err(Error::too_deep(position));
        }
        self.deepest = self.deepest.max(depth);
        self.spent.nodes += size.nodes;
        self.spent.bytes += size.bytes;
        let limit = if self.spent.nodes > MAX_NODES {
            format!("{MAX_NODES} values")
        } else if self.spent.bytes > MAX_EXPANDED_BYTES {
            format!("{} MiB", MAX_EXPANDED_BYTES >> 20)
        } else {
            return Ok(());
        };
        let hint = "look for aliases of values that hold aliases themselves, or split the file";
        Err(Error::new(position, format!("the document expands to more than {limit}"), hint))
    }

    fn list(&mut self, depth: usize) -> Result<Value, Error> {
        let mut items = Vec::new();
        loop {
            match self.next()? {
                (Event::SequenceEnd { .. }, _) => return Ok(Value::List(items.into())),
                (event, span) => items.push(self.node(event, span, depth)?),
            }
        }
    }

    fn map(&mut self, depth: usize) -> Result<Value, Error> {
        let mut map = MapBuilder::default();
        loop {
            let (event, span) = self.next()?;
            if matches!(event, Event::MappingEnd { .. }) {
                return map.finish();
            }
            // Keys are always text: IAM has a condition operator called `Null`.
            let typed = event.scalar().filter(|_| !span.is_empty()).map(|(text, _)| text.to_owned());
            let key = self.node(event, span, depth)?;
            let (event, span) = self.next()?;
            let mut value = self.node(event, span, depth)?;
            if value.is_null() && span.is_empty() {
                value.position = key.position;
            }
            self.repeats.extend(map.insert(&key, typed, value)?);
        }
    }
}

fn is_builtin(tag: &Tag) -> bool {
    tag.is_yaml_core_schema() || tag.original() == "!"
}

fn scalar(text: &str, style: ScalarStyle, tag: Option<&Tag>) -> Value {
    let quoted = !style.is_plain() || tag.is_some_and(|tag| tag.is_yaml_core_schema_tag("str"));
    let is_null = match tag {
        Some(tag) => tag.is_yaml_core_schema_tag("null"),
        None => !quoted && matches!(text, "" | "~" | "null" | "Null" | "NULL"),
    };
    if is_null { Value::Null } else { Value::Scalar { text: text.into(), quoted } }
}

#[derive(Default)]
struct MapBuilder {
    entries: Vec<Entry>,
    /// Where each key is among the entries.
    seen: HashMap<Arc<str>, usize>,
    /// The values of merge keys, each with the number of entries written before it.
    merges: Vec<(usize, Node)>,
}

impl MapBuilder {
    fn insert(&mut self, key: &Node, typed: Option<String>, value: Node) -> Result<Option<Repeat>, Error> {
        let (key_position, key_quoted) = (key.position, matches!(key.value, Value::Scalar { quoted: true, .. }));
        let key: Arc<str> = match (&key.value, &key.tag, typed) {
            (Value::Scalar { text, quoted: false }, None, _) if &**text == "<<" => {
                self.merges.push((self.entries.len(), value));
                return Ok(None);
            }
            (Value::Scalar { text, .. }, None, _) => text.clone(),
            (Value::Null, None, Some(typed)) => typed.into(),
            _ => {
                let hint = "write the key as plain or quoted text; quote a value that starts with {{";
                return Err(Error::new(key_position, "a key must be text, with no tag", hint));
            }
        };
        let index = *self.seen.entry(key.clone()).or_insert(self.entries.len());
        let entry = Entry { key, key_position, key_quoted, value };
        let Some(slot) = self.entries.get_mut(index) else {
            self.entries.push(entry);
            return Ok(None);
        };
        let earlier = std::mem::replace(slot, entry);
        Ok(Some(Repeat { key: earlier.key, position: key_position, earlier: earlier.key_position }))
    }

    /// A map's own keys win over merged ones, and an earlier merged map over a later one.
    fn finish(mut self) -> Result<Value, Error> {
        let mut entries = Vec::with_capacity(self.entries.len());
        let mut own = self.entries.into_iter();
        let mut written = 0;
        for (index, merged) in &self.merges {
            entries.extend(own.by_ref().take(index - written));
            written = *index;
            for source in merged.as_list().unwrap_or(std::slice::from_ref(merged)) {
                let untagged = source.tag.is_none() && merged.tag.is_none();
                let Some(source) = source.as_map().filter(|_| untagged) else {
                    let hint = "write `<<: *name` or `<<: [*one, *two]`, where each anchor is on a map";
                    return Err(Error::new(source.position, "only a map with no tag can be merged", hint));
                };
                let is_new = |entry: &&Entry| self.seen.insert(entry.key.clone(), 0).is_none();
                entries.extend(source.iter().filter(is_new).cloned());
            }
        }
        entries.extend(own);
        Ok(Value::Map(entries.into()))
    }
}
