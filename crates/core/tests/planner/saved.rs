//! Whether a saved plan still holds.

use crate::builder::{
    Organization, Run, Set, app, change, create, deployed, env, service, set, target, versioned, wave,
};
use crate::templates::{queue_with_token, slower_queue};

const NONE: [&str; 0] = [];
const INPUTS: &str = "the inputs (manifest, template, code, values or organization) of app changed since";

fn before() -> Set {
    app("a b", "us")
}

/// Leaves `a`, updates `b` and creates `c`.
fn after() -> Set {
    app("/Prod", "us").target(target("b", "us").overriding("Level", "high"))
}

fn saved() -> Run {
    change(before(), after())
}

#[track_caller]
fn assert_stale(saved: Run, later: Run, reason: &str) {
    assert_eq!(saved.plan().staleness(later), [format!("the saved plan no longer holds: {reason}")]);
}

#[test]
fn it_holds_while_nothing_changes() {
    assert_eq!(saved().plan().staleness(saved()), NONE);
}

#[test]
fn it_keeps_the_options_that_shaped_it() {
    assert_eq!(saved().narrowed("c", "").plan().staleness(saved()), NONE);
}

#[test]
fn it_holds_after_a_drift_detection() {
    let later = change(deployed(before()).touched_by_another_tool("a:us b:us"), after());
    assert_eq!(saved().plan().staleness(later), NONE);
}

#[test]
fn it_holds_when_an_instance_that_it_does_not_touch_fails() {
    assert_eq!(saved().plan().staleness(change(deployed(before()).failed("a:us"), after())), NONE);
}

#[test]
fn it_is_stale_when_a_touched_instance_changes() {
    let later = change(deployed(before()).failed("b:us"), after());
    assert_stale(saved(), later, "one of the touched instances of app changed since");
}

#[test]
fn it_is_stale_once_partly_applied() {
    assert_stale(saved(), change(before().on("c", "us"), after()), "one of the touched instances of app changed since");
}

#[test]
fn it_is_stale_when_the_definition_in_aws_changes() {
    for held in [before().template(slower_queue()), before().parameter("Name", "orders"), before().tag("team", "core")]
    {
        assert_stale(saved(), change(held, after()), "the definition in AWS of app changed since");
    }
}

#[test]
fn it_is_stale_when_the_declaration_changes() {
    let edits = [
        after().template(slower_queue()),
        after().parameter("Name", "orders"),
        after().on("d", "us"),
        after().hold("a", ""),
        after().wave(wave("b")),
        after().protect(),
        after().retain_stacks(),
        after().failure_tolerance("1"),
    ];
    for edited in edits {
        assert_stale(saved(), change(before(), edited), INPUTS);
    }
}

#[test]
fn it_is_stale_when_an_account_joins_a_targeted_ou() {
    assert_stale(saved(), saved().organization(Organization::default().place("d", "/Prod")), INPUTS);
}

#[test]
fn it_depends_on_a_hidden_values_version_and_not_on_its_text() {
    let with_token = || before().template(queue_with_token());
    let literal = |text| create(with_token().parameter("Token", text));
    assert_eq!(literal("old").plan().staleness(literal("new")), NONE);
    let version = |version| create(with_token().parameter("Token", versioned("TOKEN", version)));
    assert_stale(version(1), version(2), INPUTS);
}

#[test]
fn it_is_stale_when_the_same_work_needs_other_calls() {
    let run = || create(before());
    assert_stale(run(), run().max_accounts_per_operation(1), "the needed operations of app changed since");
}

#[test]
fn it_is_stale_when_the_manifest_gains_a_set() {
    assert_stale(saved(), saved().declare(set("network")), "the manifest has gained or lost network");
}

#[test]
fn it_is_stale_when_a_services_placement_changes() {
    let run = |strategies| Run::default().service(service().strategies(strategies));
    assert_stale(run("zones"), run("binpack"), "the declared or the live placement of main/web changed since");
}

#[test]
fn it_is_stale_for_another_administrator() {
    let mut plan = saved().plan();
    plan.json["admin"]["region"] = "eu-west-1".into();
    assert!(plan.staleness(saved())[0].contains("it was made for account 999999999999 in eu-west-1"));
}

#[test]
fn it_holds_when_a_release_rewords_a_reason() {
    let mut plan = saved().plan();
    plan.json["stack_sets"][0]["operations"][0]["reason"] = "other words".into();
    assert_eq!(plan.staleness(saved()), NONE);
}

/// Saved plans store these digests: if one changes, every plan that an earlier release saved goes stale.
#[test]
fn fingerprints_never_change() {
    let declared = after()
        .template(queue_with_token())
        .parameter("Token", env("TOKEN"))
        .tag("team", "core")
        .auto_deploying()
        .managed_execution()
        .hold("a", "us")
        .wave(wave("b").percent(10).bake_seconds(60).check("./smoke"));
    let plan = change(before().service_managed(), declared).plan();
    insta::assert_snapshot!(format!("{:#}", plan.json["stack_sets"][0]["fingerprints"]));
}
