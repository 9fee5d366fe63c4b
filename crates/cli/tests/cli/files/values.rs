//! Variables, outputs of other sets, account tags and versioned secrets, as values.

use stackfleet_testkit::SimServer;
use stackfleet_testkit::sim::{Sample, Simulator};

use crate::harness::*;

const HOME: &str = THREE_REGIONS[0];
const KEY_TEMPLATE: &str = "
Parameters:
  Name: {Type: String, Default: first}
Resources:
  Key: {Type: AWS::KMS::Key, Properties: {Description: !Ref Name}}
Outputs:
  Arn: {Value: !Sub 'arn:${AWS::Partition}:kms:${AWS::Region}:${AWS::AccountId}:alias/${Name}'}
";
const KEY_ARN: &str = "{output: {stack_set: key, account: app-10, region: us-east-1, key: Arn}}";

/// The set `logs` on `/Workloads/Test`, with further keys for the set and for its target.
fn logs(set_keys: &str, target_keys: &str) -> String {
    let target = format!("{{ous: [/Workloads/Test], regions: [{HOME}], {target_keys}}}");
    format!("version: 1\nstack_sets:\n  logs: {{template: t.yaml, targets: [{target}], {set_keys}}}\n")
}

fn with_key(consumer: &str, key_keys: &str) -> String {
    format!(
        "{consumer}  key: {{template: key.yaml, targets: [{{accounts: [app-10], regions: [{HOME}]}}], {key_keys}}}\n"
    )
}

fn key_project(aws: &SimServer, manifest: &str) -> Project {
    let project = Project::with_manifest(aws, manifest);
    project.write("key.yaml", KEY_TEMPLATE);
    project
}

fn arn(name: &str) -> String {
    format!("arn:aws:kms:{HOME}:{}:alias/{name}", account(10))
}

fn of_logs(aws: &Simulator, key: &str) -> String {
    stack_parameter(aws, "logs", &account(7), HOME, key)
}

#[test]
fn one_manifest_applies_to_two_organizations_in_two_partitions() {
    let manifest = "
version: 1
vars: {home: , regions: , level: basic}
admin: {region: '${var.home}', account: '${org.management_account}'}
stack_sets:
  logs:
    template: t.yaml
    permission_model: service_managed
    parameters:
      Level: ${var.level} arn:${partition}:iam::${org.management_account}:root ${org.id} ${aws:userid} $${var.level}
    targets: [{ous: [/Security], regions: '${var.regions}', overrides: {Label: '${account.name}/${account.id}'}}]
  own:
    template: t.yaml
    targets: [{accounts: [audit], regions: '${var.home}'}]
";
    for (sample, partition, other) in
        [(Sample::default(), "aws", "eu-west-1"), (Sample::govcloud(), "aws-us-gov", "us-gov-east-1")]
    {
        let aws = SimServer::serving(Simulator::with_sample(&sample));
        let project = Project::with_manifest(&aws, manifest);
        project.write("vars.yaml", format!("home: {0}\nregions: [{0}, {other}]\nlevel: file\n", sample.region));
        project.assert_refuses("apply --yes", &["stackfleet.yaml:4:", "variable `home` is not set"]);
        project.run("validate --var-file vars.yaml").succeeds();
        assert_eq!(aws.call_count(), 0);

        project.apply_and_settle("--var level=flag --var-file vars.yaml");
        let audit = (sample.member_base + 101).to_string();
        let Sample { management_account, organization_id, region, .. } = &sample;
        let level = format!(
            "flag arn:{partition}:iam::{management_account}:root {organization_id} ${{aws:userid}} ${{var.level}}"
        );
        assert_eq!(stack_parameter(&aws, "logs", &audit, other, "Level"), level);
        assert_eq!(stack_parameter(&aws, "logs", &audit, other, "Label"), format!("audit/{audit}"));
        project.import(&format!("logs own --admin-region {region}")).never_prints("role");
    }
}

#[test]
fn a_key_and_the_set_that_uses_its_arn_are_made_by_one_apply() {
    for consumer in
        [logs(&format!("parameters: {{Label: {KEY_ARN}}}"), ""), logs("", &format!("overrides: {{Label: {KEY_ARN}}}"))]
    {
        let aws = organization();
        let project = key_project(&aws, &with_key(&consumer, ""));
        project.run("plan").succeeds().prints("known after apply");
        assert_eq!(project.plan("")["stack_sets"][1]["depends_on"][0], "key");
        assert_eq!(project.apply_and_settle("").actions().len(), 4);
        assert_eq!(of_logs(&aws, "Label"), arn("first"));

        project.run("outputs key").succeeds().prints(&account(10)).prints(HOME).prints(&arn("first"));
        let listed = project.run("outputs key --format json").succeeds().json();
        assert_contains(&listed.to_string(), &arn("first"));

        project.write_manifest(&with_key(&consumer, "parameters: {Name: second}"));
        project.run("plan").succeeds().prints("known after apply");
        assert_eq!(project.apply_and_settle("").actions().len(), 2);
        assert_eq!(of_logs(&aws, "Label"), arn("second"));
    }
}

#[test]
fn a_producer_whose_output_stays_the_same_leaves_its_consumer_alone() {
    let aws = organization();
    let project = key_project(&aws, &with_key(&logs(&format!("parameters: {{Label: {KEY_ARN}}}"), ""), ""));
    project.apply_and_settle("");
    project.write("key.yaml", format!("Description: edited{KEY_TEMPLATE}"));
    assert_eq!(project.apply_and_settle("").actions(), ["UpdateStackSet"]);
}

#[test]
fn a_missing_output_or_role_names_the_account_and_the_fix_before_its_set_is_written() {
    let aws = organization();
    let consumer = logs(&format!("parameters: {{Label: {KEY_ARN}}}"), "");
    let project = key_project(&aws, &with_key(&consumer.replace("app-10", "app-9"), ""));
    project.assert_refuses("apply --yes", &["key", "app-9", "hint"]);
    project.write_manifest(&with_key(&consumer, "permission_model: service_managed"));
    project.assert_refuses("apply --yes", &["app-10", "admin.read_role"]);

    project.write_manifest(&(with_key(&consumer, "permission_model: service_managed") + "admin: {read_role: Reader}"));
    aws.remove_role(&account(10), "Reader").unwrap();
    project.run("apply --yes").fails().shows(&account(10)).shows("Reader").shows("admin.read_role");
    assert!(aws.stack_set("logs").is_none());
    aws.restore_role(&account(10), "Reader").unwrap();
    project.apply_and_settle("");

    // An attached producer's template is not seen offline.
    project.write_manifest(&format!(
        "{}  key: {{ownership: attached, targets: []}}\nadmin: {{read_role: Reader}}",
        consumer
    ));
    project.assert_settled("");
    project.write_manifest(&project.read("stackfleet.yaml").replace("key: Arn", "key: Other"));
    project.assert_refuses("apply --yes", &["Other", "app-10", "hint"]);
    project.write_manifest(&format!("{consumer}  key: {{ownership: attached, targets: []}}"));
    project.assert_refuses("apply --yes", &["admin.read_role"]);
}

#[test]
fn eight_hundred_accounts_with_five_tag_values_take_five_operations() {
    let aws = SimServer::start();
    for number in 1..=800 {
        aws.add_account(&account(number), &format!("app-{number}"), "/Workloads/Test").unwrap();
        aws.tag_account(&account(number), "budget", &format!("{}00", number % 5 + 1)).unwrap();
    }
    let project = Project::with_manifest(
        &aws,
        &logs(
            "preferences: {max_concurrent: 100%, concurrency_mode: soft}",
            "overrides: {Label: {account_tag: budget}}",
        ),
    );
    project.run("apply --yes").succeeds();
    assert_eq!((aws.operations("logs").len(), aws.deployment_count(), of_logs(&aws, "Label")), (5, 800, "300".into()));
}

#[test]
fn a_changed_tag_updates_its_account_alone_and_a_missing_one_stops_the_run() {
    let aws = organization();
    (7..=8).for_each(|number| aws.tag_account(&account(number), "budget", "100").unwrap());
    let project = Project::with_manifest(&aws, &logs("", "overrides: {Label: {account_tag: budget}}"));
    project.assert_refuses("apply --yes", &[&account(9), "budget", "default"]);
    project.write_manifest(&logs("", "overrides: {Label: {account_tag: budget, default: 100}}"));
    assert_eq!(project.apply_and_settle("").actions(), ["CreateStackSet", "CreateStackInstances"]);
    aws.tag_account(&account(7), "budget", "250").unwrap();
    aws.clear_logs();
    assert_eq!(project.apply_and_settle("").actions(), ["UpdateStackInstances"]);
    assert_eq!((aws.deployment_count(), of_logs(&aws, "Label")), (1, "250".into()));
}

fn with_token(version: u32) -> [String; 2] {
    let token = format!("{{Token: {{env: TOKEN, version: {version}}}}}");
    [logs(&format!("parameters: {token}"), ""), logs("", &format!("overrides: {token}"))]
}

#[test]
fn a_higher_version_of_a_secret_is_one_update_and_then_no_change() {
    for (seventh, eighth) in with_token(7).into_iter().zip(with_token(8)) {
        let aws = organization();
        let mut project = Project::with_manifest(&aws, &seventh);
        project.assert_refuses("apply --yes", &["TOKEN"]);
        project.environment.insert("TOKEN", "hunter7".into());
        project.apply_and_settle("");
        project.environment.insert("TOKEN", "hunter8".into());
        project.assert_settled("").never_shows("not compared");

        project.write_manifest(&eighth);
        project.run("plan --out plan.json").succeeds().never_shows("hunter");
        assert_lacks(&project.read("plan.json"), "hunter");
        assert_eq!(project.apply_and_settle("").actions().len(), 1);
        assert_eq!(of_logs(&aws, "Token"), "hunter8");
        assert_lacks(&format!("{:?}", aws.operations("logs")), "hunter");
        project.run("status").succeeds().never_shows("hunter");
    }
}

#[test]
fn a_version_that_the_history_does_not_show_is_sent_once() {
    for versioned in with_token(7) {
        let aws = organization();
        let mut project = Project::with_manifest(&aws, &versioned);
        let by_hand = stackfleet_testkit::sim::NewSet::new("logs", TOKEN_TEMPLATE);
        let (as_override, token) = (versioned.contains("overrides"), [("Token", "by-hand")]);
        aws.create_set(if as_override { by_hand } else { by_hand.parameters(&token) }).unwrap();
        aws.create_instances("logs", &[7, 8, 9].map(account), &[HOME], if as_override { &token } else { &[] }).unwrap();
        project.environment.insert("TOKEN", "hunter7".into());
        project.run("apply --yes").succeeds().shows("sent once more");
        assert_eq!(of_logs(&aws, "Token"), "hunter7");
        project.assert_settled("").never_shows("not compared");
    }
}
