//! One resource adopts the instance that another created, as when a logical id changes.

use serde_json::{Value, json};
use stackfleet_sim::CellFailure;

use crate::organizations::service_managed;
use crate::stack::*;

fn adopting() -> Value {
    properties(json!({"Adopt": true, "ParameterOverrides": {"Level": "strict"}}))
}

fn stack_of_b(stack: &Stack) -> Option<String> {
    stack.set().cell(B, REGION).and_then(|cell| cell.stack_id()).map(String::from)
}

#[test]
fn the_stack_outlives_the_clean_up_of_its_old_logical_id() {
    for stack in [Stack::new(), service_managed(false)] {
        let old = stack.create(&level("strict")).succeeded();
        let before = stack_of_b(&stack);
        stack.rename_to("Audit");
        stack.delete(&stack.create(&level("strict")).failed("set Adopt to true"), &level("strict")).succeeded();
        let create = stack.event("Create", &adopting());
        for _first_and_duplicate in 0..2 {
            assert!(stack.send(&create).succeeded().ends_with("|adopted"));
        }
        // The set's owner may well deploy between the two.
        stack.sim.replace_template("logs", &TEMPLATE.replace("Topic:", "Alerts:")).unwrap();
        stack.rename_to("Logs");
        stack.delete(&old, &level("strict")).succeeded();
        assert_eq!(stack_of_b(&stack), before);
        assert_eq!(stack.writes(), ["CreateStackInstances", "UpdateStackInstances"]);
    }
}

#[test]
fn an_instance_that_was_created_again_outlives_a_rename_too() {
    for is_by_hand in [true, false] {
        let stack = Stack::new();
        let old = stack.create(&level("strict")).succeeded();
        stack.sim.delete_instance("logs", B, REGION).unwrap();
        if is_by_hand {
            stack.sim.create_instances("logs", &[B], &[REGION], &[]).unwrap();
        }
        stack.update(&old, &level("strict"), &level("strict")).succeeded();
        stack.rename_to("Audit");
        stack.create(&adopting()).succeeded();
        stack.rename_to("Logs");
        stack.delete(&old, &level("strict")).succeeded();
        assert_eq!(stack.accounts(), [A, B]);
    }
}

#[test]
fn after_a_rename_is_rolled_back_the_old_resource_deletes_its_instance() {
    let stack = Stack::new();
    let old = stack.create(&level("strict")).succeeded();
    stack.rename_to("Audit");
    stack.sim.fail_cells(CellFailure::new("Topic quota exceeded").once());
    stack.delete(&stack.create(&adopting()).failed("quota"), &adopting()).succeeded();
    stack.delete(&stack.create(&adopting()).succeeded(), &adopting()).succeeded();
    assert_eq!(stack.overridden("Level").unwrap(), "strict");
    stack.rename_to("Logs");
    stack.delete(&old, &level("strict")).succeeded();
    assert_eq!(stack.accounts(), [A]);
}

#[test]
fn a_hold_covers_neither_another_instance_nor_a_later_one() {
    let stack = Stack::new();
    stack.create(&level("strict")).succeeded();
    stack.rename_to("Audit");
    let adopted = stack.create(&adopting()).succeeded();
    stack.sim.delete_instance("logs", B, REGION).unwrap();
    stack.delete(&adopted, &adopting()).succeeded();
    assert_eq!(stack.accounts(), [A]);

    stack.rename_to("Third");
    for declared in [level("strict"), properties(json!({"Region": "us-west-2"}))] {
        stack.delete(&stack.create(&declared).succeeded(), &declared).succeeded();
    }
    assert_eq!(stack.accounts(), [A]);
}

#[test]
fn adopting_another_tools_instance_deploys_nothing() {
    let stack = Stack::new();
    stack.sim.create_instances("logs", &[B], &[REGION], &[("Level", "strict")]).unwrap();
    stack.delete(&stack.create(&adopting()).succeeded(), &adopting()).succeeded();
    assert!(stack.writes().is_empty());
}

fn owning() -> Value {
    properties(json!({"Adopt": true, "Own": true, "ParameterOverrides": {"Level": "strict"}}))
}

/// Another tool made B's instance, and the resource `Logs` has adopted it and then come to own it.
fn owned() -> (Stack, String) {
    let stack = Stack::new();
    stack.sim.create_instances("logs", &[B], &[REGION], &[("Level", "strict")]).unwrap();
    stack.delete(&stack.create(&owning()).failed("in a later update"), &owning()).succeeded();
    let id = stack.create(&adopting()).succeeded();
    for old in [adopting(), owning()] {
        assert_eq!(stack.update(&id, &old, &owning()).succeeded(), id);
    }
    assert_eq!((stack.writes().len(), stack.accounts().len()), (1, 2));
    (stack, id)
}

#[test]
fn an_adopted_instance_is_deleted_while_it_is_owned() {
    let (stack, id) = owned();
    stack.delete(&id, &owning()).succeeded();
    assert_eq!(stack.accounts(), [A]);

    let (stack, id) = owned();
    stack.update(&id, &owning(), &adopting()).succeeded();
    stack.delete(&id, &adopting()).succeeded();
    assert_eq!(stack.accounts(), [A, B]);
}

#[test]
fn an_owned_instance_outlives_a_rename_and_can_be_owned_again() {
    let (stack, old) = owned();
    stack.rename_to("Audit");
    let new = stack.create(&adopting()).succeeded();
    stack.rename_to("Logs");
    stack.delete(&old, &owning()).succeeded();
    assert_eq!(stack.accounts(), [A, B]);
    stack.rename_to("Audit");
    stack.update(&new, &adopting(), &owning()).succeeded();
    stack.delete(&new, &owning()).succeeded();
    assert_eq!(stack.accounts(), [A]);
}

#[test]
fn the_last_of_several_renames_can_own_the_instance() {
    let stack = Stack::new();
    let mut last = ("Logs", stack.create(&adopting()).succeeded());
    for name in ["Second", "Third"] {
        stack.rename_to(name);
        let id = stack.create(&adopting()).succeeded();
        stack.rename_to(last.0);
        stack.delete(&last.1, &adopting()).succeeded();
        last = (name, id);
    }
    stack.rename_to(last.0);
    stack.update(&last.1, &adopting(), &owning()).succeeded();
    assert_eq!(stack.accounts(), [A, B]);
    stack.delete(&last.1, &owning()).succeeded();
    assert_eq!(stack.accounts(), [A]);
}
