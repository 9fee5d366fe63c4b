//! What clients asked for, and what was deployed. Neither log is ever saved.

use std::time::SystemTime;

use serde_json::Value;

use crate::{Origin, ResultStatus};

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Service {
    Account,
    CloudFormation,
    CloudWatch,
    Ecs,
    Organizations,
    S3,
    Ssm,
    Sts,
}

impl Service {
    const ALL: [Self; 8] = [
        Self::Account,
        Self::CloudFormation,
        Self::CloudWatch,
        Self::Ecs,
        Self::Organizations,
        Self::S3,
        Self::Ssm,
        Self::Sts,
    ];

    /// As in IAM actions.
    pub fn name(self) -> &'static str {
        match self {
            Self::Account => "account",
            Self::CloudFormation => "cloudformation",
            Self::CloudWatch => "cloudwatch",
            Self::Ecs => "ecs",
            Self::Organizations => "organizations",
            Self::S3 => "s3",
            Self::Ssm => "ssm",
            Self::Sts => "sts",
        }
    }

    /// By a signature's scope.
    pub(crate) fn named(name: &str) -> Option<Self> {
        let name = if name == "monitoring" { "cloudwatch" } else { name };
        Self::ALL.into_iter().find(|service| service.name() == name)
    }
}

/// One HTTP request: a retry is another call.
#[derive(Clone, Debug, PartialEq)]
pub struct Call {
    pub service: Service,
    pub action: String,
    /// The request, shaped as in the API reference. CloudFormation and STS send every scalar as a string, and an
    /// empty list shows as `[]`. S3 has `Bucket` and `Key`.
    pub input: Value,
    pub account: String,
    pub region: String,
    pub time: SystemTime,
    /// Whether it reached the service and was accepted, even if the reply was then lost.
    pub accepted: bool,
    /// The error code that the client saw, or `ConnectionLost`.
    pub error: Option<String>,
}

impl Call {
    /// Whether the action can change anything, accepted or not.
    pub fn is_write(&self) -> bool {
        is_write(&self.action)
    }

    /// Such as `cloudformation:ListStackInstances`.
    pub fn iam_action(&self) -> String {
        let action = match (self.service, self.action.as_str()) {
            (Service::S3, "HeadObject") => "GetObject",
            (Service::S3, "HeadBucket" | "ListObjectsV2") => "ListBucket",
            (_, action) => action,
        };
        format!("{}:{action}", self.service.name())
    }

    /// The text at a dotted path of the input, such as `DeploymentTargets.AccountFilterType`.
    pub fn text(&self, path: &str) -> Option<&str> {
        self.at(path)?.as_str()
    }

    /// The list of texts at a dotted path; empty when absent.
    pub fn texts(&self, path: &str) -> Vec<&str> {
        self.at(path).and_then(Value::as_array).into_iter().flatten().filter_map(Value::as_str).collect()
    }

    fn at(&self, path: &str) -> Option<&Value> {
        path.split('.').try_fold(&self.input, |value, key| value.get(key))
    }
}

pub(crate) fn is_write(action: &str) -> bool {
    !["Describe", "List", "Get", "Head", "Validate", "AssumeRole"].iter().any(|verb| action.starts_with(verb))
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum DeploymentKind {
    /// The cell had no stack.
    Create,
    Update,
    Delete,
}

/// One cell that an operation worked on, logged when it ends. Cancelled and skipped cells are not logged.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Deployment {
    pub set: String,
    pub account: String,
    pub region: String,
    pub kind: DeploymentKind,
    pub operation_id: String,
    pub origin: Origin,
    pub started: SystemTime,
    pub ended: SystemTime,
    /// `Succeeded` or `Failed`.
    pub result: ResultStatus,
    /// False for a redeployment of what the stack already had.
    pub changed: bool,
}

#[derive(Default)]
pub(crate) struct Logs {
    pub off: bool,
    pub calls: Vec<Call>,
    pub deployments: Vec<Deployment>,
    /// Counted even when the logs are off.
    pub call_count: usize,
    pub deployment_count: usize,
}
