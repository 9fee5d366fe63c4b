//! What a resource has declared before, and so may delete. It is kept in the state's private data.
//!
//! The format is stored: for any change, raise the version and go on reading the old ones. Version 2 added `spared` and
//! `home`.

use std::collections::BTreeSet;

use serde::{Deserialize, Serialize};
use stackfleet_core::diagnostic::{Problem, Problems};
use stackfleet_core::model::{
    AccountRef, Cell, DeleteScope, ObservedDefinition, OuRef, OuTarget, Rectangle, Region, Target, partition,
};
use stackfleet_core::plan::{Consent, Plan, guard_refusals};

use super::arguments::{Arguments, hidden};
use super::summaries::StackDigests;
use super::targets::DeclaredTargets;
use crate::deletes::Refreshed;
use crate::home::Home;
use crate::plugin::{Object, Value};
use crate::private;
use crate::whereabouts::is_another_set;

const FORMAT_VERSION: u32 = 2;
const VERSION_KEY: &str = "stackfleet_scope";

#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Scope {
    /// One after a successful apply; each update that fails adds its own.
    pub selections: Vec<DeclaredTargets>,
    /// The resource's cells at the last reading. Some may since have left the OUs that selected them.
    pub cells: BTreeSet<Cell>,
    /// A new hidden value has not reached every cell, and no reading could show that.
    pub resend_hidden: bool,
    /// Those of `cells` that another resource declares. Each refresh finds them anew.
    pub spared: BTreeSet<Cell>,
    /// OU targets that another resource of this apply declares. They are not stored.
    pub spared_targets: BTreeSet<OuTarget>,
    /// `None` in version 1, until a refresh finds the set.
    pub home: Option<Home>,
    /// In place of `stack_ids`, under `short_plan`.
    pub stacks: StackDigests,
}

/// Empty while it is not known.
pub fn set_id(resource: &Value) -> &str {
    resource.get("stack_set_id").as_str().unwrap_or_default()
}

/// Whether the set that the resource was applied to has gone, and `found` only has its name. None of the cells of `found`
/// is then the resource's to delete.
pub fn is_of_another_set(resource: &Object, found: &ObservedDefinition) -> bool {
    !resource.private.is_empty() && is_another_set(set_id(&resource.value), found)
}

#[derive(Serialize, Deserialize)]
struct Stored {
    stackfleet_scope: u32,
    selections: Vec<DeclaredTargets>,
    cells: Vec<Rectangle>,
    resend_hidden: bool,
    #[serde(default)]
    spared: Vec<Rectangle>,
    #[serde(default)]
    home: Option<Home>,
    /// In the order of `cells`.
    #[serde(default, skip_serializing_if = "String::is_empty")]
    stacks: String,
}

impl Scope {
    /// `None` until an apply has taken cells over: for a new resource, and after an import or a move.
    pub fn of(resource: &Object) -> Result<Option<Self>, Problem> {
        let Some(stored) = private::read(resource, VERSION_KEY, FORMAT_VERSION)? else { return Ok(None) };
        let Stored { selections, cells, resend_hidden, spared, home, stacks, .. } = stored;
        let [cells, spared] = [cells, spared].map(|all| all.iter().flat_map(Rectangle::cells).collect());
        let stacks = StackDigests::decode(&stacks, &cells);
        Ok(Some(Self { selections, cells, resend_hidden, spared, spared_targets: BTreeSet::new(), home, stacks }))
    }

    pub fn to_private(&self) -> Vec<u8> {
        let stored = Stored {
            stackfleet_scope: FORMAT_VERSION,
            selections: self.selections.clone(),
            cells: partition(&self.cells),
            resend_hidden: self.resend_hidden,
            spared: partition(&self.spared),
            home: self.home.clone(),
            stacks: self.stacks.encode(&self.cells),
        };
        serde_json::json!(stored).to_string().into_bytes()
    }

    pub fn add(&mut self, selection: DeclaredTargets) {
        if !self.selections.contains(&selection) {
            self.selections.push(selection);
        }
    }

    /// AWS hides a NoEcho value, so only the state shows that it has changed. A state that was imported or moved does
    /// not: it never held the value.
    pub fn noting_new_secrets(mut self, before: &Value, after: &Value, definition: &ObservedDefinition) -> Self {
        let has_changed = |key: &String, text: &str| before.get("parameter_overrides").get(key).as_str() != Some(text);
        let was_applied = !self.selections.is_empty();
        self.resend_hidden |= was_applied && hidden(after, definition).any(|(key, text)| has_changed(key, text));
        self
    }

    pub fn deletable(&self) -> BTreeSet<Cell> {
        &self.cells - &self.spared
    }

    pub fn refreshed(&self) -> Refreshed<'_> {
        Refreshed { cells: &self.cells, deletable: self.deletable() }
    }

    /// Refuses a mass delete that no edit of the configuration asks for, such as from an account list that was cut short
    /// or an OU that was emptied, unless `max_deletes` allows it.
    pub fn guard(&self, plan: &Plan, arguments: &Arguments) -> Result<(), Problems> {
        let is_edited =
            arguments.accounts_url.is_none() && self.selections != std::slice::from_ref(&arguments.selection);
        let consent = match arguments.operations.max_deletes {
            None if is_edited => Consent::ANY_DELETE,
            max_deletes => Consent { allow_delete: true, max_deletes },
        };
        Problems::check(guard_refusals(plan, consent).iter().map(Problem::from).collect())
    }

    pub fn delete_scope(&self) -> DeleteScope {
        let mut targets = Vec::new();
        for selection in &self.selections {
            if self.spared.is_empty() && self.spared_targets.is_empty() {
                targets.push(selection.target());
            } else {
                targets.extend(selection.regions.iter().map(|region| self.unspared(selection, region)));
            }
        }
        DeleteScope::Listed { targets, cells: self.deletable() }
    }

    /// One region of a selection, less what is spared there.
    fn unspared(&self, selection: &DeclaredTargets, region: &Region) -> Target {
        let mut target = Target { regions: vec![region.clone()], ..selection.target() };
        let spared = self.spared.iter().filter(|cell| cell.region == *region);
        target.exclude_accounts.extend(spared.map(|cell| AccountRef::Id(cell.account)));
        for spared in self.spared_targets.iter().filter(|spared| spared.region == *region) {
            target.ous.retain(|ou| *ou != OuRef::Id(spared.ou.clone()));
        }
        target
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn stored(private: &[u8]) -> Object {
        Object { value: Value::object([("id", Value::text("logs"))]), private: private.to_vec() }
    }

    #[test]
    fn a_scope_is_read_back_unless_its_resource_was_replaced() {
        let cell = Cell::new("012345678901".parse().unwrap(), &"eu-west-1".parse().unwrap());
        let scope = Scope {
            selections: vec![DeclaredTargets::default()],
            cells: [cell.clone()].into(),
            resend_hidden: true,
            home: Some(Home { region: cell.region.clone(), account: cell.account, owner: cell.account }),
            spared: [cell].into(),
            ..Scope::default()
        };
        assert_eq!(Scope::of(&stored(&scope.to_private())).unwrap(), Some(scope.clone()));
        assert_eq!(Scope::of(&Object { value: Value::Null, private: scope.to_private() }).unwrap(), None);
    }

    #[test]
    fn another_providers_private_data_gives_no_scope() {
        for private in ["", "null", r#"{"schema_version":"0"}"#] {
            assert_eq!(Scope::of(&stored(private.as_bytes())).unwrap(), None);
        }
    }

    #[test]
    fn a_newer_or_damaged_scope_is_an_error() {
        assert!(Scope::of(&stored(br#"{"stackfleet_scope":3}"#)).unwrap_err().message.contains("version 3"));
        assert!(Scope::of(&stored(br#"{"stackfleet_scope":1}"#)).unwrap_err().message.contains("damaged"));
    }
}
