//! What must be read from AWS for a declaration, and what has been.

mod corrections;
mod declaration_needs;
mod history;
mod inference;
mod narrow;
mod neighbours;
mod region_needs;
mod set_reading;

pub use self::corrections::correct_reading;
pub(crate) use self::corrections::shows_versions;
pub use self::declaration_needs::{
    AccountDetail, CellFilter, DeclarationNeeds, OLDER_OPERATIONS, ObservedNeeds, PAGE, READ_LAG, RECENT_OPERATIONS,
};
pub use self::history::{FAR_BACK, FARTHEST_BACK, depth_of_unfinished};
pub use self::inference::{doubtful_operations, infer_overrides, needs_older_history, sample_cells};
pub use self::narrow::{is_read_narrowly, narrow_plan_stands, narrowed};
pub use self::neighbours::{MAX_NEIGHBOURS, Neighbours};
pub use self::region_needs::{accounts_with_possible_opt_ins, needs_administrators_regions};
pub use self::set_reading::{Need, OtherSets, OverrideScope, ResultsQuery, SetReading, StackValues};
