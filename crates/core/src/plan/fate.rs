//! What becomes of a set and its cells, and why.

use serde::{Deserialize, Serialize};

use crate::model::{Cell, Rectangle};

/// `Update` whenever anything is written to a set that stays.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum SetAction {
    Create,
    Update,
    Delete,
    None,
}

/// Cells with one fate.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct CellGroup {
    pub action: CellAction,
    pub cause: Cause,
    pub count: usize,
    pub rectangles: Vec<Rectangle>,
}

impl CellGroup {
    pub fn cells(&self) -> impl Iterator<Item = Cell> {
        self.rectangles.iter().flat_map(Rectangle::cells)
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum CellAction {
    Create,
    Update,
    Delete,
    None,
}

/// Why a cell is touched, or left alone.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Cause {
    Missing,
    NeverDeployed,
    DefinitionChanged,
    OverridesChanged,
    KnownAfterApply,
    HiddenValueResent,
    Failed,
    Outdated,
    Redeploy,
    Undeclared,
    Detached,
    InSync,
    Held,
    Suspended,
    Inoperable,
    RegionDisabled,
    AwaitingDefinition,
    NotApproved,
}

impl Cause {
    /// Whether AWS cannot deploy to the cell.
    pub fn is_stuck(self) -> bool {
        matches!(self, Self::Suspended | Self::Inoperable | Self::RegionDisabled)
    }

    /// Reads well after a number of cells and a colon.
    pub fn describe(self) -> &'static str {
        match self {
            Self::Missing => "declared but missing",
            Self::NeverDeployed => "an earlier create did not finish",
            Self::DefinitionChanged => "the definition changed",
            Self::OverridesChanged => "overrides differ",
            Self::KnownAfterApply => "an override is known after apply",
            Self::HiddenValueResent => "a hidden override is sent again",
            Self::Failed => "the last deployment failed",
            Self::Outdated => "not yet on the set's definition",
            Self::Redeploy => "redeployed on request",
            Self::Undeclared => "no longer declared",
            Self::Detached => "stuck, so detached with the stack retained",
            Self::InSync => "as declared",
            Self::Held => "held",
            Self::Suspended => "the account is suspended or closed",
            Self::Inoperable => "INOPERABLE",
            Self::RegionDisabled => "the region is not enabled",
            Self::AwaitingDefinition => "waiting for the definition's owner",
            Self::NotApproved => "not in the approved plan",
        }
    }
}
