//! `diff`, which needs neither a manifest nor AWS.

use serde_json::Value;

use crate::harness::*;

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

fn templates() -> Project {
    let project = Project::empty();
    project.write("old.yaml", OLD);
    project.write("new.yaml", OLD.replace("logs-", "archive-"));
    project
}

fn changes(project: &Project, arguments: &str) -> Vec<Value> {
    let document = project.run(&format!("diff {arguments} --format json")).succeeds().json();
    assert_eq!(project.aws.call_count(), 0);
    document["resource_changes"].as_array().unwrap().clone()
}

#[test]
fn a_renamed_bucket_is_replaced_only_where_it_exists() {
    let project = templates();
    let [logs] = &changes(&project, &format!("old.yaml new.yaml --region {R1} --account {A}"))[..] else { panic!() };
    assert_eq!([&logs["logical_id"], &logs["action"], &logs["replacement"]], ["Logs", "modify", "yes"]);
    assert!(logs["properties"][0]["new"].as_str().unwrap().starts_with("archive-"));
    assert!(changes(&project, &format!("old.yaml new.yaml --region {R2}")).is_empty());
    project
        .run("diff old.yaml new.yaml --region us-east-1 --detailed-exitcode")
        .exits(2)
        .prints("replaces")
        .prints("Logs");
}

#[test]
fn a_parameter_with_no_value_is_the_same_on_both_sides() {
    let project = templates();
    project.run("diff old.yaml old.yaml --detailed-exitcode").succeeds().prints("No resource changes");
    assert!(changes(&project, "old.yaml old.yaml --parameter Name=a").is_empty());
    let [topic] = &changes(&project, "old.yaml old.yaml --old-parameter Name=a --new-parameter Name=b")[..] else {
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
    let project = templates();
    project.write("broken.yaml", "Resources: [");
    project.write("cycle.yaml", "Resources:\n  A: {Type: 'AWS::SNS::Topic', Properties: {TopicName: !Ref A}}\n");
    project.run("diff old.yaml gone.yaml").fails().says("gone.yaml");
    project.run("diff broken.yaml new.yaml").fails().says("broken.yaml:1:");
    project.run("diff old.yaml cycle.yaml").fails().says("cycle.yaml:2:");
    project.run("diff old.yaml new.yaml --new-parameter name=a").fails().says("--new-parameter").says("Name, Token");
}
