//! Hidden values: which they are, and keeping them out of AWS's errors and status reasons, which may quote them.

use std::collections::BTreeSet;
use std::fmt;
use std::sync::Arc;

use crate::diagnostic::Problems;

/// What AWS shows in place of a hidden value.
pub const MASK: &str = "****";

/// Masking a shorter value would garble the text all over, and so give the value away.
const MIN_BYTES: usize = 3;

const RESERVED_IN_ADDRESSES: &percent_encoding::AsciiSet =
    &percent_encoding::NON_ALPHANUMERIC.remove(b'-').remove(b'_').remove(b'.').remove(b'~');

/// Text that may be hidden. It cannot be printed or serialized by accident.
#[derive(Clone, PartialEq, Eq, PartialOrd, Ord)]
pub struct Secret(Arc<str>);

impl Secret {
    pub fn new(text: impl Into<String>) -> Self {
        Self(text.into().into())
    }

    pub fn expose(&self) -> &str {
        &self.0
    }
}

impl fmt::Debug for Secret {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("Secret(…)")
    }
}

/// The hidden values that a run knows. Every front end masks AWS's text through this, and in no other way.
#[derive(Clone, Debug, Default)]
pub struct Secrets(BTreeSet<Secret>);

impl Secrets {
    /// Those of `values` whose key is a NoEcho parameter.
    pub fn among<K: AsRef<str>>(
        values: impl IntoIterator<Item = (K, Secret)>,
        is_hidden: impl Fn(&str) -> bool,
    ) -> Self {
        let hidden = values.into_iter().filter(|(key, _)| is_hidden(key.as_ref()));
        let forms = hidden.flat_map(|(_, value)| quoted_forms(value.expose()));
        Self(forms.filter(|form| form.len() >= MIN_BYTES).map(Secret::new).collect())
    }

    pub fn mask(&self, text: &str) -> String {
        let mut quoted: Vec<&str> = self.0.iter().map(Secret::expose).filter(|secret| text.contains(secret)).collect();
        quoted.sort_by_key(|secret| std::cmp::Reverse(secret.len()));
        quoted.into_iter().fold(text.to_owned(), |text, secret| text.replace(secret, MASK))
    }

    pub fn mask_problems(&self, mut problems: Problems) -> Problems {
        problems.0.iter_mut().for_each(|problem| problem.message = self.mask(&problem.message));
        problems
    }
}

/// AWS may quote a value whole, or one item or line of it; trimmed; escaped for JSON, XML or an address; or garbled.
fn quoted_forms(value: &str) -> Vec<String> {
    let parts = [value].into_iter().chain(value.split([',', '\n'])).flat_map(|part| [part, part.trim()]);
    let mut forms = Vec::new();
    for part in BTreeSet::from_iter(parts) {
        let json = serde_json::to_string(part).unwrap_or_default();
        let json = json.get(1..json.len().saturating_sub(1)).unwrap_or_default();
        let xml = part.replace('&', "&amp;").replace('<', "&lt;").replace('>', "&gt;");
        let in_address = percent_encoding::utf8_percent_encode(part, RESERVED_IN_ADDRESSES).to_string();
        forms.extend([
            part.to_owned(),
            json.to_owned(),
            json.replace('/', "\\/"),
            in_address.replace("%20", "+"),
            in_address,
        ]);
        forms.extend([xml.replace('"', "&quot;").replace('\'', "&apos;"), xml.replace('"', "&quot;"), xml]);
        forms.extend(stackfleet_template::garbled(part));
    }
    forms
}

impl FromIterator<Self> for Secrets {
    fn from_iter<I: IntoIterator<Item = Self>>(parts: I) -> Self {
        Self(parts.into_iter().flat_map(|part| part.0).collect())
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_value_is_masked_in_each_form_that_aws_may_quote() {
        let secrets = Secrets::among([("Token", Secret::new(" first-item, se\"cond/ü&2 "))], |_| true);
        for quoted in [
            "first-item",
            "se\"cond/ü&2",
            "se\\\"cond/ü&2",
            "se&quot;cond/ü&amp;2",
            "se%22cond%2F%C3%BC%262",
            "se\"cond/?&2",
        ] {
            assert_eq!(secrets.mask(&format!("bad value [{quoted}]")), "bad value [****]");
        }
    }

    #[test]
    fn the_longer_of_two_nested_values_goes_whole_and_a_tiny_or_visible_one_stays() {
        let values = [("A", "abc"), ("B", "abc-def"), ("C", "1"), ("Shown", "bad")];
        let secrets = Secrets::among(values.map(|(key, text)| (key, Secret::new(text))), |key| key != "Shown");
        assert_eq!(secrets.mask("bad abc-def in 111"), "bad **** in 111");
    }
}
