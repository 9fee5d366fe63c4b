//! The engine's way to AWS, through the official SDK.
//!
//! Internal to stackfleet: this API may change in any release.

mod call;
mod connect;
pub mod policy;
mod services;

use std::collections::BTreeMap;
use std::sync::{Arc, Mutex, OnceLock};

pub use aws_smithy_runtime_api::client::http::SharedHttpClient;
pub use connect::{AssumeRole, Connection, SharedFiles, StaticCredentials, WebIdentity, WebIdentityToken};
use stackfleet_core::diagnostic::Problem;
use stackfleet_core::model::{CallAs, Identity, Region};

use crate::call::Caller;
use crate::connect::MemberRoles;

/// AWS as seen from one administrator account and region. Clones share their limits and caches.
#[derive(Clone)]
pub struct Aws(Arc<Shared>);

struct Shared {
    config: aws_config::SdkConfig,
    region: Region,
    call_as: CallAs,
    caller: Arc<Caller>,
    cloudformation: aws_sdk_cloudformation::Client,
    organizations: OnceLock<aws_sdk_organizations::Client>,
    account_management: OnceLock<aws_sdk_account::Client>,
    identity: tokio::sync::OnceCell<Identity>,
    member_roles: MemberRoles,
    /// Where each bucket has answered.
    bucket_regions: Mutex<BTreeMap<String, Region>>,
}

impl Aws {
    /// Calls nothing: missing or wrong credentials show at the first call.
    pub async fn connect(connection: Connection) -> Result<Self, Problem> {
        let caller = Arc::new(Caller::new(connection.seed, connection.attempt_limit()?));
        let (config, region) = Box::pin(connection.configure()).await?;
        caller.suit_endpoint(connection.service_endpoint("Organizations").or(config.endpoint_url()));
        Ok(Self(Arc::new(Shared {
            cloudformation: aws_sdk_cloudformation::Client::new(&config),
            config,
            region,
            call_as: connection.call_as,
            caller,
            organizations: OnceLock::new(),
            account_management: OnceLock::new(),
            identity: tokio::sync::OnceCell::new(),
            member_roles: MemberRoles::default(),
            bucket_regions: Mutex::default(),
        })))
    }

    /// The calls made so far, each once, such as `cloudformation:DescribeStackSet`.
    pub fn actions(&self) -> std::collections::BTreeSet<String> {
        self.0.caller.actions()
    }
}

impl std::fmt::Debug for Aws {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.debug_struct("Aws").field("region", &self.0.region).field("call_as", &self.0.call_as).finish_non_exhaustive()
    }
}

fn sdk_region(region: &Region) -> aws_config::Region {
    aws_config::Region::new(region.to_string())
}

/// A panic elsewhere leaves these counters and caches usable.
fn lock<T>(mutex: &Mutex<T>) -> std::sync::MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(std::sync::PoisonError::into_inner)
}
