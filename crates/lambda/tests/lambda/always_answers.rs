use std::time::Duration;

use serde_json::json;
use stackfleet_sim::{CellFailure, Failure};
use stackfleet_testkit::{wait_until, with_enough_seconds};

use crate::stack::*;

#[test]
fn bad_properties_fail_with_their_place_and_write_nothing() {
    let stack = Stack::new();
    let both = json!({"MaxConcurrentCount": 1, "MaxConcurrentPercentage": 1});
    let cases = [
        (json!({"AccountId": 12_345_678_901_u64}), "leading zeros"),
        (json!({"AccountId": null}), "AccountId: the property is required"),
        (json!({"Region": ["eu-west-1"]}), "Region: expected one value"),
        (json!({"Regions": "eu-west-1"}), "Regions: unknown property"),
        (json!({"StackSetName": "my_logs"}), "StackSetName: stack set name"),
        (json!({"StackSetName": "logs:a|b"}), "not the name, id or ARN"),
        (json!({"StackSetName": "other"}), "there is no stack set other"),
        (json!({"RetainStack": "maybe"}), "write true or false"),
        (json!({"CallAs": "ADMIN"}), "SELF or DELEGATED_ADMIN"),
        (json!({"ParameterOverrides": [{"ParameterKey": "Level"}]}), "ParameterOverrides[0]: expected ParameterKey"),
        (json!({"ParameterOverrides": "Level=strict"}), "ParameterOverrides: expected a map"),
        (json!({"ParameterOverrides": {"Token": {"Value": "hunter2"}}}), "ParameterOverrides.Token: the value"),
        (json!({"ParameterOverrides": {"Levle": "strict"}}), "Levle"),
        (json!({"OperationPreferences": both}), "both given"),
        (json!({"OperationPreferences": {"MaxConcurrentCount": "0"}}), "not a whole number from 1"),
    ];
    for (changes, reason) in cases {
        let declared = properties(changes);
        let id = stack.create(&declared).failed(reason);
        stack.delete(&id, &declared).succeeded();
    }
    stack.create(&json!(null)).failed("StackSetName: the property is required");
    stack.send(&stack.event("Read", &level("strict"))).failed("not known");
    assert!(stack.sim.writes().is_empty() && !stack.lambda.log().contains("hunter2"));
}

#[test]
fn an_event_that_cannot_be_answered_is_an_error_of_the_invocation() {
    let stack = Stack::new();
    stack.lambda.invoke(&json!(["hello"]));
    assert!(stack.lambda.answers().is_empty());
    assert!(stack.lambda.records().errors[0].contains("not a custom resource request"));
}

#[test]
fn a_long_reason_is_cut_and_a_refused_answer_is_sent_again() {
    let stack = Stack::new();
    stack.sim.fail_cells(CellFailure::new(&"\"é\" ".repeat(3000)));
    stack.lambda.records().failing_puts = 2;
    stack.create(&level("strict")).failed("log has the rest");
}

#[test]
fn a_missing_permission_is_named() {
    let stack = Stack::new();
    stack.sim.fail_every_call("CreateStackInstances", Failure::error("AccessDenied", "No."));
    let id = stack.create(&level("strict")).failed("allow cloudformation:CreateStackInstances");
    stack.delete(&id, &level("strict")).succeeded();
}

#[test]
fn work_that_outlasts_an_invocation_is_handed_over_and_done_once() {
    let stack = Stack::new();
    stack.sim.hold_operations();
    stack.lambda.records().timeout = Duration::from_secs(2);
    let event = stack.event("Create", &level("strict"));
    stack.lambda.invoke(&event);
    // Each invocation gets longer than the last, so that one of them starts the create on any machine.
    wait_until("the create has started", || {
        let mut records = stack.lambda.records();
        records.timeout = Duration::from_secs(2 << records.hand_overs);
        stack.set().is_busy()
    });
    let so_far = stack.lambda.records().hand_overs;
    wait_until("it is handed over", || stack.lambda.records().hand_overs > so_far);
    stack.lambda.records().timeout = Duration::from_secs(900);
    stack.sim.release_operations();
    assert!(stack.only_reply(&event).succeeded().ends_with("|created"));
    assert_eq!(stack.writes(), ["CreateStackInstances"]);
}

#[test]
fn a_hand_over_that_is_denied_fails_and_the_delete_cleans_up() {
    let (stack, id) = with_enough_seconds("the create started", |seconds| {
        let stack = Stack::new();
        stack.sim.hold_operations();
        stack.lambda.records().timeout = Duration::from_secs(seconds);
        stack.lambda.records().deny_invoke = true;
        let id = stack.create(&level("strict")).failed("lambda:InvokeFunction");
        stack.set().is_busy().then_some((stack, id))
    });
    assert_eq!(stack.accounts(), [A, B]);
    stack.lambda.records().timeout = Duration::from_secs(900);
    stack.sim.before_call("ListStackSetOperations", |sim, _| sim.release_operations());
    stack.delete(&id, &level("strict")).succeeded();
    assert_eq!(stack.accounts(), [A]);
    assert_eq!(stack.writes(), ["CreateStackInstances", "DeleteStackInstances"]);
}

#[test]
fn a_set_that_stays_busy_fails_before_cloudformation_gives_up() {
    let stack = Stack::new();
    stack.sim.pause();
    stack.sim.start_long_operation("logs", Duration::from_secs(7200)).unwrap();
    let declared = properties(json!({"ServiceTimeout": "2"}));
    let id = stack.create(&declared).failed("was busy");
    stack.delete(&id, &level("strict")).succeeded();
    assert!(stack.writes().is_empty());
}

#[test]
fn hand_overs_end_when_cloudformation_gives_up_or_lambda_would_drop_them() {
    let stack = Stack::new();
    stack.sim.hold_operations();
    stack.lambda.records().timeout = Duration::from_millis(30);
    stack.create(&level("strict")).failed("did not end in 15 invocations");
    assert_eq!(stack.lambda.records().hand_overs, 14);

    stack.lambda.records().timeout = Duration::from_secs(900);
    let mut late = stack.event("Create", &properties(json!({"Region": "us-west-2"})));
    late["StackfleetHandOver"] = json!({"give_up_at_millis": 1, "hand_overs": 4});
    stack.send(&late).failed("would wait no longer");
}

#[test]
fn an_owner_who_changes_the_template_first_only_delays_the_create() {
    let stack = Stack::new();
    stack.sim.fail_nth_call("CreateStackInstances", 1, Failure::error("OperationInProgressException", "busy"));
    stack.sim.after_call("CreateStackInstances", |sim, call| {
        if !call.accepted {
            sim.replace_template("logs", &TEMPLATE.replace("Topic:", "Renamed:")).unwrap();
        }
    });
    stack.create(&level("strict")).succeeded();
    assert!(stack.set().cell(B, REGION).unwrap().stack.as_ref().unwrap().template.contains("Renamed"));
}

#[test]
fn twenty_resources_on_one_set_all_come_and_go() {
    let stack = Stack::new();
    let declared = |number: usize| properties(json!({"AccountId": format!("{:012}", 300_000_000_000 + number)}));
    // Held at first, so that they all meet a busy set.
    stack.sim.hold_operations();
    for number in 0..20 {
        let mut event = stack.event("Create", &declared(number));
        event["LogicalResourceId"] = json!(number.to_string());
        stack.lambda.invoke(&event);
    }
    wait_until("all have begun", || stack.set().is_busy() && stack.lambda.log().matches("received").count() == 20);
    stack.sim.release_operations();
    let answers = stack.lambda.answers();
    assert_eq!((answers.len(), stack.accounts().len(), stack.writes().len()), (20, 21, 20), "{answers:?}");
    for answer in answers {
        let number = answer["LogicalResourceId"].as_str().unwrap().parse().unwrap();
        let mut event = stack.later_event("Delete", &Reply(answer).succeeded(), &declared(number));
        event["LogicalResourceId"] = json!(number.to_string());
        stack.lambda.invoke(&event);
    }
    let deleted: Vec<_> = stack.lambda.answers().into_iter().map(|answer| Reply(answer).succeeded()).collect();
    assert_eq!((deleted.len(), stack.accounts()), (20, vec![A.to_owned()]));
}
