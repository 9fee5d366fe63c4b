//! The binary against moto, an emulator that we did not write.
//!
//! Where moto departs from AWS we follow AWS, and the test works around it:
//!
//! | moto | AWS | So here |
//! |---|---|---|
//! | Makes up the ids of instance operations, and reports no LastOperationId | Keeps the caller's id | Every cell's overrides are read |
//! | Ignores the filters of ListStackInstances | Applies them | Nothing is needed |
//! | Forgets capabilities and managed execution | Reports them | The set declares neither |
//! | Gives a cell created with no overrides the set's parameters, in a shape of its own | Gives it none | Every cell has an override |
//! | Replaces the overrides of the cells that UpdateStackSet names | Keeps them | The template changes on every cell at once |
//! | Builds a stack from its overrides alone | Lays them over the set's parameters | The set has no parameters of its own |
//! | Generates names that SNS refuses | Generates valid ones | The topic is named |

use serde_json::{Value, json};
use stackfleet_testkit::{Moto, tool};

use crate::harness::*;

/// What boto3 sees: the template's edition, and each cell's level.
const READ: &str = "
import boto3, json, re
client = boto3.client('cloudformation')
body = client.describe_stack_set(StackSetName='app')['StackSet']['TemplateBody']
seen = {'edition': re.search(r'edition-(\\d)', body)[1]}
for instance in client.list_stack_instances(StackSetName='app')['Summaries']:
    one = client.describe_stack_instance(
        StackSetName='app', StackInstanceAccount=instance['Account'], StackInstanceRegion=instance['Region'])
    seen[instance['Account'] + ' ' + instance['Region']] = one['StackInstance']['ParameterOverrides'][0]['ParameterValue']
print(json.dumps(seen))
";

#[test]
fn a_set_lives_its_whole_life_on_moto() {
    let (moto, project) = (Moto::start(), Project::new());
    let edit_template = |edition| project.write("template.yaml", template(edition).replace("DisplayName", "TopicName"));
    edit_template(1);
    let run = |line| project.run_command(project.command(line).env("AWS_ENDPOINT_URL", moto.endpoint()));
    let apply = |targets: &[String]| -> Value {
        project.declare(targets, &["description: On moto", "tags: {owner: security}"]);
        let outcome = run("apply --yes --allow-delete --format json").succeeds().json();
        run("plan --detailed-exitcode").succeeds();
        let operations = outcome["stack_sets"][0]["operations"].as_array().unwrap();
        operations.iter().map(|operation| operation["api"].clone()).collect()
    };

    assert_eq!(apply(&[target_at_level(&[A, B], &[R1, R2], "one")]), json!(["CreateStackSet", "CreateStackInstances"]));
    assert_eq!(apply(&[target_at_level(&[A, B], &[R1, R2], "one")]), json!([]));
    let moved = [target_at_level(&[A], &[R1, R2], "two"), target_at_level(&[C], &[R1], "one")];
    assert_eq!(apply(&moved), json!(["DeleteStackInstances", "UpdateStackInstances", "CreateStackInstances"]));
    edit_template(2);
    assert_eq!(apply(&moved), json!(["UpdateStackSet"]));
    assert_eq!(
        project.run_command(moto.command(tool("python")).args(["-c", READ])).succeeds().json(),
        json!({"edition": "2", format!("{A} {R1}"): "two", format!("{A} {R2}"): "two", format!("{C} {R1}"): "one"})
    );

    run("status").succeeds().prints("two");
    run("destroy --yes --allow-delete").succeeds();
    assert_eq!(run("plan --format json").json()["stack_sets"][0]["action"], "create");
    assert_eq!(project.aws.call_count(), 0);
}
