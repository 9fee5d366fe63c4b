//! The two sides of a preview, and what each parameter is on either.

use super::value::display::MASK;
use super::value::{DYNAMIC_OPENING, DoubtKind, Opaque, Piece, Value};
use crate::{CellGroup, Input, Parameter, Schemas, Template};

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum When {
    Old,
    New,
}

#[derive(Clone, Copy)]
pub struct PreviewInput<'a> {
    pub old: Option<&'a Template>,
    pub new: Option<&'a Template>,
    pub groups: &'a [CellGroup<'a>],
    pub schemas: &'a Schemas,
}

/// An [`Input`] with the template's default applied.
#[derive(Clone, Copy, PartialEq)]
enum Given<'a> {
    Known(&'a str),
    Hidden,
    Unknown,
    Inherited,
    Nothing,
}

impl<'a> PreviewInput<'a> {
    pub fn template(&self, when: When) -> Option<&'a Template> {
        if when == When::Old { self.old } else { self.new }
    }

    pub fn declaration(&self, when: When, name: &str) -> Option<&'a Parameter> {
        self.template(when)?.parameters().get(name)
    }

    /// A value that either template hides is hidden on both sides.
    fn is_secret(&self, name: &str) -> bool {
        [When::Old, When::New]
            .iter()
            .any(|when| self.declaration(*when, name).is_some_and(|parameter| parameter.no_echo))
    }

    fn given(&self, when: When, group: &'a CellGroup<'a>, name: &str) -> Given<'a> {
        let inputs = if when == When::Old { &group.old } else { &group.new };
        match inputs.get(name) {
            Some(Input::Known(value)) if value == MASK && self.is_secret(name) => Given::Hidden,
            Some(Input::Known(value)) => Given::Known(value),
            Some(Input::Hidden) => Given::Hidden,
            Some(Input::Unknown) => Given::Unknown,
            Some(Input::Inherited) => Given::Inherited,
            None => self
                .declaration(when, name)
                .and_then(|parameter| parameter.default.as_deref())
                .map_or(Given::Nothing, Given::Known),
        }
    }

    /// The text that a group's stacks get for a parameter, even if it is a secret.
    pub fn new_value(&self, group: usize, name: &str) -> Option<&'a str> {
        if let Given::Known(value) = self.given(When::New, &self.groups[group], name) { Some(value) } else { None }
    }

    pub fn public_default(&self, when: When, group: usize, name: &str) -> Option<&'a str> {
        let CellGroup { old, new, .. } = &self.groups[group];
        let is_given = if when == When::Old { old } else { new }.contains_key(name);
        self.declaration(when, name)?.default.as_deref().filter(|_| !is_given && !self.is_secret(name))
    }

    /// False if the group's stacks get the same template and parameters again, which changes nothing.
    pub fn is_updated(&self, group: &'a CellGroup<'a>) -> bool {
        let (Some(old), Some(new)) = (self.old, self.new) else { return true };
        !old.same_meaning(new)
            || new.parameters().keys().any(|name| {
                let (before, after) = (self.given(When::Old, group, name), self.given(When::New, group, name));
                before != after || after == Given::Unknown
            })
    }

    /// The value of a parameter if it is plain, public text that the update leaves as it is.
    pub fn steady_value(&self, group: usize, name: &str) -> Option<&'a str> {
        let plain = |when| match (self.declaration(when, name)?, self.given(when, &self.groups[group], name)) {
            (declared, _) if declared.no_echo || declared.is_list() || declared.is_looked_up() => None,
            (_, Given::Known(value)) => Some(value).filter(|value| !value.contains(DYNAMIC_OPENING)),
            _ => None,
        };
        let sides = [When::Old, When::New].into_iter().filter(|when| self.template(*when).is_some());
        sides.map(plain).reduce(|old, new| new.filter(|_| old == new))?
    }

    pub fn parameter(&self, when: When, group: usize, name: &str, declaration: &Parameter) -> Value {
        let given = self.given(when, &self.groups[group], name);
        let is_secret = self.is_secret(name) || given == Given::Hidden;
        let unknown = |label: &str, kind: DoubtKind, reason: &str| {
            let opaque = Opaque::named(label, kind.because(format!("parameter {name} {reason}")));
            if is_secret { Opaque { shown: MASK.to_owned(), is_secret, ..opaque } } else { opaque }
        };
        let value = match given {
            Given::Known(value) if is_secret => Piece::Secret(value.to_owned()).into(),
            Given::Known(value) if declaration.is_list() => {
                Value::List(value.split(',').map(|item| item.trim().into()).collect())
            }
            Given::Known(value) => value.into(),
            Given::Hidden => unknown(name, DoubtKind::Concealed, "is hidden").depending_on("hidden").into(),
            Given::Inherited => unknown(name, DoubtKind::Untold, "is worked out by the parent stack").into(),
            Given::Nothing if is_secret => unknown(name, DoubtKind::Concealed, "is hidden").into(),
            Given::Nothing => unknown(name, DoubtKind::Untold, "has no value").into(),
            Given::Unknown => {
                let reason = if is_secret { "is hidden, and is being sent again" } else { "is known only after apply" };
                unknown(name, DoubtKind::DriftsWithStack, reason).into()
            }
        };
        if !declaration.is_looked_up() {
            return value;
        }
        let doubt = DoubtKind::DriftsWithStack
            .because(format!("parameter {name} is read from Systems Manager in each account"));
        Opaque::call("SSM", &[value], Some(doubt)).into()
    }
}
