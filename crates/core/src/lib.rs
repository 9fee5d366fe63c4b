//! Ids, cells, the plan document and the pure planner.
//!
//! Internal to stackfleet: this API may change in any release.
//!
//! Nothing here does I/O or reads a clock, so equal inputs give equal plans.

pub mod call;
pub mod check;
mod directory;
pub mod ecs;
pub mod guard;
mod ids;
mod observed;
mod plan;
mod preferences;
mod problem;
mod rectangle;
pub mod report;
mod spec;
pub mod words;

pub use directory::*;
pub use ids::*;
pub use observed::*;
pub use plan::*;
pub use preferences::*;
pub use problem::*;
pub use rectangle::{Rectangle, partition};
pub use spec::*;
