//! Where the sets are live, the first plan is empty and later ones follow what was meant.

use stackfleet_testkit::sim::{AccountState, CellFailure};

use super::*;

const IN_PROD: &str = "deployment_targets: {organizational_units: [Prod]}";

fn value(project: &Project, set: &str, account: &str, key: &str) -> String {
    stack_parameter(&project.aws, &format!("{PREFIX}{set}"), &id(account), R1, key)
}

#[test]
fn each_helper_and_odd_value_imports_to_an_empty_plan_with_no_secret_written() {
    let project = landing_zone();
    deploy_the_configuration(&project);
    let run = project.import(IMPORT).writes_nothing().never_shows("hunter");
    assert!(run.calls_of("GetParameters").iter().all(|call| call.input["WithDecryption"] != true));
    insta::assert_snapshot!(format!("{}\n{}", run.stdout, run.stderr));
    assert!(!project.path("templates").exists());
    project.assert_converged();
}

#[test]
fn new_accounts_and_changed_files_and_parameters_are_followed() {
    let project = landing_zone();
    deploy_the_configuration(&project);
    project.import(IMPORT);

    project.join("f", "/Prod");
    project.join("g", "/Legacy");
    assert_eq!(project.converge().deployed(), ["create f r1", "create f r1", "create f r2"]);
    assert_eq!(value(&project, "odd", "f", "HiddenToken"), "hunter-token");

    project.put_ssm("/org/token", SsmType::SecureString, "hunter-next");
    project.converge();
    assert_eq!(value(&project, "odd", "a", "HiddenLate"), "hunter-next");

    project.put_ssm("/org/level", SsmType::String, "lax");
    project.put_ssm("/org/team", SsmType::String, "edge");
    project.write("config/parameters/filed.json", PARAMETER_FILE.replace("as filed", "edited"));
    project.converge();
    assert_eq!(["Level", "Teams"].map(|key| value(&project, "odd", "a", key)), ["lax", "first,edge"]);
    assert_eq!(["Plain", "HiddenPassword"].map(|key| value(&project, "filed", "c", key)), ["edited", "hunter-made"]);

    project.write("config/hub.yaml", template_with(&[]).replace("in-", "at-"));
    project.converge();
    assert_eq!(value(&project, "odd", "b", "Hub"), format!("at-{}", id("d")));
}

#[test]
fn the_first_version_imports_too() {
    let project = landing_zone();
    deploy(&project, "one", &[("Level", "strict, very")], "a b e", &[R2]);
    project.write("config/one.json", r#"[{"ParameterKey": "Level", "ParameterValue": "$[alfred_ssm_/org/level]"}]"#);
    project.write(
        "config/manifest.yaml",
        "region: us-east-1\nversion: 2020-01-01\norganization_policies: [{name: guard, policy_file: p.json}]\n\
         cloudformation_resources:\n  - {name: one, template_file: one.yaml, parameter_file: one.json, \
         deploy_method: stack_set, deploy_to_ou: [Prod], deploy_to_account: [e, c], regions: [eu-west-1], \
         ssm_parameters: [{name: /org/one, value: '$[output_Home]'}]}\n",
    );
    let run = project.import(IMPORT).prints("{ssm: /org/level}").prints("nested: false").never_prints("hold");
    run.says("guard").says("/org/one").says("account c is left out");
}

#[test]
fn each_difference_from_the_live_set_is_named_and_changes_nothing() {
    let project = landing_zone();
    let values = [("Edited", "old"), ("Moved", "old"), ("Dropped", "old"), ("Exposed", "hunter-token")];
    deploy(&project, "one", &values, "a d", &[R1]);
    deploy(&project, "forgotten", &[], "a", &[R1]);
    project.aws.set_overrides(&format!("{PREFIX}one"), &id("a"), R1, &[("Edited", "by hand")]).unwrap();
    project.write("config/one.yaml", project.read("config/one.yaml").replace("in-", "at-"));
    let parameters = "[{parameter_key: Edited, parameter_value: new}, {parameter_key: Stray, parameter_value: x}, \
                      {parameter_key: Moved, parameter_value: '$[alfred_ssm_/org/team]'}, \
                      {parameter_key: Exposed, parameter_value: '$[alfred_ssm_/org/token]'}]";
    one_entry(&project, &format!("{IN_PROD}, parameters: {parameters}"));

    let mut run = project.import(IMPORT).never_shows("hunter");
    for words in [
        "CustomControlTower-forgotten",
        "config/one.yaml differs from the live template",
        "parameter Edited: its entry has another value",
        "parameter Moved: the SSM parameter /org/team has another value",
        "parameter Dropped: its entry gives no value",
        "parameter Exposed: /org/token is a SecureString",
        "parameter Stray is left out",
        "that its entry does not name",
        "that CfCT has not created",
        "with overrides",
    ] {
        run = run.says(words);
    }
}

#[test]
fn failed_instances_and_suspended_accounts_leave_the_plan_empty() {
    let project = landing_zone();
    project.join("f", "/Prod");
    project.aws.fail_cells(CellFailure::new("quota").account(&id("f")).once());
    deploy(&project, "one", &[], "a b f", &[R1]);
    project.aws.set_account_state(&id("b"), AccountState::Suspended).unwrap();
    one_entry(&project, IN_PROD);
    project.import(IMPORT).says("on hold").prints("left failed or outdated by CfCT");
}

#[test]
fn a_file_beside_inline_values_cancels_both() {
    let project = landing_zone();
    deploy(&project, "one", &[], "a b", &[R1]);
    one_entry(
        &project,
        &format!("{IN_PROD}, parameter_file: a.json, parameters: [{{parameter_key: A, parameter_value: b}}]"),
    );
    project.import(IMPORT).says("uses neither").never_prints("parameter");
}

#[test]
fn files_in_s3_are_read_from_there() {
    let project = landing_zone();
    deploy(&project, "one", &[("Level", "filed")], "a b", &[R1]);
    project.aws.put_object("shared", "one.yaml", project.read("config/one.yaml"));
    project.aws.put_object("shared", "one.json", r#"[{"ParameterKey": "Level", "ParameterValue": "filed"}]"#);
    one_entry(&project, &format!("{IN_PROD}, parameter_file: 's3://shared/one.json'"));
    project.write(
        "config/manifest.yaml",
        project.read("config/manifest.yaml").replace("one.yaml", "'s3://shared/one.yaml'"),
    );
    project.import(IMPORT).prints("template_url").prints("Level: filed").says("later edits of it are not followed");
}

#[test]
fn a_template_too_large_to_send_inline_needs_no_bucket_until_it_changes() {
    let project = landing_zone();
    deploy(&project, "one", &[], "a b", &[R1]);
    let large = format!("{}# {}\n", template_with(&[]), "x".repeat(60_000));
    let url = project.aws.put_object("artifacts", "one.yaml", &large);
    project.aws.call("UpdateStackSet", json!({"StackSetName": format!("{PREFIX}one"), "TemplateURL": url})).unwrap();
    project.write("config/one.yaml", &large);
    one_entry(&project, IN_PROD);
    project.import(IMPORT).says("admin.template_bucket");
    project.write("config/one.yaml", large.replace("in-", "at-"));
    project.assert_refuses("apply --yes", &["admin.template_bucket"]);
}
