//! The fields of a set's definition, and the calls that change them.

use serde::{Deserialize, Serialize};
use strum::Display;

/// Displayed as its manifest key.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize, Display)]
#[serde(try_from = "String", into = "String")]
#[strum(serialize_all = "snake_case")]
pub enum Field {
    Template,
    #[strum(to_string = "parameters.{0}")]
    Parameter(String),
    #[strum(to_string = "tags.{0}")]
    Tag(String),
    Description,
    Capabilities,
    AdministrationRoleArn,
    ExecutionRoleName,
    ManagedExecution,
    #[strum(to_string = "auto_deployment.enabled")]
    AutoDeploymentEnabled,
    #[strum(to_string = "auto_deployment.retain_stacks_on_account_removal")]
    AutoDeploymentRetainsStacks,
    #[strum(to_string = "auto_deployment.depends_on")]
    AutoDeploymentOrder,
}

/// What one call does to the set itself.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum SetChange {
    Creation,
    Deletion,
    Definition,
    ManagedExecution,
    AutoDeployment,
}

impl Field {
    pub fn changed_by(&self) -> SetChange {
        match self {
            Self::ManagedExecution => SetChange::ManagedExecution,
            Self::AutoDeploymentEnabled | Self::AutoDeploymentRetainsStacks | Self::AutoDeploymentOrder => {
                SetChange::AutoDeployment
            }
            _ => SetChange::Definition,
        }
    }

    /// Whether AWS marks as OUTDATED the cells that a change of this field has not reached.
    pub fn is_tracked(&self) -> bool {
        matches!(self, Self::Template | Self::Parameter(_))
    }
}

impl From<Field> for String {
    fn from(field: Field) -> Self {
        field.to_string()
    }
}

impl TryFrom<String> for Field {
    type Error = String;

    fn try_from(text: String) -> Result<Self, String> {
        let key = || text.split_once('.').map_or("", |(_, key)| key).to_owned();
        let all = [
            Self::Template,
            Self::Parameter(key()),
            Self::Tag(key()),
            Self::Description,
            Self::Capabilities,
            Self::AdministrationRoleArn,
            Self::ExecutionRoleName,
            Self::ManagedExecution,
            Self::AutoDeploymentEnabled,
            Self::AutoDeploymentRetainsStacks,
            Self::AutoDeploymentOrder,
        ];
        all.into_iter().find(|field| field.to_string() == text).ok_or(format!("{text:?} is not a field of a set"))
    }
}
