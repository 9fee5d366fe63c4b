//! Resolving one set.

use std::collections::{BTreeMap, BTreeSet};
use std::sync::Arc;

use stackfleet_template::Template;

use super::desired::{Deletable, DesiredCell, DesiredSet, Precedence, Wanted, WantedValues};
use super::select::{Selector, TargetSelection, not_in_organization};
use super::validate::check_against_template;
use super::values::{Outputs, ValueResolver, varies_by_account, varies_by_instance};
use crate::diagnostic::{Place, Problem, Problems, number};
use crate::model::{
    AccountId, AccountRef, Cell, DeleteScope, Directory, Options, OuId, OuRef, OuTarget, PermissionModel, Region,
    SetName, SetSpec, Target, ValueSpec, may_be_disabled,
};

/// More cells than this are refused before they are spelled out. AWS's default quota is a tenth of it.
pub const MAX_CELLS: usize = 1_000_000;

/// A wrong list can hold thousands of faults of one kind.
const MAX_PROBLEMS: usize = 20;

pub struct ResolveInput<'a> {
    pub template: Option<Arc<Template>>,
    pub model: PermissionModel,
    pub directory: &'a Directory,
    pub outputs: &'a Outputs,
    pub auto_deploy_after: BTreeMap<SetName, Precedence>,
    pub options: &'a Options,
    /// A value that cannot be had is then no error, since `status` and `drift` must work when nothing else does.
    pub only_looks: bool,
}

pub fn resolve_set(spec: &Arc<SetSpec>, context: ResolveInput<'_>) -> Result<DesiredSet, Problems> {
    let ResolveInput { template, model, directory, outputs, auto_deploy_after, options, only_looks } = context;
    let mut selector = Selector::for_set(directory, spec, options);
    let mut selections: Vec<TargetSelection> = spec.targets.iter().map(|target| selector.target(target)).collect();
    let skipped = directory.management_account().filter(|_| model == PermissionModel::ServiceManaged);
    let mut management_account_left_out = false;
    for selection in &mut selections {
        management_account_left_out |= skipped.is_some_and(|account| selection.accounts.remove(&account));
    }
    let mut desired = DesiredSet {
        spec: spec.clone(),
        template: template.clone(),
        model,
        parameters: WantedValues::new(),
        selected: BTreeMap::new(),
        overrides: Vec::new(),
        selected_targets: BTreeMap::new(),
        deletable: deletable(&spec.ownership.delete_scope, &selections, &mut selector),
        run: selector.run_area(options),
        holds: Vec::new(),
        auto_deploy_after,
        management_account_left_out,
        // Before the waves, whose tags delete nothing.
        unknown_tags: std::mem::take(&mut selector.unknown_tags),
        waves: spec.waves.iter().map(|wave| selector.wave(wave)).collect(),
        wave_alarms: spec.waves.iter().map(|wave| selector.alarms(wave)).collect(),
        empty_tag_targets: spec
            .targets
            .iter()
            .zip(&selections)
            .filter(|(target, selection)| !target.account_tags.is_empty() && selection.accounts.is_empty())
            .map(|(target, _)| target.place.clone())
            .collect(),
        idle_exclusions: idle_exclusions(spec, directory),
        unlinked_outputs: Vec::new(),
        unresolved: Vec::new(),
    };
    for hold in &spec.holds {
        desired.holds.push((selector.area(&hold.accounts, &[], &hold.regions, &hold.place), hold.reason.clone()));
    }
    if model == PermissionModel::ServiceManaged {
        for (target, selection) in spec.targets.iter().zip(&selections) {
            let whole = target.account_tags.is_empty() && target.only_accounts.is_none() && selector.sees_all();
            for ou_target in ou_targets(&selection.ous, target, directory) {
                // An account that joins has no opt-in region, so none is armed for its sake.
                let is_for_some = target.all_regions && may_be_disabled(&ou_target.region);
                *desired.selected_targets.entry(ou_target).or_default() |= whole && !is_for_some;
            }
        }
    }
    let mut problems = selector.problems;
    if spec.targets.iter().any(|target| target.all_regions) && directory.regions.administrator.is_none() {
        problems.push(Problem::internal("the administrator's regions were not read"));
    }
    problems.extend(check_values(spec, template.as_deref()));
    Problems::check(problems)?;

    let values = template.as_deref().filter(|_| !spec.is_absent()).map(|template| ValueResolver {
        template,
        directory,
        outputs,
    });
    let mut builder =
        CellBuilder { desired: &mut desired, directory, values, interned: BTreeMap::new(), problems: Vec::new() };
    builder.add_parameters();
    builder.add_cells(&selections)?;
    let problems = builder.problems;
    if only_looks {
        desired.unresolved = problems;
    } else {
        Problems::check(problems)?;
    }
    Ok(desired)
}

fn idle_exclusions(spec: &SetSpec, directory: &Directory) -> BTreeSet<AccountId> {
    let ids = |accounts: fn(&Target) -> &Vec<AccountRef>| -> BTreeSet<AccountId> {
        let all = spec.targets.iter().flat_map(accounts);
        all.filter_map(|account| if let AccountRef::Id(id) = account { Some(*id) } else { None }).collect()
    };
    let mut excluded = &ids(|target| &target.exclude_accounts) - &ids(|target| &target.accounts);
    excluded.retain(|id| !directory.accounts.contains_key(id));
    excluded
}

fn check_values(spec: &SetSpec, template: Option<&Template>) -> Vec<Problem> {
    match template {
        _ if spec.is_absent() => Vec::new(),
        Some(template) => check_against_template(spec, template).into_iter().map(|(_, problem)| problem).collect(),
        None if spec.values().next().is_some() => vec![
            Problem::new("the template that AWS returns cannot be read, so it is not known which values are hidden")
                .hint("have the set's owner remove non-ASCII text from the template, which AWS garbles"),
        ],
        None => Vec::new(),
    }
}

fn ou_targets<'a>(ous: &'a [OuId], target: &'a Target, directory: &'a Directory) -> impl Iterator<Item = OuTarget> {
    let regions = target.possible_regions(&directory.regions);
    regions.flat_map(move |region| ous.iter().map(|ou| OuTarget { ou: ou.clone(), region: region.clone() }))
}

fn deletable(scope: &DeleteScope, selections: &[TargetSelection], selector: &mut Selector<'_>) -> Deletable {
    match scope {
        DeleteScope::Everything => Deletable::Everything,
        DeleteScope::Nothing => Deletable::Cells { cells: BTreeSet::new(), ou_targets: BTreeSet::new() },
        DeleteScope::SelectedAccounts => Deletable::Accounts {
            accounts: selections.iter().flat_map(|selection| &selection.accounts).copied().collect(),
            ous: selections.iter().flat_map(|selection| &selection.ous).cloned().collect(),
        },
        DeleteScope::Listed { targets, cells } => {
            let (mut cells, mut listed) = (cells.clone(), BTreeSet::new());
            for target in targets {
                // An OU that has been deleted selects nothing. Any other name must match, or an exclusion could be lost.
                let mut target = target.clone();
                target.ous.retain(|ou| !matches!(ou, OuRef::Id(id) if !selector.directory.has_ou(id)));
                let TargetSelection { accounts, ous } = selector.target(&target);
                let regions = || target.possible_regions(&selector.directory.regions);
                cells.extend(accounts.iter().flat_map(|id| regions().map(|region| Cell::new(*id, region))));
                listed.extend(ou_targets(&ous, &target, selector.directory));
            }
            Deletable::Cells { cells, ou_targets: listed }
        }
    }
}

struct CellBuilder<'a> {
    desired: &'a mut DesiredSet,
    directory: &'a Directory,
    /// `None` when no value is needed.
    values: Option<ValueResolver<'a>>,
    interned: BTreeMap<WantedValues, usize>,
    problems: Vec<Problem>,
}

impl CellBuilder<'_> {
    fn report(&mut self, problem: Problem) {
        if self.problems.len() < MAX_PROBLEMS && !self.problems.contains(&problem) {
            self.problems.push(problem);
        }
    }

    fn add_parameters(&mut self) {
        let spec = self.desired.spec.clone();
        let declared = spec.ownership.definition.iter().flat_map(|definition| &definition.parameters);
        self.desired.parameters = self.resolve_all(declared.map(|(key, value)| (key, (value, &spec.place))), None);
    }

    fn resolve_all<'v>(
        &mut self,
        declared: impl IntoIterator<Item = (&'v String, (&'v ValueSpec, &'v Option<Place>))>,
        cell: Option<&Cell>,
    ) -> WantedValues {
        let mut wanted = WantedValues::new();
        for (key, (value, place)) in declared {
            if let Some((values, cell)) = self.values.as_ref().zip(cell)
                && let Some(output) = values.unlinked(value, cell)
            {
                self.desired.unlinked_outputs.push((cell.clone(), output));
                continue;
            }
            let suspended = cell.is_some_and(|cell| self.directory.is_active(cell.account) == Some(false));
            match self.values.as_ref().map(|values| values.resolve(key, value, cell)) {
                Some(Ok(value)) => drop(wanted.insert(key.clone(), value)),
                // Nothing is deployed to a suspended account, so its missing tag must not stop the others.
                Some(Err(_)) if suspended && varies_by_account(value) => {}
                Some(Err(problem)) => {
                    self.report(problem.at(place.clone()));
                    wanted.insert(key.clone(), Wanted::Previous);
                }
                None => {}
            }
        }
        wanted
    }

    fn add_cells(&mut self, selections: &[TargetSelection]) -> Result<(), Problem> {
        let spec = self.desired.spec.clone();
        let mut targets_of: BTreeMap<AccountId, Vec<usize>> = BTreeMap::new();
        for (index, selection) in selections.iter().enumerate() {
            selection.accounts.iter().for_each(|id| targets_of.entry(*id).or_default().push(index));
        }
        let varying = |varies: fn(&ValueSpec) -> bool| -> Vec<bool> {
            spec.targets.iter().map(|target| target.overrides.values().any(varies)).collect()
        };
        let (by_account, by_instance) = (varying(varies_by_account), varying(varies_by_instance));
        let mut known: BTreeMap<(Vec<usize>, Option<AccountId>), usize> = BTreeMap::new();
        let mut cells = Vec::new();
        for (account, targets) in targets_of {
            let mut by_cell: BTreeMap<Cell, Vec<usize>> = BTreeMap::new();
            for index in targets {
                let selected = spec.targets[index].cells_of(account, &self.directory.regions);
                selected.for_each(|cell| by_cell.entry(cell).or_default().push(index));
            }
            for (cell, targets) in by_cell {
                let ou = self.creating_ou(account, &cell.region, &spec.targets[targets[0]]);
                let mut intern =
                    |targets: &[usize]| self.intern_overrides(targets.iter().map(|index| &spec.targets[*index]), &cell);
                let overrides = if targets.iter().any(|index| by_instance[*index]) {
                    intern(&targets)
                } else {
                    let distinct = targets.iter().any(|index| by_account[*index]).then_some(account);
                    *known.entry((targets, distinct)).or_insert_with_key(|(targets, _)| intern(targets))
                };
                cells.push((cell, DesiredCell { overrides, ou }));
            }
            if cells.len() > MAX_CELLS {
                return Err(Problem::new(format!("the targets select more than {} instances", number(MAX_CELLS)))
                    .hint("check the lists of accounts and regions, or split the set"));
            }
        }
        self.desired.selected = cells.into_iter().collect();
        Ok(())
    }

    fn intern_overrides<'t>(&mut self, targets: impl Iterator<Item = &'t Target>, cell: &Cell) -> usize {
        let mut merged = BTreeMap::new();
        for target in targets {
            merged.extend(target.overrides.iter().map(|(key, value)| (key, (value, &target.place))));
        }
        let wanted = self.resolve_all(merged, Some(cell));
        *self.interned.entry(wanted).or_insert_with_key(|wanted| {
            self.desired.overrides.push(wanted.clone());
            self.desired.overrides.len() - 1
        })
    }

    /// A create arms the OU that it names, so it names the declared one, or else the narrowest.
    fn creating_ou(&mut self, account: AccountId, region: &Region, target: &Target) -> Option<OuId> {
        if self.desired.model != PermissionModel::ServiceManaged {
            return None;
        }
        let is_declared = |ou: &&OuId| {
            self.desired.selected_targets.contains_key(&OuTarget { ou: (*ou).clone(), region: region.clone() })
        };
        let ou =
            self.directory.ancestors(account).filter(is_declared).last().or(self.directory.parent(account)).cloned();
        if ou.is_none() && !self.desired.spec.is_absent() {
            self.report(not_in_organization(account).at(target.place.clone()));
        }
        ou
    }
}
