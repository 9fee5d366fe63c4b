//! A bake counts from the last operation on its wave, whichever run made that.

use super::{HOUR, baking, fleet, raised};
use crate::builder::{Applied, Aws, app, change, target, unchanged, wave};

/// AWS an hour into the canary's bake.
fn interrupted() -> Aws {
    let aws = baking().aws().when("app: bake", Aws::cancel).apply().again();
    aws.with(Aws::mend).with(|aws| aws.pass_time(HOUR))
}

fn bakes(applied: &Applied) -> Vec<&str> {
    applied.log().into_iter().filter(|line| line.starts_with("bake")).collect()
}

#[test]
fn a_repeated_run_bakes_only_for_what_is_left() {
    assert_eq!(bakes(&interrupted().apply()), ["bake 1 for 10800 s"]);
}

#[test]
fn a_drift_detection_does_not_start_a_bake_that_has_passed_again() {
    let first = baking().aws().with(|aws| aws.sicken("a:us")).apply();
    let second = first.again().with(Aws::mend).with(Aws::detect_drift).apply();
    assert_eq!(second.log(), ["./smoke a:us", "UpdateStackInstances b:us c:us"]);
}

#[test]
fn a_drift_detection_does_not_end_a_bake_early() {
    assert_eq!(bakes(&interrupted().with(Aws::detect_drift).apply()), ["bake 1 for 10800 s"]);
}

#[test]
fn behind_a_drift_detection_an_operation_on_another_wave_does_not_count() {
    let aws = interrupted().with(|aws| aws.rival_overrides("b:us", "high")).with(Aws::detect_drift);
    assert_eq!(bakes(&aws.apply()), ["bake 1 for 10800 s"]);
}

#[test]
fn anyones_deployment_to_the_wave_starts_its_bake_again() {
    assert_eq!(bakes(&interrupted().with(|aws| aws.rival_overrides("a:us", "high")).apply()), ["bake 1 for 14400 s"]);
}

#[test]
fn a_repeated_removal_bakes_from_the_delete_of_its_canary() {
    let run = change(app("a b c", "us eu"), fleet().wave(wave("a").bake_seconds(4 * HOUR)));
    let aws = run.aws().when("app: bake", Aws::cancel).apply().again();
    let second = aws.with(Aws::mend).with(|aws| aws.pass_time(HOUR)).apply();
    assert_eq!(second.log(), ["bake 1 for 10800 s", "DeleteStackInstances b:eu c:eu"]);
}

#[test]
fn the_last_wave_bakes_only_for_the_sake_of_a_check() {
    let last = || wave("a b c").bake_seconds(60);
    assert_eq!(change(fleet(), raised().wave(last())).apply().count("bake"), 0);
    assert_eq!(change(fleet(), raised().wave(last().check("./smoke"))).apply().count("bake"), 1);
}

#[test]
fn the_last_wave_bakes_before_its_set_is_deleted() {
    let applied = unchanged(fleet().wave(wave("a b c").bake_seconds(60))).destroy().apply();
    assert_eq!(applied.log(), ["DeleteStackInstances a:us b:us c:us", "bake 1 for 60 s", "DeleteStackSet"]);
}

#[test]
fn a_further_change_to_the_canary_bakes_in_full() {
    let declared = raised().target(target("a", "us").overriding("Level", "top")).wave(wave("a").bake_seconds(4 * HOUR));
    assert_eq!(bakes(&interrupted().with(|aws| aws.declare(declared)).apply()), ["bake 1 for 14400 s"]);
}
