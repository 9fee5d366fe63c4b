//! The last word before any write.

use super::document::Plan;
use crate::diagnostic::{Refusal, RefusalCode, Remedy, count};

/// A set may lose this many cells, or a fifth of them, before the number must be stated.
pub const FEW_DELETES: usize = 10;

/// What the caller has agreed to.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Consent {
    pub allow_delete: bool,
    /// The most cells that the whole plan may delete.
    pub max_deletes: Option<usize>,
}

impl Consent {
    /// For a front end whose own tool has already shown the change and asked, or whose input names what goes.
    pub const ANY_DELETE: Self = Self { allow_delete: true, max_deletes: Some(usize::MAX) };
}

pub(crate) fn is_mass_delete(deletes: usize, present: usize) -> bool {
    deletes > FEW_DELETES && deletes * 5 > present
}

/// Every reason not to apply `plan`, its own refusals included.
pub fn guard_refusals(plan: &Plan, consent: Consent) -> Vec<Refusal> {
    let mut refusals = plan.refusals.clone();
    let total = plan.totals().delete;
    let mut refuse = |code, message: String, remedy| {
        refusals.push(Refusal::new(code, "", message, "if that is meant, add ").lifted_by(remedy, ""));
    };
    if total > 0 && !consent.allow_delete {
        refuse(RefusalCode::Deletes, format!("the plan deletes {}", count(total, "instance")), Remedy::AllowDelete);
    }
    let mass = plan.stack_sets.iter().find(|set| is_mass_delete(set.instances.delete, set.present));
    let message = match (consent.max_deletes, mass) {
        (Some(most), _) if total > most => {
            format!("the plan deletes {}, more than the {most} allowed", count(total, "instance"))
        }
        (None, Some(set)) => format!(
            "the plan deletes {} of the {} of {}, which is more than a fifth",
            set.instances.delete,
            count(set.present, "instance"),
            set.name
        ),
        _ => return refusals,
    };
    refuse(RefusalCode::MassDelete, message, Remedy::MaxDeletes(total));
    refusals
}
