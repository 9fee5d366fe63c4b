//! A later wave starts only on evidence that the earlier one is good.

mod repeated_runs;
