//! A change of AutoDeployment alone goes in AWS's own minimal form.

use serde_json::json;
use stackfleet_testkit::sim::Behaviour;

use crate::harness::*;

const TARGET: &str = "{ous: [/X], regions: [r1]}";

#[test]
fn it_carries_no_empty_list_and_no_preferences() {
    let project = Project::with_tree(&[("/X", "a")]);
    let preferences = "preferences: {max_concurrent: 2, failure_tolerance: 1}";
    project.declare_short(&format!("{SERVICE_MANAGED}, {preferences}"), TARGET);
    project.converge();
    project.declare_short(&format!("{AUTO_DEPLOYING}, {preferences}"), TARGET);
    let run = project.converge();
    assert_eq!((run.actions(), run.deployed()), (vec!["UpdateStackSet"], vec![]));
    let input = &run.writes()[0].input;
    let mut keys = Vec::from_iter(input.as_object().unwrap().keys());
    keys.sort();
    assert_eq!(keys, ["AutoDeployment", "OperationId", "StackSetName", "UsePreviousTemplate"]);
    assert_eq!(input["AutoDeployment"], json!({"Enabled": "true", "RetainStacksOnAccountRemoval": "false"}));
}

#[test]
fn the_last_dependency_can_be_cleared() {
    for omitted_depends_on_is_kept in [true, false] {
        let project = Project::with_tree(&[("/X", "a")]);
        project.aws.set_behaviour(Behaviour { omitted_depends_on_is_kept, ..Behaviour::default() });
        for (dependencies, count) in [("base", 1), ("", 0)] {
            let keys = format!("{AUTO_DEPLOYING}, depends_on: [{dependencies}]");
            project.declare_short_sets(&[("base", AUTO_DEPLOYING, TARGET), (SET, &keys, TARGET)]);
            project.converge();
            assert_eq!(project.app().auto_deployment.unwrap().depends_on.len(), count);
        }
    }
}
