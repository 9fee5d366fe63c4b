//! Parses, evaluates and compares CloudFormation templates.
//!
//! Internal to stackfleet: this API may change in any release.

mod access;
mod catalog;
mod change;
mod echo;
mod failure;
mod input;
mod local_paths;
mod naming;
mod packaged;
mod parameter;
mod pattern;
mod preview;
mod reading;
mod remarks;
mod scalar;
mod schemas;
mod secrecy;
mod syntax;
mod template;

pub use access::{
    AccessChange, AccessKind, Concern, ConcernKind, Effect, access_changes, access_changes_as_written, may_grant_access,
};
pub use change::{Action, Disposal, PropertyChange, Rectangle, Replacement, ResourceChange};
pub use echo::{garbled, text_may_echo_as};
pub use failure::{Certainty, Failure, Fault};
pub use input::{CellGroup, Input};
pub use local_paths::{LocalPath, Packaging};
pub use packaged::ChildAddress;
pub use parameter::Parameter;
pub use preview::forecast::{Claim, Forecast, Name, Tenure, clashes, forecast, forecast_one_stack, names};
pub use preview::{
    HiddenEdit, Preview, hidden_edits, preview, preview_and_check, preview_and_check_as_written, preview_as_written,
};
pub use remarks::{Remark, RemarkKind};
pub use scalar::altered as bare_value_as_read;
pub use schemas::Schemas;
/// Has `position`, `message` and `hint`; displays as "line 3, column 5: message".
pub use stackfleet_document::Error as TemplateError;
pub use stackfleet_document::Position;
pub use template::Template;
