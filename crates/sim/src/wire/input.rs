//! Reading a decoded request. An absent list and an empty one stay distinct.

use serde_json::Value;

use crate::error::{ApiError, Result};

#[derive(Clone, Copy)]
pub(crate) struct Input<'a>(pub &'a Value);

impl<'a> Input<'a> {
    pub fn child(self, key: &str) -> Option<Self> {
        self.0.get(key).filter(|value| !value.is_null()).map(Self)
    }

    pub fn has(self, key: &str) -> bool {
        self.child(key).is_some()
    }

    pub fn text(self, key: &str) -> Option<&'a str> {
        self.0.get(key)?.as_str()
    }

    pub fn required(self, key: &str) -> Result<&'a str> {
        self.text(key).ok_or_else(|| ApiError::constraint("null", key, "not be null"))
    }

    /// A text that must be one of `allowed`.
    pub fn choice(self, key: &str, allowed: &[&str]) -> Result<Option<&'a str>> {
        match self.text(key) {
            Some(text) if !allowed.contains(&text) => {
                Err(ApiError::constraint(text, key, &format!("satisfy enum value set: [{}]", allowed.join(", "))))
            }
            text => Ok(text),
        }
    }

    pub fn flag(self, key: &str) -> Option<bool> {
        self.child(key).map(|flag| flag.0 == true || flag.0 == "true")
    }

    pub fn number(self, key: &str, least: usize, most: usize) -> Result<Option<usize>> {
        let Some(Self(value)) = self.child(key) else { return Ok(None) };
        let text = value.as_str().map_or_else(|| value.to_string(), str::to_owned);
        match text.parse() {
            Ok(number) if number > most => {
                Err(ApiError::constraint(text, key, &format!("have value less than or equal to {most}")))
            }
            Ok(number) if number >= least => Ok(Some(number)),
            _ => Err(ApiError::constraint(text, key, &format!("have value greater than or equal to {least}"))),
        }
    }

    pub fn list(self, key: &str) -> Option<Vec<Self>> {
        Some(self.child(key)?.0.as_array().into_iter().flatten().map(Self).collect())
    }

    pub fn texts(self, key: &str) -> Option<Vec<&'a str>> {
        Some(self.list(key)?.into_iter().filter_map(|item| item.0.as_str()).collect())
    }
}

/// Takes one page. The token names the first item left over, so that changes between pages shift nothing.
pub(crate) fn page<T>(
    mut items: impl Iterator<Item = T>,
    size: usize,
    token: impl Fn(&T) -> String,
    render: impl FnMut(T) -> Value,
) -> (Vec<Value>, Option<String>) {
    let page = items.by_ref().take(size).map(render).collect();
    (page, items.next().as_ref().map(token))
}
