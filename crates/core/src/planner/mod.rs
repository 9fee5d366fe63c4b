//! The planner: a request and a reading go in, and the steps between them come out.
//!
//! [`plan_run`] plans a whole run. For each set it compares the definition, gives each cell a fate, sorts the cells into
//! waves, groups them into calls, and puts a gate after each wave.

mod access;
mod address;
mod alarms;
mod arguments;
mod assets;
mod batches;
mod classify;
mod definition;
mod definition_call;
mod deletes;
mod dependents;
mod deploys;
mod draft;
mod evidence;
mod fingerprints;
mod forecast;
mod gates;
mod held_names;
mod hidden;
mod input;
mod links;
mod new_parameters;
mod order;
mod outputs;
mod overrides;
mod parameters;
mod preview;
mod refusals;
mod removal;
mod run;
mod sequence;
mod service;
mod set;
mod set_calls;
mod targets;
mod versions;
mod warnings;
mod waves;
mod way_back;

pub use self::access::{accounts_to_place, wider_access};
pub use self::definition::{DEFAULT_ADMINISTRATION_ROLE, DEFAULT_EXECUTION_ROLE};
pub use self::draft::{DraftContext, Planning, SetDraft};
pub use self::evidence::gather_evidence;
pub use self::fingerprints::definition_fingerprint;
pub use self::forecast::{FleetForecast, ForecastSet};
pub use self::input::{AwaitedBy, SetInput};
pub use self::links::Links;
pub use self::outputs::read_role;
pub use self::removal::EarlierDeletes;
pub use self::run::{RunInput, plan_run};
pub use self::service::plan_service;
pub use self::set::{differing_fields, drift_record, no_such_set, plan_set};
