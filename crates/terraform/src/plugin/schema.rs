//! The shape of a provider's or a resource's configuration.

use serde_json::json;

use super::Value;
use super::proto::{self, StringKind, schema};

#[derive(Clone)]
pub enum Type {
    Text,
    Number,
    Bool,
    List(Box<Type>),
    Set(Box<Type>),
    Map(Box<Type>),
}

impl Type {
    pub fn list(self) -> Self {
        Self::List(self.into())
    }

    pub fn set(self) -> Self {
        Self::Set(self.into())
    }

    pub fn map(self) -> Self {
        Self::Map(self.into())
    }

    fn to_json(&self) -> serde_json::Value {
        match self {
            Self::Text => json!("string"),
            Self::Number => json!("number"),
            Self::Bool => json!("bool"),
            Self::List(item) => json!(["list", item.to_json()]),
            Self::Set(item) => json!(["set", item.to_json()]),
            Self::Map(item) => json!(["map", item.to_json()]),
        }
    }
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Nesting {
    /// An object, or null.
    Single,
    /// A list of at most one, as hashicorp/aws has its blocks.
    AtMostOne,
    List,
    Set,
}

#[derive(Clone, Default)]
pub struct Block {
    description: &'static str,
    deprecated: bool,
    attributes: Vec<schema::Attribute>,
    blocks: Vec<(&'static str, Nesting, Block)>,
}

impl Block {
    pub fn new(description: &'static str) -> Self {
        Self { description, ..Self::default() }
    }

    pub fn deprecated(self) -> Self {
        Self { deprecated: true, ..self }
    }

    pub fn required(self, name: &str, kind: Type, description: &str) -> Self {
        self.with(schema::Attribute { required: true, ..attribute(name, kind, description) })
    }

    pub fn optional(self, name: &str, kind: Type, description: &str) -> Self {
        self.with(schema::Attribute { optional: true, ..attribute(name, kind, description) })
    }

    /// Optional, and never shown.
    pub fn secret(self, name: &str, description: &str) -> Self {
        self.with(schema::Attribute { optional: true, sensitive: true, ..attribute(name, Type::Text, description) })
    }

    /// Optional, and kept in neither the plan nor the state.
    pub fn write_only(self, name: &str, kind: Type, description: &str) -> Self {
        let plain = attribute(name, kind, description);
        self.with(schema::Attribute { optional: true, sensitive: true, write_only: true, ..plain })
    }

    /// Computed, and shown as one line however long it is. The JSON plan has it whole.
    pub fn computed_unshown(self, name: &str, description: &str) -> Self {
        self.with(schema::Attribute { computed: true, sensitive: true, ..attribute(name, Type::Text, description) })
    }

    /// Optional; the provider fills it in when it is left out.
    pub fn defaulted(self, name: &str, kind: Type, description: &str) -> Self {
        self.with(schema::Attribute { optional: true, computed: true, ..attribute(name, kind, description) })
    }

    pub fn computed(self, name: &str, kind: Type, description: &str) -> Self {
        self.with(schema::Attribute { computed: true, ..attribute(name, kind, description) })
    }

    /// A computed list of objects of strings. As a plain list type it would have the same values, but Terraform takes
    /// quadratic time to show one of those, even when it has not changed.
    pub fn computed_records(self, name: &str, fields: &[&str], description: &str) -> Self {
        let field = |name: &&str| schema::Attribute { computed: true, ..attribute(name, Type::Text, "") };
        let records = schema::Object {
            attributes: fields.iter().map(field).collect(),
            nesting: schema::object::NestingMode::List.into(),
            ..Default::default()
        };
        let plain = attribute(name, Type::Text, description);
        self.with(schema::Attribute { computed: true, r#type: Vec::new(), nested_type: Some(records), ..plain })
    }

    pub fn block(mut self, name: &'static str, nesting: Nesting, block: Block) -> Self {
        self.blocks.push((name, nesting, block));
        self
    }

    fn with(mut self, attribute: schema::Attribute) -> Self {
        self.attributes.push(attribute);
        self
    }

    /// `value` with exactly this block's attributes, as Terraform demands: others are dropped, and missing and write-only
    /// ones are null.
    pub fn conform(&self, value: &Value) -> Value {
        let Value::Map(_) = value else { return value.clone() };
        let attributes = self.attributes.iter().map(|known| {
            (known.name.as_str(), if known.write_only { Value::Null } else { value.get(&known.name).clone() })
        });
        let blocks = self.blocks.iter().map(|(name, nesting, block)| {
            let inner = value.get(name);
            match nesting {
                _ if *inner == Value::Unknown => (*name, Value::Unknown),
                Nesting::Single => (*name, block.conform(inner)),
                _ => (*name, Value::List(inner.items().iter().map(|item| block.conform(item)).collect())),
            }
        });
        Value::object(attributes.chain(blocks))
    }

    pub(super) fn to_schema(&self, version: i64) -> proto::Schema {
        proto::Schema { version, block: Some(self.to_proto()) }
    }

    fn to_proto(&self) -> schema::Block {
        use schema::nested_block::NestingMode;
        let nested = self.blocks.iter().map(|(name, nesting, block)| schema::NestedBlock {
            type_name: (*name).to_owned(),
            block: Some(block.to_proto()),
            nesting: match nesting {
                Nesting::Single => NestingMode::Single,
                Nesting::AtMostOne | Nesting::List => NestingMode::List,
                Nesting::Set => NestingMode::Set,
            }
            .into(),
            min_items: 0,
            max_items: (*nesting == Nesting::AtMostOne).into(),
        });
        schema::Block {
            attributes: self.attributes.clone(),
            block_types: nested.collect(),
            description: self.description.to_owned(),
            deprecated: self.deprecated,
            description_kind: StringKind::Markdown.into(),
            ..Default::default()
        }
    }
}

fn attribute(name: &str, kind: Type, description: &str) -> schema::Attribute {
    schema::Attribute {
        name: name.to_owned(),
        r#type: kind.to_json().to_string().into_bytes(),
        description: description.to_owned(),
        description_kind: StringKind::Markdown.into(),
        ..Default::default()
    }
}
