//! The order between sets.

use std::collections::{BTreeMap, BTreeSet};

use crate::{Problem, SetName, SetSpec};

/// Direct and indirect ones alike, since order must hold through a set that is not in the run too.
pub struct Dependencies(BTreeMap<SetName, BTreeSet<SetName>>);

impl Dependencies {
    pub fn of(sets: &[SetSpec]) -> Self {
        let mut all: BTreeMap<SetName, BTreeSet<SetName>> = BTreeMap::new();
        for set in dependency_order(sets).unwrap_or_default() {
            let direct = set.dependencies();
            let indirect = direct.iter().filter_map(|name| all.get(name)).flatten();
            all.insert(set.name.clone(), indirect.chain(direct.iter().copied()).cloned().collect());
        }
        Self(all)
    }

    pub fn depends(&self, dependent: &SetName, on: &SetName) -> bool {
        self.0.get(dependent).is_some_and(|all| all.contains(on))
    }
}

/// The sets with their dependencies first, and otherwise as given. A dependency that is not among them is ignored.
pub fn dependency_order(sets: &[SetSpec]) -> Result<Vec<&SetSpec>, Problem> {
    let mut waiting: BTreeMap<&SetName, &SetSpec> = BTreeMap::new();
    for set in sets {
        if waiting.insert(&set.name, set).is_some() {
            return Err(Problem::new(format!("stack set {} is declared twice", set.name))
                .hint("merge the two into one, with several targets")
                .at(&set.place));
        }
    }
    let mut order = Vec::new();
    while let Some(first) = waiting.values().next().copied() {
        let blocker = |set: &SetSpec| set.dependencies().into_iter().find_map(|name| waiting.get(name).copied());
        let Some(ready) = sets.iter().find(|set| waiting.contains_key(&set.name) && blocker(set).is_none()) else {
            return Err(cycle(first, blocker));
        };
        waiting.remove(&ready.name);
        order.push(ready);
    }
    Ok(order)
}

fn cycle<'a>(start: &'a SetSpec, blocker: impl Fn(&SetSpec) -> Option<&'a SetSpec>) -> Problem {
    let mut seen = BTreeSet::new();
    let walk = |from: &'a SetSpec| std::iter::successors(Some(from), |set| blocker(set));
    let member = walk(start).find(|set| !seen.insert(&set.name)).unwrap_or(start);
    let others = walk(member).skip(1).take_while(|set| set.name != member.name);
    let names: Vec<&str> = [member].into_iter().chain(others).chain([member]).map(|set| set.name.as_str()).collect();
    Problem::new(format!("the sets depend on each other in a cycle: {}", names.join(" -> ")))
        .hint("remove one of these depends_on entries or output references")
        .at(&member.place)
}
