//! Reading a configuration, so that each error points at its attribute.

use std::collections::BTreeMap;
use std::ops::RangeInclusive;
use std::str::FromStr;

use stackfleet_core::diagnostic::Problem;

use super::proto::attribute_path::step::Selector;
use super::{Diagnostics, Path, Value};

/// A value and its place. The readers give `None` for one that is null, unknown or wrong, and report a wrong one.
#[derive(Clone)]
pub struct Field<'a> {
    pub value: &'a Value,
    pub path: Path,
}

impl<'a> Field<'a> {
    pub fn root(value: &'a Value) -> Self {
        Self { value, path: Path::default() }
    }

    pub fn get(&self, name: &str) -> Self {
        Self { value: self.value.get(name), path: self.path.then(Selector::AttributeName(name.to_owned())) }
    }

    /// The blocks of a list, in order.
    pub fn blocks(&self) -> impl Iterator<Item = Self> {
        (0..)
            .zip(self.value.items())
            .map(|(index, value)| Self { value, path: self.path.then(Selector::ElementKeyInt(index)) })
    }

    /// The members of a set. The protocol cannot point at one, so each has the set's place.
    pub fn members(&self) -> impl Iterator<Item = Self> {
        self.value.items().iter().map(|value| Self { value, path: self.path.clone() })
    }

    /// The entries of a map that are not null.
    pub fn entries(&self) -> impl Iterator<Item = (&'a String, Self)> {
        self.value
            .entries()
            .map(|(key, value)| (key, Self { value, path: self.path.then(Selector::ElementKeyString(key.clone())) }))
    }

    /// The entries of a map of strings that are known.
    pub fn text_map(&self) -> BTreeMap<String, String> {
        self.entries().filter_map(|(key, entry)| Some((key.clone(), entry.string()?))).collect()
    }

    /// Modules often pass an empty string for "not set".
    pub fn given(&self) -> Option<String> {
        self.string().filter(|text| !text.is_empty())
    }

    /// Whether it is given for certain: an unknown value may yet be null.
    pub fn is_set(&self) -> bool {
        !matches!(self.value, Value::Null | Value::Unknown)
    }

    pub fn is_empty_list(&self) -> bool {
        matches!(self.value, Value::List(items) if items.is_empty())
    }

    pub fn is_true(&self) -> bool {
        *self.value == Value::Bool(true)
    }

    pub fn string(&self) -> Option<String> {
        self.value.as_str().map(str::to_owned)
    }

    pub fn reject(&self, problem: Problem, diagnostics: &mut Diagnostics) {
        diagnostics.error_at(&self.path, problem);
    }

    pub fn check<T>(&self, result: Result<T, Problem>, diagnostics: &mut Diagnostics) -> Option<T> {
        result.map_err(|problem| self.reject(problem, diagnostics)).ok()
    }

    pub fn parse_with<T>(
        &self,
        parse: impl FnOnce(&str) -> Result<T, Problem>,
        diagnostics: &mut Diagnostics,
    ) -> Option<T> {
        self.check(parse(self.value.as_str()?), diagnostics)
    }

    pub fn parse<T: FromStr<Err = Problem>>(&self, diagnostics: &mut Diagnostics) -> Option<T> {
        self.parse_with(str::parse, diagnostics)
    }

    /// The members of a set or list that are known and right.
    pub fn parse_all<T: FromStr<Err = Problem>, C: FromIterator<T>>(&self, diagnostics: &mut Diagnostics) -> C {
        self.parse_all_with(str::parse, diagnostics)
    }

    pub fn strings<C: FromIterator<String>>(&self, diagnostics: &mut Diagnostics) -> C {
        self.parse_all_with(|text| Ok(text.to_owned()), diagnostics)
    }

    pub fn parse_all_with<T, C: FromIterator<T>>(
        &self,
        parse: impl Fn(&str) -> Result<T, Problem>,
        diagnostics: &mut Diagnostics,
    ) -> C {
        if self.value.items().contains(&Value::Null) {
            self.reject(Problem::new("one of the values is null").hint("drop it, with compact() say"), diagnostics);
        }
        self.members().filter_map(|member| member.parse_with(&parse, diagnostics)).collect()
    }

    pub fn one_of<T: Copy>(&self, choices: &[(&str, T)], diagnostics: &mut Diagnostics) -> Option<T> {
        let choose = |text: &str| {
            choices.iter().find(|(name, _)| *name == text).map(|(_, choice)| *choice).ok_or_else(|| {
                let names: Vec<&str> = choices.iter().map(|(name, _)| *name).collect();
                Problem::new(format!("{text:?} is not one of the choices"))
                    .hint(format!("write {}", names.join(" or ")))
            })
        };
        self.parse_with(choose, diagnostics)
    }

    pub fn whole_number(&self, range: RangeInclusive<u32>, diagnostics: &mut Diagnostics) -> Option<u32> {
        let number = match self.value {
            Value::Null | Value::Unknown => return None,
            Value::Integer(number) => u32::try_from(*number).ok().filter(|number| range.contains(number)),
            _ => None,
        };
        let wrong = || Problem::new(format!("this must be a whole number from {} to {}", range.start(), range.end()));
        self.check(number.ok_or_else(wrong), diagnostics)
    }

    /// An empty list or map is more often a lookup that found nothing than what was meant.
    pub fn refuse_empty(&self, hint: &str, diagnostics: &mut Diagnostics) {
        if self.is_empty_list() {
            self.reject(Problem::new("the list is empty").hint(hint), diagnostics);
        } else if matches!(self.value, Value::Map(_)) && self.entries().next().is_none() {
            self.reject(Problem::new("the map is empty").hint(hint), diagnostics);
        }
    }

    pub fn conflicts_with(&self, other: &Self, diagnostics: &mut Diagnostics) {
        if self.is_set() && other.is_set() {
            let problem = Problem::new(format!("{} and {} cannot both be given", self.path, other.path));
            self.reject(problem.hint("remove one of them"), diagnostics);
        }
    }
}
