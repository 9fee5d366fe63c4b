//! A dependency keeps its stack in an account for as long as a dependent has one there that cannot go.

use crate::harness::*;

const ALL: &str = "{accounts: [@a, @b, @c], regions: [r1]}";
const WITHOUT_C: &str = "{accounts: [@a, @b], regions: [r1]}";
const ONLY_A: &str = "{accounts: [@a], regions: [r1]}";
const HELD: &str = ", hold: [{accounts: [@b], reason: frozen}]";

/// `app` needs `middle`, which has no instance and needs `network`; or it needs `network` itself.
fn declare(project: &Project, through: &str, keys: &str, app: &str, network: &str) {
    project.declare_short_sets(&[
        (SET, &format!("depends_on: [{through}]{keys}"), app),
        ("middle", "depends_on: [network]", ""),
        ("network", SELF_MANAGED, network),
    ]);
}

fn deployed(through: &str, app: &str) -> Project {
    let project = Project::with_tree(&[("/X", "a b c")]);
    declare(&project, through, "", app, ALL);
    project.converge();
    project
}

/// The stack in `b` stays, and that in `c`, which nothing needs, goes.
#[track_caller]
fn assert_only_b_is_spared(project: &Project, flags: &str) {
    project.run(&format!("apply --yes --allow-delete {flags}")).succeeds();
    let network = project.aws.stack_set("network").unwrap();
    assert_eq!(network.cell_keys(), [(&*id("a"), R1), (&*id("b"), R1)], "with {flags:?}");
}

fn assert_held_or_inoperable_spares(through: &str, flags: &str) {
    for (keys, app) in [(HELD, WITHOUT_C), (HELD, ONLY_A), ("", WITHOUT_C), ("", ONLY_A)] {
        let project = deployed(through, WITHOUT_C);
        if keys.is_empty() {
            project.aws.make_inoperable(SET, &id("b"), R1).unwrap();
        }
        declare(&project, through, keys, app, ONLY_A);
        println!("{}", project.read("stackfleet.yaml"));
        assert_only_b_is_spared(&project, flags);
    }
}

#[test]
fn under_a_direct_dependent() {
    assert_held_or_inoperable_spares("network", "");
}

#[test]
fn under_an_indirect_dependent() {
    assert_held_or_inoperable_spares("middle", "");
}

#[test]
fn under_a_direct_dependent_that_is_not_in_the_run() {
    assert_held_or_inoperable_spares("network", "network");
}

#[test]
fn under_an_indirect_dependent_that_is_not_in_the_run() {
    assert_held_or_inoperable_spares("middle", "network");
}

#[test]
fn when_the_dependents_instance_is_in_a_region_outside_the_run() {
    let elsewhere = "{accounts: [@a, @b], regions: [r2]}";
    for keys in [HELD, ""] {
        let project = deployed("network", elsewhere);
        if keys.is_empty() {
            project.aws.make_inoperable(SET, &id("b"), R2).unwrap();
        }
        declare(&project, "network", keys, elsewhere, ONLY_A);
        assert_only_b_is_spared(&project, &format!("--regions {R1}"));
    }
}

#[test]
fn when_a_change_goes_to_the_held_instance_too() {
    for app in [WITHOUT_C, ONLY_A] {
        let project = deployed("network", WITHOUT_C);
        declare(&project, "network", &format!("{HELD}, tags: {{team: web}}"), app, ONLY_A);
        assert_only_b_is_spared(&project, "--all-at-once");
    }
}

#[test]
fn when_the_dependency_alone_is_destroyed() {
    let project = deployed("network", WITHOUT_C);
    declare(&project, "network", HELD, WITHOUT_C, ALL);
    project.run("destroy network --yes --allow-delete");
    assert_eq!(project.aws.stack_set("network").expect("the set stays").cell_keys(), [(&*id("b"), R1)]);
}

#[test]
fn until_the_hold_is_lifted() {
    let project = deployed("network", WITHOUT_C);
    declare(&project, "network", HELD, WITHOUT_C, ONLY_A);
    assert_only_b_is_spared(&project, "--no-waves");
    project.assert_settled("");
    declare(&project, "network", "", ONLY_A, ONLY_A);
    let order: Vec<String> = project.converge().timeline.into_iter().map(|each| each.set).collect();
    assert_eq!(order, [SET, "network"]);
}
