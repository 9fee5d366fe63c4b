//! What is written for each parameter: the source that was meant, or else what keeps the set as it is.
//!
//! CfCT hands a decrypted secret to any parameter, so a live value may be one even though AWS shows it. A live value is
//! therefore written only where its entry proves that it is none, and is otherwise kept with `{previous: true}`.

use std::collections::BTreeMap;

use stackfleet_core::model::{Cell, SetName, SsmKind, SsmParameter};
use stackfleet_core::resolve::check_text;
use stackfleet_manifest::is_ssm_name;
use stackfleet_template::Template;

use super::configuration::SET_PREFIX;
use super::helpers::{Generated, Piece, joined, plain_text};
use crate::write::layers::PREVIOUS;
use crate::write::yaml::{escape_variables, flow_map, quoted, scalar};

/// An output that an earlier entry copies to SSM.
pub(super) struct Published {
    pub set: SetName,
    pub cell: Cell,
    pub key: String,
    /// With several accounts, it is chance which stack CfCT reads.
    pub is_only_account: bool,
    /// What the live stack has, if it was read.
    pub value: Option<String>,
    pub is_live: bool,
}

/// What the entries share, and add to in turn.
pub(super) struct Shared<'a> {
    pub ssm: &'a BTreeMap<String, SsmParameter>,
    /// By the SSM parameter's name.
    pub published: BTreeMap<String, Published>,
    /// `vars_from_ssm`.
    pub variables: BTreeMap<String, String>,
}

pub(super) struct Chooser<'a, 's> {
    pub shared: &'a mut Shared<'s>,
    pub set: &'a SetName,
    /// `None` if it could not be read.
    pub template: Option<&'a Template>,
    /// `None` if the set is not live.
    pub live: Option<&'a BTreeMap<String, Option<String>>>,
    pub notes: Vec<String>,
}

/// What one parameter gets.
pub(super) enum Choice {
    /// The entry's own text, which its parameter file may go on giving.
    AsMeant(String),
    /// YAML.
    Written(String),
    Default,
}

impl Chooser<'_, '_> {
    pub fn choose(&mut self, key: &str, meant: Option<&[Piece]>) -> Choice {
        let Some(pieces) = meant else { return self.undeclared(key) };
        match (pieces, plain_text(pieces)) {
            (_, Some(text)) => self.text(key, text),
            ([Piece::Ssm(name)], _) => self.output(key, name).unwrap_or_else(|| self.ssm(key, name)),
            ([Piece::Generated { what, store }], _) => self.generated(key, *what, store.as_deref()),
            ([Piece::Unknown(why)], _) => self.without_source(key, why),
            _ => self.list_with_helpers(key, pieces),
        }
    }

    /// For the entry's own text, where no parameter file gives it.
    pub fn inline(&mut self, key: &str, text: &str) -> Choice {
        if self.is_hidden(key) && !text.is_empty() {
            return self.without_source(key, "it is NoEcho, so its value is not copied");
        }
        Choice::Written(scalar(text))
    }

    fn is_hidden(&self, key: &str) -> bool {
        let parameter = self.template.and_then(|template| template.parameters().get(key));
        parameter.is_some_and(|parameter| parameter.no_echo)
    }

    /// What AWS shows for it.
    fn shown(&self, key: &str) -> Option<&str> {
        self.live?.get(key)?.as_deref().filter(|_| !self.is_hidden(key))
    }

    /// True too where there is nothing to compare with.
    fn is_live_value(&self, key: &str, text: &str) -> bool {
        let parameter = self.template.and_then(|template| template.parameters().get(key));
        self.shown(key).zip(parameter).is_none_or(|(shown, parameter)| parameter.may_echo_as(text, shown))
    }

    fn note(&mut self, key: &str, note: impl std::fmt::Display) {
        self.notes.push(format!("parameter {key}: {note}"));
    }

    /// The caller knows that the live value is no secret.
    fn live_value(&mut self, key: &str, why: &str) -> Choice {
        let Some(written) = self.shown(key).map(scalar) else { return self.without_source(key, why) };
        self.note(key, format!("{why}; the live value is written"));
        Choice::Written(written)
    }

    fn without_source(&mut self, key: &str, why: &str) -> Choice {
        if self.live.is_some_and(|live| live.contains_key(key)) {
            self.note(key, format!("{why}; it keeps the value that AWS holds"));
            return Choice::Written(PREVIOUS.to_owned());
        }
        let variable =
            identifier(&format!("{}_{key}", self.set.as_str().trim_start_matches(SET_PREFIX))).to_uppercase();
        self.note(key, format!("{why}; give it in the environment variable {variable}"));
        Choice::Written(flow_map([("env", variable.as_str())].into_iter()))
    }

    fn undeclared(&mut self, key: &str) -> Choice {
        let Some(parameter) = self.template.and_then(|it| it.parameters().get(key)) else { return Choice::Default };
        match self.live.and_then(|live| live.get(key)) {
            Some(_) if self.shown(key).is_some_and(|shown| parameter.is_default(shown)) => Choice::Default,
            Some(_) if parameter.no_echo => Choice::Written(PREVIOUS.to_owned()),
            Some(_) => self.without_source(key, "its entry gives no value, and the live one is not the default"),
            None if parameter.default.is_some() => Choice::Default,
            None => self.without_source(key, "it has no value and no default"),
        }
    }

    fn text(&mut self, key: &str, text: String) -> Choice {
        if !self.is_live_value(key, &text) {
            return self.live_value(key, "its entry has another value than the live set");
        }
        match self.template.map(|template| check_text(template, key, &text)) {
            Some(Err(_)) => self.without_source(key, "the template does not allow its entry's value"),
            _ => Choice::AsMeant(text),
        }
    }

    /// `None` where the SSM parameter serves better than the output that it is a copy of.
    fn output(&mut self, key: &str, name: &str) -> Option<Choice> {
        let published = self.shared.published.get(name)?;
        let is_the_source = published.is_only_account || !self.shared.ssm.contains_key(name);
        let serves = match &published.value {
            Some(value) => self.is_live_value(key, value),
            None => !published.is_live && self.live.is_none(),
        };
        if !is_the_source || !serves {
            return None;
        }
        let Published { set, cell, key: output, is_only_account, .. } = published;
        let account = cell.account.to_string();
        let fields =
            [("stack_set", set.as_str()), ("account", &account), ("region", cell.region.as_str()), ("key", output)];
        let written = format!("{{output: {}}}", flow_map(fields.into_iter()));
        if !is_only_account {
            self.note(key, format!("CfCT would take the output of any one stack of {set}; here it is that in {cell}"));
        }
        Some(Choice::Written(written))
    }

    fn ssm(&mut self, key: &str, name: &str) -> Choice {
        let source = format!("ssm: {}", scalar(name));
        match self.shared.ssm.get(name) {
            None if self.live.is_some() || !is_ssm_name(name) => {
                return self.without_source(key, &format!("the SSM parameter {name} does not exist"));
            }
            None => self.note(key, format!("create the SSM parameter {name} before you plan")),
            Some(found) if found.kind == SsmKind::SecureString && self.template.is_some() && !self.is_hidden(key) => {
                return self.without_source(key, &format!("{name} is a SecureString, and the parameter lacks NoEcho"));
            }
            Some(SsmParameter { version, .. }) if self.is_hidden(key) && self.live.is_some() => {
                self.note(key, format!("AWS hides it, so it is taken to hold version {version} of {name}"));
                return Choice::Written(format!("{{{source}, deployed_version: {version}}}"));
            }
            Some(found) if !self.is_live_value(key, found.value.expose()) => {
                return self.live_value(key, &format!("the SSM parameter {name} has another value than the live set"));
            }
            Some(_) => {}
        }
        Choice::Written(format!("{{{source}}}"))
    }

    fn generated(&mut self, key: &str, what: Generated, store: Option<&str>) -> Choice {
        let why = format!("it is {}, and stackfleet makes none", what.noun());
        match (self.live, store) {
            (Some(_), _) if what != Generated::Password => self.live_value(key, &why),
            (None, Some(store)) if what != Generated::Password || self.is_hidden(key) => {
                self.note(key, format!("{why}; it comes from the SSM parameter {store}"));
                self.ssm(key, store)
            }
            _ => self.without_source(key, &why),
        }
    }

    /// Such as `a, $[alfred_ssm_/b]`. Each SSM parameter becomes a variable, which no secret may be.
    fn list_with_helpers(&mut self, key: &str, pieces: &[Piece]) -> Choice {
        let (ssm, is_live) = (self.shared.ssm, self.live.is_some());
        let as_variable = |name: &str| match ssm.get(name).map(|found| (found.kind, found.value.expose())) {
            Some((SsmKind::String, value)) => Some(value.to_owned()),
            Some((SsmKind::StringList, value)) => Some(Vec::from_iter(value.split(',').map(str::trim)).join(",")),
            Some((SsmKind::SecureString, _)) => None,
            None => (!is_live && is_ssm_name(name)).then(String::new),
        };
        let Some(text) = joined(pieces, as_variable).filter(|_| !self.is_hidden(key)) else {
            return self
                .without_source(key, "it is a list with a secret, a generated value or a missing SSM parameter");
        };
        if !self.is_live_value(key, &text) {
            return self.live_value(key, "its SSM parameters give another value than the live set has");
        }
        let mut parts = Vec::new();
        for piece in pieces {
            match piece {
                Piece::Ssm(name) => parts.push(format!("${{var.{}}}", self.variable(key, name))),
                piece => parts.extend(plain_text(std::slice::from_ref(piece)).map(|text| escape_variables(&text))),
            }
        }
        Choice::Written(quoted(&parts.join(",")))
    }

    fn variable(&mut self, key: &str, name: &str) -> String {
        if !self.shared.ssm.contains_key(name) {
            self.note(key, format!("create the SSM parameter {name} before you plan"));
        }
        let mut variable = identifier(name).to_lowercase();
        while variable.is_empty() || self.shared.variables.get(&variable).is_some_and(|other| other != name) {
            variable.push('_');
        }
        self.shared.variables.insert(variable.clone(), name.to_owned());
        variable
    }
}

fn identifier(text: &str) -> String {
    text.replace(|c: char| !c.is_ascii_alphanumeric(), "_").trim_matches('_').to_owned()
}
