//! `status` and `drift` only look, so a value that cannot be had does not stop them.

use crate::harness::*;

/// Both commands still tell of `app`'s instance in `a`, and an apply is still refused.
#[track_caller]
fn assert_only_looking_works(project: &Project, cause: &str) {
    let status = project.run("status app --format json").succeeds().writes_nothing().prints(cause);
    assert!(status.warnings().contains(&"value_not_compared".into()), "{:?}", status.warnings());
    let json = status.json();
    let app = json["stack_sets"].as_array().unwrap().iter().find(|set| set["name"] == SET).unwrap();
    assert_eq!(app["cells"][0]["status"], "CURRENT");
    project.run("status").succeeds().shows(cause);
    project.run("status --format html").succeeds();

    project.aws.mark_drifted(SET, &id("a"), R1).unwrap();
    project.run("drift --detailed-exitcode").exits(2);
    assert_eq!(project.apply().fails().shows(cause).deployed(), NOTHING);
    assert_eq!(project.deployed_value("a", "Level"), "strict");
}

#[test]
fn a_variable_that_is_unset() {
    for (keys, overrides) in
        [("parameters: {Level: {env: APP_LEVEL}}", "{}"), (SELF_MANAGED, "{Level: {env: APP_LEVEL}}")]
    {
        let mut project = Project::with_tree(&[("/X", "a")]);
        project.declare_short(keys, &format!("{{accounts: [@a], regions: [r1], overrides: {overrides}}}"));
        project.environment.insert("APP_LEVEL", "strict".into());
        project.converge();
        project.environment.clear();
        project.run("outputs app").succeeds().prints("strict");
        assert_only_looking_works(&project, "APP_LEVEL");
    }
}

#[test]
fn an_account_tag_that_is_missing() {
    let project = Project::with_tree(&[("/X", "a")]);
    project.aws.tag_account(&id("a"), "audit-level", "strict").unwrap();
    project
        .declare_short(SELF_MANAGED, "{accounts: [@a], regions: [r1], overrides: {Level: {account_tag: audit-level}}}");
    project.converge();
    project.aws.untag_account(&id("a"), "audit-level").unwrap();
    assert_only_looking_works(&project, "audit-level");
}

#[test]
fn an_output_that_cannot_be_read() {
    let project = Project::with_tree(&[("/X", "a b")]);
    project.write_short(
        "stackfleet.yaml",
        "admin: {read_role: Reader}
stack_sets:
  source: {template: template.yaml, parameters: {Level: strict}, targets: [{accounts: [@b], regions: [r1]}]}
  app:
    template: template.yaml
    parameters: {Level: {output: {stack_set: source, account: @b, region: r1, key: Level}}}
    targets: [{accounts: [@a], regions: [r1]}]",
    );
    project.converge();
    project.aws.remove_role(&id("b"), "Reader").unwrap();
    assert_only_looking_works(&project, "Reader");
}
