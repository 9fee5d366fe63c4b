//! Someone else at work on the set, or on the organization, during a run.

use super::{HOUR, baking, canary, fleet, raised};
use crate::builder::{Aws, app, app_in_ous, change, set, wave};
use crate::templates::slower_queue;

#[test]
fn a_rival_that_undoes_the_canary_during_the_bake_closes_the_gate_again() {
    let rivals: [fn(&mut Aws); 2] = [|aws| aws.rival_overrides("a:us", "low"), |aws| aws.rival_deletes("a:us")];
    for rival in rivals {
        let applied = baking().aws().when("app: bake", rival).apply();
        applied.assert_halted("app", "GateFailed: wave 1 tolerates 0, and has 1 instance not CURRENT");
        assert_eq!(applied.count("UpdateStackInstances"), 1);
    }
}

#[test]
fn a_drift_detection_during_the_bake_costs_no_second_bake_or_check() {
    let applied = baking().aws().when("app: bake", Aws::detect_drift).apply();
    applied.assert_converged();
    assert_eq!(applied.log()[2..], ["./smoke a:us", "plan again ForeignOperation", "UpdateStackInstances b:us c:us"]);
}

#[test]
fn a_canary_that_a_rival_deploys_during_the_bake_bakes_again() {
    let an_hour_in = |aws: &mut Aws| {
        aws.pass_time(super::HOUR);
        aws.rival_overrides("a:us", "high");
    };
    let applied = baking().aws().when("app: bake", an_hour_in).apply();
    applied.assert_converged();
    assert_eq!(applied.log().iter().filter(|line| line.starts_with("bake")).count(), 2, "{:?}", applied.log());
}

#[test]
fn work_that_a_rival_has_done_is_not_done_again() {
    let applied = baking().aws().when("app: bake", |aws| aws.rival_overrides("b:us", "high")).apply();
    applied.assert_converged();
    assert_eq!(applied.log().last(), Some(&"UpdateStackInstances c:us"));
}

#[test]
fn a_rival_that_undoes_a_finished_canary_before_the_first_call_closes_the_gate() {
    let first = change(fleet(), canary(raised())).aws().with(|aws| aws.sicken("a:us")).apply();
    let second = first.again().with(Aws::mend).when("run: planned", |aws| aws.rival_overrides("a:us", "low")).apply();
    second.assert_halted("app", "GateFailed");
    assert_eq!(second.count("UpdateStackInstances"), 0);
}

#[test]
fn a_rivals_definition_halts_the_run_before_its_next_call() {
    for (moment, calls) in [("run: planned", 0), ("app: ended", 1), ("app: bake", 1)] {
        let applied = baking().aws().when(moment, |aws| aws.rival_defines(fleet().template(slower_queue()))).apply();
        applied.assert_halted("app", "DefinitionChanged: someone else has changed the set's definition (template)");
        assert_eq!(applied.count("Update"), calls, "{moment}");
    }
}

#[test]
fn a_rival_that_puts_back_the_old_definition_halts_the_run() {
    let aws = change(fleet(), canary(fleet().template(slower_queue()))).aws();
    let applied = aws.when("app: ./smoke", |aws| aws.rival_defines(fleet())).apply();
    applied.assert_halted("app", "DefinitionChanged");
    assert_eq!(applied.count("Update"), 1);
}

#[test]
fn a_rival_that_sends_the_declared_definition_leaves_nothing_to_do() {
    let declared = || fleet().template(slower_queue());
    let applied =
        change(fleet(), declared()).aws().when("run: planned", move |aws| aws.rival_defines(declared())).apply();
    applied.assert_converged();
    assert_eq!(applied.log(), ["plan again ForeignOperation"]);
}

#[test]
fn an_instance_that_a_rival_has_deleted_is_not_named_in_our_delete() {
    let applied = change(fleet(), app("a", "us")).aws().when("run: planned", |aws| aws.rival_deletes("b:us")).apply();
    applied.assert_converged();
    assert_eq!(applied.log(), ["plan again ForeignOperation", "DeleteStackInstances c:us"]);
}

#[test]
fn an_account_that_joins_an_ou_during_a_bake_is_not_deployed_to() {
    let declared = app_in_ous("a /Dev", "us").wave(wave("a").bake_seconds(HOUR));
    let aws = change(set("app").service_managed(), declared).aws();
    let applied = aws.when("app: bake", |aws| aws.move_accounts("b", "/Dev")).apply();
    assert_eq!(applied.log()[2..], ["plan again MembershipChanged", "CreateStackInstances d:us e:us"]);
    applied.assert_halted("app", "NotConverged");
    assert_eq!(applied.remaining("app"), "b:us");
}
