//! Instances that come, go or get other overrides under one definition.

use crate::builder::{app, change, create, deployed, set, target, unchanged};

#[test]
fn a_new_set_is_created_and_then_its_instances() {
    assert_plan!(create(app("a b", "us eu").parameter("Level", "high").tag("team", "core")));
}

#[test]
fn a_set_that_is_as_declared_needs_no_call() {
    assert_plan!(unchanged(app("a", "us eu").target(target("b", "us").overriding("Level", "high"))));
}

#[test]
fn a_new_account_and_region_are_created_without_the_existing_instances() {
    assert_plan!(change(app("a b", "us"), app("a b c", "us eu")));
}

#[test]
fn deletes_come_before_updates_and_creates() {
    assert_plan!(change(app("a b c", "us"), app("a d", "us").target(target("b", "us").overriding("Level", "high"))));
}

#[test]
fn overrides_are_changed_and_cleared_only_where_they_differ() {
    let before = app("a b", "us").target(target("c d", "us").overriding("Level", "high"));
    assert_plan!(change(before, app("a d", "us").target(target("b c", "us").overriding("Level", "high"))));
}

#[test]
fn unfinished_instances_are_retried() {
    let declared = app("a b c d e", "us");
    let before = deployed(declared.clone()).failed("a:us").outdated("b:us").cancelled("c:us").never_deployed("d:us");
    assert_plan!(change(before, declared));
}

#[test]
fn a_narrowed_redeployment_reaches_only_the_chosen_instances() {
    assert_plan!(unchanged(app("a b", "us eu")).narrowed("b", "eu").flag("--redeploy"));
}

#[test]
fn calls_are_split_at_the_account_limit_and_follow_the_region_order() {
    let declared = set("app").on("a b c", "us").on("d", "eu").region_order("eu us");
    assert_plan!(create(declared).max_accounts_per_operation(2));
}

#[test]
fn destroy_deletes_the_instances_and_then_the_set() {
    assert_plan!(unchanged(app("a b", "us eu").retain_stacks()).destroy());
}

#[test]
fn a_narrowed_destroy_keeps_the_set() {
    assert_plan!(unchanged(app("a b", "us eu")).destroy().narrowed("", "eu"));
}
