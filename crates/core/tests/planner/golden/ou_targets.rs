//! Service-managed sets: which OUs and filters the calls name, and which targets they arm and disarm.

use crate::builder::{Organization, app_in_ous, change, create, deployed, numbered_accounts, set, target};

#[test]
fn whole_ous_are_armed_by_one_unfiltered_create() {
    assert_plan!(create(app_in_ous("/Prod /Empty", "us").auto_deploying()));
}

#[test]
fn an_ou_with_an_exclusion_is_created_by_a_list_of_accounts() {
    assert_plan!(create(set("app").service_managed().target(target("/Prod", "us").except("b"))));
}

#[test]
fn named_accounts_go_under_their_parents_and_no_call_names_an_ou_with_its_ancestor() {
    assert_plan!(create(app_in_ous("a c d", "us")));
}

#[test]
fn an_ou_whose_instances_exist_is_armed_by_a_create_that_excludes_them() {
    let declared = app_in_ous("/Dev", "us").auto_deploying();
    assert_plan!(change(deployed(declared.clone()).armed("", ""), declared));
}

#[test]
fn a_removed_ou_and_region_are_disarmed_by_unfiltered_deletes() {
    assert_plan!(change(app_in_ous("/Prod /Dev /Empty", "us eu"), app_in_ous("/Prod", "us")));
}

#[test]
fn an_ou_narrowed_to_its_child_stays_armed() {
    assert_plan!(change(app_in_ous("/Prod", "us"), app_in_ous("/Prod/Eu", "us")));
}

#[test]
fn an_ou_widened_to_its_parent_gets_only_the_missing_instances() {
    assert_plan!(change(app_in_ous("/Prod/Eu", "us"), app_in_ous("/Prod", "us")));
}

#[test]
fn a_moved_account_is_deleted_under_the_ou_that_its_instance_reports() {
    let declared = app_in_ous("/Prod", "us");
    assert_plan!(change(declared.clone(), declared).organization(Organization::default().place("b", "/Dev")));
}

#[test]
fn destroy_makes_no_call_to_disarm_an_empty_ou() {
    let declared = app_in_ous("/Dev /Empty", "us");
    assert_plan!(change(declared.clone(), declared.absent()));
}

#[test]
fn a_call_names_at_most_fifty_ous() {
    let accounts = numbered_accounts(51);
    let one_ou_each = |organization: Organization, name| organization.place(name, &format!("/{name}"));
    let organization = accounts.split(' ').fold(Organization::default(), one_ou_each);
    let plan = create(app_in_ous(&accounts, "us")).organization(organization).plan();
    assert_eq!(plan.operations().iter().map(|operation| operation.count).collect::<Vec<_>>(), [0, 50, 1]);
}
