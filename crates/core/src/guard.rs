//! The last word before any write.

use crate::terms::CLI;
use crate::words::count;
use crate::{Plan, Refusal};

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

/// Every reason not to apply `plan`, its own refusals included.
pub fn refusals(plan: &Plan, consent: Consent) -> Vec<Refusal> {
    let mut refusals = plan.refusals.clone();
    let total = plan.totals().delete;
    let mut refuse = |code: &str, message: String, flag: String| {
        let hint = format!("if that is meant, add {flag}");
        refusals.push(Refusal { code: code.into(), subject: String::new(), message, hint, flag: Some(flag) });
    };
    if total > 0 && !consent.allow_delete {
        refuse("deletes", format!("the plan deletes {}", count(total, "instance")), "--allow-delete".into());
    }
    let mass =
        plan.stack_sets.iter().find(|set| set.instances.delete > FEW_DELETES && set.instances.delete * 5 > set.present);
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
    refuse("mass_delete", message, format!("{}{total}", CLI.max_deletes));
    refusals
}
