//! NoEcho values: when they are sent, and when AWS is told to keep its own.

use crate::builder::{Set, app, change, create, deployed, env, set, target, unchanged, unset_env, versioned};
use crate::templates::queue_with_token;

fn token_parameter(version: u32) -> Set {
    app("a b", "us").template(queue_with_token()).parameter("Token", versioned("TOKEN", version))
}

fn token_override(version: u32) -> Set {
    let overridden = target("b", "us").overriding("Token", versioned("TOKEN", version));
    app("a", "us").template(queue_with_token()).target(overridden)
}

#[test]
fn a_hidden_parameter_is_kept_when_another_changes() {
    assert_plan!(change(token_parameter(1), token_parameter(1).parameter("Level", "high")));
}

#[test]
fn a_raised_version_sends_a_hidden_parameter() {
    assert_plan!(change(token_parameter(1), token_parameter(2)));
}

#[test]
fn a_raised_version_sends_a_hidden_override_to_its_instances_only() {
    assert_plan!(change(token_override(1), token_override(2)));
}

#[test]
fn a_hidden_override_is_kept_beside_a_changed_one_and_sent_after_a_failure() {
    let before = set("app").template(queue_with_token()).target(target("a b", "us").overriding("Token", env("TOKEN")));
    let after = before.clone().target(target("a", "us").overriding("Level", "high"));
    assert_plan!(change(deployed(before).failed("b:us"), after));
}

#[test]
fn resend_hidden_sends_values_whose_version_is_unchanged() {
    let declared = token_override(1).parameter("Token", env("SET_TOKEN"));
    assert_plan!(unchanged(declared).flag("--resend-hidden"));
}

#[test]
fn a_plan_is_made_without_a_value_that_it_would_send() {
    assert_plan!(create(app("a", "us").template(queue_with_token()).parameter("Token", unset_env("TOKEN"))));
}

#[test]
fn no_hidden_value_is_in_the_json() {
    let plan = create(token_override(1).parameter("Token", "secret-in-the-manifest")).plan();
    assert!(plan.text().contains("secret-of-TOKEN") && plan.text().contains("secret-in-the-manifest"));
    assert!(!plan.json.to_string().contains("secret-"));
}

#[test]
fn operation_ids_record_the_kind_the_overrides_and_the_versions() {
    let before = token_override(1).parameter("Token", versioned("SET_TOKEN", 1)).on("c", "us");
    let after = token_override(2).parameter("Token", versioned("SET_TOKEN", 2)).on("d", "us");
    let ids = change(before, after).plan().operation_ids();
    insta::assert_snapshot!(ids.join("\n"));
}
