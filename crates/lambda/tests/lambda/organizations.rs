use serde_json::json;
use stackfleet_sim::{AccountState, MANAGEMENT_ACCOUNT, NewSet, access_key_for};

use crate::stack::*;

/// A and B are in /Prod, and the set has no cell.
pub fn service_managed(auto_deployment: bool) -> Stack {
    let stack = Stack::without_sets();
    stack.sim.add_account(A, "payments", "/Prod").unwrap();
    stack.sim.add_account(B, "checkout", "/Prod").unwrap();
    stack.sim.create_set(NewSet::new("logs", TEMPLATE).service_managed(auto_deployment)).unwrap();
    stack
}

#[test]
fn a_delegated_administrator_attaches_one_account_of_an_ou() {
    let stack = service_managed(false);
    stack.sim.add_delegated_administrator("444444444444").unwrap();
    stack.lambda.records().access_key = Some(access_key_for("444444444444"));
    stack.create(&level("strict")).failed("CallAs: DELEGATED_ADMIN");
    stack.sim.clear_logs();

    let declared =
        |level: &str| properties(json!({"CallAs": "DELEGATED_ADMIN", "ParameterOverrides": {"Level": level}}));
    let id = stack.create(&declared("strict")).succeeded();
    stack.update(&id, &declared("strict"), &declared("loose")).succeeded();
    assert_eq!((stack.accounts(), stack.overridden("Level").unwrap()), (vec![B.to_owned()], "loose".into()));
    stack.delete(&id, &declared("loose")).succeeded();
    assert!(stack.accounts().is_empty());
    let calls = stack.sim.calls().into_iter().filter(|call| call.input.get("StackSetName").is_some());
    assert!(calls.into_iter().all(|call| call.text("CallAs") == Some("DELEGATED_ADMIN")));
}

#[test]
fn deleting_the_only_cell_of_an_ou_leaves_the_owners_target() {
    let stack = service_managed(true);
    stack.sim.add_ou("/Alone").unwrap();
    stack.sim.move_account(B, "/Alone").unwrap();
    stack.sim.create_ou_instances("logs", &["/Alone"], &[REGION]).unwrap();
    stack.sim.delete_instance("logs", B, REGION).unwrap();
    let armed = stack.set().armed_targets;
    let id = stack.create(&level("strict")).succeeded();
    stack.delete(&id, &level("strict")).succeeded();
    assert_eq!((stack.accounts().len(), armed.len(), stack.set().armed_targets), (0, 1, armed));
}

#[test]
fn an_account_that_the_set_cannot_reach_fails_the_create() {
    let stack = service_managed(false);
    stack.sim.set_account_state(B, AccountState::Suspended).unwrap();
    for (account, reason) in
        [(B, "suspended"), (MANAGEMENT_ACCOUNT, "management account"), ("999999999999", "organization")]
    {
        let declared = properties(json!({"AccountId": account}));
        let id = stack.create(&declared).failed(reason);
        stack.delete(&id, &declared).succeeded();
    }
    assert!(stack.accounts().is_empty());
}
