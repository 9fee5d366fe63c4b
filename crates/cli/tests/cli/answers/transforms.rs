//! A reused template may have the old parameter values built in.

use stackfleet_testkit::sim::Behaviour;

use crate::harness::*;

const TRANSFORM: &str = "Transform: AWS::LanguageExtensions\n";

/// Changes only a parameter, and gives the request that did it.
fn change_parameter(template: &str, keeps_old_values: bool) -> serde_json::Value {
    let project = Project::with_tree(&[("/X", "a")]);
    project
        .aws
        .set_behaviour(Behaviour { previous_template_keeps_old_values: keeps_old_values, ..Behaviour::default() });
    project.aws.create_bucket("templates");
    project.write("template.yaml", template);
    for level in ["old", "new"] {
        let keys = format!("capabilities: [CAPABILITY_AUTO_EXPAND], parameters: {{Level: {level}}}");
        project.declare_short(&keys, "{accounts: [@a], regions: [r1]}");
        project.write_manifest(&(project.read("stackfleet.yaml") + "admin: {template_bucket: templates}"));
        project.converge();
        assert_eq!(project.deployed_value("a", "Level"), level);
    }
    project.aws.calls_of("UpdateStackSet").remove(0).input
}

#[test]
fn a_template_with_a_transform_is_sent_with_a_changed_parameter() {
    for keeps_old_values in [true, false] {
        let template = format!("{TRANSFORM}{}", template(1));
        assert_eq!(change_parameter(&template, keeps_old_values)["TemplateBody"], template);
    }
}

#[test]
fn a_large_one_is_uploaded() {
    let template = format!("{TRANSFORM}{}{}", template(1), "# Too large to send inline.\n".repeat(2000));
    assert!(change_parameter(&template, true)["TemplateURL"].is_string());
}

#[test]
fn a_template_without_one_is_reused() {
    assert_eq!(change_parameter(&template(1), true)["UsePreviousTemplate"], "true");
}
