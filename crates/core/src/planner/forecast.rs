//! Which of a run's deployments will fail: each set's own forecast, and what only the sets together show.

use std::cell::OnceCell;
use std::collections::{BTreeMap, BTreeSet};

use stackfleet_template::{Certainty, Claim, Failure, Name, Rectangle, Tenure, clashes};

use super::draft::SetDraft;
use super::held_names::{held_names, may_hold_any};
use crate::diagnostic::{Notice, WarningCode, count};
use crate::model::{self, AccountId, Cell, CellStatus, Directory, ObservedSet, SetName, is_opt_in_region, partition};
use crate::plan::{CellAction, CellGroup, PlannedSet};
use crate::reading::{Need, Neighbours};
use crate::resolve::{Dependencies, DesiredSet, places_of};

/// One set of the run.
#[derive(Clone, Copy)]
pub struct ForecastSet<'a> {
    pub desired: &'a DesiredSet,
    pub observed: Option<&'a ObservedSet>,
    pub planned: &'a PlannedSet,
}

/// A run's sets with the names that their stacks have now.
pub struct FleetForecast<'a> {
    sets: Vec<ForecastSet<'a>>,
    /// One for each set. None are worked out for a run that takes no name.
    held: Vec<Vec<(Tenure, Name)>>,
}

/// The warnings of a run whose sets are all planned. `None` if it has added to a set's `needs`.
pub(super) fn forecast_run(
    drafts: &mut [SetDraft],
    directory: &Directory,
    dependencies: &Dependencies<'_>,
) -> Option<Vec<Notice>> {
    let fleet = FleetForecast::new(drafts.iter().filter_map(|draft| {
        let (desired, planned) = draft.desired.as_deref().zip(draft.planned.as_ref())?;
        Some(ForecastSet { desired, observed: draft.reading.observed.as_ref(), planned })
    }));
    // The first set reads them for all.
    let neighbours = drafts.first().and_then(|first| first.reading.other_sets.neighbours.as_ref());
    let needs = fleet.needs(neighbours);
    if needs.is_empty() {
        return Some(fleet.warnings(neighbours, directory, dependencies));
    }
    drafts.first_mut()?.needs.extend(needs);
    None
}

impl<'a> FleetForecast<'a> {
    pub fn new(sets: impl IntoIterator<Item = ForecastSet<'a>>) -> Self {
        let sets = Vec::from_iter(sets);
        let takes_names = sets.iter().any(|set| !set.planned.forecast.names.is_empty());
        let held = |set: &ForecastSet<'_>| match set.observed.filter(|_| takes_names) {
            Some(observed) => held_names(observed, Some((&set.planned.plan, set.desired.spec.retain_stacks))),
            None => Vec::new(),
        };
        Self { held: sets.iter().map(held).collect(), sets }
    }

    /// The names that are new to each set whose definition is ours. One more instance brings none, so that the usual plan
    /// reads no other set.
    fn new_names(&self) -> Vec<(&SetName, Vec<&Name>)> {
        let ours = self.sets.iter().zip(&self.held).filter(|(set, _)| set.desired.spec.deployed_definition().is_some());
        let new = ours.map(|(set, held)| {
            let held = Vec::from_iter(held.iter().map(|(_, name)| name));
            (&set.planned.plan.name, Name::new_among(&set.planned.forecast.names, &held))
        });
        new.filter(|(_, names)| !names.is_empty()).collect()
    }

    fn needs(&self, neighbours: Option<&Neighbours>) -> Vec<Need> {
        let new_names = Vec::from_iter(self.new_names().into_iter().flat_map(|(_, names)| names));
        match neighbours {
            _ if new_names.is_empty() => Vec::new(),
            None => {
                vec![Need::Neighbours { except: self.sets.iter().map(|set| set.planned.plan.name.clone()).collect() }]
            }
            Some(Neighbours { sets, listed, .. }) => {
                let suspects =
                    sets.iter().filter(|(name, set)| !listed.contains(name) && may_hold_any(set, &new_names));
                suspects.map(|(name, _)| Need::NeighbourCells(name.clone())).collect()
            }
        }
    }

    pub fn warnings(
        &self,
        neighbours: Option<&Neighbours>,
        directory: &Directory,
        dependencies: &Dependencies<'_>,
    ) -> Vec<Notice> {
        let label = |id: &String| match id.parse::<AccountId>().ok().and_then(|id| directory.accounts.get(&id)) {
            Some(account) => format!("{id} ({})", account.name),
            None => id.clone(),
        };
        let whereabouts = |failure: &Failure| {
            format!(" in {}, {}", count(failure.instances(), "instance"), places_of(failure, label))
        };
        let mut clashes = self.clashes(neighbours, dependencies);
        let mut notices = Vec::new();
        for set in &self.sets {
            let name = &set.planned.plan.name;
            let mut failures = clashes.remove(name.as_str()).unwrap_or_default();
            failures
                .extend(set.planned.forecast.failures.iter().cloned().chain(self.in_opt_in_regions(set, directory)));
            notices.extend(Notice::of_failures(name, failures, whereabouts));
        }
        if let Some(reason) = neighbours.and_then(|neighbours| neighbours.skipped.as_ref()) {
            let message =
                format!("it is not known whether a set outside this run has a name that this one takes: {reason}");
            let skipped = |(set, _)| Notice::new(WarningCode::NamesNotChecked, set, message.clone());
            notices.extend(self.new_names().into_iter().map(skipped));
        }
        notices
    }

    fn clashes(
        &self,
        neighbours: Option<&Neighbours>,
        dependencies: &Dependencies<'_>,
    ) -> BTreeMap<String, Vec<Failure>> {
        let outside = neighbours.iter().flat_map(|neighbours| &neighbours.sets);
        let outside = Vec::from_iter(outside.map(|(name, set)| (name, held_names(set, None))));
        let inside = self.sets.iter().map(|set| &set.planned.plan.name).zip(&self.held);
        let mut claims = Vec::new();
        for (set, held) in inside.chain(outside.iter().map(|(set, held)| (*set, held))) {
            claims.extend(held.iter().map(|(tenure, name)| Claim { set: set.as_str(), tenure: *tenure, name }));
        }
        for PlannedSet { plan, forecast, .. } in self.sets.iter().map(|set| set.planned) {
            claims.extend(forecast.names.iter().map(|name| Claim {
                set: plan.name.as_str(),
                tenure: Tenure::Takes,
                name,
            }));
        }
        let mut awaited = BTreeMap::new();
        for set in self.sets.iter().filter(|set| !set.planned.forecast.names.is_empty()) {
            awaited.insert(set.planned.plan.name.as_str(), (&set.planned.plan.name, OnceCell::new()));
        }
        let waits_for = |set: &str, other: &str| {
            awaited.get(set).is_some_and(|(name, all)| {
                all.get_or_init(|| dependencies.all_dependencies(name)).iter().any(|name| name.as_str() == other)
            })
        };
        let mut by_set: BTreeMap<String, Vec<Failure>> = BTreeMap::new();
        for (set, failure) in clashes(&claims, &waits_for) {
            by_set.entry(set.to_owned()).or_default().push(failure);
        }
        by_set
    }

    /// Where the account was not asked for its regions, a stack of any of the run's sets there shows that it has this one.
    fn in_opt_in_regions(&self, set: &ForecastSet<'_>, directory: &Directory) -> Option<Failure> {
        let created = || set.planned.plan.changes().filter(|group| group.action == CellAction::Create);
        let regions = created().flat_map(|group| &group.rectangles).flat_map(|rectangle| &rectangle.regions);
        let opt_in: BTreeSet<_> = regions.filter(|region| is_opt_in_region(region)).collect();
        opt_in.first()?;
        let has_stack = |cell: &Cell| {
            let mut states = self.sets.iter().filter_map(|set| set.observed?.cells.get(cell));
            states.any(|state| state.status == CellStatus::Current)
        };
        let doubtful = created()
            .flat_map(CellGroup::cells)
            .filter(|cell| opt_in.contains(&cell.region) && !directory.regions.is_enabled(cell) && !has_stack(cell));
        let as_text = |rectangle: model::Rectangle| Rectangle {
            accounts: rectangle.accounts.iter().map(ToString::to_string).collect(),
            regions: rectangle.regions.iter().map(ToString::to_string).collect(),
        };
        let cells = Vec::from_iter(partition(&Vec::from_iter(doubtful)).into_iter().map(as_text));
        let fault = Certainty::Likely.fault(
            "it is opt-in, and no stack shows that the account has enabled it",
            "enable it there and in the administrator's account first",
        );
        (!cells.is_empty()).then(|| Failure { subject: "the region".to_owned(), fault, cells: cells.into() })
    }
}
