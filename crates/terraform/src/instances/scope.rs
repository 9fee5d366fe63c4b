//! What a resource has declared before, and so may delete. It is kept in the state's private data.
//!
//! The format is stored: for any change, raise the version and go on reading the old ones. Version 2 added `spared` and
//! `home`.

use std::collections::BTreeSet;

use serde::{Deserialize, Serialize};
use stackfleet_core::diagnostic::Problem;
use stackfleet_core::model::{
    AccountRef, Cell, DeleteScope, ObservedDefinition, OuRef, OuTarget, Rectangle, Region, SetReference, Target,
    partition,
};

use super::arguments::hidden;
use super::targets::DeclaredTargets;
use crate::home::Home;
use crate::plugin::{Object, Value};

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
}

/// Empty while it is not known.
pub fn set_id(resource: &Value) -> &str {
    resource.get("stack_set_id").as_str().unwrap_or_default()
}

/// Whether the set that the resource was applied to has gone, and `found` only has its name. None of the cells of `found`
/// is then the resource's to delete.
pub fn is_of_another_set(resource: &Object, found: &ObservedDefinition) -> bool {
    let applied_to = resource.value.get("stack_set_id").as_str().and_then(|id| id.parse::<SetReference>().ok());
    !resource.private.is_empty() && applied_to.is_some_and(|set| !set.matches(&found.id))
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
}

impl Scope {
    /// `None` until an apply has taken cells over: for a new resource, and after an import or a move.
    pub fn of(resource: &Object) -> Result<Option<Self>, Problem> {
        // The create of a replacement is handed the private data of the resource that it replaces.
        if resource.value.is_null() || resource.private.is_empty() {
            return Ok(None);
        }
        let damaged = |error: serde_json::Error| {
            Problem::new(format!("the resource's private data in the state is damaged: {error}"))
                .hint("remove the resource from the state and import it; that changes no stack")
        };
        let json: serde_json::Value = serde_json::from_slice(&resource.private).map_err(damaged)?;
        match json.get(VERSION_KEY) {
            // Left by the provider that the resource was moved from.
            None => return Ok(None),
            Some(version) if (1..=FORMAT_VERSION).any(|known| *version == known) => {}
            Some(version) => {
                let problem =
                    Problem::new(format!("the state has scope version {version}, which this release cannot read"));
                return Err(problem.hint("use the release of the provider that wrote it, or a later one"));
            }
        }
        let Stored { selections, cells, resend_hidden, spared, home, .. } =
            serde_json::from_value(json).map_err(damaged)?;
        let [cells, spared] = [cells, spared].map(|all| all.iter().flat_map(Rectangle::cells).collect());
        Ok(Some(Self { selections, cells, resend_hidden, spared, spared_targets: BTreeSet::new(), home }))
    }

    pub fn to_private(&self) -> Vec<u8> {
        let stored = Stored {
            stackfleet_scope: FORMAT_VERSION,
            selections: self.selections.clone(),
            cells: partition(&self.cells),
            resend_hidden: self.resend_hidden,
            spared: partition(&self.spared),
            home: self.home.clone(),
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
            spared_targets: BTreeSet::new(),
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
