//! Which cells a request names.

use std::collections::{BTreeMap, BTreeSet};

use super::model::{Cell, Region, StackSet};
use super::operation::{DeploymentTargets, Reach};
use super::schedule::Request;
use super::{exactly_one, instance_not_found};
use crate::InoperableTarget;
use crate::error::{ApiError, Result};
use crate::ids::{self, AccountId};
use crate::organization::OuId;
use crate::wire::Input;
use crate::world::World;

const MAX_OUS: usize = 50;

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Verb {
    Create,
    UpdateInstances,
    UpdateSet,
    Delete,
}

#[derive(Clone, Copy, PartialEq, Eq)]
enum Filter {
    None,
    Intersection,
    Difference,
    /// Also accounts without any OU.
    Union,
}

struct Selection {
    accounts: BTreeSet<AccountId>,
    ous: Vec<OuId>,
    filter: Filter,
}

impl Selection {
    fn admits(&self, account: AccountId, is_under_ous: bool) -> bool {
        match self.filter {
            Filter::None => is_under_ous,
            Filter::Intersection => is_under_ous && self.accounts.contains(&account),
            Filter::Difference => is_under_ous && !self.accounts.contains(&account),
            Filter::Union => is_under_ous || self.accounts.contains(&account),
        }
    }
}

impl StackSet {
    /// What an untargeted UpdateStackSet deploys.
    pub(super) fn operable_cells(&self) -> Reach {
        self.cells_where(|cell| !cell.is_inoperable())
    }

    pub(super) fn cells_where(&self, wanted: impl Fn(&Cell) -> bool) -> Reach {
        let accounts = |cells: &BTreeMap<AccountId, Cell>| {
            cells.iter().filter(|(_, cell)| wanted(cell)).map(|(account, cell)| (*account, cell.ou.clone())).collect()
        };
        self.cells.iter().map(|(region, cells)| (region.clone(), accounts(cells))).collect()
    }
}

impl World {
    pub(super) fn read_targets(&self, request: &Request, verb: Verb) -> Result<(Reach, Option<DeploymentTargets>)> {
        let set = &self.state.sets[request.set];
        let regions = read_regions(request, &self.added_regions)?;
        let selection = self.read_selection(request.input, set, verb)?;
        let mut reach = Reach::new();
        let new_cells = (verb == Verb::Create).then(|| self.accounts_to_create(&selection));
        for region in regions {
            let mut accounts = match &new_cells {
                Some(accounts) => accounts.clone(),
                None => self.existing_cells(set, &region, &selection, verb)?,
            };
            self.sort_out_inoperable(set, &region, &mut accounts, verb)?;
            reach.push((region, accounts));
        }
        let echo = request.input.child("DeploymentTargets").map(|targets| DeploymentTargets {
            accounts: targets.texts("Accounts").map(|ids| ids.into_iter().map(str::to_owned).collect()),
            accounts_url: targets.text("AccountsUrl").map(str::to_owned),
            organizational_unit_ids: Some(selection.ous).filter(|ous| !ous.is_empty()),
            account_filter_type: targets.text("AccountFilterType").map(str::to_owned),
        });
        Ok((reach, echo))
    }

    fn read_selection(&self, input: Input, set: &StackSet, verb: Verb) -> Result<Selection> {
        let is_top_level = input.list("Accounts").is_some_and(|accounts| !accounts.is_empty());
        let source = match (is_top_level, input.child("DeploymentTargets")) {
            (true, None) => input,
            (false, Some(targets)) => targets,
            _ => return Err(exactly_one("Accounts", "DeploymentTargets")),
        };
        let accounts = self.read_accounts(source)?;
        let ous: Vec<OuId> = source.texts("OrganizationalUnitIds").into_iter().flatten().map(OuId::from).collect();
        let filter = source.choice("AccountFilterType", &["NONE", "INTERSECTION", "DIFFERENCE", "UNION"])?;
        if !set.service_managed {
            if !ous.is_empty() || accounts.is_empty() {
                let message = "StackSets with SELF_MANAGED permission model can only have accounts as target";
                return Err(ApiError::validation(message));
            }
            return Ok(Selection { accounts, ous, filter: Filter::Union });
        }
        let is_update = matches!(verb, Verb::UpdateInstances | Verb::UpdateSet);
        if is_top_level || (ous.is_empty() && (!is_update || accounts.is_empty())) {
            let message = "StackSets with SERVICE_MANAGED permission model can only have OrganizationalUnit as target";
            return Err(ApiError::validation(message));
        }
        self.check_ous(set, &ous, verb)?;
        let filter = match (filter, accounts.is_empty()) {
            (Some("UNION"), _) if verb == Verb::Create => {
                return Err(ApiError::validation("AccountFilterType UNION is not supported for CreateStackInstances"));
            }
            (None, false) if verb == Verb::Create => {
                let message = "AccountFilterType must be specified with both Accounts and OrganizationalUnitIds";
                return Err(ApiError::validation(message));
            }
            (Some(filter @ ("INTERSECTION" | "DIFFERENCE")), true) => {
                return Err(ApiError::validation(format!(
                    "Accounts must be specified with AccountFilterType {filter}"
                )));
            }
            _ if ous.is_empty() => Filter::Union,
            (Some("NONE"), _) => Filter::None,
            (Some("INTERSECTION"), _) => Filter::Intersection,
            (Some("DIFFERENCE"), _) => Filter::Difference,
            _ => Filter::Union,
        };
        Ok(Selection { accounts, ous, filter })
    }

    fn read_accounts(&self, source: Input) -> Result<BTreeSet<AccountId>> {
        match (source.texts("Accounts").unwrap_or_default(), source.text("AccountsUrl")) {
            (inline, None) if inline.len() > self.quotas.inline_accounts => {
                let rule = format!("have length less than or equal to {}", self.quotas.inline_accounts);
                Err(ApiError::constraint("[...]", "accounts", &rule))
            }
            (inline, None) => inline.into_iter().map(AccountId::parse).collect(),
            (inline, Some(url)) if inline.is_empty() => {
                let text = self.state.s3.read_url("AccountsUrl", url)?;
                text.split([',', '\n']).map(str::trim).filter(|id| !id.is_empty()).map(AccountId::parse).collect()
            }
            _ => Err(exactly_one("Accounts", "AccountsURL")),
        }
    }

    fn check_ous(&self, set: &StackSet, ous: &[OuId], verb: Verb) -> Result<()> {
        if ous.len() > MAX_OUS {
            let rule = format!("have length less than or equal to {MAX_OUS}");
            return Err(ApiError::constraint("[...]", "deploymentTargets.organizationalUnitIds", &rule));
        }
        let organization = &self.state.organization;
        for ou in ous {
            let is_known = || {
                organization.lineage(ou).any(|id| set.targets.contains_key(id))
                    || set
                        .all_cells()
                        .any(|(.., cell)| cell.ou.as_ref().is_some_and(|id| organization.is_within(ou, id)))
            };
            if !organization.ous.contains_key(ou) && (verb == Verb::Create || !is_known()) {
                return Err(ApiError::validation(format!("Organizational unit {ou} not found in the organization")));
            }
            if matches!(verb, Verb::UpdateInstances | Verb::UpdateSet) && !is_known() {
                return Err(ApiError::validation(format!("Organizational unit {ou} not found in StackSet")));
            }
        }
        Ok(())
    }

    /// The nearest of the named OUs at or above `start`.
    fn named_ancestor<'a>(&'a self, start: Option<&'a OuId>, selection: &Selection) -> Option<&'a OuId> {
        self.state.organization.lineage(start?).find(|id| selection.ous.contains(id))
    }

    fn accounts_to_create(&self, selection: &Selection) -> BTreeMap<AccountId, Option<OuId>> {
        if selection.ous.is_empty() {
            return selection.accounts.iter().map(|account| (*account, None)).collect();
        }
        let organization = &self.state.organization;
        let members = organization.accounts.iter().filter(|(id, _)| **id != organization.management);
        let reached = members.filter_map(|(id, account)| {
            let named = self.named_ancestor(Some(&account.parent), selection)?;
            let reported = if self.behaviour.reports_direct_parent { &account.parent } else { named };
            selection.admits(*id, true).then(|| (*id, Some(reported.clone())))
        });
        reached.collect()
    }

    fn existing_cells(
        &self,
        set: &StackSet,
        region: &str,
        selection: &Selection,
        verb: Verb,
    ) -> Result<BTreeMap<AccountId, Option<OuId>>> {
        let is_admitted = |account: AccountId, cell: Option<&Cell>| {
            let reported = cell.and_then(|cell| cell.ou.as_ref());
            let reported = reported.filter(|_| self.behaviour.reported_ou_reaches_moved_account);
            let places = [self.state.organization.parent_of(account), reported];
            selection.admits(account, places.into_iter().any(|ou| self.named_ancestor(ou, selection).is_some()))
        };
        let names_cells = matches!(selection.filter, Filter::Intersection | Filter::Union);
        if names_cells && (verb != Verb::Delete || self.behaviour.refuses_delete_of_missing_cell) {
            let is_missing =
                |account: &&AccountId| set.cell(**account, region).is_none() && is_admitted(**account, None);
            if let Some(account) = selection.accounts.iter().find(is_missing) {
                return Err(instance_not_found(set, *account, region));
            }
        }
        let cells = set.cells.get(region).into_iter().flatten();
        let reached = cells.filter(|(account, cell)| is_admitted(**account, Some(cell)));
        Ok(reached.map(|(account, cell)| (*account, cell.ou.clone())).collect())
    }

    fn sort_out_inoperable(
        &self,
        set: &StackSet,
        region: &str,
        accounts: &mut BTreeMap<AccountId, Option<OuId>>,
        verb: Verb,
    ) -> Result<()> {
        let is_inoperable = |account: &AccountId| set.cell(*account, region).is_some_and(Cell::is_inoperable);
        match (verb, self.behaviour.inoperable_target) {
            (Verb::Delete, _) => {}
            (Verb::UpdateSet, _) | (_, InoperableTarget::Skipped) => accounts.retain(|id, _| !is_inoperable(id)),
            (_, InoperableTarget::Fails) => {}
            (_, InoperableTarget::RefusedWhole) => {
                if let Some(account) = accounts.keys().find(|account| is_inoperable(account)) {
                    let message = format!("Stack instance with [{}, {account}, {region}] is INOPERABLE", set.id);
                    return Err(ApiError::new("InvalidOperationException", message));
                }
            }
        }
        Ok(())
    }
}

fn read_regions(request: &Request, added: &BTreeSet<String>) -> Result<Vec<Region>> {
    let mut regions = Vec::<Region>::new();
    for name in request.input.texts("Regions").unwrap_or_default() {
        let exists = crate::regions::exists(name) || name == request.caller.region || added.contains(name);
        if !exists || ids::partition_of(name) != request.caller.partition() {
            return Err(ApiError::validation(format!("Region {name} is not supported")));
        }
        if !regions.iter().any(|region| &**region == name) {
            regions.push(name.into());
        }
    }
    if regions.is_empty() {
        return Err(ApiError::constraint("[]", "regions", "have length greater than or equal to 1"));
    }
    Ok(regions)
}
