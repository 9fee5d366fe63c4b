//! Passing values along: the member stack's outputs, and AWS's list of overrides.

use serde_json::{Value, json};

use crate::stack::*;

fn with_outputs(outputs: &str) -> Stack {
    let stack = Stack::new();
    stack
        .sim
        .replace_template("logs", &format!("{TEMPLATE}Outputs:\n  Chosen: {{Value: !Ref Level}}\n{outputs}"))
        .unwrap();
    stack
}

fn reading(more: Value) -> Value {
    let mut all = properties(more);
    all["ReadRole"] = json!("reader");
    all
}

#[test]
fn outputs_are_attributes_when_a_role_is_given() {
    let stack = with_outputs("");
    let created = stack.create(&level("strict"));
    assert_eq!(created.0["Data"].get("Outputs.Chosen"), None);
    let listed = reading(json!({"ParameterOverrides": [{"ParameterKey": "Level", "ParameterValue": "strict"}]}));
    let updated = stack.update(&created.succeeded(), &level("strict"), &listed);
    assert_eq!((&updated.0["Data"]["Outputs.Chosen"], &updated.0["NoEcho"]), (&json!("strict"), &Value::Null));
    assert_eq!(stack.writes(), ["CreateStackInstances"]);

    stack.sim.remove_role(B, "reader").unwrap();
    let id = stack.update(&updated.succeeded(), &listed, &listed).failed("ReadRoleName=reader");
    stack.delete(&id, &listed).succeeded();
    assert_eq!(stack.accounts(), [A]);
}

#[test]
fn too_many_outputs_are_narrowed_and_a_hidden_one_is_masked() {
    let long: String = (0..5).map(|index| format!("  Long{index}: {{Value: {}}}\n", "x".repeat(1000))).collect();
    let stack = with_outputs(&format!("{long}  Leak: {{Value: !Ref Token}}\n"));
    for (more, reason) in [(json!({}), "under Outputs"), (json!({"Outputs": ["Typo"]}), "no output Typo")] {
        stack.delete(&stack.create(&reading(more.clone())).failed(reason), &reading(more)).succeeded();
        assert_eq!(stack.accounts(), [A]);
    }
    let overrides = json!([{"ParameterKey": "Token", "ParameterValue": "hunter2"}]);
    let created = stack.create(&reading(json!({"Outputs": ["Leak"], "ParameterOverrides": overrides})));
    assert_eq!((&created.0["Data"]["Outputs.Leak"], &created.0["NoEcho"]), (&json!("hunter2"), &json!(true)));
    assert!(!stack.lambda.log().contains("hunter2"));
}

#[test]
fn a_mistake_in_a_list_names_its_entry() {
    let stack = Stack::new();
    let pair = json!({"ParameterKey": "Level", "ParameterValue": "a"});
    for (changes, reason) in [
        (
            json!({"ParameterOverrides": [pair, {"ParameterKey": "Token", "UsePreviousValue": true}]}),
            "ParameterOverrides[1]",
        ),
        (json!({"ParameterOverrides": [pair, pair]}), "ParameterOverrides.Level: the key is listed twice"),
        (json!({"Outputs": ["Chosen"]}), "add ReadRole"),
    ] {
        assert_eq!(stack.create(&properties(changes)).failed(reason), "v1|none");
    }
}
