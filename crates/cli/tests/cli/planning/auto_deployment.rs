//! The (OU, region) targets that AWS remembers, and what it does with them when accounts join.

use crate::harness::*;

#[test]
fn an_empty_ou_is_targeted_once_and_its_first_member_gets_a_stack() {
    let project = Project::with_tree(&[("/X", "")]);
    project.declare_short(AUTO_DEPLOYING, "{ous: [/X], regions: [r1]}");
    assert_eq!(project.converge().actions(), ["CreateStackSet", "CreateStackInstances"]);
    assert_eq!(project.armed(&["/X"]), ["/X r1"]);
    project.join("a", "/X");
    assert_eq!(project.cells(), ["a r1"]);
    project.assert_settled("");
}

#[test]
fn an_ou_counts_as_armed_while_an_ancestor_is() {
    let project = Project::with_tree(&[("/X", "a"), ("/X/Y", "")]);
    project.declare_short(AUTO_DEPLOYING, "{ous: [/X], regions: [r1]}");
    project.converge();
    project.declare_short(AUTO_DEPLOYING, "{ous: [/X], regions: [r1]}, {ous: [/X/Y], regions: [r1]}");
    project.assert_settled("");
}

#[test]
fn a_removed_empty_ou_is_disarmed() {
    let project = Project::with_tree(&[("/X", "a"), ("/Y", "")]);
    project.declare_short(AUTO_DEPLOYING, "{ous: [/X, /Y], regions: [r1]}");
    project.converge();
    project.declare_short(AUTO_DEPLOYING, "{ous: [/X], regions: [r1]}");
    assert_eq!(project.converge().deployed(), NOTHING);
    project.join("b", "/Y");
    assert_eq!(project.cells(), ["a r1"]);
}

#[test]
fn a_removed_region_is_disarmed_even_where_an_account_was_excluded() {
    let project = Project::with_tree(&[("/X", "a b")]);
    project.declare_short(AUTO_DEPLOYING, "{ous: [/X], exclude_accounts: [b], regions: [r1, r2]}");
    project.converge();
    project.declare_short(AUTO_DEPLOYING, "{ous: [/X], exclude_accounts: [b], regions: [r1]}");
    assert_eq!(project.converge().deployed(), ["delete a r2"]);
    project.join("c", "/X");
    assert_eq!(project.cells(), ["a r1", "c r1"]);
}

#[test]
fn narrowing_to_a_child_ou_leaves_the_parent_armed_and_says_so() {
    let project = Project::with_tree(&[("/Workloads/Prod", "a"), ("/Workloads/Test", "b")]);
    project.declare_short(AUTO_DEPLOYING, "{ous: [/Workloads], regions: [r1]}");
    project.converge();
    let stack = project.stack_id("a");
    project.declare_short(AUTO_DEPLOYING, "{ous: [/Workloads/Prod], regions: [r1]}");
    assert_eq!(project.converge().deployed(), ["delete b r1"]);
    assert_eq!(project.stack_id("a"), stack);
    assert_eq!(project.armed(&["/Workloads"]), ["/Workloads r1"]);
    project.assert_warns("target_left_armed");

    project.join("c", "/Workloads/Test");
    assert_eq!(project.converge().deployed(), ["delete c r1"]);
}

#[test]
fn a_newcomer_to_an_excluded_ou_is_warned_of_and_then_removed() {
    let project = Project::with_tree(&[("/X", "a"), ("/X/Sandbox", "b")]);
    project.declare_short(AUTO_DEPLOYING, "{ous: [/X], exclude_ous: [/X/Sandbox], regions: [r1]}");
    project.assert_warns("auto_deployment_ignores_filter");
    project.converge();
    project.join("c", "/X/Sandbox");
    assert_eq!(project.cells(), ["a r1", "c r1"]);
    assert_eq!(project.converge().deployed(), ["delete c r1"]);
}

#[test]
fn naming_accounts_warns_that_their_ous_newcomers_get_stacks() {
    let project = Project::with_tree(&[("/X", "a b")]);
    project.declare_short(AUTO_DEPLOYING, "{accounts: [a], regions: [r1]}");
    project.assert_warns("auto_deployment_ignores_filter");
    project.declare_short(SERVICE_MANAGED, "{accounts: [a], regions: [r1]}");
    assert_eq!(project.warnings(), NOTHING);
}

#[test]
fn a_newcomer_lacks_its_override_until_the_next_apply() {
    let project = Project::with_tree(&[("/X", "a")]);
    project.declare_short(AUTO_DEPLOYING, "{ous: [/X], regions: [r1], overrides: {Level: strict}}");
    project.assert_warns("auto_deployment_ignores_overrides");
    project.converge();
    project.join("b", "/X");
    assert_eq!(project.deployed_value("b", "Level"), "basic");
    assert_eq!(project.converge().deployed(), ["update b r1"]);
    assert_eq!(project.deployed_value("b", "Level"), "strict");
}

#[test]
fn a_protected_set_is_warned_that_leaving_accounts_lose_their_stacks() {
    let project = Project::with_tree(&[("/X", "a")]);
    project.declare_short(&format!("{AUTO_DEPLOYING}, protect: true"), "{ous: [/X], regions: [r1]}");
    project.assert_warns("auto_deployment_deletes_protected");
    let retaining = "auto_deployment: {enabled: true, retain_stacks_on_account_removal: true}";
    project.declare_short(&format!("{SERVICE_MANAGED}, {retaining}, protect: true"), "{ous: [/X], regions: [r1]}");
    assert_eq!(project.warnings(), NOTHING);
}

#[test]
fn a_region_order_is_warned_not_to_hold_for_newcomers() {
    let project = Project::with_tree(&[("/X", "a")]);
    project.declare_short(
        &format!("{AUTO_DEPLOYING}, preferences: {{region_order: [r2, r1]}}"),
        "{ous: [/X], regions: [r1, r2]}",
    );
    project.assert_warns("auto_deployment_ignores_region_order");
}

#[test]
fn without_auto_deployment_the_next_apply_serves_a_newcomer() {
    let project = Project::with_tree(&[("/X", "a")]);
    project.declare_short(
        &format!("{SERVICE_MANAGED}, auto_deployment: {{enabled: false}}"),
        "{ous: [/X], regions: [r1]}",
    );
    project.converge();
    project.join("b", "/X");
    assert_eq!(project.converge().deployed(), ["create b r1"]);
}

#[test]
fn switching_auto_deployment_on_and_off_deploys_nothing() {
    let project = Project::with_tree(&[("/X", "a")]);
    project.declare_short(SERVICE_MANAGED, "{ous: [/X], regions: [r1]}");
    project.converge();
    for (model, enabled) in [(AUTO_DEPLOYING, true), (SERVICE_MANAGED, false)] {
        project.declare_short(model, "{ous: [/X], regions: [r1]}");
        let run = project.converge();
        assert_eq!(run.actions(), ["UpdateStackSet"]);
        assert_eq!(run.deployed(), NOTHING);
        assert_eq!(project.app().auto_deployment.unwrap().enabled, enabled);
    }
}

#[test]
fn what_auto_deployment_does_for_joining_moving_and_leaving_accounts_is_no_change() {
    let project = Project::with_tree(&[("/X", "a b c"), ("/Y", ""), ("/Z", "")]);
    project.declare_short(AUTO_DEPLOYING, "{ous: [/X, /Y], regions: [r1]}");
    project.converge();
    project.join("d", "/Y");
    project.move_account("a", "/Y");
    project.move_account("b", "/Z");
    project.aws.remove_account(&id("c")).unwrap();
    project.aws.settle();
    assert_eq!(project.cells(), ["a r1", "d r1"]);
    project.assert_settled("");
}

#[test]
fn destroy_removes_the_cells_the_targets_and_the_set() {
    let project = Project::with_tree(&[("/X", "a"), ("/Y", "")]);
    project.declare_short(AUTO_DEPLOYING, "{ous: [/X, /Y], regions: [r1, r2]}");
    project.converge();
    assert_eq!(project.run("destroy --yes --allow-delete").succeeds().deployed(), ["delete a r1", "delete a r2"]);
    assert_eq!(project.aws.stack_set_names(), NOTHING);
}
