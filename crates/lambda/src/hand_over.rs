//! Passing a request on to a new invocation, since an operation can outlast one.

use std::time::{Duration, Instant, SystemTime};

use aws_config::BehaviorVersion;
use aws_sdk_lambda::error::ProvideErrorMetadata;
use aws_sdk_lambda::operation::RequestId;
use aws_sdk_lambda::types::InvocationType;
use serde::{Deserialize, Serialize};
use serde_json::{Value, json};
use stackfleet_core::diagnostic::Problem;

use crate::properties::scalar;

const KEY: &str = "StackfleetHandOver";
/// CloudFormation's default and greatest ServiceTimeout.
const LONGEST_WAIT_SECONDS: u64 = 3600;
/// Lambda silently drops the 17th invocation of a chain.
const MAX_HAND_OVERS: u32 = 14;

/// Travels in the event. The next invocation may be of a newer release, so fields are only ever added.
#[derive(Clone, Copy, Serialize, Deserialize)]
pub struct Chain {
    give_up_at_millis: u64,
    hand_overs: u32,
}

impl Chain {
    /// The event's chain, or else a new one that ends a little before CloudFormation stops listening.
    pub fn of(payload: &Value, now: SystemTime) -> Self {
        Self::deserialize(&payload[KEY]).unwrap_or_else(|_| {
            let declared = scalar(&payload["ResourceProperties"]["ServiceTimeout"]).and_then(|text| text.parse().ok());
            let wait = Duration::from_secs(declared.unwrap_or(LONGEST_WAIT_SECONDS).min(LONGEST_WAIT_SECONDS));
            let end = now + less_margin(wait, Duration::from_secs(90));
            let millis = end.duration_since(SystemTime::UNIX_EPOCH).unwrap_or_default().as_millis();
            Self { give_up_at_millis: u64::try_from(millis).unwrap_or(u64::MAX), hand_overs: 0 }
        })
    }

    pub fn time_left(self, now: SystemTime) -> Duration {
        let now = now.duration_since(SystemTime::UNIX_EPOCH).unwrap_or_default();
        Duration::from_millis(self.give_up_at_millis).saturating_sub(now)
    }

    pub async fn hand_over(self, mut payload: Value, function_arn: &str) -> Result<(), Problem> {
        if self.hand_overs >= MAX_HAND_OVERS {
            return Err(Problem::new(format!("the work did not end in {} invocations", MAX_HAND_OVERS + 1))
                .hint("raise the function's timeout to 900 seconds"));
        }
        payload[KEY] = json!(Self { hand_overs: self.hand_overs + 1, ..self });
        let config = aws_config::defaults(BehaviorVersion::v2026_12_14()).load().await;
        let invoke = aws_sdk_lambda::Client::new(&config).invoke().function_name(function_arn);
        let invoke = invoke.invocation_type(InvocationType::Event).payload(payload.to_string().into_bytes().into());
        let began = Instant::now();
        let reply = invoke.send().await;
        tracing::debug!(
            service = "lambda",
            operation = "Invoke",
            request_id = reply.request_id(),
            took_ms = began.elapsed().as_millis(),
            error = reply.as_ref().err().map(|error| error.code().unwrap_or("no answer")),
            "AWS call"
        );
        reply.map(drop).map_err(|error| {
            not_handed_over(&format!("{} {}", error.code().unwrap_or("no answer"), error.message().unwrap_or_default()))
        })
    }
}

pub fn not_handed_over(why: &str) -> Problem {
    Problem::new(format!("the function ran out of time and could not invoke itself to go on: {}", why.trim()))
        .hint("allow its role lambda:InvokeFunction on the function; an operation that has started goes on")
}

/// Leaves `margin` of `time` unused, or a third of a short time.
pub fn less_margin(time: Duration, margin: Duration) -> Duration {
    time - margin.min(time / 3)
}
