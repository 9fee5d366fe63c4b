//! One failure tolerance for each region across a run.

use crate::builder::{Plan, Set, app, change, set, wave};

/// The plan that gives an empty set these instances.
fn filling(declared: Set) -> Plan {
    change(set("app"), declared).plan()
}

/// Two operations: `a` in two regions, then `b c d` in the same.
fn two_waves(tolerance: &str) -> Plan {
    filling(app("a b c d", "us eu").wave(wave("a")).failure_tolerance(tolerance))
}

#[test]
fn without_a_tolerance_none_is_sent_and_one_failure_exceeds_it() {
    let plan = filling(app("a b", "us"));
    assert_eq!(plan.budget_after("").tolerances(), ["unset"]);
    assert_eq!(plan.budget_after("").exceeded(), None);
    assert_eq!(plan.budget_after("a:us").exceeded().unwrap(), "us: 1 failed, 0 allowed");
}

#[test]
fn each_region_has_its_own_budget() {
    let plan = two_waves("1");
    assert_eq!(plan.budget_after("a:us a:eu").exceeded(), None);
    assert_eq!(plan.budget_after("a:us b:us").exceeded().unwrap(), "us: 2 failed, 1 allowed");
}

#[test]
fn an_operation_gets_the_least_that_is_left_among_its_regions() {
    assert_eq!(two_waves("3").budget_after("a:eu").tolerances()[1], "2");
}

#[test]
fn failures_in_other_regions_cost_an_operation_nothing() {
    let plan = filling(app("a b", "eu").on("c d", "us").failure_tolerance("2"));
    assert_eq!(plan.budget_after("a:eu").tolerances(), ["1", "2"]);
}

#[test]
fn a_percentage_stays_one_for_an_operation_that_is_the_whole_run() {
    assert_eq!(filling(app("a b c d", "us").failure_tolerance("50%")).budget_after("").tolerances(), ["50%"]);
}

#[test]
fn a_percentage_of_a_split_run_becomes_a_count_rounded_down() {
    assert_eq!(two_waves("70%").budget_after("").tolerances(), ["2", "2"]);
}

#[test]
fn a_percentage_counts_only_the_instances_that_are_due() {
    let plan = change(app("a b c", "us"), app("a b c d e", "us").failure_tolerance("50%")).plan();
    assert_eq!(plan.budget_after("d:us e:us").exceeded().unwrap(), "us: 2 failed, 1 allowed");
}

#[test]
fn the_region_order_that_is_sent_is_exactly_the_calls_regions() {
    let plan = filling(app("a", "us eu ap").on("b", "ap").region_order("us eu"));
    assert_eq!(plan.budget_after("").region_orders(), ["us eu ap", "ap"]);
}

#[test]
fn no_region_order_is_sent_with_parallel_regions() {
    let plan = filling(app("a", "us eu").region_order("us eu").parallel_regions());
    assert_eq!(plan.budget_after("").region_orders(), [""]);
}
