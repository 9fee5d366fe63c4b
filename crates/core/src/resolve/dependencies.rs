//! The order between sets.

use std::collections::{BTreeMap, BTreeSet};

use crate::diagnostic::Problem;
use crate::model::{SetName, SetSpec};

/// Order must hold through a set that is not in the run too, so this has every set of the request.
pub struct Dependencies<'a> {
    dependencies: Edges<'a>,
    dependents: Edges<'a>,
}

type Edges<'a> = BTreeMap<&'a SetName, BTreeSet<&'a SetName>>;

impl<'a> Dependencies<'a> {
    pub fn of(sets: &'a [SetSpec]) -> Self {
        let dependencies: Edges<'a> = sets.iter().map(|set| (&set.name, set.dependencies())).collect();
        let mut dependents = Edges::new();
        for (dependent, direct) in &dependencies {
            for dependency in direct {
                dependents.entry(dependency).or_default().insert(dependent);
            }
        }
        Self { dependencies, dependents }
    }

    pub fn has_dependents(&self, set: &SetName) -> bool {
        self.dependents.contains_key(set)
    }

    /// Direct and indirect ones alike.
    pub fn all_dependencies(&self, set: &SetName) -> BTreeSet<&'a SetName> {
        walk(&self.dependencies, set, |_| false)
    }

    /// Direct and indirect ones alike.
    pub fn all_dependents(&self, set: &SetName) -> BTreeSet<&'a SetName> {
        walk(&self.dependents, set, |_| false)
    }

    /// The dependencies that count, looking through those that do not.
    pub fn nearest_dependencies(&self, set: &SetName, counts: impl Fn(&SetName) -> bool) -> Vec<&'a SetName> {
        walk(&self.dependencies, set, &counts).into_iter().filter(|name| counts(name)).collect()
    }

    /// The dependents that count, looking through those that do not.
    pub fn nearest_dependents(&self, set: &SetName, counts: impl Fn(&SetName) -> bool) -> Vec<&'a SetName> {
        walk(&self.dependents, set, &counts).into_iter().filter(|name| counts(name)).collect()
    }
}

/// The sets that `edges` lead to from `start`, going no further than one that `is_last`.
fn walk<'a>(edges: &Edges<'a>, start: &SetName, is_last: impl Fn(&SetName) -> bool) -> BTreeSet<&'a SetName> {
    let neighbours = |name: &SetName| edges.get(name).into_iter().flatten().copied();
    let (mut seen, mut next) = (BTreeSet::new(), Vec::from_iter(neighbours(start)));
    while let Some(name) = next.pop() {
        if seen.insert(name) && !is_last(name) {
            next.extend(neighbours(name));
        }
    }
    seen
}

/// The sets with their dependencies first, and otherwise as given. A dependency that is not among them is ignored.
pub fn dependency_order(sets: &[SetSpec]) -> Result<Vec<&SetSpec>, Problem> {
    let mut waiting: BTreeMap<&SetName, usize> = BTreeMap::new();
    for (index, set) in sets.iter().enumerate() {
        if waiting.insert(&set.name, index).is_some() {
            return Err(Problem::new(format!("stack set {} is declared twice", set.name))
                .hint("merge the two into one, with several targets")
                .at(set.place.clone()));
        }
    }
    let blocker = |set: &SetSpec, waiting: &BTreeMap<&SetName, usize>| {
        set.dependencies().into_iter().find_map(|name| Some(&sets[*waiting.get(name)?]))
    };
    let dependents = Dependencies::of(sets).dependents;
    let mut ready: BTreeSet<usize> =
        (0..sets.len()).filter(|index| blocker(&sets[*index], &waiting).is_none()).collect();
    let mut order = Vec::new();
    while let Some(set) = ready.pop_first().map(|index| &sets[index]) {
        waiting.remove(&set.name);
        order.push(set);
        let freed = dependents.get(&set.name).into_iter().flatten().filter_map(|name| waiting.get(name));
        ready.extend(freed.filter(|index| blocker(&sets[**index], &waiting).is_none()));
    }
    match waiting.values().next() {
        Some(first) => Err(cycle(&sets[*first], |set| blocker(set, &waiting))),
        None => Ok(order),
    }
}

fn cycle<'a>(start: &'a SetSpec, blocker: impl Fn(&SetSpec) -> Option<&'a SetSpec>) -> Problem {
    let mut seen = BTreeSet::new();
    let walk = |from: &'a SetSpec| std::iter::successors(Some(from), |set| blocker(set));
    let member = walk(start).find(|set| !seen.insert(&set.name)).unwrap_or(start);
    let others = walk(member).skip(1).take_while(|set| set.name != member.name);
    let names: Vec<&str> = [member].into_iter().chain(others).chain([member]).map(|set| set.name.as_str()).collect();
    Problem::new(format!("the sets depend on each other in a cycle: {}", names.join(" -> ")))
        .hint("remove one of these depends_on entries or output references")
        .at(member.place.clone())
}
