//! What CfCT makes of a parameter's value: its YAML 1.1, its commas, and its `$[…]` helpers.

use stackfleet_document::{Node, Value};
use stackfleet_template::bare_value_as_read;

/// One of the parts between a value's commas.
#[derive(Clone, Debug, PartialEq, Eq)]
pub(super) enum Piece {
    Text(String),
    Ssm(String),
    /// From SSM too, but not always in CfCT's own region.
    SecureString(String),
    /// Made once by CfCT, and kept in the SSM parameter `store`.
    Generated {
        what: Generated,
        store: Option<String>,
    },
    /// Something whose text cannot be told from here, and why.
    Unknown(&'static str),
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Generated {
    Password,
    KeyPair,
    Zones,
}

/// Each helper's start, and the mark of its store among the `ssm_parameters` beside it.
const GENERATORS: [(&str, &str, Generated); 3] = [
    ("alfred_genpass_", "$[password]", Generated::Password),
    ("alfred_genkeypair", "$[keyname]", Generated::KeyPair),
    ("alfred_genaz_", "$[az]", Generated::Zones),
];

impl Generated {
    pub fn noun(self) -> &'static str {
        match self {
            Self::Password => "a generated password",
            Self::KeyPair => "a generated key pair's name",
            Self::Zones => "a random choice of zones",
        }
    }
}

/// A value of the manifest's own `parameters`.
pub(super) fn inline_value(node: &Node) -> Vec<Piece> {
    let item = |node: &Node| match (&node.value, as_read(node)?) {
        (Value::Null, _) => Some("None".to_owned()),
        (Value::Scalar { quoted: false, .. }, text) if text == "true" => Some("True".to_owned()),
        (Value::Scalar { quoted: false, .. }, text) if text == "false" => Some("False".to_owned()),
        (_, text) => Some(text),
    };
    let text = match &node.value {
        Value::List(items) => items.iter().map(item).collect::<Option<Vec<_>>>().map(|items| items.join(", ")),
        // Python takes zero for nothing.
        Value::Scalar { quoted: false, .. } => {
            as_read(node).map(|it| if it == "0" || it == "0.0" { "".into() } else { it })
        }
        _ => as_read(node),
    };
    text.map_or(vec![Piece::Unknown("its value is neither text nor a list of text")], |text| pieces(&text, &[]))
}

/// The `ParameterValue` of an entry of a parameter file.
pub(super) fn filed_value(value: &Node, entry: &Node) -> Vec<Piece> {
    let stores = entry.get("ssm_parameters").and_then(Node::as_list).unwrap_or_default();
    let unknown = || Piece::Unknown("its value is neither text nor a list of text");
    match &value.value {
        Value::Scalar { text, .. } => pieces(text, stores),
        Value::List(items) => items.iter().map(|it| it.as_str().map_or_else(unknown, |it| piece(it, stores))).collect(),
        _ => vec![unknown()],
    }
}

/// A single value as YAML 1.1 reads it.
pub(super) fn as_read(node: &Node) -> Option<String> {
    match &node.value {
        Value::Null => Some(String::new()),
        Value::Scalar { text, quoted } => {
            Some(bare_value_as_read(text).filter(|_| !quoted).unwrap_or(text.to_string()))
        }
        _ => None,
    }
}

fn pieces(text: &str, stores: &[Node]) -> Vec<Piece> {
    let pieces = match text.contains(',') {
        true => text.split(',').map(|part| piece(part.trim(), stores)).collect(),
        false => vec![piece(text, stores)],
    };
    // Two prefixes act on the whole value, once the helpers have.
    let whole = plain_text(&pieces).unwrap_or_default();
    if let Some(name) = whole.strip_prefix("_get_ssm_secure_string_") {
        vec![Piece::SecureString(name.to_owned())]
    } else if let Some(rest) = whole.strip_prefix("_alfred_decapsulation_") {
        vec![Piece::Text(rest.chars().skip(1).collect())]
    } else {
        pieces
    }
}

fn piece(text: &str, stores: &[Node]) -> Piece {
    let Some(helper) = text.strip_prefix("$[").and_then(|rest| rest.strip_suffix(']')) else {
        return Piece::Text(text.to_owned());
    };
    if let Some(name) = helper.strip_prefix("alfred_ssm_") {
        return Piece::Ssm(name.to_owned());
    }
    let Some((_, mark, what)) = GENERATORS.iter().find(|(start, ..)| helper.starts_with(start)) else {
        return Piece::Text(helper.to_owned());
    };
    let is_marked =
        |store: &&Node| store.get("value").and_then(Node::as_str).is_some_and(|it| it.eq_ignore_ascii_case(mark));
    let store = stores.iter().find(is_marked).and_then(|store| store.get("name")?.as_str());
    Piece::Generated { what: *what, store: store.map(String::from) }
}

/// `None` unless all are text.
pub(super) fn plain_text(pieces: &[Piece]) -> Option<String> {
    joined(pieces, |_| None)
}

/// With `of_ssm` for each piece from SSM.
pub(super) fn joined(pieces: &[Piece], mut of_ssm: impl FnMut(&str) -> Option<String>) -> Option<String> {
    let text = |piece: &Piece| match piece {
        Piece::Text(text) => Some(text.clone()),
        Piece::Ssm(name) => of_ssm(name),
        Piece::SecureString(_) | Piece::Generated { .. } | Piece::Unknown(_) => None,
    };
    pieces.iter().map(text).collect::<Option<Vec<_>>>().map(|parts| parts.join(","))
}
