//! What a run costs in calls and operations.

use std::time::Duration;

use stackfleet_testkit::sim::{CellFailure, Failure, Timing};
use stackfleet_testkit::wait_until;

use crate::support::*;

#[test]
fn two_accounts_by_three_regions_are_one_operation() {
    let fleet = Fleet::deployed(&[target(&[A, B], &REGIONS[..3])], &[]);
    assert_eq!((fleet.app().operations.len(), fleet.app().cells.len()), (1, 6));
}

#[test]
fn a_converged_grid_of_800_by_8_costs_little_more_than_its_listing() {
    let fleet = Fleet::new();
    let fast = "preferences: {max_concurrent: 100%, concurrency_mode: soft, region_concurrency: parallel}";
    fleet.declare(&[target_at_level(&accounts(800), &REGIONS[..8], "strict")], &[fast]);
    let first = fleet.run("plan").succeeds().prints("6,400");
    assert!(first.stdout.lines().count() <= 24, "the plan does not fit one screen: {first}");
    fleet.apply().succeeds();
    std::fs::remove_dir_all(fleet.path(".stackfleet")).unwrap();
    fleet.aws.clear_logs();
    fleet.run("plan --detailed-exitcode").succeeds();
    fleet.assert_no_write();
    assert!(fleet.aws.call_count() <= 64 + 16, "it took {} calls", fleet.aws.call_count());
}

#[test]
fn overrides_that_others_set_are_read_once_and_then_cached() {
    let fleet = Fleet::deployed(&[target_at_level(&[A, B], &[R1], "strict")], &[]);
    fleet.aws.set_overrides("app", A, R1, &[("Level", "strict")]).unwrap();
    for (line, reads) in [("plan", 1), ("plan", 0), ("plan --refresh full", 2)] {
        fleet.aws.clear_logs();
        fleet.run(&format!("{line} --detailed-exitcode")).succeeds();
        assert_eq!(fleet.aws.calls_of("DescribeStackInstance").len(), reads, "{line}");
    }
    assert_eq!(fleet.read(".stackfleet/.gitignore"), "*\n");
}

#[test]
fn free_sets_run_together_and_a_dependent_one_waits() {
    let fleet = Fleet::new();
    let cell = [target(&[A], &[R1])];
    fleet.declare_sets(&[set("s1", &cell, &[]), set("s2", &cell, &["depends_on: [s1]"]), set("s3", &cell, &[])]);
    fleet.aws.pause();
    let apply = fleet.start("apply --yes");
    wait_until("s1 and s3 both run", || ["s1", "s3"].iter().all(|set| fleet.aws.operations(set).len() == 1));
    assert_eq!(fleet.aws.operations("s2"), []);
    fleet.aws.resume();
    apply.finish().succeeds();
    assert!(fleet.aws.operations("s2")[0].created >= fleet.aws.operations("s1")[0].ended.unwrap());
}

#[test]
fn five_owners_of_one_set_can_all_apply_at_once() {
    let fleet = Fleet::deployed(&[], &["ownership: shared"]);
    fleet.aws.pause();
    let start = |account: &String| {
        let attached = set("app", &[target(&[account], &[R1])], &["ownership: attached"]);
        let manifest = format!("version: 1\nstack_sets:\n{}", attached.replace("    template: template.yaml\n", ""));
        fleet.write(&format!("{account}.yaml"), &manifest);
        let mut apply = fleet.start(&format!("-f {account}.yaml apply --yes"));
        apply.wait_for_text("app");
        apply
    };
    let runs: Vec<Process> = accounts(5).iter().map(start).collect();
    fleet.aws.resume();
    runs.into_iter().for_each(|apply| drop(apply.finish().succeeds()));
    assert_eq!(fleet.touched(), accounts(5));
}

#[test]
fn a_throttled_directory_is_read_whole_and_once_or_not_used() {
    let fleet = Fleet::new();
    accounts(250).iter().for_each(|id| fleet.aws.add_account(id, &format!("n{id}"), "/Work").unwrap());
    let work = ["{ous: [/Work], regions: [us-east-1]}".to_owned()];
    fleet.declare_sets(&[set("app", &work, &[]), set("other", &work, &[])]);
    fleet.aws.fail_calls("ListAccountsForParent", 2, 2, Failure::Throttled);
    let plan = fleet.run("plan --format json").succeeds().json();
    assert_eq!(plan["stack_sets"][1]["instances"]["create"], 250);
    let pages = fleet.aws.calls_of("ListAccountsForParent");
    assert_eq!(pages.iter().filter(|page| page.accepted).count(), 250_usize.div_ceil(20));

    fleet.aws.fail_calls("ListAccountsForParent", 2, usize::MAX, Failure::error("AccessDeniedException", "no"));
    fleet.apply().fails().says("ListAccountsForParent");
    fleet.assert_no_write();
}

#[test]
fn a_long_operation_is_awaited_with_counts_in_the_log() {
    let fleet = Fleet::new();
    fleet.aws.set_timing(Timing { cell: Duration::from_secs(72), cell_spread: Duration::ZERO, ..Timing::default() });
    fleet.declare(&[target(&accounts(50), &[R1])], &[]);
    fleet.aws.pause();
    let mut apply = fleet.start("apply --yes");
    fleet.wait_for_write("CreateStackInstances");
    fleet.aws.advance(Duration::from_secs(1810));
    apply.wait_for_text("25 of 50 done");
    fleet.aws.resume();
    apply.finish().succeeds().never_shows("\x1b").never_shows("\r");
    let [create] = &fleet.app().operations[..] else { panic!("expected one operation") };
    assert!(create.ended.unwrap().duration_since(create.created).unwrap() >= Duration::from_secs(3600));
}

#[test]
fn a_flood_of_failures_does_not_flood_the_log() {
    let fleet = Fleet::new();
    fleet.aws.fail_cells(CellFailure::new("Denied by an SCP"));
    fleet.declare(&[target(&accounts(200), &[R1])], &["preferences: {failure_tolerance: 100%}"]);
    let run = fleet.apply().fails().prints("200 failed").says("summed up at the end");
    assert_eq!(run.stderr.matches("Denied by an SCP").count(), 10);
}
