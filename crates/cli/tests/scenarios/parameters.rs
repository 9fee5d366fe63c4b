//! Overrides and hidden values.

use crate::fleet::*;

const SECRET: &str = "correct-horse-battery";

fn fleet_with_secret() -> Fleet {
    let mut fleet = Fleet::new(&[("/X", "a b")]);
    let parameters = "Parameters:\n  Token: {Type: String, NoEcho: true, Default: none}\n";
    fleet.write("template.yaml", &TEMPLATE.replace("Parameters:\n", parameters).replace("first", "${Token}"));
    fleet.environment.insert("TOKEN", SECRET.into());
    fleet
}

#[test]
fn a_parameter_given_only_as_an_override_is_an_offline_error_with_the_fix() {
    let fleet = Fleet::new(&[("/X", "a")]);
    fleet.write("template.yaml", &TEMPLATE.replace(", Default: basic", ""));
    fleet.declare(SELF_MANAGED, "{accounts: [@a], regions: [r1], overrides: {Level: strict}}");
    assert_eq!(fleet.run("validate").fails().says("Level").says("hint: ").says("parameters").calls, []);
}

#[test]
fn changing_one_targets_override_updates_that_target_alone() {
    let fleet = Fleet::new(&[("/X", "a b")]);
    let declare = |level: &str| {
        let first = "{accounts: [@a], regions: [r1], overrides: {Level: 1}}";
        fleet.declare(
            SELF_MANAGED,
            &format!("{first}, {{accounts: [@b], regions: [r1], overrides: {{Level: {level}}}}}"),
        );
    };
    declare("2");
    fleet.converge();
    declare("3");
    let run = fleet.converge();
    assert_eq!(run.actions(), ["UpdateStackInstances"]);
    assert_eq!(run.deployed, ["update b r1"]);
    assert_eq!([fleet.deployed_value("a", "Level"), fleet.deployed_value("b", "Level")], ["1", "3"]);
}

#[test]
fn a_hidden_value_is_no_change_until_it_is_resent() {
    let as_parameter = ("parameters: {Token: {env: TOKEN}}", "{accounts: [@a], regions: [r1]}");
    let as_override = (SELF_MANAGED, "{accounts: [@a], regions: [r1], overrides: {Token: {env: TOKEN}}}");
    for (keys, target) in [as_parameter, as_override] {
        let mut fleet = fleet_with_secret();
        fleet.declare(keys, target);
        fleet.converge();
        assert_eq!(fleet.deployed_value("a", "Token"), SECRET);

        fleet.environment.remove("TOKEN");
        fleet.assert_settled("").says("Token").says("not compared");

        fleet.environment.insert("TOKEN", "rotated".into());
        let run = fleet.converge_with("--resend-hidden");
        assert_eq!((run.writes().len(), &run.deployed[..]), (1, &["update a r1".to_owned()][..]));
        assert_eq!(fleet.deployed_value("a", "Token"), "rotated");
    }
}

#[test]
fn a_hidden_value_is_in_no_view_and_no_saved_plan() {
    let fleet = fleet_with_secret();
    let literal = "typed-into-the-manifest";
    let targets = format!(
        "{{accounts: [@a], regions: [r1], overrides: {{Token: {{env: TOKEN}}}}}}, \
         {{accounts: [@b], regions: [r1], overrides: {{Token: {literal}}}}}"
    );
    let assert_silent = |command: &str| drop(fleet.run(command).succeeds().never_says(SECRET).never_says(literal));
    let assert_plans_silent = || {
        for format in ["text --verbose", "json", "markdown", "html"] {
            assert_silent(&format!("plan --out saved.json --format {format}"));
        }
        assert!(!fleet.read("saved.json").contains(SECRET) && !fleet.read("saved.json").contains(literal));
    };
    fleet.declare(SELF_MANAGED, "{accounts: [@a], regions: [r1]}");
    fleet.converge();
    fleet.declare(SELF_MANAGED, &targets);
    assert_plans_silent();
    assert_silent("apply --yes --verbose");
    assert_eq!([fleet.deployed_value("a", "Token"), fleet.deployed_value("b", "Token")], [SECRET, literal]);
    for format in ["text --verbose", "json", "html"] {
        assert_silent(&format!("status --format {format}"));
    }
    fleet.write("template.yaml", &fleet.read("template.yaml").replace("${Token}-", "${Token}+"));
    assert_plans_silent();
}

#[test]
fn an_unquoted_boolean_default_comes_back_as_cloudformation_reads_it() {
    let fleet = Fleet::new(&[("/X", "a")]);
    fleet.write("template.yaml", &TEMPLATE.replace("basic", "Yes"));
    for (keys, deployed) in [(SELF_MANAGED, "true"), ("parameters: {Level: other}", "other"), (SELF_MANAGED, "true")] {
        fleet.declare(keys, "{accounts: [@a], regions: [r1]}");
        fleet.converge();
        assert_eq!(fleet.deployed_value("a", "Level"), deployed);
    }
}
