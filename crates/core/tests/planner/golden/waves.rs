//! Waves.

use crate::builder::{Run, Set, app, change, create, deployed, wave};
use crate::templates::slower_queue;

fn new_template(set: Set) -> Run {
    change(set.clone(), set.template(slower_queue()))
}

fn with_canary(set: Set) -> Set {
    set.wave(wave("b").bake_seconds(600).check("./smoke --strict").tolerate(1))
}

#[test]
fn the_definition_goes_with_the_first_wave_and_the_rest_follow() {
    assert_plan!(new_template(with_canary(app("a b c", "us eu"))));
}

#[test]
fn an_instance_belongs_to_the_first_wave_that_selects_it() {
    assert_plan!(create(app("a b d", "us eu").wave(wave("/Dev").regions("us")).wave(wave("").regions("us"))));
}

#[test]
fn percentages_are_cumulative_rounded_up_and_count_earlier_waves() {
    let waves = app("a b c d e", "us").wave(wave("e")).wave(wave("").percent(25)).wave(wave("").percent(70));
    assert_plan!(new_template(waves));
}

#[test]
fn deletes_go_through_the_waves_before_any_create() {
    assert_plan!(change(app("a b", "us eu"), with_canary(app("a b", "us ap"))));
}

#[test]
fn a_halted_rollout_resumes_with_its_outdated_instances() {
    let declared = with_canary(app("a b c", "us"));
    assert_plan!(change(deployed(declared.clone()).outdated("a:us c:us"), declared));
}

#[test]
fn no_waves_sends_everything_at_once() {
    assert_plan!(new_template(with_canary(app("a b c", "us"))).flag("--no-waves"));
}
