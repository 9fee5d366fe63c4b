//! Reading a member stack's events.

use stackfleet_core::diagnostic::{Message, Remedy};
use stackfleet_core::model::{Cell, CloudError, ErrorKind, ObservedCell};
use stackfleet_core::report::StackEvents;

use crate::cloud::Cloud;

pub(crate) async fn read_stack_events(
    cloud: &dyn Cloud,
    cell: &Cell,
    state: Option<&ObservedCell>,
    role: Option<&str>,
) -> StackEvents {
    let Some(stack_id) = state.and_then(|state| state.stack_id.as_deref()) else { return StackEvents::NoStack };
    let Some(role) = role else { return StackEvents::NoRole };
    match cloud.failure_events(cell, stack_id, role).await {
        Ok(events) => StackEvents::Read(events),
        Err(CloudError { kind: ErrorKind::Denied, problem }) => {
            let hint = format!(
                "let the administrator account assume the role {role} there, and that role call \
                 cloudformation:DescribeEvents; or name another in "
            );
            StackEvents::Unreadable(problem.hint(Message::new(hint).then(Remedy::ReadRoleSetting)))
        }
        Err(error) => StackEvents::Unreadable(error.problem),
    }
}
