//! Answers the planner's needs from what a run says that AWS holds. It gives no more than is asked for.

use std::collections::BTreeMap;

use stackfleet_core::model::{Cell, ObservedCell, ObservedSet, SetName};
use stackfleet_core::planner::SetDraft;
use stackfleet_core::reading::{Need, Neighbours, SetReading};

use super::run::Run;
use super::value::output_value;

impl Run {
    pub(super) fn head(&self, set: &SetName) -> Option<ObservedSet> {
        self.deployed.get(set).map(|set| set.observed.head())
    }

    pub(super) fn list_instances(&self, reading: &mut SetReading) {
        let Some(observed) = &mut reading.observed else { return };
        let name = &reading.spec.name;
        (observed.cells, observed.armed) = (self.listed_cells(name), self.deployed[name].observed.armed.clone());
    }

    /// Like AWS's listing, it holds no overrides.
    fn listed_cells(&self, set: &SetName) -> BTreeMap<Cell, ObservedCell> {
        let listed =
            |(cell, state): (&Cell, &ObservedCell)| (cell.clone(), ObservedCell { overrides: None, ..state.clone() });
        self.deployed[set].observed.cells.iter().map(listed).collect()
    }

    pub(super) fn meet_needs(&self, drafts: &mut [SetDraft]) {
        assert!(drafts.iter().any(|draft| !draft.needs.is_empty()), "planning has stopped, and needs nothing");
        for draft in drafts {
            while let Some(need) = draft.needs.pop_first() {
                self.meet(need, draft);
            }
        }
    }

    fn meet(&self, need: Need, SetDraft { reading, desired, .. }: &mut SetDraft) {
        let own = self.deployed.get(&reading.spec.name);
        match need {
            Need::AllCells => panic!("every instance is listed already"),
            Need::Overrides(scope) => {
                for (cell, state) in &mut reading.observed.as_mut().unwrap().cells {
                    if scope.covers(desired.as_ref().unwrap(), cell, state) {
                        state.overrides = own.unwrap().observed.cells[cell].overrides.clone();
                    }
                }
                reading.overrides_read = Some(scope);
            }
            Need::Results(query) => {
                let results = own.filter(|set| !set.denies_results).map(|set| set.results_of(&query));
                reading.results.insert(query, results);
            }
            Need::Cells { set, .. } => {
                let cells = self
                    .deployed
                    .get(&set)
                    .iter()
                    .flat_map(|set| &set.observed.cells)
                    .map(|(cell, state)| (cell.clone(), state.status))
                    .collect();
                reading.other_sets.cells.insert(set, cells);
            }
            Need::ResourceType(name) => drop(reading.types_asked.insert(name)),
            Need::Definition(set) => {
                let definition = self.head(&set).map(|head| head.definition);
                reading.other_sets.definitions.insert(set, definition);
            }
            Need::Outputs { set, cells, .. } => {
                for cell in cells {
                    let outputs = self.outputs(&set, &cell);
                    reading.other_sets.outputs.insert((set.clone(), cell), outputs.map(Ok));
                }
            }
            Need::Assets { .. } | Need::NestedTemplate { .. } => panic!("no template here is packaged"),
            Need::Neighbours { except } => {
                let others = self.deployed.iter().filter(|(name, _)| !except.contains(name));
                reading.other_sets.neighbours = Some(match self.denies_listing_sets {
                    true => Neighbours {
                        skipped: Some("cloudformation:ListStackSets is denied".into()),
                        ..Neighbours::default()
                    },
                    false => Neighbours {
                        sets: others.map(|(name, set)| (name.clone(), set.observed.head())).collect(),
                        ..Neighbours::default()
                    },
                });
            }
            Need::NeighbourCells(name) => {
                let neighbours = reading.other_sets.neighbours.as_mut().unwrap();
                neighbours.sets.get_mut(&name).unwrap().cells = self.listed_cells(&name);
                neighbours.listed.insert(name);
            }
            Need::AllAccounts => reading.other_sets.accounts = Some(self.organization.0.clone()),
        }
    }

    fn outputs(&self, set: &SetName, cell: &Cell) -> Option<BTreeMap<String, String>> {
        let observed = &self.deployed.get(set)?.observed;
        observed.cells.get(cell)?.stack_id.as_ref()?;
        let keys = observed.template.as_ref()?.output_names();
        Some(keys.into_iter().map(|key| (key.to_string(), output_value(key))).collect())
    }
}
