//! Direct tests of the planner, the audit and the rollout. Only `builder` uses the crate's Rust API: the tests speak to it
//! in plain strings.

#![allow(clippy::unwrap_used, clippy::expect_used, clippy::panic)]

mod approval;
mod audit;
mod budget;
mod builder;
mod codes;
mod dependencies;
mod enabled_regions;
mod estimates;
mod forecast;
mod gates;
mod golden;
mod guard;
mod random_fleets;
mod refused_warnings;
mod resolve;
mod rollout;
mod saved;
mod templates;
mod way_back;
