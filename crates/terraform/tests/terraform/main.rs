//! Acceptance tests: the real `terraform` and `tofu` binaries drive the provider against the simulator.

#![allow(clippy::expect_used, clippy::panic, clippy::unwrap_used)]

/// Makes a test of each function for each tool.
macro_rules! on_both_tools {
    ($($test:ident),* $(,)?) => {$(
        mod $test {
            #[test]
            fn terraform() {
                super::$test(crate::project::Project::new("terraform"));
            }

            #[test]
            fn tofu() {
                super::$test(crate::project::Project::new("tofu"));
            }
        }
    )*};
}

mod deletes;
mod failures;
mod grid;
mod hand_over;
mod logging;
mod moving_in;
mod organizations;
mod overlap;
mod placement;
mod project;
mod setup;
mod shells;
mod stack_set;
mod validation;
