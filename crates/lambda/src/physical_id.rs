//! What CloudFormation keeps for us: `v1|SET|ACCOUNT|REGION|ORIGIN`. A different id means a replacement, so an id must
//! come out the same in every release.

use std::fmt;

use stackfleet_core::diagnostic::Problem;
use stackfleet_core::model::{Cell, SetReference};

use crate::nonce::Nonce;

const VERSION: &str = "v1";

/// The answer to a Create that cannot have made anything.
pub const NOTHING: &str = "v1|none";

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct PhysicalId {
    pub set: SetReference,
    pub cell: Cell,
    pub origin: Origin,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Origin {
    Created,
    Adopted,
    /// The Create failed. The instance is the resource's only if the set has an operation with this nonce.
    Attempted(Nonce),
}

impl PhysicalId {
    /// `None` for an id that stands for no instance: [`NOTHING`], or one that CloudFormation made up.
    pub fn parse(text: &str) -> Result<Option<Self>, Problem> {
        let unreadable = || {
            Problem::new(format!("the physical id {text:?} cannot be read by this release"))
                .hint("deploy the release of stackfleet-lambda that made the resource, or a newer one")
        };
        let is_version = |field: &str| field.strip_prefix('v').is_some_and(|number| number.parse::<u32>().is_ok());
        match text.split('|').collect::<Vec<_>>()[..] {
            _ if text == NOTHING => Ok(None),
            [VERSION, set, account, region, origin] => {
                Self::from_fields(set, account, region, origin).map(Some).ok_or_else(unreadable)
            }
            [version, _, ..] if is_version(version) => Err(unreadable()),
            _ => Ok(None),
        }
    }

    fn from_fields(set: &str, account: &str, region: &str, origin: &str) -> Option<Self> {
        let origin = match origin {
            "created" => Origin::Created,
            "adopted" => Origin::Adopted,
            other => Origin::Attempted(Nonce(u64::from_str_radix(other.strip_prefix("attempted-")?, 16).ok()?)),
        };
        let cell = Cell { account: account.parse().ok()?, region: region.parse().ok()? };
        Some(Self { set: set.parse().ok()?, cell, origin })
    }
}

impl fmt::Display for PhysicalId {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{VERSION}|{}|{}|{}|", self.set, self.cell.account, self.cell.region)?;
        match self.origin {
            Origin::Created => f.write_str("created"),
            Origin::Adopted => f.write_str("adopted"),
            Origin::Attempted(nonce) => write!(f, "attempted-{:016x}", nonce.0),
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn ids_of_version_1_read_and_are_written_the_same() {
        let ids: Vec<_> = include_str!("../tests/fixtures/physical-ids-v1.txt").lines().collect();
        let read: Vec<_> = ids.iter().map(|id| PhysicalId::parse(id).unwrap()).collect();
        let origins: Vec<_> = read.iter().map(|id| id.as_ref().map(|id| id.origin)).collect();
        let attempted = Origin::Attempted(Nonce(0x00c0_ffee_0000_0001));
        assert_eq!(origins, [Some(Origin::Created), Some(Origin::Adopted), Some(attempted), None]);
        for (text, id) in ids.iter().zip(read) {
            assert_eq!(id.map_or(NOTHING.to_owned(), |id| id.to_string()), *text);
        }
    }

    #[test]
    fn a_foreign_id_is_nothing_and_a_later_version_is_refused() {
        assert_eq!(PhysicalId::parse("account-Logs-1A2B3C"), Ok(None));
        for id in ["v2|logs:1|012345678901|eu-west-1|created", "v1|logs:1|12|eu-west-1|created"] {
            assert!(PhysicalId::parse(id).is_err(), "{id}");
        }
    }
}
