//! Starting an operation exactly once.

use stackfleet_core::model::{CloudError, ErrorKind, Preferences, SetName};
use stackfleet_core::plan::Call;

use crate::cloud::{Cloud, CloudResult};

/// Gives the operation's id. An error means that it has not started, unless its kind is `NoAnswer`.
///
/// When a reply is lost the call is sent again, and AWS may answer the repeat with any error at all. So after every error
/// the id is looked up.
pub(crate) async fn start_operation(
    cloud: &dyn Cloud,
    set: &SetName,
    id: &str,
    call: &Call,
    preferences: &Preferences,
) -> CloudResult<String> {
    let error = match cloud.start(set.as_str(), id, call, preferences).await {
        Ok(id) => return Ok(id),
        Err(error) => error,
    };
    match cloud.describe_operation(set.as_str(), id).await {
        Ok(Some(_)) => Ok(id.to_owned()),
        Err(lookup) if lookup.kind == ErrorKind::NoAnswer => Err(CloudError::new(ErrorKind::NoAnswer, error.problem)),
        _ => Err(error),
    }
}
