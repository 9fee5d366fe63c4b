//! Bad input gets an error that names the place and the fix, exit 1, and no write.

use crate::harness::*;

const GOOD: &str = "version: 1
stack_sets:
  app:
    template: template.yaml
    targets:
      - accounts: ['300000000001']
        regions: [us-east-1]
";

#[track_caller]
fn assert_refused(project: &Project, words: &[&str]) {
    for command in ["validate", "plan", "apply --yes"] {
        let run = words.iter().fold(project.run(command).fails().says("hint:"), |run, word| run.says(word));
        assert_eq!(run.stdout, "");
    }
    assert_eq!(project.aws.call_count(), 0);
}

#[track_caller]
fn assert_manifest_refused(manifest: &str, words: &[&str]) {
    let project = Project::new();
    project.write_manifest(manifest);
    assert_refused(&project, words);
}

#[track_caller]
fn assert_template_refused(template: &str, words: &[&str]) {
    let project = Project::new();
    project.write_manifest(GOOD);
    project.write("template.yaml", template);
    assert_refused(&project, words);
}

#[test]
fn broken_yaml() {
    assert_manifest_refused(&GOOD.replace("[us-east-1]", "[us-east-1"), &["stackfleet.yaml:", "YAML"]);
    assert_template_refused("Resources:\n\tTopic: {}\n", &["template.yaml:2:", "tabs"]);
}

#[test]
fn an_unknown_key() {
    assert_manifest_refused(&GOOD.replace("regions", "regoins"), &["stackfleet.yaml:7:9", "regoins", "regions"]);
}

#[test]
fn a_duplicate_set() {
    assert_manifest_refused(&format!("{GOOD}{}", set("app", &[], &[])), &["stackfleet.yaml:8:3", "app", "line 3"]);
}

#[test]
fn a_malformed_account_or_region() {
    assert_manifest_refused(&GOOD.replace(A, "30000000001"), &["stackfleet.yaml:6:20", "11 digits"]);
    assert_manifest_refused(&GOOD.replace(R1, "us-east1"), &["stackfleet.yaml:7:19", "us-east1"]);
}

#[test]
fn a_missing_or_unknown_parameter() {
    assert_template_refused(&template(1).replace(", Default: basic", ""), &["stackfleet.yaml:", "Level", "parameters"]);
    assert_manifest_refused(&format!("{GOOD}    parameters: {{level: x}}\n"), &["stackfleet.yaml:8:", "Level"]);
}

#[test]
fn a_missing_capability() {
    let role = "Resources:\n  Role: {Type: 'AWS::IAM::Role', Properties: {RoleName: audit}}\n";
    assert_template_refused(role, &["stackfleet.yaml:", "CAPABILITY_NAMED_IAM"]);
}

#[test]
fn a_missing_manifest_or_template() {
    assert_refused(&Project::new(), &["stackfleet.yaml", "stackfleet init"]);
    assert_manifest_refused(&GOOD.replace("template.yaml", "gone.yaml"), &["stackfleet.yaml:4:", "gone.yaml"]);
}

#[test]
fn no_credentials() {
    let project = Project::new();
    project.write_manifest(GOOD);
    let mut command = project.command("apply --yes");
    command.env_remove("AWS_ACCESS_KEY_ID").env_remove("AWS_SECRET_ACCESS_KEY");
    project.run_command(&mut command).fails().says("credentials").says("hint:");
    assert_eq!(project.aws.call_count(), 0);
}

#[test]
fn no_region() {
    let project = Project::new();
    project.write_manifest(GOOD);
    let without_region =
        |line| project.run_command(project.command(line).env_remove("AWS_REGION").env_remove("AWS_DEFAULT_REGION"));
    without_region("plan").fails().says("region").says("hint:");
    assert_eq!(without_region("plan --admin-region eu-west-1 --format json").json()["admin"]["region"], R2);
}

#[test]
fn the_wrong_admin_account() {
    let project = Project::deployed(&[target(&[A], &[R1])], &[]);
    project.edit_template(2);
    project.write_manifest(&format!("{GOOD}admin: {{account: '999999999999'}}\n"));
    for command in ["plan", "apply --yes", "destroy --yes --allow-delete", "status", "drift", "outputs app", "stop app"]
    {
        project.run(command).fails().says("999999999999").says("111111111111").says("hint:");
    }
    project.assert_no_write();
}

#[test]
fn a_set_that_is_not_declared() {
    let project = Project::new();
    project.write_manifest(GOOD);
    for command in ["validate ap", "plan ap", "apply --yes ap", "destroy --yes ap", "status ap", "drift ap"] {
        project.run(command).fails().says("ap").says("app").says("hint:");
    }
    project.assert_no_write();
}

#[test]
fn a_malformed_flag() {
    let project = Project::new();
    project.write_manifest(GOOD);
    for (flag, word) in [
        ("--accounts 12345", "5 digits"),
        ("--accounts=", "account id"),
        ("--regions europe", "not a region"),
        ("--regions=", "not a region"),
        ("--timeout 90", "90"),
        ("--max-concurrent 0", "1 or more"),
        ("--max-deletes many", "--max-deletes"),
        ("--var level", "NAME=VALUE"),
        ("--var-file gone.yaml", "gone.yaml"),
        ("--region eu-west-1", "--regions"),
    ] {
        project.run(&format!("apply --yes {flag}")).fails().says(word);
    }
    assert_eq!(project.aws.call_count(), 0);
}

#[test]
fn out_overwrites_only_a_saved_plan_or_an_empty_file() {
    let project = Project::new();
    project.write_manifest(GOOD);
    project.write("other.json", r#"{"format_version": 1}"#);
    for file in ["template.yaml", "other.json"] {
        let before = project.read(file);
        project.run(&format!("plan --out {file}")).fails().says(file).says("not a saved plan");
        assert_eq!(project.read(file), before);
    }
    assert_eq!(project.aws.call_count(), 0);
    project.write("plan.json", "");
    for file in ["plan.json", "plan.json", "/dev/null"] {
        project.run(&format!("plan --out {file}")).succeeds();
    }
}

#[test]
fn a_file_in_place_of_a_set_points_to_the_plan_flag() {
    let project = Project::new();
    project.write_manifest(GOOD);
    project.write("app", "a file that shares a set's name");
    project.run("plan app --out p.json").succeeds();
    project.run("apply -y p.json").fails().says("apply --plan p.json");
    project.assert_no_write();
}

#[test]
fn a_plan_warns_of_a_skipped_line_of_an_account_list() {
    let project = Project::new();
    project.write_manifest(&GOOD.replace("accounts: ['300000000001']", "accounts_file: list.txt"));
    project.write("list.txt", "Data Export\n300000000001\n");
    project.run("plan").succeeds().prints("list.txt:1").prints("Data Export");
}
