//! Planning again under an approval, which can only shrink the work.

use crate::builder::{
    Organization, Plan, app, app_in_ous, change, create, deployed, deployed_in, output, set, target, unchanged,
    versioned, wave,
};
use crate::templates::{queue, queue_with_token, slower_queue, with_parameter};

const NONE: [&str; 0] = [];

#[test]
fn the_same_reading_gives_the_same_plan() {
    let run = change(app("a b c", "us"), app("a b d", "us eu").template(slower_queue()).wave(wave("a")));
    let first = run.plan();
    assert_eq!(run.under(first.approved()).plan().text(), first.text());
}

#[test]
fn what_is_left_is_planned_and_new_work_is_only_reported() {
    let declared = app("a b c", "us").template(slower_queue()).wave(wave("a"));
    let first = change(app("a b c", "us"), declared.clone()).plan();
    // Someone has removed `b` and added `d` since the first wave.
    let now = deployed(app("a c d", "us").template(slower_queue())).outdated("c:us");
    insta::assert_snapshot!(change(now, declared).under(first.started(1).settled("a:us")).plan().text());
}

#[test]
fn a_failed_instance_is_not_tried_again() {
    let first = change(app("a", "us"), app("a b c", "us")).plan();
    let now = deployed(app("a b", "us")).never_deployed("b:us");
    let again = change(now, app("a b c", "us")).under(first.started(1).settled("b:us")).plan();
    assert_eq!(again.instances("create"), ["c:us"]);
    assert_eq!(again.instances("not_approved"), ["b:us"]);
}

#[test]
fn a_definition_or_setting_that_was_not_approved_is_not_sent() {
    let declared = app("a b", "us").managed_execution();
    let first = change(app("a", "us").managed_execution(), declared.clone()).plan();
    let again = change(app("a", "us").template(slower_queue()), declared).under(first.approved()).plan();
    assert_eq!(again.apis(), ["CreateStackInstances"]);
}

#[test]
fn a_definition_is_sent_only_once() {
    let run = change(set("app"), set("app").template(slower_queue()));
    let first = run.plan();
    assert_eq!(first.apis(), ["UpdateStackSet"]);
    assert_eq!(run.under(first.started(1)).plan().apis(), NONE);
}

#[test]
fn a_set_that_has_gone_is_not_created() {
    let first = change(app("a", "us"), app("a b", "us")).plan();
    let errors = create(app("a b", "us")).under(first.approved()).errors();
    assert!(errors[0].contains("stack set app does not exist"), "{errors:?}");
}

#[test]
fn a_set_that_gained_an_instance_is_not_deleted() {
    let first = unchanged(app("a", "us")).destroy().plan();
    let again = change(app("a b", "us"), app("a", "us")).destroy().under(first.approved()).plan();
    assert_eq!(again.apis(), ["DeleteStackInstances"]);
    assert_eq!(again.instances("delete"), ["a:us"]);
}

#[test]
fn an_ou_that_gained_an_instance_is_not_deleted_unfiltered() {
    let before = app_in_ous("/Prod /Dev", "us");
    let first = change(before.clone(), app_in_ous("/Prod", "us")).plan();
    let joined = Organization::default().place("f", "/Dev");
    let now = change(deployed_in(&joined, before), app_in_ous("/Prod", "us")).organization(joined);
    let again = now.under(first.approved()).plan();
    assert_eq!(first.json["stack_sets"][0]["operations"][0]["account_filter"], "NONE");
    assert_eq!(again.json["stack_sets"][0]["operations"][0]["account_filter"], "INTERSECTION");
    assert_eq!(again.instances("delete"), ["d:us", "e:us"]);
}

#[test]
fn instances_stay_in_the_waves_that_were_shown() {
    let declared = set("app").wave(wave("").percent(50));
    let first = change(app("a b d e", "us"), declared.clone()).plan();
    let now = change(app("d e", "us"), declared);
    let waves = |plan: Plan| Vec::from_iter(plan.operations().iter().filter_map(|operation| operation.wave));
    assert_eq!(waves(now.plan()), [1, 2], "afresh, half of what is left is a first wave");
    assert_eq!(waves(now.under(first.started(1).settled("a:us b:us")).plan()), [2]);
}

#[test]
fn a_detached_instance_keeps_its_stack_if_its_account_comes_back() {
    let run = change(app("a b", "us"), app("a", "us")).flag("--detach-stuck");
    let first = run.clone().organization(Organization::default().suspend("b")).plan();
    let again = run.under(first.approved()).plan();
    assert_eq!(again.json["stack_sets"][0]["operations"][0]["retain_stacks"], true);
}

#[test]
fn an_instance_that_has_had_a_new_parameter_gets_only_its_override() {
    let template = with_parameter(queue(), "Size", "{Type: String, Default: small}");
    let declared = set("app").target(target("a", "us").overriding("Size", "large")).template(template.clone());
    let first = change(app("a", "us"), declared.clone()).plan();
    let now = change(deployed(app("a", "us").template(template)).after_adding_a_parameter().outdated("a:us"), declared);
    assert_eq!(now.clone().under(first.started(1)).plan().operations().len(), 2);
    assert_eq!(now.under(first.started(1).deployed_once("a:us")).plan().operations().len(), 1);
}

#[test]
fn a_version_sent_with_a_new_set_is_remembered_without_a_history() {
    let empty = set("app").template(queue_with_token()).parameter("Token", versioned("TOKEN", 3));
    let first = create(empty.clone().on("a", "us")).plan();
    let again = change(deployed(empty.clone()).without_history(), empty.on("a", "us")).under(first.started(1)).plan();
    assert!(again.warnings().is_empty(), "{}", again.text());
    assert_eq!(again.operation_ids(), first.operation_ids()[1..]);
}

#[test]
fn a_hidden_value_that_was_known_only_after_apply_is_sent() {
    let network = || set("network").on("a", "us");
    let user = app("a", "us").template(queue_with_token()).parameter("Token", output("network", "a:us", "Url"));
    let first = unchanged(user.clone()).change(network().template(slower_queue()), network()).plan();
    let now = unchanged(user).unchanged(network()).only("app");
    assert_eq!(now.plan().apis(), NONE);
    assert_eq!(now.under(first.approved()).plan().apis(), ["UpdateStackSet"]);
}
