//! A declared `version` promises that AWS holds that value. Where that cannot be shown, the value is sent, once.

use serde_json::json;
use stackfleet_testkit::sim::{Behaviour, Failure};

use crate::harness::*;

#[derive(Clone, Copy, Debug)]
enum Usage {
    Parameter,
    Override,
}

struct Fleet {
    project: Project,
    usage: Usage,
}

fn project(last_operation_moves_on_no_op: bool) -> Project {
    let project = Project::with_tree(&[("/X", "a b")]);
    project.aws.set_behaviour(Behaviour { last_operation_moves_on_no_op, ..Behaviour::default() });
    project.write("template.yaml", TOKEN_TEMPLATE);
    project
}

/// Whether or not a deployment that changes nothing shows as an instance's last operation.
fn for_each(usages: &[Usage], test: impl Fn(&mut Fleet)) {
    for (&usage, moves) in usages.iter().flat_map(|usage| [(usage, true), (usage, false)]) {
        println!("=== {usage:?}, last_operation_moves_on_no_op: {moves}");
        test(&mut Fleet { project: project(moves), usage });
    }
}

const BOTH: [Usage; 2] = [Usage::Parameter, Usage::Override];

impl Fleet {
    /// `variable` alone is set.
    fn declare(&mut self, variable: &'static str, version: Option<u32>, value: &str) {
        self.project.environment = [(variable, value.to_owned())].into();
        let version = version.map(|version| format!(", version: {version}")).unwrap_or_default();
        let values = format!("{{Token: {{env: {variable}{version}}}}}");
        let (parameters, overrides) = match self.usage {
            Usage::Parameter => (&*values, "{}"),
            Usage::Override => ("{}", &*values),
        };
        let target = format!("{{accounts: [@a, @b], regions: [r1], overrides: {overrides}}}");
        self.project.declare_short(&format!("parameters: {parameters}"), &target);
    }

    #[track_caller]
    fn deploy(&mut self, variable: &'static str, version: Option<u32>, value: &str) {
        self.declare(variable, version, value);
        self.project.apply_and_settle("");
        self.assert_holds(value);
        self.project.forget_cache();
        self.project.assert_converged();
    }

    #[track_caller]
    fn assert_holds(&self, value: &str) {
        assert_eq!(["a", "b"].map(|account| self.project.deployed_value(account, "Token")), [value; 2]);
    }
}

#[test]
fn after_a_run_that_was_cut_off_before_its_first_operation() {
    for_each(&BOTH, |fleet| {
        fleet.declare("TOKEN", Some(1), "first");
        fleet.project.aws.fail_every_call("CreateStackInstances", Failure::error("AccessDenied", "not now"));
        fleet.project.apply().fails();
        fleet.project.aws.clear_faults();
        fleet.deploy("TOKEN", Some(2), "second");
    });
}

#[test]
fn in_a_set_that_was_created_with_no_targets() {
    for_each(&[Usage::Parameter], |fleet| {
        for (version, value) in [(1, "first"), (2, "second")] {
            fleet.project.environment.insert("TOKEN", value.into());
            fleet.project.declare_short(&format!("parameters: {{Token: {{env: TOKEN, version: {version}}}}}"), "");
            fleet.project.apply_and_settle("");
            assert_eq!(fleet.project.app().parameters["Token"], value);
        }
        fleet.deploy("TOKEN", Some(3), "third");
    });
}

#[test]
fn after_someones_drift_detection() {
    for_each(&BOTH, |fleet| {
        fleet.deploy("TOKEN", Some(1), "first");
        fleet.project.aws.call("DetectStackSetDrift", json!({"StackSetName": SET})).unwrap();
        fleet.deploy("TOKEN", Some(2), "second");
        fleet.project.aws.call("DetectStackSetDrift", json!({"StackSetName": SET})).unwrap();
        fleet.deploy("TOKEN", Some(2), "second");
    });
}

#[test]
fn our_own_drift_detection_neither_hides_a_raised_version_nor_costs_a_deployment() {
    for_each(&BOTH, |fleet| {
        fleet.deploy("TOKEN", Some(1), "first");
        fleet.project.run("drift").succeeds();
        fleet.project.assert_settled("");
        fleet.declare("TOKEN", Some(2), "second");
        fleet.project.run("drift").succeeds();
        fleet.deploy("TOKEN", Some(2), "second");
    });
}

#[test]
fn when_the_variable_is_renamed_and_renamed_back() {
    for_each(&BOTH, |fleet| {
        fleet.deploy("TOKEN", Some(1), "first");
        fleet.deploy("RENAMED", Some(2), "second");
        fleet.deploy("TOKEN", Some(1), "first");
        fleet.deploy("RENAMED", Some(1), "third");
    });
}

#[test]
fn when_a_value_gets_its_first_version() {
    for_each(&BOTH, |fleet| {
        fleet.deploy("TOKEN", None, "first");
        fleet.deploy("TOKEN", Some(1), "second");
    });
}

#[test]
fn when_sending_it_changes_no_stack() {
    for_each(&BOTH, |fleet| {
        fleet.deploy("TOKEN", None, "same");
        fleet.deploy("TOKEN", Some(1), "same");
        fleet.deploy("TOKEN", Some(2), "same");
        fleet.deploy("RENAMED", Some(2), "same");
    });
}

#[test]
fn after_another_tool_has_replaced_it() {
    for_each(&BOTH, |fleet| {
        fleet.deploy("TOKEN", Some(1), "ours");
        let theirs = json!({"StackSetName": SET, "UsePreviousTemplate": true,
            "Parameters": [{"ParameterKey": "Token", "ParameterValue": "theirs"}]});
        match fleet.usage {
            Usage::Parameter => drop(fleet.project.aws.call("UpdateStackSet", theirs).unwrap()),
            Usage::Override => {
                drop(fleet.project.aws.set_overrides(SET, &id("b"), R1, &[("Token", "theirs")]).unwrap())
            }
        }
        assert_eq!(fleet.project.deployed_value("b", "Token"), "theirs");
        fleet.deploy("TOKEN", Some(1), "ours");
    });
}

#[test]
fn after_another_tool_has_updated_the_set_and_kept_it() {
    for_each(&BOTH, |fleet| {
        fleet.deploy("TOKEN", Some(1), "first");
        fleet.project.aws.replace_template(SET, TOKEN_TEMPLATE).unwrap();
        fleet.deploy("TOKEN", Some(2), "second");
        fleet.project.aws.replace_template(SET, TOKEN_TEMPLATE).unwrap();
        fleet.deploy("TOKEN", Some(2), "second");
    });
}

#[test]
fn when_an_account_moves_between_targets() {
    // With the same level, nothing but the hidden value tells the targets apart.
    for (moves, level) in [(true, "strict"), (true, "basic"), (false, "strict"), (false, "basic")] {
        let mut project = project(moves);
        project.join("c", "/X");
        project.environment = [("STAGING", "of-staging".into()), ("PROD", "of-prod".into())].into();
        let target = |accounts, variable, level| {
            let overrides = format!("{{Level: {level}, Token: {{env: {variable}, version: 1}}}}");
            format!("{{accounts: [{accounts}], regions: [r1], overrides: {overrides}}}")
        };
        let deploy = |staging, prod| {
            let targets = [target(staging, "STAGING", "basic"), target(prod, "PROD", level)];
            project.declare_short(SELF_MANAGED, &targets.join(", "));
            project.converge().deployed()
        };
        deploy("@a, @b", "@c");
        assert_eq!(deploy("@a", "@b, @c"), ["update b r1"]);
        assert_eq!(project.deployed_value("b", "Token"), "of-prod");
        assert_eq!(deploy("@a, @b", "@c"), ["update b r1"]);
        assert_eq!(project.deployed_value("b", "Token"), "of-staging");
    }
}

#[test]
fn an_empty_variable_is_an_error_only_when_the_value_must_be_sent() {
    for_each(&BOTH, |fleet| {
        fleet.declare("TOKEN", Some(1), "");
        fleet.project.assert_refuses("apply --yes", &["TOKEN", "hint"]);
        fleet.deploy("TOKEN", Some(1), "first");

        fleet.declare("TOKEN", Some(1), "");
        fleet.project.write("template.yaml", format!("Description: edited\n{TOKEN_TEMPLATE}"));
        fleet.project.apply_and_settle("");
        fleet.project.assert_refuses("apply --yes --resend-hidden", &["TOKEN"]);
        fleet.declare("TOKEN", Some(2), "");
        fleet.project.run("plan --detailed-exitcode").exits(2);
        fleet.project.assert_refuses("apply --yes", &["TOKEN"]);
        fleet.assert_holds("first");
        fleet.deploy("TOKEN", Some(2), "second");
    });
}

#[test]
fn a_hidden_parameter_that_is_dropped_is_said_not_to_be_compared() {
    for_each(&[Usage::Parameter], |fleet| {
        fleet.deploy("TOKEN", None, "first");
        fleet.project.declare_short(SELF_MANAGED, "{accounts: [@a, @b], regions: [r1]}");
        fleet.project.assert_warns("hidden_not_compared");
        fleet.project.run("plan").succeeds().prints("Token");
    });
}

#[test]
fn seven_versions_fit_and_the_refusal_of_eight_says_so() {
    let declare = |count: usize| {
        let mut project = project(true);
        project.environment.insert("TOKEN", "hunter".into());
        let each = |form: &str| (1..=count).map(|n| format!("Key{n}: {form}")).collect::<Vec<_>>().join(", ");
        let (hidden, topic) = (each("{Type: String, NoEcho: true}"), "{Topic: {Type: 'AWS::SNS::Topic'}}");
        project.write("template.yaml", format!("Parameters: {{{hidden}}}\nResources: {topic}\n"));
        let parameters = format!("parameters: {{{}}}", each("{env: TOKEN, version: 1}"));
        project.declare_short(&parameters, "{accounts: [@a], regions: [r1]}");
        project
    };
    declare(7).converge();
    declare(8).assert_refuses("apply --yes", &["at most seven"]);
}
