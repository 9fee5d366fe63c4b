//! Held and stuck instances.

use crate::builder::{Organization, Run, Set, app, change, deployed};
use crate::templates::slower_queue;

/// `b` is INOPERABLE, and `c` is suspended.
fn with_stuck_instances(after: Set) -> Run {
    change(deployed(app("a b c", "us")).inoperable("b:us"), after).organization(Organization::default().suspend("c"))
}

#[test]
fn held_instances_are_not_updated_deleted_or_created() {
    let after = app("a b d", "us").hold("b c d", "").template(slower_queue());
    assert_plan!(change(app("a b c", "us"), after));
}

#[test]
fn stuck_instances_do_not_make_a_definition_targeted() {
    assert_plan!(with_stuck_instances(app("a b c", "us").template(slower_queue())));
}

#[test]
fn stuck_instances_outlive_a_destroy_and_keep_the_set() {
    assert_plan!(with_stuck_instances(app("a b c", "us")).destroy());
}

#[test]
fn detaching_retains_the_stacks_of_stuck_instances_only() {
    assert_plan!(with_stuck_instances(app("b", "us")).flag("--detach-stuck"));
}
