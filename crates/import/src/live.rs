//! What an import has read, and how much of it the manifest takes over.

use std::collections::BTreeSet;

use stackfleet_core::model::{
    AccountId, CallAs, Cell, Directory, ObservedCell, ObservedSet, OuId, Placement, Region, ServiceId, SetName,
};

/// What was read from AWS.
pub struct Live {
    pub region: Region,
    pub account: AccountId,
    pub call_as: CallAs,
    pub template_bucket: Option<String>,
    /// Empty if the organization could not be read; accounts are then listed by id.
    pub directory: Directory,
    pub sets: Vec<LiveSet>,
    pub services: Vec<(ServiceId, Placement)>,
}

pub struct LiveSet {
    pub name: SetName,
    /// With every cell's overrides read.
    pub observed: ObservedSet,
    pub share: Share,
}

impl LiveSet {
    pub fn is_hidden(&self, key: &str) -> bool {
        let parameter = self.observed.template.as_ref().and_then(|template| template.parameters().get(key));
        self.share.sensitive.contains(key) || parameter.is_some_and(|parameter| parameter.no_echo)
    }

    /// AWS may still report a value for a parameter that the template has lost.
    pub fn takes(&self, key: &str) -> bool {
        self.observed.template.as_ref().is_none_or(|template| template.parameters().contains_key(key))
    }

    /// One cell's overrides, with no value for a hidden one.
    pub(crate) fn overrides_in<'a>(&self, state: &'a ObservedCell) -> impl Iterator<Item = (&'a str, Option<&'a str>)> {
        let overrides = state.overrides.as_deref().into_iter().flatten().filter(|(key, _)| self.takes(key));
        overrides.map(|(key, value)| (key.as_str(), value.as_deref().filter(|_| !self.is_hidden(key))))
    }

    /// The same for each of these cells.
    pub(crate) fn overrides_of<'a>(
        &self,
        states: &[(&'a Cell, &'a ObservedCell)],
    ) -> Vec<(&'a Cell, &'a str, Option<&'a str>)> {
        let mut values = Vec::new();
        for (cell, state) in states {
            values.extend(self.overrides_in(state).map(|(key, value)| (*cell, key, value)));
        }
        values
    }
}

/// How much of a set the manifest takes over. The default is all of it.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Share {
    pub leaves_definition: bool,
    /// `None` is every cell.
    pub part: Option<Part>,
    /// Parameters that AWS shows, but that are kept out of the manifest like hidden ones.
    pub sensitive: BTreeSet<String>,
}

#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Part {
    pub accounts: BTreeSet<AccountId>,
    /// The OUs that the manifest may name, with those below them.
    pub ous: BTreeSet<OuId>,
}

/// The name within the ARN of an ECS cluster or service.
pub fn short_name(name_or_arn: &str) -> &str {
    name_or_arn.rsplit('/').next().unwrap_or(name_or_arn)
}
