//! From a front end's settings to the SDK's configuration.

mod endpoints;
mod profiles;
mod roles;

use std::collections::BTreeMap;
use std::fmt;
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::time::Duration;

use aws_config::identity::IdentityCache;
use aws_config::profile::ProfileFileCredentialsProvider;
use aws_config::provider_config::ProviderConfig;
use aws_config::retry::RetryConfig;
use aws_config::stalled_stream_protection::StalledStreamProtectionConfig;
use aws_config::timeout::TimeoutConfig;
use aws_config::{BehaviorVersion, SdkConfig};
use aws_credential_types::Credentials;
use aws_credential_types::provider::SharedCredentialsProvider;
use aws_smithy_http_client::proxy::ProxyConfig;
use aws_smithy_http_client::tls::rustls_provider::CryptoMode;
use aws_smithy_http_client::tls::{Provider, TlsContext, TrustStore};
use rustls::pki_types::CertificateDer;
use rustls::pki_types::pem::PemObject;
use stackfleet_core::diagnostic::Problem;
use stackfleet_core::model::{CallAs, Region};

pub use self::profiles::SharedFiles;
pub(crate) use self::roles::MemberRoles;
use self::roles::RoleSession;
pub use self::roles::{AssumeRole, WebIdentity, WebIdentityToken};
use crate::call::Caller;
use crate::{SharedHttpClient, sdk_region};

const CONNECT_TIMEOUT: Duration = Duration::from_secs(5);
pub(crate) const ATTEMPT_TIMEOUT: Duration = Duration::from_secs(60);

/// The default is the SDK's usual configuration: the environment, profiles, SSO and instance roles.
#[derive(Clone, Debug, Default)]
pub struct Connection {
    pub region: Option<Region>,
    pub call_as: CallAs,
    /// Its credentials win over those in the environment.
    pub profile: Option<String>,
    pub endpoint_url: Option<String>,
    /// By the SDK's id of the service, in lower case. Each wins over `endpoint_url` and the environment.
    pub service_endpoints: BTreeMap<String, String>,
    pub use_fips: Option<bool>,
    pub use_dual_stack: Option<bool>,
    pub shared_files: SharedFiles,
    pub credentials: Option<StaticCredentials>,
    /// Takes the place of any other credentials.
    pub web_identity: Option<WebIdentity>,
    /// Each is assumed with the credentials of the one before, and the first with those that the other settings give.
    pub assume_roles: Vec<AssumeRole>,
    /// PEM certificates to trust instead of the system's. Falls back to `AWS_CA_BUNDLE`.
    pub ca_bundle: Option<PathBuf>,
    /// Takes every request. Neither the environment nor a file is then read, and `credentials` may be left out.
    pub http_client: Option<SharedHttpClient>,
    /// Makes the jitter between attempts repeatable.
    pub seed: Option<u64>,
    /// The most attempts at one call, if fewer than usual are wanted. Falls back to `AWS_MAX_ATTEMPTS`.
    pub max_attempts: Option<u32>,
}

#[derive(Clone, Default, PartialEq, Eq)]
pub struct StaticCredentials {
    pub access_key_id: String,
    pub secret_access_key: String,
    pub session_token: Option<String>,
}

impl fmt::Debug for StaticCredentials {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("StaticCredentials(…)")
    }
}

impl From<&StaticCredentials> for Credentials {
    fn from(given: &StaticCredentials) -> Self {
        let token = given.session_token.clone().filter(|token| !token.is_empty());
        Credentials::new(&given.access_key_id, &given.secret_access_key, token, None, "stackfleet")
    }
}

impl Connection {
    pub(crate) fn attempt_limit(&self) -> Result<Option<u32>, Problem> {
        let Some(text) = self.variable("AWS_MAX_ATTEMPTS").filter(|_| self.max_attempts.is_none()) else {
            return Ok(self.max_attempts);
        };
        text.parse().ok().filter(|attempts| *attempts > 0).map(Some).ok_or_else(|| {
            Problem::new(format!("AWS_MAX_ATTEMPTS is {text:?}")).hint("set it to a whole number from 1, or unset it")
        })
    }

    pub(crate) async fn configure(&self) -> Result<(SdkConfig, Region), Problem> {
        let base = match &self.http_client {
            Some(client) => self.isolated(client),
            None => self.usual().await?,
        };
        let region: Region = base.region().ok_or_else(|| self.no_region())?.as_ref().parse()?;
        base.endpoint_url().map_or(Ok(()), check_endpoint)?;
        let timeouts = TimeoutConfig::builder().connect_timeout(CONNECT_TIMEOUT).read_timeout(ATTEMPT_TIMEOUT);
        let mut config = self
            .with_endpoints(base)
            .region(sdk_region(&region))
            // `Caller` retries instead, so that every attempt passes the limiter and the jitter can be seeded.
            .retry_config(RetryConfig::disabled())
            .timeout_config(timeouts.operation_attempt_timeout(ATTEMPT_TIMEOUT).build())
            // It compares tokio's clock with the wall clock; the timeouts cover a stalled reply.
            .stalled_stream_protection(StalledStreamProtectionConfig::disabled())
            .build();
        let first = self.web_identity.iter().map(|identity| (&identity.role, Some(&identity.token)));
        for (role, token) in first.chain(self.assume_roles.iter().map(|role| (role, None))) {
            // Calls wait for this session's credentials while they hold their slots, so it must not need one of those.
            let caller = Arc::new(Caller::new(self.seed, self.attempt_limit()?));
            let session = RoleSession::new(role.clone(), token.cloned(), &config, &caller);
            config = with_credentials(&config, SharedCredentialsProvider::new(session));
        }
        Ok((config, region))
    }

    fn isolated(&self, client: &SharedHttpClient) -> SdkConfig {
        let placeholder = || Credentials::new("simulated", "simulated", None, None, "stackfleet");
        let credentials = self.credentials.as_ref().map_or_else(placeholder, Credentials::from);
        let mut builder = SdkConfig::builder()
            .behavior_version(behavior_version())
            .region(self.region.as_ref().map(sdk_region))
            .http_client(client.clone());
        builder.set_endpoint_url(self.endpoint_url.clone());
        with_credentials(&builder.build(), SharedCredentialsProvider::new(credentials))
    }

    async fn usual(&self) -> Result<SdkConfig, Problem> {
        let files = self.shared_files.for_sdk()?;
        if self.uses_profile() {
            profiles::check(self.profile.as_deref(), &files).await?;
        }
        let bundle = self.ca_bundle.clone().or_else(|| self.variable("AWS_CA_BUNDLE").map(PathBuf::from));
        let client = https_client(bundle.as_deref())?;
        let mut loader =
            aws_config::defaults(behavior_version()).http_client(client.clone()).profile_files(files.clone());
        if let Some(fips) = self.use_fips {
            loader = loader.use_fips(fips);
        }
        if let Some(dual_stack) = self.use_dual_stack {
            loader = loader.use_dual_stack(dual_stack);
        }
        if let Some(region) = &self.region {
            loader = loader.region(sdk_region(region));
        }
        if let Some(profile) = &self.profile {
            loader = loader.profile_name(profile);
        }
        // An address that the loader is given would win over each service's own.
        if let Some(url) = self.endpoint_url.as_ref().filter(|_| self.service_endpoints.is_empty()) {
            loader = loader.endpoint_url(url);
        }
        if let Some(credentials) = &self.credentials {
            loader = loader.credentials_provider(Credentials::from(credentials));
        }
        let config = loader.load().await;
        let (Some(profile), None) = (&self.profile, &self.credentials) else { return Ok(config) };
        // The SDK's own chain prefers the environment's keys, which may be those of another account than was meant.
        let settings = ProviderConfig::without_region().with_region(config.region().cloned()).with_http_client(client);
        let provider = ProfileFileCredentialsProvider::builder().configure(&settings).profile_files(files);
        let provider = provider.profile_name(profile).build();
        Ok(config.into_builder().credentials_provider(SharedCredentialsProvider::new(provider)).build())
    }

    /// Whether a profile is the first place to look for credentials.
    fn uses_profile(&self) -> bool {
        let has = |name| self.variable(name).is_some();
        let has_keys = has("AWS_ACCESS_KEY_ID") && (has("AWS_SECRET_ACCESS_KEY") || has("SECRET_ACCESS_KEY"));
        self.credentials.is_none() && self.web_identity.is_none() && (self.profile.is_some() || !has_keys)
    }

    fn variable(&self, name: &str) -> Option<String> {
        self.http_client.is_none().then(|| std::env::var(name).ok())?.filter(|value| !value.is_empty())
    }

    fn no_region(&self) -> Problem {
        let profile = match &self.profile {
            Some(name) => format!("check that the profile {name:?} exists and has a region"),
            None => "give your AWS profile a region".to_owned(),
        };
        Problem::new("no AWS region is configured")
            .hint(format!("name the region that holds the stack sets: set AWS_REGION, or {profile}"))
    }
}

/// Dated, since later versions may change timeouts and the handling of credentials.
fn behavior_version() -> BehaviorVersion {
    BehaviorVersion::v2026_12_14()
}

/// For providers that never expire, or that keep their own cache.
pub(crate) fn with_credentials(config: &SdkConfig, provider: SharedCredentialsProvider) -> SdkConfig {
    config.to_builder().credentials_provider(provider).identity_cache(IdentityCache::no_cache()).build()
}

fn check_endpoint(url: &str) -> Result<(), Problem> {
    if url.starts_with("https://") || url.starts_with("http://") {
        return Ok(());
    }
    Err(Problem::new(format!("the AWS endpoint {url:?} is not an http or https address"))
        .hint("write it like https://host:port in AWS_ENDPOINT_URL or the endpoint setting, or leave it out"))
}

/// Honours the proxy variables, and trusts the bundle's certificates or else the system's.
fn https_client(ca_bundle: Option<&Path>) -> Result<SharedHttpClient, Problem> {
    let tls = ca_bundle.map(trusting).transpose()?.unwrap_or_default();
    Ok(aws_smithy_http_client::Builder::new().build_with_connector_fn(move |settings, components| {
        let mut connector = aws_smithy_http_client::Connector::builder()
            .tls_provider(Provider::Rustls(CryptoMode::AwsLc))
            .tls_context(tls.clone())
            .enable_tcp_nodelay(true)
            .proxy_config(ProxyConfig::from_env());
        connector.set_connector_settings(settings.cloned());
        connector.set_sleep_impl(components.and_then(|components| components.sleep_impl()));
        connector.build()
    }))
}

fn trusting(bundle: &Path) -> Result<TlsContext, Problem> {
    let unusable = |why: &dyn fmt::Display| {
        Problem::new(format!("cannot use the CA bundle {}: {why}", bundle.display()))
            .hint("name a file of PEM certificates")
    };
    let pem = std::fs::read(bundle).map_err(|error| unusable(&error))?;
    // The SDK would panic on a certificate that it cannot read.
    let mut roots = rustls::RootCertStore::empty();
    for certificate in CertificateDer::pem_slice_iter(&pem) {
        let certificate = certificate.map_err(|_| unusable(&"it is not valid PEM"))?;
        roots.add(certificate).map_err(|error| unusable(&error))?;
    }
    if roots.is_empty() {
        return Err(unusable(&"it holds no certificate"));
    }
    let store = TrustStore::empty().with_pem_certificate(pem);
    TlsContext::builder().with_trust_store(store).build().map_err(|error| unusable(&error))
}
