//! The built program on the files that people give it: manifests, variables, account lists, imports and ECS placement.

#![allow(clippy::unwrap_used, clippy::expect_used, clippy::panic)]

mod ecs;
mod import;
mod import_random;
mod import_terraform;
mod saved_forms;
mod support;
mod values;
