use std::sync::atomic::{AtomicUsize, Ordering};

use stackfleet_engine::cloud::StackSets;
use tracing::level_filters::LevelFilter;
use tracing_subscriber::filter::Targets;
use tracing_subscriber::prelude::*;

use crate::support::*;

#[tokio::test(start_paused = true)]
async fn each_attempt_is_logged_with_its_request_id_and_without_what_aws_said() {
    let file = tempfile::NamedTempFile::new().unwrap();
    let lines = tracing_subscriber::fmt::layer().with_writer(file.reopen().unwrap());
    let ours = Targets::new().with_target("stackfleet", LevelFilter::TRACE);
    // With a single subscriber, tracing lets whichever test's thread reaches a line first decide if it is ever logged.
    let _second = tracing::Dispatch::new(tracing_subscriber::registry());
    let _logging = tracing_subscriber::registry().with(ours).with(lines).set_default();

    let attempts = AtomicUsize::new(0);
    let (_, aws) = Scripted::connect(move |_| {
        let attempt = attempts.fetch_add(1, Ordering::Relaxed);
        let code = ["Throttling", "ValidationError"][attempt];
        let error = format!("<Error><Code>{code}</Code><Message>hunter2 is no token</Message></Error>");
        let mut response = reply(400, &format!("<ErrorResponse>{error}</ErrorResponse>"));
        response.headers_mut().insert("x-amzn-requestid", format!("request-{attempt}"));
        response
    })
    .await;
    aws.describe_set("logs").await.unwrap_err();
    one_cell().await.1.describe_cell("logs", &cell()).await.unwrap().unwrap();

    let log = std::fs::read_to_string(file.path()).unwrap();
    let expected = [
        r#"service="cloudformation" operation="DescribeStackSet" subject="logs" attempt=1 request_id="request-0""#,
        r#"backing off operation="DescribeStackSet" cause=Throttled wait_ms="#,
        r#"attempt=2 request_id="request-1" took_ms=0 error="ValidationError""#,
        r#"operation="DescribeStackInstance" subject="#,
    ];
    assert_eq!(log.lines().count(), expected.len(), "{log}");
    assert!(log.lines().zip(expected).all(|(line, part)| line.contains(part)), "{log}");
    assert!(log.contains(r#"request_id="simulated""#) && !log.contains("hunter2") && !log.contains("strict"), "{log}");
}
