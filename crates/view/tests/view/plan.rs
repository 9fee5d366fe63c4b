//! The plan on a terminal.

use insta::assert_snapshot;
use serde_json::json;
use stackfleet_core::diagnostic::{Notice, WarningCode};
use stackfleet_core::plan::Cause;
use stackfleet_view::{Style, plan_text, resource_changes_text};

use crate::documents::*;

fn screen_rows(text: &str) -> usize {
    text.lines().map(|line| line.chars().count().div_ceil(120).max(1)).sum()
}

#[test]
fn a_plan_leads_with_what_can_hurt_and_gives_each_operations_reason() {
    assert_snapshot!(plan_text(&eventful_plan(), PLAIN));
}

#[test]
fn colour_changes_no_text() {
    let coloured = plan_text(&eventful_plan(), Style { color: true, verbose: false });
    assert!(coloured.contains("\u{1b}[31m"));
    let mut parts = coloured.split('\u{1b}');
    let stripped = parts.next().into_iter().chain(parts.map(|part| part.split_once('m').unwrap().1));
    assert_eq!(stripped.collect::<String>(), plan_text(&eventful_plan(), PLAIN));
}

#[test]
fn hundreds_of_operations_resources_and_warnings_fit_one_screen() {
    let mut plan = plan(vec![sprawling_set("budgets")]);
    let warning = |number| Notice {
        code: WarningCode::Held,
        subject: "budgets".into(),
        message: format!("hold {number}").into(),
    };
    plan.warnings = (0..100).map(warning).collect();
    plan.warnings.push(from(json!({"code": "set_kept", "subject": "budgets", "message": "the only one of its kind"})));
    let text = plan_text(&plan, PLAIN);
    assert!(screen_rows(&text) <= 40, "{text}");
    assert_snapshot!(text);
}

#[test]
fn verbose_leaves_nothing_out() {
    let text = plan_text(&plan(vec![sprawling_set("budgets")]), VERBOSE);
    assert!(!text.contains('…') && !text.contains("--verbose"));
    assert_eq!(text.matches("StackInstances").count(), 600);
    assert_eq!(text.matches("BucketName").count(), 500);
    assert!(text.contains(&"b".repeat(200)));
    let text = plan_text(&eventful_plan(), VERBOSE);
    assert!((0..205).all(|number| text.contains(&account(number).to_string())));
    assert!((0..16).all(|number| text.contains(region(number).as_str())));
}

#[test]
fn an_empty_plan_is_one_line_unless_cells_are_left_alone() {
    let mut settled = set("guardrails");
    add_cells(&mut settled, Cause::InSync, rectangle(0..200, 0..15));
    assert_eq!(plan_text(&plan(vec![settled.clone()]), PLAIN), "No changes. Checked 3,000 instances in 1 stack set.\n");
    add_cells(&mut settled, Cause::Suspended, rectangle(200..201, 0..15));
    assert_snapshot!(plan_text(&plan(vec![settled]), PLAIN));
}

#[test]
fn a_refusal_comes_last_with_its_fix_and_is_never_called_no_changes() {
    let mut plan = plan(vec![set("guardrails")]);
    plan.refusals =
        from(json!([{"code": "protected", "subject": "guardrails", "message": "it is protected", "hint": "lift it"}]));
    assert_eq!(
        plan_text(&plan, PLAIN),
        "Nothing can be applied.\n\nrefused: guardrails: it is protected\n  hint: lift it\n"
    );
}

#[test]
fn retained_stacks_and_cells_deployed_twice_are_told_apart() {
    let mut edited = set("guardrails");
    add_cells(&mut edited, Cause::Undeclared, rectangle(0..1, 0..1)).unwrap().retain_stacks = Some(true);
    add_cells(&mut edited, Cause::Undeclared, rectangle(1..3, 0..1)).unwrap().retain_stacks = Some(false);
    add_cells(&mut edited, Cause::DefinitionChanged, rectangle(3..4, 0..1)).unwrap().deployed_again = 1;
    assert_snapshot!(plan_text(&plan(vec![edited]), PLAIN));
}

#[test]
fn resources_that_come_and_go_with_their_stacks_take_one_line_for_each_fate() {
    let mut edited = set("archive");
    add_cells(&mut edited, Cause::Undeclared, rectangle(0..1, 0..1));
    add_cells(&mut edited, Cause::Missing, rectangle(1..2, 0..1));
    let change = |name: &str, action: &str, old_resource: Option<&str>, cause: &str| {
        from(json!({"logical_id": name, "type": "AWS::S3::Bucket", "action": action, "replacement": "no",
            "instances": 1, "old_resource": old_resource, "cause": format!("the instance is {cause}")}))
    };
    edited.resource_changes = vec![
        change("Scratch", "remove", Some("deleted"), "deleted"),
        change("Logs", "remove", Some("retained"), "deleted"),
        change("Logs", "add", None, "created"),
        change("Scratch", "add", None, "created"),
    ];
    assert_snapshot!(plan_text(&plan(vec![edited]), PLAIN));
}

#[test]
fn an_ecs_change_shows_both_orders_and_whether_tasks_move() {
    let mut plan = plan(Vec::new());
    plan.ecs_services = vec![service_plan(false), service_plan(true)];
    assert_snapshot!(plan_text(&plan, PLAIN));
}

#[test]
fn long_values_are_cut_around_their_difference() {
    let mut change = replaced_bucket("Logs", &rectangle(0..1, 0..1));
    change.properties[0].old = Some(format!("{}Allow{}", "é".repeat(500), "z".repeat(500)));
    change.properties[0].new = Some(format!("{}Deny{}", "é".repeat(500), "z".repeat(500)));
    let text = resource_changes_text(&[change], PLAIN);
    assert!(text.contains("éAllowz") && text.contains("éDenyz") && text.chars().count() < 700, "{text}");
}

#[test]
fn the_offline_diff_counts_resources_and_not_instances() {
    let mut changes = eventful_plan().stack_sets.remove(0).resource_changes;
    changes.push(from(json!({"logical_id": "Child", "type": "AWS::CloudFormation::Stack", "action": "modify",
        "replacement": "unknown", "instances": 1, "old_resource": "unknown", "unknown": ["what the nested stack holds"]})));
    assert_snapshot!(resource_changes_text(&changes, PLAIN));
    assert_eq!(resource_changes_text(&[], PLAIN), "No resource changes.\n");
}
