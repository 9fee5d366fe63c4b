//! Assumed roles, each kept until shortly before it expires.

use std::collections::BTreeMap;
use std::fmt;
use std::path::PathBuf;
use std::sync::{Arc, Mutex};
use std::time::{Duration, SystemTime};

use aws_config::SdkConfig;
use aws_credential_types::Credentials;
use aws_credential_types::provider::error::CredentialsError;
use aws_credential_types::provider::{ProvideCredentials, future};
use aws_sdk_sts::types::{Credentials as GivenCredentials, PolicyDescriptorType, Tag};
use stackfleet_core::diagnostic::Problem;
use stackfleet_core::model::{CloudError, ErrorKind, Secret};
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
    /// With `policy_arns`, narrows what the session may do.
    pub policy: Option<String>,
    pub policy_arns: Vec<String>,
    pub tags: BTreeMap<String, String>,
    pub transitive_tag_keys: Vec<String>,
    pub source_identity: Option<String>,
}

/// A role that is assumed with an OpenID Connect token. STS takes no external id, tags or source identity for it.
#[derive(Clone, Debug)]
pub struct WebIdentity {
    pub role: AssumeRole,
    pub token: WebIdentityToken,
}

#[derive(Clone, Debug)]
pub enum WebIdentityToken {
    Text(Secret),
    /// Read for each session, since its issuer replaces the token before it expires.
    File(PathBuf),
}

impl WebIdentityToken {
    fn read(&self) -> CloudResult<String> {
        match self {
            Self::Text(text) => Ok(text.expose().to_owned()),
            Self::File(path) => std::fs::read_to_string(path).map_err(|error| {
                let problem = Problem::new(format!("cannot read the web identity token {}: {error}", path.display()));
                CloudError::new(ErrorKind::Refused, problem.hint("correct the file's path"))
            }),
        }
    }
}

impl AssumeRole {
    fn session_name(&self) -> &str {
        self.session_name.as_deref().unwrap_or("stackfleet")
    }

    fn seconds(&self) -> Option<i32> {
        self.duration.map(|duration| i32::try_from(duration.as_secs()).unwrap_or(i32::MAX))
    }

    fn managed_policies(&self) -> Option<Vec<PolicyDescriptorType>> {
        unless_empty(self.policy_arns.iter().map(|arn| PolicyDescriptorType::builder().arn(arn).build()))
    }
}

fn unless_empty<T>(items: impl Iterator<Item = T>) -> Option<Vec<T>> {
    Some(Vec::from_iter(items)).filter(|items| !items.is_empty())
}

impl fmt::Debug for AssumeRole {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("AssumeRole").field("role_arn", &self.role_arn).finish_non_exhaustive()
    }
}

pub(crate) struct RoleSession {
    role: AssumeRole,
    token: Option<WebIdentityToken>,
    sts: aws_sdk_sts::Client,
    caller: Arc<Caller>,
    /// Locked across the call, so that concurrent users share one AssumeRole.
    current: tokio::sync::Mutex<Option<(Credentials, Instant)>>,
}

impl RoleSession {
    pub fn new(role: AssumeRole, token: Option<WebIdentityToken>, config: &SdkConfig, caller: &Arc<Caller>) -> Self {
        Self { token, ..Self::with_client(role, aws_sdk_sts::Client::new(config), caller) }
    }

    fn with_client(role: AssumeRole, sts: aws_sdk_sts::Client, caller: &Arc<Caller>) -> Self {
        Self { role, token: None, sts, caller: caller.clone(), current: tokio::sync::Mutex::default() }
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
        let name = if self.token.is_some() { "AssumeRoleWithWebIdentity" } else { "AssumeRole" };
        let action = Action { service: Service::Sts, name, subject: &self.role.role_arn };
        let given = match &self.token {
            Some(token) => self.assume_with_token(action, token.read()?.trim()).await?,
            None => self.assume_with_credentials(action).await?,
        };
        let given = given.ok_or_else(|| action.bad_reply("it holds no credentials"))?;
        let expiry = SystemTime::try_from(given.expiration).ok();
        Ok(Credentials::new(given.access_key_id, given.secret_access_key, Some(given.session_token), expiry, "role"))
    }

    async fn assume_with_credentials(&self, action: Action<'_>) -> CloudResult<Option<GivenCredentials>> {
        let role = &self.role;
        // The builder fails only without a key or a value.
        let tags = role.tags.iter().filter_map(|(key, value)| Tag::builder().key(key).value(value).build().ok());
        let request = self
            .sts
            .assume_role()
            .role_arn(&role.role_arn)
            .role_session_name(role.session_name())
            .set_duration_seconds(role.seconds())
            .set_policy(role.policy.clone())
            .set_policy_arns(role.managed_policies())
            .set_external_id(role.external_id.clone())
            .set_tags(unless_empty(tags))
            .set_transitive_tag_keys(unless_empty(role.transitive_tag_keys.iter().cloned()))
            .set_source_identity(role.source_identity.clone());
        Ok(self.caller.call(action, || request.clone().send()).await?.credentials)
    }

    async fn assume_with_token(&self, action: Action<'_>, token: &str) -> CloudResult<Option<GivenCredentials>> {
        let request = self
            .sts
            .assume_role_with_web_identity()
            .role_arn(&self.role.role_arn)
            .role_session_name(self.role.session_name())
            .set_duration_seconds(self.role.seconds())
            .set_policy(self.role.policy.clone())
            .set_policy_arns(self.role.managed_policies())
            .web_identity_token(token);
        Ok(self.caller.call(action, || request.clone().send()).await?.credentials)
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
