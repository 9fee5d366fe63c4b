//! Reading what lies outside StackSets: the caller's identity, and member stacks.

use std::collections::BTreeMap;

use stackfleet_core::diagnostic::{Message, Place, Problem, Remedy};
use stackfleet_core::model::{Admin, Cell, CloudError, ErrorKind, Identity, ObservedCell, SetName};
use stackfleet_core::report::{SetAddress, missing_stack};

use crate::cloud::Cloud;
use crate::session::Session;

pub(crate) async fn checked_identity(session: &Session, admin: &Admin) -> Result<Identity, Problem> {
    let identity = session.cloud.identity().await?;
    match admin.account {
        Some(expected) if expected != identity.account => {
            Err(Problem::new(format!("the credentials are for account {}, not for {expected}", identity.account))
                .hint("switch to that account's credentials (AWS_PROFILE, say), or correct admin.account")
                .at(Place::argument("admin.account")))
        }
        _ => Ok(identity),
    }
}

pub(crate) fn address_of(cloud: &dyn Cloud, set: &SetName) -> SetAddress {
    SetAddress { name: set.clone(), region: cloud.region().clone(), call_as: cloud.call_as() }
}

pub(crate) async fn read_stack_outputs(
    cloud: &dyn Cloud,
    set: &SetName,
    (cell, state): (&Cell, &ObservedCell),
    stack_id: &str,
    role: &str,
) -> Result<BTreeMap<String, String>, Problem> {
    let account = cell.account;
    match cloud.stack_outputs(cell, stack_id, role).await {
        Ok(Some(outputs)) => Ok(outputs),
        Ok(None) => Err(missing_stack(&address_of(cloud, set), cell, state)),
        Err(CloudError { kind: ErrorKind::Denied, problem }) => {
            let message =
                format!("cannot read outputs in account {account} through the role {role}: {}", problem.message);
            let hint = Message::new("let the administrator account assume that role there, or name another in ");
            Err(Problem { message, ..problem }.hint(hint.then(Remedy::ReadRoleSetting)))
        }
        Err(error) => Err(error.problem),
    }
}
