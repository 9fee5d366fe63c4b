//! Calls that do not wait for each other. The planner makes no such plan, so these tests take the wait out of one.

use super::{fleet, raised};
use crate::builder::{Applied, Aws, ErrorKind, Set, change, target, wave};

/// Updates `a` and `b` in one call, and `c` in another.
fn in_two_calls() -> Set {
    raised().target(target("c", "us").overriding("Level", "top"))
}

fn apply_together(aws: Aws) -> Applied {
    aws.apply_edited(|prepared| prepared.waiting_for_nothing("app/call/1"))
}

#[test]
fn both_operations_start_before_either_ends() {
    let started = ["app: UpdateStackInstances a:us b:us", "app: UpdateStackInstances c:us"];
    let together = apply_together(change(fleet(), in_two_calls()).aws());
    together.assert_converged();
    assert_eq!(together.whole_log(), [started, ["app: ended Succeeded"; 2]].concat());
    assert_eq!(change(fleet(), in_two_calls()).apply().whole_log()[1], "app: ended Succeeded");
}

#[test]
fn the_second_tolerates_only_what_the_first_has_not_reserved() {
    for (tolerance, left) in [(1, 0), (3, 1)] {
        let run = || change(fleet(), in_two_calls().failure_tolerance(&tolerance.to_string()));
        assert_eq!(apply_together(run().aws()).log()[1], format!("UpdateStackInstances c:us tolerating {left}"));
        assert_eq!(run().apply().log()[1], format!("UpdateStackInstances c:us tolerating {tolerance}"));
    }
}

#[test]
fn a_halt_still_sees_the_other_operation_to_its_end() {
    let applied = apply_together(change(fleet(), in_two_calls()).aws().with(|aws| aws.fail("app", "a:us")));
    applied.assert_halted("app", "ToleranceExceeded");
    assert_eq!(applied.outcome()["stack_sets"][0]["operations"][1]["status"], "SUCCEEDED");
    assert_eq!(applied.remaining("app"), "b:us");
}

#[test]
fn planning_again_waits_for_the_operation_in_flight() {
    let aws = change(fleet(), in_two_calls()).aws().when("app: Update", |aws| aws.turn_down(1, ErrorKind::Busy));
    let applied = apply_together(aws);
    applied.assert_converged();
    assert_eq!(applied.whole_log()[1..4], ["app: error Busy", "app: ended Succeeded", "app: plan again SetBusy"]);
}

#[test]
fn a_gate_waits_for_every_operation_of_its_wave() {
    let aws = change(fleet(), in_two_calls().wave(wave("a b c").check("./smoke"))).aws();
    let applied =
        aws.apply_edited(|plan| plan.waiting_for_nothing("app/call/1").also_waiting("app/gate/deploy/1", "app/call/0"));
    assert_eq!(
        applied.whole_log()[2..],
        ["app: ended Succeeded", "app: ended Succeeded", "app: ./smoke a:us b:us c:us"]
    );
}

#[test]
fn a_call_that_never_arrived_is_not_sent_again_once_the_set_has_halted() {
    let aws = change(fleet(), in_two_calls()).aws().with(|aws| aws.fail("app", "a:us"));
    let aws = aws.when("app: Update", |aws| aws.turn_down(1, ErrorKind::NoAnswer));
    // The first operation ends while the second call waits for its next attempt.
    let applied = apply_together(aws.when("app: error", |aws| aws.pass_time(60)));
    applied.assert_halted("app", "ToleranceExceeded");
    assert_eq!(applied.log(), ["UpdateStackInstances a:us b:us", "error NoAnswer", "ended Failed"]);
}
