//! Suspended and closed accounts, and INOPERABLE cells, jam nothing.

use stackfleet_testkit::sim::{AccountState, Behaviour, DetailedStatus, InoperableTarget};

use crate::fleet::*;

const BOTH: &str = "{ous: [/X], regions: [r1]}";

fn deployed_fleet(model: &str) -> Fleet {
    let fleet = Fleet::new(&[("/X", "a b"), ("/Y", "")]);
    fleet.declare(model, BOTH);
    fleet.converge();
    fleet
}

#[test]
fn an_account_suspended_from_the_start_is_reported_on_every_plan_and_never_retried() {
    for model in EVERY_MODEL {
        let fleet = Fleet::new(&[("/X", "a b")]);
        fleet.aws.set_account_state(&id("b"), AccountState::Suspended).unwrap();
        fleet.declare(model, BOTH);
        assert_eq!(fleet.converge().deployed, ["create a r1"]);
        for _ in 0..2 {
            fleet.assert_settled("").says("suspended").says(&id("b"));
        }
        fleet.run("status").succeeds().says(&id("b"));
    }
}

#[test]
fn a_suspended_account_is_recognised_without_organizations() {
    let fleet = Fleet::new(&[("/X", "a b")]);
    fleet.aws.set_account_state(&id("b"), AccountState::Suspended).unwrap();
    fleet.declare(SELF_MANAGED, "{accounts: [@a, @b], regions: [r1]}");
    assert_eq!(fleet.converge().deployed, ["create a r1"]);
    let skipped = fleet.set().cell(&id("b"), R1).unwrap().clone();
    assert_eq!((skipped.detailed_status, skipped.stack), (DetailedStatus::SkippedSuspendedAccount, None));
    fleet.assert_settled("").says("suspended").says(&id("b"));
}

#[test]
fn a_closed_account_does_not_hold_up_an_update_and_can_be_detached() {
    for model in EVERY_MODEL {
        let fleet = deployed_fleet(model);
        fleet.aws.set_account_state(&id("b"), AccountState::Closed).unwrap();
        fleet.edit_template();
        assert_eq!(fleet.converge().says(&id("b")).says("--detach-stuck").deployed, ["update a r1"]);

        let run = fleet.converge_with("--detach-stuck");
        assert_eq!(run.actions(), ["DeleteStackInstances"]);
        assert_eq!(run.writes()[0].text("RetainStacks"), Some("true"));
        assert_eq!(fleet.cells(), ["a r1"]);
    }
}

#[test]
fn an_account_that_is_reinstated_catches_up() {
    let fleet = deployed_fleet(SERVICE_MANAGED);
    fleet.aws.set_account_state(&id("b"), AccountState::Suspended).unwrap();
    fleet.edit_template();
    fleet.converge();
    fleet.aws.set_account_state(&id("b"), AccountState::Active).unwrap();
    assert_eq!(fleet.converge().deployed, ["update b r1"]);
}

#[test]
fn an_inoperable_cell_in_a_closed_account_is_reported_and_detached_with_its_stack_retained() {
    for model in [SELF_MANAGED, AUTO_DEPLOYING] {
        let fleet = deployed_fleet(model);
        fleet.aws.make_inoperable(SET, &id("b"), R1).unwrap();
        fleet.aws.set_account_state(&id("b"), AccountState::Closed).unwrap();
        fleet.assert_settled("").says("INOPERABLE").says(&id("b")).says("--detach-stuck");
        fleet.converge_with("--detach-stuck");
        assert_eq!(fleet.cells(), ["a r1"]);
        assert_eq!(fleet.set().retained_stacks.len(), 1);
    }
}

#[test]
fn an_inoperable_cell_does_not_jam_an_update_however_aws_treats_it() {
    for inoperable_target in [InoperableTarget::Skipped, InoperableTarget::Fails, InoperableTarget::RefusedWhole] {
        let fleet = deployed_fleet(SERVICE_MANAGED);
        fleet.aws.set_behaviour(Behaviour { inoperable_target, ..Behaviour::default() });
        fleet.aws.make_inoperable(SET, &id("b"), R1).unwrap();
        fleet.declare(SERVICE_MANAGED, "{ous: [/X], regions: [r1], overrides: {Level: 2}}");
        assert_eq!(fleet.converge().says("INOPERABLE").deployed, ["update a r1"]);
    }
}

#[test]
fn an_account_that_left_with_its_role_fails_with_the_way_to_detach_it() {
    let fleet = deployed_fleet(SELF_MANAGED);
    fleet.move_account("b", "/Y");
    fleet.aws.remove_role(&id("b"), "AWSCloudFormationStackSetExecutionRole").unwrap();
    fleet.run("apply --yes --allow-delete").fails().says(&id("b")).says("--detach-stuck");
    fleet.converge_with("--detach-stuck");
    assert_eq!(fleet.cells(), ["a r1"]);
    assert_eq!(fleet.set().retained_stacks.len(), 1);
}

#[test]
fn a_held_account_is_reported_and_never_touched() {
    for model in [SELF_MANAGED, AUTO_DEPLOYING] {
        let fleet = deployed_fleet(model);
        let keys = format!("{model}, hold: [{{accounts: [b], reason: broken SCP}}]");
        fleet.edit_template();
        fleet.declare(&keys, BOTH);
        assert_eq!(fleet.converge().says("broken SCP").deployed, ["update a r1"]);
        fleet.declare(&keys, "");
        assert_eq!(fleet.converge().deployed, ["delete a r1"]);
        assert_eq!(fleet.cells(), ["b r1"]);
    }
}
