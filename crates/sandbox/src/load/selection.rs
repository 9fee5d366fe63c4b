//! Finds the accounts that a scenario names.

use std::collections::BTreeSet;

use stackfleet_core::diagnostic::{Problem, some_of};
use stackfleet_core::model::{AccountRef, OuRef};
use stackfleet_manifest::scenario::{Placed, Selection};
use stackfleet_sim::{AccountSnapshot, Places, Simulator};

pub struct Selector<'a> {
    sandbox: &'a Simulator,
    accounts: Vec<AccountSnapshot>,
    pub problems: Vec<Problem>,
}

impl<'a> Selector<'a> {
    pub fn new(sandbox: &'a Simulator) -> Self {
        Self { sandbox, accounts: sandbox.accounts(), problems: Vec::new() }
    }

    /// A set need not exist yet, and an id need not be in the organization.
    pub fn places(&mut self, selection: &Selection) -> Places {
        let named = selection.accounts.iter().map(|Placed { value, place }| (self.account(value), place));
        let members = selection.ous.iter().map(|Placed { value, place }| (self.members(value), place));
        let mut accounts = BTreeSet::new();
        for (found, place) in Vec::from_iter(named.chain(members)) {
            match found {
                Ok(ids) => accounts.extend(ids),
                Err(problem) => self.problems.push(problem.at(place.clone())),
            }
        }
        Places {
            sets: selection.stack_sets.iter().map(ToString::to_string).collect(),
            accounts,
            regions: selection.regions.iter().map(ToString::to_string).collect(),
        }
    }

    fn account(&self, account: &AccountRef) -> Result<Vec<String>, Problem> {
        let name = match account {
            AccountRef::Id(id) => return Ok(vec![id.to_string()]),
            AccountRef::Name(name) => name,
        };
        let ids = Vec::from_iter(self.accounts.iter().filter(|it| it.name == *name).map(|it| it.id.clone()));
        match ids.len() {
            1 => Ok(ids),
            0 => Err(Problem::new(format!("no account in the sandbox is named {name:?}"))
                .hint(format!("it has {}", some_of(self.accounts.iter().map(|account| &account.name))))),
            _ => Err(Problem::new(format!("several accounts are named {name:?}"))
                .hint(format!("write the id of the one that you mean: {}", some_of(ids)))),
        }
    }

    fn members(&self, ou: &OuRef) -> Result<Vec<String>, Problem> {
        let ids = self.sandbox.accounts_within(&ou.to_string());
        if ids.is_empty() {
            return Err(Problem::new(format!("the sandbox has no account in {ou}")).hint("check the OU's path"));
        }
        Ok(ids)
    }
}
