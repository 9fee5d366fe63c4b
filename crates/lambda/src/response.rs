//! The answer to CloudFormation.

use std::collections::BTreeMap;
use std::time::{Duration, Instant};

use aws_smithy_http_client::Connector;
use aws_smithy_http_client::proxy::ProxyConfig;
use aws_smithy_http_client::tls::Provider;
use aws_smithy_http_client::tls::rustls_provider::CryptoMode;
use aws_smithy_runtime_api::client::http::HttpConnector;
use aws_smithy_runtime_api::client::orchestrator::HttpRequest;
use aws_smithy_types::body::SdkBody;
use serde::Serialize;
use serde_json::json;
use stackfleet_core::diagnostic::{Problem, Problems, Remedy};

use crate::event::Event;

/// Remedies as the resource's properties.
pub fn wording(remedy: Remedy) -> Option<String> {
    let words = match remedy {
        Remedy::DetachStuck => "a Delete with RetainStack: true",
        Remedy::ResendHidden => "a change of ParameterOverrides",
        Remedy::RunAgain => "update the stack again",
        Remedy::ReadRole => "name a role in ReadRole",
        Remedy::ReadRoleSetting => "ReadRole",
        Remedy::ShowEvents => return None,
        Remedy::HoldFailingAccounts => return None,
        Remedy::KeepPreviousValue => return None,
        // One instance of someone else's set meets none of these.
        Remedy::AllowDelete
        | Remedy::MaxDeletes(_)
        | Remedy::AllowReplace
        | Remedy::Allow(_)
        | Remedy::UpdateDefinition
        | Remedy::AllAtOnce
        | Remedy::Protection
        | Remedy::NoWaves
        | Remedy::SoftMode
        | Remedy::ParallelRegions
        | Remedy::TemplateBucket => return Some(remedy.on_command_line()),
    };
    Some(words.to_owned())
}

/// CloudFormation refuses more than 4,096 bytes.
const MAX_BYTES: usize = 4095;
const ATTEMPTS: u32 = 5;
const ATTEMPT_TIMEOUT: Duration = Duration::from_secs(4);
const FIRST_WAIT: Duration = Duration::from_millis(200);

pub struct Success {
    pub physical_id: String,
    /// None after a Delete.
    pub attributes: Option<Attributes>,
}

#[derive(Serialize)]
#[serde(rename_all = "PascalCase")]
pub struct Attributes {
    pub stack_id: String,
    pub stack_set_id: String,
    pub status: stackfleet_core::model::CellStatus,
    /// Each under `Outputs.KEY`, as a nested stack has them.
    #[serde(flatten)]
    pub outputs: BTreeMap<String, String>,
    /// Has CloudFormation mask the attributes, since an output holds a hidden value.
    #[serde(skip)]
    pub no_echo: bool,
}

pub fn succeeded(event: &Event, success: &Success) -> String {
    let mut body = envelope(event, "SUCCESS", &success.physical_id);
    if let Some(attributes) = &success.attributes {
        body["Data"] = json!(attributes);
        if attributes.no_echo {
            body["NoEcho"] = json!(true);
        }
    }
    body.to_string()
}

/// Only outputs can make an answer too large.
pub fn check_size(event: &Event, success: &Success) -> Result<(), Problem> {
    match succeeded(event, success).len() {
        ..=MAX_BYTES => Ok(()),
        size => Err(Problem::new(format!(
            "with the stack's outputs the answer has {size} bytes, and CloudFormation takes 4,096"
        ))
        .hint("list the keys that are needed under Outputs")),
    }
}

pub fn failed(event: &Event, physical_id: &str, reason: &str) -> String {
    let mut body = envelope(event, "FAILED", physical_id);
    body["Reason"] = json!("");
    body["Reason"] = json!(shortened(reason, MAX_BYTES.saturating_sub(body.to_string().len())));
    body.to_string()
}

/// One line, as the console shows it.
pub fn reason(problems: &Problems) -> String {
    let line = |problem: &Problem| {
        let place = problem.place.iter().map(|place| format!("{place}: ")).collect::<String>();
        let hint = problem.hint.iter().map(|hint| format!(" (hint: {})", hint.text(wording))).collect::<String>();
        format!("{place}{}{hint}", problem.message).replace(char::is_control, " ")
    };
    problems.0.iter().map(line).collect::<Vec<_>>().join("; ")
}

fn envelope(event: &Event, status: &str, physical_id: &str) -> serde_json::Value {
    json!({
        "Status": status,
        "PhysicalResourceId": physical_id,
        "StackId": event.stack_id,
        "RequestId": event.request_id,
        "LogicalResourceId": event.logical_resource_id,
    })
}

/// Cut to `room` bytes as JSON writes it.
fn shortened(text: &str, room: usize) -> String {
    const MORE: &str = "... (the function's log has the rest)";
    let size = |text: &str| json!(text).to_string().len() - 2;
    if size(text) <= room {
        return text.to_owned();
    }
    let mut used = MORE.len();
    let fits = |c: &char| {
        used += size(c.encode_utf8(&mut [0; 4]));
        used <= room
    };
    text.chars().take_while(fits).chain(MORE.chars()).collect()
}

/// The URL is presigned: it is sent exactly as it came, unsigned, and never logged.
pub async fn send(event: &Event, body: &str) -> Result<(), Problem> {
    let connector =
        Connector::builder().tls_provider(Provider::Rustls(CryptoMode::AwsLc)).proxy_config(ProxyConfig::from_env());
    let connector = connector.build();
    let mut failure = String::new();
    for attempt in 0..ATTEMPTS {
        if attempt > 0 {
            tokio::time::sleep(FIRST_WAIT * (1 << (attempt - 1))).await;
        }
        let sending = tokio::time::timeout(ATTEMPT_TIMEOUT, connector.call(request(&event.response_url, body)?));
        let began = Instant::now();
        let sent = sending.await;
        let reply = sent.as_ref().ok().and_then(|sent| sent.as_ref().ok());
        // The URL is presigned, so it stays out of the log.
        tracing::debug!(
            attempt = attempt + 1,
            request_id = reply.and_then(|reply| reply.headers().get("x-amz-request-id")),
            took_ms = began.elapsed().as_millis(),
            status = reply.map(|reply| reply.status().as_u16()),
            "answer to CloudFormation"
        );
        failure = match sent {
            Ok(Ok(reply)) if reply.status().is_success() => return Ok(()),
            Ok(Ok(reply)) => format!("HTTP {}", reply.status().as_u16()),
            Ok(Err(_)) => "the connection failed".to_owned(),
            Err(_) => "no reply".to_owned(),
        };
    }
    Err(Problem::new(format!("the answer did not reach CloudFormation: {failure}"))
        .hint("a function in a VPC needs a route to S3; Lambda will run the event again"))
}

fn request(url: &str, body: &str) -> Result<HttpRequest, Problem> {
    // The URL's signature covers an empty content type.
    let request = http::Request::put(url).header("content-type", "").header("content-length", body.len());
    let request = request.body(SdkBody::from(body)).ok().and_then(|request| request.try_into().ok());
    request.ok_or_else(|| Problem::new("the event's ResponseURL is not a URL"))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_reason_is_cut_by_its_encoded_size() {
        for unit in ["a", "\"", "é", "🚀", "\u{1}"] {
            for room in 100..110 {
                let cut = shortened(&unit.repeat(200), room);
                let size = json!(cut).to_string().len() - 2;
                assert!(cut.starts_with(unit) && (room - 6..=room).contains(&size), "{unit:?} {room}");
            }
        }
        assert_eq!(shortened("short", 5), "short");
    }
}
