//! A shell with another region, or another account's credentials.

use stackfleet_sim::{EcsService, MANAGEMENT_ACCOUNT, NewSet};

use crate::organizations::{organize, targets};
use crate::placement::placement;
use crate::project::*;

on_both_tools!(
    the_states_region_holds_unless_the_configuration_names_another,
    another_accounts_credentials_are_refused,
    delegated_administrators_may_take_over_from_each_other,
    a_state_of_version_1_is_not_emptied_by_another_account,
);

const DESTROY: [&str; 2] = ["destroy", "-auto-approve"];
const BLIND_DESTROY: [&str; 3] = ["destroy", "-auto-approve", "-refresh=false"];

fn the_states_region_holds_unless_the_configuration_names_another(mut project: Project) {
    project.create_set();
    project.aws.add_ecs_service(EcsService::new("prod", "web"));
    let with = |accounts: &[&str], field| {
        resource("main", &format!("accounts = {accounts:?}")) + &placement(&[("binpack", Some(field))], "")
    };
    project.configure(&with(&[A], "cpu")).apply().exits(0);

    project.set_variable("AWS_REGION", R3);
    project.plan().exits(0);
    let changed = project.change_to(&with(&[A, B], "memory"));
    assert_eq!(changed.writes.iter().map(|call| &*call.region).collect::<Vec<_>>(), ["us-east-1"; 2]);
    project.assert_cells(&[(A, "us-east-1"), (B, "us-east-1")]);
    for address in ["stackfleet_stack_instances.main", "stackfleet_ecs_service_placement.web"] {
        let replace = project.run(&["apply", "-auto-approve", &format!("-replace={address}")]);
        replace.exits(1).says("write region = \"us-east-1\"").wrote_nothing();
    }

    project.write("provider.tf", &format!("provider \"stackfleet\" {{ region = {R3:?} }}"));
    project.plan().exits(2).says("must be replaced");
}

fn another_accounts_credentials_are_refused(mut project: Project) {
    project.create_set();
    project.aws.add_account(D, "other", "/").unwrap();
    project.aws.add_ecs_service(EcsService::new("prod", "web"));
    let with = |accounts: &[&str], field| grid(accounts, &[R1], "") + &placement(&[("binpack", Some(field))], "");
    project.configure(&with(&[A, B], "cpu")).apply().exits(0);
    project.configure(&with(&[A], "memory")).plan().exits(2);

    project.act_as(D);
    let both = format!("is in account {MANAGEMENT_ACCOUNT}, but the credentials are for account {D}");
    let (of_set, of_service) = (format!("stack set audit {both}"), format!("ECS service prod/web {both}"));
    project.apply_saved_plan().exits(1).says(&of_set).says(&of_service).wrote_nothing();
    project.run(&["apply", "-refresh-only", "-auto-approve"]).exits(1).says(&of_set).says(&of_service);
    for command in [&DESTROY[..], &BLIND_DESTROY] {
        project.run(command).exits(1).says(&of_set).wrote_nothing();
    }

    project.act_as(MANAGEMENT_ACCOUNT);
    project.destroy().did(&[DELETE], 2);
}

fn delegated_administrators_may_take_over_from_each_other(mut project: Project) {
    let (x, _) = organize(&project, false);
    for account in [C, D] {
        project.aws.add_delegated_administrator(account).unwrap();
    }
    let on_x = |more: &str| resource("main", &(targets(&[&x], "") + more));
    let delegated = "call_as = \"DELEGATED_ADMIN\"\n";
    project.configure(&on_x("")).apply().exits(0);

    project.act_as(D);
    project.apply().exits(1).says(&format!("the credentials are for account {D}")).wrote_nothing();
    project.configure(&on_x(delegated)).apply().exits(0).wrote_nothing();
    let own = resource("own", &format!("{delegated}regions = [{R2:?}]"));
    project.configure(&(on_x(delegated) + &own)).apply().exits(0).did(&[CREATE], 1);

    // The default of `accounts` stays the account that created the resource.
    project.act_as(C);
    project.plan().exits(0);
    project.act_as(A);
    project.run(&DESTROY).exits(1).says(&format!("administrator {D}, but the credentials are for account {A}"));

    project.act_as(C);
    project.aws.delete_set(SET).unwrap();
    project.destroy().wrote_nothing();
}

fn a_state_of_version_1_is_not_emptied_by_another_account(mut project: Project) {
    let fixture = include_str!("../fixtures/state-v1.json");
    project.aws.create_set(NewSet::new(SET, TEMPLATE)).unwrap();
    project.aws.create_instances(SET, &[A, B], &[R1], &[("Level", "one")]).unwrap();
    project.aws.add_account(D, "other", "/").unwrap();
    project.configure(&grid(&[A, B], &[R1], "parameter_overrides = { Level = \"one\" }"));
    project.write("terraform.tfstate", fixture);
    project.act_as(D);
    project.run(&DESTROY).exits(1).says(&format!("account {D}, whose credentials these are, knows nothing"));

    // One refresh with the right credentials records the account.
    project.act_as(MANAGEMENT_ACCOUNT);
    project.apply().exits(0).wrote_nothing();
    project.act_as(D);
    project.run(&DESTROY).exits(1).says(&format!("is in account {MANAGEMENT_ACCOUNT}"));

    project.act_as(MANAGEMENT_ACCOUNT);
    project.write("terraform.tfstate", fixture);
    project.aws.delete_set(SET).unwrap();
    project.destroy().wrote_nothing();
}
