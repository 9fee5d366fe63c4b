//! Overrides and hidden values.

use crate::harness::*;

const SECRET: &str = "correct-horse-battery";

fn fleet_with_secret() -> Project {
    let mut project = Project::with_tree(&[("/X", "a b")]);
    let parameters = "Parameters:\n  Token: {Type: String, NoEcho: true, Default: none}\n";
    project.write("template.yaml", template(1).replace("Parameters:\n", parameters).replace("edition-1", "${Token}"));
    project.environment.insert("TOKEN", SECRET.into());
    project
}

#[test]
fn a_parameter_given_only_as_an_override_is_an_offline_error_with_the_fix() {
    let project = Project::with_tree(&[("/X", "a")]);
    project.write("template.yaml", template(1).replace(", Default: basic", ""));
    project.declare_short(SELF_MANAGED, "{accounts: [@a], regions: [r1], overrides: {Level: strict}}");
    assert_eq!(project.run("validate").fails().shows("Level").shows("hint: ").shows("parameters").calls, []);
}

#[test]
fn changing_one_targets_override_updates_that_target_alone() {
    let project = Project::with_tree(&[("/X", "a b")]);
    let declare = |level: &str| {
        let first = "{accounts: [@a], regions: [r1], overrides: {Level: 1}}";
        project.declare_short(
            SELF_MANAGED,
            &format!("{first}, {{accounts: [@b], regions: [r1], overrides: {{Level: {level}}}}}"),
        );
    };
    declare("2");
    project.converge();
    declare("3");
    let run = project.converge();
    assert_eq!(run.actions(), ["UpdateStackInstances"]);
    assert_eq!(run.deployed(), ["update b r1"]);
    assert_eq!([project.deployed_value("a", "Level"), project.deployed_value("b", "Level")], ["1", "3"]);
}

#[test]
fn a_hidden_value_is_no_change_until_it_is_resent() {
    let as_parameter = ("parameters: {Token: {env: TOKEN}}", "{accounts: [@a], regions: [r1]}");
    let as_override = (SELF_MANAGED, "{accounts: [@a], regions: [r1], overrides: {Token: {env: TOKEN}}}");
    for (keys, target) in [as_parameter, as_override] {
        let mut project = fleet_with_secret();
        project.declare_short(keys, target);
        project.converge();
        assert_eq!(project.deployed_value("a", "Token"), SECRET);

        project.environment.remove("TOKEN");
        project.assert_settled("").shows("Token").shows("not compared");

        project.environment.insert("TOKEN", "rotated".into());
        let run = project.converge_with("--resend-hidden");
        assert_eq!((run.writes().len(), &run.deployed()[..]), (1, &["update a r1".to_owned()][..]));
        assert_eq!(project.deployed_value("a", "Token"), "rotated");
    }
}

#[test]
fn a_hidden_value_is_in_no_view_and_no_saved_plan() {
    let project = fleet_with_secret();
    let literal = "typed-into-the-manifest";
    let targets = format!(
        "{{accounts: [@a], regions: [r1], overrides: {{Token: {{env: TOKEN}}}}}}, \
         {{accounts: [@b], regions: [r1], overrides: {{Token: {literal}}}}}"
    );
    let assert_silent = |command: &str| drop(project.run(command).succeeds().never_shows(SECRET).never_shows(literal));
    let assert_plans_silent = || {
        for format in ["text --verbose", "json", "markdown", "html"] {
            assert_silent(&format!("plan --out saved.json --format {format}"));
        }
        assert!(!project.read("saved.json").contains(SECRET) && !project.read("saved.json").contains(literal));
    };
    project.declare_short(SELF_MANAGED, "{accounts: [@a], regions: [r1]}");
    project.converge();
    project.declare_short(SELF_MANAGED, &targets);
    assert_plans_silent();
    assert_silent("apply --yes --verbose");
    assert_eq!([project.deployed_value("a", "Token"), project.deployed_value("b", "Token")], [SECRET, literal]);
    for format in ["text --verbose", "json", "html"] {
        assert_silent(&format!("status --format {format}"));
    }
    project.write("template.yaml", project.read("template.yaml").replace("${Token}-", "${Token}+"));
    assert_plans_silent();
}

#[test]
fn an_unquoted_boolean_default_comes_back_as_cloudformation_reads_it() {
    let project = Project::with_tree(&[("/X", "a")]);
    project.write("template.yaml", template(1).replace("basic", "Yes"));
    for (keys, deployed) in [(SELF_MANAGED, "true"), ("parameters: {Level: other}", "other"), (SELF_MANAGED, "true")] {
        project.declare_short(keys, "{accounts: [@a], regions: [r1]}");
        project.converge();
        assert_eq!(project.deployed_value("a", "Level"), deployed);
    }
}
