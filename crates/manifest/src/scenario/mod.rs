//! The file that `stackfleet sandbox load` takes. docs/guides/rehearsing.md describes it.

mod keys;
mod read;

use std::collections::BTreeMap;
use std::time::Duration;

use stackfleet_core::diagnostic::{Notice, Place};
use stackfleet_core::model::{AccountId, AccountRef, AlarmState, OuRef, Region, SetName, SsmKind};

pub use self::read::read;

/// Where a part is `None`, the sandbox keeps what it has.
#[derive(Default)]
pub struct Scenario {
    pub organization: Option<Vec<OuEntry>>,
    pub add_accounts: Vec<OuEntry>,
    pub failures: Option<Vec<FailureEntry>>,
    pub drift: Option<Vec<DriftEntry>>,
    pub alarms: Option<Vec<AlarmEntry>>,
    pub ssm: Vec<SsmEntry>,
    pub warnings: Vec<Notice>,
}

/// For what can be checked only against the sandbox.
pub struct Placed<T> {
    pub value: T,
    pub place: Option<Place>,
}

pub struct OuEntry {
    pub path: String,
    pub accounts: Vec<Placed<AccountEntry>>,
}

#[derive(Default)]
pub struct AccountEntry {
    pub name: String,
    pub id: Option<AccountId>,
    pub tags: Option<BTreeMap<String, String>>,
    /// In AWS's words, such as `SUSPENDED`.
    pub state: Option<String>,
    /// The opt-in regions that it has enabled.
    pub regions: Option<Vec<Region>>,
    pub is_management: bool,
    pub is_delegated_admin: bool,
}

/// An empty list stands for all.
pub struct Selection {
    pub stack_sets: Vec<SetName>,
    pub accounts: Vec<Placed<AccountRef>>,
    pub ous: Vec<Placed<OuRef>>,
    pub regions: Vec<Region>,
    pub place: Option<Place>,
}

pub struct FailureEntry {
    pub selection: Selection,
    pub reason: String,
    pub times: Option<u32>,
}

pub struct DriftEntry {
    pub selection: Selection,
    pub edit: Option<Placed<ResourceEdit>>,
}

pub struct ResourceEdit {
    pub resource: String,
    /// The property's path, and its new value unless it was removed. `None` if the resource was deleted.
    pub property: Option<(String, Option<String>)>,
}

pub struct AlarmEntry {
    pub selection: Selection,
    pub name: String,
    pub state: AlarmState,
    pub after: Option<Duration>,
}

pub struct SsmEntry {
    pub name: String,
    pub value: String,
    /// `None` for the one that it has, or String.
    pub kind: Option<SsmKind>,
    pub region: Option<Region>,
}
