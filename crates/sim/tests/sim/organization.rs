use crate::support::*;

const NEWCOMER: &str = "000000000009";

/// /X holds A and B, /X/Inner holds C, and /Y is empty. The set has no instances yet.
fn landing_zone(auto_deployment: bool) -> Simulator {
    let sim = Simulator::new();
    for (id, ou) in [(A, "/X"), (B, "/X"), (C, "/X/Inner")] {
        sim.add_account(id, id, ou).unwrap();
    }
    sim.add_ou("/Y").unwrap();
    sim.create_set(NewSet::new(SET, TEMPLATE).service_managed(auto_deployment)).unwrap();
    sim
}

fn targeting(sim: &Simulator, ou: &str, filter: Option<&str>, accounts: &[&str]) -> Value {
    let targets = json!({"OrganizationalUnitIds": [sim.ou_id(ou)], "AccountFilterType": filter, "Accounts": accounts});
    json!({"DeploymentTargets": targets, "Regions": [R1], "RetainStacks": false})
}

fn accounts(sim: &Simulator) -> Vec<String> {
    set(sim).cells.into_keys().map(|(account, _)| account).collect()
}

#[test]
fn an_ou_covers_nested_ones_but_never_the_management_account() {
    for (direct_parent, reported) in [(false, "/"), (true, "/X/Inner")] {
        let sim = landing_zone(false);
        switch(&sim, |aws| aws.reports_direct_parent = direct_parent);
        sim.create_ou_instances(SET, &["/"], &[R1]).unwrap();
        assert_eq!(accounts(&sim), [A, B, C]);
        assert_eq!(cell(&sim, C, R1).ou, sim.ou_id(reported));
    }
}

#[test]
fn each_filter_deletes_its_own_accounts_and_no_filter_takes_the_whole_ou() {
    for (filter, left) in [
        (Some("INTERSECTION"), vec![B, C]),
        (Some("DIFFERENCE"), vec![A]),
        (Some("NONE"), vec![]),
        (Some("UNION"), vec![]),
        (None, vec![]),
    ] {
        let sim = landing_zone(false);
        sim.create_ou_instances(SET, &["/X"], &[R1]).unwrap();
        call(&sim, "DeleteStackInstances", targeting(&sim, "/X", filter, &[A])).unwrap();
        assert_eq!(accounts(&sim), left, "{filter:?}");
    }
}

#[test]
fn bad_targets_are_refused() {
    let sim = landing_zone(false);
    sim.create_ou_instances(SET, &["/X"], &[R1]).unwrap();
    let only_accounts = json!({"DeploymentTargets": {"Accounts": [A]}, "Regions": [R1], "RetainStacks": false});
    let many: Vec<_> = (0..51).map(|number| sim.add_ou(&format!("/Y/{number}")).unwrap()).collect();
    let too_many = json!({"DeploymentTargets": {"OrganizationalUnitIds": many}, "Regions": [R1]});
    for (action, input, expected) in [
        ("CreateStackInstances", targeting(&sim, "/X", Some("UNION"), &[A]), "UNION is not supported"),
        ("CreateStackInstances", targeting(&sim, "/X", None, &[A]), "AccountFilterType must be specified"),
        ("CreateStackInstances", only_accounts.clone(), "can only have OrganizationalUnit as target"),
        ("DeleteStackInstances", only_accounts.clone(), "can only have OrganizationalUnit as target"),
        ("CreateStackInstances", too_many, "less than or equal to 50"),
        ("UpdateStackInstances", targeting(&sim, "/Y", None, &[]), "not found in StackSet"),
    ] {
        assert_refused(&sim, action, input, expected);
    }
    call(&sim, "UpdateStackInstances", only_accounts).unwrap();
    sim.set_trusted_access(false);
    assert_refused(&sim, "CreateStackInstances", targeting(&sim, "/X", None, &[]), "enable organizations access");
}

#[test]
fn only_an_unfiltered_delete_disarms_a_target() {
    let sim = landing_zone(true);
    for action in ["CreateStackInstances", "DeleteStackInstances"] {
        call(&sim, action, targeting(&sim, "/X", Some("INTERSECTION"), &[A])).unwrap();
    }
    assert_eq!(set(&sim).armed_targets, [(sim.ou_id("/X").unwrap(), R1.to_owned())].into());
    call(&sim, "DeleteStackInstances", targeting(&sim, "/X", Some("NONE"), &[])).unwrap();
    assert!(set(&sim).armed_targets.is_empty());
}

#[test]
fn a_newcomer_is_deployed_regardless_of_filters_and_without_overrides() {
    for enabled in [true, false] {
        let sim = landing_zone(enabled);
        sim.create_instances(SET, &[A], &[R1], &[("Level", "strict")]).unwrap();
        sim.add_account(NEWCOMER, "new", "/X/Inner").unwrap();
        sim.settle();
        assert_eq!(set(&sim).cell(NEWCOMER, R1).map(|cell| cell.overrides.len()), enabled.then_some(0));
    }
}

#[test]
fn a_move_between_targets_deletes_then_creates_and_a_move_within_one_does_nothing() {
    let sim = landing_zone(true);
    sim.create_ou_instances(SET, &["/X", "/Y"], &[R1]).unwrap();
    sim.clear_logs();
    sim.move_account(B, "/X/Inner").unwrap();
    sim.move_account(A, "/Y").unwrap();
    sim.remove_account(C).unwrap();
    sim.settle();

    let done: Vec<_> = sim.deployments().into_iter().map(|done| (done.account, done.kind)).collect();
    use DeploymentKind::{Create, Delete};
    assert_eq!(done, [(A.into(), Delete), (A.into(), Create), (C.into(), Delete)]);
    assert_eq!((accounts(&sim), cell(&sim, A, R1).ou), (vec![A.into(), B.into()], sim.ou_id("/Y")));
}

#[test]
fn auto_deployment_waits_for_the_sets_that_it_depends_on() {
    let sim = landing_zone(true);
    sim.create_set(NewSet::new("first", TEMPLATE).service_managed(true)).unwrap();
    let auto = json!({"Enabled": true, "DependsOn": [sim.stack_set("first").unwrap().arn]});
    call(&sim, "UpdateStackSet", json!({"UsePreviousTemplate": true, "AutoDeployment": auto})).unwrap();
    for name in [SET, "first"] {
        sim.create_ou_instances(name, &["/Y"], &[R1]).unwrap();
    }
    sim.add_account(NEWCOMER, "new", "/Y").unwrap();
    sim.settle();
    let [first, second] = &sim.deployments()[..] else { panic!("expected two deployments") };
    assert!(first.set == "first" && first.ended <= second.started);
}

#[test]
fn a_suspended_account_is_skipped_without_counting_as_a_failure() {
    let sim = landing_zone(false);
    sim.set_account_state(A, AccountState::Suspended).unwrap();
    call(&sim, "CreateStackInstances", targeting(&sim, "/X", None, &[])).unwrap();
    assert_eq!(statuses(&sim), ["SKIPPED_SUSPENDED_ACCOUNT", "SUCCEEDED", "SUCCEEDED"]);
    assert_eq!((last_status(&sim), cell(&sim, A, R1).stack), (OperationStatus::Succeeded, None));
}

#[test]
fn deleting_in_a_closed_or_departed_account_leaves_the_cell_inoperable() {
    let sim = landing_zone(false);
    sim.create_ou_instances(SET, &["/X"], &[R1]).unwrap();
    sim.set_account_state(A, AccountState::Closed).unwrap();
    sim.remove_account(B).unwrap();
    for account in [A, B] {
        sim.delete_instance(SET, account, R1).unwrap();
    }
    assert_eq!(statuses(&sim), ["INOPERABLE", "INOPERABLE", "SUCCEEDED"]);
    assert!(cell(&sim, B, R1).reason.unwrap().contains("role with trust relationship"));
}

#[test]
fn the_documented_rate_limits_can_be_switched_on() {
    let sim = Simulator::new();
    sim.set_quotas(Quotas { organizations_rate_limits: true, ..Quotas::default() });
    let list_roots = || send(&sim, "organizations", "AWSOrganizationsV20161128.ListRoots", "{}").unwrap();
    assert_eq!([list_roots().0, list_roots().0], [200, 200]);
    assert!(list_roots().1.contains("TooManyRequestsException"));
    sim.advance(std::time::Duration::from_secs(1));
    assert_eq!([list_roots().0, list_roots().0], [200, 400]);
}
