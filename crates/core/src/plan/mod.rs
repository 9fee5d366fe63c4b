//! The plan: its public document, its steps, and what a run may do with it.

mod approval;
mod call;
mod call_step;
mod document;
mod estimate;
mod fate;
mod field;
mod gate;
mod guard;
mod planned_set;
mod refused_warnings;
mod saved;
mod service;
mod step;
mod way_back;

pub(crate) use self::approval::UnderWay;
pub use self::approval::{Approval, Done, WorkLeft};
pub use self::call::{
    Access, Address, Argument, Arguments, AutoDeploymentCall, Call, DefinitionCall, NewSet, Setting, TemplateCall,
};
pub use self::call_step::{CallStep, MissingInput, SetWrite};
pub use self::document::{
    AccountFilter, Administrator, Api, AssetUpload, Counts, FORMAT_VERSION, FieldChange, Fingerprints, Operation, Plan,
    SetPlan, Upload, Wave,
};
pub use self::estimate::{EstimateBasis, Shortcut};
pub use self::fate::{Cause, CellAction, CellGroup, SetAction};
pub use self::field::{Field, SetChange};
pub use self::gate::{Evidence, Gate, GateAlarms};
pub(crate) use self::guard::is_mass_delete;
pub use self::guard::{Consent, FEW_DELETES, guard_refusals};
pub use self::planned_set::PlannedSet;
pub(crate) use self::refused_warnings::refusals_under_way;
pub use self::saved::check_saved_plan;
pub use self::service::ServicePlan;
pub use self::step::{Phase, Step, StepId};
pub(crate) use self::way_back::holds_on;
pub use self::way_back::{RollbackPlan, WayBack};
