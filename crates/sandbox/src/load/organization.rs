//! Gives the sandbox a scenario's OUs and accounts.

use std::collections::{BTreeMap, BTreeSet};

use stackfleet_core::diagnostic::{Problem, Problems};
use stackfleet_core::model::Region;
use stackfleet_manifest::scenario::{AccountEntry, OuEntry, Placed};
use stackfleet_sim::{AccountSnapshot, ApiError, Simulator};

use crate::translate::{by_aws_name, refused};

/// An account of the file, with its OU's path.
type Member<'a> = (&'a str, &'a Placed<AccountEntry>);

/// With `replaces`, what the file does not list goes, apart from the management account.
pub fn shape(sandbox: &Simulator, ous: &[&OuEntry], replaces: bool) -> Result<(), Problems> {
    let members = Vec::from_iter(ous.iter().flat_map(|ou| ou.accounts.iter().map(|account| (&*ou.path, account))));
    let present = sandbox.accounts();
    let mut ids = known_ids(&members, &present)?;
    let present = BTreeMap::from_iter(present.iter().map(|account| (&account.id, account)));
    let kept_ous = ous.iter().map(|ou| sandbox.add_ou(&ou.path)).collect::<Result<_, _>>().map_err(refused)?;
    // Those with an id come first, so that a made-up id is none of theirs.
    let mut order = Vec::from_iter(0..members.len());
    order.sort_by_key(|index| ids[*index].is_none());
    for index in order {
        let (path, entry) = members[index];
        let id = ids[index].get_or_insert_with(|| sandbox.free_account_id());
        place(sandbox, id, path, &entry.value, present.get(id).copied())
            .map_err(|error| refused(error).at(entry.place.clone()))?;
    }
    if replaces {
        let kept = BTreeSet::from_iter(ids.into_iter().flatten().chain([sandbox.management_account()]));
        present
            .keys()
            .filter(|id| !kept.contains(**id))
            .try_for_each(|id| sandbox.remove_account(id))
            .map_err(refused)?;
        sandbox.settle();
        sandbox.remove_empty_ous_except(&kept_ous);
    }
    Ok(())
}

/// An account with no id is the present one of its name, so that loading a file again changes nothing.
fn known_ids(members: &[Member], present: &[AccountSnapshot]) -> Result<Vec<Option<String>>, Problems> {
    let mut by_name = BTreeMap::<&str, Vec<&str>>::new();
    present.iter().for_each(|account| by_name.entry(&account.name).or_default().push(&account.id));
    let (mut ids, mut problems, mut seen, mut has_management) = (Vec::new(), Vec::new(), BTreeSet::new(), false);
    for (_, Placed { value: account, place }) in members {
        let mut fault = |message: String, hint| problems.push(Problem::new(message).hint(hint).at(place.clone()));
        let namesakes = by_name.get(&*account.name).map_or(&[][..], Vec::as_slice);
        if account.id.is_none() && namesakes.len() > 1 {
            fault(
                format!("the sandbox has several accounts named {:?}", account.name),
                "add the id of the one that you mean",
            );
        }
        let id = account.id.map(|id| id.to_string()).or(namesakes.first().map(|id| (*id).to_owned()));
        if !seen.insert(id.clone().ok_or(&account.name)) {
            let which = id.clone().unwrap_or_else(|| format!("{:?}", account.name));
            fault(format!("the account {which} is listed twice"), "remove one, or give each its own id");
        }
        if account.is_management && std::mem::replace(&mut has_management, true) {
            fault("another account is the management account".to_owned(), "keep `management: true` on one");
        }
        ids.push(id);
    }
    Problems::check(problems).map(|()| ids)
}

fn place(
    sandbox: &Simulator,
    id: &str,
    path: &str,
    account: &AccountEntry,
    present: Option<&AccountSnapshot>,
) -> Result<(), ApiError> {
    // Before it joins, since nothing is deployed to the management account automatically.
    if account.is_management {
        sandbox.set_management_account(id)?;
    }
    match present {
        None => sandbox.add_account(id, &account.name, path)?,
        Some(present) if present.parent_path != path => sandbox.move_account(id, path)?,
        Some(_) => {}
    }
    if account.name != id {
        sandbox.rename_account(id, &account.name)?;
    }
    if let Some(tags) = &account.tags {
        sandbox.set_account_tags(id, tags.clone())?;
    }
    if let Some(state) = account.state.as_ref().and_then(by_aws_name) {
        sandbox.set_account_state(id, state)?;
    }
    if let Some(regions) = &account.regions {
        sandbox.set_enabled_regions(id, &Vec::from_iter(regions.iter().map(Region::as_str)))?;
    }
    if account.is_delegated_admin { sandbox.add_delegated_administrator(id) } else { Ok(()) }
}
