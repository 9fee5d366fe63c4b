//! The nouns: ids, what a front end declares, and what AWS reports.

mod alarm;
mod asset;
mod cloud_error;
mod declaration;
mod digest;
mod directory;
mod ecs;
mod ids;
mod observed;
mod operation;
mod preferences;
mod rectangle;
mod references;
mod regions;
mod request;
mod secrets;
mod ssm;
mod stack_details;
mod values;

pub use self::alarm::{Alarm, AlarmSpec, AlarmState};
pub use self::asset::{Asset, AssetContent, asset_bucket};
pub use self::cloud_error::{CloudError, ErrorKind};
pub use self::declaration::{
    AutoDeployment, DefinitionSpec, DeleteScope, Hold, MAX_INLINE_TEMPLATE_BYTES, OnFailure, OtherOverrides, Ownership,
    PermissionModel, Presence, Role, SetSpec, Target, TemplateSource, WaveSpec,
};
pub use self::digest::Digest;
pub use self::directory::{Account, Directory, Organization, Ou};
pub use self::ecs::{Constraint, ObservedService, Placement, ServiceId, ServiceSpec, Strategy, same_constraints};
pub use self::ids::{AccountId, Cell, OuId, OuTarget, Region, SetName, SetReference};
pub use self::observed::{CellStatus, Detail, Drift, Identity, ObservedCell, ObservedDefinition, ObservedSet, Values};
pub use self::operation::{OperationAction, OperationResults, OperationStatus, OperationSummary};
pub use self::preferences::{Amount, ConcurrencyMode, Preferences, RegionConcurrency};
pub(crate) use self::rectangle::group_equal_lines;
pub use self::rectangle::{Rectangle, count_by_region, partition};
pub use self::references::{AccountRef, OuRef};
pub use self::regions::{
    EnabledRegions, is_known_region, is_opt_in_region, may_be_disabled, partition_of, regions_enabled_by_default,
};
pub use self::request::{Admin, CallAs, Forced, Options, Request, Run, Waivers};
pub use self::secrets::{MASK, Secret, Secrets};
pub use self::ssm::{SsmKind, SsmParameter, SsmValue, no_such_ssm_parameter};
pub use self::stack_details::{DriftChange, PropertyDrift, ResourceDrift, StackEvent};
pub use self::values::{HIDDEN, KNOWN_AFTER_APPLY, OutputRef, OutputSpec, Piece, ValueSpec};
