//! The `provider` block, and what the resources share: connections to AWS, turns on a set, and cancellation.

use std::collections::{BTreeMap, BTreeSet};
use std::path::PathBuf;
use std::sync::{Arc, OnceLock};
use std::time::Duration;

use stackfleet_aws::{AssumeRole, Aws, Connection, StaticCredentials};
use stackfleet_core::{AccountId, CallAs, Problem, Problems, Region, SetName};
use stackfleet_engine::cloud::SharedCloud;
use stackfleet_engine::{Engine, Host};
use tokio::sync::{Mutex, OwnedMutexGuard};
use tokio_util::sync::CancellationToken;

use crate::instances::StackInstances;
use crate::placement::ServicePlacement;
use crate::plugin::{Block, Diagnostics, Field, Nesting, Provider, Resource, Type, Value};
use crate::{duration, progress};

pub struct Stackfleet(Arc<Session>);

impl Stackfleet {
    pub fn new() -> Self {
        Self(Arc::default())
    }
}

impl Provider for Stackfleet {
    fn schema(&self) -> Block {
        let assume_role = Block::new("A role to assume with the credentials that are found.")
            .optional("role_arn", Type::Text, "The role's ARN. If it is null, no role is assumed.")
            .optional("session_name", Type::Text, "The session's name.")
            .optional("external_id", Type::Text, "The external id that the role's trust policy asks for.")
            .optional("duration", Type::Text, "How long each session lasts, from `15m` to `12h`.");
        Block::new("Manages CloudFormation stack instances and ECS task placement.")
            .optional("region", Type::Text, "The default home region of stack sets, and region of ECS services.")
            .optional("profile", Type::Text, "A profile in the shared AWS configuration.")
            .optional("endpoint", Type::Text, "One URL for every AWS service.")
            .secret("access_key", "An access key id.")
            .secret("secret_key", "The secret of `access_key`.")
            .secret("token", "The session token of temporary credentials.")
            .optional("custom_ca_bundle", Type::Text, "A PEM file of certificate authorities to trust.")
            .optional("allowed_account_ids", Type::Text.set(), "Credentials for any other account are refused.")
            .optional("cache_dir", Type::Text, "Where overrides that were read are cached between runs.")
            .block("assume_role", Nesting::AtMostOne, assume_role)
    }

    fn resources(&self) -> Vec<Box<dyn Resource>> {
        vec![Box::new(StackInstances(self.0.clone())), Box::new(ServicePlacement(self.0.clone()))]
    }

    fn validate(&self, config: &Value, diagnostics: &mut Diagnostics) {
        Settings::read(config, diagnostics);
    }

    fn configure(&self, config: &Value, diagnostics: &mut Diagnostics) {
        let settings = Settings::read(config, diagnostics);
        // Going on without a value that is not known yet would fall back to other credentials, or another region.
        if config.is_known() && !diagnostics.has_errors() {
            self.0.settings.get_or_init(|| settings);
        }
    }

    fn stop(&self) {
        self.0.cancel.cancel();
    }
}

struct Settings {
    connection: Connection,
    allowed_accounts: BTreeSet<AccountId>,
    cache_dir: Option<PathBuf>,
}

impl Settings {
    fn read(config: &Value, diagnostics: &mut Diagnostics) -> Self {
        let config = Field::root(config);
        let connection = Connection {
            region: config.get("region").parse(diagnostics),
            profile: given(&config.get("profile")),
            endpoint_url: config.get("endpoint").parse_with(endpoint, diagnostics),
            credentials: credentials(&config, diagnostics),
            assume_role: config.get("assume_role").blocks().find_map(|block| assume_role(&block, diagnostics)),
            ca_bundle: given(&config.get("custom_ca_bundle")).map(PathBuf::from),
            ..Default::default()
        };
        let cache_dir = match config.get("cache_dir").string() {
            Some(chosen) => (!chosen.is_empty()).then(|| chosen.into()),
            None => default_cache_dir(),
        };
        Self { connection, allowed_accounts: config.get("allowed_account_ids").parse_all(diagnostics), cache_dir }
    }
}

/// Modules often pass an empty string for "not set".
fn given(field: &Field) -> Option<String> {
    field.string().filter(|text| !text.is_empty())
}

fn endpoint(text: &str) -> Result<String, Problem> {
    if ["http://", "https://"].iter().any(|scheme| text.strip_prefix(scheme).is_some_and(|rest| !rest.is_empty())) {
        return Ok(text.to_owned());
    }
    Err(Problem::new("this is not an HTTP address").hint("write one such as http://127.0.0.1:4566"))
}

fn credentials(config: &Field, diagnostics: &mut Diagnostics) -> Option<StaticCredentials> {
    for (present, needed) in [("access_key", "secret_key"), ("secret_key", "access_key"), ("token", "access_key")] {
        let (present, other) = (config.get(present), config.get(needed));
        if given(&present).is_some() && given(&other).is_none() && other.value.is_known() {
            present.reject(Problem::new(format!("{needed} is missing")).hint("give both, or neither"), diagnostics);
        }
    }
    Some(StaticCredentials {
        access_key_id: given(&config.get("access_key"))?,
        secret_access_key: given(&config.get("secret_key"))?,
        session_token: given(&config.get("token")),
    })
}

fn assume_role(block: &Field, diagnostics: &mut Diagnostics) -> Option<AssumeRole> {
    let session_length = |text: &str| match duration::parse(text)? {
        length if (15 * 60..=12 * 3600).contains(&length.as_secs()) => Ok(length),
        _ => Err(Problem::new("AWS allows sessions of 15 minutes to 12 hours").hint("write \"1h\", say")),
    };
    let role = |text: &str| match text.starts_with("arn:") && text.contains(":role/") {
        true => Ok(text.to_owned()),
        false => Err(Problem::new(format!("{text:?} is not the ARN of a role"))
            .hint("write one such as arn:aws:iam::111111111111:role/deploy")),
    };
    let duration = block.get("duration").parse_with(session_length, diagnostics);
    Some(AssumeRole {
        role_arn: block.get("role_arn").parse_with(role, diagnostics)?,
        session_name: given(&block.get("session_name")),
        external_id: given(&block.get("external_id")),
        duration,
    })
}

/// Inside Terraform's own working data, which users already keep out of version control.
fn default_cache_dir() -> Option<PathBuf> {
    let data = std::env::var_os("TF_DATA_DIR").filter(|path| !path.is_empty()).unwrap_or_else(|| ".terraform".into());
    Some(PathBuf::from(data)).filter(|data| data.is_dir()).map(|data| data.join("stackfleet"))
}

type Turn = Arc<Mutex<()>>;

/// One configured provider.
#[derive(Default)]
pub struct Session {
    /// Unset while any argument of the provider is unknown.
    settings: OnceLock<Settings>,
    /// Resources share a connection, and with it one rate limit.
    clouds: Mutex<Vec<(CallAs, SharedCloud)>>,
    default_region: OnceLock<Region>,
    turns: Mutex<BTreeMap<(Region, SetName), Turn>>,
    cancel: CancellationToken,
}

impl Session {
    pub fn is_configured(&self) -> bool {
        self.settings.get().is_some()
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
        if !settings.allowed_accounts.is_empty() {
            let account = cloud.identity().await?.account;
            if !settings.allowed_accounts.contains(&account) {
                let problem = Problem::new(format!("the credentials are for account {account}"));
                return Err(problem.hint("use those of an account in the provider's allowed_account_ids").into());
            }
        }
        if region.is_none() {
            self.default_region.get_or_init(|| cloud.region().clone());
        }
        clouds.push((call_as, cloud.clone()));
        Ok(cloud)
    }

    /// The planned value of a resource's `region`: what is configured, or else the provider's.
    pub async fn planned_region(&self, configured: &Value) -> Result<Value, Problems> {
        Ok(match configured {
            Value::Null if self.is_configured() => Value::text(self.cloud(None, CallAs::Own).await?.region()),
            Value::Null => Value::Unknown,
            configured => configured.clone(),
        })
    }

    pub fn engine(&self, cloud: &SharedCloud, timeout: Option<Duration>) -> Engine {
        let host = Host {
            cancel: self.cancel.clone(),
            timeout,
            progress: progress::sink(),
            cache_dir: self.settings.get().and_then(|settings| settings.cache_dir.clone()),
            ..Host::default()
        };
        Engine::new(cloud.clone(), host)
    }

    /// Lines up the resources of one set, which would otherwise all poll it and race for it. The engine still waits for
    /// the operations of other processes.
    pub async fn take_turn(&self, region: &Region, set: &SetName) -> Result<OwnedMutexGuard<()>, Problems> {
        let turn = self.turns.lock().await.entry((region.clone(), set.clone())).or_default().clone();
        self.until_stopped(async { Ok(turn.lock_owned().await) }).await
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
