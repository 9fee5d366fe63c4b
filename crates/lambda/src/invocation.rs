//! One invocation. Whatever happens to the work, it ends in an answer or a hand-over.

use std::time::{Duration, SystemTime};

use lambda_runtime::Context;
use serde_json::Value;
use stackfleet_core::diagnostic::{Problem, Problems};

use crate::event::Event;
use crate::hand_over::{Chain, less_margin, not_handed_over};
use crate::lifecycle;
use crate::response::{self, Success};

/// Enough to try a hand-over, and then to answer if that fails.
const MARGIN: Duration = Duration::from_secs(60);
const SHORTEST_HAND_OVER: Duration = Duration::from_secs(5);

/// An error makes Lambda run the event again, so it is kept for an answer that did not arrive.
pub async fn handle(payload: Value, context: &Context) -> Result<(), Problem> {
    let (event, now) = (Event::read(&payload)?, SystemTime::now());
    event.log("received");
    let chain = Chain::of(&payload, now);
    let allowed = context.deadline().duration_since(now).unwrap_or_default();
    let (ours, cloudformations) = (less_margin(allowed, MARGIN), chain.time_left(now));
    let result = match within(ours.min(cloudformations), lifecycle::run(event.clone())).await {
        Some(result) => result,
        None if cloudformations <= ours => Err(out_of_time().into()),
        None => {
            let handing = chain.hand_over(payload, &context.invoked_function_arn);
            match tokio::time::timeout(((allowed - ours) / 3).max(SHORTEST_HAND_OVER), handing).await {
                Ok(Ok(())) => {
                    event.log("handed over to a new invocation");
                    return Ok(());
                }
                // Lambda was sent the whole event, and which of its overrides are hidden is not known here.
                Ok(Err(problem)) => Err(event.secrets(|_| true).mask_problems(problem.into())),
                Err(_) => Err(not_handed_over("no answer").into()),
            }
        }
    };
    response::send(&event, &answer(&event, result)).await
}

/// `None` if time runs out. The work may be dropped at any point: AWS holds all that it has done.
async fn within(
    time: Duration,
    work: impl Future<Output = Result<Success, Problems>> + Send + 'static,
) -> Option<Result<Success, Problems>> {
    let mut task = tokio::spawn(work);
    let ended = tokio::time::timeout(time, &mut task).await;
    task.abort();
    let panicked = |_| {
        let problem = Problem::new("stackfleet-lambda failed unexpectedly");
        Err(problem.hint("this is a fault in stackfleet: please report it, with the function's log").into())
    };
    ended.ok().map(|joined| joined.unwrap_or_else(panicked))
}

fn answer(event: &Event, result: Result<Success, Problems>) -> String {
    match result {
        Ok(success) => {
            event.log(format_args!("SUCCESS {}", success.physical_id));
            response::succeeded(event, &success)
        }
        Err(problems) => {
            let reason = response::reason(&problems);
            event.log(format_args!("FAILED {reason}"));
            response::failed(event, &lifecycle::id_on_failure(event), &reason)
        }
    }
}

fn out_of_time() -> Problem {
    Problem::new("the stack set was busy, or its operation still ran, until CloudFormation would wait no longer").hint(
        "an operation that has started goes on: see `aws cloudformation list-stack-set-operations`, and raise \
         ServiceTimeout if it is under 3600",
    )
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    #[tokio::test]
    async fn a_panic_is_answered_with_an_id_that_its_delete_can_clean_up() {
        let event = Event::read(&json!({
            "RequestType": "Create", "ResponseURL": "", "StackId": "stack", "RequestId": "request",
            "LogicalResourceId": "Logs",
            "ResourceProperties": {"StackSetName": "logs", "AccountId": "012345678901", "Region": "eu-west-1"},
        }));
        let result = within(Duration::from_secs(600), async { panic!("hunter2") }).await.unwrap();
        let body = answer(&event.unwrap(), result);
        let answer: Value = serde_json::from_str(&body).unwrap();
        assert_eq!(answer["Status"], "FAILED");
        // The nonce is stored in AWS, so it is spelled out here.
        assert_eq!(answer["PhysicalResourceId"], "v1|logs|012345678901|eu-west-1|attempted-0e8aeae03a71223f");
        assert!(body.contains("failed unexpectedly") && !body.contains("hunter2"));
    }
}
