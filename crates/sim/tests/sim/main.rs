//! The simulator against what is known of AWS.

#![allow(clippy::expect_used, clippy::panic, clippy::unwrap_used)]

mod answers;
mod clients;
mod deployments;
mod faults;
mod instances;
mod operations;
mod organization;
mod sandbox;
mod sets;
mod sources;
mod stack_details;
mod support;
mod switches;
