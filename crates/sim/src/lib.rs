//! A simulated AWS behind the SDK's HTTP layer: StackSets and the services around it, on a virtual clock.
//!
//! It shares no logic with the planner, so that it can judge it. [`Simulator`] is the way in; its methods are in
//! `simulator` (requests, time, faults, logs), `outside` and `reshape` (acting as someone else), `scenario`, `copy`,
//! `snapshot` and `sandbox`.
//!
//! Internal to stackfleet: this API may change in any release.

mod account;
mod behaviour;
mod clock;
mod cloudwatch;
mod copy;
mod ecs;
mod ecs_service;
mod error;
mod faults;
mod ids;
mod log;
mod organization;
mod organizations_api;
mod organizations_writes;
mod outside;
mod rate_limits;
mod regions;
mod reshape;
mod s3;
mod sample;
mod sandbox;
mod scenario;
mod simulator;
mod snapshot;
mod ssm;
mod stacksets;
mod sts;
mod template;
mod transport;
mod wire;
mod world;

pub use behaviour::{Behaviour, InoperableTarget, Quotas, Resend, Timing};
pub use clock::DEFAULT_SPEED;
pub use cloudwatch::{AlarmKind, AlarmName, AlarmState};
pub use copy::{CopiedAccount, CopiedCell, CopiedOperation, CopiedOrganization, CopiedOu, CopiedSet};
pub use ecs_service::EcsService;
pub use error::ApiError;
pub use faults::{CellFailure, Failure, Faults};
pub use ids::access_key_for;
pub use log::{Call, Deployment, DeploymentKind, Service};
pub use organization::AccountState;
pub use outside::NewSet;
pub use sample::{MANAGEMENT_ACCOUNT, Sample};
pub use sandbox::{SandboxError, SandboxSlot};
pub use scenario::{AlarmRule, FailureRule, Places};
pub use simulator::{ConnectionLost, Simulator};
pub use snapshot::{AccountSnapshot, CellSnapshot, OperationSnapshot, SetSnapshot, StackSnapshot};
pub use ssm::{NewSsmParameter, SsmType, stand_in_for};
pub use stacksets::model::{AutoDeployment, CellStatus, DetailedStatus, DriftStatus};
pub use stacksets::operation::{OperationAction, OperationStatus, Origin, ResultStatus};
