//! Assumed roles, each kept until shortly before it expires.

use std::collections::BTreeMap;
use std::fmt;
use std::sync::{Arc, Mutex};
use std::time::{Duration, SystemTime};

use aws_config::SdkConfig;
use aws_credential_types::Credentials;
use aws_credential_types::provider::error::CredentialsError;
use aws_credential_types::provider::{ProvideCredentials, future};
use stackfleet_engine::cloud::CloudResult;
use tokio::time::Instant;

use crate::call::{Action, Caller, Service};
use crate::lock;

const DEFAULT_DURATION: Duration = Duration::from_secs(3600);
const RENEW_BEFORE: Duration = Duration::from_secs(300);

#[derive(Clone, Default, PartialEq, Eq)]
pub struct AssumeRole {
    pub role_arn: String,
    pub session_name: Option<String>,
    pub external_id: Option<String>,
    pub duration: Option<Duration>,
}

impl fmt::Debug for AssumeRole {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("AssumeRole").field("role_arn", &self.role_arn).finish_non_exhaustive()
    }
}

pub(crate) struct RoleSession {
    role: AssumeRole,
    sts: aws_sdk_sts::Client,
    caller: Arc<Caller>,
    /// Locked across the call, so that concurrent users share one AssumeRole.
    current: tokio::sync::Mutex<Option<(Credentials, Instant)>>,
}

impl RoleSession {
    pub fn new(role: AssumeRole, config: &SdkConfig, caller: &Arc<Caller>) -> Self {
        Self::with_client(role, aws_sdk_sts::Client::new(config), caller)
    }

    fn with_client(role: AssumeRole, sts: aws_sdk_sts::Client, caller: &Arc<Caller>) -> Self {
        Self { role, sts, caller: caller.clone(), current: tokio::sync::Mutex::default() }
    }

    pub async fn credentials(&self) -> CloudResult<Credentials> {
        let mut current = self.current.lock().await;
        let lifetime = self.role.duration.unwrap_or(DEFAULT_DURATION).saturating_sub(RENEW_BEFORE);
        // Both clocks count: tokio's may be a simulation's, and it stands still while the machine sleeps.
        if let Some((credentials, since)) = &*current
            && since.elapsed() < lifetime
            && credentials.expiry().is_none_or(|expiry| SystemTime::now() + RENEW_BEFORE < expiry)
        {
            return Ok(credentials.clone());
        }
        let credentials = self.assume().await?;
        *current = Some((credentials.clone(), Instant::now()));
        Ok(credentials)
    }

    async fn assume(&self) -> CloudResult<Credentials> {
        let action = Action { service: Service::Sts, name: "AssumeRole", subject: &self.role.role_arn };
        let seconds = self.role.duration.map(|duration| i32::try_from(duration.as_secs()).unwrap_or(i32::MAX));
        let request = self
            .sts
            .assume_role()
            .role_arn(&self.role.role_arn)
            .role_session_name(self.role.session_name.as_deref().unwrap_or("stackfleet"))
            .set_external_id(self.role.external_id.clone())
            .set_duration_seconds(seconds);
        let reply = self.caller.call(action, || request.clone().send()).await?;
        let given = reply.credentials.ok_or_else(|| action.bad_reply("it holds no credentials"))?;
        let expiry = SystemTime::try_from(given.expiration).ok();
        Ok(Credentials::new(given.access_key_id, given.secret_access_key, Some(given.session_token), expiry, "role"))
    }
}

impl ProvideCredentials for RoleSession {
    fn provide_credentials<'a>(&'a self) -> future::ProvideCredentials<'a>
    where
        Self: 'a,
    {
        future::ProvideCredentials::new(async { self.credentials().await.map_err(CredentialsError::provider_error) })
    }
}

impl fmt::Debug for RoleSession {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.role.fmt(f)
    }
}

/// The roles through which member accounts are read, by ARN.
#[derive(Default)]
pub(crate) struct MemberRoles {
    sts: std::sync::OnceLock<aws_sdk_sts::Client>,
    sessions: Mutex<BTreeMap<String, Arc<RoleSession>>>,
}

impl MemberRoles {
    pub fn session(&self, role_arn: String, config: &SdkConfig, caller: &Arc<Caller>) -> Arc<RoleSession> {
        let start = |role_arn: &String| {
            let sts = self.sts.get_or_init(|| aws_sdk_sts::Client::new(config)).clone();
            let role = AssumeRole { role_arn: role_arn.clone(), ..AssumeRole::default() };
            Arc::new(RoleSession::with_client(role, sts, caller))
        };
        lock(&self.sessions).entry(role_arn).or_insert_with_key(start).clone()
    }
}
