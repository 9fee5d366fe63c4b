//! The arguments that say how a set's operations are made and judged, which both of its resources have.

use std::time::Duration;

use stackfleet_core::model::{Amount, ConcurrencyMode, Preferences, RegionConcurrency};
use stackfleet_core::plan::Plan;
use stackfleet_core::report::{Ending, Outcome};

use crate::duration;
use crate::plugin::Type::{Bool, Number, Text};
use crate::plugin::{Block, Diagnostics, Field, Nesting};

pub struct Operations {
    pub preferences: Preferences,
    pub retain_stacks: bool,
    pub detach_stuck: bool,
    pub protect: bool,
    pub allow_replace: bool,
    pub max_deletes: Option<usize>,
    pub timeouts: Timeouts,
    warns_of_tolerated_failures: bool,
}

pub struct Timeouts {
    pub create: Option<Duration>,
    pub update: Option<Duration>,
    pub delete: Option<Duration>,
}

impl Operations {
    pub fn add_to(resource: Block) -> Block {
        resource
            .optional("retain_stacks", Bool, "Whether the stacks of deleted instances are kept.")
            .optional("detach_stuck", Bool, "Whether stuck instances are removed, with their stacks retained.")
            .optional("protect", Bool, "Refuses to delete an instance, and to remove or replace a resource in one.")
            .optional("allow_replace", Bool, "Lets a protected set's resources be removed or replaced.")
            .optional("max_deletes", Number, "The most instances that one update may delete.")
            .optional("tolerated_failures", Text, "`error` (the default) or `warn`, for failures within the tolerance.")
            .block("operation_preferences", Nesting::AtMostOne, operation_preferences())
            .block("timeouts", Nesting::Single, timeouts())
    }

    pub fn read(resource: &Field, diagnostics: &mut Diagnostics) -> Self {
        let block = resource.get("operation_preferences").blocks().next();
        let [create, update, delete] = ["create", "update", "delete"]
            .map(|action| resource.get("timeouts").get(action).parse_with(duration::parse, diagnostics));
        let max_deletes = resource.get("max_deletes").whole_number(0..=Amount::MAX_COUNT, diagnostics);
        let warns = resource.get("tolerated_failures").one_of(&[("error", false), ("warn", true)], diagnostics);
        Self {
            preferences: block.map(|block| preferences(&block, diagnostics)).unwrap_or_default(),
            retain_stacks: resource.get("retain_stacks").is_true(),
            detach_stuck: resource.get("detach_stuck").is_true(),
            protect: resource.get("protect").is_true(),
            allow_replace: resource.get("allow_replace").is_true(),
            max_deletes: max_deletes.map(|most| most as usize),
            timeouts: Timeouts { create, update, delete },
            warns_of_tolerated_failures: warns.unwrap_or(false),
        }
    }

    /// Whether a create or an update that did not succeed passes all the same, with a warning.
    pub fn tolerates(&self, outcome: &Outcome, plan: &Plan) -> bool {
        let mut endings = outcome.stack_sets.iter().zip(&plan.stack_sets).map(|(set, plan)| set.ending(plan));
        self.warns_of_tolerated_failures && endings.all(|ending| ending == Ending::FailuresTolerated)
    }
}

fn operation_preferences() -> Block {
    Block::new("Sent with every operation, deletes too.")
        .optional("concurrency_mode", Text, "`STRICT_FAILURE_TOLERANCE` or `SOFT_FAILURE_TOLERANCE`.")
        .optional("failure_tolerance_count", Number, "How many accounts may fail in each region.")
        .optional("failure_tolerance_percentage", Number, "The same, as a percentage.")
        .optional("max_concurrent_count", Number, "How many accounts are deployed at once.")
        .optional("max_concurrent_percentage", Number, "The same, as a percentage.")
        .optional("region_concurrency_type", Text, "`SEQUENTIAL` or `PARALLEL`.")
        .optional("region_order", Text.list(), "The order in which regions are deployed.")
}

fn timeouts() -> Block {
    Block::new("How long to wait, such as `90m`. By default there is no limit.")
        .optional("create", Text, "For a create.")
        .optional("update", Text, "For an update.")
        .optional("delete", Text, "For a destroy.")
}

fn preferences(block: &Field, diagnostics: &mut Diagnostics) -> Preferences {
    Preferences {
        max_concurrent: amount(block, "max_concurrent", 1, diagnostics),
        failure_tolerance: amount(block, "failure_tolerance", 0, diagnostics),
        concurrency_mode: block.get("concurrency_mode").one_of(&ConcurrencyMode::API_NAMES, diagnostics),
        region_concurrency: block.get("region_concurrency_type").one_of(&RegionConcurrency::API_NAMES, diagnostics),
        region_order: block.get("region_order").parse_all(diagnostics),
    }
}

fn amount(block: &Field, name: &str, least: u32, diagnostics: &mut Diagnostics) -> Option<Amount> {
    let (count, percentage) = (block.get(&format!("{name}_count")), block.get(&format!("{name}_percentage")));
    count.conflicts_with(&percentage, diagnostics);
    let count = count.whole_number(least..=Amount::MAX_COUNT, diagnostics).map(Amount::Count);
    count.or(percentage.whole_number(least..=100, diagnostics).map(Amount::Percent))
}
