//! From a declaration to cells, given what was read of the organization and of other sets.

mod chosen;
mod dependencies;
mod desired;
mod failures;
mod offline_forecast;
mod select;
mod set;
mod ssm;
mod validate;
mod values;
mod written_secrets;

pub use self::chosen::{chosen_services, chosen_sets};
pub use self::dependencies::{Dependencies, dependency_order};
pub(crate) use self::desired::declared_versions;
pub use self::desired::{
    Area, Deletable, DesiredCell, DesiredSet, HiddenValue, Precedence, Wanted, WantedValues, is_no_echo, read_back,
};
pub(crate) use self::failures::places_of;
pub use self::offline_forecast::forecast_offline;
pub use self::select::{Selector, TargetSelection};
pub use self::set::{MAX_CELLS, ResolveInput, resolve_set};
pub use self::ssm::{answer_ssm_values, unread_ssm_parameters};
pub(crate) use self::validate::missing_capability;
pub use self::validate::{FaultSubject, check_against_template, check_template_size, check_text, template_warnings};
pub use self::values::Outputs;
pub use self::written_secrets::written_secrets;
