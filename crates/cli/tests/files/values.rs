use serde_json::Value;
use stackfleet_testkit::SimServer;
use stackfleet_testkit::sim::{Sample, Simulator};

use crate::support::*;

const HOME: &str = REGIONS[0];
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
    let project = Project::new(aws.endpoint(), manifest);
    project.write("key.yaml", KEY_TEMPLATE);
    project
}

fn arn(name: &str) -> String {
    format!("arn:aws:kms:{HOME}:{}:alias/{name}", account(10))
}

fn of_logs(aws: &Simulator, key: &str) -> String {
    deployed(aws, "logs", &account(7), HOME, key)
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
        let project = Project::new(aws.endpoint(), manifest);
        project.write("vars.yaml", format!("home: {0}\nregions: [{0}, {other}]\nlevel: file\n", sample.region));
        project.refuse(&aws, "apply --yes", &["stackfleet.yaml:4:", "variable `home` is not set"]);
        project.succeed("validate --var-file vars.yaml");
        assert_eq!(aws.call_count(), 0);

        project.converge(&aws, "--var level=flag --var-file vars.yaml");
        let audit = (sample.member_base + 101).to_string();
        let Sample { management_account, organization_id, region, .. } = &sample;
        let level = format!(
            "flag arn:{partition}:iam::{management_account}:root {organization_id} ${{aws:userid}} ${{var.level}}"
        );
        assert_eq!(deployed(&aws, "logs", &audit, other, "Level"), level);
        assert_eq!(deployed(&aws, "logs", &audit, other, "Label"), format!("audit/{audit}"));
        assert_lacks(&project.import(&format!("logs own --admin-region {region}")).stdout, &["role"]);
    }
}

#[test]
fn a_key_and_the_set_that_uses_its_arn_are_made_by_one_apply() {
    for consumer in
        [logs(&format!("parameters: {{Label: {KEY_ARN}}}"), ""), logs("", &format!("overrides: {{Label: {KEY_ARN}}}"))]
    {
        let aws = organization();
        let project = key_project(&aws, &with_key(&consumer, ""));
        assert_holds(&project.succeed("plan").stdout, &["known after apply"]);
        assert_eq!(project.plan("")["stack_sets"][1]["depends_on"][0], "key");
        assert_eq!(project.converge(&aws, "").len(), 4);
        assert_eq!(of_logs(&aws, "Label"), arn("first"));

        assert_holds(&project.succeed("outputs key").stdout, &[&account(10), HOME, &arn("first")]);
        let listed: Value = serde_json::from_str(&project.succeed("outputs key --format json").stdout).unwrap();
        assert_holds(&listed.to_string(), &[&arn("first")]);

        project.manifest(&with_key(&consumer, "parameters: {Name: second}"));
        assert_holds(&project.succeed("plan").stdout, &["known after apply"]);
        assert_eq!(project.converge(&aws, "").len(), 2);
        assert_eq!(of_logs(&aws, "Label"), arn("second"));
    }
}

#[test]
fn a_producer_whose_output_stays_the_same_leaves_its_consumer_alone() {
    let aws = organization();
    let project = key_project(&aws, &with_key(&logs(&format!("parameters: {{Label: {KEY_ARN}}}"), ""), ""));
    project.converge(&aws, "");
    project.write("key.yaml", format!("Description: edited{KEY_TEMPLATE}"));
    assert_eq!(project.converge(&aws, ""), ["UpdateStackSet"]);
}

#[test]
fn a_missing_output_or_role_names_the_account_and_the_fix_before_its_set_is_written() {
    let aws = organization();
    let consumer = logs(&format!("parameters: {{Label: {KEY_ARN}}}"), "");
    let project = key_project(&aws, &with_key(&consumer.replace("app-10", "app-9"), ""));
    project.refuse(&aws, "apply --yes", &["key", "app-9", "hint"]);
    project.manifest(&with_key(&consumer, "permission_model: service_managed"));
    project.refuse(&aws, "apply --yes", &["app-10", "admin.read_role"]);

    project.manifest(&(with_key(&consumer, "permission_model: service_managed") + "admin: {read_role: Reader}"));
    aws.remove_role(&account(10), "Reader").unwrap();
    assert_holds(&project.fail("apply --yes").all(), &[&account(10), "Reader", "admin.read_role"]);
    assert!(aws.stack_set("logs").is_none());
    aws.restore_role(&account(10), "Reader").unwrap();
    project.converge(&aws, "");

    // An attached producer's template is not seen offline.
    project.manifest(&format!("{}  key: {{ownership: attached, targets: []}}\nadmin: {{read_role: Reader}}", consumer));
    project.assert_settled("");
    project.manifest(&project.read("stackfleet.yaml").replace("key: Arn", "key: Other"));
    project.refuse(&aws, "apply --yes", &["Other", "app-10", "hint"]);
    project.manifest(&format!("{consumer}  key: {{ownership: attached, targets: []}}"));
    project.refuse(&aws, "apply --yes", &["admin.read_role"]);
}

#[test]
fn eight_hundred_accounts_with_five_tag_values_take_five_operations() {
    let aws = SimServer::start();
    for number in 1..=800 {
        aws.add_account(&account(number), &format!("app-{number}"), "/Workloads/Test").unwrap();
        aws.tag_account(&account(number), "budget", &format!("{}00", number % 5 + 1)).unwrap();
    }
    let project = Project::new(
        aws.endpoint(),
        &logs(
            "preferences: {max_concurrent: 100%, concurrency_mode: soft}",
            "overrides: {Label: {account_tag: budget}}",
        ),
    );
    project.succeed("apply --yes");
    assert_eq!((aws.operations("logs").len(), aws.deployment_count(), of_logs(&aws, "Label")), (5, 800, "300".into()));
}

#[test]
fn a_changed_tag_updates_its_account_alone_and_a_missing_one_stops_the_run() {
    let aws = organization();
    (7..=8).for_each(|number| aws.tag_account(&account(number), "budget", "100").unwrap());
    let project = Project::new(aws.endpoint(), &logs("", "overrides: {Label: {account_tag: budget}}"));
    project.refuse(&aws, "apply --yes", &[&account(9), "budget", "default"]);
    project.manifest(&logs("", "overrides: {Label: {account_tag: budget, default: 100}}"));
    assert_eq!(project.converge(&aws, ""), ["CreateStackSet", "CreateStackInstances"]);
    aws.tag_account(&account(7), "budget", "250").unwrap();
    assert_eq!(project.converge(&aws, ""), ["UpdateStackInstances"]);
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
        let mut project = Project::new(aws.endpoint(), &seventh);
        project.refuse(&aws, "apply --yes", &["TOKEN"]);
        project.set_env("TOKEN", "hunter7");
        project.converge(&aws, "");
        project.set_env("TOKEN", "hunter8");
        assert_lacks(&project.assert_settled("").all(), &["not compared"]);

        project.manifest(&eighth);
        let shown = project.succeed("plan --out plan.json").all() + &project.read("plan.json");
        assert_eq!(project.converge(&aws, "").len(), 1);
        assert_eq!(of_logs(&aws, "Token"), "hunter8");
        assert_lacks(&format!("{shown} {:?} {}", aws.operations("logs"), project.succeed("status").all()), &["hunter"]);
    }
}

#[test]
fn a_version_that_the_history_does_not_show_is_not_compared_until_it_is_resent() {
    for versioned in with_token(7) {
        let aws = organization();
        let mut project = Project::new(aws.endpoint(), &versioned);
        let by_hand = stackfleet_testkit::sim::NewSet::new("logs", TEMPLATE);
        let (as_override, token) = (versioned.contains("overrides"), [("Token", "by-hand")]);
        aws.create_set(if as_override { by_hand } else { by_hand.parameters(&token) }).unwrap();
        aws.create_instances("logs", &[7, 8, 9].map(account), &[HOME], if as_override { &token } else { &[] }).unwrap();
        project.set_env("TOKEN", "hunter7");
        assert_holds(&project.assert_settled("").all(), &["not compared", "--resend-hidden"]);
        project.succeed("apply --yes --resend-hidden");
        assert_eq!(of_logs(&aws, "Token"), "hunter7");
        assert_lacks(&project.assert_settled("").all(), &["not compared"]);
    }
}
