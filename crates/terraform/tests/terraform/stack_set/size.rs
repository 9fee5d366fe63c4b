//! A large fleet has a short plan and a small state.

use std::fs;

use super::*;

#[rustfmt::skip]
const REGIONS: [&str; 15] = [
    "us-east-1", "us-east-2", "us-west-1", "us-west-2", "eu-west-1", "eu-west-2", "eu-west-3", "eu-central-1",
    "eu-north-1", "ca-central-1", "sa-east-1", "ap-south-1", "ap-northeast-1", "ap-northeast-2", "ap-southeast-1",
];

on_both_tools!(adding_an_account_to_a_set_is_short, adding_an_account_to_instances_is_short);

fn adding_an_account_to_a_set_is_short(project: Project) {
    project.write("template.yaml", TEMPLATE);
    adding_an_account_is_short(&project, |accounts| stack_set(&target(accounts, &REGIONS, "")));
}

fn adding_an_account_to_instances_is_short(project: Project) {
    adding_an_account_is_short(&project, |accounts| {
        resource("main", &(cells_of(accounts, &REGIONS) + "short_plan = true"))
    });
}

fn adding_an_account_is_short(project: &Project, with: impl Fn(&[String]) -> String) {
    let accounts: Vec<String> = (0..=200).map(|index| format!("3{index:011}")).collect();
    project.create_set();
    project.configure(&with(&accounts[..200])).apply().exits(0).did(&[CREATE], 3000);
    let plan = project.configure(&with(&accounts)).plan().exits(2);
    assert!(plan.stdout.lines().count() < 100, "{}", plan.stdout);
    project.apply_saved_plan().exits(0).did(&[CREATE], 15);
    let size = fs::metadata(project.path("terraform.tfstate")).unwrap().len();
    assert!(size < 100_000, "{size}");
}
