//! What should be, and what is due, worked out from the simulator's truth with none of the planner's code.

use std::collections::{BTreeMap, BTreeSet};

use stackfleet_sim::{
    AccountSnapshot, AccountState, CellSnapshot, CellStatus, DeploymentKind, MANAGEMENT_ACCOUNT, SetSnapshot,
};

use crate::declaration::{SET, Selection, Values};
use crate::world::World;

/// Account and region.
pub type Key = (String, String);

pub struct Expectation {
    /// The owner's cells and their overrides.
    pub declared: BTreeMap<Key, Values>,
    /// What one apply should do, and to nothing else.
    pub due: BTreeMap<Key, DeploymentKind>,

    /// Only tags change, so that every cell is deployed at once, held or not.
    pub sweeps: bool,
}

fn selects(target: &Selection, account: &AccountSnapshot) -> bool {
    let is_within =
        |ou: &String| format!("{}/", account.parent_path).starts_with(&format!("{}/", ou.trim_end_matches('/')));
    !target.excluded.contains(&account.id)
        && (target.accounts.contains(&account.id) || target.ous.iter().any(is_within))
}

/// An override whose parameter has left the template has no effect.
pub fn live_overrides(world: &World, cell: &CellSnapshot) -> Values {
    cell.overrides.clone().into_iter().filter(|(key, _)| key != "Extra" || world.definition.has_extra).collect()
}

pub fn expect(world: &World, owner: usize) -> Expectation {
    let (owner, definition) = (&world.owners[owner], &world.definition);
    let mut accounts = world.sim.accounts();
    accounts.retain(|account| account.id != MANAGEMENT_ACCOUNT || !definition.service_managed);
    let mut declared: BTreeMap<Key, Values> = BTreeMap::new();
    for target in &owner.targets {
        for account in accounts.iter().filter(|account| selects(target, account)) {
            for region in &target.regions {
                declared.entry((account.id.clone(), region.clone())).or_default().extend(target.overrides.clone());
            }
        }
    }
    let set = world.sim.stack_set(SET);
    let differs = |test: &dyn Fn(&SetSnapshot) -> bool| owner.defines && set.as_ref().is_some_and(test);
    let is_tracked = differs(&|set| set.template != definition.template() || set.parameters != definition.parameters());
    let sweeps = !is_tracked && differs(&|set| set.tags != definition.tags);
    let cells = set.map(|set| set.cells).unwrap_or_default();
    let mut due = BTreeMap::new();
    for key in declared.keys().chain(cells.keys()).collect::<BTreeSet<_>>() {
        let account = accounts.iter().find(|account| account.id == key.0).unwrap();
        let is_owned = !owner.shares || owner.targets.iter().any(|target| selects(target, account));
        let is_behind = |cell: &CellSnapshot| is_tracked || sweeps || cell.status != CellStatus::Current;
        let kind = match (declared.get(key), cells.get(key)) {
            _ if account.state != AccountState::Active => continue,
            (_, Some(cell)) if cell.status == CellStatus::Inoperable => continue,
            (_, Some(_)) if sweeps && owner.held.contains(&key.0) => DeploymentKind::Update,
            _ if owner.held.contains(&key.0) => continue,
            (None, _) if is_owned => DeploymentKind::Delete,
            (None, Some(cell)) if owner.defines && is_behind(cell) => DeploymentKind::Update,
            (Some(_), cell) if cell.is_none_or(|cell| cell.stack.is_none()) => DeploymentKind::Create,
            (Some(wanted), Some(cell))
                if *wanted != live_overrides(world, cell) || (owner.defines && is_behind(cell)) =>
            {
                DeploymentKind::Update
            }
            _ => continue,
        };
        due.insert(key.clone(), kind);
    }
    Expectation { declared, due, sweeps }
}

/// The fewer of: distinct region sets among the accounts, and distinct account sets among the regions.
pub fn rectangle_bound(cells: &[&Key]) -> usize {
    let lines = |pairs: Vec<(&String, &String)>| {
        let mut lines: BTreeMap<&String, BTreeSet<&String>> = BTreeMap::new();
        for (line, item) in pairs {
            lines.entry(line).or_default().insert(item);
        }
        BTreeSet::from_iter(lines.into_values()).len()
    };
    lines(cells.iter().map(|(account, region)| (account, region)).collect())
        .min(lines(cells.iter().map(|(account, region)| (region, account)).collect()))
}
