//! An entry's template and values, from the texts of the files that it names.

use std::collections::{BTreeMap, BTreeSet};

use stackfleet_document::{Decoded, Node};
use stackfleet_manifest::{FileValue, is_ssm_name};
use stackfleet_template::Template;

use super::configuration::Entry;
use super::helpers::{Piece, filed_value, inline_value, plain_text};

#[derive(Clone)]
pub(crate) enum Origin {
    /// Relative to the manifest that is written.
    Path(String),
    Url(String),
}

pub(crate) struct Fetched {
    pub origin: Origin,
    /// Or why it cannot be read.
    pub contents: Result<Decoded, String>,
}

pub(crate) struct Sources {
    pub(super) template_origin: Origin,
    pub(super) template: Result<Template, String>,
    /// By parameter.
    pub(super) values: Result<BTreeMap<String, Vec<Piece>>, String>,
    pub(super) parameter_file: Option<Origin>,
    /// What a manifest's `parameter_file` would make of that file; `None` for a value that is not text.
    pub(super) filed: Option<BTreeMap<String, Option<String>>>,
}

impl Origin {
    pub fn name(&self) -> &str {
        match self {
            Self::Path(path) => path,
            // A presigned address carries credentials in its query.
            Self::Url(url) => url.split('?').next().unwrap_or_default(),
        }
    }
}

impl Fetched {
    fn parsed<T>(&self, parse: impl Fn(&Decoded) -> Result<T, stackfleet_document::Error>) -> Result<T, String> {
        let contents = self.contents.as_ref().map_err(String::clone);
        let parsed = contents.and_then(|contents| parse(contents).map_err(|error| error.to_string()));
        parsed.map_err(|cause| format!("{} cannot be read ({cause})", self.origin.name()))
    }
}

impl Sources {
    pub fn new(entry: &Entry, template: Fetched, parameter_file: Option<Fetched>, home: &str) -> Self {
        let root =
            parameter_file.as_ref().map(|file| file.parsed(|contents| stackfleet_document::parse(&contents.text)));
        let mut values = match &root {
            None => Ok(entry.parameters.iter().map(|(key, value)| (key.clone(), inline_value(value))).collect()),
            Some(root) => root.clone().and_then(|root| filed_values(&root)),
        };
        values.iter_mut().for_each(|values| place_secure_strings(values, home));
        let strictly = |file: &Fetched| {
            file.parsed(|contents| FileValue::all_in(&stackfleet_document::parse_unique(&contents.text)?)).ok()
        };
        let as_text = |FileValue { key, value, .. }| (key.to_string(), text_of(&value));
        Self {
            template: template.parsed(|contents| Template::from_file(template.origin.name(), contents)),
            template_origin: template.origin,
            values,
            filed: parameter_file.as_ref().and_then(strictly).map(|all| all.into_iter().map(as_text).collect()),
            parameter_file: parameter_file.map(|file| file.origin),
        }
    }

    /// The SSM parameters that its values come from, or are kept in.
    pub fn ssm_names(&self) -> BTreeSet<String> {
        let name = |piece: &Piece| match piece {
            Piece::Ssm(name) | Piece::Generated { store: Some(name), .. } => Some(name.clone()),
            _ => None,
        };
        self.values.iter().flat_map(BTreeMap::values).flatten().filter_map(name).filter(|it| is_ssm_name(it)).collect()
    }
}

fn filed_values(root: &Node) -> Result<BTreeMap<String, Vec<Piece>>, String> {
    let value = |entry: &Node| {
        Some((entry.get("ParameterKey")?.as_str()?.to_owned(), filed_value(entry.get("ParameterValue")?, entry)))
    };
    let values = root.as_list().and_then(|entries| entries.iter().map(value).collect());
    values.ok_or_else(|| "its parameter file is not a list of ParameterKey and ParameterValue".to_owned())
}

/// CfCT reads a `_get_ssm_secure_string_` in the region that the parameter `ALZRegion` gives.
fn place_secure_strings(values: &mut BTreeMap<String, Vec<Piece>>, home: &str) {
    let is_elsewhere = values.get("ALZRegion").is_some_and(|region| plain_text(region).as_deref() != Some(home));
    for piece in values.values_mut().flatten() {
        if let Piece::SecureString(name) = piece {
            let elsewhere = Piece::Unknown("it comes from SSM in the region of ALZRegion");
            *piece = if is_elsewhere { elsewhere } else { Piece::Ssm(name.clone()) };
        }
    }
}

fn text_of(value: &Node) -> Option<String> {
    let items = value.as_list().unwrap_or(std::slice::from_ref(value));
    items.iter().map(Node::as_str).collect::<Option<Vec<_>>>().map(|items| items.join(","))
}
