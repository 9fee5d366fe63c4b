//! The spelling in which AWS reports what it was sent. Stacks get the values as they were sent.

use super::model::{Definition, Values};
use crate::Behaviour;
use crate::template::{Template, numbers};

pub fn mangled(text: &str, mangles: bool) -> String {
    text.replace(|character: char| mangles && !character.is_ascii(), "?")
}

impl Behaviour {
    /// A description, or a tag's key or value.
    pub(super) fn echo_text(&self, text: &str) -> String {
        mangled(text, self.mangles_non_ascii_values)
    }

    pub(super) fn echo_tags(&self, tags: &Values) -> Values {
        tags.iter().map(|(key, value)| (self.echo_text(key), self.echo_text(value))).collect()
    }

    /// Parameters or overrides, by their types in `definition`.
    pub(super) fn echo_values(&self, values: &Values, definition: &Definition) -> Values {
        let needs_types = !values.is_empty() && (self.trims_list_values || self.respells_numbers);
        let template = needs_types.then(|| Template::parse(&definition.template).ok()).flatten();
        let declared = template.as_ref().map(Template::parameters).unwrap_or_default();
        let echo = |key: &str, value: &str| {
            let Some(parameter) = declared.get(key) else { return self.echo_text(value) };
            let items = value.split(',').map(|item| {
                let item = if self.trims_list_values && parameter.is_list() { item.trim() } else { item };
                match item.trim() {
                    number if self.respells_numbers && parameter.is_numeric() => {
                        item.replacen(number, &numbers::shortest(number), 1)
                    }
                    _ => self.echo_text(item),
                }
            });
            items.collect::<Vec<_>>().join(",")
        };
        values.iter().map(|(key, value)| (key.clone(), echo(key, value))).collect()
    }
}
