//! `regions: all`: what it selects, and that only an exclusion deletes.

use crate::builder::{Organization, Set, app, change, create, set, target};

fn everywhere_but(excluded: &str) -> Set {
    set("app").target(target("a b", "").in_all_regions_but(excluded))
}

/// Only `a` has the opt-in region.
fn organization(administrators: &str) -> Organization {
    let organization = Organization::default().administrators_regions(administrators);
    organization.enabled_regions("a", "us eu opt-in").enabled_regions("b", "us eu")
}

#[test]
fn an_instance_needs_its_region_in_both_accounts() {
    let created = |regions| create(everywhere_but("eu")).organization(organization(regions)).plan().instances("create");
    assert_eq!(created("us eu opt-in"), ["a:opt-in", "a:us", "b:us"]);
    assert_eq!(created("us eu"), ["a:us", "b:us"]);
}

#[test]
fn a_disabled_region_deletes_nothing_and_an_excluded_one_does() {
    for (administrators, disabled) in [("us eu opt-in", &["b:opt-in"][..]), ("us eu", &["a:opt-in", "b:opt-in"])] {
        let run = change(app("a b", "us eu opt-in"), everywhere_but("eu")).organization(organization(administrators));
        assert_eq!(run.plan().instances("region_disabled"), disabled);
        assert_eq!(run.plan().instances("delete"), ["a:eu", "b:eu"]);
    }
}

#[test]
fn an_account_that_was_not_asked_loses_nothing() {
    let unasked = Organization::default().administrators_regions("us opt-in");
    assert!(change(app("a b", "us opt-in"), everywhere_but("")).organization(unasked).plan().apis().is_empty());
}

#[test]
fn a_change_that_cannot_pass_a_disabled_region_by_is_refused() {
    let run = change(app("a b", "us opt-in"), everywhere_but("eu").tag("team", "core"));
    assert_eq!(run.organization(organization("us eu opt-in")).plan().refusal_codes(), ["no_target_for_definition"]);
}
