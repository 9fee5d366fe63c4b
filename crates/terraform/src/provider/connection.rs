//! The provider's arguments that say where AWS is, and who calls it. They are spelled as in hashicorp/aws.

use std::collections::BTreeMap;
use std::path::PathBuf;

use stackfleet_aws::{Connection, SharedFiles, StaticCredentials};
use stackfleet_core::diagnostic::Problem;

use super::roles;
use crate::plugin::Type::{Bool, Number, Text};
use crate::plugin::{Block, Diagnostics, Field, Nesting, Value};

/// The services that stackfleet calls. Each is also the SDK's id for it.
const CALLED: [&str; 8] = ["account", "cloudformation", "cloudwatch", "ecs", "organizations", "s3", "ssm", "sts"];
/// Others that a copied `endpoints` block often has.
#[rustfmt::skip]
const NOT_CALLED: [&str; 22] = [
    "apigateway", "apigatewayv2", "cloudwatchlogs", "dynamodb", "ec2", "ecr", "elasticache", "es", "events", "firehose",
    "iam", "kinesis", "kms", "lambda", "logs", "rds", "redshift", "route53", "secretsmanager", "ses", "sns", "sqs",
];
const WITHOUT_EFFECT: [&str; 5] = [
    "s3_use_path_style",
    "skip_credentials_validation",
    "skip_metadata_api_check",
    "skip_region_validation",
    "skip_requesting_account_id",
];
const NO_EFFECT: &str = "Has no effect. It is accepted so that the block can be copied from hashicorp/aws.";
const MOST_RETRIES: u32 = 1_000_000;

pub fn add_to(provider: Block) -> Block {
    let endpoints = Block::new("An address for each service. It wins over `endpoint`.");
    let endpoints = CALLED.iter().fold(endpoints, |block, name| block.optional(name, Text, "That service's URL."));
    let endpoints = NOT_CALLED.iter().fold(endpoints, |block, name| block.optional(name, Text, NO_EFFECT));
    WITHOUT_EFFECT
        .iter()
        .fold(roles::add_to(provider), |block, name| block.optional(name, Bool, NO_EFFECT))
        .optional("region", Text, "The default home region of stack sets, and region of ECS services.")
        .optional("profile", Text, "A profile in the shared AWS configuration.")
        .optional("shared_config_files", Text.list(), "In place of `~/.aws/config`.")
        .optional("shared_credentials_files", Text.list(), "In place of `~/.aws/credentials`.")
        .secret("access_key", "An access key id.")
        .secret("secret_key", "The secret of `access_key`.")
        .secret("token", "The session token of temporary credentials.")
        .optional("endpoint", Text, "One URL for every AWS service.")
        .optional("use_fips_endpoint", Bool, "Whether AWS's FIPS endpoints are called.")
        .optional("use_dualstack_endpoint", Bool, "Whether AWS's endpoints for IPv4 and IPv6 are called.")
        .optional("custom_ca_bundle", Text, "A PEM file of certificate authorities to trust.")
        .optional("max_retries", Number, "The most times that a call is tried again, if fewer than usual.")
        .block("endpoints", Nesting::List, endpoints)
}

pub fn read(config: &Field, diagnostics: &mut Diagnostics) -> Connection {
    let flag = |name| if let Value::Bool(flag) = config.value.get(name) { Some(*flag) } else { None };
    let [shared_config, shared_credentials] = ["shared_config_files", "shared_credentials_files"]
        .map(|name| config.get(name).parse_all_with(|text| Ok(path(text)), diagnostics));
    Connection {
        region: config.get("region").parse(diagnostics),
        profile: config.get("profile").given(),
        shared_files: SharedFiles { config: shared_config, credentials: shared_credentials },
        credentials: credentials(config, diagnostics),
        web_identity: roles::web_identity(config, diagnostics),
        assume_roles: roles::chain(config, diagnostics),
        endpoint_url: config.get("endpoint").parse_with(endpoint, diagnostics),
        service_endpoints: service_endpoints(config, diagnostics),
        use_fips: flag("use_fips_endpoint"),
        use_dual_stack: flag("use_dualstack_endpoint"),
        ca_bundle: config.get("custom_ca_bundle").given().as_deref().map(path),
        max_attempts: config.get("max_retries").whole_number(0..=MOST_RETRIES, diagnostics).map(|retries| retries + 1),
        ..Connection::default()
    }
}

/// With no shell in between, `~/` is ours to expand.
pub fn path(text: &str) -> PathBuf {
    text.strip_prefix("~/").zip(std::env::home_dir()).map_or_else(|| text.into(), |(rest, home)| home.join(rest))
}

fn service_endpoints(config: &Field, diagnostics: &mut Diagnostics) -> BTreeMap<String, String> {
    let mut endpoints = BTreeMap::new();
    for block in config.get("endpoints").blocks() {
        for service in CALLED.into_iter().filter(|service| block.get(service).given().is_some()) {
            endpoints.extend(block.get(service).parse_with(endpoint, diagnostics).map(|url| (service.to_owned(), url)));
        }
    }
    endpoints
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
        if present.given().is_some() && other.given().is_none() && other.value.is_known() {
            present.reject(Problem::new(format!("{needed} is missing")).hint("give both, or neither"), diagnostics);
        }
    }
    Some(StaticCredentials {
        access_key_id: config.get("access_key").given()?,
        secret_access_key: config.get("secret_key").given()?,
        session_token: config.get("token").given(),
    })
}
