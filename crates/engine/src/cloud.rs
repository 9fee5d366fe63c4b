//! What the engine asks of AWS.
//!
//! An implementation pages to the end, keeps to AWS's rate limits, and retries throttling and passing faults with
//! backoff. It returns a whole answer or an error, never a part. It decides nothing.

use std::collections::{BTreeMap, BTreeSet};
use std::path::Path;
use std::sync::Arc;

use async_trait::async_trait;
use stackfleet_core::model::{
    Account, AccountId, AlarmState, CallAs, Cell, CloudError, Detail, Identity, ObservedCell, ObservedDefinition,
    ObservedService, OperationSummary, Organization, OuId, OuTarget, Preferences, Region, ResourceDrift, ServiceId,
    SetName, SsmParameter, StackEvent, Values,
};
use stackfleet_core::plan::{Call, NewSet, ServicePlan};
use stackfleet_core::reading::CellFilter;
use stackfleet_core::rollout::AlarmQuery;

pub type CloudResult<T> = Result<T, CloudError>;

/// One cell's result in an operation.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct CellResult {
    pub cell: Cell,
    pub status: Detail,
    pub reason: Option<String>,
}

/// An object in a bucket that must be in this region.
#[derive(Clone, Copy, Debug)]
pub struct AssetAddress<'a> {
    pub region: &'a Region,
    pub bucket: &'a str,
    pub key: &'a str,
}

/// A resource type as the registry describes it.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct TypeSchema {
    pub schema: String,
    pub immutable: bool,
}

/// All of AWS, from one administrator account and region.
pub trait Cloud: StackSets + Organizations + Services + Alarms + Sources + Assets + Support {}

impl<T: StackSets + Organizations + Services + Alarms + Sources + Assets + Support> Cloud for T {}

pub type SharedCloud = Arc<dyn Cloud>;

/// Every call carries the connection's `call_as`. `set` is a name or an id.
#[async_trait]
pub trait StackSets: Send + Sync {
    async fn list_sets(&self) -> CloudResult<Vec<SetName>>;

    /// `None` for StackSetNotFound and for a DELETED set, and for no other error.
    async fn describe_set(&self, set: &str) -> CloudResult<Option<ObservedDefinition>>;

    /// Leaves each cell's `overrides` unread. Equal regions, OUs and operation ids should share one allocation.
    async fn list_cells(&self, set: &str, filter: &CellFilter) -> CloudResult<Vec<(Cell, ObservedCell)>>;

    /// The cell and its overrides, a masked value as `None`. `None` if there is no such cell.
    async fn describe_cell(&self, set: &str, cell: &Cell) -> CloudResult<Option<(ObservedCell, Values)>>;

    async fn list_armed(&self, set: &str) -> CloudResult<Vec<OuTarget>>;

    /// Newest first. Paging may stop once `at_least` are read, if AWS lists them newest first.
    async fn list_operations(&self, set: &str, at_least: usize) -> CloudResult<Vec<OperationSummary>>;

    /// `None` if AWS knows no such operation.
    async fn describe_operation(&self, set: &str, operation_id: &str) -> CloudResult<Option<OperationSummary>>;

    /// All results, or only those that are `Running` or `Failed`.
    async fn list_results(&self, set: &str, operation_id: &str, only: Option<Detail>) -> CloudResult<Vec<CellResult>>;

    /// The resources that this drift detection found changed or deleted in the cell's stack.
    async fn list_resource_drifts(&self, set: &str, operation_id: &str, cell: &Cell)
    -> CloudResult<Vec<ResourceDrift>>;

    /// Gives the new set's id. `token` is the ClientRequestToken.
    async fn create_set(&self, name: &SetName, set: &NewSet, token: &str) -> CloudResult<String>;

    async fn delete_set(&self, set: &str) -> CloudResult<()>;

    /// Sends the call under `operation_id`, the same on every retry, and gives the id that AWS answers with.
    /// `preferences` are sent exactly as given.
    async fn start(&self, set: &str, operation_id: &str, call: &Call, preferences: &Preferences)
    -> CloudResult<String>;

    async fn stop(&self, set: &str, operation_id: &str) -> CloudResult<()>;
}

/// Accounts come with `parent` and `tags` unread.
#[async_trait]
pub trait Organizations: Send + Sync {
    async fn organization(&self) -> CloudResult<Organization>;

    async fn root(&self) -> CloudResult<OuId>;

    /// The OUs directly in `parent`, with their names.
    async fn child_ous(&self, parent: &OuId) -> CloudResult<Vec<(OuId, String)>>;

    /// The accounts directly in `parent`.
    async fn child_accounts(&self, parent: &OuId) -> CloudResult<Vec<(AccountId, Account)>>;

    async fn all_accounts(&self) -> CloudResult<Vec<(AccountId, Account)>>;

    /// `None` if the account is not in the organization.
    async fn account(&self, account: AccountId) -> CloudResult<Option<Account>>;

    /// In AWS's words, such as `SUSPENDED`.
    async fn account_state(&self, account: AccountId) -> CloudResult<Option<String>>;

    /// The parent of an account or OU; `None` if it is not in the organization.
    async fn parent(&self, child: &str) -> CloudResult<Option<OuId>>;

    async fn account_tags(&self, account: AccountId) -> CloudResult<BTreeMap<String, String>>;
}

#[async_trait]
pub trait Services: Send + Sync {
    /// `None` if the cluster or the service is missing or not active.
    async fn describe_service(&self, id: &ServiceId) -> CloudResult<Option<ObservedService>>;

    /// Every service in the administrator's region.
    async fn list_services(&self) -> CloudResult<Vec<ServiceId>>;

    /// One UpdateService with `new_strategies`, `new_constraints` and `force_new_deployment`.
    async fn update_service(&self, plan: &ServicePlan) -> CloudResult<()>;
}

#[async_trait]
pub trait Alarms: Send + Sync {
    /// Of the metric and composite alarms of those names that exist.
    async fn alarm_states(&self, query: &AlarmQuery) -> CloudResult<BTreeMap<String, AlarmState>>;
}

/// What a declaration takes its values and its regions from.
#[async_trait]
pub trait Sources: Send + Sync {
    /// Those that exist in the administrator's account and region, by the names as they were asked for. Without
    /// `decrypt`, a SecureString has an empty value.
    async fn ssm_parameters(
        &self,
        names: &BTreeSet<String>,
        decrypt: bool,
    ) -> CloudResult<BTreeMap<String, SsmParameter>>;

    /// The regions that the account has enabled, or has by default. Never none.
    async fn enabled_regions(&self, account: AccountId) -> CloudResult<BTreeSet<Region>>;
}

#[async_trait]
pub trait Assets: Send + Sync {
    /// An error if the bucket is missing, or is in another region.
    async fn has_asset(&self, address: AssetAddress<'_>) -> CloudResult<bool>;

    /// An error if it is larger than `max_bytes`.
    async fn read_asset(&self, address: AssetAddress<'_>, max_bytes: usize) -> CloudResult<Vec<u8>>;

    /// Streams the file, so that it is never in memory whole.
    async fn write_asset(&self, address: AssetAddress<'_>, file: &Path) -> CloudResult<()>;
}

#[async_trait]
pub trait Support: Send + Sync {
    fn region(&self) -> &Region;

    fn call_as(&self) -> CallAs;

    /// Asked of STS once for each connection.
    async fn identity(&self) -> CloudResult<Identity>;

    /// The S3 object at an `s3://` or S3 `https://` address; an error if it is larger than `max_bytes`.
    async fn read_object(&self, url: &str, max_bytes: usize) -> CloudResult<Vec<u8>>;

    /// Gives the object's `https://` address.
    async fn write_object(&self, bucket: &str, key: &str, body: &str) -> CloudResult<String>;

    /// `None` if the registry has no such resource type.
    async fn describe_type(&self, name: &str) -> CloudResult<Option<TypeSchema>>;

    /// The events of a member stack that tell of failures, in no order, read as `role` in the cell's account.
    async fn failure_events(&self, cell: &Cell, stack_id: &str, role: &str) -> CloudResult<Vec<StackEvent>>;

    /// A member stack's outputs, read as the role named `role` in the cell's account. `None` if there is no such stack.
    async fn stack_outputs(
        &self,
        cell: &Cell,
        stack_id: &str,
        role: &str,
    ) -> CloudResult<Option<BTreeMap<String, String>>>;
}
