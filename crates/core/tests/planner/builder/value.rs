//! The values of parameters and overrides. Plain text is a `&str`.

use stackfleet_core::model::{OutputSpec, Piece, Secret, ValueSpec};

use super::names::region;

pub struct Value(pub(super) ValueSpec);

impl From<&str> for Value {
    fn from(text: &str) -> Self {
        Self(ValueSpec::text(text))
    }
}

/// A variable that holds `secret-of-NAME`.
pub fn env(name: &str) -> Value {
    variable(name, None)
}

pub fn versioned(name: &str, version: u32) -> Value {
    variable(name, Some(version))
}

fn variable(name: &str, version: Option<u32>) -> Value {
    Value(ValueSpec::Env { name: name.into(), value: Some(Secret::new(format!("secret-of-{name}"))), version })
}

pub fn unset_env(name: &str) -> Value {
    Value(ValueSpec::Env { name: name.into(), value: None, version: None })
}

pub fn previous() -> Value {
    Value(ValueSpec::Previous)
}

/// Reads `value-of-KEY` once its stack exists. The key `City` reads as garbled text.
pub fn output(set: &str, instance: &str, key: &str) -> Value {
    let (account, region_name) = instance.split_once(':').unwrap();
    Value(ValueSpec::Output(OutputSpec {
        stack_set: set.parse().unwrap(),
        account: Some(account.parse().unwrap()),
        region: Some(region(region_name)),
        key: key.into(),
    }))
}

pub(super) fn output_value(key: &str) -> String {
    // As AWS is reported to return `Zürich`.
    if key == "City" { "Z?rich".into() } else { format!("value-of-{key}") }
}

pub fn account_tag(key: &str, default: Option<&str>) -> Value {
    Value(ValueSpec::AccountTag { key: key.into(), default: default.map(Secret::new) })
}

/// The account's name, `separator`, and its id.
pub fn per_account(separator: &str) -> Value {
    Value(ValueSpec::PerAccount(vec![Piece::AccountName, Piece::Text(Secret::new(separator)), Piece::AccountId]))
}
