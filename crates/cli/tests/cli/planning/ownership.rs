//! Several manifests on one set each settle, and none touches another's cells.

use crate::harness::*;

const OWNER: &str = "-f owner.yaml";
const TEAM: &str = "-f team.yaml";

fn declare_owner(project: &Project, model: &str, targets: &str) {
    let set = format!("{SET}: {{ownership: shared, template: template.yaml, {model}, targets: [{targets}]}}");
    project.write_short("owner.yaml", &format!("stack_sets:\n  {set}"));
}

fn declare_team(project: &Project, targets: &str) {
    project.write_short("team.yaml", &format!("stack_sets:\n  {SET}: {{ownership: attached, targets: [{targets}]}}"));
}

/// The owner has `a` in `r1`; the team has `b` in both regions, with an override.
fn shared_fleet(model: &str) -> Project {
    let project = Project::with_tree(&[("/X", "a"), ("/Y", "b")]);
    declare_owner(&project, model, "{ous: [/X], regions: [r1]}");
    assert_eq!(project.converge_with(OWNER).deployed(), ["create a r1"]);
    declare_team(&project, "{ous: [/Y], regions: [r1, r2], overrides: {Level: team}}");
    assert_eq!(project.converge_with(TEAM).deployed(), ["create b r1", "create b r2"]);
    project.assert_settled(OWNER);
    project
}

#[test]
fn the_owners_template_edit_reaches_every_cell_and_keeps_both_sides_targets_and_overrides() {
    for model in EVERY_MODEL {
        let project = shared_fleet(model);
        let armed = project.app().armed_targets;
        project.edit_template(2);
        let run = project.converge_with(OWNER);
        assert_eq!(run.actions(), ["UpdateStackSet"]);
        assert_eq!(run.deployed(), ["update a r1", "update b r1", "update b r2"]);
        assert_eq!(project.app().armed_targets, armed);
        assert_eq!(project.deployed_value("b", "Level"), "team");
        project.assert_settled(TEAM);
    }
}

#[test]
fn an_attached_account_comes_and_goes_alone() {
    for model in EVERY_MODEL {
        let project = shared_fleet(model);
        declare_team(&project, "{ous: [/Y], regions: [r1]}");
        assert_eq!(project.converge_with(TEAM).deployed(), ["delete b r2", "update b r1"]);
        let run = project.run(&format!("destroy --yes --allow-delete {TEAM}")).succeeds();
        assert_eq!(run.deployed(), ["delete b r1"]);
        assert_eq!(project.cells(), ["a r1"]);
        project.assert_settled(OWNER);
    }
}

#[test]
fn no_regions_removes_an_accounts_cells_whereas_dropping_its_target_only_lets_go_of_them() {
    let project = shared_fleet(SELF_MANAGED);
    declare_team(&project, "");
    project.assert_settled(TEAM);
    declare_team(&project, "{accounts: [b], regions: []}");
    assert_eq!(project.converge_with(TEAM).deployed(), ["delete b r1", "delete b r2"]);
}

#[test]
fn two_owners_in_one_ou_never_delete_each_others_cells() {
    let project = Project::with_tree(&[("/X", "a b")]);
    declare_owner(&project, SERVICE_MANAGED, "{accounts: [a], regions: [r1]}");
    declare_team(&project, "{accounts: [b], regions: [r1]}");
    project.converge_with(OWNER);
    project.converge_with(TEAM);
    declare_owner(&project, SERVICE_MANAGED, "{accounts: [a], regions: [r2]}");
    assert_eq!(project.converge_with(OWNER).deployed(), ["create a r2", "delete a r1"]);
    assert_eq!(project.cells(), ["a r2", "b r1"]);
    project.assert_settled(TEAM);
}

#[test]
fn destroying_a_shared_set_leaves_the_set_and_the_other_owners_cells() {
    for model in [SELF_MANAGED, AUTO_DEPLOYING] {
        let project = shared_fleet(model);
        assert_eq!(
            project.run(&format!("destroy --yes --allow-delete {OWNER}")).succeeds().deployed(),
            ["delete a r1"]
        );
        assert_eq!(project.cells(), ["b r1", "b r2"]);
        project.assert_settled(TEAM);
    }
}

#[test]
fn an_attached_cell_that_awaits_the_owners_rollout_is_reported_and_left() {
    let project = shared_fleet(SELF_MANAGED);
    project.edit_template(2);
    let canary = project.run(&format!("apply --yes --accounts a --update-definition {OWNER}")).succeeds();
    assert_eq!(canary.deployed(), ["update a r1"]);
    project.run(&format!("apply --yes {TEAM}")).succeeds().writes_nothing().shows("waiting for the definition's owner");
    assert_eq!(project.converge_with(OWNER).deployed(), ["update b r1", "update b r2"]);
    assert_eq!(project.deployed_value("b", "Level"), "team");
}

#[test]
fn attaching_to_a_set_that_does_not_exist_is_an_error() {
    let project = Project::with_tree(&[("/Y", "b")]);
    declare_team(&project, "{accounts: [@b], regions: [r1]}");
    project.run(&format!("apply --yes {TEAM}")).fails().writes_nothing().shows(SET).shows("does not exist");
}

#[test]
fn one_file_attaches_an_account_to_sets_owned_elsewhere_in_its_own_order() {
    let project = Project::with_tree(&[("/X", "a b")]);
    let shared = format!("ownership: shared, {SELF_MANAGED}");
    let target = "{accounts: [@a], regions: [r1]}";
    project.declare_short_sets(&[("app", &shared, target), ("network", &shared, target)]);
    project.converge();
    let attached = "ownership: attached, targets: [{accounts: [@b], regions: [r1]}]";
    project.write_short(
        "team.yaml",
        &format!("stack_sets:\n  app: {{{attached}, depends_on: [network]}}\n  network: {{{attached}}}"),
    );
    let run = project.converge_with(TEAM);
    assert_eq!(run.deployed(), ["create b r1", "create b r1"]);
    assert_eq!([&run.timeline[0].set, &run.timeline[1].set], ["network", "app"]);
    assert!(run.timeline[0].ended <= run.timeline[1].started);
    project.assert_settled("");
}
