//! What apply refuses until it is told that it is meant.

use stackfleet_testkit::sim::CellStatus;

use crate::support::*;

#[test]
fn with_no_terminal_apply_and_destroy_need_yes() {
    let fleet = Fleet::deployed(&[target(&[A], &[R1])], &[]);
    fleet.edit_template(2);
    fleet.write("answer", "yes\n");
    for command in ["apply", "destroy --allow-delete"] {
        Run::of(fleet.command(command).stdin(std::fs::File::open(fleet.path("answer")).unwrap())).fails().says("--yes");
    }
    fleet.assert_no_write();
}

#[test]
fn a_delete_needs_allow_delete_or_nothing_at_all_is_written() {
    let fleet = Fleet::deployed(&[target(&[A, B], &[R1])], &[]);
    fleet.declare_sets(&[set("other", &[target(&[A], &[R1])], &[]), set("app", &[target(&[A, C], &[R1])], &[])]);
    fleet.apply().fails().says("--allow-delete");
    fleet.run("apply --yes --allow-delete --max-deletes 0").fails().says("--max-deletes 1");
    fleet.assert_no_write();
    fleet.run("apply --yes --allow-delete").succeeds();
    assert_eq!(fleet.app().cell_keys(), [(A, R1), (C, R1)]);
}

#[test]
fn a_mass_delete_needs_its_number() {
    let fleet = Fleet::deployed(&[target(&accounts(40), &[R1])], &[]);
    fleet.declare(&[target(&accounts(29), &[R1])], &[]);
    fleet.run("apply --yes --allow-delete").fails().says("--max-deletes 11");
    fleet.run("apply --yes --allow-delete --max-deletes 10").fails().says("--max-deletes 11");
    fleet.run("apply --yes --max-deletes 11").fails().says("--allow-delete");
    fleet.assert_no_write();
    fleet.run("apply --yes --allow-delete --max-deletes 11").succeeds();
    fleet.declare(&[target(&accounts(19), &[R1])], &[]);
    fleet.run("apply --yes --allow-delete").succeeds();
    assert_eq!(fleet.app().cells.len(), 19);
}

#[test]
fn destroy_meets_the_same_guards_and_removes_only_the_chosen_set() {
    let fleet = Fleet::new();
    fleet.declare_sets(&[set("app", &[target(&accounts(12), &[R1])], &[]), set("other", &[target(&[A], &[R1])], &[])]);
    fleet.apply().succeeds();
    fleet.aws.clear_logs();
    assert_eq!(fleet.run("plan app --destroy --format json").json()["stack_sets"][0]["action"], "delete");
    fleet.run("destroy app --yes").fails().says("--allow-delete").says("--max-deletes 12");
    fleet.assert_no_write();
    fleet.run("destroy app --yes --allow-delete --max-deletes 12").succeeds();
    assert_eq!(fleet.aws.stack_set_names(), ["other"]);
    fleet.run("destroy app --yes").succeeds();
}

#[test]
fn a_narrowed_destroy_keeps_the_set_and_its_other_cells() {
    let fleet = Fleet::deployed(&[target(&[A, B], &[R1])], &[]);
    fleet.run(&format!("destroy --yes --allow-delete --accounts {A}")).succeeds();
    assert_eq!(fleet.app().cell_keys(), [(B, R1)]);
}

#[test]
fn an_absent_set_is_deleted_and_can_retain_its_stacks() {
    let fleet = Fleet::deployed(&[target(&[A], &[R1])], &[]);
    fleet.declare(&[target(&[A], &[R1])], &["state: absent", "retain_stacks: true"]);
    fleet.run("apply --yes --allow-delete").succeeds();
    assert_eq!(fleet.aws.calls_of("DeleteStackInstances")[0].text("RetainStacks"), Some("true"));
    assert_eq!(fleet.aws.stack_set("app"), None);
    fleet.assert_converged();
}

#[test]
fn a_protected_set_refuses_any_delete_and_an_unapproved_replacement() {
    let fleet = Fleet::deployed(&[target(&[A, B], &[R1])], &["protect: true"]);
    fleet.run("destroy --yes --allow-delete --max-deletes 9").fails().says("protect");
    fleet.declare(&[target(&[A], &[R1])], &["protect: true"]);
    fleet.run("apply --yes --allow-delete --allow-replace").fails().says("protect");
    fleet.declare(&[target(&[A, B], &[R1])], &["protect: true"]);
    fleet.write("template.yaml", &template(1).replace("DisplayName", "TopicName"));
    fleet.apply().fails().says("--allow-replace");
    fleet.assert_no_write();
    fleet.run("apply --yes --allow-replace").succeeds();
    assert_eq!(fleet.touched(), [A, B]);
}

#[test]
fn a_narrowed_run_changes_the_definition_only_when_told_to() {
    let fleet = Fleet::new();
    let sets: Vec<String> =
        (0..10).map(|number| set(&format!("s{number}"), &[target(&[A, B, C], &[R1])], &[])).collect();
    fleet.declare_sets(&sets);
    fleet.apply().succeeds();
    fleet.aws.clear_logs();
    fleet.edit_template(2);
    fleet.run(&format!("apply s3 --yes --accounts {A}")).fails().says("--update-definition");
    fleet.assert_no_write();

    let plan = fleet.run(&format!("plan s3 --accounts {A} --update-definition --format json")).succeeds().json();
    assert_eq!(plan["stack_sets"][0]["left_outdated"], 2);
    fleet.run(&format!("apply s3 --yes --accounts {A} --update-definition")).succeeds();
    assert_eq!(fleet.touched(), [A]);
    assert_eq!(fleet.aws.stack_set("s3").unwrap().cell(B, R1).unwrap().status, CellStatus::Outdated);
    let calls = fleet.aws.calls();
    let mut named = calls.iter().filter_map(|call| call.text("StackSetName"));
    assert!(named.all(|name| name.starts_with("s3")), "another set was read or written");

    fleet.aws.clear_logs();
    fleet.run("apply s3 --yes").succeeds();
    assert_eq!(fleet.touched(), [B, C]);
}

#[test]
fn a_change_of_tags_alone_goes_everywhere_or_nowhere() {
    let fleet = Fleet::deployed(&[target(&[A, B], &[R1])], &[]);
    fleet.declare(&[target(&[A, B], &[R1])], &["tags: {owner: security}", "waves: [{percent: 50}]"]);
    fleet.apply().fails().says("--all-at-once");
    fleet.assert_no_write();
    fleet.run("apply --yes --all-at-once").succeeds();
    assert_eq!(fleet.writes(), ["UpdateStackSet"]);
    assert!(fleet.app().cells.values().all(|cell| cell.stack.as_ref().unwrap().tags["owner"] == "security"));
}
