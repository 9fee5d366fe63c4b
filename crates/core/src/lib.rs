//! Ids, cells, the plan document and the pure planner.
//!
//! Internal to stackfleet: this API may change in any release.
//!
//! Nothing here does I/O or reads a clock, so equal inputs give equal plans.

pub mod approval;
pub mod budget;
pub mod call;
pub mod check;
pub mod dependencies;
pub mod desired;
pub mod digest;
mod directory;
pub mod ecs;
pub mod guard;
mod ids;
mod observed;
pub mod operation_id;
mod plan;
pub mod planner;
mod preferences;
mod problem;
pub mod reads;
mod rectangle;
mod redact;
pub mod report;
pub mod resolve;
pub mod saved;
mod spec;
pub mod terms;
pub mod words;

pub use directory::*;
pub use ids::*;
pub use observed::*;
pub use plan::*;
pub use preferences::*;
pub use problem::*;
pub use rectangle::{Rectangle, partition};
pub use redact::redact;
pub use spec::*;
