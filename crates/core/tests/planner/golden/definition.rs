//! Changes of the definition, and the three cases in which an instance is deployed twice.

use crate::builder::{app, change, deployed, set, target};
use crate::templates::{queue, slower_queue, with_parameter};

fn queue_with_size() -> String {
    with_parameter(queue(), "Size", "{Type: String, Default: small}")
}

#[test]
fn a_new_template_goes_untargeted_after_the_deletes_and_before_the_creates() {
    assert_plan!(change(app("a b c", "us"), app("a b d", "us").template(slower_queue())));
}

#[test]
fn a_reformatted_template_and_a_spelled_out_default_are_no_change() {
    let after = app("a", "us").template(format!("# The queue.\n{}", queue().replace('\n', "\r\n")));
    assert_plan!(change(app("a", "us"), after.parameter("Level", "low")));
}

#[test]
fn a_dropped_parameter_returns_to_its_default() {
    assert_plan!(change(app("a b", "us").parameter("Name", "orders"), app("a b", "us")));
}

#[test]
fn instances_with_new_overrides_get_the_new_template_with_them() {
    let after = app("a b", "us").target(target("c", "us").overriding("Level", "high")).template(slower_queue());
    assert_plan!(change(app("a b c", "us"), after));
}

#[test]
fn one_instance_goes_twice_when_all_overrides_change_with_the_template() {
    let after = set("app").target(target("a b c", "us").overriding("Level", "high")).template(slower_queue());
    assert_plan!(change(app("a b c", "us"), after));
}

#[test]
fn an_instance_goes_twice_to_override_a_new_parameter() {
    let after = app("a", "us").target(target("b", "us").overriding("Size", "large")).template(queue_with_size());
    assert_plan!(change(app("a b", "us"), after));
}

#[test]
fn a_resumed_run_still_sends_a_new_parameter_before_its_override() {
    let before = deployed(app("a b", "us").template(queue_with_size())).after_adding_a_parameter().outdated("b:us");
    let after = app("a", "us").target(target("b", "us").overriding("Size", "large")).template(queue_with_size());
    assert_plan!(change(before, after));
}

#[test]
fn an_instance_goes_twice_when_its_overrides_change_with_the_tags() {
    let after = app("a", "us").target(target("b", "us").overriding("Level", "high")).tag("team", "core");
    assert_plan!(change(app("a b", "us"), after));
}

#[test]
fn an_untracked_change_reaches_held_instances_too_under_all_at_once() {
    let after = app("a b", "us").description("Jobs").execution_role("Deployer").capabilities("CAPABILITY_IAM");
    assert_plan!(change(app("a b", "us"), after.hold("b", "")).flag("--all-at-once"));
}

#[test]
fn settings_go_alone_and_first() {
    let before = app("/Prod", "us").service_managed();
    let after = set("app").target(target("/Prod", "us").except("b")).auto_deploying().managed_execution();
    assert_plan!(change(before, after.template(slower_queue())));
}

#[test]
fn a_narrowed_run_leaves_the_other_instances_outdated() {
    let run = change(app("a b", "us eu"), app("a b", "us eu").template(slower_queue()));
    assert_plan!(run.narrowed("a", "").flag("--update-definition"));
}
