//! `regions: all`, `exclude_regions`, and regions that an account has disabled.

use stackfleet_testkit::sim::{AccountState, CellFailure, Failure};

use crate::harness::*;

const CAPE_TOWN: &str = "af-south-1";
const MILAN: &str = "eu-south-1";

/// All regions but those of [`REGIONS`] after the first.
fn all_but_most(also: &[&str]) -> String {
    format!("{{ous: [/X], regions: all, exclude_regions: {:?}}}", [&REGIONS[1..], also].concat())
}

/// The administrator and `a` have enabled Cape Town; `b` has only Milan, which the administrator lacks.
fn organization() -> Project {
    let project = Project::with_tree(&[("/X", "a b")]);
    for (account, region) in [(project.aws.management_account(), CAPE_TOWN), (id("a"), CAPE_TOWN), (id("b"), MILAN)] {
        project.aws.set_enabled_regions(&account, &[region]).unwrap();
    }
    project
}

#[test]
fn all_is_what_both_the_account_and_the_administrator_have_enabled() {
    for model in EVERY_MODEL {
        let project = organization();
        project.declare_short(model, &all_but_most(&[]));
        assert_eq!(project.converge().deployed(), ["create a af-south-1", "create a r1", "create b r1"]);
        project.aws.set_enabled_regions(&id("b"), &[CAPE_TOWN]).unwrap();
        assert_eq!(project.converge().deployed(), ["create b af-south-1"]);
    }
}

#[test]
fn accounts_are_asked_only_where_an_opt_in_region_could_matter() {
    let project = organization();
    let questions = |targets: &str, flags: &str| {
        project.declare_short(SELF_MANAGED, targets);
        project.run(&format!("plan {flags}")).succeeds().calls_of("ListRegions").len()
    };
    assert_eq!(questions("{ous: [/X], regions: [r1, af-south-1]}", ""), 0);
    assert_eq!(questions(&all_but_most(&[CAPE_TOWN]), ""), 1);
    assert_eq!(questions(&all_but_most(&[]), "--regions us-east-1"), 1);
    assert_eq!(questions(&all_but_most(&[]), ""), 3);
    let narrowed = project.run("plan --accounts a").succeeds();
    assert!(narrowed.calls_of("ListRegions").iter().all(|call| call.text("AccountId") != Some(&id("b"))));
    project.aws.set_enabled_regions(&project.aws.management_account(), &[]).unwrap();
    assert_eq!(questions("{ous: [/X], regions: all}", ""), 1);
    assert_eq!(project.plan("")["stack_sets"][0]["instances"]["create"], 2 * REGIONS.len());
}

#[test]
fn a_denied_list_of_regions_names_the_fix_and_deletes_nothing() {
    for answered in [0, 1] {
        let project = organization();
        project.declare_short(SELF_MANAGED, &all_but_most(&[]));
        project.converge();
        let denial = Failure::error("AccessDeniedException", "not authorized");
        project.aws.fail_calls("ListRegions", answered, 100, denial);
        project.assert_refuses("apply --yes --allow-delete", &["account:ListRegions"]);
    }
}

#[test]
fn a_region_that_was_disabled_is_reported_and_jams_nothing() {
    for model in EVERY_MODEL {
        let project = organization();
        project.declare_short(model, &all_but_most(&[]));
        project.converge();
        project.aws.set_enabled_regions(&id("a"), &[]).unwrap();
        project.assert_settled("").shows(CAPE_TOWN).shows("--detach-stuck");
        project.assert_warns("region_disabled");

        project.edit_template(2);
        assert_eq!(project.converge().deployed(), ["update a r1", "update b r1"]);
        project.aws.set_enabled_regions(&id("a"), &[CAPE_TOWN]).unwrap();
        assert_eq!(project.converge().deployed(), ["update a af-south-1"]);

        project.aws.set_enabled_regions(&id("a"), &[]).unwrap();
        let run = project.converge_with("--detach-stuck");
        assert_eq!(run.writes()[0].text("RetainStacks"), Some("true"));
        assert_eq!(project.cells(), ["a r1", "b r1"]);
    }
}

#[test]
fn a_listed_region_that_was_disabled_fails_once_and_is_then_left_alone() {
    let project = organization();
    project.declare_short(SELF_MANAGED, "{accounts: [@a], regions: [af-south-1, r1]}");
    project.converge();
    project.aws.set_enabled_regions(&id("a"), &[]).unwrap();
    project.edit_template(2);
    project.apply().fails();
    project.converge();
    project.assert_warns("region_disabled");
    assert_eq!(project.on_edition(2), [id("a")]);
}

#[test]
fn a_suspended_account_keeps_its_instances_though_nobody_can_say_its_regions() {
    let project = organization();
    project.declare_short(SELF_MANAGED, &all_but_most(&[]));
    project.converge();
    project.aws.set_account_state(&id("a"), AccountState::Suspended).unwrap();
    project.edit_template(2);
    assert_eq!(project.converge().deployed(), ["update b r1"]);
    assert_eq!(project.cells().len(), 3);
}

#[test]
fn a_plan_saved_before_a_region_was_enabled_is_stale() {
    let project = organization();
    project.declare_short(SELF_MANAGED, &all_but_most(&[]));
    project.run("plan --out plan.json").succeeds();
    project.aws.set_enabled_regions(&id("b"), &[CAPE_TOWN]).unwrap();
    project.assert_refuses("apply --yes --plan plan.json", &["no longer holds"]);
}

#[test]
fn a_rollback_passes_a_disabled_region_by() {
    let project = organization();
    project.declare_short("on_failure: rollback", &all_but_most(&[]));
    project.converge();
    project.aws.set_enabled_regions(&id("a"), &[]).unwrap();
    project.edit_template(2);
    project.aws.fail_cells(CellFailure::new("broken").account(&id("b")).once());
    let run = project.run("apply --yes --format json").fails();
    assert_eq!(run.json()["stack_sets"][0]["rolled_back"], true);
    assert!(run.timeline.iter().all(|deployment| deployment.region == R1));
    assert_eq!(project.on_edition(1).len(), 3);
}
