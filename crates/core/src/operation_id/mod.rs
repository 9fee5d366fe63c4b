//! The ids that we give our operations. AWS lists each cell's last one, so an id can tell a later run what the cell's
//! overrides are without a call for each cell.

mod claim;
mod id;

pub use self::claim::Claim;
pub(crate) use self::claim::{exceptions_digest, targets_digest, values_digest};
pub(crate) use self::id::versions_fit;
pub use self::id::{IdRecord, OperationId, OperationKind, Sequel, ValueLevel, VersionTag, Versions};
