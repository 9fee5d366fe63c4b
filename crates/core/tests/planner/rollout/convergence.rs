//! A run has succeeded only if a new reading shows the set as declared.

use super::{NONE, fleet, raised};
use crate::builder::{app, app_in_ous, change, create, target, versioned};
use crate::templates::{queue, queue_with_token, slower_queue, with_parameter};

#[test]
fn each_kind_of_change_converges_and_leaves_a_second_run_nothing_to_do() {
    let with_token = |version| fleet().template(queue_with_token()).parameter("Token", versioned("TOKEN", version));
    let with_size = fleet().template(with_parameter(queue(), "Size", "{Type: String, Default: s}"));
    let runs = [
        create(raised()),
        create(app_in_ous("/Prod", "us eu")),
        create(with_token(1)),
        change(with_token(1), with_token(2)),
        change(fleet(), raised().template(slower_queue())),
        change(fleet(), with_size.target(target("a b c", "us").overriding("Size", "l"))),
        change(raised(), app("b c d", "us eu").tag("team", "core")),
    ];
    for run in runs {
        let first = run.apply();
        first.assert_converged();
        assert_eq!(first.again().apply().log(), NONE);
    }
}

#[test]
fn the_outcome_counts_each_instance_once_and_lists_each_write() {
    let after = app("a b d", "us").target(target("a b", "us").overriding("Level", "high")).template(slower_queue());
    let outcome = change(fleet(), after).apply().outcome();
    let set = &outcome["stack_sets"][0];
    assert_eq!(set["instances"], serde_json::json!({"create": 1, "update": 2, "delete": 1, "unchanged": 0}));
    let apis = Vec::from_iter(set["operations"].as_array().unwrap().iter().map(|operation| operation["api"].clone()));
    assert_eq!(apis, ["DeleteStackInstances", "UpdateStackSet", "UpdateStackInstances", "CreateStackInstances"]);
}

#[test]
fn an_instance_that_a_successful_operation_skipped_is_not_converged_and_not_sent_again() {
    let applied = change(fleet(), raised()).aws().with(|aws| aws.skip("b:us")).apply();
    applied.assert_halted("app", "NotConverged: this run leaves 1 instance not as declared");
    assert_eq!((applied.count("Update"), applied.remaining("app")), (1, "b:us".into()));
}

#[test]
fn a_listing_that_lags_is_read_five_times_before_it_is_believed() {
    let lagging = |listings| change(fleet(), raised()).aws().with(|aws| aws.lag(listings)).apply();
    lagging(4).assert_converged();
    lagging(5).assert_halted("app", "NotConverged");
}

#[test]
fn work_that_appears_during_the_run_is_reported_and_not_done() {
    let applied =
        change(fleet(), fleet().on("d", "us")).aws().when("run: planned", |aws| aws.rival_deletes("a:us")).apply();
    applied.assert_halted("app", "NotConverged");
    assert_eq!(applied.log(), ["plan again ForeignOperation", "CreateStackInstances d:us"]);
    assert_eq!(applied.remaining("app"), "a:us");
}

#[test]
fn a_rivals_definition_after_the_last_call_is_not_converged() {
    let aws =
        change(fleet(), raised()).aws().when("app: ended", |aws| aws.rival_defines(fleet().template(slower_queue())));
    aws.apply().assert_halted("app", "NotConverged: the set's definition is not as declared (template)");
}

#[test]
fn an_account_that_is_suspended_during_the_run_is_a_warning() {
    let applied = change(fleet(), raised()).aws().when("run: planned", |aws| aws.suspend("b")).apply();
    applied.assert_converged();
    assert_eq!(applied.warning_codes(), ["suspended_account"]);
}

#[test]
fn a_forced_redeploy_converges_after_one_operation() {
    let applied = change(fleet(), fleet()).flag("--redeploy").apply();
    assert_eq!((applied.log(), applied.halt("app")), (vec!["UpdateStackInstances a:us b:us c:us"], None));
}
