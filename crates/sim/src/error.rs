//! A refusal, as AWS would send it.

#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[error("{code}: {message}")]
pub struct ApiError {
    pub status: u16,
    pub code: String,
    pub message: String,
    /// Where S3 redirects to.
    pub(crate) bucket_region: Option<String>,
}

pub(crate) type Result<T> = std::result::Result<T, ApiError>;

impl ApiError {
    /// The HTTP status is the one that AWS sends with this code.
    pub fn new(code: &str, message: impl Into<String>) -> Self {
        let status = match code {
            "StackSetNotFoundException"
            | "StackInstanceNotFoundException"
            | "OperationNotFoundException"
            | "TypeNotFoundException"
            | "NoSuchBucket"
            | "NoSuchKey" => 404,
            "OperationInProgressException"
            | "OperationIdAlreadyExistsException"
            | "StaleRequestException"
            | "NameAlreadyExistsException"
            | "CreatedButModifiedException"
            | "StackSetNotEmptyException" => 409,
            "AccessDenied" | "MissingAuthenticationToken" | "ExpiredToken" | "InvalidClientTokenId" => 403,
            "InternalFailure" | "InternalError" | "ServiceException" | "ServerException" => 500,
            "PermanentRedirect" => 301,
            "NotImplemented" => 501,
            "SlowDown" | "ServiceUnavailable" => 503,
            _ => 400,
        };
        Self { status, code: code.to_owned(), message: message.into(), bucket_region: None }
    }

    pub fn validation(message: impl Into<String>) -> Self {
        Self::new("ValidationError", message)
    }

    /// A value outside what the API's model allows.
    pub(crate) fn constraint(value: impl std::fmt::Display, field: &str, rule: &str) -> Self {
        Self::validation(format!(
            "1 validation error detected: Value '{value}' at '{field}' failed to satisfy constraint: Member must {rule}"
        ))
    }

    pub(crate) fn not_simulated(action: &str) -> Self {
        Self::new("InvalidAction", format!("The simulator does not implement {action}"))
    }
}
