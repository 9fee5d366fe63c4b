//! The `provider` block.

use std::path::PathBuf;
use std::sync::Arc;

use stackfleet_aws::{AssumeRole, Connection, StaticCredentials};
use stackfleet_core::diagnostic::Problem;

use crate::duration;
use crate::instances::StackInstances;
use crate::placement::ServicePlacement;
use crate::plugin::{Block, Diagnostics, Field, Nesting, Provider, Resource, Type, Value};
use crate::session::{Session, Settings};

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
        settings(config, diagnostics);
    }

    fn configure(&self, config: &Value, diagnostics: &mut Diagnostics) {
        let settings = settings(config, diagnostics);
        // Going on without a value that is not known yet would fall back to other credentials, or another region.
        if config.is_known() && !diagnostics.has_errors() {
            self.0.configure(settings);
        }
    }

    fn stop(&self) {
        self.0.stop();
    }
}

fn settings(config: &Value, diagnostics: &mut Diagnostics) -> Settings {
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
    Settings { connection, allowed_accounts: config.get("allowed_account_ids").parse_all(diagnostics), cache_dir }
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
