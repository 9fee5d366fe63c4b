//! Reading AWS: the organization, a set with its cells and overrides, and whatever else the planner asks for.

mod fan_out;
mod moves;
mod needs;
mod neighbours;
mod organization;
mod outputs;
mod overrides;
mod regions;
mod run_area;
mod set;
mod ssm;
mod stack_events;
mod support;
mod templates;

pub(crate) use self::fan_out::fan_out;
pub(crate) use self::moves::{MemberReader, settle_doubts};
pub(crate) use self::needs::{meet_needs, read_declared_cells, read_sets_and_organization, read_whole_set};
pub(crate) use self::organization::{DirectoryReader, read_whole_organization};
pub(crate) use self::outputs::OutputReader;
pub(crate) use self::run_area::read_run_area;
pub(crate) use self::set::{read_cells, read_head, read_history};
pub(crate) use self::ssm::read_ssm_values;
pub(crate) use self::stack_events::read_stack_events;
pub(crate) use self::support::{address_of, checked_identity, read_stack_outputs};
pub(crate) use self::templates::TemplateReader;
