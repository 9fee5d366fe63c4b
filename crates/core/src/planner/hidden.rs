//! What can be said of values that cannot be read back.

use std::collections::BTreeSet;

use crate::resolve::HiddenValue;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Rotation {
    /// The declared version is higher than the recorded one.
    Due,
    Current,
    Unversioned,
    /// Nothing shows which version AWS holds, so the value is due.
    Unrecorded,
    /// The declared version is lower, as on a stale branch.
    Behind,
}

impl Rotation {
    pub fn is_due(self) -> bool {
        matches!(self, Self::Due | Self::Unrecorded)
    }
}

pub(super) fn rotation(hidden: &HiddenValue, recorded: Option<u32>) -> Rotation {
    match (hidden.version, recorded.or(hidden.deployed_version)) {
        (None, _) => Rotation::Unversioned,
        (Some(_), None) => Rotation::Unrecorded,
        (Some(declared), Some(recorded)) if declared > recorded => Rotation::Due,
        (Some(declared), Some(recorded)) if declared < recorded => Rotation::Behind,
        _ => Rotation::Current,
    }
}

/// The keys of hidden values that the plan must say something about.
#[derive(Clone, Debug, Default)]
pub(super) struct UncomparedSecrets {
    pub unversioned: BTreeSet<String>,
    pub unrecorded: BTreeSet<String>,
    pub behind: BTreeSet<String>,
    pub reset_to_default: BTreeSet<String>,
    pub undeclared: BTreeSet<String>,
}

impl UncomparedSecrets {
    pub fn add(&mut self, key: &str, rotation: Rotation) {
        let keys = match rotation {
            Rotation::Unversioned => &mut self.unversioned,
            Rotation::Unrecorded => &mut self.unrecorded,
            Rotation::Behind => &mut self.behind,
            Rotation::Due | Rotation::Current => return,
        };
        keys.insert(key.to_owned());
    }
}
