//! The grid as it stands.

use stackfleet_core::diagnostic::Problems;
use stackfleet_core::model::Request;
use stackfleet_core::report::Status;

use super::plan::{ReadMode, prepare};
use crate::session::Session;

pub(crate) async fn read_status(
    session: &Session,
    request: &Request,
    list_undeclared: bool,
) -> Result<Status, Problems> {
    // The plan only serves to describe the cells.
    let without_waves = Request { options: request.options.without_waves(), ..request.clone() };
    let mut status = prepare(session, without_waves, ReadMode::Whole).await?.status();
    if list_undeclared {
        status.undeclared = session.cloud.list_sets().await?;
        status.undeclared.retain(|name| !request.sets.iter().any(|set| set.name == *name));
        status.undeclared.sort();
    }
    Ok(status)
}
