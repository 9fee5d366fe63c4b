//! `import --from-cfct`.

mod live;
mod new;
mod random;

use serde_json::json;
use stackfleet_testkit::sim::{NewSet, SsmType};

use crate::harness::*;

const PREFIX: &str = "CustomControlTower-";
const IMPORT: &str = "--from-cfct config";

/// A template with these String parameters. One whose name starts with `Hidden` is NoEcho.
fn template_with(parameters: &[&str]) -> String {
    let parameter = |name: &&str| format!("  {name}: {{Type: String, NoEcho: {}}}\n", name.starts_with("Hidden"));
    let section = if parameters.is_empty() { "" } else { "Parameters:\n" };
    format!(
        "{section}{}Resources:\n  Topic: {{Type: AWS::SNS::Topic}}\nOutputs:\n  Home: {{Value: !Sub 'in-${{AWS::AccountId}}'}}\n",
        String::from_iter(parameters.iter().map(parameter))
    )
}

/// Control Tower has enrolled every account but `e`.
fn landing_zone() -> Project {
    let project = Project::with_tree(&[("/Prod", "a b"), ("/Prod/Eu", "c"), ("/Security", "d"), ("/Legacy", "e")]);
    let baseline = "AWSControlTowerBP-BASELINE-CONFIG";
    project.aws.create_set(NewSet::new(baseline, &template_with(&[]))).unwrap();
    project.aws.create_instances(baseline, &["a", "b", "c", "d"].map(id), &[R1], &[]).unwrap();
    project.put_ssm("/org/level", SsmType::String, "strict, very");
    project.put_ssm("/org/team", SsmType::String, "core");
    project.put_ssm("/org/token", SsmType::SecureString, "hunter-token");
    project
}

/// Writes `config/NAME.yaml`, and deploys it as CfCT does.
fn deploy(project: &Project, name: &str, values: &[(&str, &str)], accounts: &str, regions: &[&str]) {
    let template = template_with(&Vec::from_iter(values.iter().map(|(key, _)| *key)));
    project.write(&format!("config/{name}.yaml"), &template);
    let name = format!("{PREFIX}{name}");
    let role =
        format!("arn:aws:iam::{}:role/service-role/AWSControlTowerStackSetRole", project.aws.management_account());
    let set = NewSet::new(&name, &template)
        .parameters(values)
        .tags(&[("AWS_Solutions", "CustomControlTowerStackSet")])
        .with("Capabilities", json!(["CAPABILITY_NAMED_IAM", "CAPABILITY_AUTO_EXPAND"]))
        .with("AdministrationRoleARN", json!(role))
        .with("ExecutionRoleName", json!("AWSControlTowerExecution"));
    project.aws.create_set(set).unwrap();
    project.aws.create_instances(&name, &Vec::from_iter(accounts.split(' ').map(id)), regions, &[]).unwrap();
}

/// With each helper and each odd way to write a value.
const CONFIGURATION: &str = r#"---
region: us-east-1
version: 2021-03-15
enable_stack_set_deletion: true
resources:
  - name: deny-root
    resource_file: policies/deny-root.json
    deploy_method: scp
    deployment_targets: {organizational_units: [Prod]}
  - name: hub
    resource_file: hub.yaml
    deploy_method: stack_set
    deployment_targets:
      accounts: [D]
    export_outputs:
      - {name: /org/hub, value: "$[output_home]"}
  - name: odd
    resource_file: odd.yaml
    deploy_method: stack_set
    parameters:
      - {parameter_key: Word, parameter_value: yes}
      - {parameter_key: Zero, parameter_value: 0}
      - {parameter_key: Nothing, parameter_value: ~}
      - {parameter_key: Decimal, parameter_value: 1.10}
      - {parameter_key: Octal, parameter_value: 010}
      - {parameter_key: Quoted, parameter_value: " 010 "}
      - {parameter_key: List, parameter_value: [true, 1]}
      - {parameter_key: Prose, parameter_value: "Hello, world"}
      - {parameter_key: Within, parameter_value: "a $[alfred_ssm_/org/level] ${var.b}"}
      - {parameter_key: Other, parameter_value: "$[text]"}
      - {parameter_key: Wrapped, parameter_value: "_alfred_decapsulation_.kept"}
      - {parameter_key: Level, parameter_value: "$[alfred_ssm_/org/level]"}
      - {parameter_key: Teams, parameter_value: "first, $[alfred_ssm_/org/team]"}
      - {parameter_key: Hub, parameter_value: "$[alfred_ssm_/org/hub]"}
      - {parameter_key: HiddenToken, parameter_value: "$[alfred_ssm_/org/token]"}
      - {parameter_key: HiddenLate, parameter_value: _get_ssm_secure_string_/org/token}
    deployment_targets:
      organizational_units: [Prod, Eu]
    regions: [us-east-1, eu-west-1]
  - name: filed
    resource_file: filed.yaml
    parameter_file: parameters/filed.json
    deploy_method: stack_set
    deployment_targets:
      organizational_units: ["Prod: Eu"]
      accounts: [e]
  - name: everywhere
    resource_file: everywhere.yaml
    deploy_method: stack_set
    deployment_targets:
      organizational_units: [Root, Legacy]
"#;

const PARAMETER_FILE: &str = r#"[
  {"ParameterKey": "Plain", "ParameterValue": "as filed"},
  {"ParameterKey": "Items", "ParameterValue": ["a", " b"]},
  {"ParameterKey": "Commas", "ParameterValue": "a, b"},
  {"ParameterKey": "HiddenPassword", "ParameterValue": "$[alfred_genpass_12]",
   "ssm_parameters": [{"name": "/made/password", "value": "$[Password]"}]},
  {"ParameterKey": "Pair", "ParameterValue": "$[alfred_genkeypair]",
   "ssm_parameters": [{"name": "/made/pair", "value": "$[keyname]"}]},
  {"ParameterKey": "Zones", "ParameterValue": "$[alfred_genaz_2]",
   "ssm_parameters": [{"name": "/made/zones", "value": "$[AZ]"}]}
]"#;

/// Deploys what CfCT makes of [`CONFIGURATION`], worked out by hand.
fn deploy_the_configuration(project: &Project) {
    project.write("config/manifest.yaml", CONFIGURATION);
    project.write("config/parameters/filed.json", PARAMETER_FILE);
    let hub = format!("in-{}", id("d"));
    let odd = [
        ("Word", "true"),
        ("Zero", ""),
        ("Nothing", ""),
        ("Decimal", "1.1"),
        ("Octal", "8"),
        ("Quoted", " 010 "),
        ("List", "True,1"),
        ("Prose", "Hello,world"),
        ("Within", "a $[alfred_ssm_/org/level] ${var.b}"),
        ("Other", "text"),
        ("Wrapped", "kept"),
        ("Level", "strict, very"),
        ("Teams", "first,core"),
        ("Hub", &hub),
        ("HiddenToken", "hunter-token"),
        ("HiddenLate", "hunter-token"),
    ];
    let filed = [
        ("Plain", "as filed"),
        ("Items", "a, b"),
        ("Commas", "a,b"),
        ("HiddenPassword", "hunter-made"),
        ("Pair", "pair-1"),
        ("Zones", "us-east-1b,us-east-1d"),
    ];
    deploy(project, "hub", &[], "d", &[R1]);
    deploy(project, "odd", &odd, "a b", &[R1, R2]);
    deploy(project, "filed", &filed, "c", &[R1]);
    deploy(project, "everywhere", &[], "a b c d", &[R1]);
    project.put_ssm("/org/hub", SsmType::String, &hub);
    put_what_was_generated(project);
}

fn put_what_was_generated(project: &Project) {
    project.put_ssm("/made/password", SsmType::SecureString, "hunter-made");
    project.put_ssm("/made/pair", SsmType::String, "pair-1");
    project.put_ssm("/made/zones", SsmType::String, "us-east-1b,us-east-1d");
}

/// A manifest with the one entry `one`, which has these further keys.
fn one_entry(project: &Project, keys: &str) {
    let entry = format!("{{name: one, resource_file: one.yaml, deploy_method: stack_set, {keys}}}");
    project.write("config/manifest.yaml", format!("region: us-east-1\nversion: 2021-03-15\nresources:\n  - {entry}\n"));
}
