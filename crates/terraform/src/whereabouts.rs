//! Tells a set that is gone from one that the credentials cannot see. AWS answers "not found" for both.

use stackfleet_core::diagnostic::{Problem, Problems};
use stackfleet_core::model::{CallAs, ObservedDefinition, SetName, SetReference};
use stackfleet_engine::cloud::SharedCloud;

use crate::home::{Home, OTHER_CREDENTIALS};
use crate::session::Session;

pub struct SetAddress<'a> {
    pub cloud: &'a SharedCloud,
    pub name: &'a SetName,
}

/// The set that a resource was applied to.
pub struct Applied<'a> {
    pub set_id: &'a str,
    pub home: Option<Home>,
}

/// Whether the set with the id `set_id` has gone, and `found` only has its name.
pub fn is_another_set(set_id: &str, found: &ObservedDefinition) -> bool {
    set_id.parse::<SetReference>().is_ok_and(|set| !set.matches(&found.id))
}

impl SetAddress<'_> {
    /// The set of that name. If it is not the `applied` one, that one is gone for certain.
    pub async fn find(
        &self,
        session: &Session,
        applied: Option<Applied<'_>>,
    ) -> Result<Option<ObservedDefinition>, Problems> {
        let cloud = self.cloud;
        let found = cloud.describe_set(self.name.as_str()).await;
        let is_seen = |applied: &Applied| matches!(&found, Ok(Some(set)) if !is_another_set(applied.set_id, set));
        let Some(applied) = applied.filter(|applied| !is_seen(applied)) else { return Ok(found?) };
        let subject = format!("stack set {}", self.name);
        let found = match found {
            Ok(found) => found,
            Err(error) => {
                let caller = cloud.identity().await.ok().map(|identity| identity.account);
                let stranger = applied.home.zip(caller).filter(|(home, caller)| home.account != *caller);
                let cause = stranger.map(|(home, caller)| home.is_not_seen_by(caller, &subject));
                return Err(Problems(cause.into_iter().chain([error.problem]).collect()));
            }
        };
        let caller = cloud.identity().await?.account;
        let Some(home) = &applied.home else {
            // A deleted set still answers to its id, in its own account.
            let is_gone = session.limits_accounts() || cloud.list_operations(applied.set_id, 1).await.is_ok();
            let unsure = Problem::new(format!(
                "account {caller}, whose credentials these are, knows nothing of the resource's {subject}; an earlier \
                 release wrote the state, which does not say which account has it"
            ));
            let hint = format!("use the credentials that it was applied with; {OTHER_CREDENTIALS}");
            return if is_gone { Ok(found) } else { Err(unsure.hint(hint).into()) };
        };
        let looks_at_home = match cloud.call_as() {
            CallAs::Own => caller == home.owner,
            CallAs::DelegatedAdmin => {
                caller == home.account || cloud.organization().await?.management_account == home.owner
            }
        };
        if looks_at_home { Ok(found) } else { Err(home.is_not_seen_by(caller, &subject).into()) }
    }

    /// Whether the credentials see that set under the other `call_as`. A refresh knows only the state's, and the
    /// configuration may be changing it along with the credentials.
    pub async fn is_seen_otherwise(&self, session: &Session, set_id: &str) -> bool {
        let other = match self.cloud.call_as() {
            CallAs::Own => CallAs::DelegatedAdmin,
            CallAs::DelegatedAdmin => CallAs::Own,
        };
        let Ok(cloud) = session.cloud(Some(self.cloud.region()), other).await else { return false };
        matches!(cloud.describe_set(self.name.as_str()).await, Ok(Some(set)) if set.id == set_id)
    }

    /// The first home stands, since its account is also the default of `accounts`.
    pub async fn home(&self, first: Option<&Home>, set: &ObservedDefinition) -> Result<Home, Problems> {
        if let Some(home) = first {
            return Ok(home.clone());
        }
        let account = self.cloud.identity().await?.account;
        let owner = set.owner().and_then(|owner| owner.parse().ok()).unwrap_or(account);
        Ok(Home { region: self.cloud.region().clone(), account, owner })
    }
}
