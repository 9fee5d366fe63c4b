//! Suspended and closed accounts, and INOPERABLE cells, jam nothing.

use stackfleet_testkit::sim::{AccountState, Behaviour, DetailedStatus, InoperableTarget};

use crate::harness::*;

const BOTH: &str = "{ous: [/X], regions: [r1]}";

fn deployed_fleet(model: &str) -> Project {
    let project = Project::with_tree(&[("/X", "a b"), ("/Y", "")]);
    project.declare_short(model, BOTH);
    project.converge();
    project
}

#[test]
fn an_account_suspended_from_the_start_is_reported_on_every_plan_and_never_retried() {
    for model in EVERY_MODEL {
        let project = Project::with_tree(&[("/X", "a b")]);
        project.aws.set_account_state(&id("b"), AccountState::Suspended).unwrap();
        project.declare_short(model, BOTH);
        assert_eq!(project.converge().deployed(), ["create a r1"]);
        for _ in 0..2 {
            project.assert_settled("").shows("suspended").shows(&id("b"));
        }
        project.run("status").succeeds().shows(&id("b"));
    }
}

#[test]
fn a_suspended_account_is_recognised_without_organizations() {
    let project = Project::with_tree(&[("/X", "a b")]);
    project.aws.set_account_state(&id("b"), AccountState::Suspended).unwrap();
    project.declare_short(SELF_MANAGED, "{accounts: [@a, @b], regions: [r1]}");
    assert_eq!(project.converge().deployed(), ["create a r1"]);
    let skipped = project.app().cell(&id("b"), R1).unwrap().clone();
    assert_eq!((skipped.detailed_status, skipped.stack), (DetailedStatus::SkippedSuspendedAccount, None));
    project.assert_settled("").shows("suspended").shows(&id("b"));
}

#[test]
fn a_closed_account_does_not_hold_up_an_update_and_can_be_detached() {
    for model in EVERY_MODEL {
        let project = deployed_fleet(model);
        project.aws.set_account_state(&id("b"), AccountState::Closed).unwrap();
        project.edit_template(2);
        assert_eq!(project.converge().shows(&id("b")).shows("--detach-stuck").deployed(), ["update a r1"]);

        let run = project.converge_with("--detach-stuck");
        assert_eq!(run.actions(), ["DeleteStackInstances"]);
        assert_eq!(run.writes()[0].text("RetainStacks"), Some("true"));
        assert_eq!(project.cells(), ["a r1"]);
    }
}

#[test]
fn an_account_that_is_reinstated_catches_up() {
    let project = deployed_fleet(SERVICE_MANAGED);
    project.aws.set_account_state(&id("b"), AccountState::Suspended).unwrap();
    project.edit_template(2);
    project.converge();
    project.aws.set_account_state(&id("b"), AccountState::Active).unwrap();
    assert_eq!(project.converge().deployed(), ["update b r1"]);
}

#[test]
fn an_inoperable_cell_in_a_closed_account_is_reported_and_detached_with_its_stack_retained() {
    for model in [SELF_MANAGED, AUTO_DEPLOYING] {
        let project = deployed_fleet(model);
        project.aws.make_inoperable(SET, &id("b"), R1).unwrap();
        project.aws.set_account_state(&id("b"), AccountState::Closed).unwrap();
        project.assert_settled("").shows("INOPERABLE").shows(&id("b")).shows("--detach-stuck");
        project.converge_with("--detach-stuck");
        assert_eq!(project.cells(), ["a r1"]);
        assert_eq!(project.app().retained_stacks.len(), 1);
    }
}

#[test]
fn an_inoperable_cell_does_not_jam_an_update_however_aws_treats_it() {
    for inoperable_target in [InoperableTarget::Skipped, InoperableTarget::Fails, InoperableTarget::RefusedWhole] {
        let project = deployed_fleet(SERVICE_MANAGED);
        project.aws.set_behaviour(Behaviour { inoperable_target, ..Behaviour::default() });
        project.aws.make_inoperable(SET, &id("b"), R1).unwrap();
        project.declare_short(SERVICE_MANAGED, "{ous: [/X], regions: [r1], overrides: {Level: 2}}");
        assert_eq!(project.converge().shows("INOPERABLE").deployed(), ["update a r1"]);
    }
}

#[test]
fn an_account_that_left_with_its_role_fails_with_the_way_to_detach_it() {
    let project = deployed_fleet(SELF_MANAGED);
    project.move_account("b", "/Y");
    project.aws.remove_role(&id("b"), "AWSCloudFormationStackSetExecutionRole").unwrap();
    project.run("apply --yes --allow-delete").fails().shows(&id("b")).shows("--detach-stuck");
    project.converge_with("--detach-stuck");
    assert_eq!(project.cells(), ["a r1"]);
    assert_eq!(project.app().retained_stacks.len(), 1);
}

#[test]
fn a_held_account_is_reported_and_never_touched() {
    for model in [SELF_MANAGED, AUTO_DEPLOYING] {
        let project = deployed_fleet(model);
        let keys = format!("{model}, hold: [{{accounts: [b], reason: broken SCP}}]");
        project.edit_template(2);
        project.declare_short(&keys, BOTH);
        assert_eq!(project.converge().shows("broken SCP").deployed(), ["update a r1"]);
        project.declare_short(&keys, "");
        assert_eq!(project.converge().deployed(), ["delete a r1"]);
        assert_eq!(project.cells(), ["b r1"]);
    }
}
