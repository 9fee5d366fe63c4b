//! How wide and how fast a set's operations go, and how long they should take.
//!
//! The rollout and the estimate share [`Pace`] and [`Lineup`], so the estimate plays the very schedule that an apply follows.

mod allotting;
mod estimate;
mod lineup;
mod load;
mod polling;
mod timeline;
mod timings;

pub use self::allotting::{Allotment, Pace};
pub(crate) use self::estimate::{add_estimates, longest_path};
pub(crate) use self::lineup::Lineup;
pub use self::load::Load;
pub(crate) use self::load::pays_to_split_by_region;
pub use self::polling::poll_interval;
pub(crate) use self::timeline::{Timeline, bakes_of};
pub(crate) use self::timings::Timings;
pub use self::timings::measured_instance_time;
