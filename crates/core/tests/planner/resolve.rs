//! From a declaration to instances and their overrides, seen in the plan of a new set.

use crate::builder::{
    Organization, Run, Set, Target, Value, account_tag, app, app_in_ous, change, create, env, per_account, previous,
    set, target, unset_env, versioned, wave,
};
use crate::templates::{queue, queue_with_token, with_parameter};

fn organization() -> Organization {
    Organization::default().tag("a c d", "tier", "gold").tag("b", "tier", "silver").tag("a b", "team", "core")
}

fn run(set: Set) -> Run {
    create(set).organization(organization())
}

fn selected(target: Target) -> Vec<String> {
    run(set("app").target(target)).plan().instances("create")
}

fn overriding(accounts: &str, key: &str, value: impl Into<Value>) -> Set {
    set("app").target(target(accounts, "us").overriding(key, value))
}

#[track_caller]
fn assert_error(run: Run, expected: &str) {
    let errors = run.errors();
    assert!(matches!(&errors[..], [error] if error.contains(expected)), "{errors:#?}");
}

#[test]
fn accounts_are_selected_by_name_or_id_once_in_each_region() {
    assert_eq!(selected(target("a 100000000001 100000000002", "us eu")), ["a:eu", "a:us", "b:eu", "b:us"]);
}

#[test]
fn an_ou_selects_the_accounts_of_the_ous_below_it() {
    assert_eq!(selected(target("/Prod e", "us")), ["a:us", "b:us", "c:us", "e:us"]);
}

#[test]
fn exclusions_win_over_ous_and_named_accounts() {
    assert_eq!(selected(target("/Prod c d", "us").except("/Prod/Eu d")), ["a:us", "b:us"]);
}

#[test]
fn an_exclusion_holds_only_for_its_own_target() {
    let declared = set("app").target(target("/Dev", "us").except("e")).on("e", "eu");
    assert_eq!(run(declared).plan().instances("create"), ["d:us", "e:eu"]);
}

#[test]
fn a_list_of_accounts_narrows_an_ou() {
    assert_eq!(selected(target("/Prod", "us").only("b d")), ["b:us"]);
}

#[test]
fn tags_alone_search_the_whole_organization() {
    assert_eq!(selected(target("", "us").tagged("tier", "gold")), ["a:us", "c:us", "d:us"]);
}

#[test]
fn tags_narrow_an_ou_and_must_all_match() {
    assert_eq!(selected(target("/Prod", "us").tagged("tier", "gold")), ["a:us", "c:us"]);
    assert_eq!(selected(target("/Prod", "us").tagged("tier", "gold").tagged("team", "core")), ["a:us"]);
}

#[test]
fn only_a_service_managed_set_leaves_out_the_management_account() {
    assert_eq!(run(app("management a", "us")).plan().instances("create"), ["a:us", "management:us"]);
    assert_eq!(run(app_in_ous("management a", "us")).plan().instances("create"), ["a:us"]);
}

#[test]
fn only_a_self_managed_set_may_name_an_account_outside_the_organization() {
    assert_eq!(selected(target("100000000026", "us")), ["z:us"]);
    assert_error(run(app_in_ous("100000000026", "us")), "targets[0]: account 100000000026 is not in the organization");
}

#[test]
fn where_targets_overlap_the_later_wins_key_by_key() {
    let declared = set("app")
        .target(target("a b", "us").overriding("Level", "high").overriding("Name", "orders"))
        .target(target("b", "us eu").overriding("Level", "top"));
    let expected = ["a:us Level=high Name=orders", "b:eu Level=top", "b:us Level=top Name=orders"];
    assert_eq!(run(declared).plan().overrides(), expected);
}

#[test]
fn an_override_takes_the_accounts_tag_or_else_its_default() {
    let plan = run(overriding("a b e", "Level", account_tag("tier", Some("none")))).plan();
    assert_eq!(plan.overrides(), ["a:us Level=gold", "b:us Level=silver", "e:us Level=none"]);
}

#[test]
fn an_override_takes_the_accounts_name_and_id() {
    let plan = run(overriding("a b", "Name", per_account("-"))).plan();
    assert_eq!(plan.overrides(), ["a:us Name=a-100000000001", "b:us Name=b-100000000002"]);
}

#[test]
fn a_missing_tag_is_an_error_unless_the_account_is_suspended() {
    let declared = overriding("a e", "Level", account_tag("tier", None));
    assert_error(run(declared.clone()), "targets[0]: account 100000000005 (e) has no tag \"tier\"");
    assert_eq!(create(declared).organization(organization().suspend("e")).plan().overrides(), ["a:us Level=gold"]);
}

#[test]
fn a_variable_is_hidden_only_if_its_parameter_is_no_echo() {
    let declared = overriding("a", "Level", env("LEVEL")).target(target("a", "us").overriding("Token", env("TOKEN")));
    let plan = run(declared.template(queue_with_token())).plan();
    assert_eq!(plan.overrides(), ["a:us Level=secret-of-LEVEL Token=(hidden)"]);
}

#[test]
fn every_name_that_matches_nothing_is_reported_at_its_place() {
    let declared = app("A", "us").target(target("/Prod", "us").except("/Prod/Us")).hold("x", "").wave(wave("/Dev/Old"));
    insta::assert_snapshot!(run(declared).narrowed("y", "").errors().join("\n"));
}

#[test]
fn a_name_that_two_accounts_have_is_an_error() {
    assert_error(create(app("a", "us")).organization(organization().rename("b", "a")), "2 accounts are named \"a\"");
}

#[test]
fn values_are_checked_against_the_template() {
    assert_error(run(overriding("a", "level", "high")), "did you mean Level?");
    assert_error(run(overriding("a", "Level", unset_env("LEVEL"))), "LEVEL, for parameter Level, is not set");
    assert_error(run(overriding("a", "Level", versioned("LEVEL", 1))), "has a version, but it is not hidden");
    assert_error(run(overriding("a", "Token", "****").template(queue_with_token())), "how AWS masks a hidden value");
    let required = with_parameter(queue(), "Size", "{Type: String}");
    assert_error(run(app("a", "us").template(required)), "parameter Size has no value and no default");
}

#[test]
fn a_value_that_differs_by_account_is_checked_for_each() {
    let template = with_parameter(queue(), "Tier", "{Type: String, Default: gold, AllowedValues: [gold]}");
    let declared = overriding("a b", "Tier", account_tag("tier", None)).template(template);
    assert_error(run(declared), "in account 100000000002, parameter Tier");
}

#[test]
fn a_parameter_of_the_set_cannot_differ_by_account() {
    assert_error(run(app("a", "us").parameter("Name", per_account("-"))), "cannot differ by account");
}

#[test]
fn a_destroy_needs_no_values() {
    let run = change(app("a", "us"), overriding("a", "Level", unset_env("LEVEL"))).destroy();
    assert_eq!(run.plan().apis(), ["DeleteStackInstances", "DeleteStackSet"]);
}

#[test]
fn a_declaration_that_does_not_fit_what_aws_holds_is_an_error() {
    assert_error(run(app("a", "us").attached()), "stack set app does not exist");
    assert_error(run(app("a", "us").parameter("Level", previous())), "but the set has none");
    assert_error(change(app("a", "us"), app_in_ous("a", "us")), "the other permission model");
}

#[test]
fn a_wave_that_selects_no_instance_is_an_error() {
    assert_error(run(app("a b", "us").wave(wave("a")).wave(wave("/Dev"))), "waves[1]: wave 2 selects no instance");
}
