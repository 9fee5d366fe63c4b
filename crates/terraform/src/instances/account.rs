//! Tells a set that is gone from one that the credentials cannot see. AWS answers "not found" for both.

use stackfleet_core::diagnostic::{Problem, Problems};
use stackfleet_core::model::{CallAs, ObservedDefinition};

use super::fleet::ConnectedResource;
use super::scope::{Scope, is_of_another_set, set_id};
use crate::home::{Home, OTHER_CREDENTIALS};
use crate::plugin::Object;
use crate::session::Session;

/// The set of that name. If it is not the one that `resource` was applied to, that one is gone for certain.
pub async fn find_set(
    session: &Session,
    fleet: &ConnectedResource,
    resource: &Object,
) -> Result<Option<ObservedDefinition>, Problems> {
    let found = fleet.cloud.describe_set(fleet.arguments.set.as_str()).await;
    let is_own = matches!(&found, Ok(Some(set)) if !is_of_another_set(resource, set));
    let Some(scope) = Scope::of(resource)?.filter(|_| !is_own) else { return Ok(found?) };
    let subject = format!("stack set {}", fleet.arguments.set);
    let found = match found {
        Ok(found) => found,
        Err(error) => {
            let caller = fleet.cloud.identity().await.ok().map(|identity| identity.account);
            let stranger = scope.home.zip(caller).filter(|(home, caller)| home.account != *caller);
            let cause = stranger.map(|(home, caller)| home.is_not_seen_by(caller, &subject));
            return Err(Problems(cause.into_iter().chain([error.problem]).collect()));
        }
    };
    let caller = fleet.cloud.identity().await?.account;
    let Some(home) = &scope.home else {
        // A deleted set still answers to its id, in its own account.
        let is_gone =
            session.limits_accounts() || fleet.cloud.list_operations(set_id(&resource.value), 1).await.is_ok();
        let unsure = Problem::new(format!(
            "account {caller}, whose credentials these are, knows nothing of the resource's {subject}; an earlier \
             release wrote the state, which does not say which account has it"
        ));
        let hint = format!("use the credentials that it was applied with; {OTHER_CREDENTIALS}");
        return if is_gone { Ok(found) } else { Err(unsure.hint(hint).into()) };
    };
    let looks_at_home = match fleet.arguments.call_as {
        CallAs::Own => caller == home.owner,
        CallAs::DelegatedAdmin => {
            caller == home.account || fleet.cloud.organization().await?.management_account == home.owner
        }
    };
    if looks_at_home { Ok(found) } else { Err(home.is_not_seen_by(caller, &subject).into()) }
}

/// Whether the credentials see the resource's set under the other `call_as`. A refresh knows only the state's, and the
/// configuration may be changing it along with the credentials.
pub async fn is_seen_otherwise(session: &Session, fleet: &ConnectedResource, resource: &Object) -> bool {
    let other = match fleet.arguments.call_as {
        CallAs::Own => CallAs::DelegatedAdmin,
        CallAs::DelegatedAdmin => CallAs::Own,
    };
    let Ok(cloud) = session.cloud(Some(fleet.cloud.region()), other).await else { return false };
    let found = cloud.describe_set(fleet.arguments.set.as_str()).await;
    matches!(found, Ok(Some(set)) if set.id == set_id(&resource.value))
}

/// The first home stands, since its account is also the default of `accounts`.
pub async fn home(fleet: &ConnectedResource, scope: &Scope, set: &ObservedDefinition) -> Result<Home, Problems> {
    if let Some(home) = &scope.home {
        return Ok(home.clone());
    }
    let account = fleet.cloud.identity().await?.account;
    let owner = set.arn.split(':').nth(4).and_then(|owner| owner.parse().ok()).unwrap_or(account);
    Ok(Home { region: fleet.cloud.region().clone(), account, owner })
}
