//! The places where CloudFormation will not read a template as its author probably does.

use std::collections::BTreeMap;

use stackfleet_document::{Entry, Node, Position, Repeat};

use crate::reading::{has_data_keys, holds_name};
use crate::syntax::{bare, field};
use crate::{Parameter, scalar};

/// Of each kind. The rest are counted.
const MAX_REMARKS: usize = 20;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum RemarkKind {
    BareValueAltered,
    NotUnicode,
    RepeatedKey,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Remark {
    pub kind: RemarkKind,
    pub position: Option<Position>,
    /// With the fix. It quotes nothing of a NoEcho parameter.
    pub message: String,
}

/// By position, since an alias repeats the values of its anchor.
type Found = BTreeMap<Position, String>;

pub fn repeated_keys(repeats: &[Repeat]) -> impl Iterator<Item = Remark> {
    let describe = |Repeat { key, earlier, position }: &Repeat| {
        let (key, line) = (key.escape_debug(), earlier.line);
        (*position, format!("the key `{key}` is also on line {line}, and CloudFormation takes the last: remove one"))
    };
    first(RemarkKind::RepeatedKey, repeats.iter().map(describe).collect())
}

/// `root` is as typed.
pub fn bare_values(root: &Node, parameters: &BTreeMap<String, Parameter>) -> impl Iterator<Item = Remark> + use<> {
    let (mut found, mut hidden) = (Found::new(), Found::new());
    for section in root.as_map().unwrap_or_default() {
        find(&section.value, has_data_keys(section), &mut found);
    }
    let secrets = parameters.iter().filter(|(_, parameter)| parameter.no_echo);
    for declaration in secrets.filter_map(|(name, _)| field(field(root, "Parameters")?, name)) {
        find(declaration, false, &mut hidden);
    }
    let unquoted = "CloudFormation does not read this bare value of a hidden parameter as typed: quote it";
    found.extend(hidden.into_keys().map(|position| (position, unquoted.to_owned())));
    first(RemarkKind::BareValueAltered, found)
}

fn find(node: &Node, with_keys: bool, found: &mut Found) {
    found.extend(bare(node).and_then(describe).map(|message| (node.position, message)));
    node.as_list().unwrap_or_default().iter().for_each(|item| find(item, with_keys, found));
    for entry in node.as_map().unwrap_or_default().iter().filter(|entry| with_keys || !holds_name(entry)) {
        let Entry { key, key_position, key_quoted, value } = entry;
        if with_keys && !key_quoted {
            found.extend(describe(key).map(|message| (*key_position, message)));
        }
        // Any spelling of true is meant as the boolean here.
        if &**key != "NoEcho" {
            find(value, with_keys, found);
        }
    }
}

/// `True` gets no remark: whoever writes it means the boolean.
fn describe(typed: &str) -> Option<String> {
    match scalar::altered_beyond_case(typed) {
        Some(read) => {
            Some(format!("CloudFormation reads the bare {typed} as {read}: write \"{typed}\" for the text, or {read}"))
        }
        None => scalar::is_doubtful(typed).then(|| {
            format!(
                "CloudFormation may read the bare {typed} as a number, and respell it: write \"{typed}\" for the text"
            )
        }),
    }
}

fn first(kind: RemarkKind, found: Found) -> impl Iterator<Item = Remark> {
    let rest = found
        .keys()
        .nth(MAX_REMARKS)
        .map(|position| (*position, format!("here and below are {} more like those above", found.len() - MAX_REMARKS)));
    let shown = found.into_iter().take(MAX_REMARKS).chain(rest);
    shown.map(move |(position, message)| Remark { kind, position: Some(position), message })
}
