//! A deleted instance is in no plan any more, yet a repeated run gives its check the same instances as the first did.

use super::checks::*;
use crate::harness::*;

const APPLY: &str = "apply --yes --allow-delete --format json";
const ONE_REGION: &str = "{ous: [/X], regions: [r1]}";
const TWO_REGIONS: &str = "{ous: [/X], regions: [r1, r2]}";

fn canary_wave() -> String {
    format!("waves: [{{accounts: [@a], {CHECK}}}]")
}

/// The first run, whose check fails for `a`.
#[track_caller]
fn halt_at_the_check(project: &Project, deleted: &[&str], check: &str) {
    fail_checks_of(project, "delete", "a");
    assert_eq!(project.run(APPLY).fails().shows("check of wave 1").deployed(), deleted);
    assert_eq!(take_checks(project), [check]);
}

/// Repeated runs stop at the same check until it passes. Gives what is deployed then.
#[track_caller]
fn repeat_until_it_passes(project: &Project, check: &str) -> Vec<String> {
    for _ in 0..2 {
        let run = project.run(APPLY);
        assert_eq!(take_checks(project), [check]);
        run.fails().shows("check of wave 1").writes_nothing();
    }
    pass_checks(project, "delete");
    let deployed = project.run(APPLY).succeeds().deployed();
    assert_eq!(take_checks(project)[0], check);
    deployed
}

#[test]
fn the_gate_stays_closed_when_the_removal_of_a_region_is_repeated() {
    let project = deployed_to("a b c", TWO_REGIONS);
    project.declare_short(&canary_wave(), ONE_REGION);
    halt_at_the_check(&project, &["delete a r2"], "delete 1: a r2");
    assert_eq!(repeat_until_it_passes(&project, "delete 1: a r2"), ["delete b r2", "delete c r2"]);
}

#[test]
fn a_percentage_is_checked_on_the_same_instances_when_a_region_goes() {
    let project = deployed_to("a b c d", TWO_REGIONS);
    project.declare_short(&format!("waves: [{{percent: 50, {CHECK}}}]"), ONE_REGION);
    halt_at_the_check(&project, &["delete a r2", "delete b r2"], "delete 1: a r2, b r2");
    assert_eq!(repeat_until_it_passes(&project, "delete 1: a r2, b r2"), ["delete c r2", "delete d r2"]);
}

#[test]
fn a_percentage_is_checked_on_the_same_instances_when_its_accounts_go() {
    let project = deployed_to("a b c d e", ONE_REGION);
    project.declare_short(&format!("waves: [{{percent: 40, {CHECK}}}]"), "{accounts: [@e], regions: [r1]}");
    halt_at_the_check(&project, &["delete a r1", "delete b r1"], "delete 1: a r1, b r1");
    assert_eq!(repeat_until_it_passes(&project, "delete 1: a r1, b r1"), ["delete c r1", "delete d r1"]);
}

#[test]
fn a_canary_account_that_is_removed_altogether_is_checked_again() {
    let project = deployed_to("a b c", ONE_REGION);
    project.declare_short(&canary_wave(), "{ous: [/X], exclude_accounts: [@a, @b], regions: [r1]}");
    halt_at_the_check(&project, &["delete a r1"], "delete 1: a r1");
    assert_eq!(repeat_until_it_passes(&project, "delete 1: a r1"), ["delete b r1"]);
}

#[test]
fn drift_detection_in_between_changes_nothing() {
    let project = deployed_to("a b c", TWO_REGIONS);
    project.declare_short(&canary_wave(), ONE_REGION);
    halt_at_the_check(&project, &["delete a r2"], "delete 1: a r2");
    project.run("drift").succeeds();
    project.forget_cache();
    assert_eq!(repeat_until_it_passes(&project, "delete 1: a r2"), ["delete b r2", "delete c r2"]);
}

#[test]
fn a_failed_check_still_guards_the_deployments_when_no_delete_is_left() {
    let project = deployed_to("a b", &format!("{ONE_REGION}, {{accounts: [@a], regions: [r2]}}"));
    project.declare_short(&canary_wave(), "{ous: [/X], regions: [r1], overrides: {Level: strict}}");
    halt_at_the_check(&project, &["delete a r2"], "delete 1: a r2");
    assert_eq!(repeat_until_it_passes(&project, "delete 1: a r2"), ["update a r1", "update b r1"]);
}

#[test]
fn a_failed_check_still_guards_the_deletes_of_a_dependency() {
    let project = with_accounts("a b");
    let declare = |keys: &str, targets: &str| {
        let keys = format!("depends_on: [network], {keys}");
        project.declare_short_sets(&[(SET, &keys, targets), ("network", SELF_MANAGED, targets)]);
    };
    declare(SELF_MANAGED, &format!("{ONE_REGION}, {{accounts: [@a], regions: [r2]}}"));
    project.converge();
    declare(&canary_wave(), ONE_REGION);
    halt_at_the_check(&project, &["delete a r2"], "delete 1: a r2");
    assert!(project.aws.stack_set("network").unwrap().cell(&id("a"), R2).is_some());
    assert_eq!(repeat_until_it_passes(&project, "delete 1: a r2"), ["delete a r2"]);
}

#[test]
fn a_finished_removal_is_not_given_to_the_checks_of_the_next() {
    let project = deployed_to("a b", "{ous: [/X], regions: [r1, r2, us-west-2]}");
    project.declare_short(&canary_wave(), TWO_REGIONS);
    assert_eq!(project.run(APPLY).succeeds().deployed(), ["delete a us-west-2", "delete b us-west-2"]);
    assert_eq!(take_checks(&project)[0], "delete 1: a us-west-2");

    project.declare_short(&canary_wave(), ONE_REGION);
    halt_at_the_check(&project, &["delete a r2"], "delete 1: a r2");
    assert_eq!(repeat_until_it_passes(&project, "delete 1: a r2"), ["delete b r2"]);
}
