//! A plan as the attributes `plan` and `plan_json`, and an outcome as an error.
//!
//! Terraform plans again before it applies, and stops if a known value differs. That holds the apply to the plan, so
//! these must show any difference in the work, and nothing that moves by itself, such as an estimate.

use serde_json::json;
use sha2::{Digest, Sha256};
use stackfleet_core::diagnostic::{Problem, WarningCode, count};
use stackfleet_core::plan::{FORMAT_VERSION, Plan};
use stackfleet_core::report::Outcome;
use stackfleet_view::{Style, notices_text, outcome_text, plan_text};

use crate::messages::{counts, wording};
use crate::plugin::{Diagnostics, Value};

pub const TEXT: &str = "plan";
pub const JSON: &str = "plan_json";

pub fn is_busy(plan: &Plan) -> bool {
    plan.warnings.iter().any(|notice| notice.code == WarningCode::OperationRunning)
}

pub fn text(plan: &Plan) -> String {
    plan_text(&plan.clone().worded(wording), Style::default())
}

/// `plan` and `plan_json`.
pub fn attributes(plan: &Plan) -> [(&'static str, Value); 2] {
    let mut steady = Plan { estimate_seconds: 0, shortcuts: Vec::new(), steps: Vec::new(), ..plan.clone() };
    steady.warnings.retain(|notice| notice.code != WarningCode::OperationRunning);
    steady.stack_sets.iter_mut().for_each(|set| (set.estimate_seconds, set.estimate_basis) = (None, None));
    let steady = steady.worded(wording);
    [(TEXT, Value::Text(plan_text(&steady, Style::default()))), (JSON, Value::text(without_cells(&steady)))]
}

/// The lists of accounts would make the state large, so a digest stands for them.
fn without_cells(plan: &Plan) -> serde_json::Value {
    let whole = json!(plan.stack_sets.first());
    let counted = |name: &str| {
        let mut changes = whole[name].as_array().cloned().unwrap_or_default();
        changes.iter_mut().filter_map(|change| change.as_object_mut()).for_each(|change| drop(change.remove("cells")));
        changes
    };
    json!({
        "format_version": FORMAT_VERSION,
        "action": whole["action"],
        "instances": whole["instances"],
        "definition_changes": whole["definition_changes"],
        "resource_changes": counted("resource_changes"),
        "access_changes": counted("access_changes"),
        "warnings": plan.warnings,
        "digest": hex::encode(&Sha256::digest(whole.to_string())[..16]),
    })
}

/// Terraform shows warnings last, where they are seen, and never folds them as it may a long difference.
pub fn sum_up(plan: &Plan, remarks: &[String], diagnostics: &mut Diagnostics) {
    let Some(set) = plan.stack_sets.first() else { return };
    let minutes = usize::try_from(plan.estimate_seconds.div_ceil(60)).unwrap_or(usize::MAX);
    let time = (minutes > 0).then(|| format!(", in about {}", count(minutes, "minute")));
    let work = format!("{}{}.", count(set.operations.len(), "operation"), time.unwrap_or_default());
    let warnings = notices_text(&plan.clone().worded(wording).warnings, Style::default());
    let paragraphs = [work, warnings.trim_end().to_owned()].into_iter().chain(remarks.iter().cloned());
    let detail = paragraphs.filter(|text| !text.is_empty()).collect::<Vec<_>>().join("\n\n");
    diagnostics.warn(format!("Stack set {}: {}", set.name, counts(set)), detail);
}

/// With the failures, the halt and the rollback.
pub fn failure(outcome: Outcome, plan: &Plan) -> Problem {
    Problem::new(outcome_text(&outcome.worded(wording), plan, Style::default()).trim_end())
}
