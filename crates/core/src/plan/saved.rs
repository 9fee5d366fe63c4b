//! Whether a saved plan still holds.

use std::collections::BTreeSet;

use super::document::{Operation, Plan, SetPlan};
use crate::diagnostic::{Problem, Problems, some_of};

/// Compares `saved` with a plan made just now under its approval.
pub fn check_saved_plan(saved: &Plan, fresh: &Plan) -> Result<(), Problems> {
    Problems::check(staleness(saved, fresh))?;
    // A plan that was saved with a refusal was never approved.
    Problems::check(saved.refusals.iter().map(Problem::from).collect())
}

fn staleness(saved: &Plan, fresh: &Plan) -> Vec<Problem> {
    let names = |plan: &Plan| {
        let sets = plan.stack_sets.iter().map(|set| set.name.to_string());
        sets.chain(plan.ecs_services.iter().map(|service| service.name.clone())).collect::<BTreeSet<_>>()
    };
    let mut reasons = Vec::new();
    if saved.admin != fresh.admin {
        reasons.push(format!(
            "it was made for account {} in {}, and with its own call_as",
            saved.admin.account, saved.admin.region
        ));
    } else if names(saved) != names(fresh) {
        reasons.push(format!(
            "the manifest has gained or lost {}",
            some_of(names(saved).symmetric_difference(&names(fresh)))
        ));
    } else {
        for old in &saved.stack_sets {
            let new = fresh.stack_sets.iter().find(|set| set.name == old.name);
            reasons.extend(
                new.and_then(|new| set_change(old, new)).map(|what| format!("{what} of {} changed since", old.name)),
            );
        }
        let changed = saved.ecs_services.iter().filter(|service| !fresh.ecs_services.contains(service));
        reasons.extend(
            changed.map(|service| format!("the declared or the live placement of {} changed since", service.name)),
        );
    }
    let stale = |reason| {
        Problem::new(format!("the saved plan no longer holds: {reason}")).hint("plan again, and review the new plan")
    };
    reasons.into_iter().map(stale).collect()
}

fn set_change(old: &SetPlan, new: &SetPlan) -> Option<&'static str> {
    // Wording may differ between releases.
    let calls = |plan: &SetPlan| -> Vec<Operation> {
        plan.operations.iter().map(|operation| Operation { reason: String::new(), ..operation.clone() }).collect()
    };
    if old.fingerprints.definition != new.fingerprints.definition {
        Some("the definition in AWS")
    } else if old.fingerprints.inputs != new.fingerprints.inputs || old.preferences != new.preferences {
        Some("the inputs (manifest, template, code, values or organization)")
    } else if old.fingerprints.cells != new.fingerprints.cells {
        Some("one of the touched instances")
    } else if calls(old) != calls(new) {
        Some("the needed operations")
    } else {
        None
    }
}
