//! The write calls that a plan comes down to. These hold hidden values, so they are never serialized.

use std::collections::{BTreeMap, BTreeSet};
use std::sync::Arc;

use super::document::AccountFilter;
use crate::model::{AccountId, AutoDeployment, OuId, PermissionModel, Region, Secret};

/// A call that starts an operation.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Call {
    /// Untargeted when `address` is `None`.
    UpdateSet {
        definition: DefinitionCall,
        address: Option<Address>,
    },
    /// UpdateStackSet with UsePreviousTemplate and no parameters, tags or targets.
    UpdateSetting {
        setting: Setting,
        access: Access,
    },
    CreateInstances {
        address: Address,
        overrides: Arguments,
    },
    /// `None` omits the list and so keeps the overrides; an empty list clears them.
    UpdateInstances {
        address: Address,
        overrides: Option<Arguments>,
    },
    DeleteInstances {
        address: Address,
        retain_stacks: bool,
    },
    DetectDrift,
}

/// CreateStackSet.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct NewSet {
    pub definition: DefinitionCall,
    pub managed_execution: Option<bool>,
    /// Present exactly when the set is service-managed.
    pub auto_deployment: Option<AutoDeploymentCall>,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct DefinitionCall {
    pub template: TemplateCall,
    pub description: Option<String>,
    /// Every parameter of the template.
    pub parameters: Arguments,
    /// `None` keeps the tags; an empty map must be sent as an empty list, which removes them.
    pub tags: Option<BTreeMap<String, String>>,
    /// Sent on create, and on an update that changes it.
    pub permission_model: Option<PermissionModel>,
    pub access: Access,
}

/// What every CreateStackSet and UpdateStackSet repeats. A role that is `None` is not sent.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Access {
    pub capabilities: BTreeSet<String>,
    pub administration_role_arn: Option<String>,
    pub execution_role_name: Option<String>,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum TemplateCall {
    Body(Arc<str>),
    Url(String),
    Previous,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Setting {
    ManagedExecution(bool),
    AutoDeployment(AutoDeploymentCall),
}

/// When not enabled, the other fields are not sent.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct AutoDeploymentCall {
    pub settings: AutoDeployment,
    /// `DependsOn`: set ARNs.
    pub after: BTreeSet<String>,
}

pub type Arguments = BTreeMap<String, Argument>;

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Argument {
    Value(Secret),
    /// UsePreviousValue.
    Previous,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Address {
    /// Top-level `Accounts`, for a self-managed set.
    Accounts { accounts: Vec<AccountId>, regions: Vec<Region> },
    /// `DeploymentTargets`. The filter is always sent; `accounts` is empty, and not sent, with the filter NONE.
    Ous { ous: Vec<OuId>, filter: AccountFilter, accounts: Vec<AccountId>, regions: Vec<Region> },
}
