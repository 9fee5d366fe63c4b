use stackfleet_aws::{Aws, Connection};
use stackfleet_core::model::ErrorKind::*;
use stackfleet_core::model::Preferences;
use stackfleet_core::plan::Call;
use stackfleet_engine::cloud::{Organizations, StackSets};
use stackfleet_sim::Failure;

use crate::support::*;

#[tokio::test(start_paused = true)]
async fn a_refusal_is_not_retried_and_names_the_call_the_cause_and_the_fix() {
    let cases = [
        ("AccessDenied", "No.", Denied, "allow cloudformation:DetectStackSetDrift"),
        ("AccessDenied", "not authorized to perform: cloudformation:TagResource on x", Denied, ":TagResource"),
        ("OperationInProgressException", "Another Operation", Busy, "stackfleet stop"),
        ("OperationInProgress", "Another Operation", Busy, "stackfleet stop"),
        ("StackSetNotFoundException", "StackSet logs not found", NoSuchSet, "check the name"),
        ("StackInstanceNotFoundException", "gone", NoSuchCell, "plan again"),
        ("LimitExceededException", "StackSet operations cannot involve more than 10000", Quota, "wait"),
        ("LimitExceededException", "Limit for stack set has been exceeded", Refused, "Service Quotas"),
        (
            "ValidationError",
            "You must enable organizations access to operate",
            Refused,
            "activate-organizations-access",
        ),
        ("ValidationError", "Account used is not a delegated administrator", Refused, "ListDelegatedAdministrators"),
        ("InvalidClientTokenId", "The security token is invalid", Refused, "access key"),
    ];
    for (code, message, kind, fix) in cases {
        let (sim, aws) = one_cell().await;
        sim.fail_every_call("DetectStackSetDrift", Failure::error(code, message));
        let error = aws.start("logs", "id", &Call::DetectDrift, &Preferences::default()).await.unwrap_err();
        assert_eq!((error.kind, sim.call_count()), (kind, 1), "{error}");
        assert_eq!(error.problem.message, format!("DetectStackSetDrift for logs failed: {code}: {message}"));
        assert!(error.problem.hint.as_ref().unwrap().to_string().contains(fix), "{error}");
    }
}

#[tokio::test(start_paused = true)]
async fn no_other_error_passes_for_a_missing_set() {
    let (sim, aws) = one_cell().await;
    let failure = Failure::error("ValidationError", "Failed to check account is Delegated Administrator");
    sim.fail_every_call("DescribeStackSet", failure);
    assert_eq!(aws.describe_set("logs").await.unwrap_err().kind, Refused);
    assert_eq!(aws.describe_cell("other", &cell()).await.unwrap_err().kind, NoSuchSet);
}

#[tokio::test(start_paused = true)]
async fn retries_end() {
    let (sim, aws) = one_cell().await;
    sim.fail_every_call("DescribeStackSet", Failure::Throttled);
    let error = aws.describe_set("logs").await.unwrap_err();
    assert_eq!((error.kind, sim.call_count()), (NoAnswer, 20));
    assert!(error.problem.message.contains("failed 20 times: Throttling: Rate exceeded"), "{error}");

    let impatient = Aws::connect(Connection { max_attempts: Some(2), ..connection(&sim) }).await.unwrap();
    assert_eq!((impatient.describe_set("logs").await.unwrap_err().kind, sim.call_count()), (NoAnswer, 22));
}

#[tokio::test(start_paused = true)]
async fn a_reply_that_is_not_aws_is_an_error_and_never_an_empty_answer() {
    for (status, body) in [(200, "<html>Sign in</html>"), (200, ""), (200, "{}"), (403, "Forbidden"), (502, "\0")] {
        let (_, aws) = Scripted::connect(move |_| reply(status, body)).await;
        assert!(aws.describe_set("logs").await.is_err(), "{status} {body}");
        assert!(aws.list_cells("logs", &Default::default()).await.is_err(), "{status} {body}");
        assert!(aws.all_accounts().await.is_err(), "{status} {body}");
        assert!(aws.child_ous(&"r-ab12".parse().unwrap()).await.is_err(), "{status} {body}");
    }
}

#[tokio::test(start_paused = true)]
async fn a_delegate_check_that_always_fails_ends_soon_if_no_call_has_succeeded() {
    let sim = stackfleet_sim::Simulator::new();
    let failure = Failure::error("ValidationError", "Failed to check account is Delegated Administrator");
    sim.fail_every_call("DescribeStackSet", failure);
    let aws = connect(&sim).await;
    let error = aws.describe_set("logs").await.unwrap_err();
    assert_eq!((error.kind, sim.call_count()), (Refused, 2));
    assert!(error.problem.hint.unwrap().to_string().contains("organizations:ListDelegatedAdministrators"));
    aws.list_sets().await.unwrap();
    sim.clear_logs();
    assert_eq!((aws.describe_set("logs").await.unwrap_err().kind, sim.call_count()), (Refused, 13));
}
