//! A copy plans as its original does.

use std::time::Duration;

use serde_json::{Value, json};
use stackfleet_testkit::sim::{AccountState, CellFailure, Failure, NewSet, SsmType, access_key_for};
use stackfleet_testkit::{SimServer, repository_root};

use super::FILE;
use crate::harness::*;

/// Clones, and gives the plan that both sides make.
#[track_caller]
fn assert_plans_alike(project: &Project) -> Value {
    project.run("sandbox clone --force").succeeds().writes_nothing().says("describes your organization");
    let original = project.run("plan --format json").succeeds().json();
    let rehearsal = project.run("--sandbox plan --format json").succeeds();
    assert!(rehearsal.calls_of("DescribeStackSet").is_empty());
    assert_eq!(rehearsal.json(), original);
    original
}

#[test]
fn the_examples_plan_alike_before_and_after_their_apply() {
    for example in ["landing-zone", "lambda-code"] {
        let project = Project::on(&SimServer::sample());
        project.copy_in(&repository_root().join("examples").join(example));
        project.copy_in(&repository_root().join("cloudformation"));
        project.write_manifest(&project.read("stackfleet.yaml").replace("../../cloudformation/", ""));
        assert_plans_alike(&project);
        project.run("apply --yes --no-waves").succeeds();
        assert_plans_alike(&project);
        project.run("--sandbox plan --detailed-exitcode").succeeds();
    }
}

#[test]
fn failed_stuck_held_and_drifted_instances_are_copied_as_they_are() {
    for model in EVERY_MODEL {
        let project = Project::with_tree(&[("/X", "a b c d e"), ("/X/Y", "f g")]);
        project.aws.tag_account(&id("f"), "level", "high").unwrap();
        let keys = format!(
            "{model}, preferences: {{failure_tolerance: 5}}, waves: [{{accounts: [a], bake: 2h, alarms: [errors]}}]"
        );
        let targets = "{ous: [/X], regions: [r1, r2], overrides: {Level: {account_tag: level, default: low}}}";
        project.declare_short(&keys, targets);
        project.aws.fail_cells(CellFailure::new("no room").account(&id("b")).region(R1).once());
        project.run("apply --yes --no-waves").fails();
        project.aws.set_account_state(&id("c"), AccountState::Closed).unwrap();
        project.aws.make_inoperable(SET, &id("d"), R2).unwrap();
        project.aws.mark_drifted(SET, &id("e"), R1).unwrap();
        project.run("drift").succeeds();
        project.edit_template(2);
        let keys = format!("{keys}, hold: [{{accounts: [g], reason: frozen}}]");
        project.declare_short(&keys, targets);
        project.aws.fail_cells(CellFailure::new("denied").account(&id("f")).once());
        project.run("apply --yes --no-waves").fails();
        project.edit_template(3);
        project.write_manifest(&format!("{}admin: {{read_role: Reader}}\n", project.read("stackfleet.yaml")));

        assert_plans_alike(&project);
        let status = |line: &str| project.run(line).succeeds().json()["stack_sets"].clone();
        assert_eq!(status("--sandbox status --format json"), status("status --format json"));
        assert!(project.read(FILE).contains("\"CLOSED\""));
        project.run("--sandbox apply --yes").succeeds().says("bakes").writes_nothing();
        project.run("--sandbox plan --detailed-exitcode").succeeds();
        project.run("plan --detailed-exitcode").exits(2);
    }
}

#[test]
fn no_hidden_value_reaches_the_file() {
    let manifest = "version: 1
stack_sets:
  app:
    template: t.yaml
    parameters: {Token: {ssm: /secure}, Level: {ssm: '/level:1'}}
    targets:
      - {accounts: [app-1], regions: [us-east-1], overrides: {Token: {ssm: /plain}}}
      - {accounts: [app-2], regions: [us-east-1], overrides: {Token: {env: TOKEN, version: 1}}}
";
    let mut project = Project::with_manifest(&organization(), manifest);
    project.environment.insert("TOKEN", "from-the-environment".to_owned());
    project.put_ssm("/secure", SsmType::SecureString, "a-secure-string");
    project.put_ssm("/plain", SsmType::String, "plain-but-secret");
    ["first", "second"].iter().for_each(|value| project.put_ssm("/level", SsmType::String, value));
    let mut behaviour = project.aws.behaviour();
    behaviour.masks_hidden_overrides = false;
    project.aws.set_behaviour(behaviour);
    project.aws.fail_cells(CellFailure::new("bad token from-the-environment").account(&account(2)));
    project.run("apply --yes").fails();
    project.put_ssm("/secure", SsmType::SecureString, "another-secure-string");

    project.run("sandbox clone").succeeds();
    for secret in ["secure-string", "plain-but-secret", "from-the-environment"] {
        assert_lacks(&project.read(FILE), secret);
    }
    project.run("--sandbox apply --yes").succeeds();
    project.run("--sandbox status").prints("Level=first");
}

#[test]
fn outputs_keep_their_real_values_and_others_stay_behind() {
    let project = Project::with_tree(&[("/X", "a")]);
    let network = "Resources: {Vpc: {Type: AWS::EC2::VPC}}\nOutputs: {Id: {Value: !Ref Vpc}}\n";
    project.aws.create_set(NewSet::new("network", network)).unwrap();
    project.aws.create_instances("network", &[id("a")], &[R1], &[]).unwrap();
    let real = [("Id", "vpc-0real"), ("Password", "unmarked")].map(|(key, value)| (key.to_owned(), value.to_owned()));
    project.aws.add_copied_outputs("network", &id("a"), R1, real.into()).unwrap();
    let url = project.aws.put_object("templates", "app one.yaml", template(1)).replace(' ', "%20");
    let targets = "[{accounts: [a], regions: [r1], overrides: {Level: {output: {stack_set: network, key: Id}}}}]";
    project
        .write_short("stackfleet.yaml", &format!("stack_sets: {{network: {{ownership: attached, targets: []}}, app: {{template_url: '{url}', targets: {targets}}}}}"));

    assert_contains(&assert_plans_alike(&project).to_string(), "vpc-0real");
    assert_lacks(&project.read(FILE), "unmarked");
}

#[test]
fn a_rehearsal_takes_the_time_that_the_set_has_taken() {
    let project = Project::new();
    project.aws.create_set(NewSet::new(SET, &template(1))).unwrap();
    project.declare(&[target(&[A], &[R1])], &[]);
    project.run("sandbox clone").succeeds();
    let mut file: Value = serde_json::from_str(&project.read(FILE)).unwrap();
    assert_eq!(file["state"]["sets"][0].get("cell_time"), None);
    file["state"]["sets"][0]["cell_time"] = json!(600_000);
    project.write(FILE, file.to_string());
    project.run("--sandbox apply --yes").succeeds();

    // Served, the sandbox is an original whose history has real durations.
    let mut copy = Project::new();
    let (_server, address) = super::serve::start(&project);
    copy.environment.insert("AWS_ENDPOINT_URL", address);
    copy.declare(&[target(&[A, B], &[R1])], &[]);
    copy.run("sandbox clone").succeeds();
    copy.run("--sandbox apply --yes").succeeds().says("10m");
}

#[test]
fn a_delegate_and_an_account_that_cannot_read_the_organization_are_copied_too() {
    let mut project = Project::with_tree(&[("/X", "a b d")]);
    project.aws.add_delegated_administrator(&id("d")).unwrap();
    project.environment.insert("AWS_ACCESS_KEY_ID", access_key_for(&id("d")));
    let set = format!("template: template.yaml, {SERVICE_MANAGED}, targets: [{{ous: [/X], regions: [r2]}}]");
    let admin = "admin: {account: @d, call_as: delegated_admin, region: r2}";
    project.write_short("stackfleet.yaml", &format!("{admin}\nstack_sets: {{app: {{{set}}}}}"));
    project.converge();
    project.edit_template(2);
    assert_plans_alike(&project);
    project.run("--sandbox apply --yes").succeeds();

    for outsider in [id("a"), A.to_owned()] {
        project.environment.insert("AWS_ACCESS_KEY_ID", access_key_for(&outsider));
        project.declare(&[target(&[B], &[R1])], &[]);
        project.converge();
        assert_plans_alike(&project);
        project.run("sandbox clone --force").says("could not be copied");
    }
}

#[test]
fn enabled_regions_are_copied() {
    let project = Project::with_tree(&[("/X", "a b")]);
    for account in [project.aws.management_account(), id("a")] {
        project.aws.set_enabled_regions(&account, &["af-south-1"]).unwrap();
    }
    project.declare_short(SELF_MANAGED, "{ous: [/X], regions: all}");
    assert_eq!(assert_plans_alike(&project)["stack_sets"][0]["instances"]["create"], 2 * REGIONS.len() + 1);
}

#[test]
fn a_sandbox_is_replaced_only_when_asked_and_only_by_a_whole_copy() {
    let project = Project::deployed(&[target(&[A], &[R1])], &[]);
    project.run("--sandbox apply --yes").succeeds();
    let before = project.read(FILE);
    project.run("sandbox clone").fails().says("--force");
    project.run("--sandbox sandbox clone --force").fails().says("leave out --sandbox");
    project.aws.fail_nth_call("ListStackInstances", 2, Failure::error("AccessDenied", "not authorized"));
    project.run("sandbox clone --force").fails();
    assert_eq!(project.read(FILE), before);

    project.write(FILE, "damaged");
    project.aws.start_long_operation(SET, Duration::from_secs(1 << 30)).unwrap();
    project.run("sandbox clone --force").succeeds().prints("1 stack set with 1 instance").says("has been stopped");
    project.run("--sandbox plan --detailed-exitcode").succeeds();
}
