//! What the `stackfleet_stack_set` resources have said of each set so far in this process.
//!
//! A create takes over a set that exists. So when a resource is renamed with no `moved` block, or is replaced with
//! `create_before_destroy`, the old one's destroy would delete the very set that the new one has just taken over.

use std::collections::BTreeMap;
use std::sync::{Mutex, PoisonError};

use stackfleet_core::model::{Region, SetName};

#[derive(Default)]
pub struct Owners(Mutex<BTreeMap<(Region, SetName), Said>>);

#[derive(Clone, Copy, Default)]
pub struct Said {
    /// Some resource has the set in the state.
    pub is_in_state: bool,
    /// Some resource of the configuration declares it.
    pub is_declared: bool,
    /// That resource has a change.
    pub is_changing: bool,
    /// Some resource's plan deletes it.
    pub is_doomed: bool,
}

impl Owners {
    /// Gives all that is said by now.
    pub fn note(&self, region: &Region, set: &SetName, say: impl FnOnce(&mut Said)) -> Said {
        let mut all = self.0.lock().unwrap_or_else(PoisonError::into_inner);
        let said = all.entry((region.clone(), set.clone())).or_default();
        say(said);
        *said
    }
}
