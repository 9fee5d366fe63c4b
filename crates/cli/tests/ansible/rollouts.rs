//! Waves, holds, guards, rollbacks and versions.

use serde_json::json;
use stackfleet_testkit::SimServer;
use stackfleet_testkit::sim::{AlarmName, AlarmState};

use crate::program::{A, B, REGION, SET, check, fails, passes, run};
use crate::support::{Ansible, assert_holds};

#[test]
fn a_change_stops_at_its_canary_rolls_back_and_finishes() {
    let ansible = Ansible::new();
    let accounts = ansible.sim.accounts();
    let id = |name: &str| &accounts.iter().find(|account| account.name == name).unwrap().id;
    let alarm = AlarmName { account: id("canary"), region: REGION, name: "errors" };
    ansible.sim.set_alarm(alarm, Some(AlarmState::Ok)).unwrap();
    let tasks = ansible.play("rollout.yml");
    tasks.assert_changed(&[("create", true), ("finished", true), ("rotated", true), ("rotated again", false)]);
    for (name, words) in [
        ("rolled back", "the change was rolled back"),
        ("halted", "the login page is down"),
        ("protected", "the set is protected"),
        ("a bare truth value", "Quote it"),
    ] {
        tasks.assert_fails(name, words);
    }
    assert_eq!(
        (&tasks.get("rolled back")["rolled_back"], &tasks.get("halted")["rolled_back"]),
        (&json!(true), &json!(false))
    );

    let set = ansible.sim.stack_set(SET).unwrap();
    assert!(set.cell(id("media-staging"), REGION).is_none() && set.cell(id("payments"), REGION).is_none());
    let updates = |name: &str| &tasks.get(name)["plan"]["stack_sets"][0]["instances"]["update"];
    assert_eq!((updates("halted"), updates("finished")), (&json!(set.cells.len()), &json!(set.cells.len() - 1)));
    assert!(set.cells.values().all(|cell| cell.stack.as_ref().unwrap().parameters["Token"] == "second"));
}

#[test]
fn an_account_that_moves_to_another_target_gets_its_secret() {
    let sim = SimServer::sample();
    let with = |staging: &str, prod: &str| {
        let target = |name: &str, account: &str| json!({"name": name, "accounts": [account], "parameter_overrides": {"Token": {"value": name, "version": 1}}});
        json!({"accounts": [], "targets": [target("staging", staging), target("prod", prod)]})
    };
    passes(run(&sim, with(A, B)), true);
    passes(run(&sim, with(A, B)), false);
    passes(run(&sim, with(B, A)), true);
    assert_eq!(sim.stack_set(SET).unwrap().cell(A, REGION).unwrap().overrides["Token"], "prod");
}

#[test]
fn a_task_whose_time_ends_in_its_last_bake_fails() {
    let sim = SimServer::sample();
    passes(run(&sim, json!({})), true);
    let result = run(&sim, json!({"waves": [{"bake": "1h", "check": ["true"]}], "wait_timeout": 2}));
    assert_eq!(result["failed"], true, "{}", result["msg"]);
}

#[test]
fn every_faulty_argument_is_named() {
    let sim = SimServer::sample();
    let versioned = json!({"Token": {"value": " ", "version": 0}});
    let task = json!({
        "waves": [{"accounts": [], "percent": 0, "check_every": "1m", "bake": "soon"}],
        "holds": [{"reason": "none"}],
        "account_tags": {},
        "targets": [{"accounts": [A], "parameter_overrides": versioned}],
        "refuse": ["will_fial"],
    });
    let result = fails(check(&sim, task), false, "did you mean `will_fail`");
    for place in [
        "waves[0].accounts: it is empty",
        "waves[0].percent",
        "waves[0].check_every",
        "waves[0].bake",
        "holds[0]",
        "account_tags: it is empty",
        "targets[0].name",
        "Token: a value with a version is empty",
        "Token.version",
    ] {
        assert_holds(&result["msg"], place);
    }
    assert_eq!(sim.call_count(), 0);
}

#[test]
fn a_task_follows_direct_members_and_enabled_regions() {
    let sim = SimServer::sample();
    sim.add_account("500000000001", "direct", "/Workloads").unwrap();
    let with = |regions: &[&str], excluded: &[&str]| json!({"accounts": [], "organizational_units": ["/Workloads"], "nested": false, "regions": regions, "exclude_regions": excluded});
    fails(run(&sim, with(&["all", REGION], &[])), false, "not one of a list");
    fails(run(&sim, with(&[REGION], &[REGION])), false, "leaves this target no region");
    passes(run(&sim, with(&["all"], &[REGION])), true);
    passes(run(&sim, with(&["all"], &[REGION])), false);
    let set = sim.stack_set(SET).unwrap();
    assert_eq!((set.cells.len(), set.cell("500000000001", REGION).is_none()), (16, true));

    let mut absent = with(&["all"], &["eu-west-3"]);
    absent["state"] = json!("absent");
    absent["max_deletes"] = json!(15);
    fails(run(&sim, absent), true, "left in place, with 1 instance (15 deleted)");
    assert!(sim.stack_set(SET).unwrap().cell("500000000001", "eu-west-3").is_some());
}
