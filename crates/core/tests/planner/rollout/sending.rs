//! A call that AWS turns down, or does not answer.

use super::{canary, fleet, raised};
use crate::builder::{Applied, Aws, ErrorKind, change, create, env, set, target};
use crate::templates::queue_with_token;

const CALL: &str = "UpdateStackInstances a:us b:us c:us";

fn turned_down(times: usize, kind: ErrorKind) -> Applied {
    change(fleet(), raised()).aws().with(|aws| aws.turn_down(times, kind)).apply()
}

#[test]
fn a_busy_set_is_planned_again_before_the_next_attempt() {
    assert_eq!(turned_down(1, ErrorKind::Busy).log(), ["error Busy", "plan again SetBusy", CALL]);
}

#[test]
fn a_full_quota_is_waited_for_with_no_new_plan() {
    assert_eq!(turned_down(2, ErrorKind::Quota).log(), ["error Quota", "error Quota", CALL]);
}

#[test]
fn a_missing_instance_makes_the_run_plan_again() {
    assert_eq!(turned_down(1, ErrorKind::NoSuchCell).log(), ["error NoSuchCell", "plan again MissingCell", CALL]);
}

#[test]
fn a_call_that_arrived_without_a_reply_is_found_and_not_sent_again() {
    let applied = change(fleet(), raised()).aws().with(Aws::lose_reply).apply();
    applied.assert_converged();
    assert_eq!(applied.log(), [CALL, "error NoAnswer"]);
}

#[test]
fn a_call_that_never_arrived_is_sent_again() {
    assert_eq!(turned_down(1, ErrorKind::NoAnswer).log(), ["error NoAnswer", CALL]);
}

#[test]
fn a_set_that_was_created_without_a_reply_is_not_created_again() {
    let applied = create(fleet()).aws().with(Aws::lose_reply).apply();
    applied.assert_converged();
    assert_eq!(applied.count("CreateStackSet"), 1);
}

#[test]
fn each_kind_of_error_is_borne_up_to_its_limit_and_no_further() {
    use ErrorKind::*;
    for (kind, limit) in [(Busy, 360), (Quota, 360), (NoSuchCell, 4), (NoAnswer, 4), (Denied, 0), (Refused, 0)] {
        let applied = turned_down(limit + 2, kind);
        applied.assert_halted("app", &format!("Error: AWS said {kind:?}"));
        assert_eq!((applied.count("error"), applied.count(CALL)), (limit + 1, 0));
    }
}

#[test]
fn the_limit_holds_for_each_call_anew() {
    let silence = |aws: &mut Aws| aws.turn_down(4, ErrorKind::NoAnswer);
    let applied = change(fleet(), canary(raised())).aws().with(silence).when("app: ./smoke", silence).apply();
    applied.assert_converged();
    assert_eq!(applied.count("error"), 8);
}

#[test]
fn waiting_for_the_quota_does_not_use_up_the_retries_of_a_lost_reply() {
    let aws = change(fleet(), raised()).aws().with(|aws| aws.turn_down(4, ErrorKind::Quota));
    aws.with(Aws::lose_reply).apply().assert_converged();
}

#[test]
fn a_halt_after_no_answer_says_that_the_operation_may_be_running() {
    let halt = turned_down(5, ErrorKind::NoAnswer).halt("app").unwrap();
    assert!(halt.contains("; operation sf1-put-") && halt.ends_with("may still be running"), "{halt}");
}

#[test]
fn a_hidden_value_that_an_error_quotes_is_masked_in_the_halt() {
    let before = || set("app").template(queue_with_token());
    let after = before().target(target("a", "us").overriding("Level", "high").overriding("Token", env("TOKEN")));
    let applied = change(before(), after).aws().with(|aws| aws.turn_down(1, ErrorKind::Refused)).apply();
    assert_eq!(applied.halt("app").unwrap(), "Error: AWS said Refused to high to ****");
    assert!(!applied.outcome().to_string().contains("secret-of"));
}
