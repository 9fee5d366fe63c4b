//! `diff`, which needs neither a manifest nor AWS.

use serde_json::Value;

use crate::support::*;

const OLD: &str = "
Parameters:
  Name: {Type: String}
  Token: {Type: String, NoEcho: true}
Conditions:
  AtHome: !Equals [!Ref 'AWS::Region', us-east-1]
Resources:
  Logs:
    Type: AWS::S3::Bucket
    Condition: AtHome
    Properties: {BucketName: !Sub 'logs-${AWS::AccountId}'}
  Topic:
    Type: AWS::SNS::Topic
    Properties: {TopicName: !Ref Name, DisplayName: !Ref Token}
";

fn templates() -> Fleet {
    let fleet = Fleet::empty();
    fleet.write("old.yaml", OLD);
    fleet.write("new.yaml", &OLD.replace("logs-", "archive-"));
    fleet
}

fn changes(fleet: &Fleet, arguments: &str) -> Vec<Value> {
    let document = fleet.run(&format!("diff {arguments} --format json")).succeeds().json();
    assert_eq!(fleet.aws.call_count(), 0);
    document["resource_changes"].as_array().unwrap().clone()
}

#[test]
fn a_renamed_bucket_is_replaced_only_where_it_exists() {
    let fleet = templates();
    let [logs] = &changes(&fleet, &format!("old.yaml new.yaml --region {R1} --account {A}"))[..] else { panic!() };
    assert_eq!([&logs["logical_id"], &logs["action"], &logs["replacement"]], ["Logs", "modify", "yes"]);
    assert!(logs["properties"][0]["new"].as_str().unwrap().starts_with("archive-"));
    assert!(changes(&fleet, &format!("old.yaml new.yaml --region {R2}")).is_empty());
    fleet
        .run("diff old.yaml new.yaml --region us-east-1 --detailed-exitcode")
        .exits(2)
        .prints("replaces")
        .prints("Logs");
}

#[test]
fn a_parameter_with_no_value_is_the_same_on_both_sides() {
    let fleet = templates();
    fleet.run("diff old.yaml old.yaml --detailed-exitcode").succeeds().prints("No resource changes");
    assert!(changes(&fleet, "old.yaml old.yaml --parameter Name=a").is_empty());
    let [topic] = &changes(&fleet, "old.yaml old.yaml --old-parameter Name=a --new-parameter Name=b")[..] else {
        panic!()
    };
    assert_eq!([&topic["logical_id"], &topic["replacement"]], ["Topic", "yes"]);
}

#[test]
fn a_hidden_parameter_stays_hidden() {
    let line = "diff old.yaml old.yaml --verbose --old-parameter Token=hunter1 --new-parameter Token=hunter2";
    templates().run(line).succeeds().prints("Topic").never_shows("hunter");
}

#[test]
fn an_error_names_the_file_or_flag_at_fault() {
    let fleet = templates();
    fleet.write("broken.yaml", "Resources: [");
    fleet.write("cycle.yaml", "Resources:\n  A: {Type: 'AWS::SNS::Topic', Properties: {TopicName: !Ref A}}\n");
    fleet.run("diff old.yaml gone.yaml").fails().says("gone.yaml");
    fleet.run("diff broken.yaml new.yaml").fails().says("broken.yaml:1:");
    fleet.run("diff old.yaml cycle.yaml").fails().says("cycle.yaml:2:");
    fleet.run("diff old.yaml new.yaml --new-parameter name=a").fails().says("--new-parameter").says("Name, Token");
}
