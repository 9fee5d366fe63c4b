//! The JSON that the Ansible module and this program exchange. Ansible has already checked types and choices.

use std::collections::BTreeMap;
use std::path::PathBuf;

use serde::{Deserialize, Serialize};
use serde_json::{Map, Value};
use stackfleet_core::diagnostic::Problem;
use stackfleet_core::model::{AutoDeployment, CallAs, ConcurrencyMode, PermissionModel, RegionConcurrency};

/// Raise it only when a field changes its meaning. A new argument needs no new version, since a program that does not
/// know it refuses it.
const VERSION: u32 = 1;

/// It holds secrets, so nothing here derives `Debug`.
#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Invocation {
    #[serde(rename = "protocol")]
    _protocol: u32,
    pub check_mode: bool,
    pub diff: bool,
    pub connection: ConnectionArguments,
    pub task: Task,
}

impl Invocation {
    pub fn parse(text: &str) -> Result<Self, Problem> {
        #[derive(Deserialize)]
        struct Header {
            protocol: u32,
        }
        let version = serde_json::from_str::<Header>(text).map_err(unreadable)?.protocol;
        if version != VERSION {
            return Err(mismatch(format!("the collection speaks protocol {version}, and this program {VERSION}")));
        }
        serde_json::from_str(text).map_err(unreadable)
    }
}

/// Most of serde's messages quote the value at fault, which may be a secret.
fn unreadable(error: serde_json::Error) -> Problem {
    let message = error.to_string();
    mismatch(match message.strip_prefix("unknown field `").and_then(|rest| rest.split_once('`')) {
        Some((name, _)) => format!("this program does not know the argument {name}"),
        None => format!("the module's request is unreadable at line {}, column {}", error.line(), error.column()),
    })
}

fn mismatch(message: String) -> Problem {
    let release = env!("CARGO_PKG_VERSION");
    Problem::new(message).hint(format!("install the same release of stackfleet.aws and of stackfleet, now {release}"))
}

#[derive(Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct ConnectionArguments {
    pub access_key: String,
    pub secret_key: String,
    pub session_token: String,
    pub profile: String,
    pub region: String,
    pub endpoint_url: String,
    pub validate_certs: Option<bool>,
    pub aws_ca_bundle: String,
    pub debug_botocore_endpoint_logs: bool,
    pub call_as: CallAs,
}

pub type Parameters = BTreeMap<String, Parameter>;

#[derive(Deserialize)]
#[serde(untagged)]
pub enum Parameter {
    /// `None` keeps the value that AWS holds.
    Plain(Option<String>),
    Versioned {
        value: String,
        version: i64,
    },
}

/// As in community.aws, an empty text, list or map counts as left out.
#[derive(Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Task {
    pub name: String,
    pub state: State,
    pub description: String,
    pub template: Option<PathBuf>,
    pub template_body: Option<String>,
    pub template_url: Option<String>,
    pub template_bucket: String,
    pub parameters: Parameters,
    pub capabilities: Vec<String>,
    pub tags: BTreeMap<String, String>,
    pub administration_role_arn: String,
    pub execution_role_name: String,
    pub permission_model: Option<PermissionModel>,
    pub auto_deployment: Option<AutoDeployment>,
    pub managed_execution: Option<bool>,
    pub accounts: Vec<String>,
    pub organizational_units: Vec<String>,
    pub account_tags: Option<BTreeMap<String, String>>,
    pub regions: Vec<String>,
    pub parameter_overrides: Parameters,
    pub targets: Vec<TargetArguments>,
    pub nested: Option<bool>,
    pub exclude_accounts: Vec<String>,
    pub exclude_regions: Vec<String>,
    pub failure_tolerance: FailureTolerance,
    pub region_concurrency: Option<RegionConcurrency>,
    pub concurrency_mode: Option<ConcurrencyMode>,
    pub purge_stacks: Option<bool>,
    pub purge_instances: bool,
    pub purge_overrides: bool,
    pub max_deletes: Option<i64>,
    pub detach_stuck: bool,
    pub resend_hidden: bool,
    pub wait_timeout: Option<i64>,
    pub waves: Vec<WaveArguments>,
    pub holds: Vec<HoldArguments>,
    pub protect: bool,
    pub refuse: Vec<String>,
    pub on_failure: OnFailureArgument,
    pub read_role: String,
    pub allow: Vec<String>,
    pub allow_replace: bool,
    pub all_at_once: bool,
    pub no_waves: bool,
}

#[derive(Clone, Copy, Default, PartialEq, Eq, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum State {
    #[default]
    Present,
    Absent,
}

#[derive(Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct TargetArguments {
    pub name: String,
    pub accounts: Vec<String>,
    pub organizational_units: Vec<String>,
    pub account_tags: Option<BTreeMap<String, String>>,
    pub nested: Option<bool>,
    pub regions: Vec<String>,
    pub parameter_overrides: Parameters,
}

/// Here an empty list is not the same as none, which selects everything.
#[derive(Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct WaveArguments {
    pub accounts: Option<Vec<String>>,
    pub organizational_units: Option<Vec<String>>,
    pub account_tags: Option<BTreeMap<String, String>>,
    pub percent: Option<i64>,
    pub regions: Option<Vec<String>>,
    pub bake: Option<String>,
    pub check: Option<Vec<String>>,
    pub check_every: Option<String>,
    pub alarms: Option<Vec<AlarmArguments>>,
    pub tolerate: Option<i64>,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub struct AlarmArguments {
    pub name: String,
    pub account: Option<String>,
    pub region: Option<String>,
}

#[derive(Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct HoldArguments {
    pub accounts: Option<Vec<String>>,
    pub regions: Option<Vec<String>>,
    pub reason: String,
}

#[derive(Clone, Copy, Default, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum OnFailureArgument {
    #[default]
    Halt,
    Rollback,
}

#[derive(Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct FailureTolerance {
    pub fail_count: Option<i64>,
    pub fail_percentage: Option<i64>,
    pub parallel_count: Option<i64>,
    pub parallel_percentage: Option<i64>,
}

#[derive(Serialize)]
pub struct Reply {
    protocol: u32,
    pub failed: bool,
    pub warnings: Vec<String>,
    /// The module's return values.
    result: Map<String, Value>,
}

impl Reply {
    pub(crate) fn new() -> Self {
        let result = Map::from_iter([("changed".to_owned(), Value::Bool(false))]);
        Self { protocol: VERSION, failed: false, warnings: Vec::new(), result }
    }

    pub(crate) fn set(&mut self, key: &str, value: impl Into<Value>) {
        self.result.insert(key.to_owned(), value.into());
    }
}
