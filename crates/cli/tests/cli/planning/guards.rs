//! What apply refuses until it is told that it is meant.

use stackfleet_testkit::sim::CellStatus;

use crate::harness::*;

#[test]
fn with_no_terminal_apply_and_destroy_need_yes() {
    let project = Project::deployed(&[target(&[A], &[R1])], &[]);
    project.edit_template(2);
    project.write("answer", "yes\n");
    for command in ["apply", "destroy --allow-delete"] {
        project
            .run_command(project.command(command).stdin(std::fs::File::open(project.path("answer")).unwrap()))
            .fails()
            .says("--yes");
    }
    project.assert_no_write();
}

#[test]
fn a_delete_needs_allow_delete_or_nothing_at_all_is_written() {
    let project = Project::deployed(&[target(&[A, B], &[R1])], &[]);
    project.declare_sets(&[set("other", &[target(&[A], &[R1])], &[]), set("app", &[target(&[A, C], &[R1])], &[])]);
    project.apply().fails().says("--allow-delete");
    project.run("apply --yes --allow-delete --max-deletes 0").fails().says("--max-deletes 1");
    project.assert_no_write();
    project.run("apply --yes --allow-delete").succeeds();
    assert_eq!(project.app().cell_keys(), [(A, R1), (C, R1)]);
}

#[test]
fn a_mass_delete_needs_its_number() {
    let project = Project::deployed(&[target(&accounts(40), &[R1])], &[]);
    project.declare(&[target(&accounts(29), &[R1])], &[]);
    project.run("apply --yes --allow-delete").fails().says("--max-deletes 11");
    project.run("apply --yes --allow-delete --max-deletes 10").fails().says("--max-deletes 11");
    project.run("apply --yes --max-deletes 11").fails().says("--allow-delete");
    project.assert_no_write();
    project.run("apply --yes --allow-delete --max-deletes 11").succeeds();
    project.declare(&[target(&accounts(19), &[R1])], &[]);
    project.run("apply --yes --allow-delete").succeeds();
    assert_eq!(project.app().cells.len(), 19);
}

#[test]
fn destroy_meets_the_same_guards_and_removes_only_the_chosen_set() {
    let project = Project::new();
    project
        .declare_sets(&[set("app", &[target(&accounts(12), &[R1])], &[]), set("other", &[target(&[A], &[R1])], &[])]);
    project.apply().succeeds();
    project.aws.clear_logs();
    assert_eq!(project.run("plan app --destroy --format json").json()["stack_sets"][0]["action"], "delete");
    project.run("destroy app --yes").fails().says("--allow-delete").says("--max-deletes 12");
    project.assert_no_write();
    project.run("destroy app --yes --allow-delete --max-deletes 12").succeeds();
    assert_eq!(project.aws.stack_set_names(), ["other"]);
    project.run("destroy app --yes").succeeds();
}

#[test]
fn a_narrowed_destroy_keeps_the_set_and_its_other_cells() {
    let project = Project::deployed(&[target(&[A, B], &[R1])], &[]);
    project.run(&format!("destroy --yes --allow-delete --accounts {A}")).succeeds();
    assert_eq!(project.app().cell_keys(), [(B, R1)]);
}

#[test]
fn an_absent_set_is_deleted_and_can_retain_its_stacks() {
    let project = Project::deployed(&[target(&[A], &[R1])], &[]);
    project.declare(&[target(&[A], &[R1])], &["state: absent", "retain_stacks: true"]);
    project.run("apply --yes --allow-delete").succeeds();
    assert_eq!(project.aws.calls_of("DeleteStackInstances")[0].text("RetainStacks"), Some("true"));
    assert_eq!(project.aws.stack_set("app"), None);
    project.assert_converged();
}

#[test]
fn a_protected_set_refuses_any_delete_and_an_unapproved_replacement() {
    let project = Project::deployed(&[target(&[A, B], &[R1])], &["protect: true"]);
    project.run("destroy --yes --allow-delete --max-deletes 9").fails().says("protect");
    project.declare(&[target(&[A], &[R1])], &["protect: true"]);
    project.run("apply --yes --allow-delete --allow-replace").fails().says("protect");
    project.declare(&[target(&[A, B], &[R1])], &["protect: true"]);
    project.write("template.yaml", template(1).replace("DisplayName", "TopicName"));
    project.apply().fails().says("--allow-replace");
    project.assert_no_write();
    project.run("apply --yes --allow-replace").succeeds();
    assert_eq!(project.touched(), [A, B]);
}

#[test]
fn a_narrowed_run_changes_the_definition_only_when_told_to() {
    let project = Project::new();
    let sets: Vec<String> =
        (0..10).map(|number| set(&format!("s{number}"), &[target(&[A, B, C], &[R1])], &[])).collect();
    project.declare_sets(&sets);
    project.apply().succeeds();
    project.aws.clear_logs();
    project.edit_template(2);
    project.run(&format!("apply s3 --yes --accounts {A}")).fails().says("--update-definition");
    project.assert_no_write();

    let plan = project.run(&format!("plan s3 --accounts {A} --update-definition --format json")).succeeds().json();
    assert_eq!(plan["stack_sets"][0]["left_outdated"], 2);
    project.run(&format!("apply s3 --yes --accounts {A} --update-definition")).succeeds();
    assert_eq!(project.touched(), [A]);
    assert_eq!(project.aws.stack_set("s3").unwrap().cell(B, R1).unwrap().status, CellStatus::Outdated);
    let calls = project.aws.calls();
    let mut named = calls.iter().filter_map(|call| call.text("StackSetName"));
    assert!(named.all(|name| name.starts_with("s3")), "another set was read or written");

    project.aws.clear_logs();
    project.run("apply s3 --yes").succeeds();
    assert_eq!(project.touched(), [B, C]);
}

#[test]
fn a_change_of_tags_alone_goes_everywhere_or_nowhere() {
    let project = Project::deployed(&[target(&[A, B], &[R1])], &[]);
    project.declare(&[target(&[A, B], &[R1])], &["tags: {owner: security}", "waves: [{percent: 50}]"]);
    project.apply().fails().says("--all-at-once");
    project.assert_no_write();
    project.run("apply --yes --all-at-once").succeeds();
    assert_eq!(project.accepted_writes(), ["UpdateStackSet"]);
    assert!(project.app().cells.values().all(|cell| cell.stack.as_ref().unwrap().tags["owner"] == "security"));
}
