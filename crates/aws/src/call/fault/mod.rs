//! What went wrong with one attempt, and what the engine is told of it.

mod hints;

use std::error::Error;
use std::fmt;

use aws_credential_types::provider::error::CredentialsError;
use aws_smithy_runtime_api::client::orchestrator::HttpResponse;
use aws_smithy_runtime_api::client::result::SdkError;
use aws_smithy_types::error::metadata::ProvideErrorMetadata;
use aws_types::request_id::RequestId;
use stackfleet_core::diagnostic::{Message, Problem};
use stackfleet_core::model::{CloudError, ErrorKind};

const THROTTLED: &[&str] =
    &["Throttling", "Throttled", "TooManyRequests", "RequestLimitExceeded", "RequestThrottled", "SlowDown"];
const PASSING: &[&str] = &["RequestTimeout", "ConcurrentModification", "Service", "Server"];
/// The SDK mends these for the next attempt, if they can be mended.
const STALE_SIGNATURE: &[&str] = &["ExpiredToken", "RequestExpired", "RequestTimeTooSkewed", "RequestInTheFuture"];
const DENIED: &[&str] = &["AccessDenied", "AccessDeniedForDependency", "UnauthorizedOperation", "NotAuthorized"];
const DELEGATE_CHECK_TEXT: &str = "Failed to check account is Delegated Administrator";
const QUOTA_TEXT: &str = "StackSet operations cannot involve more than";

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Service {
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
    pub const COUNT: usize = 8;

    pub fn iam_prefix(self) -> &'static str {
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
}

/// A call, as errors name it.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Action<'a> {
    pub service: Service,
    pub name: &'static str,
    /// What it is about, such as a set's name; may be empty.
    pub subject: &'a str,
}

impl Action<'_> {
    /// AWS answered, with something that cannot be used.
    pub fn bad_reply(&self, what: impl fmt::Display) -> CloudError {
        let problem = Problem::new(format!("{self} gave a reply that cannot be used: {what}"))
            .hint("check that the endpoint is AWS's; if it is, a newer release of stackfleet may understand it");
        CloudError { kind: ErrorKind::Refused, problem }
    }
}

impl fmt::Display for Action<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self.subject {
            "" => f.write_str(self.name),
            subject => write!(f, "{} for {subject}", self.name),
        }
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Cause {
    Throttled,
    /// The request may have been carried out.
    Unanswered,
    /// No connection was made.
    Unreachable,
    StaleSignature,
    /// CloudFormation could not ask Organizations about the caller: it was throttled there, or may not ask.
    DelegateCheck,
    NoCredentials,
    Refused,
}

#[derive(Debug)]
pub(crate) struct Fault {
    pub cause: Cause,
    /// As AWS spells it; empty if it gave none.
    pub(super) code: String,
    pub(super) request_id: Option<String>,
    pub message: String,
    /// Where S3 says that the bucket is.
    pub bucket_region: Option<String>,
    /// The failure of the AssumeRole that should have given the credentials.
    role_error: Option<Box<CloudError>>,
    pub attempts: u32,
    /// An earlier attempt may have been carried out.
    pub after_unanswered: bool,
}

impl Fault {
    pub fn new(cause: Cause, message: impl Into<String>) -> Self {
        Self {
            cause,
            code: String::new(),
            request_id: None,
            message: message.into(),
            bucket_region: None,
            role_error: None,
            attempts: 1,
            after_unanswered: false,
        }
    }

    /// Without the suffix, which some services and versions leave out.
    pub fn code(&self) -> &str {
        self.code.strip_suffix("Exception").unwrap_or(&self.code)
    }

    fn answered(code: Option<&str>, message: Option<&str>, response: &HttpResponse) -> Self {
        let status = response.status().as_u16();
        let message = match (code, message) {
            (None, _) => format!("HTTP {status}, with a reply that is not in AWS's form"),
            (Some(_), message) => message.unwrap_or("no message").trim().to_owned(),
        };
        let mut fault = Self::new(Cause::Refused, message);
        fault.code = code.unwrap_or_default().to_owned();
        fault.bucket_region = response.headers().get("x-amz-bucket-region").map(String::from);
        if status == 429 || THROTTLED.contains(&fault.code()) {
            fault.cause = Cause::Throttled;
        } else if status >= 500 && status != 501 || status < 300 || PASSING.contains(&fault.code()) {
            fault.cause = Cause::Unanswered;
        } else if STALE_SIGNATURE.contains(&fault.code()) || fault.message.starts_with("Signature expired") {
            fault.cause = Cause::StaleSignature;
        } else if fault.message.contains(DELEGATE_CHECK_TEXT) {
            fault.cause = Cause::DelegateCheck;
        }
        fault
    }

    pub fn unanswered(error: &(dyn Error + 'static)) -> Self {
        let chain = || std::iter::successors(Some(error), |error| (*error).source());
        if let Some(role_error) = chain().find_map(|error| error.downcast_ref::<CloudError>()) {
            return Self { role_error: Some(Box::new(role_error.clone())), ..Self::new(Cause::NoCredentials, "") };
        }
        let mut texts: Vec<String> = chain().map(ToString::to_string).collect();
        texts.dedup();
        let says = |words: &str| texts.iter().any(|text| text.contains(words));
        let cause = if chain().any(|error| error.is::<CredentialsError>()) || says("credential") {
            Cause::NoCredentials
        } else if says("(Connect)") || says("connect timeout") {
            Cause::Unreachable
        } else {
            Cause::Unanswered
        };
        // The outer layers say only "dispatch failure" and the like.
        Self::new(cause, texts[texts.len().saturating_sub(2)..].join(": "))
    }

    fn kind(&self) -> ErrorKind {
        match (self.cause, self.code()) {
            (Cause::Throttled | Cause::Unanswered | Cause::Unreachable, _) => ErrorKind::NoAnswer,
            (_, "StackSetNotFound") => ErrorKind::NoSuchSet,
            (_, "StackInstanceNotFound") => ErrorKind::NoSuchCell,
            (_, "OperationInProgress" | "StaleRequest") => ErrorKind::Busy,
            (_, "OperationIdAlreadyExists" | "NameAlreadyExists" | "CreatedButModified") => ErrorKind::AlreadyExists,
            (_, "LimitExceeded") if self.message.contains(QUOTA_TEXT) => ErrorKind::Quota,
            (_, code) if DENIED.contains(&code) => ErrorKind::Denied,
            _ => ErrorKind::Refused,
        }
    }

    pub fn report(self, action: Action<'_>) -> CloudError {
        if let Some(role_error) = self.role_error {
            // Whatever kept the role from us, it says nothing about this call's own permission or outcome.
            return CloudError { kind: ErrorKind::Refused, problem: role_error.problem };
        }
        let said = if self.code.is_empty() { self.message.clone() } else { format!("{}: {}", self.code, self.message) };
        let message = match self.cause {
            Cause::NoCredentials => format!("no usable AWS credentials were found for {action}: {said}"),
            Cause::Unreachable => format!("{action} cannot reach AWS: {said}"),
            _ if self.attempts > 1 && self.kind() == ErrorKind::NoAnswer => {
                format!("{action} failed {} times: {said}", self.attempts)
            }
            _ => format!("{action} failed: {said}"),
        };
        let hint = hints::hint(action, &self, self.kind());
        CloudError::new(self.kind(), Problem { hint: hint.map(Message::from), ..Problem::new(message) })
    }
}

impl<E: ProvideErrorMetadata + Error + 'static> From<SdkError<E, HttpResponse>> for Fault {
    fn from(error: SdkError<E, HttpResponse>) -> Self {
        let fault = match &error {
            SdkError::ServiceError(reply) => Self::answered(reply.err().code(), reply.err().message(), reply.raw()),
            SdkError::ConstructionFailure(_) => Self { cause: Cause::Refused, ..Self::unanswered(&error) },
            _ => Self::unanswered(&error),
        };
        Self { request_id: error.request_id().map(String::from), ..fault }
    }
}

/// Turns the named refusals into `None`.
pub(crate) fn unless_missing<T>(result: Result<T, Fault>, codes: &[&str]) -> Result<Option<T>, Fault> {
    match result {
        Err(fault) if codes.contains(&fault.code()) => Ok(None),
        other => other.map(Some),
    }
}
