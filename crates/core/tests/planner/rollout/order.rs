//! The order between sets, and what one set's failure does to the others.

use super::{NONE, canary, fleet};
use crate::builder::{Run, Set, app, change, create, output, service, set, target, unchanged};
use crate::templates::{queue_with_token, slower_queue};

fn network(accounts: &str) -> Set {
    set("network").on(accounts, "us")
}

/// Each set loses `b` and gains `c`.
fn moving() -> Run {
    change(app("a b", "us"), app("a c", "us").depends_on("network")).change(network("a b"), network("a c"))
}

fn with_uploads() -> Run {
    let large = || slower_queue() + &"#".repeat(60_000);
    change(app("a b", "us"), app("a", "us").template(large()).depends_on("network"))
        .change(network("a b"), network("a c"))
        .declare(set("logs").template(large()))
        .service(service().strategies("zones"))
        .template_bucket()
}

#[test]
fn uploads_come_first_then_deletes_from_dependents_down_then_deployments_from_dependencies_up() {
    let applied = with_uploads().apply();
    applied.assert_converged();
    insta::assert_snapshot!(applied.whole_log().join("\n"));
}

#[test]
fn after_a_failed_upload_nothing_is_written() {
    let applied = with_uploads().aws().with(|aws| aws.fail_upload("logs")).apply();
    assert_eq!(applied.log(), ["upload", "logs: upload"]);
    assert_eq!(applied.error(), "the bucket is closed");
}

#[test]
fn independent_sets_go_side_by_side() {
    let applied = change(set("app"), app("a", "us")).change(set("network"), network("a")).apply();
    let started = ["app: CreateStackInstances a:us", "network: CreateStackInstances a:us"];
    assert_eq!(applied.whole_log(), [started, ["app: ended Succeeded", "network: ended Succeeded"]].concat());
}

#[test]
fn a_failed_dependency_stops_its_dependents_and_no_other_set() {
    let run = create(network("a")).declare(fleet().depends_on("network")).declare(set("logs").on("a", "us"));
    let applied = run.aws().with(|aws| aws.fail("network", "a:us")).apply();
    applied.assert_halted("network", "ToleranceExceeded");
    applied.assert_halted("app", "DependencyFailed: not applied, since network must go first");
    assert_eq!((applied.count("Create"), applied.halt("logs")), (0, None));
    assert_eq!(applied.current("logs"), ["a:us"]);
}

#[test]
fn a_tolerated_failure_in_a_dependency_stops_its_dependents_too() {
    let run = create(network("a b").failure_tolerance("1")).declare(fleet().depends_on("network"));
    let applied = run.aws().with(|aws| aws.fail("network", "a:us")).apply();
    assert_eq!(applied.halt("network"), None);
    applied.assert_halted("app", "DependencyFailed");
}

#[test]
fn a_failure_is_passed_on_through_a_set_that_has_nothing_to_do() {
    let run = create(set("keys").on("a", "us")).unchanged(network("a").depends_on("keys"));
    let applied = run.declare(fleet().depends_on("network")).aws().with(|aws| aws.fail("keys", "a:us")).apply();
    assert_eq!(applied.halt("network"), None);
    applied.assert_halted("app", "DependencyFailed: not applied, since keys must go first");
}

#[test]
fn a_dependents_failed_delete_keeps_the_stacks_of_its_dependency() {
    let applied = moving().aws().with(|aws| aws.fail("app", "b:us")).apply();
    assert_eq!(applied.log(), ["DeleteStackInstances b:us", "ended Failed"]);
    applied.assert_halted("network", "DependencyFailed: not applied, since app must go first");
}

#[test]
fn a_dependencys_closed_gate_stops_its_dependents_on_every_run() {
    let run = create(canary(network("a"))).declare(fleet().depends_on("network"));
    let first = run.aws().with(|aws| aws.sicken("a:us")).apply();
    first.assert_halted("app", "DependencyFailed");
    let second = first.again().apply();
    second.assert_halted("app", "DependencyFailed");
    assert_eq!(second.log(), ["network: ./smoke a:us"]);
}

#[test]
fn a_destroy_deletes_dependents_first_and_each_set_after_its_instances() {
    let applied = unchanged(app("a", "us").depends_on("network")).unchanged(network("a")).destroy().apply();
    applied.assert_converged();
    let of_network = ["network: DeleteStackInstances a:us", "network: DeleteStackSet"];
    assert_eq!(applied.log(), [["DeleteStackInstances a:us", "DeleteStackSet"], of_network].concat());
}

fn using_output(key: &str) -> Set {
    set("app").template(queue_with_token()).target(target("b", "us").overriding(key, output("network", "a:us", "Url")))
}

#[test]
fn a_value_that_is_known_after_apply_is_read_once_its_set_is_applied() {
    let applied = create(using_output("Level")).declare(network("a")).apply();
    applied.assert_converged();
    assert_eq!(applied.log()[2..], ["plan again ValuesKnown", "CreateStackSet", "CreateStackInstances b:us"]);
    assert_eq!(applied.current("app"), ["b:us Level=value-of-Url"]);
}

#[test]
fn a_value_that_turns_out_the_same_is_sent_only_if_it_is_hidden() {
    for (key, updates) in [("Level", 0), ("Token", 1)] {
        let applied = unchanged(using_output(key)).change(network("a"), network("a").template(slower_queue())).apply();
        applied.assert_converged();
        assert_eq!(applied.count("UpdateStackInstances"), updates, "{key}");
    }
}

#[test]
fn a_gate_judges_by_the_value_that_became_known() {
    let applied = create(canary(
        using_output("Level").target(target("a", "us").overriding("Level", output("network", "a:us", "Url"))),
    ))
    .declare(network("a"))
    .apply();
    applied.assert_converged();
    assert_eq!(applied.log()[4..], ["CreateStackInstances a:us", "./smoke a:us", "CreateStackInstances b:us"]);
}

#[test]
fn a_run_with_nothing_to_do_writes_nothing() {
    let applied = unchanged(fleet().depends_on("network")).unchanged(network("a")).service(service()).apply();
    applied.assert_converged();
    assert_eq!(applied.log(), NONE);
}
