//! A gate goes by what its instances show, and not by what their operation reported.

use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};

use stackfleet_testkit::sim::{AccountState, CellFailure, Simulator};
use stackfleet_testkit::with_enough_seconds;

use super::checks::*;
use crate::harness::*;

/// By id, so that only an operation shows that an account is suspended.
const ALL: &str = "{accounts: [@a, @b, @c], regions: [r1]}";
const APPLY: &str = "apply --yes --format json";

/// The second edition is declared, with one wave. AWS itself would tolerate any failure.
fn with_wave(keys: &str) -> Project {
    let project = deployed_to("a b c", ALL);
    project.declare_short(&format!("waves: [{{{keys}}}], preferences: {{failure_tolerance: 3}}"), ALL);
    project.edit_template(2);
    project
}

/// Too late for the plan to know, so the operation succeeds and skips `a`.
fn as_the_update_starts(project: &Project, spoil: fn(&Simulator)) {
    project.aws.before_call("UpdateStackSet", move |aws, _| spoil(aws));
}

fn suspend(aws: &Simulator) {
    aws.set_account_state(&id("a"), AccountState::Suspended).unwrap();
}

fn make_inoperable(aws: &Simulator) {
    aws.make_inoperable(SET, &id("a"), R1).unwrap();
}

#[test]
fn an_operation_that_succeeds_but_skips_the_canary_leaves_the_gate_closed() {
    for keys in ["tolerate: 0", CHECK] {
        let project = with_wave(&format!("accounts: [@a], {keys}"));
        as_the_update_starts(&project, suspend);
        project.run(APPLY).halts("gate_failed");
        project.apply().fails();
        assert_eq!(project.on_edition(2), NOTHING);
    }
}

#[test]
fn a_skipped_instance_counts_against_what_the_wave_tolerates() {
    let project = with_wave("accounts: [@a, @b]");
    as_the_update_starts(&project, make_inoperable);
    assert_eq!(project.run(APPLY).halts("gate_failed").deployed(), ["update b r1"]);

    let project = with_wave("accounts: [@a, @b], tolerate: 1");
    as_the_update_starts(&project, make_inoperable);
    assert_eq!(project.run(APPLY).deployed(), ["update b r1", "update c r1"]);
}

#[test]
fn an_account_found_suspended_beside_a_good_one_does_not_count() {
    let project = with_wave("accounts: [@a, @b]");
    as_the_update_starts(&project, suspend);
    assert_eq!(project.run(APPLY).succeeds().deployed(), ["update b r1", "update c r1"]);
}

#[test]
fn a_check_with_no_good_instance_stays_closed_whatever_is_tolerated() {
    let project = with_wave(&format!("accounts: [@a], tolerate: 1, {CHECK}"));
    project.aws.fail_cells(CellFailure::new("broken").account(&id("a")));
    assert_eq!(project.run(APPLY).halts("gate_failed").deployed(), ["update a r1"]);
}

/// What someone else may do to the canary once it has been deployed.
const BREAKAGES: [fn(&Simulator); 3] = [
    |aws| {
        aws.fail_cells(CellFailure::new("broken").account(&id("a")).once());
        aws.set_overrides(SET, &id("a"), R1, &[]).unwrap();
    },
    |aws| drop(aws.set_overrides(SET, &id("a"), R1, &[("Level", "meddled")]).unwrap()),
    |aws| drop(aws.delete_instance(SET, &id("a"), R1).unwrap()),
];

#[test]
fn a_canary_that_is_broken_during_its_check_stops_the_next_wave() {
    for breakage in BREAKAGES {
        let project = with_wave(&format!("accounts: [@a], {CHECK}"));
        apply_and_during_the_check(&project, || breakage(&project.aws)).fails();
        assert_eq!(project.on_edition(1), [id("b"), id("c")]);
    }
}

#[test]
fn a_canary_that_is_broken_during_its_bake_stops_the_next_wave() {
    for breakage in BREAKAGES {
        let (project, run) = with_enough_seconds("the bake was announced", |seconds| {
            let project = with_wave(&format!("accounts: [@a], bake: {seconds}s"));
            // The run can learn of it only by a call, so it is broken just before the first one after the bake begins.
            let (progress, is_broken) = (project.path("progress"), Arc::new(AtomicBool::new(false)));
            let was_broken = is_broken.clone();
            project.aws.before_call("*", move |aws, _| {
                let bakes = std::fs::read_to_string(&progress).unwrap().contains("bakes");
                if bakes && !is_broken.swap(true, Ordering::SeqCst) {
                    breakage(aws);
                }
            });
            let script = format!("exec \"$0\" {APPLY} 2> progress");
            let run = project.run_command(project.program("sh").args(["-c", &script, BINARY]));
            was_broken.load(Ordering::SeqCst).then_some((project, run))
        });
        run.fails();
        assert_eq!(project.on_edition(1), [id("b"), id("c")]);
    }
}
