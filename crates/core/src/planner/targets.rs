//! The (OU, region) targets that AWS remembers for a service-managed set: which to arm, and which to disarm.

use std::collections::{BTreeMap, BTreeSet};

use super::address::{Block, MAX_OUS, batches};
use super::classify::CellTask;
use super::input::SetInput;
use crate::model::{AccountId, OuId, OuTarget, Rectangle, Region, group_equal_lines};
use crate::plan::{AccountFilter, CellAction};
use crate::resolve::Deletable;

pub(super) struct Targets<'a> {
    input: &'a SetInput<'a>,
    /// As they stand after the steps planned so far.
    pub armed: BTreeSet<OuTarget>,
    pub arms: BTreeSet<OuTarget>,
    pub disarms: BTreeSet<OuTarget>,
    /// No longer declared, but an unfiltered delete would reach a cell that stays.
    pub left_armed: Vec<OuTarget>,
    /// No longer declared, but disarming is a delete, and the set is protected.
    pub protected: Vec<OuTarget>,
    /// Without the management account, which AWS skips.
    members: BTreeMap<&'a OuId, Vec<AccountId>>,
}

fn target(ou: &OuId, region: &Region) -> OuTarget {
    OuTarget { ou: ou.clone(), region: region.clone() }
}

impl<'a> Targets<'a> {
    pub fn new(input: &'a SetInput<'a>, tasks: &[CellTask<'_>]) -> Self {
        let directory = input.directory;
        let armed = input.observed.map(|observed| observed.armed.clone()).unwrap_or_default();
        let mut members: BTreeMap<&OuId, Vec<AccountId>> = BTreeMap::new();
        for account in directory.accounts.keys().filter(|account| Some(**account) != directory.management_account()) {
            directory.ancestors(*account).for_each(|ou| members.entry(ou).or_default().push(*account));
        }
        let mut targets = Self {
            input,
            armed,
            arms: BTreeSet::new(),
            disarms: BTreeSet::new(),
            left_armed: Vec::new(),
            protected: Vec::new(),
            members,
        };
        targets.choose_disarms(tasks);
        targets
    }

    /// `target`, and the same region of each OU above it.
    fn and_above<'t>(&'t self, inner: &'t OuTarget) -> impl Iterator<Item = OuTarget> + use<'t> {
        self.input.directory.lineage(&inner.ou).map(|ou| target(ou, &inner.region))
    }

    pub fn is_declared(&self, armed: &OuTarget) -> bool {
        self.and_above(armed).any(|target| self.input.desired.declared_targets().contains_key(&target))
    }

    fn is_armed(&self, wanted: &OuTarget) -> bool {
        self.and_above(wanted).any(|target| self.armed.contains(&target))
    }

    /// A run that is narrowed to some accounts has no say over whole OUs.
    fn is_in_run(&self, target: &OuTarget) -> bool {
        let run = &self.input.desired.run;
        run.accounts.is_none() && run.has_region(&target.region)
    }

    /// Chooses the targets that are no longer declared, and can be removed safely.
    ///
    /// AWS forgets a target only through a delete that names its OU with no list of accounts, and that delete takes every
    /// cell under the OU: those whose accounts are there now, and those that AWS still reports there. So a stale target is
    /// disarmed only if no cell that stays is under it in either sense. Otherwise it is left armed, with a warning.
    ///
    /// Say /Prod was targeted, and now only its account A is. Disarming /Prod would delete A's stack too, so the other
    /// accounts go by name and /Prod stays armed. Once A is dropped as well, one unfiltered delete takes A and the target.
    fn choose_disarms(&mut self, tasks: &[CellTask<'_>]) {
        let SetInput { desired, directory, .. } = self.input;
        let is_ours = |armed: &OuTarget| {
            self.and_above(armed).any(|above| desired.deletable.has_target(&above.ou, &above.region))
        };
        let is_stale = |armed: &&OuTarget| {
            directory.has_ou(&armed.ou) && self.is_in_run(armed) && is_ours(armed) && !self.is_declared(armed)
        };
        let stale: Vec<OuTarget> = self.armed.iter().filter(is_stale).cloned().collect();
        if stale.is_empty() {
            return;
        }
        let deleted: BTreeSet<_> =
            tasks.iter().filter(|task| task.action == CellAction::Delete).map(|task| task.cell).collect();
        let existing = self.input.observed.iter().flat_map(|observed| observed.cells.keys());
        let (mut staying, mut going) = (BTreeSet::new(), BTreeSet::new());
        for cell in existing.chain(desired.declared_cells().keys()) {
            let reported = self.input.state(cell).and_then(|state| state.ou.as_ref());
            let places = if deleted.contains(cell) { &mut going } else { &mut staying };
            places.extend(reported.into_iter().chain(directory.parent(cell.account)).map(|ou| (ou, &cell.region)));
        }
        let reached = |places: BTreeSet<(&OuId, &Region)>| -> BTreeSet<OuTarget> {
            places
                .into_iter()
                .flat_map(|(ou, region)| directory.lineage(ou).map(move |ou| target(ou, region)))
                .collect()
        };
        let (staying, going) = (reached(staying), reached(going));
        // A named account is created under its parent, which arms that parent; nothing was removed there.
        let creating = desired.declared_cells().iter();
        let parents: BTreeSet<_> =
            creating.filter_map(|(cell, declared)| Some((declared.ou.as_ref()?, &cell.region))).collect();
        for armed in stale {
            // Below its own OUs, a guest takes only the targets that its cells leave: an empty one is someone else's.
            if !desired.deletable.has_target(&armed.ou, &armed.region) && !going.contains(&armed) {
                continue;
            }
            if !staying.contains(&armed) {
                if desired.spec.protect && !going.contains(&armed) {
                    self.protected.push(armed);
                } else if self.input.approval().is_none_or(|approval| approval.disarms.contains(&armed)) {
                    self.disarms.insert(armed);
                }
            } else if !parents.contains(&(&armed.ou, &armed.region))
                && (matches!(desired.deletable, Deletable::Everything) || going.contains(&armed))
            {
                self.left_armed.push(armed);
            }
        }
        // AWS may forget the targets below one that is deleted, so a declared one among them is armed again.
        self.armed = self
            .armed
            .iter()
            .filter(|armed| !self.and_above(armed).any(|above| self.disarms.contains(&above)))
            .cloned()
            .collect();
    }

    /// The disarming delete that takes this cell with it: the nearest one that surely reaches it.
    pub fn disarm_reaching(&self, task: &CellTask<'_>) -> Option<OuTarget> {
        let reported = target(task.state?.ou.as_ref()?, &task.cell.region);
        let nearest = self.and_above(&reported).find(|above| self.disarms.contains(above))?;
        self.input.directory.holds(&reported.ou, task.cell.account).then_some(nearest)
    }

    /// Calls that name exactly these targets and no account, inner OUs first.
    pub fn blocks(&self, targets: &BTreeSet<OuTarget>) -> Vec<Block> {
        let mut blocks = Vec::new();
        for layer in batches(self.input.directory, targets.iter().map(|target| &target.ou).collect()) {
            let pairs = targets.iter().filter(|target| layer.contains(&&target.ou));
            blocks.extend(
                group_equal_lines(pairs.map(|target| (target.ou.clone(), target.region.clone()))).into_iter().map(
                    |(regions, ous)| Block {
                        rectangle: Rectangle { accounts: Vec::new(), regions },
                        ous,
                        filter: Some(AccountFilter::None),
                        excluded: Vec::new(),
                    },
                ),
            );
        }
        blocks
    }

    fn members(&self, ous: &[OuId]) -> impl Iterator<Item = &AccountId> {
        ous.iter().filter_map(|ou| self.members.get(ou)).flatten()
    }

    /// Notes what a create arms. To arm a declared OU it goes unfiltered, if that reaches no other cell.
    pub fn create(&mut self, block: &mut Block) {
        let named: Vec<OuTarget> = targets_of(block).collect();
        let unarmed: Vec<OuTarget> = named.iter().filter(|target| !self.is_armed(target)).cloned().collect();
        let is_whole = named.iter().all(|target| self.input.desired.selected_targets.get(target) == Some(&true))
            && self.members(&block.ous).all(|account| block.rectangle.accounts.binary_search(account).is_ok());
        if is_whole && !unarmed.is_empty() {
            block.filter = Some(AccountFilter::None);
        }
        self.arms.extend(unarmed);
        self.armed.extend(named);
    }

    /// Arms the declared targets that no create does. Empty OUs join one of `creates` where they can; the blocks for the
    /// others are returned. An OU with accounts is armed only for auto-deployment, by a create that excludes them all.
    pub fn arm_rest<'b>(&mut self, auto_deploys: bool, creates: impl Iterator<Item = &'b mut Block>) -> Vec<Block> {
        let desired = self.input.desired;
        let whole = desired.declared_targets().iter().filter(|(_, whole)| **whole).map(|(target, _)| target);
        let mut due: Vec<&OuTarget> = whole
            .filter(|target| self.is_in_run(target) && (auto_deploys || !self.members.contains_key(&target.ou)))
            .filter(|target| self.input.approval().is_none_or(|approval| approval.arms.contains(target)))
            .collect();
        due.sort_by_key(|target| self.and_above(target).count());
        let mut rest = BTreeSet::new();
        for target in due {
            if !self.is_armed(target) {
                self.armed.insert(target.clone());
                rest.insert(target.clone());
            }
        }
        let mut blocks = self.blocks(&rest);
        self.arms.append(&mut rest);
        for block in &mut blocks {
            block.excluded = BTreeSet::from_iter(self.members(&block.ous).copied()).into_iter().collect();
            if !block.excluded.is_empty() {
                block.filter = Some(AccountFilter::Difference);
            }
        }
        for create in creates.filter(|create| create.filter == Some(AccountFilter::None)) {
            blocks.retain_mut(|block| {
                let joins = block.filter == create.filter
                    && block.rectangle.regions == create.rectangle.regions
                    && block.ous.len() + create.ous.len() <= MAX_OUS;
                if joins {
                    create.ous.append(&mut block.ous);
                }
                !joins
            });
        }
        blocks
    }
}

pub(super) fn targets_of(block: &Block) -> impl Iterator<Item = OuTarget> {
    block.ous.iter().flat_map(|ou| block.rectangle.regions.iter().map(move |region| target(ou, region)))
}
