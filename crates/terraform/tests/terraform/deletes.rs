//! An apply deletes no more than its plan announced, whatever happens in between.

use crate::organizations::{organize, targets};
use crate::project::*;

on_both_tools!(
    each_resources_deletes_are_shown,
    a_list_that_is_cut_short_needs_max_deletes,
    a_list_edited_after_the_plan_stops_the_apply,
    a_cell_that_appears_after_the_plan_stops_the_apply
);

fn each_resources_deletes_are_shown(project: Project) {
    project.create_set();
    let with = |regions: &[&str]| [A, B, C].map(|id| resource(&format!("of{id}"), &cells_of(&[id], regions))).concat();
    project.configure(&with(&[R1, R2])).apply().exits(0);
    for (configuration, regions) in [(with(&[R1]), R2.to_owned()), (String::new(), format!("{R1}, {R2}"))] {
        let plan = project.configure(&configuration).plan().exits(2).never_says("more similar");
        [A, B, C].iter().fold(plan, |plan, account| plan.says(&format!("- {account} in {regions}")));
    }
}

fn a_list_edited_after_the_plan_stops_the_apply(project: Project) {
    project.create_set();
    let list = |accounts: &[&str]| project.aws.put_object("lists", "accounts.txt", accounts.join("\n"));
    let url = list(&[A, B, C, D]);
    project
        .change_to(&resource("main", &format!("regions = [{R1:?}]\ndeployment_targets {{ accounts_url = {url:?} }}")));

    // The same number of deletes, but of another cell.
    list(&[A, B, C]);
    project.plan().exits(2).says("announced_deletes = \"1 stack instance (");
    list(&[A, B, D]);
    project.apply_saved_plan().exits(1).says("announced_deletes").wrote_nothing();

    // A cell that someone else has deleted meanwhile is just one fewer to delete.
    list(&[A, B]);
    project.plan().exits(2).says("2 to delete");
    project.aws.delete_instance(SET, C, R1).unwrap();
    project.apply_saved_plan().exits(0).did(&[DELETE], 1);
    project.plan().exits(0);
}

fn a_cell_that_appears_after_the_plan_stops_the_apply(project: Project) {
    let (x, y) = organize(&project, true);
    project.change_to(&resource("main", &targets(&[&x, &y], "")));
    let join = |account: &str, ou: &str| {
        project.aws.add_account(account, &format!("newcomer-{account}"), ou).unwrap();
        project.aws.settle();
    };

    project.configure(&resource("main", &targets(&[&x], ""))).plan().exits(2).says("1 to delete");
    join("555555555555", "/Y");
    project.apply_saved_plan().exits(1).says("the last refresh did not see: 555555555555").wrote_nothing();
    project.converge().did(&[DELETE], 2);

    project.configure("").plan().exits(2).says("3 to delete");
    join("666666666666", "/X");
    project.apply_saved_plan().exits(1).says("the last refresh did not see: 666666666666").wrote_nothing();
    project.converge().did(&[DELETE], 4);
}

fn a_list_that_is_cut_short_needs_max_deletes(project: Project) {
    project.create_set();
    let accounts: Vec<String> = (0..14).map(|number| format!("5000000000{number:02}")).collect();
    let url = project.aws.put_object("lists", "accounts.txt", accounts.join("\n"));
    let with = |more: &str| resource("main", &format!("deployment_targets {{ accounts_url = {url:?} }}\n{more}"));
    project.configure(&with("")).apply().exits(0);

    project.aws.put_object("lists", "accounts.txt", accounts[..2].join("\n"));
    project.apply().exits(1).says("add max_deletes = 12").wrote_nothing();
    project.configure(&with("max_deletes = 11")).apply().exits(1).says("more than the 11 allowed").wrote_nothing();
    project.change_to(&with("max_deletes = 12")).did(&[DELETE], 12);
}
