//! The (OU, region) targets that AWS remembers, and what it does with them when accounts join.

use crate::fleet::*;

#[test]
fn an_empty_ou_is_targeted_once_and_its_first_member_gets_a_stack() {
    let fleet = Fleet::new(&[("/X", "")]);
    fleet.declare(AUTO_DEPLOYING, "{ous: [/X], regions: [r1]}");
    assert_eq!(fleet.converge().actions(), ["CreateStackSet", "CreateStackInstances"]);
    assert_eq!(fleet.armed(&["/X"]), ["/X r1"]);
    fleet.join("a", "/X");
    assert_eq!(fleet.cells(), ["a r1"]);
    fleet.assert_settled("");
}

#[test]
fn an_ou_counts_as_armed_while_an_ancestor_is() {
    let fleet = Fleet::new(&[("/X", "a"), ("/X/Y", "")]);
    fleet.declare(AUTO_DEPLOYING, "{ous: [/X], regions: [r1]}");
    fleet.converge();
    fleet.declare(AUTO_DEPLOYING, "{ous: [/X], regions: [r1]}, {ous: [/X/Y], regions: [r1]}");
    fleet.assert_settled("");
}

#[test]
fn a_removed_empty_ou_is_disarmed() {
    let fleet = Fleet::new(&[("/X", "a"), ("/Y", "")]);
    fleet.declare(AUTO_DEPLOYING, "{ous: [/X, /Y], regions: [r1]}");
    fleet.converge();
    fleet.declare(AUTO_DEPLOYING, "{ous: [/X], regions: [r1]}");
    assert_eq!(fleet.converge().deployed, NOTHING);
    fleet.join("b", "/Y");
    assert_eq!(fleet.cells(), ["a r1"]);
}

#[test]
fn a_removed_region_is_disarmed_even_where_an_account_was_excluded() {
    let fleet = Fleet::new(&[("/X", "a b")]);
    fleet.declare(AUTO_DEPLOYING, "{ous: [/X], exclude_accounts: [b], regions: [r1, r2]}");
    fleet.converge();
    fleet.declare(AUTO_DEPLOYING, "{ous: [/X], exclude_accounts: [b], regions: [r1]}");
    assert_eq!(fleet.converge().deployed, ["delete a r2"]);
    fleet.join("c", "/X");
    assert_eq!(fleet.cells(), ["a r1", "c r1"]);
}

#[test]
fn narrowing_to_a_child_ou_leaves_the_parent_armed_and_says_so() {
    let fleet = Fleet::new(&[("/Workloads/Prod", "a"), ("/Workloads/Test", "b")]);
    fleet.declare(AUTO_DEPLOYING, "{ous: [/Workloads], regions: [r1]}");
    fleet.converge();
    let stack = fleet.stack_id("a");
    fleet.declare(AUTO_DEPLOYING, "{ous: [/Workloads/Prod], regions: [r1]}");
    assert_eq!(fleet.converge().deployed, ["delete b r1"]);
    assert_eq!(fleet.stack_id("a"), stack);
    assert_eq!(fleet.armed(&["/Workloads"]), ["/Workloads r1"]);
    fleet.assert_warns("target_left_armed");

    fleet.join("c", "/Workloads/Test");
    assert_eq!(fleet.converge().deployed, ["delete c r1"]);
}

#[test]
fn a_newcomer_to_an_excluded_ou_is_warned_of_and_then_removed() {
    let fleet = Fleet::new(&[("/X", "a"), ("/X/Sandbox", "b")]);
    fleet.declare(AUTO_DEPLOYING, "{ous: [/X], exclude_ous: [/X/Sandbox], regions: [r1]}");
    fleet.assert_warns("auto_deployment_ignores_filter");
    fleet.converge();
    fleet.join("c", "/X/Sandbox");
    assert_eq!(fleet.cells(), ["a r1", "c r1"]);
    assert_eq!(fleet.converge().deployed, ["delete c r1"]);
}

#[test]
fn naming_accounts_warns_that_their_ous_newcomers_get_stacks() {
    let fleet = Fleet::new(&[("/X", "a b")]);
    fleet.declare(AUTO_DEPLOYING, "{accounts: [a], regions: [r1]}");
    fleet.assert_warns("auto_deployment_ignores_filter");
    fleet.declare(SERVICE_MANAGED, "{accounts: [a], regions: [r1]}");
    assert_eq!(fleet.warnings(), NOTHING);
}

#[test]
fn a_newcomer_lacks_its_override_until_the_next_apply() {
    let fleet = Fleet::new(&[("/X", "a")]);
    fleet.declare(AUTO_DEPLOYING, "{ous: [/X], regions: [r1], overrides: {Level: strict}}");
    fleet.assert_warns("auto_deployment_ignores_overrides");
    fleet.converge();
    fleet.join("b", "/X");
    assert_eq!(fleet.deployed_value("b", "Level"), "basic");
    assert_eq!(fleet.converge().deployed, ["update b r1"]);
    assert_eq!(fleet.deployed_value("b", "Level"), "strict");
}

#[test]
fn a_protected_set_is_warned_that_leaving_accounts_lose_their_stacks() {
    let fleet = Fleet::new(&[("/X", "a")]);
    fleet.declare(&format!("{AUTO_DEPLOYING}, protect: true"), "{ous: [/X], regions: [r1]}");
    fleet.assert_warns("auto_deployment_deletes_protected");
    let retaining = "auto_deployment: {enabled: true, retain_stacks_on_account_removal: true}";
    fleet.declare(&format!("{SERVICE_MANAGED}, {retaining}, protect: true"), "{ous: [/X], regions: [r1]}");
    assert_eq!(fleet.warnings(), NOTHING);
}

#[test]
fn a_region_order_is_warned_not_to_hold_for_newcomers() {
    let fleet = Fleet::new(&[("/X", "a")]);
    fleet.declare(
        &format!("{AUTO_DEPLOYING}, preferences: {{region_order: [r2, r1]}}"),
        "{ous: [/X], regions: [r1, r2]}",
    );
    fleet.assert_warns("auto_deployment_ignores_region_order");
}

#[test]
fn without_auto_deployment_the_next_apply_serves_a_newcomer() {
    let fleet = Fleet::new(&[("/X", "a")]);
    fleet.declare(&format!("{SERVICE_MANAGED}, auto_deployment: {{enabled: false}}"), "{ous: [/X], regions: [r1]}");
    fleet.converge();
    fleet.join("b", "/X");
    assert_eq!(fleet.converge().deployed, ["create b r1"]);
}

#[test]
fn switching_auto_deployment_on_and_off_deploys_nothing() {
    let fleet = Fleet::new(&[("/X", "a")]);
    fleet.declare(SERVICE_MANAGED, "{ous: [/X], regions: [r1]}");
    fleet.converge();
    for (model, enabled) in [(AUTO_DEPLOYING, true), (SERVICE_MANAGED, false)] {
        fleet.declare(model, "{ous: [/X], regions: [r1]}");
        let run = fleet.converge();
        assert_eq!(run.actions(), ["UpdateStackSet"]);
        assert_eq!(run.deployed, NOTHING);
        assert_eq!(fleet.set().auto_deployment.unwrap().enabled, enabled);
    }
}

#[test]
fn what_auto_deployment_does_for_joining_moving_and_leaving_accounts_is_no_change() {
    let fleet = Fleet::new(&[("/X", "a b c"), ("/Y", ""), ("/Z", "")]);
    fleet.declare(AUTO_DEPLOYING, "{ous: [/X, /Y], regions: [r1]}");
    fleet.converge();
    fleet.join("d", "/Y");
    fleet.move_account("a", "/Y");
    fleet.move_account("b", "/Z");
    fleet.aws.remove_account(&id("c")).unwrap();
    fleet.aws.settle();
    assert_eq!(fleet.cells(), ["a r1", "d r1"]);
    fleet.assert_settled("");
}

#[test]
fn destroy_removes_the_cells_the_targets_and_the_set() {
    let fleet = Fleet::new(&[("/X", "a"), ("/Y", "")]);
    fleet.declare(AUTO_DEPLOYING, "{ous: [/X, /Y], regions: [r1, r2]}");
    fleet.converge();
    assert_eq!(fleet.run("destroy --yes --allow-delete").succeeds().deployed, ["delete a r1", "delete a r2"]);
    assert_eq!(fleet.aws.stack_set_names(), NOTHING);
}
