//! When a wave could vouch for nothing, so that the run is refused.

use super::{NONE, canary, fleet, raised};
use crate::builder::{Organization, Run, Set, app, change, create, deployed, set, target, wave};
use crate::templates::slower_queue;

#[track_caller]
fn assert_refused(run: Run) {
    assert_eq!(run.plan().refusal_codes(), ["wave_skipped"]);
    assert_eq!(run.flag("--no-waves").plan().refusal_codes(), NONE);
}

#[track_caller]
fn assert_allowed(run: Run, gates: &[&str]) {
    let plan = run.plan();
    assert_eq!(plan.refusal_codes(), NONE);
    assert_eq!(plan.gates(), gates);
}

fn suspended() -> Organization {
    Organization::default().suspend("a")
}

/// Only the canary has the new override.
fn canary_raised() -> Set {
    fleet().target(target("a", "us").overriding("Level", "high"))
}

#[test]
fn a_held_canary_with_no_stack_is_refused() {
    assert_refused(create(canary(fleet(), "a").hold("a", "")));
}

#[test]
fn a_held_canary_on_old_overrides_is_refused() {
    assert_refused(change(fleet(), canary(raised(), "a").hold("a", "")));
}

#[test]
fn a_held_canary_on_the_new_overrides_guards_the_rest() {
    assert_allowed(change(canary_raised(), canary(raised(), "a").hold("a", "")), &["app/gate/deploy/1: a:us"]);
}

#[test]
fn a_held_canary_cannot_vouch_for_a_new_template() {
    let plan = change(fleet(), canary(fleet().template(slower_queue()), "a").hold("a", "")).plan();
    assert_eq!(plan.refusal_codes(), ["no_target_for_definition", "wave_skipped"]);
}

#[test]
fn a_suspended_canary_is_refused() {
    assert_refused(change(fleet(), canary(raised(), "a")).organization(suspended()));
    assert_refused(create(canary(fleet(), "a")).organization(suspended()));
}

#[test]
fn an_inoperable_canary_is_refused() {
    assert_refused(change(deployed(fleet()).inoperable("a:us"), canary(raised(), "a")));
}

#[test]
fn a_canary_that_is_detached_is_refused() {
    assert_refused(change(deployed(fleet()).inoperable("a:us"), canary(raised(), "a")).flag("--detach-stuck"));
}

#[test]
fn a_canary_outside_the_run_is_refused_until_it_is_as_declared() {
    assert_refused(change(fleet(), canary(raised(), "a")).narrowed("b", ""));
    assert_refused(change(deployed(raised()).outdated("a:us b:us"), canary(raised(), "a")).narrowed("b", ""));
    assert_allowed(change(canary_raised(), canary(raised(), "a")).narrowed("b", ""), &["app/gate/deploy/1: a:us"]);
}

#[test]
fn a_later_wave_that_cannot_go_ahead_is_refused_by_its_number() {
    let plan = change(fleet(), canary(canary(raised(), "a"), "b").hold("b", "")).plan();
    assert!(plan.refusals()[0].message.starts_with("wave 2 is not finished"), "{}", plan.text());
}

#[test]
fn a_wave_that_cannot_go_ahead_is_no_obstacle_when_no_later_one_has_work() {
    assert_allowed(change(fleet(), canary(canary_raised(), "a").hold("a", "")), &[]);
    assert_allowed(change(fleet(), canary(canary(raised(), "a"), "b c").hold("b c", "")), &["app/gate/deploy/1: a:us"]);
}

#[test]
fn removing_the_canary_along_with_a_change_is_refused_if_its_wave_has_a_check_or_a_bake() {
    let run = |wave| change(fleet(), set("app").target(target("b c", "us").overriding("Level", "high")).wave(wave));
    assert_refused(run(wave("a").check("./smoke")));
    assert_refused(run(wave("a").bake_seconds(60)));
    assert_allowed(run(wave("a")), &["app/gate/delete/1: a:us"]);
}

#[test]
fn removing_the_canary_alone_is_allowed() {
    assert_allowed(change(fleet(), canary(app("b c", "us"), "a")), &["app/gate/delete/1: a:us"]);
}

#[test]
fn deletes_behind_a_canary_that_cannot_be_deleted_are_refused() {
    let (before, after) = (|| app("a b c", "us eu"), || canary(fleet(), "a"));
    let runs = [
        change(before(), after().hold("a", "eu")),
        change(deployed(before()).inoperable("a:eu"), after()),
        change(before(), after()).organization(suspended()),
        change(before(), after()).narrowed("b", ""),
    ];
    for run in runs {
        assert!(run.plan().refusals()[0].message.contains("can be deleted"));
        assert_refused(run);
    }
}

#[test]
fn deletes_need_no_gate_of_a_wave_that_has_nothing_to_delete() {
    assert_allowed(change(fleet(), canary(app("a b", "us"), "a").hold("a", "")), &[]);
}
