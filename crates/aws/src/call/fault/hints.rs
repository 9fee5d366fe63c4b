//! The fix for each error that has a known one.

use stackfleet_core::model::ErrorKind;

use super::{Action, Cause, Fault, Service};

const TRUSTED_ACCESS: &str = "activate trusted access from the management account, with `aws cloudformation \
                              activate-organizations-access`; the switch in AWS Organizations is not enough";
const DELEGATE: &str = "register this account as a delegated administrator for StackSets and allow \
                        organizations:ListDelegatedAdministrators, or call as self from the management account";
const ACCOUNT_ACCESS: &str = ", and for other accounts enable trusted access for Account Management and call from the \
                              management account or that service's delegate; or list the regions in place of `all`";
const BAD_KEYS: &str = "check the access key, its secret and session token, and that the region is enabled for the \
                        account and in the credentials' partition";

/// CloudFormation gives most refusals the one code ValidationError. The texts are in lower case.
const BY_TEXT: &[(&str, &str)] = &[
    ("enable organizations access", TRUSTED_ACCESS),
    ("not a delegated administrator", DELEGATE),
    ("as a delegated administrator", "a delegated administrator has only service-managed sets: call as self instead"),
    (
        "management account or delegated admin",
        "use credentials of the management account, or call as a delegated administrator",
    ),
    (
        "must have values",
        "give the set a value for each parameter that has no default, even if every instance overrides it",
    ),
    ("do not exist in the template", "remove those parameters, or add them to the template"),
    ("template format error", "correct the template; cfn-lint finds most such faults"),
    ("s3 error", "check the template's address and its bucket's region, and allow s3:GetObject on it"),
    ("iam:passrole", "allow iam:PassRole on the set's administration role"),
];

pub(crate) fn hint(action: Action<'_>, fault: &Fault, kind: ErrorKind) -> Option<String> {
    let message = fault.message.to_lowercase();
    let by_text = BY_TEXT.iter().find(|(text, _)| message.contains(text)).map(|(_, hint)| *hint);
    let hint = by_cause(fault.cause, &message).or(by_text).or_else(|| by_code(fault.code(), kind));
    hint.map(String::from).or_else(|| (kind == ErrorKind::Denied).then(|| denied(action, &fault.message)))
}

fn by_cause(cause: Cause, message: &str) -> Option<&'static str> {
    Some(match cause {
        Cause::NoCredentials => {
            "set AWS_PROFILE to a profile that has credentials (after `aws sso login`, if it uses SSO), or set \
             AWS_ACCESS_KEY_ID and AWS_SECRET_ACCESS_KEY"
        }
        Cause::Unreachable if message.contains("certificate") => {
            "if a proxy or a private endpoint has its own certificate authority, name its PEM file in AWS_CA_BUNDLE"
        }
        Cause::Unreachable => "check the network, the region, AWS_ENDPOINT_URL and any proxy settings",
        Cause::Throttled => "other clients are using up the account's request rate: run again later",
        Cause::Unanswered => "check the network and AWS's health, and run again: what is done is not repeated",
        Cause::StaleSignature => "renew the credentials if they have expired, and check this machine's clock",
        Cause::DelegateCheck => DELEGATE,
        Cause::Refused => return None,
    })
}

fn by_code(code: &str, kind: ErrorKind) -> Option<&'static str> {
    Some(match code {
        "InvalidClientTokenId" | "UnrecognizedClient" | "InvalidAccessKeyId" => BAD_KEYS,
        "SignatureDoesNotMatch" | "InvalidSignature" => BAD_KEYS,
        "StackSetNotFound" => {
            "check the name, the region that holds the set, and whether to call as a delegated administrator"
        }
        "StackInstanceNotFound" => "someone may have just removed the instance: plan again",
        "OperationInProgress" => "wait for the set's operation to end, or end it with `stackfleet stop`",
        "StackSetNotEmpty" => "delete the set's remaining instances first",
        "InsufficientCapabilities" => "add the capability that AWS names to the set's capabilities",
        "LimitExceeded" if kind == ErrorKind::Quota => "wait for other operations in this region to end",
        "LimitExceeded" => "remove what is no longer needed, or ask for a higher limit in Service Quotas",
        "AWSOrganizationsNotInUse" => "this account is in no organization: name accounts by id, in a self-managed set",
        "NoSuchBucket" => "check the bucket's name; stackfleet does not create buckets",
        "NoSuchKey" | "NoSuchVersion" => "check the object's address",
        _ => return None,
    })
}

fn denied(action: Action<'_>, message: &str) -> String {
    // AWS may name another action than the call's own, such as cloudformation:TagResource.
    let named = message.split_once("to perform: ").and_then(|(_, rest)| rest.split_whitespace().next());
    let own = if action.name == "ListObjectsV2" { "ListBucket" } else { action.name };
    let needed = named.map_or_else(|| format!("{}:{own}", action.service.iam_prefix()), String::from);
    let also = match action.service {
        _ if message.contains("service control policy") => ", and in the service control policy that denies it",
        Service::Organizations => "; they must be those of the management account or a delegated administrator",
        Service::Sts => ", and check that the role exists and trusts them",
        Service::S3 if needed.starts_with("kms:") => ", and in the policy of the bucket's key",
        Service::S3 if action.name == "ListObjectsV2" => ", and check that the bucket is yours",
        Service::S3 => ", and check the address: without s3:ListBucket, a missing object is denied too",
        Service::CloudWatch => ", or for the role through which that account is read",
        Service::Ssm if needed.starts_with("kms:") => ", and in the policy of the parameter's key",
        Service::Account => ACCOUNT_ACCESS,
        Service::CloudFormation | Service::Ecs | Service::Ssm => "",
    };
    format!("allow {needed} for these credentials{also} (docs/reference/iam.md has the whole policy)")
}
