//! Reading one set from AWS.

use std::collections::{BTreeMap, BTreeSet};
use std::sync::Arc;
use std::time::Duration;

use stackfleet_core::desired::{DesiredSet, is_hidden};
use stackfleet_core::operation_id::Kind;
use stackfleet_core::resolve::Selector;
use stackfleet_core::{
    AccountId, Cell, CellStatus, Detail, Directory, ObservedCell, ObservedDefinition, ObservedSet, OperationSummary,
    PermissionModel, Reach, Region, SetName, SetSpec, Values, reads,
};
use stackfleet_template::Template;
use tokio::time::sleep;

use crate::Engine;
use crate::cloud::{CellFilter, CloudResult, ErrorKind};
use crate::fan_out::fan_out;
use crate::waiting::RECENT_OPERATIONS;

/// How far back the history is read for a version or for the operation before a claim.
pub(crate) const OLDER_OPERATIONS: usize = 1000;
/// How far we take a listing to lag, where nothing in it shows that it does.
pub(crate) const READ_LAG: Duration = Duration::from_secs(1);
/// The waits between reads of something that seems to lag.
const LAG_PAUSES: [Duration; 3] = [Duration::from_millis(500), Duration::from_secs(2), Duration::from_secs(4)];
const PAGE: usize = 100;
/// A caller that concerns no more accounts than this lists theirs alone.
const FEW_ACCOUNTS: usize = 10;
/// Describing no more cells than this beats listing the results of an operation, which may have had 100,000.
const FEW_CELLS: usize = 30;

/// Some servers return hidden values in clear.
fn mask(values: &mut Values, template: Option<&Template>) {
    values
        .iter_mut()
        .filter(|(key, _)| template.is_some_and(|template| is_hidden(template, key)))
        .for_each(|(_, value)| *value = None);
}

/// A reading with no cells yet. `known` is a template that the set may well have, which saves parsing it again.
pub(crate) fn without_cells(
    mut definition: ObservedDefinition,
    known: Option<&Arc<Template>>,
    history: Vec<OperationSummary>,
) -> ObservedSet {
    let body = &definition.template_body;
    let template = match known.filter(|known| known.body() == body) {
        Some(known) => Some(known.clone()),
        None => Template::parse(body)
            .ok()
            .map(Arc::new)
            .or_else(|| known.filter(|known| known.matches_echo_text(body)).cloned()),
    };
    mask(&mut definition.parameters, template.as_deref());
    ObservedSet { definition, template, cells: BTreeMap::new(), armed: BTreeSet::new(), history }
}

/// The listings that between them hold every cell that matters to `spec`.
pub(crate) fn listings(
    spec: &SetSpec,
    definition: &ObservedDefinition,
    directory: &Directory,
    whole: bool,
) -> Vec<CellFilter> {
    let mut selector = Selector::new(directory);
    let mut accounts_in: BTreeMap<&Region, BTreeSet<AccountId>> = BTreeMap::new();
    let mut accounts = BTreeSet::new();
    for target in &spec.targets {
        let selected = selector.target(target).accounts;
        target.regions.iter().for_each(|region| accounts_in.entry(region).or_default().extend(&selected));
        accounts.extend(selected);
    }
    let mut needs_all = whole || spec.definition.is_some() || spec.targets.iter().any(|target| !target.ous.is_empty());
    match &spec.reach {
        Reach::Everything => needs_all = true,
        Reach::Listed { targets, cells } => {
            needs_all |= targets.iter().any(|target| !target.ous.is_empty());
            accounts.extend(targets.iter().flat_map(|target| selector.target(target).accounts));
            accounts.extend(cells.iter().map(|cell| cell.account));
        }
        Reach::SelectedAccounts | Reach::Nothing => {}
    }
    if !needs_all && accounts.len() <= FEW_ACCOUNTS {
        return accounts.into_iter().map(|account| CellFilter { account: Some(account), region: None }).collect();
    }
    // Regions are listed side by side, which is worth a part-filled last page each, up to a quarter more calls.
    let regions: BTreeSet<&Region> = definition.regions.iter().chain(accounts_in.keys().copied()).collect();
    let expected = |region: &&Region| accounts_in.get(region).map_or(0, BTreeSet::len);
    let pages_by_region: usize = regions.iter().map(|region| expected(region).div_ceil(PAGE).max(1)).sum();
    let pages_in_one = regions.iter().map(expected).sum::<usize>().div_ceil(PAGE);
    if definition.regions.is_empty() || pages_by_region * 4 > pages_in_one * 5 {
        return vec![CellFilter::default()];
    }
    regions.into_iter().map(|region| CellFilter { account: None, region: Some(region.clone()) }).collect()
}

impl Engine {
    /// The definition and the history. The history is read first, so that whatever changes the rest shows as a newer
    /// operation.
    pub(crate) async fn read_head(
        &self,
        set: &SetName,
        known: Option<&Arc<Template>>,
        depth: usize,
    ) -> CloudResult<Option<ObservedSet>> {
        let history = match self.history(set.as_str(), depth).await {
            Err(error) if error.kind == ErrorKind::NoSuchSet => return Ok(None),
            history => history,
        };
        // Describing the set gives the clearer error, and has the last word on whether it exists.
        let Some(definition) = self.cloud.describe_set(set.as_str()).await? else { return Ok(None) };
        Ok(Some(without_cells(definition, known, history?)))
    }

    pub(crate) async fn read_cells(
        &self,
        set: &SetName,
        observed: &mut ObservedSet,
        listings: Vec<CellFilter>,
    ) -> CloudResult<()> {
        self.outwait_lag(&observed.history).await;
        let is_idle = observed.running().is_none();
        let lists = fan_out(listings, |filter| self.list_settled(set, filter, is_idle)).await?;
        observed.cells = lists.into_iter().flatten().collect();
        if observed.definition.permission_model == PermissionModel::ServiceManaged {
            observed.armed = self.cloud.list_armed(set.as_str()).await?.into_iter().collect();
        }
        Ok(())
    }

    /// A listing that lags may show no trace of another tool's operation that has only just begun. Since the history holds
    /// that operation already, no later look would find news, and our ids would vouch for overrides that it has replaced.
    async fn outwait_lag(&self, history: &[OperationSummary]) {
        if let Some(created) =
            history.iter().find(|entry| Kind::of(&entry.id).is_none()).and_then(|entry| entry.created)
        {
            let now = (self.host.clock)();
            let age = now.duration_since(created).unwrap_or_default();
            // A clock that is far behind AWS's must not slow every run.
            if created < now + READ_LAG && age < READ_LAG {
                sleep(READ_LAG - age).await;
            }
        }
    }

    /// Learns the overrides of the `needed` cells: from the cache, from operation ids, and only then by a call each.
    pub(crate) async fn read_overrides(
        &self,
        set: &SetName,
        observed: &mut ObservedSet,
        desired: Option<&DesiredSet>,
        needed: &(dyn Fn(&Cell) -> bool + Sync),
        trust_shortcuts: bool,
    ) -> CloudResult<()> {
        let unread = |observed: &ObservedSet| -> Vec<Cell> {
            let unread = observed.cells.iter().filter(|(cell, state)| state.overrides.is_none() && needed(cell));
            unread.map(|(cell, _)| cell.clone()).collect()
        };
        let mut learned = Vec::new();
        if trust_shortcuts {
            self.cache.fill(observed);
            learned = self.check_doubtful_ids(set, observed).await?;
            reads::infer(desired, observed);
            let history_may_be_cut = (RECENT_OPERATIONS..OLDER_OPERATIONS).contains(&observed.history.len());
            if history_may_be_cut
                && unread(observed).len() > OLDER_OPERATIONS / PAGE
                && reads::needs_older_history(observed)
            {
                self.read_older_history(set, observed).await?;
                learned.extend(self.check_doubtful_ids(set, observed).await?);
                reads::infer(desired, observed);
            }
            let unproven = unread(observed);
            let samples = reads::samples(desired, observed, &unproven);
            learned.extend(unproven);
            if !samples.is_empty() {
                self.describe_cells(set, observed, samples).await?;
                reads::infer(desired, observed);
            }
        }
        let rest = unread(observed);
        self.describe_cells(set, observed, rest.clone()).await?;
        let entry = |cell: Cell| {
            let state = observed.cells.get(&cell).filter(|state| state.status == CellStatus::Current)?;
            Some((cell, (state.last_operation.clone()?, state.overrides.clone()?)))
        };
        self.cache.add(
            &observed.definition.id,
            if trust_shortcuts { learned } else { rest }.into_iter().filter_map(entry).collect(),
        );
        Ok(())
    }

    /// An id proves nothing of a cell that its operation did not deploy, so those are described: all, if the results cannot
    /// be read. Gives the cells that were in doubt, whose overrides are worth keeping in the cache.
    async fn check_doubtful_ids(&self, set: &SetName, observed: &mut ObservedSet) -> CloudResult<Vec<Cell>> {
        let mut checked = Vec::new();
        for (operation, mut cells) in reads::doubtful(observed) {
            checked.extend(cells.iter().cloned());
            if cells.len() > FEW_CELLS
                && let Ok(results) = self.cloud.list_results(set.as_str(), &operation.id, None).await
            {
                let succeeded = results.into_iter().filter(|result| result.status == Detail::Succeeded);
                let succeeded: BTreeSet<Cell> = succeeded.map(|result| result.cell).collect();
                cells.retain(|cell| !succeeded.contains(cell));
            }
            self.describe_cells(set, observed, cells).await?;
        }
        Ok(checked)
    }

    /// Adds only older operations: a newer one must stay unknown, since the cells were listed before it.
    async fn read_older_history(&self, set: &SetName, observed: &mut ObservedSet) -> CloudResult<()> {
        let longer = self.cloud.list_operations(set.as_str(), OLDER_OPERATIONS).await?;
        let oldest = observed.history.last().map(|entry| entry.id.clone());
        observed.history.extend(longer.into_iter().skip_while(|entry| Some(&entry.id) != oldest.as_ref()).skip(1));
        Ok(())
    }

    async fn describe_cells(&self, set: &SetName, observed: &mut ObservedSet, cells: Vec<Cell>) -> CloudResult<()> {
        let mut distinct: BTreeSet<Arc<Values>> = BTreeSet::new();
        // In batches, so that only the distinct answers stay in memory.
        for batch in cells.chunks(10 * PAGE) {
            let answers = fan_out(batch.to_vec(), |cell| self.describe_listed_cell(set, cell, observed)).await?;
            for (cell, answer) in batch.iter().zip(answers) {
                let Some((mut state, mut values)) = answer else {
                    observed.cells.remove(cell);
                    continue;
                };
                mask(&mut values, observed.template.as_deref());
                let shared = distinct.get(&values).cloned().unwrap_or_else(|| Arc::new(values));
                distinct.insert(shared.clone());
                state.overrides = Some(shared);
                if let Some(listed) = observed.cells.get_mut(cell) {
                    let same_operation =
                        listed.last_operation.take().filter(|id| Some(id) == state.last_operation.as_ref());
                    state.last_operation = same_operation.or(state.last_operation);
                    *listed = state;
                }
            }
        }
        Ok(())
    }

    /// A cell at work on an idle set is a listing that lags, and acting on it would deploy finished cells again.
    async fn list_settled(
        &self,
        set: &SetName,
        filter: CellFilter,
        is_idle: bool,
    ) -> CloudResult<Vec<(Cell, ObservedCell)>> {
        for pause in LAG_PAUSES {
            let cells = self.cloud.list_cells(set.as_str(), &filter).await?;
            if !is_idle || cells.iter().all(|(_, state)| state.detail != Detail::Running) {
                return Ok(cells);
            }
            sleep(pause).await;
        }
        self.cloud.list_cells(set.as_str(), &filter).await
    }

    /// One of the two reads may lag, so an answer that the listing contradicts is believed only in the end.
    async fn describe_listed_cell(
        &self,
        set: &SetName,
        cell: Cell,
        observed: &ObservedSet,
    ) -> CloudResult<Option<(ObservedCell, Values)>> {
        let listed = observed.cells.get(&cell).map(|state| (state.detail, &state.last_operation));
        for pause in LAG_PAUSES {
            let answer = self.cloud.describe_cell(set.as_str(), &cell).await?;
            if observed.running().is_some()
                || answer.as_ref().map(|(state, _)| (state.detail, &state.last_operation)) == listed
            {
                return Ok(answer);
            }
            sleep(pause).await;
        }
        self.cloud.describe_cell(set.as_str(), &cell).await
    }
}
