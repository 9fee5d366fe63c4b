//! A local nested template is previewed and forecast with its parent.

use super::*;

const PARENT: &str = "\
Resources:
  Storage:
    Type: AWS::CloudFormation::Stack
    Properties:
      TemplateURL: parts/storage.yaml
      Parameters: {Name: first}
";
const CHILD: &str = "\
Parameters:
  Name: {Type: String}
Resources:
  Queue: {Type: AWS::SQS::Queue, Properties: {QueueName: !Ref Name}}
  Function: {Type: AWS::Lambda::Function, Properties: {Code: ../src, Role: 'arn:aws:iam::111111111111:role/run'}}
";

fn deployed() -> Project {
    let project = with_template(PARENT);
    project.write("parts/storage.yaml", CHILD);
    assert_eq!(uploads(&project.converge().shows("Storage/Queue")).len(), 4);
    project
}

#[test]
fn a_replacement_within_it_is_shown_and_refused_on_a_protected_set() {
    for (file, edited) in [
        ("parts/storage.yaml", CHILD.replace("!Ref Name", "other")),
        ("template.yaml", PARENT.replace("first", "second")),
    ] {
        let project = deployed();
        project.write(file, edited);
        project.run("plan").succeeds().prints("Storage/Queue").prints("replace").never_prints("Storage/Function");
        declare(&project, "protect: true", TARGETS);
        project.assert_refuses("apply --yes", &["Storage/Queue", "--allow-replace"]);
    }
}

#[test]
fn its_code_changes_it_and_its_parent_and_replaces_nothing() {
    let project = deployed();
    declare(&project, "protect: true", TARGETS);
    project.write("src/main.py", "two");
    let run = project.converge().shows("Storage/Function");
    assert_eq!((uploads(&run).len(), run.calls_of("UpdateStackSet").len()), (4, 1));
}

#[test]
fn what_will_fail_within_it_is_forecast() {
    let project = with_template(PARENT);
    let bucket = "  Bucket: {Type: AWS::S3::Bucket, Properties: {BucketName: !Sub 'logs-${Name}'}}\n";
    project.write("parts/storage.yaml", format!("{CHILD}{bucket}"));
    project.assert_warns("will_fail");
    project.run("plan").succeeds().prints("logs-first");
}

#[test]
fn a_fault_within_it_is_reported_at_its_own_place() {
    let project = with_template(PARENT);
    project.write("parts/storage.yaml", CHILD.replace("../src", "src"));
    project.assert_refuses("validate", &["parts/storage.yaml:5:", "parts/src"]);
}
