//! The plan as a pull-request comment.

use insta::assert_snapshot;
use serde_json::json;
use stackfleet_core::plan::{Cause, Plan};
use stackfleet_view::plan_markdown;

use crate::documents::*;

#[test]
fn what_can_hurt_is_in_view_and_the_rest_is_folded() {
    assert_snapshot!(plan_markdown(&eventful_plan()));
}

#[track_caller]
fn assert_fits_and_is_whole(plan: &Plan) -> String {
    let markdown = plan_markdown(plan);
    assert!(markdown.len() <= 65_000, "{} bytes", markdown.len());
    assert_eq!(markdown.matches("<details>").count(), markdown.matches("</details>").count());
    assert!(markdown.lines().filter(|line| line.starts_with("```")).count().is_multiple_of(2));
    assert!(markdown.contains("What can hurt"));
    markdown
}

#[test]
fn a_large_plan_is_summed_up_before_any_set_is_left_out() {
    let markdown =
        assert_fits_and_is_whole(&plan((0..12).map(|number| sprawling_set(&format!("set{number}"))).collect()));
    assert!(markdown.contains("<summary>~ set11") && !markdown.contains("Cut to fit"));
}

#[test]
fn a_thousand_sets_with_the_longest_names_are_cut_and_say_so() {
    let deleting = |number: usize| {
        let mut set = set(&format!("s{number:0127}"));
        add_cells(&mut set, Cause::Undeclared, rectangle(0..2, 0..2));
        set
    };
    assert!(assert_fits_and_is_whole(&plan((0..1000).map(deleting).collect())).contains("Cut to fit"));
}

#[test]
fn no_single_text_can_outgrow_the_comment() {
    let huge = "`界".repeat(50_000);
    let mut plan = eventful_plan();
    plan.stack_sets[0].resource_changes[0].logical_id = huge.clone();
    plan.stack_sets[0].resource_changes[0].properties[0].path = huge.clone();
    plan.names.values_mut().for_each(|name| *name = huge[..4000].into());
    plan.refusals = from(json!([{"code": "protected", "subject": "", "message": huge, "hint": huge}]));
    assert!(assert_fits_and_is_whole(&plan).contains("<summary>~ log-archive"));
}
