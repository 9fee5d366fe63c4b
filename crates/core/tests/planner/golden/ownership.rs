//! Sets with several owners.

use crate::builder::{app, app_in_ous, change, deployed, set, target};
use crate::templates::slower_queue;

#[test]
fn a_shared_owner_rolls_out_to_all_and_deletes_only_in_its_own_accounts() {
    let before = app("a", "us eu").target(target("b", "us").overriding("Level", "high"));
    assert_plan!(change(before, app("a", "us").shared().template(slower_queue())));
}

#[test]
fn a_shared_owner_destroys_its_instances_and_keeps_the_set_for_the_others() {
    assert_plan!(change(app("a b", "us"), app("a", "us").shared()).destroy());
}

#[test]
fn an_attached_owner_changes_only_its_own_accounts() {
    let after = set("app").attached().target(target("b c", "us").overriding("Level", "high"));
    assert_plan!(change(app("a b", "us eu"), after));
}

#[test]
fn an_attached_owner_retries_failures_and_leaves_the_rollout_to_the_definitions_owner() {
    let before = deployed(app("a b c", "us")).outdated("a:us c:us").failed("b:us");
    assert_plan!(change(before, app("a b", "us").attached()));
}

#[test]
fn an_attached_owner_disarms_only_its_own_ou() {
    assert_plan!(change(app_in_ous("/Prod /Dev /Empty", "us"), app("/Dev", "us").attached()).destroy());
}

#[test]
fn a_listed_owner_deletes_only_what_it_listed() {
    assert_plan!(change(app("a b c", "us eu"), app("a", "us").listed(target("a b", "us"))));
}

#[test]
fn an_owner_that_purges_nothing_keeps_other_instances_and_overrides() {
    let before = app("b", "us").target(target("a", "us").overriding("Name", "orders"));
    let after = set("app").target(target("a", "us").overriding("Level", "high"));
    assert_plan!(change(before, after.never_deleting().keeping_other_overrides()));
}
