//! Files that CloudFormation, or we, could read otherwise than their author does.

use crate::harness::*;

fn manifest(keys: &str) -> String {
    let target = format!("{{accounts: ['{}'], regions: [us-east-1]}}", account(1));
    format!(
        "version: 1\nvars: {{stage: prod}}\nstack_sets:\n  app: {{template: t.yaml, targets: [{target}], {keys}}}\n"
    )
}

fn queue(properties: &str) -> String {
    format!("Resources:\n  Queue:\n    Type: AWS::SQS::Queue\n    Properties: {{{properties}}}\n")
}

#[test]
fn quoting_an_octal_id_is_a_change_that_protect_sees() {
    let aws = organization();
    let project = Project::with_manifest(&aws, &manifest("protect: true"));
    project.write("t.yaml", queue("QueueName: 012345670123, DelaySeconds: 5"));
    project.run("validate").succeeds().says("t.yaml:4:29").says("1402433619");
    assert_eq!(project.warnings().iter().filter(|code| *code == "bare_value_altered").count(), 1);
    project.apply_and_settle("");
    project.write("t.yaml", queue("QueueName: 012345670123, DelaySeconds: '5'"));
    project.assert_settled("");

    project.write("t.yaml", queue("QueueName: '012345670123', DelaySeconds: 5"));
    project.assert_refuses("apply --yes", &["protect", "Queue"]);
    project.write_manifest(&manifest(""));
    assert_eq!(project.apply_and_settle("").actions(), ["UpdateStackSet"]);
}

#[test]
fn a_repeated_key_and_a_bare_dash_are_deployed_and_imported() {
    let aws = organization();
    let project = Project::with_manifest(&aws, &manifest(""));
    project.write("t.yaml", queue("QueueName: first, QueueName: !Join [-, [a, b]]"));
    project.assert_warns("repeated_key");
    project.apply_and_settle("");
    project.write("plain.yaml", queue("QueueName: a-b"));
    project.run("diff t.yaml plain.yaml --detailed-exitcode").succeeds().says("takes the last");
    project.import("app");
}

#[test]
fn a_garbled_copy_of_the_template_replaces_nothing() {
    let aws = organization();
    let project = Project::with_manifest(&aws, &manifest("protect: true"));
    project.write("t.yaml", queue("QueueName: 'Z?rich'"));
    project.apply_and_settle("");
    project.write("t.yaml", queue("QueueName: 'Zürich'") + "  Topic: {Type: AWS::SNS::Topic}\n");
    project.run("plan").succeeds().prints("Topic").never_shows("replace");
}

#[test]
fn each_file_that_is_not_unicode_is_named() {
    let aws = organization();
    let project = Project::on(&aws);
    let in_latin1 = |text: String| [text.as_bytes(), b"\n# Soci\xe9t\xe9 G\xe9n\xe9rale\n"].concat();
    let listed = manifest("").replace(&format!("accounts: ['{}']", account(1)), "accounts_file: list.txt");
    project.write("stackfleet.yaml", in_latin1(listed));
    project.write("t.yaml", in_latin1(queue("")));
    project.write("list.txt", in_latin1(account(1)));
    project.write("vars.yaml", in_latin1("stage: test".to_owned()));
    let plan = project.plan("--var-file vars.yaml");
    let warnings = plan["warnings"].as_array().unwrap().iter().filter(|each| each["code"] == "file_not_unicode");
    let warnings: String = warnings.map(ToString::to_string).collect();
    for word in ["stackfleet.yaml", "t.yaml: ", "list.txt", "vars.yaml", "windows-1252"] {
        assert_contains(&warnings, word);
    }
}

#[test]
fn a_misspelt_reference_is_warned_of_and_another_reader_s_is_not() {
    let aws = organization();
    let project = Project::on(&aws);
    project.write("t.yaml", queue(""));
    for (typed, meant) in [
        ("vars.stage", "var.stage"),
        ("var:stge", "var.stage"),
        (" var.stage ", "var.stage"),
        ("stage", "var.stage"),
        ("account.email", "account."),
        ("acount.id", "account.id"),
        ("account_id", "account.id"),
        ("org.management", "org.management_account"),
        ("partiton", "partition"),
    ] {
        project.write_manifest(&manifest(&format!("description: '${{{typed}}}'")));
        project.run("validate").succeeds().says("stackfleet.yaml:4:").says(&format!("`${{{meant}"));
    }
    project.assert_warns("unknown_reference");
    let others = "${AWS::Region} ${aws:username} ${Bucket.Arn} ${AccountId} ${HOME} ${x:-y} ${!Literal} $${vars.stage}";
    project.write_manifest(&manifest(&format!("description: '{others}'")));
    project.run("validate").succeeds().never_says("warning");
}
