//! What the resources share: connections to AWS, turns on a set, claims to its instances, and cancellation.

use std::collections::{BTreeMap, BTreeSet};
use std::path::PathBuf;
use std::sync::{Arc, OnceLock};
use std::time::Duration;

use stackfleet_aws::{Aws, Connection};
use stackfleet_core::diagnostic::{Problem, Problems};
use stackfleet_core::model::{AccountId, CallAs, Region, SetName};
use stackfleet_engine::cloud::SharedCloud;
use stackfleet_engine::{Engine, Host};
use tokio::sync::Mutex;
use tokio_util::sync::CancellationToken;

use crate::claims::{Claims, Owners};
use crate::home::Home;
use crate::plugin::{Object, Value};
use crate::progress;
use crate::turns::{Turn, Turns};

pub struct Settings {
    pub connection: Connection,
    pub allowed_accounts: BTreeSet<AccountId>,
    pub forbidden_accounts: BTreeSet<AccountId>,
    pub default_tags: BTreeMap<String, String>,
    pub cache_dir: Option<PathBuf>,
}

impl Settings {
    fn admit(&self, account: AccountId) -> Result<(), Problem> {
        let hint = if self.forbidden_accounts.contains(&account) {
            "use those of an account that is not in the provider's forbidden_account_ids"
        } else if !self.allowed_accounts.is_empty() && !self.allowed_accounts.contains(&account) {
            "use those of an account in the provider's allowed_account_ids"
        } else {
            return Ok(());
        };
        Err(Problem::new(format!("the credentials are for account {account}")).hint(hint))
    }
}

/// One configured provider.
#[derive(Default)]
pub struct Session {
    /// Unset while any argument of the provider is unknown.
    settings: OnceLock<Settings>,
    /// Resources share a connection, and with it one rate limit.
    clouds: Mutex<Vec<(CallAs, SharedCloud)>>,
    default_region: OnceLock<Region>,
    turns: Turns,
    pub claims: Claims,
    pub owners: Owners,
    cancel: CancellationToken,
}

impl Session {
    pub fn configure(&self, settings: Settings) {
        self.settings.get_or_init(|| settings);
    }

    pub fn stop(&self) {
        self.cancel.cancel();
    }

    pub fn is_configured(&self) -> bool {
        self.settings.get().is_some()
    }

    /// Whether any credentials that connect are for an account in `allowed_account_ids`.
    pub fn limits_accounts(&self) -> bool {
        self.settings.get().is_some_and(|settings| !settings.allowed_accounts.is_empty())
    }

    /// `None` while the provider's configuration is unknown.
    pub fn default_tags(&self) -> Option<&BTreeMap<String, String>> {
        self.settings.get().map(|settings| &settings.default_tags)
    }

    /// With no `region`, the provider's.
    pub async fn cloud(&self, region: Option<&Region>, call_as: CallAs) -> Result<SharedCloud, Problems> {
        let settings = self.settings.get().ok_or_else(|| {
            Problem::new("the provider's configuration depends on values that are not known yet")
                .hint("apply what it depends on first, with -target")
        })?;
        let mut clouds = self.clouds.lock().await;
        let region = region.or(settings.connection.region.as_ref()).or(self.default_region.get());
        if let Some((_, cloud)) = clouds.iter().find(|(who, cloud)| *who == call_as && Some(cloud.region()) == region) {
            return Ok(cloud.clone());
        }
        let connection = Connection { region: region.cloned(), call_as, ..settings.connection.clone() };
        let cloud: SharedCloud = Arc::new(Aws::connect(connection).await?);
        if !settings.allowed_accounts.is_empty() || !settings.forbidden_accounts.is_empty() {
            settings.admit(cloud.identity().await?.account)?;
        }
        if region.is_none() {
            self.default_region.get_or_init(|| cloud.region().clone());
        }
        clouds.push((call_as, cloud.clone()));
        Ok(cloud)
    }

    /// The planned value of a resource's `region`: its own, the provider block's, the state's, or else the environment's.
    /// The environment comes last because another region replaces the resource, and shells differ.
    pub async fn planned_region(&self, configured: &Value, prior: &Object) -> Result<Value, Problems> {
        if !configured.is_null() {
            return Ok(configured.clone());
        }
        let Some(settings) = self.settings.get() else { return Ok(Value::Unknown) };
        if let Some(region) = &settings.connection.region {
            return Ok(Value::text(region));
        }
        if !prior.value.get("region").is_null() {
            return Ok(prior.value.get("region").clone());
        }
        let cloud = self.cloud(None, CallAs::Own).await?;
        // With no state, there is private data only for the create of a replacement.
        Home::stored_in(&prior.private).map_or(Ok(()), |home| home.check_replacement(cloud.region()))?;
        Ok(Value::text(cloud.region()))
    }

    pub fn engine(&self, cloud: &SharedCloud, timeout: Option<Duration>) -> Engine {
        Engine::new(cloud.clone(), self.host(timeout))
    }

    pub fn host(&self, timeout: Option<Duration>) -> Host {
        Host {
            cancel: self.cancel.clone(),
            timeout,
            progress: progress::sink(),
            cache_dir: self.settings.get().and_then(|settings| settings.cache_dir.clone()),
            ..Host::default()
        }
    }

    pub async fn take_turn(&self, region: &Region, set: &SetName) -> Result<Turn, Problems> {
        self.until_stopped(async { Ok(self.turns.take(region, set).await) }).await
    }

    /// Gives up on `reading` when Terraform is interrupted. Never for a write, which must be seen to its end.
    pub async fn until_stopped<T>(&self, reading: impl Future<Output = Result<T, Problems>>) -> Result<T, Problems> {
        let result = self.cancel.run_until_cancelled(reading).await;
        result.unwrap_or_else(|| Err(Problem::new("interrupted").into()))
    }
}

/// Splits the `@REGION` that may end an import id.
pub fn split_region(id: &str) -> Result<(&str, Option<Region>), Problem> {
    match id.rsplit_once('@') {
        Some((rest, region)) => Ok((rest, Some(region.parse()?))),
        None => Ok((id, None)),
    }
}

pub fn object_url(text: &str) -> Result<String, Problem> {
    if ["s3://", "https://", "http://"].iter().any(|scheme| text.starts_with(scheme)) {
        return Ok(text.to_owned());
    }
    Err(Problem::new(format!("{text:?} is not the address of an S3 object")).hint("write s3://BUCKET/KEY"))
}
