//! Lays out a manifest line by line. serde-saphyr quotes each text, but it cannot wrap a list of hundreds of accounts.

use serde_saphyr::{DoubleQuoted, FlowSeq};
use stackfleet_core::diagnostic::is_unprintable;

const WIDTH: usize = 110;

#[derive(Default)]
pub struct Yaml {
    text: String,
    /// The next line starts an element of a list.
    dash: bool,
}

impl Yaml {
    pub fn into_text(self) -> String {
        self.text
    }

    pub fn line(&mut self, depth: usize, text: &str) {
        let dash = std::mem::take(&mut self.dash);
        self.text.extend(std::iter::repeat_n("  ", depth - usize::from(dash)));
        self.text.extend([if dash { "- " } else { "" }, text, "\n"]);
    }

    pub fn start_element(&mut self) {
        self.dash = true;
    }

    pub fn key(&mut self, depth: usize, key: &str) {
        self.line(depth, &format!("{}:", scalar(key)));
    }

    pub fn entry(&mut self, depth: usize, key: &str, text: &str) {
        self.line(depth, &format!("{}: {}", scalar(key), scalar(text)));
    }

    /// `entries` are keys with values that are YAML already. An empty map is left out.
    pub fn map<'a>(&mut self, depth: usize, key: &str, entries: impl IntoIterator<Item = (&'a str, String)>) {
        for (index, (name, value)) in entries.into_iter().enumerate() {
            if index == 0 {
                self.key(depth, key);
            }
            self.line(depth + 1, &format!("{}: {value}", scalar(name)));
        }
    }

    /// `elements` are YAML already.
    pub fn block_list(&mut self, depth: usize, key: &str, elements: Vec<String>) {
        self.line(depth, &format!("{key}:{}", if elements.is_empty() { " []" } else { "" }));
        elements.iter().for_each(|element| self.line(depth + 1, &format!("- {element}")));
    }

    /// On one line if it fits, and else wrapped. An empty list is left out.
    pub fn list(&mut self, depth: usize, key: &str, texts: impl IntoIterator<Item = impl AsRef<str>>) {
        let elements: Vec<_> = texts.into_iter().map(|text| scalar(text.as_ref())).collect();
        let whole = format!("{key}: [{}]", elements.join(", "));
        if elements.is_empty() {
            return;
        }
        if depth * 2 + whole.len() <= WIDTH {
            return self.line(depth, &whole);
        }
        let longest = elements.iter().map(String::len).max().unwrap_or_default();
        self.line(depth, &format!("{key}: ["));
        for row in elements.chunks(((WIDTH - depth * 2 - 2) / (longest + 2)).max(1)) {
            self.line(depth + 1, &format!("{},", row.join(", ")));
        }
        self.line(depth, "]");
    }
}

pub fn flow_map<'a>(entries: impl Iterator<Item = (&'a str, &'a str)>) -> String {
    let entries: Vec<_> = entries.map(|(key, text)| format!("{key}: {}", scalar(text))).collect();
    format!("{{{}}}", entries.join(", "))
}

/// A comment to end a line with.
pub fn comment(text: &str) -> String {
    format!("  # {}", text.replace(needs_escape, " "))
}

/// `text` such that the manifest's reader gives it back, with no variable substituted.
pub fn scalar(text: &str) -> String {
    quoted(&escape_variables(text))
}

pub fn escape_variables(text: &str) -> String {
    text.replace("${", "$${")
}

/// Quotes whatever any YAML reader might take for something other than this text.
pub fn quoted(text: &str) -> String {
    // serde-saphyr leaves `a:b` and `a?` plain, which older readers refuse within brackets.
    let has_punctuation = text.contains(|c: char| !c.is_ascii_alphanumeric() && !" _-./".contains(c));
    // A flow list is the strictest place, so what is safe there is safe wherever the result is put.
    let list = match has_punctuation || text.starts_with(|c: char| c.is_ascii_digit()) {
        true => serde_saphyr::to_string(&FlowSeq([DoubleQuoted(text)])),
        false => serde_saphyr::to_string(&FlowSeq([text])),
    };
    let element = list.ok().and_then(|list| Some(list.trim_end().strip_prefix('[')?.strip_suffix(']')?.to_owned()));
    // YAML allows characters that would mislead a reader at a terminal, such as those that reverse the text.
    let escape = |c: char| match u32::from(c) {
        _ if !needs_escape(c) => c.to_string(),
        code @ ..=0xffff => format!("\\u{code:04x}"),
        code => format!("\\U{code:08x}"),
    };
    element.unwrap_or_else(|| serde_json::Value::from(text).to_string()).chars().map(escape).collect()
}

/// YAML does not allow the last two as they are.
fn needs_escape(c: char) -> bool {
    is_unprintable(c) || matches!(c, '\u{fffe}' | '\u{ffff}')
}
