//! Service-managed sets and `deployment_targets`.

use stackfleet_sim::{AccountState, NewSet};

use crate::project::*;

on_both_tools!(
    each_filter_changes_only_the_cells_that_differ,
    ous_come_and_go_and_an_empty_one_is_a_target,
    resources_on_different_ous_keep_to_their_own,
    resources_on_one_ou_keep_to_their_own,
    a_delegated_administrator_says_so_on_every_call,
    a_closed_account_is_reported_until_it_is_detached,
);

/// A, B and C are in X, C a level further down, and D is in Y. Gives the ids of X and Y.
pub fn organize(project: &Project, auto_deployment: bool) -> (String, String) {
    for (account, ou) in [(A, "/X"), (B, "/X"), (C, "/X/Inner"), (D, "/Y")] {
        project.aws.add_account(account, &format!("member-{account}"), ou).unwrap();
    }
    project.aws.create_set(NewSet::new(SET, TEMPLATE).service_managed(auto_deployment)).unwrap();
    (project.aws.ou_id("/X").unwrap(), project.aws.ou_id("/Y").unwrap())
}

/// Arguments that target `ous` in R1. `more` goes inside the block.
pub fn targets(ous: &[&str], more: &str) -> String {
    format!("regions = [{R1:?}]\ndeployment_targets {{\norganizational_unit_ids = {ous:?}\n{more}\n}}\n")
}

fn filter(kind: &str, accounts: &[&str]) -> String {
    format!("account_filter_type = {kind:?}\naccounts = {accounts:?}")
}

fn each_filter_changes_only_the_cells_that_differ(project: Project) {
    let (x, _) = organize(&project, false);
    let change_to = |more: &str| project.change_to(&resource("main", &targets(&[&x], more)));
    let stack_of_a = || project.set().cell(A, R1).unwrap().stack_id().unwrap().to_owned();

    change_to(&filter("INTERSECTION", &[A])).did(&[CREATE], 1);
    let first_stack = stack_of_a();
    change_to(&filter("INTERSECTION", &[A, B, D])).did(&[CREATE], 1);
    change_to(&filter("DIFFERENCE", &[B, C])).did(&[DELETE], 1);
    project.assert_cells(&[(A, R1)]);
    change_to(&filter("DIFFERENCE", &[B])).says("1 to create, 0 to update, 0 to delete").did(&[CREATE], 1);
    project.assert_cells(&[(A, R1), (C, R1)]);
    change_to("account_filter_type = \"NONE\"").did(&[CREATE], 1);
    change_to(&filter("UNION", &[D])).did(&[CREATE], 1);
    project.assert_cells(&[(A, R1), (B, R1), (C, R1), (D, R1)]);

    project.aws.put_object("lists", "accounts.csv", format!("{A},{B}\n"));
    change_to("account_filter_type = \"INTERSECTION\"\naccounts_url = \"s3://lists/accounts.csv\"");
    project.assert_cells(&[(A, R1), (B, R1)]);
    project.aws.put_object("lists", "accounts.csv", format!("{A}\n{C}\n"));
    project.converge().says("1 to create, 0 to update, 1 to delete").did(&[DELETE, CREATE], 2);
    assert_eq!(stack_of_a(), first_stack);

    // A list that has gone bad deletes nothing, and does not stand in the way of the change that drops it.
    project.aws.put_object("lists", "accounts.csv", "");
    project.apply().exits(1).says("the account list is empty").wrote_nothing();
    change_to(&filter("INTERSECTION", &[A])).did(&[DELETE], 1);
}

fn ous_come_and_go_and_an_empty_one_is_a_target(project: Project) {
    let (x, y) = organize(&project, true);
    let empty = project.aws.add_ou("/Empty").unwrap();
    let change_to = |ous: &[&str], more: &str| project.change_to(&resource("main", &(targets(ous, "") + more)));
    let armed = || project.set().armed_targets.into_iter().map(|(ou, _)| ou).collect::<Vec<_>>();

    change_to(&[&empty], "").says("Add 1 OU target").did(&[CREATE], 0);
    project.aws.add_account("555555555555", "newcomer", "/Empty").unwrap();
    project.aws.settle();
    project.plan().exits(0);
    project.assert_cells(&[("555555555555", R1)]);

    change_to(&[&empty, &x, &y], "").did(&[CREATE], 4);
    change_to(&[&x], "").says(&format!("{D}, 555555555555 in {R1}")).did(&[DELETE], 2);
    assert_eq!(armed(), [x.as_str()]);
    let updated = change_to(&[&x], "parameter_overrides = { Level = \"two\" }").did(&[UPDATE], 3);
    assert_eq!(updated.writes[0].texts("DeploymentTargets.OrganizationalUnitIds"), [&x]);

    project.configure(&resource("main", &targets(&["ou-none-12345678"], ""))).plan().exits(1).says("ou-none-12345678");
    project.configure("").apply().exits(0).did(&[DELETE], 3);
    assert!(armed().is_empty());
}

fn resources_on_different_ous_keep_to_their_own(project: Project) {
    let (x, y) = organize(&project, true);
    let (on_x, on_y) = (resource("x", &targets(&[&x], "")), resource("y", &targets(&[&y], "")));
    project.change_to(&(on_x + &on_y)).did(&[CREATE, CREATE], 4);

    project.aws.replace_template(SET, &TEMPLATE.replace("Topic:", "Alerts:")).unwrap();
    project.aws.move_account(A, "/Y").unwrap();
    project.aws.settle();
    project.plan().exits(0);
    project.change_to(&on_y).did(&[DELETE], 2);
    project.assert_cells(&[(A, R1), (D, R1)]);
}

fn resources_on_one_ou_keep_to_their_own(project: Project) {
    let (x, _) = organize(&project, false);
    let canary = resource("canary", &targets(&[&x], &filter("INTERSECTION", &[A])));
    let rest = resource("rest", &targets(&[&x], &filter("DIFFERENCE", &[A])));
    project.change_to(&(canary + &rest)).did(&[CREATE, CREATE], 3);
    project.change_to(&rest).did(&[DELETE], 1);
    project.assert_cells(&[(B, R1), (C, R1)]);

    // Without auto-deployment, the cell of an account that has left the OU is still this resource's to delete.
    project.aws.move_account(B, "/Y").unwrap();
    project.converge().says("0 to create, 0 to update, 1 to delete").did(&[DELETE], 1);
}

fn a_delegated_administrator_says_so_on_every_call(mut project: Project) {
    let (x, y) = organize(&project, false);
    project.aws.add_delegated_administrator(D).unwrap();
    project.aws.create_ou_instances(SET, &[&x], &[R1]).unwrap();
    project.act_as(D);
    project.aws.before_call("*", |_, call| {
        if call.service == stackfleet_sim::Service::CloudFormation && call.action.contains("Stack") {
            assert_eq!(call.text("CallAs"), Some("DELEGATED_ADMIN"), "{}", call.action);
        }
    });
    let on = |ous: &[&str]| resource("main", &(targets(ous, "") + "call_as = \"DELEGATED_ADMIN\""));

    project.configure(&on(&[&x]));
    project.run(&["import", "stackfleet_stack_instances.main", "audit,DELEGATED_ADMIN"]).exits(0);
    project.converge().wrote_nothing();
    project.change_to(&on(&[&y])).did(&[DELETE, CREATE], 4);
    project.destroy().did(&[DELETE], 1);
}

fn a_closed_account_is_reported_until_it_is_detached(project: Project) {
    let (x, _) = organize(&project, false);
    let with = |more: &str| resource("main", &(targets(&[&x], "") + more));
    project.change_to(&with(""));
    project.aws.set_account_state(B, AccountState::Suspended).unwrap();
    let overridden = "parameter_overrides = { Level = \"two\" }\n";
    project.change_to(&with(overridden)).did(&[UPDATE], 2);
    project.plan().exits(0).says(B).says("detach_stuck = true");
    project.change_to(&with(&format!("{overridden}detach_stuck = true")));
    project.assert_cells(&[(A, R1), (C, R1)]);
    assert_eq!(project.set().retained_stacks.len(), 1);
}
