//! Reads and checks `stackfleet.yaml`, and the other files that users write.
//!
//! Internal to stackfleet: this API may change in any release.

pub mod accounts;
mod inputs;
mod item;
mod keys;
pub mod limits;
mod load;
mod manifest;
mod near_reference;
mod read;
mod reader;
mod reference;
pub mod scenario;
mod schema;
mod ssm;
mod variables;

pub use inputs::{Builtins, Inputs, Needs};
pub use load::Draft;
pub use manifest::Manifest;
pub use read::{FileValue, check_interval, is_ecs_name, parse_alarm_name, parse_duration, parse_warning_code};
pub use reference::reference_markdown;
pub use schema::json_schema;
pub use ssm::is_ssm_name;
