//! The Ansible collection: real playbooks against the loopback simulator, and the program behind the module.

#![allow(clippy::expect_used, clippy::panic, clippy::unwrap_used)]

mod collection;
mod playbooks;
mod program;
mod rollouts;
mod support;
