//! Whole plans, as snapshots. Judge a changed one against docs/concepts/how-it-plans.md.

/// Names the snapshot after the test, and leaves out the expression, which the test already shows.
macro_rules! assert_plan {
    ($run:expr) => {
        let text = $run.plan().text();
        insta::with_settings!({ omit_expression => true }, { insta::assert_snapshot!(text) });
    };
}

mod definition;
mod hidden_values;
mod instances;
mod left_alone;
mod ou_targets;
mod ownership;
mod several_sets;
mod steps;
mod waves;
