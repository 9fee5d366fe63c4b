//! `Custom::StackInstance`: one stack instance of a set that someone else owns, as a CloudFormation resource.

mod adoption;
mod event;
mod hand_over;
mod instance;
mod invocation;
mod lifecycle;
mod nonce;
mod physical_id;
mod properties;
mod response;

use std::process::ExitCode;

use lambda_runtime::{LambdaEvent, service_fn};
use serde_json::Value;
use stackfleet_engine::logging;

#[tokio::main(flavor = "current_thread")]
async fn main() -> ExitCode {
    if std::env::var_os("AWS_LAMBDA_RUNTIME_API").is_none() {
        eprintln!(
            "error: stackfleet-lambda {} runs only in AWS Lambda\n  hint: docs/guides/custom-resource.md says how to deploy it",
            env!("CARGO_PKG_VERSION")
        );
        return ExitCode::FAILURE;
    }
    let level = std::env::var_os(logging::VARIABLE).unwrap_or_default();
    if !level.is_empty() && !logging::start(&level.to_string_lossy()) {
        let levels = "error, warn, info, debug or trace";
        eprintln!("note: {} is {level:?}, so nothing is logged; set it to {levels}", logging::VARIABLE);
    }
    let handler = |event: LambdaEvent<Value>| async move {
        invocation::handle(event.payload, &event.context).await.map_err(|problem| problem.to_string())
    };
    match lambda_runtime::run(service_fn(handler)).await {
        Ok(()) => ExitCode::SUCCESS,
        Err(error) => {
            eprintln!("error: the Lambda runtime failed: {error}");
            ExitCode::FAILURE
        }
    }
}
