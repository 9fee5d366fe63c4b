//! The set's own parameter values: what differs, and what to send.

use std::collections::BTreeMap;

use stackfleet_template::{Input as PreviewValue, Parameter, Template};

use super::arguments::ArgumentList;
use super::hidden::{UncomparedSecrets, rotation};
use super::input::SetInput;
use super::versions::recorded_version;
use crate::diagnostic::Problem;
use crate::model::HIDDEN;
use crate::operation_id::{ValueLevel, Versions};
use crate::plan::{Field, FieldChange, SetChange};
use crate::resolve::{HiddenValue, Wanted, is_no_echo};

#[derive(Default)]
pub(super) struct ParameterDiff {
    pub changes: Vec<FieldChange>,
    /// A hidden value that is sent may be the one that AWS holds already.
    pub changes_visible_value: bool,
    pub arguments: ArgumentList,
    /// The values once the definition is sent, for the preview. One that is left out takes its default.
    pub after: BTreeMap<String, PreviewValue>,
    pub versions_before: Versions,
    pub versions_after: Versions,
    pub uncompared: UncomparedSecrets,
}

impl ParameterDiff {
    pub fn new(
        input: &SetInput<'_>,
        template: &Template,
        template_changes: bool,
        believes_garbled: bool,
    ) -> Result<Self, Problem> {
        let mut diff = Self::default();
        for (key, parameter) in template.parameters() {
            let live = input.observed.and_then(|observed| observed.definition.parameters.get(key));
            match (input.desired.parameters.get(key), live) {
                (None, Some(_)) if parameter.no_echo && !template_changes && is_always_overridden(input, key) => {
                    diff.keep(key, None)
                }
                (None, _) => diff.take_default(key, parameter, live, template_changes),
                (Some(Wanted::Previous), None) if !input.desired.unresolved.is_empty() => {}
                (Some(Wanted::Previous), None) => {
                    return Err(Problem::new(format!(
                        "parameter {key} is to keep its previous value, but the set has none"
                    ))
                    .hint("give it a value"));
                }
                (Some(Wanted::Previous), Some(live)) => diff.keep(key, live.as_deref()),
                (Some(wanted @ Wanted::Hidden(hidden)), _) => diff.compare_hidden(input, key, wanted, hidden, live),
                (Some(Wanted::Visible(text)), Some(Some(live)))
                    if parameter.may_echo_as(text, live)
                        && (believes_garbled || text.is_ascii() || !live.is_ascii()) =>
                {
                    diff.repeat(key, text)
                }
                (Some(wanted), _) => diff.change(key, parameter.no_echo, live, wanted, wanted.shown()),
            }
        }
        Ok(diff)
    }

    fn keep(&mut self, key: &str, live: Option<&str>) {
        self.arguments.keep(key);
        self.after.insert(key.into(), live.map_or(PreviewValue::Hidden, |text| PreviewValue::Known(text.into())));
    }

    fn repeat(&mut self, key: &str, text: &str) {
        self.arguments.send(key, &Wanted::Visible(text.into()));
        self.after.insert(key.into(), PreviewValue::Known(text.into()));
    }

    fn change(&mut self, key: &str, hidden: bool, live: Option<&Option<String>>, wanted: &Wanted, shown: &str) {
        self.note(key, live.map(|live| live.as_deref().filter(|_| !hidden).unwrap_or(HIDDEN)), shown);
        self.changes_visible_value |= !hidden;
        self.arguments.send(key, wanted);
        let after =
            if let Wanted::Visible(text) = wanted { PreviewValue::Known(text.clone()) } else { PreviewValue::Unknown };
        self.after.insert(key.into(), after);
    }

    fn note(&mut self, key: &str, old: Option<&str>, new: &str) {
        self.changes.push(FieldChange {
            field: Field::Parameter(key.to_owned()),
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
        live: Option<&Option<String>>,
        template_changes: bool,
    ) {
        let default = parameter.default.clone().unwrap_or_default();
        match live {
            None => {}
            Some(_) if parameter.no_echo && template_changes => {
                self.uncompared.reset_to_default.extend([key.to_owned()])
            }
            Some(_) if parameter.no_echo => {
                self.uncompared.undeclared.insert(key.to_owned());
                self.keep(key, None);
            }
            // An echo may be garbled, and must not be sent back.
            Some(Some(text)) if parameter.is_default(text) => {
                self.repeat(key, if default.is_ascii() { text } else { &default })
            }
            Some(live) if template_changes => self.note(key, Some(live.as_deref().unwrap_or(HIDDEN)), &default),
            Some(_) => self.change(key, false, live, &Wanted::Visible(default.clone()), &default),
        }
    }

    fn compare_hidden(
        &mut self,
        input: &SetInput<'_>,
        key: &str,
        wanted: &Wanted,
        hidden: &HiddenValue,
        live: Option<&Option<String>>,
    ) {
        let declared = hidden.tagged_version(ValueLevel::Parameter, key);
        let recorded = declared.and_then(|(tag, _)| Some((tag, recorded_version(input, tag)?)));
        self.versions_before.extend(recorded);
        let old_template = input.observed.and_then(|observed| observed.template.as_ref());
        let was_hidden = live.is_some() && old_template.is_none_or(|template| is_no_echo(template, key));
        let resend = input.resends(ValueLevel::Parameter, key, hidden) && input.allows(SetChange::Definition);
        let rotation = rotation(hidden, recorded.map(|(_, version)| version));
        if was_hidden && !resend {
            self.uncompared.add(key, rotation);
        }
        if was_hidden && !resend && !rotation.is_due() {
            self.versions_after.extend(recorded);
            return self.keep(key, None);
        }
        let shown = match hidden.version {
            Some(version) => format!("{HIDDEN}, version {version}"),
            None if was_hidden => format!("{HIDDEN}, sent again"),
            None => HIDDEN.to_owned(),
        };
        self.change(key, true, live, wanted, &shown);
        self.versions_after.extend(declared);
    }
}

/// The set's own value then reaches no declared cell.
fn is_always_overridden(input: &SetInput<'_>, key: &str) -> bool {
    let (cells, overrides) = (input.desired.declared_cells(), &input.desired.overrides);
    !cells.is_empty() && cells.values().all(|cell| overrides[cell.overrides].contains_key(key))
}
