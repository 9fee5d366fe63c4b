//! The roles of a self-managed set, when they are missing or only seconds old.

use std::time::Duration;

use stackfleet_testkit::sim::{CellFailure, MANAGEMENT_ACCOUNT};

use crate::harness::*;

const ADMINISTRATION_ROLE: &str = "AWSCloudFormationStackSetAdministrationRole";
const EXECUTION_ROLE: &str = "AWSCloudFormationStackSetExecutionRole";

/// Simulated time passes only as operations take it, about 40 s for each.
fn project() -> Project {
    let project = Project::new();
    project.declare(&[target(&[A], &[R1])], &[]);
    project.aws.pause();
    project.aws.before_call("*", |aws, _| aws.settle());
    project
}

#[test]
fn the_hint_names_the_administration_role_when_that_is_missing() {
    let project = project();
    project.aws.remove_role(MANAGEMENT_ACCOUNT, ADMINISTRATION_ROLE).unwrap();
    let run = project.apply().fails().shows("administration role").never_shows("execution role");
    assert!(run.writes().len() > 2, "a role that seems missing may only be new");
}

#[test]
fn a_new_role_is_waited_for() {
    for (account, role) in [(MANAGEMENT_ACCOUNT, ADMINISTRATION_ROLE), (A, EXECUTION_ROLE)] {
        let project = project();
        project.aws.create_role(account, role, Duration::from_secs(90)).unwrap();
        project.apply_and_settle("");
        assert_eq!(project.on_edition(1), [A]);
    }
}

#[test]
fn nothing_is_retried_once_a_failure_is_about_something_else() {
    let project = project();
    project.declare(&[target(&[A, B], &[R1])], &["preferences: {failure_tolerance: 1}"]);
    project.aws.remove_role(A, EXECUTION_ROLE).unwrap();
    project.aws.fail_cells(CellFailure::new("The topic already exists").account(B));
    assert_eq!(project.apply().fails().actions(), ["CreateStackSet", "CreateStackInstances"]);
}
