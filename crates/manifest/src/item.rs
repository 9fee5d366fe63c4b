//! The manifest's tree once variables are substituted. Its parts may come from several files.

use std::fmt;
use std::rc::Rc;

use stackfleet_core::diagnostic::Place;
use stackfleet_core::model::{Piece, Secret};
use stackfleet_document::{Node, Position, Value};

/// A file and a position in it, or a command-line flag.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct Span {
    pub source: Rc<str>,
    pub position: Option<Position>,
}

impl Span {
    pub fn whole(source: impl fmt::Display) -> Self {
        Self { source: source.to_string().into(), position: None }
    }

    pub fn at(&self, position: Position) -> Self {
        Self { source: self.source.clone(), position: self.position.map(|_| position) }
    }

    pub fn place(&self) -> Option<Place> {
        let (line, column) = self.position.map(|at| (at.line, at.column)).unzip();
        (!self.source.is_empty()).then(|| Place::File { path: self.source.to_string(), line, column })
    }

    pub fn in_file(source: impl fmt::Display, position: Position) -> Self {
        Self { position: Some(position), ..Self::whole(source) }
    }
}

impl fmt::Display for Span {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.source)?;
        self.position.iter().try_for_each(|at| write!(f, ":{}:{}", at.line, at.column))
    }
}

#[derive(Clone)]
pub struct Item {
    /// The key that this stands under, directly or within a list.
    pub key: Rc<str>,
    pub key_place: Span,
    pub place: Span,
    pub data: Data,
    /// Taken from `defaults`.
    pub inherited: bool,
}

#[derive(Clone)]
pub enum Data {
    Null,
    /// Its fault is reported already, or it waits for an SSM parameter. Either way nothing more is said of it.
    Broken,
    Text(Rc<Text>),
    List(Rc<[Item]>),
    Map(Rc<[Item]>),
}

impl Item {
    /// A file that has no variables.
    pub fn as_written(file: &Span, key: &str, key_position: Position, node: &Node) -> Self {
        let data = match &node.value {
            Value::Null => Data::Null,
            Value::Scalar { text, .. } => Data::text(text),
            Value::List(nodes) => {
                Data::List(nodes.iter().map(|it| Self::as_written(file, key, key_position, it)).collect())
            }
            Value::Map(entries) => Data::Map(
                entries.iter().map(|it| Self::as_written(file, &it.key, it.key_position, &it.value)).collect(),
            ),
        };
        Self {
            key: key.into(),
            key_place: file.at(key_position),
            place: file.at(node.position),
            data,
            inherited: false,
        }
    }

    pub fn with(&self, data: Data) -> Self {
        Self { data, ..self.clone() }
    }

    /// Whether a placeholder stands in this text or list for a built-in that was not given.
    pub fn is_provisional(&self) -> bool {
        match &self.data {
            Data::Text(text) => text.provisional,
            Data::List(items) | Data::Map(items) => items.iter().any(Self::is_provisional),
            Data::Null | Data::Broken => false,
        }
    }
}

/// The elements of a list, with those of the lists within it, as a variable or an alias puts them there.
pub fn spliced(items: &[Item]) -> Vec<&Item> {
    let mut elements = Vec::new();
    for item in items {
        match &item.data {
            Data::List(inner) => elements.extend(spliced(inner)),
            _ => elements.push(item),
        }
    }
    elements
}

impl Data {
    pub fn text(text: &str) -> Self {
        let mut built = Text::default();
        built.push_str(text);
        Self::Text(built.into())
    }

    /// Text that is split at its commas where a list is expected.
    pub fn text_or_list(text: &str) -> Self {
        let mut built = Text { from_flag: true, ..Text::default() };
        built.push_str(text);
        Self::Text(built.into())
    }

    /// Text as it is, or a list of text joined by commas.
    pub fn joined(&self) -> Option<Text> {
        let elements = match self {
            Self::List(items) => spliced(items).into_iter().map(|item| &item.data).collect(),
            _ => vec![self],
        };
        let mut text = Text::default();
        for (index, element) in elements.into_iter().enumerate() {
            let Self::Text(one) = element else { return None };
            text.push_str(if index == 0 { "" } else { "," });
            text.append(one);
        }
        Some(text)
    }

    pub fn kind(&self) -> &'static str {
        match self {
            Self::Null | Self::Broken => "nothing",
            Self::Text(_) => "a single value",
            Self::List(_) => "a list",
            Self::Map(_) => "a map",
        }
    }
}

#[derive(Clone, Default)]
pub struct Text {
    parts: Vec<Part>,
    pub provisional: bool,
    /// The whole of a `--var` or of an SSM String, which is split at commas where a list is expected.
    pub from_flag: bool,
}

#[derive(Clone)]
pub enum Part {
    Literal(String),
    AccountId,
    AccountName,
}

impl Text {
    pub fn push_str(&mut self, text: &str) {
        match self.parts.last_mut() {
            Some(Part::Literal(last)) => last.push_str(text),
            _ if text.is_empty() => {}
            // Nearly every text has one part, and a first push would make room for four.
            None => self.parts = vec![Part::Literal(text.into())],
            Some(_) => self.parts.push(Part::Literal(text.into())),
        }
    }

    pub fn push(&mut self, part: &Part) {
        match part {
            Part::Literal(text) => self.push_str(text),
            _ => self.parts.push(part.clone()),
        }
    }

    pub fn append(&mut self, other: &Self) {
        other.parts.iter().for_each(|part| self.push(part));
        self.provisional |= other.provisional;
    }

    /// `None` if it differs by account.
    pub fn fixed(&self) -> Option<&str> {
        match &self.parts[..] {
            [] => Some(""),
            [Part::Literal(text)] => Some(text),
            _ => None,
        }
    }

    pub fn pieces(&self) -> Vec<Piece> {
        let piece = |part: &Part| match part {
            Part::Literal(text) => Piece::Text(Secret::new(text)),
            Part::AccountId => Piece::AccountId,
            Part::AccountName => Piece::AccountName,
        };
        self.parts.iter().map(piece).collect()
    }
}
