//! Editing OUs, exclusions and accounts touches exactly the cells that differ.

use crate::harness::*;

#[test]
fn lifting_an_exclusion_creates_one_cell_and_deletes_none() {
    for model in EVERY_MODEL {
        let project = Project::with_tree(&[("/X", "a b c")]);
        project.declare_short(model, "{ous: [/X], exclude_accounts: [b, c], regions: [r1]}");
        assert_eq!(project.converge().deployed(), ["create a r1"]);
        project.declare_short(model, "{ous: [/X], exclude_accounts: [b], regions: [r1]}");
        let run = project.converge();
        assert_eq!(run.deployed(), ["create c r1"]);
        assert_eq!(run.actions(), ["CreateStackInstances"]);
    }
}

#[test]
fn excluding_an_account_deletes_its_stack_alone() {
    for model in EVERY_MODEL {
        let project = Project::with_tree(&[("/X", "a b")]);
        project.declare_short(model, "{ous: [/X], regions: [r1, r2]}");
        project.converge();
        project.declare_short(model, "{ous: [/X], exclude_accounts: [b], regions: [r1, r2]}");
        assert_eq!(project.converge().deployed(), ["delete b r1", "delete b r2"]);
        assert_eq!(project.cells(), ["a r1", "a r2"]);
    }
}

#[test]
fn a_named_account_is_reached_through_its_own_ou_and_an_intersection() {
    let project = Project::with_tree(&[("/X", "c"), ("/X/Y", "a b")]);
    project.declare_short(SERVICE_MANAGED, "{accounts: [a], regions: [r1]}");
    let run = project.converge();
    assert_eq!(run.deployed(), ["create a r1"]);
    let create = run.calls_of("CreateStackInstances")[0];
    assert_eq!(create.texts("DeploymentTargets.OrganizationalUnitIds"), [project.aws.ou_id("/X/Y").unwrap()]);
    assert_eq!(create.text("DeploymentTargets.AccountFilterType"), Some("INTERSECTION"));
    assert_eq!(create.texts("DeploymentTargets.Accounts"), [id("a")]);
}

#[test]
fn naming_a_second_account_leaves_the_first_stack_alone() {
    let project = Project::with_tree(&[("/X", "a b c")]);
    project.declare_short(SERVICE_MANAGED, "{accounts: [a], regions: [r1]}");
    project.converge();
    let stack = project.stack_id("a");
    project.declare_short(SERVICE_MANAGED, "{accounts: [a, b], regions: [r1]}");
    assert_eq!(project.converge().deployed(), ["create b r1"]);
    assert_eq!(project.stack_id("a"), stack);
    project.declare_short(SERVICE_MANAGED, "{accounts: [a], regions: [r1]}");
    assert_eq!(project.converge().deployed(), ["delete b r1"]);
}

#[test]
fn adding_an_ou_is_one_create_for_that_ou() {
    for model in EVERY_MODEL {
        let project = Project::with_tree(&[("/X", "a"), ("/Y", "b c")]);
        project.declare_short(model, "{ous: [/X], regions: [r1]}");
        project.converge();
        let stack = project.stack_id("a");
        project.declare_short(model, "{ous: [/X, /Y], regions: [r1]}");
        let run = project.converge();
        assert_eq!(run.actions(), ["CreateStackInstances"]);
        assert_eq!(run.deployed(), ["create b r1", "create c r1"]);
        assert_eq!(project.stack_id("a"), stack);
    }
}

#[test]
fn removing_an_ou_plans_each_delete_and_takes_only_its_stacks() {
    for model in EVERY_MODEL {
        let project = Project::with_tree(&[("/X", "a"), ("/Y", "b c")]);
        project.declare_short(model, "{ous: [/X, /Y], regions: [r1]}");
        project.converge();
        project.declare_short(model, "{ous: [/X], regions: [r1]}");
        let planned = &project.plan("")["stack_sets"][0];
        assert_eq!(planned["instances"]["delete"], 2);
        assert_eq!(planned["operations"][0]["accounts"], serde_json::json!([id("b"), id("c")]));
        project
            .run("plan")
            .shows("deletes 2 instances and their stacks: b, c × us-east-1")
            .shows("deleted with their stacks: AWS::SNS::Topic Topic");
        project.run("apply --yes").fails().writes_nothing().shows("--allow-delete");
        assert_eq!(project.converge().deployed(), ["delete b r1", "delete c r1"]);
        assert_eq!(project.armed(&["/X", "/Y"]), if model == SELF_MANAGED { vec![] } else { vec!["/X r1"] });
    }
}

#[test]
fn an_ou_covers_its_descendants_and_the_plan_names_them() {
    for model in [SELF_MANAGED, AUTO_DEPLOYING] {
        let project = Project::with_tree(&[("/X", "a"), ("/X/Y", ""), ("/X/Y/Z", "b"), ("/W", "c")]);
        project.declare_short(model, "{ous: [/X], regions: [r1]}");
        project.run("plan --verbose").shows(&format!("a ({})", id("a"))).shows(&format!("b ({})", id("b")));
        assert_eq!(project.converge().deployed(), ["create a r1", "create b r1"]);
    }
}

#[test]
fn excluding_a_nested_ou_and_taking_it_back_touches_only_its_accounts() {
    for model in EVERY_MODEL {
        let project = Project::with_tree(&[("/X", "a"), ("/X/Y", "b"), ("/X/Y/Z", "c")]);
        project.declare_short(model, "{ous: [/X], regions: [r1]}");
        project.converge();
        project.declare_short(model, "{ous: [/X], exclude_ous: [/X/Y], regions: [r1]}");
        assert_eq!(project.converge().deployed(), ["delete b r1", "delete c r1"]);
        project.declare_short(model, "{ous: [/X], regions: [r1]}");
        assert_eq!(project.converge().deployed(), ["create b r1", "create c r1"]);
    }
}

#[test]
fn a_parent_and_its_child_declared_together_deploy_each_cell_once() {
    let project = Project::with_tree(&[("/X", "a"), ("/X/Y", "b")]);
    project.declare_short(AUTO_DEPLOYING, "{ous: [/X, /X/Y], regions: [r1]}, {ous: [/X/Y], regions: [r2]}");
    assert_eq!(project.converge().deployed(), ["create a r1", "create b r1", "create b r2"]);
    project.declare_short(AUTO_DEPLOYING, "{ous: [/X], regions: [r1]}");
    assert_eq!(project.converge().deployed(), ["delete b r2"]);
}

#[test]
fn widening_a_target_to_its_parent_deploys_only_the_new_accounts() {
    let project = Project::with_tree(&[("/X", "a"), ("/X/Y", "b")]);
    project.declare_short(AUTO_DEPLOYING, "{ous: [/X/Y], regions: [r1]}");
    project.converge();
    project.declare_short(AUTO_DEPLOYING, "{ous: [/X], regions: [r1]}");
    assert_eq!(project.converge().deployed(), ["create a r1"]);
    project.join("c", "/X");
    assert_eq!(project.cells(), ["a r1", "b r1", "c r1"]);
}

#[test]
fn an_override_on_an_ou_is_one_update_addressed_by_deployment_targets() {
    let project = Project::with_tree(&[("/X", "a b"), ("/Y", "c")]);
    let declare = |level: &str| {
        let targets =
            format!("{{ous: [/X], regions: [r1], overrides: {{Level: {level}}}}}, {{ous: [/Y], regions: [r1]}}");
        project.declare_short(SERVICE_MANAGED, &targets);
    };
    declare("1");
    project.converge();
    declare("2");
    let run = project.converge();
    assert_eq!(run.actions(), ["UpdateStackInstances"]);
    assert_eq!(run.deployed(), ["update a r1", "update b r1"]);
    assert_eq!(run.writes()[0].texts("Accounts"), NOTHING);
    assert_eq!(run.writes()[0].texts("DeploymentTargets.OrganizationalUnitIds"), [project.aws.ou_id("/X").unwrap()]);
    assert_eq!([project.deployed_value("a", "Level"), project.deployed_value("c", "Level")], ["2", "basic"]);
}

#[test]
fn every_call_that_names_accounts_states_its_filter() {
    let project = Project::with_tree(&[("/X", "a b c"), ("/Y", "d")]);
    let steps = [
        "{ous: [/X], exclude_accounts: [c], regions: [r1, r2]}",
        "{ous: [/X, /Y], exclude_accounts: [b], regions: [r1, r2]}, {accounts: [a], regions: [r1], overrides: {Level: 2}}",
        "{accounts: [d], regions: [r2]}",
    ];
    let mut filtered = 0;
    for targets in steps {
        project.declare_short(SERVICE_MANAGED, targets);
        let run = project.converge();
        for call in run.writes().into_iter().filter(|call| !call.texts("DeploymentTargets.Accounts").is_empty()) {
            let filter = call.text("DeploymentTargets.AccountFilterType");
            assert!(matches!(filter, Some("INTERSECTION" | "DIFFERENCE")), "{}", call.input);
            filtered += 1;
        }
    }
    assert!(filtered >= 3);
    assert_eq!(project.cells(), ["d r2"]);
}

#[test]
fn the_management_account_is_left_out_with_a_note() {
    let project = Project::with_tree(&[("/", "a"), ("/X", "b")]);
    project.declare_short(AUTO_DEPLOYING, "{ous: [/], regions: [r1]}");
    project.run("plan").shows("management account");
    assert_eq!(project.converge().deployed(), ["create a r1", "create b r1"]);
    project.run("apply --yes").succeeds().writes_nothing();
}

#[test]
fn sixty_ous_go_in_calls_of_at_most_fifty() {
    let project = Project::with_tree(&[]);
    let paths: Vec<String> = (0..60).map(|number| format!("/Team{number}")).collect();
    for (number, path) in paths.iter().enumerate() {
        project.aws.add_account(&format!("2000000000{number:02}"), &format!("team-{number}"), path).unwrap();
    }
    let keys = format!("{AUTO_DEPLOYING}, preferences: {{max_concurrent: 100%, concurrency_mode: soft}}");
    let declare =
        |paths: &[String]| project.declare_short(&keys, &format!("{{ous: [{}], regions: [r1]}}", paths.join(", ")));
    let sizes = |run: &Run, action: &str| -> Vec<usize> {
        run.calls_of(action).iter().map(|call| call.texts("DeploymentTargets.OrganizationalUnitIds").len()).collect()
    };
    declare(&paths);
    let run = project.converge();
    assert_eq!(run.deployed().len(), 60);
    assert_eq!(sizes(&run, "CreateStackInstances").len(), 2);
    assert!(sizes(&run, "CreateStackInstances").iter().all(|size| *size <= 50));

    declare(&paths[..1]);
    let run = project.converge_with("--max-deletes 59");
    assert_eq!(run.deployed().len(), 59);
    assert_eq!(sizes(&run, "DeleteStackInstances").len(), 2);
    assert_eq!(project.cells(), ["200000000000 r1"]);
    assert_eq!(project.armed(&["/Team0"]), ["/Team0 r1"]);
}

#[test]
fn an_account_that_moves_between_declared_ous_keeps_its_stack() {
    let project = Project::with_tree(&[("/X", "a b"), ("/Y", "c")]);
    project.declare_short(SERVICE_MANAGED, "{ous: [/X, /Y], regions: [r1]}");
    project.converge();
    let stack = project.stack_id("b");
    project.move_account("b", "/Y");
    project.assert_settled("");
    project.edit_template(2);
    assert_eq!(project.converge().deployed(), ["update a r1", "update b r1", "update c r1"]);
    assert_eq!(project.stack_id("b"), stack);
}

#[test]
fn an_account_that_moved_out_is_deleted_by_the_ou_that_its_cell_reports() {
    let project = Project::with_tree(&[("/X", "a b"), ("/Y", "c")]);
    project.declare_short(SERVICE_MANAGED, "{ous: [/X], regions: [r1]}");
    project.converge();
    project.move_account("b", "/Y");
    project.move_account("c", "/X");
    let run = project.converge();
    assert_eq!(run.deployed(), ["create c r1", "delete b r1"]);
    let delete = run.calls_of("DeleteStackInstances")[0];
    assert_eq!(delete.texts("DeploymentTargets.OrganizationalUnitIds"), [project.aws.ou_id("/X").unwrap()]);
    assert_eq!(delete.text("DeploymentTargets.AccountFilterType"), Some("INTERSECTION"));
}
