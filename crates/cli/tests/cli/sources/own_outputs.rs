//! An `output` that each instance takes from its own account and region.

use std::collections::BTreeSet;

use stackfleet_testkit::sim::{AccountState, CellFailure};

use crate::harness::*;

const NETWORK: &str = "\
Parameters:
  Edition: {Type: String, Default: one}
Resources:
  Topic: {Type: AWS::SNS::Topic}
Outputs:
  VpcId: {Value: !Sub 'vpc-${Edition}-${AWS::AccountId}-${AWS::Region}'}
";

/// `network` and `app` are further keys, or targets' keys, of the two sets.
fn declare(project: &Project, network: &str, app: &str) {
    project.write("network.yaml", NETWORK);
    project.write_short(
        "stackfleet.yaml",
        &format!(
            "defaults: {{preferences: {{max_concurrent: 100%, concurrency_mode: soft}}}}
stack_sets:
  network: {{template: network.yaml, {network}}}
  app:
    template: template.yaml
    targets: [{{{app}, overrides: {{Level: {{output: {{stack_set: network, key: VpcId}}}}}}}}]"
        ),
    );
}

const EVERYWHERE: &str = "ous: [/X], regions: [r1, r2]";

fn vpc(edition: &str, account: &str, region: &str) -> String {
    format!("vpc-{edition}-{}-{region}", id(account))
}

#[test]
fn each_instance_gets_its_neighbours_value_in_one_run_and_follows_it() {
    let project = Project::with_tree(&[("/X", "a b")]);
    for edition in ["one", "two"] {
        declare(&project, &format!("parameters: {{Edition: {edition}}}, targets: [{{{EVERYWHERE}}}]"), EVERYWHERE);
        project.run("plan --out plan.json").succeeds();
        project.run("apply --yes --plan plan.json").succeeds();
        project.assert_converged();
        for (account, region) in [("a", R1), ("a", R2), ("b", R1), ("b", R2)] {
            assert_eq!(
                stack_parameter(&project.aws, SET, &id(account), region, "Level"),
                vpc(edition, account, region)
            );
        }
    }
    project.join("c", "/X");
    assert_eq!(project.converge().deployed(), ["create c r1", "create c r1", "create c r2", "create c r2"]);
    assert_eq!(project.deployed_value("c", "Level"), vpc("two", "c", R1));
}

#[test]
fn an_instance_with_no_neighbour_is_named_before_any_write() {
    let project = Project::with_tree(&[("/X", "a b")]);
    declare(&project, "targets: [{accounts: [@a], regions: [r1, r2]}]", EVERYWHERE);
    project.assert_refuses("apply --yes", &["network", &id("b")]);
}

#[test]
fn a_suspended_account_needs_no_value_and_a_failed_neighbour_gets_none() {
    let project = Project::with_tree(&[("/X", "a b c")]);
    project.aws.set_account_state(&id("c"), AccountState::Suspended).unwrap();
    let in_one_region = "ous: [/X], regions: [r1]";
    declare(&project, &format!("targets: [{{{in_one_region}}}]"), in_one_region);
    project.aws.fail_cells(CellFailure::new("no addresses left").account(&id("b")).once());
    project.apply().fails();
    assert!(project.aws.stack_set(SET).is_none_or(|app| app.cell(&id("b"), R1).is_none()));
    project.converge();
    assert_eq!(project.cells(), ["a r1", "b r1"]);

    project.aws.set_account_state(&id("b"), AccountState::Suspended).unwrap();
    project.edit_template(2);
    assert_eq!(project.converge().deployed(), ["update a r1"]);
}

#[test]
fn two_thousand_accounts_are_one_read_for_each_stack() {
    let project = Project::new();
    let everyone = format!("accounts: {:?}, regions: [r1]", accounts(2000));
    declare(&project, &format!("targets: [{{{everyone}}}]"), &everyone);
    project.run("apply --yes network").succeeds();

    let run = project.run("plan --format json").succeeds();
    assert_eq!(
        run.json()["stack_sets"].as_array().unwrap().iter().filter(|set| set["instances"]["create"] == 2000).count(),
        1
    );
    let reads = run.calls_of("DescribeStacks");
    assert_eq!((reads.len(), BTreeSet::from_iter(reads.iter().map(|call| &call.account)).len()), (2000, 2000));
    let others = run.calls.len() - reads.len() - run.calls_of("AssumeRole").len();
    assert!(run.calls_of("AssumeRole").len() <= 2000 && others <= 60, "{others} other calls");
}

#[test]
fn an_apply_reads_each_stack_once_too() {
    let project = Project::new();
    let everyone = format!("accounts: {:?}, regions: [r1]", accounts(12));
    declare(&project, &format!("targets: [{{{everyone}}}]"), &everyone);
    assert_eq!(project.apply().succeeds().calls_of("DescribeStacks").len(), 12);
    project.edit_template(2);
    assert_eq!(project.apply().succeeds().calls_of("DescribeStacks").len(), 12);
}

#[test]
fn a_saved_plan_is_stale_once_a_neighbours_output_has_changed() {
    let project = Project::with_tree(&[("/X", "a b")]);
    declare(&project, &format!("targets: [{{{EVERYWHERE}}}]"), EVERYWHERE);
    project.run("apply --yes network").succeeds();
    project.run("plan app --out plan.json").succeeds();
    project.aws.set_overrides("network", &id("b"), R2, &[("Edition", "theirs")]).unwrap();
    project.assert_refuses("apply --yes --plan plan.json", &["no longer holds"]);
}

#[test]
fn a_neighbour_that_is_in_use_is_not_deleted_by_itself() {
    let project = Project::with_tree(&[("/X", "a b")]);
    declare(&project, &format!("targets: [{{{EVERYWHERE}}}]"), EVERYWHERE);
    project.converge();
    declare(&project, "targets: [{accounts: [@a], regions: [r1, r2]}]", EVERYWHERE);
    for sets in ["", "network"] {
        project.assert_refuses(&format!("apply --yes --allow-delete {sets}"), &[&id("b")]);
    }
    project.run("destroy --yes --allow-delete").succeeds();
    assert_eq!(project.aws.stack_set_names(), NOTHING);
}
