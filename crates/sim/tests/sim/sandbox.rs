use std::fs;
use std::path::Path;

use crate::support::*;

fn open(directory: &Path) -> Simulator {
    Simulator::open_sandbox(directory).unwrap()
}

fn refusal_of(contents: &str) -> String {
    let directory = tempfile::tempdir().unwrap();
    fs::write(directory.path().join("sandbox.json"), contents).unwrap();
    Simulator::open_sandbox(directory.path()).unwrap_err().to_string()
}

const VERSION_1: &str = include_str!("fixtures/sandbox-v1.json");

#[test]
fn an_accepted_operation_goes_on_in_the_next_run_without_any_save() {
    let directory = tempfile::tempdir().unwrap();
    let sim = open(directory.path());
    sim.create_set(NewSet::new(SET, TEMPLATE)).unwrap();
    query(&sim, "CreateStackInstances", &format!("Accounts.member.1={A}&Regions.member.1={R1}"));
    let left_at = sim.now();
    drop(sim);

    let sim = open(directory.path());
    assert!(sim.now() >= left_at);
    sim.settle();
    assert_eq!(statuses(&sim), ["SUCCEEDED"]);
}

#[test]
fn no_secret_reaches_the_file() {
    let directory = tempfile::tempdir().unwrap();
    let sim = open(directory.path());
    sim.create_set(NewSet::new(SET, TEMPLATE).parameters(&[("Token", "s3cret")])).unwrap();
    sim.create_instances(SET, &[A], &[R1], &[("Token", "s3cret"), ("Level", "visible")]).unwrap();
    let overrides = "ParameterOverrides.member.1.ParameterKey=Token&ParameterOverrides.member.1.ParameterValue=s3cret";
    let form = format!("Accounts.member.1={B}&Regions.member.1={R1}&{overrides}");
    assert_eq!(query(&sim, "CreateStackInstances", &form).unwrap().0, 200);
    let saved = fs::read_to_string(directory.path().join("sandbox.json")).unwrap();
    assert!(saved.contains("visible") && !saved.contains("s3cret"));
}

#[test]
fn a_sandbox_is_opened_by_one_user_at_a_time() {
    let directory = tempfile::tempdir().unwrap();
    let _first = open(directory.path());
    assert!(matches!(Simulator::open_sandbox(directory.path()), Err(SandboxError::InUse { .. })));
}

#[test]
fn a_damaged_or_newer_file_is_refused_with_the_way_out() {
    assert!(refusal_of(&VERSION_1[..500]).contains("delete it to start a new sandbox"));
    assert!(refusal_of(&VERSION_1.replace("\"current\":1", "\"current\":7")).contains("is damaged"));
    assert!(refusal_of(r#"{"format_version": 2, "state": 5}"#).contains("upgrade stackfleet"));
}

#[test]
fn a_version_1_file_opens_and_its_rollout_finishes() {
    let directory = tempfile::tempdir().unwrap();
    fs::write(directory.path().join("sandbox.json"), VERSION_1).unwrap();
    let sim = open(directory.path());
    sim.settle();
    let baseline = set(&sim);
    assert_eq!(statuses(&sim), ["SUCCEEDED"; 3]);
    assert_eq!((baseline.tags, baseline.retained_stacks.len()), (values(&[("owner", "security")]), 1));
    assert_eq!(cell(&sim, "200000000101", R1).overrides, values(&[("Level", "strict"), ("Token", "****")]));
    assert_eq!(sim.object("templates", "a.yaml").unwrap(), BARE_TEMPLATE.as_bytes());
    assert_eq!(sim.ecs_service("prod", "web").unwrap().strategies.len(), 1);
}

#[test]
fn the_docs_name_the_samples_accounts_and_every_switch() {
    let read = |page: &str| fs::read_to_string(stackfleet_testkit::repository_root().join("docs").join(page)).unwrap();
    let (sandbox, assumptions) = (read("reference/sandbox.md"), read("concepts/aws-assumptions.md"));
    for account in Simulator::sample().accounts() {
        let stem = account.name.trim_end_matches("-staging").trim_end_matches(char::is_numeric);
        assert!(sandbox.contains(&format!("`{}`", account.parent_path)) && sandbox.contains(stem), "{account:?}");
    }
    for switch in Behaviour::SWITCHES {
        assert!(assumptions.contains(&format!("`{switch}`")), "{switch}");
    }
}

#[test]
fn a_copy_opens_with_its_administrator_and_its_scenario() {
    let directory = tempfile::tempdir().unwrap();
    std::fs::write(directory.path().join("sandbox.json"), include_str!("fixtures/sandbox-v1-copy.json")).unwrap();
    Simulator::open_sandbox(directory.path()).unwrap().save().unwrap();
    let saved = |text: &str| {
        let mut file: serde_json::Value = serde_json::from_str(text).unwrap();
        file["state"]["now"].take();
        file
    };
    let again = std::fs::read_to_string(directory.path().join("sandbox.json")).unwrap();
    assert_eq!(saved(&again), saved(include_str!("fixtures/sandbox-v1-copy.json")));

    let (sim, region) = (Simulator::open_sandbox(directory.path()).unwrap(), "eu-west-1");
    assert_eq!((&*sim.administrator(), sim.home_region()), ("012345678901", region));
    assert_eq!(sim.outputs("network", "700000000001", region).unwrap()["Id"], "vpc-d665e21bef2e");
    let cell = |account: &str| sim.stack_set("app").unwrap().cell(account, region).unwrap().clone();
    assert_eq!(cell("700000000001").status, stackfleet_sim::CellStatus::Outdated);
    sim.set_overrides("app", "700000000002", region, &[("Vpc", "another")]).unwrap();
    assert_eq!(cell("700000000002").reason.as_deref(), Some("denied by an SCP"));
}
