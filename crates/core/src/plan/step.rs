//! The steps of a run, and which waits for which.

use std::fmt;

use serde::Serialize;
use serde::ser::SerializeMap;
use strum::Display;

use crate::model::SetName;

/// Every set's deletes come before any set's deployments.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Display)]
#[serde(rename_all = "snake_case")]
#[strum(serialize_all = "snake_case")]
pub enum Phase {
    Delete,
    Deploy,
}

#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum StepId {
    /// Puts the set's template into the bucket.
    Upload(SetName),
    /// The set's asset upload with this index.
    AssetUpload(SetName, usize),
    /// Every upload has succeeded.
    AllUploads,
    /// The set's operation with this index.
    Call(SetName, usize),
    /// The gate after the wave with this number.
    Gate(SetName, Phase, usize),
    /// The set is through the phase; after its deployments, that takes reading it again. If it did not go well, neither
    /// does a set that waits for this.
    End(SetName, Phase),
    /// Every set's deletes have ended, well or not.
    AllDeletes,
    /// Updates the ECS service with this index.
    Service(usize),
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Step {
    pub id: StepId,
    pub waits_for: Vec<StepId>,
}

impl StepId {
    pub fn set(&self) -> Option<&SetName> {
        match self {
            Self::Upload(set)
            | Self::AssetUpload(set, _)
            | Self::Call(set, _)
            | Self::Gate(set, ..)
            | Self::End(set, _) => Some(set),
            Self::AllUploads | Self::AllDeletes | Self::Service(_) => None,
        }
    }
}

impl fmt::Display for StepId {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Upload(set) => write!(f, "{set}/upload"),
            Self::AssetUpload(set, index) => write!(f, "{set}/asset_upload/{index}"),
            Self::AllUploads => f.write_str("all_uploads"),
            Self::Call(set, index) => write!(f, "{set}/call/{index}"),
            Self::Gate(set, phase, wave) => write!(f, "{set}/gate/{phase}/{wave}"),
            Self::End(set, phase) => write!(f, "{set}/end/{phase}"),
            Self::AllDeletes => f.write_str("all_deletes"),
            Self::Service(index) => write!(f, "ecs_service/{index}"),
        }
    }
}

impl Serialize for Step {
    /// The id's parts are given as fields too, so that no program need take the id apart.
    fn serialize<S: serde::Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        let (kind, phase, number) = match &self.id {
            StepId::Upload(_) => ("upload", None, None),
            StepId::AssetUpload(_, index) => ("asset_upload", None, Some(("index", index))),
            StepId::AllUploads => ("all_uploads", None, None),
            StepId::Call(_, index) => ("call", None, Some(("index", index))),
            StepId::Gate(_, phase, wave) => ("gate", Some(phase), Some(("wave", wave))),
            StepId::End(_, phase) => ("end", Some(phase), None),
            StepId::AllDeletes => ("all_deletes", None, None),
            StepId::Service(index) => ("ecs_service", None, Some(("index", index))),
        };
        let mut fields = serializer.serialize_map(None)?;
        fields.serialize_entry("id", &self.id.to_string())?;
        fields.serialize_entry("kind", kind)?;
        self.id.set().map(|set| fields.serialize_entry("stack_set", set)).transpose()?;
        phase.map(|phase| fields.serialize_entry("phase", phase)).transpose()?;
        number.map(|(name, number)| fields.serialize_entry(name, number)).transpose()?;
        fields.serialize_entry("waits_for", &Vec::from_iter(self.waits_for.iter().map(StepId::to_string)))?;
        fields.end()
    }
}
