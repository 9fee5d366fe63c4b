//! AWS may answer in another spelling than was sent. That settles, and no real edit is lost to it.

use stackfleet_testkit::sim::Behaviour;

use crate::harness::*;

const ONE_ACCOUNT: &str = "{accounts: [@a], regions: [r1]}";

/// One whose AWS respells everything, and one whose AWS respells nothing.
fn under_both_answers() -> [Project; 2] {
    [true, false].map(|on| {
        let project = Project::with_tree(&[("/X", "a b")]);
        project.aws.set_behaviour(Behaviour {
            mangles_non_ascii: on,
            mangles_non_ascii_values: on,
            mangles_non_ascii_outputs: on,
            trims_list_values: on,
            respells_numbers: on,
            converts_bare_defaults: on,
            ..Behaviour::default()
        });
        project
    })
}

fn declare_parameter(project: &Project, declaration: &str) {
    project.write(
        "template.yaml",
        format!("Parameters:\n  Value: {{{declaration}}}\nResources:\n  Topic: {{Type: AWS::SNS::Topic}}\n"),
    );
}

/// Each value in turn reaches the stack, and then nothing is left to do.
fn assert_each_is_deployed(kind: &str, values: &[&str], declare: fn(&Project, &str)) {
    for project in under_both_answers() {
        declare_parameter(&project, &format!("Type: {kind}, Default: '0'"));
        for value in values {
            declare(&project, value);
            project.converge();
            project.assert_converged();
            assert_eq!(project.deployed_value("a", "Value"), *value);
        }
        project.forget_cache();
        project.assert_converged();
    }
}

fn as_parameter(project: &Project, value: &str) {
    project.declare_short(&format!("parameters: {{Value: '{value}'}}"), ONE_ACCOUNT);
}

fn as_override(project: &Project, value: &str) {
    project.declare_short(SELF_MANAGED, &format!("{{accounts: [@a], regions: [r1], overrides: {{Value: '{value}'}}}}"));
}

#[test]
fn a_list_with_spaces_settles() {
    for declare in [as_parameter, as_override] {
        assert_each_is_deployed("CommaDelimitedList", &["80, 443", "80, 444"], declare);
    }
}

#[test]
fn a_number_with_zeros_settles() {
    for declare in [as_parameter, as_override] {
        assert_each_is_deployed("Number", &["01.50", "007"], declare);
        assert_each_is_deployed("List<Number>", &["01, 2.50"], declare);
    }
}

#[test]
fn an_edit_of_non_ascii_text_in_a_parameter_is_deployed() {
    assert_each_is_deployed("String", &["Zürich", "Zärich"], as_parameter);
}

#[test]
fn an_edit_of_non_ascii_text_in_an_override_is_deployed() {
    assert_each_is_deployed("String", &["Zürich", "Zärich"], as_override);
}

#[test]
fn an_edit_of_non_ascii_text_in_the_template_is_deployed() {
    for project in under_both_answers() {
        project.declare_short(SELF_MANAGED, ONE_ACCOUNT);
        for city in ["Zürich", "Zärich"] {
            project.write("template.yaml", template(1).replace("edition", city));
            project.converge();
            assert_contains(&project.app().cell(&id("a"), R1).unwrap().stack.as_ref().unwrap().template, city);
        }
    }
}

#[test]
fn a_respelled_default_settles() {
    let declarations = [
        "Type: String, Default: 012345670123",
        "Type: String, Default: 1.10",
        "Type: String, Default: Zürich",
        "Type: Number, Default: '007'",
        "Type: CommaDelimitedList, Default: 'a, b'",
    ];
    for (declaration, project) in
        declarations.iter().flat_map(|each| under_both_answers().map(|project| (each, project)))
    {
        declare_parameter(&project, declaration);
        project.declare_short(SELF_MANAGED, ONE_ACCOUNT);
        assert_eq!(project.converge().deployed(), ["create a r1"]);
        project.assert_converged();
    }
}

#[test]
fn a_non_ascii_description_and_tags_settle_and_their_edits_are_sent() {
    for project in under_both_answers() {
        for (description, tag) in [("Zürich", "Zürich"), ("Zärich", "Zürich"), ("Zärich", "Zärich")] {
            project.declare_short(&format!("description: {description}, tags: {{Städte: {tag}}}"), ONE_ACCOUNT);
            project.converge();
            let set = project.app();
            assert_eq!((set.description.as_deref(), &*set.tags["Städte"]), (Some(description), tag));
        }
    }
}

#[test]
fn an_undeclared_description_is_not_sent_back_garbled() {
    for project in under_both_answers() {
        project.declare_short("description: Zürich", ONE_ACCOUNT);
        project.converge();
        project.declare_short(SELF_MANAGED, ONE_ACCOUNT);
        project.edit_template(2);
        project.converge();
        assert_eq!(project.app().description.as_deref(), Some("Zürich"));
    }
}

#[test]
fn garbled_text_is_no_replacement() {
    let policy = "Resources:\n  Policy: {Type: AWS::IAM::ManagedPolicy, Properties: {Description: Zürich team, PolicyDocument: {}}}\n";
    for project in under_both_answers() {
        project.declare_short("capabilities: [CAPABILITY_IAM], protect: true", ONE_ACCOUNT);
        project.write("template.yaml", policy);
        project.converge();
        project.write("template.yaml", format!("{policy}  Queue: {{Type: AWS::SQS::Queue}}\n"));
        project.run("plan").succeeds().never_prints("replaces");
        project.apply_and_settle("");
    }
}

#[test]
fn a_garbled_output_is_not_passed_on() {
    for project in under_both_answers() {
        let output = "parameters: {Level: {output: {stack_set: source, account: @b, region: r1, key: Level}}}";
        let source = ("source", "parameters: {Level: Zürich}", "{accounts: [@b], regions: [r1]}");
        project.declare_short_sets(&[source, (SET, output, ONE_ACCOUNT)]);
        if project.aws.behaviour().mangles_non_ascii_outputs {
            project.apply().fails().shows("not ASCII");
            project.run("plan --format json").prints("garbled_output");
            project.assert_refuses("apply --yes", &["not ASCII"]);
            assert_eq!(project.aws.stack_set_names(), ["source"]);
        } else {
            project.converge();
            assert_eq!(project.deployed_value("a", "Level"), "Zürich");
        }
    }
}

#[test]
fn an_edit_of_a_real_question_mark_is_warned_of_and_sent_on_request() {
    for project in under_both_answers() {
        declare_parameter(&project, "Type: String");
        project.declare_short("parameters: {Value: 'Z?rich'}", ONE_ACCOUNT);
        project.converge();
        project.declare_short("parameters: {Value: Zürich}", ONE_ACCOUNT);
        project.assert_warns("value_not_compared");
        project.converge_with("--resend-hidden");
        assert_eq!(project.deployed_value("a", "Value"), "Zürich");
        project.assert_settled("").never_shows("not compared");
    }
}
