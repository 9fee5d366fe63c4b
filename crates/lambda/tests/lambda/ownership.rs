use serde_json::json;
use stackfleet_sim::{CellFailure, Failure, NewSet};

use crate::stack::*;

fn with_someone_elses_cell() -> Stack {
    let stack = Stack::new();
    stack.sim.create_instances("logs", &[B], &[REGION], &[("Level", "theirs")]).unwrap();
    stack
}

#[test]
fn an_existing_cell_fails_the_create_and_survives_its_delete() {
    let stack = with_someone_elses_cell();
    let id = stack.create(&level("ours")).failed("already exists");
    stack.delete(&id, &level("ours")).succeeded();
    assert_eq!((stack.overridden("Level").unwrap(), stack.writes().len()), ("theirs".into(), 0));
}

#[test]
fn an_adopted_cell_takes_the_overrides_and_is_never_deleted() {
    let stack = with_someone_elses_cell();
    let adopting = properties(json!({"Adopt": "true", "ParameterOverrides": {"Level": "ours"}}));
    let event = stack.event("Create", &adopting);
    let id = stack.send(&event).succeeded();
    assert!(id.ends_with("|adopted"));
    assert_eq!(stack.send(&event).succeeded(), id);
    assert_eq!(stack.update(&id, &adopting, &level("ours")).succeeded(), id);
    stack.delete(&id, &level("ours")).succeeded();
    assert_eq!((stack.overridden("Level").unwrap(), stack.writes().len()), ("ours".into(), 1));
}

#[test]
fn adopt_with_nothing_to_adopt_creates() {
    let stack = Stack::new();
    let event = stack.event("Create", &properties(json!({"Adopt": true})));
    for _first_and_duplicate in 0..2 {
        assert!(stack.send(&event).succeeded().ends_with("|created"));
    }
}

#[test]
fn a_failed_adoption_leaves_the_cell_even_if_it_had_to_be_created_again() {
    let stack = Stack::new();
    stack.sim.fail_cells(CellFailure::new("Topic quota exceeded").times(2));
    stack.sim.create_instances("logs", &[B], &[REGION], &[]).unwrap();
    let adopting = properties(json!({"Adopt": true}));
    let id = stack.create(&adopting).failed("Topic quota exceeded");
    stack.delete(&id, &adopting).succeeded();
    assert_eq!(stack.accounts(), [A, B]);
}

#[test]
fn a_create_that_made_a_failed_cell_is_cleaned_up_by_its_delete() {
    let stack = Stack::new();
    stack.sim.fail_cells(CellFailure::new("Topic quota exceeded").once());
    let id = stack.create(&level("strict")).failed("Topic quota exceeded");
    assert_eq!(stack.accounts(), [A, B]);
    stack.delete(&id, &level("strict")).succeeded();
    assert_eq!(stack.accounts(), [A]);
}

#[test]
fn a_cell_that_someone_makes_while_the_set_is_busy_stays_theirs() {
    let stack = Stack::new();
    stack.sim.fail_nth_call("CreateStackInstances", 1, Failure::error("OperationInProgressException", "busy"));
    stack.sim.after_call("CreateStackInstances", |sim, _| {
        sim.create_instances("logs", &[B], &[REGION], &[("Level", "theirs")]).unwrap();
    });
    let id = stack.create(&level("ours")).failed("already exists");
    stack.delete(&id, &level("ours")).succeeded();
    assert_eq!((stack.overridden("Level").unwrap(), stack.writes().len()), ("theirs".into(), 0));
}

#[test]
fn a_replacement_does_not_take_a_cell_that_was_once_its_own() {
    let stack = Stack::new();
    let (old, new) = (level("ours"), properties(json!({"Region": "us-west-2"})));
    let old_id = stack.create(&old).succeeded();
    let new_id = stack.update(&old_id, &old, &new).succeeded();
    stack.delete(&old_id, &old).succeeded();
    stack.sim.create_instances("logs", &[B], &[REGION], &[("Level", "theirs")]).unwrap();
    assert_eq!(stack.update(&new_id, &new, &old).failed("already exists"), new_id);
    assert_eq!(stack.overridden("Level").unwrap(), "theirs");
}

#[test]
fn a_new_set_of_the_same_name_is_another_set() {
    let stack = Stack::new();
    let (id, old_arn) = (stack.create(&level("ours")).succeeded(), stack.set().arn);
    stack.sim.delete_set("logs").unwrap();
    stack.sim.create_set(NewSet::new("logs", TEMPLATE)).unwrap();
    stack.sim.create_instances("logs", &[B], &[REGION], &[]).unwrap();
    stack.delete(&id, &level("ours")).succeeded();
    stack.create(&properties(json!({"StackSetName": old_arn, "AccountId": A}))).failed("there is no stack set");
    assert_eq!(stack.accounts(), [B]);
}

#[test]
fn a_duplicate_event_starts_no_second_operation() {
    let stack = Stack::new();
    let create = stack.event("Create", &level("strict"));
    (0..3).for_each(|_| stack.lambda.invoke(&create));
    let answers = stack.lambda.answers();
    assert_eq!(answers, vec![stack.send(&create).0; 3]);
    let id = Reply(answers[0].clone()).succeeded();

    let token = properties(json!({"ParameterOverrides": {"Token": "hunter2"}}));
    for event in [stack.later_event("Update", &id, &token), stack.later_event("Delete", &id, &token)] {
        for _first_and_duplicate in 0..2 {
            assert_eq!(stack.send(&event).succeeded(), id);
        }
    }
    assert_eq!((stack.accounts(), stack.sim.operations("logs").len()), (vec![A.to_owned()], 4));
}
