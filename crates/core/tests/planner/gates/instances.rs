//! Which instances each gate rests on.

use super::{NONE, canary, fleet, raised};
use crate::builder::{Organization, app, change, create, deployed, target, unchanged, wave};
use crate::templates::slower_queue;

#[test]
fn each_declared_wave_has_a_gate_on_its_own_instances() {
    let declared = app("a b c", "us eu").wave(wave("a").regions("us")).wave(wave("a b"));
    assert_eq!(create(declared).plan().gates(), ["app/gate/deploy/1: a:us", "app/gate/deploy/2: a:eu b:eu b:us"]);
}

#[test]
fn a_gate_takes_in_the_instances_that_an_earlier_run_finished() {
    assert_eq!(change(app("a", "us"), canary(fleet(), "a b")).plan().gates(), ["app/gate/deploy/1: a:us b:us"]);
}

#[test]
fn deletes_and_deployments_have_gates_of_their_own() {
    let plan = change(app("a b c", "us eu"), canary(raised(), "a")).plan();
    assert_eq!(plan.gates(), ["app/gate/delete/1: a:eu", "app/gate/deploy/1: a:us"]);
}

#[test]
fn an_instance_that_cannot_become_as_declared_is_left_out() {
    let runs = [
        change(fleet(), canary(raised(), "a b").hold("a", "")),
        change(deployed(fleet()).inoperable("a:us"), canary(raised(), "a b")),
        change(fleet(), canary(raised(), "a b")).organization(Organization::default().suspend("a")),
        change(fleet(), canary(raised(), "a b")).narrowed("b c", ""),
    ];
    for run in runs {
        assert_eq!(run.plan().gates(), ["app/gate/deploy/1: b:us"]);
    }
}

#[test]
fn a_held_instance_that_is_as_declared_is_gated_only_while_a_later_wave_has_work() {
    let declared = canary(fleet(), "a b").hold("a", "");
    assert_eq!(change(app("a b", "us"), declared.clone()).plan().gates(), ["app/gate/deploy/1: a:us b:us"]);
    assert_eq!(unchanged(declared).plan().gates(), ["app/gate/deploy/1: b:us"]);
}

#[test]
fn a_suspended_instance_that_is_as_declared_is_gated_only_if_no_other_is() {
    let gates = |accounts| {
        let run = change(app("a b", "us"), canary(fleet(), accounts));
        run.organization(Organization::default().suspend("a")).plan().gates()
    };
    assert_eq!(gates("a b"), ["app/gate/deploy/1: b:us"]);
    assert_eq!(gates("a"), ["app/gate/deploy/1: a:us"]);
}

#[test]
fn another_owners_instance_is_gated_when_it_gets_our_definition() {
    let declared = canary(app("b c", "us").shared().template(slower_queue()), "a b");
    assert_eq!(change(fleet(), declared).plan().gates(), ["app/gate/deploy/1: a:us b:us"]);
}

#[test]
fn another_owners_instance_is_not_gated_when_we_only_attach() {
    let declared = app("b c", "us").target(target("c", "us").overriding("Level", "high")).attached();
    assert_eq!(change(fleet(), canary(declared, "a b")).plan().gates(), ["app/gate/deploy/1: b:us"]);
}

#[test]
fn a_run_without_waves_has_no_gates() {
    assert_eq!(create(canary(fleet(), "a")).flag("--no-waves").plan().gates(), NONE);
}

#[test]
fn the_plans_document_shows_the_instances_of_each_gate() {
    let plan = change(app("a b c", "us eu"), canary(raised(), "a")).plan();
    let shown = &plan.json["stack_sets"][0]["waves"][0];
    let of_a = |region| serde_json::json!([{"accounts": ["100000000001"], "regions": [region]}]);
    assert_eq!((&shown["gated"], &shown["gated_deletes"]), (&of_a("us-east-1"), &of_a("eu-west-1")));
}

#[test]
fn the_waves_of_a_saved_plan_are_made_again_from_the_declaration() {
    let run = change(fleet(), raised().wave(wave("a").bake_seconds(600).check("./smoke")));
    let (honest, mut edited) = (run.plan(), run.plan());
    let wave = &mut edited.json["stack_sets"][0]["waves"][0];
    (wave["check"], wave["bake_seconds"], wave["tolerate"]) = (["./other"].into(), 0.into(), 9.into());
    (wave["gated"], wave["rectangles"]) = (NONE.into(), NONE.into());
    edited.json["steps"] = NONE.into();
    let fresh = run.with_saved_plan(&edited).plan();
    assert_eq!((fresh.gates(), fresh.json), (honest.gates(), honest.json));
}

#[test]
fn a_saved_plan_that_is_edited_to_leave_out_the_canary_is_refused() {
    let run = change(fleet(), canary(raised(), "a"));
    let mut edited = run.plan();
    edited.json["stack_sets"][0]["cells"][0]["rectangles"][0]["accounts"] = ["100000000002", "100000000003"].into();
    assert_eq!(run.with_saved_plan(&edited).plan().refusal_codes(), ["wave_skipped"]);
}

#[test]
fn a_saved_plan_that_is_edited_to_have_no_waves_is_stale() {
    let run = change(fleet(), canary(raised(), "a"));
    let mut edited = run.plan();
    edited.json["options"]["no_waves"] = true.into();
    assert_eq!(edited.staleness(run).len(), 1);
}
