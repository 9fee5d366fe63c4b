//! Gathers what is wrong with a task's arguments, so that all of it is reported at once.

use std::collections::{BTreeMap, BTreeSet};

use stackfleet_core::diagnostic::{Place, Problem};

#[derive(Default)]
pub struct Faults(pub Vec<Problem>);

impl Faults {
    pub fn check<T>(&mut self, argument: &str, result: Result<T, Problem>) -> Option<T> {
        result.map_err(|problem| self.0.push(problem.at(Place::argument(argument)))).ok()
    }

    /// Drops repeats, and the spaces of a list written as `a, b`.
    pub fn list<T: Ord + Clone>(
        &mut self,
        argument: &str,
        items: &[String],
        parse: fn(&str) -> Result<T, Problem>,
    ) -> Vec<T> {
        let mut seen = BTreeSet::new();
        let parsed = items.iter().filter_map(|item| self.check(argument, parse(item.trim())));
        parsed.filter(|item| seen.insert(item.clone())).collect()
    }

    pub fn within(&mut self, argument: &str, number: i64, least: u32, most: u32) -> Option<u32> {
        let allowed = u32::try_from(number).ok().filter(|number| (least..=most).contains(number));
        let refusal = || Problem::new(format!("{number} is out of range")).hint(format!("write {least} to {most}"));
        self.check(argument, allowed.ok_or_else(refusal))
    }

    pub fn add(&mut self, argument: &str, message: &str, hint: &str) {
        self.0.push(Problem::new(message).hint(hint).at(Place::argument(argument)));
    }

    /// A list that may be left out but not empty. A variable that came out empty would otherwise select everything.
    pub fn selector<T: Ord + Clone>(
        &mut self,
        argument: &str,
        items: Option<&Vec<String>>,
        parse: fn(&str) -> Result<T, Problem>,
    ) -> Vec<T> {
        self.refuse_empty(argument, items.is_some_and(Vec::is_empty));
        self.list(argument, items.map_or(&[], Vec::as_slice), parse)
    }

    /// Likewise.
    pub fn tags(&mut self, argument: &str, tags: Option<&BTreeMap<String, String>>) -> BTreeMap<String, String> {
        self.refuse_empty(argument, tags.is_some_and(BTreeMap::is_empty));
        tags.cloned().unwrap_or_default()
    }

    pub fn refuse_empty(&mut self, argument: &str, is_empty: bool) {
        if is_empty {
            self.add(argument, "it is empty", "fill it, or leave it out");
        }
    }
}
