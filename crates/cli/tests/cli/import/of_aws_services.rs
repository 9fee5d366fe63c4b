//! `--all` leaves out the sets that an AWS service manages.

use stackfleet_testkit::sim::NewSet;

use crate::harness::*;

const BASELINE: &str = "AWSControlTowerBP-BASELINE-CONFIG";
const MANAGED: [&str; 5] = [
    BASELINE,
    "AWSControlTowerExecutionRole",
    "AWS-QuickSetup-PatchPolicy-LA-ab1cd",
    "SSMQuickSetup-hosts",
    "SC-111111111111-pp-abcdefgh",
];

fn with_sets(names: &[&str]) -> Project {
    let project = Project::empty();
    for name in names {
        project.aws.create_set(NewSet::new(name, &template(1))).unwrap();
        project.aws.create_instances(name, &[A], &[R1], &[]).unwrap();
    }
    project
}

#[test]
fn so_that_an_account_which_the_service_enrols_keeps_its_stack() {
    let own = [SET, "SC-audit-role", "AWS-baseline", "after-AWSControlTower"];
    let project = with_sets(&[&MANAGED[..], &own].concat());
    let run = project.import("--all").says("AWS Control Tower").says("Quick Setup").says("Service Catalog");
    let run = MANAGED.iter().fold(run, |run, name| run.says(name).never_prints(name));
    own.iter().fold(run, |run, name| run.prints(&format!("{name}:")));
    project.aws.create_instances(BASELINE, &[B], &[R1], &[]).unwrap();
    project.assert_settled("");
}

#[test]
fn unless_they_are_named() {
    let project = with_sets(&[BASELINE]);
    project.run("import --all").succeeds().says("name it").never_says("has no stack set");
    project.import(BASELINE).prints(BASELINE).never_says("left out");
}
