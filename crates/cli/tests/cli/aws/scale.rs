//! What a run costs in calls and operations.

use std::time::Duration;

use stackfleet_testkit::sim::{CellFailure, Failure, Timing};
use stackfleet_testkit::wait_until;

use crate::harness::*;

#[test]
fn two_accounts_by_three_regions_are_one_operation() {
    let project = Project::deployed(&[target(&[A, B], &REGIONS[..3])], &[]);
    assert_eq!((project.app().operations.len(), project.app().cells.len()), (1, 6));
}

#[test]
fn a_converged_grid_of_800_by_8_costs_little_more_than_its_listing() {
    let project = Project::new();
    let fast = "preferences: {max_concurrent: 100%, concurrency_mode: soft, region_concurrency: parallel}";
    project.declare(&[target_at_level(&accounts(800), &REGIONS[..8], "strict")], &[fast]);
    let first = project.run("plan").succeeds().prints("6,400");
    assert!(first.stdout.lines().count() <= 24, "the plan does not fit one screen: {first}");
    project.apply().succeeds();
    std::fs::remove_dir_all(project.path(".stackfleet")).unwrap();
    project.aws.clear_logs();
    project.run("plan --detailed-exitcode").succeeds();
    project.assert_no_write();
    assert!(project.aws.call_count() <= 64 + 16, "it took {} calls", project.aws.call_count());
}

#[test]
fn overrides_that_others_set_are_read_once_and_then_cached() {
    let project = Project::deployed(&[target_at_level(&[A, B], &[R1], "strict")], &[]);
    project.aws.set_overrides("app", A, R1, &[("Level", "strict")]).unwrap();
    for (line, reads) in [("plan", 1), ("plan", 0), ("plan --refresh full", 2)] {
        project.aws.clear_logs();
        project.run(&format!("{line} --detailed-exitcode")).succeeds();
        assert_eq!(project.aws.calls_of("DescribeStackInstance").len(), reads, "{line}");
    }
    assert_eq!(project.read(".stackfleet/.gitignore"), "*\n");
}

#[test]
fn free_sets_run_together_and_a_dependent_one_waits() {
    let project = Project::new();
    let cell = [target(&[A], &[R1])];
    project.declare_sets(&[set("s1", &cell, &[]), set("s2", &cell, &["depends_on: [s1]"]), set("s3", &cell, &[])]);
    project.aws.pause();
    let apply = project.start("apply --yes");
    wait_until("s1 and s3 both run", || ["s1", "s3"].iter().all(|set| project.aws.operations(set).len() == 1));
    assert_eq!(project.aws.operations("s2"), []);
    project.aws.resume();
    apply.finish().succeeds();
    assert!(project.aws.operations("s2")[0].created >= project.aws.operations("s1")[0].ended.unwrap());
}

#[test]
fn five_owners_of_one_set_can_all_apply_at_once() {
    let project = Project::deployed(&[], &["ownership: shared"]);
    project.aws.pause();
    let start = |account: &String| {
        let attached = set("app", &[target(&[account], &[R1])], &["ownership: attached"]);
        let manifest = format!("version: 1\nstack_sets:\n{}", attached.replace("    template: template.yaml\n", ""));
        project.write(&format!("{account}.yaml"), &manifest);
        let mut apply = project.start(&format!("-f {account}.yaml apply --yes"));
        apply.wait_for_text("app");
        apply
    };
    let runs: Vec<Process> = accounts(5).iter().map(start).collect();
    project.aws.resume();
    runs.into_iter().for_each(|apply| drop(apply.finish().succeeds()));
    assert_eq!(project.touched(), accounts(5));
}

#[test]
fn a_throttled_directory_is_read_whole_and_once_or_not_used() {
    let project = Project::new();
    accounts(250).iter().for_each(|id| project.aws.add_account(id, &format!("n{id}"), "/Work").unwrap());
    let work = ["{ous: [/Work], regions: [us-east-1]}".to_owned()];
    project.declare_sets(&[set("app", &work, &[]), set("other", &work, &[])]);
    project.aws.fail_calls("ListAccountsForParent", 2, 2, Failure::Throttled);
    let plan = project.run("plan --format json").succeeds().json();
    assert_eq!(plan["stack_sets"][1]["instances"]["create"], 250);
    let pages = project.aws.calls_of("ListAccountsForParent");
    assert_eq!(pages.iter().filter(|page| page.accepted).count(), 250_usize.div_ceil(20));

    project.aws.fail_calls("ListAccountsForParent", 2, usize::MAX, Failure::error("AccessDeniedException", "no"));
    project.apply().fails().says("ListAccountsForParent");
    project.assert_no_write();
}

#[test]
fn a_long_operation_is_awaited_with_counts_in_the_log() {
    let project = Project::new();
    project.aws.set_timing(Timing { cell: Duration::from_secs(72), cell_spread: Duration::ZERO, ..Timing::default() });
    project.declare(&[target(&accounts(50), &[R1])], &[]);
    project.aws.pause();
    let mut apply = project.start("apply --yes");
    project.wait_for_write("CreateStackInstances");
    project.aws.advance(Duration::from_secs(1810));
    apply.wait_for_text("25 of 50 done");
    project.aws.resume();
    apply.finish().succeeds().never_shows("\x1b").never_shows("\r");
    let [create] = &project.app().operations[..] else { panic!("expected one operation") };
    assert!(create.ended.unwrap().duration_since(create.created).unwrap() >= Duration::from_secs(3600));
}

#[test]
fn a_flood_of_failures_does_not_flood_the_log() {
    let project = Project::new();
    project.aws.fail_cells(CellFailure::new("Denied by an SCP"));
    project.declare(&[target(&accounts(200), &[R1])], &["preferences: {failure_tolerance: 100%}"]);
    let run = project.apply().fails().prints("200 failed").says("summed up at the end");
    assert_eq!(run.stderr.matches("Denied by an SCP").count(), 10);
}
