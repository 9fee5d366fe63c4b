//! Runs of sets that depend on each other.

use crate::builder::{Run, Set, app, change, create, deployed, output, set, target, unchanged};
use crate::templates::slower_queue;

fn network(accounts: &str) -> Set {
    set("network").on(accounts, "us")
}

fn using_output() -> Set {
    app("a", "us").target(target("b", "us").overriding("Level", output("network", "a:us", "Url")))
}

#[test]
fn an_output_of_a_new_stack_is_known_after_apply() {
    assert_plan!(create(using_output()).declare(network("a")));
}

#[test]
fn an_output_of_an_unchanged_stack_is_compared() {
    assert_plan!(unchanged(using_output()).change(network("a"), network("a b")));
}

#[test]
fn an_output_of_a_changing_stack_makes_its_users_due() {
    assert_plan!(unchanged(using_output()).change(network("a"), network("a").template(slower_queue())));
}

#[test]
fn a_stuck_dependent_holds_its_account_down_the_whole_chain() {
    let run = Run::default()
        .change(set("keys").on("a b c", "us eu"), set("keys").on("a", "us eu"))
        .change(network("a b c"), network("a").depends_on("keys"))
        .change(deployed(app("a b c", "us")).inoperable("b:us"), app("a", "us").depends_on("network"));
    assert_plan!(run);
}

#[test]
fn a_held_dependent_keeps_its_dependency_through_a_destroy() {
    assert_plan!(unchanged(network("a b")).unchanged(app("a b", "us").depends_on("network").hold("b", "")).destroy());
}

#[test]
fn auto_deployment_is_ordered_after_a_dependency_that_auto_deploys() {
    let declared = app("/Dev", "us").auto_deploying();
    assert_plan!(change(declared.clone(), declared.depends_on("network")).unchanged(network("/Dev").auto_deploying()));
}
