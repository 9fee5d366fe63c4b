//! Terraform's values, and their forms on the wire: MessagePack, and JSON in stored states.

use std::collections::BTreeMap;

use stackfleet_core::diagnostic::Problem;

use super::proto::DynamicValue;

/// The schema tells lists from sets, and maps from objects; the wire does not.
#[derive(Clone, Debug, Default, PartialEq)]
pub enum Value {
    #[default]
    Null,
    /// Known after apply.
    Unknown,
    Bool(bool),
    Integer(i64),
    Float(f64),
    /// Also a number that fits neither of the forms above.
    Text(String),
    List(Vec<Value>),
    Map(BTreeMap<String, Value>),
}

impl Value {
    pub fn object<K: Into<String>>(entries: impl IntoIterator<Item = (K, Value)>) -> Self {
        Self::Map(entries.into_iter().map(|(key, value)| (key.into(), value)).collect())
    }

    pub fn text(text: impl ToString) -> Self {
        Self::Text(text.to_string())
    }

    pub fn texts<T: ToString>(items: impl IntoIterator<Item = T>) -> Self {
        Self::List(items.into_iter().map(Self::text).collect())
    }

    pub fn text_map<K: Into<String>>(entries: impl IntoIterator<Item = (K, impl ToString)>) -> Self {
        Self::object(entries.into_iter().map(|(key, text)| (key, Self::text(text))))
    }

    pub fn text_or_null(text: Option<impl ToString>) -> Self {
        text.map_or(Self::Null, Self::text)
    }

    pub fn is_null(&self) -> bool {
        *self == Self::Null
    }

    /// Whether no part of it is unknown.
    pub fn is_known(&self) -> bool {
        match self {
            Self::Unknown => false,
            Self::List(items) => items.iter().all(Self::is_known),
            Self::Map(entries) => entries.values().all(Self::is_known),
            _ => true,
        }
    }

    pub fn as_str(&self) -> Option<&str> {
        if let Self::Text(text) = self { Some(text) } else { None }
    }

    /// None of a null or unknown list.
    pub fn items(&self) -> &[Value] {
        if let Self::List(items) = self { items } else { &[] }
    }

    /// The entries of a map that are not null.
    pub fn entries(&self) -> impl Iterator<Item = (&String, &Value)> {
        let entries = if let Self::Map(entries) = self { Some(entries) } else { None };
        entries.into_iter().flatten().filter(|(_, value)| !value.is_null())
    }

    /// Null in place of an empty list or map.
    pub fn unless_empty(self) -> Self {
        match &self {
            Self::List(items) if items.is_empty() => Self::Null,
            Self::Map(entries) if entries.is_empty() => Self::Null,
            _ => self,
        }
    }

    /// Null if there is no such attribute, and unknown if this value is.
    pub fn get(&self, name: &str) -> &Value {
        match self {
            Self::Map(entries) => entries.get(name).unwrap_or(&Self::Null),
            Self::Unknown => &Self::Unknown,
            _ => &Self::Null,
        }
    }

    /// Sets an attribute of an object.
    pub fn set(&mut self, name: &str, value: Value) {
        if let Self::Map(entries) = self {
            entries.insert(name.to_owned(), value);
        }
    }

    pub(super) fn decode(wire: Option<&DynamicValue>) -> Result<Self, Problem> {
        match wire {
            Some(wire) if !wire.msgpack.is_empty() => rmpv::decode::read_value(&mut wire.msgpack.as_slice())
                .ok()
                .and_then(Self::from_msgpack)
                .ok_or_else(|| Problem::new("Terraform sent a value that is not valid MessagePack")),
            Some(wire) if !wire.json.is_empty() => Self::parse_json(&wire.json),
            _ => Ok(Self::Null),
        }
    }

    pub(super) fn encode(&self) -> DynamicValue {
        let mut msgpack = Vec::new();
        // Writing to memory cannot fail.
        let _ = rmpv::encode::write_value(&mut msgpack, &self.to_msgpack());
        DynamicValue { msgpack, json: Vec::new() }
    }

    pub(super) fn parse_json(json: &[u8]) -> Result<Self, Problem> {
        let json = serde_json::from_slice(json).map_err(|error| {
            Problem::new(format!("the stored state is not valid JSON: {error}"))
                .hint("restore it from a backup, or remove the resource from the state and import it")
        })?;
        Ok(Self::from_json(json))
    }

    fn from_json(json: serde_json::Value) -> Self {
        use serde_json::Value as Json;
        match json {
            Json::Null => Self::Null,
            Json::Bool(flag) => Self::Bool(flag),
            Json::Number(number) => number.as_i64().map_or_else(|| Self::text(&number), Self::Integer),
            Json::String(text) => Self::Text(text),
            Json::Array(items) => Self::List(items.into_iter().map(Self::from_json).collect()),
            Json::Object(entries) => Self::object(entries.into_iter().map(|(key, json)| (key, Self::from_json(json)))),
        }
    }

    fn from_msgpack(wire: rmpv::Value) -> Option<Self> {
        use rmpv::Value as Wire;
        Some(match wire {
            Wire::Nil => Self::Null,
            // Every extension stands for an unknown value; some add what is known of it.
            Wire::Ext(..) => Self::Unknown,
            Wire::Boolean(flag) => Self::Bool(flag),
            Wire::Integer(number) => number.as_i64().map_or_else(|| Self::text(number), Self::Integer),
            Wire::F32(number) => Self::Float(number.into()),
            Wire::F64(number) => Self::Float(number),
            Wire::String(text) => Self::Text(text.into_str()?),
            Wire::Binary(_) => return None,
            Wire::Array(items) => Self::List(items.into_iter().map(Self::from_msgpack).collect::<Option<_>>()?),
            Wire::Map(entries) => {
                let entry = |(key, value): (Wire, Wire)| Some((key.as_str()?.to_owned(), Self::from_msgpack(value)?));
                Self::Map(entries.into_iter().map(entry).collect::<Option<_>>()?)
            }
        })
    }

    fn to_msgpack(&self) -> rmpv::Value {
        use rmpv::Value as Wire;
        match self {
            Self::Null => Wire::Nil,
            Self::Unknown => Wire::Ext(0, vec![0]),
            Self::Bool(flag) => (*flag).into(),
            Self::Integer(number) => (*number).into(),
            Self::Float(number) => (*number).into(),
            Self::Text(text) => text.as_str().into(),
            Self::List(items) => Wire::Array(items.iter().map(Self::to_msgpack).collect()),
            Self::Map(entries) => {
                Wire::Map(entries.iter().map(|(key, value)| (key.as_str().into(), value.to_msgpack())).collect())
            }
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn decode(msgpack: &[u8]) -> Result<Value, Problem> {
        Value::decode(Some(&DynamicValue { msgpack: msgpack.to_vec(), json: Vec::new() }))
    }

    #[test]
    fn every_kind_of_value_survives_the_wire() {
        let items = vec![Value::Null, Value::Unknown, Value::Bool(true), Value::Integer(-5), Value::Float(0.5)];
        let value = Value::object([("list", Value::List(items)), ("text", Value::text("é"))]);
        assert_eq!(Value::decode(Some(&value.encode())).unwrap(), value);
    }

    #[test]
    fn a_refined_unknown_is_unknown() {
        assert_eq!(decode(&[0xc7, 3, 12, 0x81, 1, 0xc2]).unwrap(), Value::Unknown);
    }

    #[test]
    fn a_value_that_is_cut_short_is_an_error() {
        assert!(decode(&[0x92, 0x01]).is_err());
    }
}
