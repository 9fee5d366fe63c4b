//! Values as people read them. This is the only way from a value to the output, and it never shows a secret.

use super::{Piece, Value, joined};

pub const MASK: &str = "****";
/// The most characters shown of one value.
const MAX_SHOWN: usize = 2000;
/// How much of a long value is shown ahead of its first difference.
const LEAD_IN: usize = 200;

pub fn text(pieces: &[Piece]) -> String {
    let mut shown = String::new();
    for piece in pieces {
        match piece {
            Piece::Literal(text) => shown += text,
            Piece::Place(place) => shown += &format!("${{{}}}", place.name()),
            Piece::Resource(to) => match &to.attribute {
                Some(attribute) => shown += &format!("${{{}.{attribute}}}", to.resource),
                None => shown += &format!("${{{}}}", to.resource),
            },
            Piece::Setting(name) => shown += &format!("${{{name}}}"),
            Piece::Secret(_) => shown += MASK,
            Piece::Base64(inner) => shown += &format!("Fn::Base64({})", text(inner)),
            Piece::Opaque(opaque) => shown += &opaque.shown,
        }
    }
    shown
}

pub fn value(value: &Value) -> String {
    match value {
        Value::Absent => "AWS::NoValue".to_owned(),
        Value::Text(pieces) => text(pieces),
        _ => text(&json(value)),
    }
}

pub fn call(function: &str, arguments: &[Value]) -> String {
    let arguments: Vec<_> = arguments.iter().map(value).collect();
    format!("{function}({})", excerpt(&arguments.join(", "), 0))
}

/// Both sides of a change. Plain text that a secret takes the place of is likely that secret, so it is masked too.
pub fn pair(old: &Value, new: &Value) -> (Option<String>, Option<String>) {
    let show = |side: &Value, other: &Value| {
        (!side.is_absent())
            .then(|| if other.has_secret() && !side.has_secret() { MASK.to_owned() } else { value(side) })
    };
    let (old, new) = (show(old, new), show(new, old));
    let common = match (&old, &new) {
        (Some(old), Some(new)) if old != new => old.chars().zip(new.chars()).take_while(|(a, b)| a == b).count(),
        _ => 0,
    };
    let skip = if common + LEAD_IN > MAX_SHOWN { common - LEAD_IN } else { 0 };
    (old.map(|old| excerpt(&old, skip)), new.map(|new| excerpt(&new, skip)))
}

fn excerpt(text: &str, skip: usize) -> String {
    let mut rest = text.chars().skip(skip);
    let kept: String = rest.by_ref().take(MAX_SHOWN).collect();
    format!("{}{kept}{}", if skip > 0 { "…" } else { "" }, if rest.next().is_some() { "…" } else { "" })
}

/// Compact JSON, with each symbol left in its place.
pub fn json(value: &Value) -> Vec<Piece> {
    let mut pieces = Vec::new();
    write_json(value, &mut pieces);
    joined(pieces)
}

fn write_json(value: &Value, out: &mut Vec<Piece>) {
    let raw = |text: &str| Piece::Literal(text.to_owned());
    let escaped = |text: &str| {
        let quoted = serde_json::Value::from(text).to_string();
        raw(&quoted[1..quoted.len() - 1])
    };
    let comma = |index| raw(if index == 0 { "" } else { "," });
    match value {
        Value::Absent => out.push(raw("null")),
        Value::Text(pieces) => {
            out.push(raw("\""));
            out.extend(
                pieces.iter().map(|piece| if let Piece::Literal(text) = piece { escaped(text) } else { piece.clone() }),
            );
            out.push(raw("\""));
        }
        Value::List(items) => {
            out.push(raw("["));
            for (index, item) in items.iter().enumerate() {
                out.push(comma(index));
                write_json(item, out);
            }
            out.push(raw("]"));
        }
        Value::Map(entries) => {
            out.push(raw("{"));
            for (index, (key, value)) in entries.iter().enumerate() {
                out.extend([comma(index), raw("\""), escaped(key), raw("\":")]);
                write_json(value, out);
            }
            out.push(raw("}"));
        }
    }
}
