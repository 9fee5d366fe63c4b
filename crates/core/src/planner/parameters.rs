//! The set's own parameter values: what differs, and what to send.

use std::collections::BTreeMap;

use stackfleet_template::{Input as Preview, Parameter, Template};

use super::Input;
use super::hidden::{Doubts, Rotation, rotation};
use super::step::{ArgumentList, Part};
use crate::desired::{HiddenValue, Wanted, is_hidden};
use crate::operation_id::{Level, OperationId, VersionTag, Versions};
use crate::{FieldChange, HIDDEN, Problem};

#[derive(Default)]
pub(super) struct ParameterDiff {
    pub changes: Vec<FieldChange>,
    pub arguments: ArgumentList,
    /// The values once the definition is sent, for the preview. One that is left out takes its default.
    pub after: BTreeMap<String, Preview>,
    pub versions_before: Versions,
    pub versions_after: Versions,
    pub doubts: Doubts,
}

impl ParameterDiff {
    pub fn new(input: &Input<'_>, template: &Template, template_changes: bool) -> Result<Self, Problem> {
        let mut diff = Self::default();
        for (key, parameter) in template.parameters() {
            let held = input.observed.and_then(|observed| observed.definition.parameters.get(key));
            match (input.desired.parameters.get(key), held) {
                (None, _) => diff.take_default(key, parameter, held, template_changes),
                (Some(Wanted::Previous), None) => {
                    return Err(Problem::new(format!(
                        "parameter {key} is to keep its previous value, but the set has none"
                    ))
                    .hint("give it a value"));
                }
                (Some(Wanted::Previous), Some(held)) => diff.keep(key, held.as_deref()),
                (Some(wanted @ Wanted::Hidden(hidden)), _) => diff.compare_hidden(input, key, wanted, hidden, held),
                (Some(Wanted::Visible(text)), Some(Some(held))) if held == text => diff.repeat(key, text),
                (Some(wanted), _) => diff.change(key, parameter.no_echo, held, wanted, wanted.shown()),
            }
        }
        Ok(diff)
    }

    fn keep(&mut self, key: &str, held: Option<&str>) {
        self.arguments.keep(key);
        self.after.insert(key.into(), held.map_or(Preview::Hidden, |text| Preview::Known(text.into())));
    }

    fn repeat(&mut self, key: &str, text: &str) {
        self.arguments.send(key, &Wanted::Visible(text.into()));
        self.after.insert(key.into(), Preview::Known(text.into()));
    }

    fn change(&mut self, key: &str, hidden: bool, held: Option<&Option<String>>, wanted: &Wanted, shown: &str) {
        self.note(key, held.map(|held| held.as_deref().filter(|_| !hidden).unwrap_or(HIDDEN)), shown);
        self.arguments.send(key, wanted);
        let after = if let Wanted::Visible(text) = wanted { Preview::Known(text.clone()) } else { Preview::Unknown };
        self.after.insert(key.into(), after);
    }

    fn note(&mut self, key: &str, old: Option<&str>, new: &str) {
        self.changes.push(FieldChange {
            field: format!("parameters.{key}"),
            old: old.map(String::from),
            new: Some(new.into()),
        });
    }

    /// With a new template a default is left to AWS to read. Otherwise it is spelled out, since only a call that carries
    /// parameters marks the cells that it does not reach.
    fn take_default(
        &mut self,
        key: &str,
        parameter: &Parameter,
        held: Option<&Option<String>>,
        template_changes: bool,
    ) {
        let default = parameter.default.clone().unwrap_or_default();
        match held {
            None => {}
            Some(_) if parameter.no_echo && template_changes => self.doubts.reset_to_default.extend([key.to_owned()]),
            Some(_) if parameter.no_echo => self.keep(key, None),
            Some(Some(text)) if parameter.is_default(text) => self.repeat(key, text),
            Some(held) if template_changes => self.note(key, Some(held.as_deref().unwrap_or(HIDDEN)), &default),
            Some(_) => self.change(key, false, held, &Wanted::Visible(default.clone()), &default),
        }
    }

    fn compare_hidden(
        &mut self,
        input: &Input<'_>,
        key: &str,
        wanted: &Wanted,
        hidden: &HiddenValue,
        held: Option<&Option<String>>,
    ) {
        let declared = hidden.tagged_version(Level::Parameter, key);
        let recorded = declared.and_then(|(tag, _)| Some((tag, recorded_version(input, tag)?)));
        self.versions_before.extend(recorded);
        let old_template = input.observed.and_then(|observed| observed.template.as_ref());
        let was_hidden = held.is_some() && old_template.is_none_or(|template| is_hidden(template, key));
        let resend = input.resends(Level::Parameter, key, hidden) && input.allows(Part::Definition);
        let rotation = rotation(hidden, recorded.map(|(_, version)| version));
        if was_hidden && !resend && rotation != Rotation::Due {
            self.doubts.add(key, rotation);
            self.versions_after.extend(recorded);
            return self.keep(key, None);
        }
        let shown = match hidden.version {
            Some(version) => format!("{HIDDEN}, version {version}"),
            None if was_hidden => format!("{HIDDEN}, sent again"),
            None => HIDDEN.to_owned(),
        };
        self.change(key, true, held, wanted, &shown);
        self.versions_after.extend(declared);
    }
}

/// Each of our operations repeats the versions that the set holds, so the newest that has the tag tells.
fn recorded_version(input: &Input<'_>, tag: VersionTag) -> Option<u32> {
    let sent = input.approval.and_then(|approval| approval.versions.get(&tag).copied());
    let mut history = input.observed.iter().flat_map(|observed| &observed.history);
    sent.or_else(|| history.find_map(|entry| OperationId::parse(&entry.id)?.record.versions.get(&tag).copied()))
}
