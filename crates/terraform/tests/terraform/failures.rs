//! Failed cells, long operations, timeouts and interrupts. None may taint the resource.

use std::os::unix::process::CommandExt;
use std::process::{Child, Command, Stdio};
use std::time::Duration;

use serde_json::json;
use stackfleet_sim::{CellFailure, OperationStatus};
use stackfleet_testkit::{wait_until, with_enough_seconds};

use crate::project::*;

on_both_tools!(
    a_failed_create_leaves_no_state_and_the_next_adopts_its_cells,
    a_failed_update_keeps_old_and_new_cells_in_scope,
    failures_within_the_tolerance_may_be_warnings,
    a_protected_resource_deletes_nothing,
    a_new_hidden_value_is_sent_until_it_has_arrived,
    a_refresh_that_cannot_compare_stores_no_hidden_value,
    a_refused_call_shows_no_hidden_value_and_an_empty_one_is_a_warning,
    a_new_set_of_the_same_name_keeps_its_instances,
    a_long_operation_is_awaited_and_one_that_times_out_is_picked_up,
    an_interrupt_stops_the_operation_and_saves_the_state,
);

const TOLERANT: &str = "operation_preferences { failure_tolerance_count = 1 }\n";

fn a_failed_create_leaves_no_state_and_the_next_adopts_its_cells(project: Project) {
    project.create_set();
    project.aws.fail_cells(CellFailure::new("the role is missing").account(A).once());
    project
        .configure(&grid(&[A, B, C], &[R1], TOLERANT))
        .apply()
        .exits(1)
        .says("the role is missing")
        .says(&format!("leaves 3 stack instances in the set: - {A}, {B}, {C} in {R1}"))
        .did(&[CREATE], 3);
    assert_eq!(project.state_of("main"), json!(null));
    assert_eq!(project.converge().touched, 1);

    // A cell that fails in someone else's operation is found by the next refresh.
    project.aws.fail_cells(CellFailure::new("throttled").account(B).once());
    project.aws.set_overrides(SET, B, R1, &[]).unwrap();
    project.converge().says("0 to create, 1 to update, 0 to delete").did(&[UPDATE], 1);
}

fn a_failed_update_keeps_old_and_new_cells_in_scope(project: Project) {
    project.create_set();
    project.change_to(&grid(&[A, B], &[R1], TOLERANT));
    project.aws.fail_cells(
        CellFailure::new("the quota is used up").resource("Topic", "AWS::SNS::Topic").in_validation().account(D),
    );
    project
        .configure(&grid(&[A, B, C, D], &[R1], TOLERANT))
        .apply()
        .exits(1)
        .says("AWS::SNS::Topic Topic: the quota is used up");
    project.aws.clear_faults();
    project.aws.fail_every_call(DELETE, stackfleet_sim::Failure::error("AccessDenied", "not today"));
    project.configure(&grid(&[A], &[R2], TOLERANT)).apply().exits(1).says("not today");
    let state = project.state_of("main");
    assert_eq!((&state["status"], &state["attributes"]["in_sync"]), (&json!(null), &json!(false)));

    project.aws.clear_faults();
    project.change_to(&grid(&[A], &[R1], TOLERANT)).never_says("must be replaced").did(&[DELETE], 3);
    project.assert_cells(&[(A, R1)]);
}

fn failures_within_the_tolerance_may_be_warnings(project: Project) {
    project.create_set();
    project.aws.fail_cells(CellFailure::new("denied by an SCP").account(A));
    let with = |accounts: &[&str]| grid(accounts, &[R1], &format!("{TOLERANT}tolerated_failures = \"warn\""));
    project.configure(&with(&[A, B])).apply().exits(0).says("denied by an SCP").did(&[CREATE], 2);
    project.aws.fail_cells(CellFailure::new("no quota").account(C));
    project.configure(&with(&[A, B, C])).apply().exits(1).says("no quota");
    project.aws.clear_faults();
    project.change_to(&with(&[B]));
    project.assert_cells(&[(B, R1)]);
}

fn a_protected_resource_deletes_nothing(project: Project) {
    project.create_set();
    project.change_to(&grid(&[A, B], &[R1], "protect = true"));
    for command in [&["destroy"][..], &["apply", "-replace", "stackfleet_stack_instances.main"]] {
        project.run(&[command, &["-auto-approve"]].concat()).exits(1).says("protected").wrote_nothing();
    }
    project.configure(&grid(&[A], &[R1], "protect = true")).plan().exits(1).says("protected");
    project.change_to(&grid(&[A], &[R1], "")).did(&[DELETE], 1);
}

fn a_new_hidden_value_is_sent_until_it_has_arrived(project: Project) {
    project.create_set();
    let with = |token: &str| {
        grid(&[A, B], &[R1], &format!("{TOLERANT}parameter_overrides = {{ Token = sensitive({token:?}) }}"))
    };
    project.change_to(&with("first-secret"));
    project.aws.fail_cells(CellFailure::new("the value second-secret is refused").account(B).once());
    project.configure(&with("second-secret")).apply().exits(1).says("is refused").never_says("-secret");
    assert_eq!(project.state_of("main").to_string().matches("second-secret").count(), 1);
    project.converge().never_says("-secret");
    assert!(
        project.set().cells.values().all(|cell| cell.stack.as_ref().unwrap().parameters["Token"] == "second-secret")
    );

    project.aws.fail_cells(CellFailure::new("second-secret is in use").once());
    project.run(&["destroy", "-auto-approve"]).exits(1).says("is in use").never_says("-secret");
}

fn a_refresh_that_cannot_compare_stores_no_hidden_value(project: Project) {
    project.create_set();
    let with = |level: &str| {
        let overrides = format!("parameter_overrides = {{ Level = {level:?}, Token = sensitive(\"the-secret\") }}");
        grid(&[A], &[R1], &format!("{TOLERANT}{overrides}"))
    };
    project.change_to(&with("basic"));
    project.aws.fail_cells(CellFailure::new("the value the-secret is refused"));
    project.configure(&with("strict")).apply().exits(1);
    project.aws.replace_template(SET, &project.set().template.replace("Level", "Grade")).unwrap();
    project.run(&["apply", "-refresh-only", "-auto-approve"]).says("do not hold").never_says("the-secret");
    let summaries = project.state_of("main")["attributes"]["stack_instance_summaries"].to_string();
    assert!(summaries.contains("the value **** is refused"), "{summaries}");
}

fn a_refused_call_shows_no_hidden_value_and_an_empty_one_is_a_warning(project: Project) {
    project.create_set();
    let with = |token: &str| grid(&[A], &[R1], &format!("parameter_overrides = {{ Token = sensitive({token:?}) }}"));
    project.configure(&with("")).apply().exits(0).says("hidden and sent empty");
    project.configure(&with("the-secret")).apply().exits(0).never_says("sent empty").did(&[UPDATE], 1);

    let quoting = stackfleet_sim::Failure::error("ValidationError", "the-secret is bad");
    project.aws.fail_every_call("ListStackInstances", quoting);
    for command in [&["plan"][..], &["destroy", "-auto-approve", "-refresh=false"]] {
        project.run(command).exits(1).says("**** is bad").never_says("the-secret");
    }
}

fn a_new_set_of_the_same_name_keeps_its_instances(project: Project) {
    project.create_set();
    project.change_to(&grid(&[A], &[R1], ""));
    project.aws.delete_set(SET).unwrap();
    project.create_set();
    project.aws.create_instances(SET, &[A], &[R1], &[]).unwrap();
    let state = std::fs::read_to_string(project.path("terraform.tfstate")).unwrap();
    for refresh in ["-refresh=true", "-refresh=false"] {
        project.write("terraform.tfstate", &state);
        project.run(&["destroy", "-auto-approve", refresh]).exits(0).wrote_nothing();
    }
    project.assert_cells(&[(A, R1)]);
}

fn start_apply(project: &Project) -> Child {
    project.aws.clear_logs();
    let mut command = project.command(&["apply", "-auto-approve"]);
    command.stdout(Stdio::piped()).stderr(Stdio::piped()).process_group(0).spawn().unwrap()
}

fn a_long_operation_is_awaited_and_one_that_times_out_is_picked_up(project: Project) {
    project.create_set();
    project.aws.pause();
    project.aws.set_timing(stackfleet_sim::Timing { cell: Duration::from_secs(3600), ..Default::default() });
    project.aws.start_long_operation(SET, Duration::from_secs(600)).unwrap();
    let apply = start_apply(project.configure(&grid(&[A], &[R1], "")));
    // Time passes only while the provider is seen to wait: first for the other operation, then for its own.
    project.aws.after_call("DescribeStackSetOperation", |aws, _| aws.advance(Duration::from_secs(1900)));
    project.aws.after_call("ListStackSetOperations", |aws, _| aws.advance(Duration::from_secs(150)));
    project.finished(apply.wait_with_output().unwrap()).exits(0).did(&[CREATE], 1);
    project.aws.clear_hooks();
    project.aws.resume();

    project.aws.hold_operations();
    let timed_out = with_enough_seconds("the create started", |seconds| {
        let impatient = grid(&[A, B], &[R1], &format!("timeouts {{ update = \"{seconds}s\" }}"));
        Some(project.configure(&impatient).apply().exits(1)).filter(|run| !run.writes.is_empty())
    });
    timed_out.says("may still be running").did(&[CREATE], 0);
    project.aws.release_operations();
    project.aws.settle();
    project.change_to(&grid(&[A, B], &[R1], "")).wrote_nothing();
    project.assert_cells(&[(A, R1), (B, R1)]);
}

fn an_interrupt_stops_the_operation_and_saves_the_state(project: Project) {
    project.create_set();
    project.change_to(&grid(&[A], &[R1], ""));
    project.aws.hold_operations();
    project.aws.after_call("StopStackSetOperation", |aws, _| aws.release_operations());
    let apply = start_apply(project.configure(&grid(&[A, B, C], &[R1], "")));
    wait_until("the operation has started", || !project.aws.calls_of(CREATE).is_empty());
    // As a terminal does for Ctrl-C: to Terraform and to the provider alike.
    let signal = Command::new("sh").args(["-c", &format!("kill -INT -{}", apply.id())]).status().unwrap();
    assert!(signal.success());
    project.finished(apply.wait_with_output().unwrap()).exits(1).never_says("Plugin did not respond");
    assert_eq!(project.aws.operations(SET).last().unwrap().status, OperationStatus::Stopped);

    // The cells of the stopped operation are in the saved scope, so going back removes them.
    assert_eq!(project.set().cells.len(), 3);
    project.change_to(&grid(&[A], &[R1], ""));
    project.assert_cells(&[(A, R1)]);
}
